/* Keeps an IO's attributes and a channel's the same. Only changes are passed on. */
#ifndef FLEXPATH_ADIOS2_ATTRIBUTES_H
#define FLEXPATH_ADIOS2_ATTRIBUTES_H

#include "flexpath/adios2/types.h"

namespace cairn
{

/* The traits that a writer has put. */
class Traits
{
  public:
    void put(cairn_publisher *out, const std::string &name, dialect_trait trait);

  private:
    std::map<std::string, dialect_trait> known;
};

class Attributes
{
  public:
    void put_all(const core::IO &io, cairn_publisher *out, Traits &traits);
    void define(core::IO &io, const cairn_variable &attribute, dialect_trait trait);

  private:
    struct Value {
        cairn_kind kind;
        dialect_trait trait;
        std::string bytes;
    };

    /* Remembers it, and says whether it differs from the last. */
    bool is_news(const std::string &name, cairn_kind kind, dialect_trait trait,
                 std::string_view bytes);

    std::unordered_map<std::string, Value> known;
};

/* Refuses a text with a NUL in it, which would cut it short. */
const char *whole_text(const std::string &name, const std::string &text);

} // namespace cairn
#endif
