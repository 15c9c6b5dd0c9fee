/* How a LAMMPS script divides into commands, and a command into words. */
#ifndef DEMO_WORDS_H
#define DEMO_WORDS_H

#include <stdbool.h>

/* Both return a copy of what is at `*cursor`, for the caller to free, and move the cursor past
 * it. They return NULL when there is no more. */

/* A command goes on past a line that ends in & and through triple quotes. */
char *next_command(const char **cursor);
/* A word keeps its quotes. A comment is no word. */
char *next_word(const char **cursor);

bool is_quoted(const char *word);
/* Takes off a word's quotes, in place, and returns it. It passes NULL through. */
char *unquote(char *word);

#endif
