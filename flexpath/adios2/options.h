/* What an IO's parameters ask of a stream. */
#ifndef FLEXPATH_ADIOS2_OPTIONS_H
#define FLEXPATH_ADIOS2_OPTIONS_H

#include "flexpath/adios2/types.h"

namespace cairn
{

struct Options {
    /* Refuses a wrong value. Like ADIOS2's own engines, it passes over unknown names. */
    Options(const adios2::Params &parameters, bool writes);

    /* Whether the parameters or the environment have one of Cairn's settings. */
    bool has(const std::string &setting) const;
    std::string settings_text() const;

    std::string channel; /* or empty */
    adios2::Params settings;
    unsigned awaited_readers = 0;
    double open_timeout = 60;
    bool extremes = true;
};

} // namespace cairn
#endif
