/* Linked into every target. With FUZZ_SEEDS set, it writes the target's seeds to that directory
 * and exits, before libFuzzer starts. */
#include "test/fuzz/fuzz.h"

#include <unistd.h>

#pragma weak fuzz_make_seeds

void fuzz_seed(const void *data, size_t size)
{
    static unsigned count;
    char name[32];

    snprintf(name, sizeof name, "seed-%u", count++);

    FILE *file = fopen(name, "wb");

    FUZZ_CHECK(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

int __real_main(int argc, char **argv);

int __wrap_main(int argc, char **argv)
{
    const char *directory = getenv("FUZZ_SEEDS");

    if (!directory)
        return __real_main(argc, argv);
    FUZZ_CHECK(chdir(directory) == 0);
    if (fuzz_make_seeds)
        fuzz_make_seeds();
    _exit(0);
}
