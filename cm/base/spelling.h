/* Finding the word that a user meant. */
#ifndef CM_SPELLING_H
#define CM_SPELLING_H

#include <stddef.h>

typedef struct cm_guess {
    const char *typed;
    char best[64]; /* empty until a word is near enough */
    size_t distance;
    char hint[96];
} cm_guess;

/* Makes `word`, of `length` bytes, the guess if it is near, and nearer than any before. */
void cm_guess_consider(cm_guess *guess, const char *word, size_t length);

/* Writes `; did you mean "best"?`, or nothing, and returns `out`. */
const char *cm_guess_hint(const cm_guess *guess, char out[96]);
/* The same with 'best', as a compiler's message quotes it. The text lasts as long as `guess`. */
const char *cm_guess_source_hint(cm_guess *guess);

#endif
