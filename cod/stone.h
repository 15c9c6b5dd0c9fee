/* Running a snippet for a stone, which has queues and outputs. */
#ifndef COD_STONE_H
#define COD_STONE_H

#include <cairn/snippets.h>

typedef struct cod_call {
    const void *input;
    const cairn_attributes *attributes;
    const cairn_surroundings *stone; /* may be NULL */
} cod_call;

/* Fails as cairn_snippet_set would, and sets nothing. */
cairn_status cod_snippet_try(const cairn_snippet *snippet, const char *name, const char *value);
/* Gives a parameter its default again. */
cairn_status cod_snippet_reset(cairn_snippet *snippet, const char *name);
/* The name of a parameter with no default that has not been set, by index; NULL past the last. */
const char *cod_snippet_unset(const cairn_snippet *snippet, size_t index);
/* Checks a snippet, and gives one with no code, which is fit only to be asked about and freed. */
cairn_status cod_snippet_study(const cairn_snippet_spec *spec, cairn_snippet **snippet);

/* Whether it has an input or an output. */
bool cod_snippet_transforms(const cairn_snippet *snippet);
size_t cod_snippet_queue_count(const cairn_snippet *snippet);
const cairn_type *cod_snippet_queue_type(const cairn_snippet *snippet, size_t queue);

/* As cairn_snippet_call. The effects are valid as long as the outcome is. */
cairn_status cod_snippet_run(cairn_snippet *snippet, const cod_call *call, cairn_outcome *outcome,
                             const cairn_effect **effects);

#endif
