/* Where the stored samples of channel logs are. */
#ifndef TEST_SUPPORT_SAMPLES_H
#define TEST_SUPPORT_SAMPLES_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* Gives an absolute path, so call it before changing directory. It says why if it fails. */
static inline bool find_log_samples(char samples[PATH_MAX])
{
    const char *top = getenv("srcdir"); /* "make check" sets it */
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/test/flexpath/samples", top ? top : "..");
    if (realpath(path, samples))
        return true;
    perror(path);
    return false;
}

#endif
