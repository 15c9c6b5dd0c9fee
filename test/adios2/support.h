/* What the C++ tests of the ADIOS2 plugin share. */
#ifndef TEST_ADIOS2_SUPPORT_H
#define TEST_ADIOS2_SUPPORT_H

#include <adios2.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>

using adios2::Dims;
using adios2::Mode;
using adios2::StepStatus;

inline void expect(bool holds, const char *what, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, what);
    _Exit(1);
}

template <class Call> bool is_refused(const Call &call, const char *words)
{
    try {
        call();
    } catch (const std::exception &error) {
        if (strstr(error.what(), words))
            return true;
        fprintf(stderr, "%s\n", error.what());
    }
    return false;
}

#define EXPECT(...) expect(bool(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define REFUSED(words, ...) EXPECT(is_refused([&] { __VA_ARGS__; }, words))

inline adios2::IO declare(adios2::ADIOS &adios, const std::string &name,
                          const adios2::Params &parameters = {},
                          adios2::ArrayOrdering order = adios2::ArrayOrdering::Auto)
{
    adios2::IO io = adios.DeclareIO(name, order);

    io.SetEngine("Plugin");
    io.SetParameters({{"PluginName", "cairn"}, {"PluginLibrary", "cairn_adios2"}});
    io.SetParameters(parameters);
    return io;
}

inline std::vector<int> counting(size_t count, int first = 0)
{
    std::vector<int> numbers(count);

    std::iota(numbers.begin(), numbers.end(), first);
    return numbers;
}

#endif
