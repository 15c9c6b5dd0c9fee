#include "cm/base/spelling.h"

#include "cm/base/status.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST = 63
};

static bool alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static size_t edits(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned char cost[LONGEST + 1][LONGEST + 1];

    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            int least = (int)(i + j);

            if (i > 0 && j > 0)
                least = CM_MIN(cost[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]),
                               CM_MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                least = CM_MIN(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = (unsigned char)least;
        }
    }
    return cost[a_length][b_length];
}

void cm_guess_consider(cm_guess *guess, const char *word, size_t length)
{
    size_t typed = strlen(guess->typed);

    if (typed > LONGEST || length > LONGEST)
        return;

    size_t distance = edits(guess->typed, typed, word, length);
    size_t near = length > 5 ? 2 : length > 2 ? 1 : 0;

    if (distance <= near && (!guess->best[0] || distance < guess->distance)) {
        snprintf(guess->best, sizeof guess->best, "%.*s", (int)length, word);
        guess->distance = distance;
    }
}

static const char *write_hint(const cm_guess *guess, char quote, char out[96])
{
    out[0] = '\0';
    if (guess->best[0])
        snprintf(out, 96, "; did you mean %c%s%c?", quote, guess->best, quote);
    return out;
}

const char *cm_guess_hint(const cm_guess *guess, char out[96])
{
    return write_hint(guess, '"', out);
}

const char *cm_guess_source_hint(cm_guess *guess)
{
    return write_hint(guess, '\'', guess->hint);
}
