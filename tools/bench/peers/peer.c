#include "peer.h"

#include <stdlib.h>

bench_trial bench_peer_trial(int argc, char **argv)
{
    const bench_case *test = argc >= 4 ? bench_find_case(argv[1], argv[2]) : NULL;
    if (!test || !(strtod(argv[3], NULL) > 0))
        bench_fail("usage: %s SUITE CASE SECONDS [WORD]...", argv[0]);
    return (bench_trial){test, &bench_peer, argv + 4, strtod(argv[3], NULL)};
}

const char *bench_peer_word(const bench_rank *rank, size_t index)
{
    char *const *words = rank->tuning;
    for (size_t i = 0; i <= index; i++)
        if (!words[i])
            bench_fail("this peer takes at least %zu words after SECONDS", index + 1);
    return words[index];
}
