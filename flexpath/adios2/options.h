/* What an IO's parameters ask of a stream. */
#ifndef FLEXPATH_ADIOS2_OPTIONS_H
#define FLEXPATH_ADIOS2_OPTIONS_H

#include "flexpath/adios2/types.h"

namespace cairn
{

struct Options {
    /* Refuses a wrong value. Like ADIOS2's own engines, it passes over unknown names. */
    Options(const adios2::Params &parameters, adios2::Mode mode);

    /* Whether the parameters or the environment have one of Cairn's settings. */
    bool has(const std::string &setting) const;
    std::string settings_text() const;
    /* The name of a stream's channel, which stays the same if the program has changed directory. */
    std::string channel_of(const std::string &stream) const;

    std::string channel; /* or empty */
    std::string folder;  /* the working directory at Open */
    adios2::Params settings;
    unsigned awaited_readers = 0;
    double open_timeout = 60;
    bool extremes = true;
};

} // namespace cairn
#endif
