/* ADIOS2's types and errors, in Cairn's terms. */
#ifndef FLEXPATH_ADIOS2_TYPES_H
#define FLEXPATH_ADIOS2_TYPES_H

#include "flexpath/adios/dialect.h"
#include "flexpath/adios2/internals.h"

#include <stdexcept>
#include <string_view>

namespace cairn
{

namespace core = adios2::core;
using adios2::DataType;
using adios2::Dims;
using adios2::ShapeID;
using adios2::helper::Comm;

#define EACH_TYPE(X)                                                                               \
    X(Int8, int8_t, CAIRN_INT8)                                                                    \
    X(Int16, int16_t, CAIRN_INT16)                                                                 \
    X(Int32, int32_t, CAIRN_INT32)                                                                 \
    X(Int64, int64_t, CAIRN_INT64)                                                                 \
    X(UInt8, uint8_t, CAIRN_UINT8)                                                                 \
    X(UInt16, uint16_t, CAIRN_UINT16)                                                              \
    X(UInt32, uint32_t, CAIRN_UINT32)                                                              \
    X(UInt64, uint64_t, CAIRN_UINT64)                                                              \
    X(Float, float, CAIRN_FLOAT32)                                                                 \
    X(Double, double, CAIRN_FLOAT64)                                                               \
    X(LongDouble, long double, CAIRN_LONG_DOUBLE)                                                  \
    X(FloatComplex, std::complex<float>, CAIRN_COMPLEX64)                                          \
    X(DoubleComplex, std::complex<double>, CAIRN_COMPLEX128)                                       \
    X(String, std::string, CAIRN_STRING)                                                           \
    X(Char, char, CAIRN_INT8)

/* Calls `work` with a value of the C++ type that `type` stands for. */
template <class Work> void with_type(DataType type, const Work &work)
{
#define CASE(NAME, T, KIND)                                                                        \
    if (type == DataType::NAME)                                                                    \
        return work(std::remove_cv_t<T>());
    EACH_TYPE(CASE)
#undef CASE
}

inline cairn_kind kind_of(DataType type)
{
#define CASE(NAME, T, KIND)                                                                        \
    if (type == DataType::NAME)                                                                    \
        return KIND;
    EACH_TYPE(CASE)
#undef CASE
    return CAIRN_RECORD;
}

inline DataType type_of(cairn_kind kind, dialect_trait trait)
{
    if (kind == CAIRN_INT8 && trait == DIALECT_CHAR)
        return DataType::Char;
#define CASE(NAME, T, KIND)                                                                        \
    if (kind == (KIND))                                                                            \
        return DataType::NAME;
    EACH_TYPE(CASE)
#undef CASE
    return DataType::None;
}

/* ADIOS2's bindings turn these two exceptions into their own errors. */
[[noreturn]] inline void refuse(const std::string &why)
{
    throw std::invalid_argument("cairn: " + why);
}

[[noreturn]] inline void fail(const std::string &why)
{
    throw std::runtime_error("cairn: " + why);
}

inline void check(cairn_status status)
{
    if (status == CAIRN_INVALID || status == CAIRN_WRONG_TYPE || status == CAIRN_NOT_FOUND)
        refuse(cairn_last_error());
    if (status != CAIRN_OK)
        fail(cairn_last_error());
}

/* For where nothing may be thrown. */
inline void say(const std::string &text)
{
    fprintf(stderr, "cairn: %s\n", text.c_str());
}

inline std::string quoted(const std::string &name)
{
    return '"' + name + '"';
}

} // namespace cairn
#endif
