/* Builtins on single numbers. */
#include "cod/run/machine.h"

#include <math.h>

/* Each snippet has a sequence of its own, so that it does not disturb the host's. */
void cod_seed(cod_machine *m, long seed)
{
    m->random = (uint64_t)(uint32_t)seed << 16 | 0x330e;
}

/* The 48 bits that POSIX defines for drand48, whose own state every thread shares. */
static uint64_t next_random(cod_machine *m)
{
    return m->random = (m->random * 0x5deece66d + 0xb) & ((UINT64_C(1) << 48) - 1);
}

static void run_seed(cod_machine *m, const cod_site *site)
{
    (void)site;
    cod_seed(m, ARGUMENT(0).integer);
}

static void run_random(cod_machine *m, const cod_site *site)
{
    if (cod_is_real(site->node->type))
        m->context.result.real = (double)next_random(m) * 0x1p-48;
    else
        m->context.result.integer = (long)(next_random(m) >> 17);
}

#define ROW(name, signature, is_exact)                                                             \
    {                                                                                              \
#name, signature, .calls = (cairn_function *)(name), .exact = (is_exact)                   \
    }
#define OF_ONE(name, exact) ROW(name, "dd", exact), ROW(name##f, "ff", exact)
#define OF_TWO(name, exact) ROW(name, "ddd", exact), ROW(name##f, "fff", exact)

const cod_builtin cod_math_builtins[] = {
    OF_ONE(sqrt, true),
    OF_ONE(fabs, true),
    OF_ONE(floor, true),
    OF_ONE(ceil, true),
    OF_ONE(trunc, true),
    OF_ONE(round, true),
    OF_ONE(rint, true),
    OF_ONE(cbrt, false),
    OF_ONE(exp, false),
    OF_ONE(exp2, false),
    OF_ONE(expm1, false),
    OF_ONE(log, false),
    OF_ONE(log2, false),
    OF_ONE(log10, false),
    OF_ONE(log1p, false),
    OF_ONE(sin, false),
    OF_ONE(cos, false),
    OF_ONE(tan, false),
    OF_ONE(asin, false),
    OF_ONE(acos, false),
    OF_ONE(atan, false),
    OF_ONE(sinh, false),
    OF_ONE(cosh, false),
    OF_ONE(tanh, false),
    OF_ONE(asinh, false),
    OF_ONE(acosh, false),
    OF_ONE(atanh, false),
    OF_ONE(erf, false),
    OF_ONE(erfc, false),
    OF_ONE(tgamma, false),
    OF_TWO(pow, false),
    OF_TWO(atan2, false),
    OF_TWO(hypot, false),
    OF_TWO(fmod, false),
    OF_TWO(remainder, false),
    OF_TWO(fmin, false),
    OF_TWO(fmax, false),
    OF_TWO(fdim, false),
    OF_TWO(nextafter, false),
    OF_TWO(copysign, true),
    ROW(ldexp, "ddi", false),
    ROW(fma, "dddd", false),
    ROW(lround, "ld", false),
    {"isnan", "i#", .formula = "$1 != $1"},
    {"isinf", "i#", .formula = "$1 == c->infinity || $1 == -c->infinity"},
    {"isfinite", "i#", .formula = "$1 - $1 == 0"},
    {"abs", "ii", .formula = "$1 < 0 ? -$1 : $1"},
    {"labs", "ll", .formula = "$1 < 0 ? -$1 : $1"},
    {"min", "###", .formula = "$2 < $1 || $1 != $1 ? $2 : $1"},
    {"max", "###", .formula = "$2 > $1 || $1 != $1 ? $2 : $1"},
    {"toupper", "ii", .formula = "$1 >= 'a' && $1 <= 'z' ? $1 - 32 : $1"},
    {"tolower", "ii", .formula = "$1 >= 'A' && $1 <= 'Z' ? $1 + 32 : $1"},
    {"rand", "i", .run = run_random},
    {"lrand48", "l", .run = run_random},
    {"drand48", "d", .run = run_random},
    {"srand", "vl", .run = run_seed},
    {"srand48", "vl", .run = run_seed},
    {0},
};
