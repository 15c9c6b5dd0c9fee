/* Random text from a grammar. snippets.grammar says how one is written. */
#ifndef TEST_COD_RANDOM_GRAMMAR_H
#define TEST_COD_RANDOM_GRAMMAR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct grammar grammar;

grammar *grammar_create(void);
/* Adds the rules that are in a file. */
void grammar_read(grammar *g, const char *path);
void grammar_free(grammar *g);

/* The same seed gives the same text, which the caller frees. Risky choices are taken only if they
 * are asked for. */
char *grammar_expand(grammar *g, const char *pattern, uint64_t seed, bool risky);

/* The next number of the sequence that `state` is at. */
uint64_t draw(uint64_t *state);

#endif
