/* Macros that fill in a cairn_field from a structure's own declaration, in C11 and C++11. A macro
 * that does not suit its member does not compile.
 *
 * Each takes the structure, the member and its dimensions. After those may come the elements' type,
 * which a structure or an enum needs, and then a default as text. A structure that the same call
 * describes is given by its name in quotes. */
#ifndef CAIRN_FIELDS_H
#define CAIRN_FIELDS_H

#include <cairn/types.h>

/* T member; a char pointer is a string. */
#define CAIRN_FIELD(S, ...) CAIRN_FIELD_(S, __VA_ARGS__, CAIRN_NONE_, CAIRN_NONE_, 0)
/* T member[4]; */
#define CAIRN_ARRAY_FIELD(S, ...) CAIRN_ARRAY_(S, __VA_ARGS__, CAIRN_NONE_, CAIRN_NONE_, 0)
/* T member[2][3]; then the two numbers, or macros for them. */
#define CAIRN_MATRIX_FIELD(S, ...) CAIRN_MATRIX_(S, __VA_ARGS__, CAIRN_NONE_, CAIRN_NONE_, 0)
/* T *member; then the member that is its length. */
#define CAIRN_DYNAMIC_FIELD(S, ...) CAIRN_DYNAMIC_(S, __VA_ARGS__, CAIRN_NONE_, CAIRN_NONE_, 0)
/* T *member; to one value, or NULL. */
#define CAIRN_POINTER_FIELD(S, ...) CAIRN_POINTER_(S, __VA_ARGS__, CAIRN_NONE_, CAIRN_NONE_, 0)
/* T **member; each to one value, or NULL; then the member that says how many there are. */
#define CAIRN_POINTERS_FIELD(S, ...) CAIRN_POINTERS_(S, __VA_ARGS__, CAIRN_NONE_, CAIRN_NONE_, 0)
/* Any other; then its shape, and the subscripts by which C reaches an element: "[n][3]", [0][0]. */
#define CAIRN_SHAPED_FIELD(S, ...) CAIRN_SHAPED_(S, __VA_ARGS__, CAIRN_NONE_, CAIRN_NONE_, 0)

/* A cairn_structure, or the type, for S and an array of its fields. `struct s` is named "s". */
#define CAIRN_STRUCTURE(S, fields)                                                                 \
    CAIRN_BRACES_(CAIRN_NAME_(#S, CAIRN_KEYWORD_##S), sizeof(S), fields, CAIRN_COUNT_(fields))
#define CAIRN_TYPE_CREATE(S, fields, type)                                                         \
    cairn_type_create(CAIRN_NAME_(#S, CAIRN_KEYWORD_##S), sizeof(S), fields, CAIRN_COUNT_(fields), \
                      type)

/* A cairn_enumerator, and the type for the enum E and an array of them. */
#define CAIRN_ENUMERATOR(name) CAIRN_BRACES_(#name, (int64_t)(name))
#define CAIRN_ENUM_CREATE(E, enumerators, type)                                                    \
    cairn_enum_create(CAIRN_NAME_(#E, CAIRN_KEYWORD_##E), CAIRN_KIND_OF(E), enumerators,           \
                      CAIRN_COUNT_(enumerators), type)

/* The kind of a C type, or 0 if it has none. That of an enum is the integer that stores it. */
#define CAIRN_KIND_OF(T) CAIRN_KIND_(*(T *)0)

/* Names that end in an underscore are not for programs. */

#define CAIRN_BRACES_(...)                                                                         \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
/* A keyword that is pasted on expands, and puts its length second in place of the 0. */
#define CAIRN_NAME_(text, pasted) (&(text)[CAIRN_SECOND_(pasted, 0, ~)])
#define CAIRN_SECOND_(first, second, ...) second
#define CAIRN_KEYWORD_struct ~, 7,
#define CAIRN_KEYWORD_enum ~, 5,
#define CAIRN_OF_(S, member) (((S *)0)->member)
#define CAIRN_COUNT_(array)                                                                        \
    (sizeof(array) / sizeof((array)[0]) + CAIRN_NEED_(CAIRN_IS_ARRAY_(array), "this is no array"))
#define CAIRN_NEED_POINTER_(x) CAIRN_NEED_(CAIRN_IS_POINTER_(x), "this member is no pointer")
#define CAIRN_NEED_DYNAMIC_(S, member, length)                                                     \
    (CAIRN_NEED_POINTER_(CAIRN_OF_(S, member)) +                                                   \
     CAIRN_NEED_(CAIRN_IS_INTEGER_(CAIRN_OF_(S, length)), "a length is an integer"))
#define CAIRN_IS_INTEGER_(x) (CAIRN_KIND_(x) >= CAIRN_INT8 && CAIRN_KIND_(x) <= CAIRN_UINT64)

#define CAIRN_FIELD_(S, m, a, b, ...) CAIRN_ANY_(S, m, CAIRN_OF_(S, m), 0, NULL, NULL, a, b)
#define CAIRN_ARRAY_(S, m, a, b, ...)                                                              \
    CAIRN_ANY_(S, m, CAIRN_OF_(S, m)[0], CAIRN_COUNT_(CAIRN_OF_(S, m)), NULL, NULL, a, b)
#define CAIRN_MATRIX_(S, m, rows, columns, a, b, ...)                                              \
    CAIRN_ANY_(S, m, CAIRN_OF_(S, m)[0][0],                                                        \
               CAIRN_NEED_(CAIRN_COUNT_(CAIRN_OF_(S, m)) == (rows) &&                              \
                               CAIRN_COUNT_(CAIRN_OF_(S, m)[0]) == (columns),                      \
                           "this member has other dimensions"),                                    \
               NULL, "[" #rows "][" #columns "]", a, b)
#define CAIRN_DYNAMIC_(S, m, length, a, b, ...)                                                    \
    CAIRN_ANY_(S, m, CAIRN_OF_(S, m)[0], CAIRN_NEED_DYNAMIC_(S, m, length), #length, NULL, a, b)
#define CAIRN_POINTER_(S, m, a, b, ...)                                                            \
    CAIRN_ANY_(S, m, CAIRN_OF_(S, m)[0], CAIRN_NEED_POINTER_(CAIRN_OF_(S, m)), NULL, "*", a, b)
#define CAIRN_POINTERS_(S, m, length, a, b, ...)                                                   \
    CAIRN_ANY_(S, m, CAIRN_OF_(S, m)[0][0],                                                        \
               CAIRN_NEED_DYNAMIC_(S, m, length) + CAIRN_NEED_POINTER_(CAIRN_OF_(S, m)[0]), NULL,  \
               "[" #length "]*", a, b)
/* NOLINTBEGIN(bugprone-macro-parentheses): subscripts cannot be put in parentheses. */
#define CAIRN_SHAPED_(S, m, shape, subscripts, a, b, ...)                                          \
    CAIRN_ANY_(S, m, CAIRN_OF_(S, m) subscripts, 0, NULL, shape, a, b)
/* NOLINTEND(bugprone-macro-parentheses) */

/* `x` is an element, and `a` and `b` are the arguments that may be left out. */
#define CAIRN_ANY_(S, m, x, count, length, shape, a, b)                                            \
    CAIRN_BRACES_(#m, CAIRN_HAS_TYPE_(a) && CAIRN_IS_INTEGER_(x) ? CAIRN_ENUM : CAIRN_KIND_(x),    \
                  offsetof(S, m) + CAIRN_NEED_ELEMENT_(x, a), count, length, CAIRN_TYPE_(a),       \
                  shape, CAIRN_KIND_(x) == CAIRN_RECORD ? CAIRN_TEXT_(a, CAIRN_NONE_) : NULL,      \
                  CAIRN_KIND_(x) == CAIRN_RECORD && CAIRN_HAS_TEXT_(a) ? NULL : CAIRN_TEXT_(a, b))
#define CAIRN_NEED_ELEMENT_(x, a)                                                                  \
    (CAIRN_NEED_(CAIRN_KIND_(x) != 0 && !CAIRN_IS_ARRAY_(x),                                       \
                 "this member has more dimensions or stars than the macro, or has no kind") +      \
     CAIRN_NEED_(CAIRN_KIND_(x) == CAIRN_RECORD ? CAIRN_HAS_TYPE_(a) || CAIRN_HAS_TEXT_(a)         \
                 : CAIRN_IS_ENUM_(x)            ? CAIRN_HAS_TYPE_(a)                               \
                                                : CAIRN_IS_INTEGER_(x) || !CAIRN_HAS_TYPE_(a),                \
                 "a structure or an enum needs its type, and nothing else takes one"))

#define CAIRN_LONG_(narrow, wide) (sizeof(long) == 8 ? (wide) : (narrow))
#define CAIRN_KINDS_(X)                                                                            \
    X(signed char, CAIRN_INT8)                                                                     \
    X(short, CAIRN_INT16)                                                                          \
    X(int, CAIRN_INT32)                                                                            \
    X(long, CAIRN_LONG_(CAIRN_INT32, CAIRN_INT64))                                                 \
    X(long long, CAIRN_INT64)                                                                      \
    X(unsigned char, CAIRN_UINT8)                                                                  \
    X(unsigned short, CAIRN_UINT16)                                                                \
    X(unsigned, CAIRN_UINT32)                                                                      \
    X(unsigned long, CAIRN_LONG_(CAIRN_UINT32, CAIRN_UINT64))                                      \
    X(unsigned long long, CAIRN_UINT64)                                                            \
    X(float, CAIRN_FLOAT32)                                                                        \
    X(double, CAIRN_FLOAT64)                                                                       \
    X(long double, CAIRN_LONG_DOUBLE)                                                              \
    X(char *, CAIRN_STRING)                                                                        \
    X(const char *, CAIRN_STRING)                                                                  \
    X(bool, CAIRN_BOOL)                                                                            \
    X(char, CAIRN_CHAR)

#ifndef __cplusplus

#define CAIRN_NONE_ ((void *)0)
/* Zero, or an error. */
#define CAIRN_NEED_(condition, message)                                                            \
    (0 * sizeof(struct {                                                                           \
         _Static_assert(condition, message);                                                       \
         char unused;                                                                              \
     }))
#define CAIRN_CLASS_(x, example)                                                                   \
    (sizeof(char[1 + (__builtin_classify_type(x) == __builtin_classify_type(example))]) == 2)
#define CAIRN_IS_ARRAY_(x) (!__builtin_types_compatible_p(__typeof__(x), __typeof__((void)0, (x))))
/* An enum is compatible with the integer that stores it, but unlike that, with no other enum. */
enum cairn_signed_ {
    CAIRN_SIGNED_ = INT32_MIN
};
enum cairn_unsigned_ {
    CAIRN_UNSIGNED_ = INT32_MAX
};
#define CAIRN_LIKE_(x, T) __builtin_types_compatible_p(__typeof__(x), T)
#define CAIRN_IS_ENUM_(x)                                                                          \
    (CAIRN_LIKE_(x, int) + CAIRN_LIKE_(x, unsigned) >                                              \
     CAIRN_LIKE_(x, enum cairn_signed_) + CAIRN_LIKE_(x, enum cairn_unsigned_))
#define CAIRN_IS_POINTER_(x) (CAIRN_CLASS_(x, CAIRN_NONE_) && !CAIRN_IS_ARRAY_(x))
/* NOLINTNEXTLINE(bugprone-macro-parentheses): nor can a type. */
#define CAIRN_CASE_(T, kind)                                                                       \
    T:                                                                                             \
    (kind),
/* clang-format off */
#define CAIRN_KIND_(x)                                                                             \
    ((cairn_kind)_Generic((x), CAIRN_KINDS_(CAIRN_CASE_)                                           \
        float _Complex: CAIRN_COMPLEX64, double _Complex: CAIRN_COMPLEX128,                        \
        default: CAIRN_CLASS_(x, *(cairn_field *)0) ? CAIRN_RECORD : 0))
#define CAIRN_HAS_TYPE_(a) _Generic((a), cairn_type *: 1, const cairn_type *: 1, default: 0)
#define CAIRN_HAS_TEXT_(a) _Generic((a), char *: 1, const char *: 1, default: 0)
#define CAIRN_TYPE_(a) _Generic((a), char *: NULL, const char *: NULL, default: (a))
#define CAIRN_TEXT_(a, b) _Generic((a), char *: (a), const char *: (a), default: (b))
/* clang-format on */

#else
extern "C++" {
#include <complex>
#include <type_traits>

namespace cairn_fields_
{
__extension__ typedef float _Complex c_complex64;
__extension__ typedef double _Complex c_complex128;

template <cairn_kind K> using is = std::integral_constant<cairn_kind, K>;
template <class T> using bare = typename std::remove_reference<T>::type;

template <class T, bool = std::is_enum<T>::value>
struct kind : is<std::is_class<T>::value ? CAIRN_RECORD : cairn_kind(0)> {
};
template <class T> struct kind<T, true> : kind<typename std::underlying_type<T>::type> {
};
#define CAIRN_CASE_(T, K)                                                                          \
    template <> struct kind<T> : is<K> {                                                           \
    };
CAIRN_KINDS_(CAIRN_CASE_)
CAIRN_CASE_(std::complex<float>, CAIRN_COMPLEX64)
CAIRN_CASE_(std::complex<double>, CAIRN_COMPLEX128)
CAIRN_CASE_(c_complex64, CAIRN_COMPLEX64)
CAIRN_CASE_(c_complex128, CAIRN_COMPLEX128)

template <bool Suits> struct need : std::integral_constant<size_t, 0> {
    static_assert(Suits, "this macro, or its arguments, do not suit the member");
};

template <class T, class A>
using given = std::integral_constant<bool, std::is_convertible<A, T>::value &&
                                               !std::is_same<A, decltype(nullptr)>::value>;

/* `a` if it is a T, or else `b`. */
template <class T, class A> constexpr T pick(std::true_type, A a, T)
{
    return a;
}
template <class T, class A> constexpr T pick(std::false_type, A, T b)
{
    return b;
}
} // namespace cairn_fields_
}

#define CAIRN_NONE_ nullptr
#define CAIRN_NEED_(condition, message) (cairn_fields_::need<(condition)>::value)
#define CAIRN_BARE_(x) cairn_fields_::bare<decltype(x)>
#define CAIRN_IS_ARRAY_(x) (std::is_array<CAIRN_BARE_(x)>::value)
#define CAIRN_IS_ENUM_(x) (std::is_enum<CAIRN_BARE_(x)>::value)
#define CAIRN_IS_POINTER_(x) (std::is_pointer<CAIRN_BARE_(x)>::value)
#define CAIRN_KIND_(x) (cairn_fields_::kind<typename std::remove_cv<CAIRN_BARE_(x)>::type>::value)
#define CAIRN_HAS_TYPE_(a) (cairn_fields_::given<const cairn_type *, decltype(a)>::value)
#define CAIRN_HAS_TEXT_(a) (cairn_fields_::given<const char *, decltype(a)>::value)
#define CAIRN_PICK_(T, a, b) (cairn_fields_::pick<T>(cairn_fields_::given<T, decltype(a)>(), a, b))
#define CAIRN_TYPE_(a) CAIRN_PICK_(const cairn_type *, a, nullptr)
#define CAIRN_TEXT_(a, b) CAIRN_PICK_(const char *, a, b)

#endif
#endif
