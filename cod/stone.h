/* Running a snippet for a stone, which has queues and outputs.
 *
 * The snippet changes neither. It is shown the queues as if it had, and leaves a list of effects,
 * for the stone to carry out in order. So a call that fails has done nothing to any event. */
#ifndef COD_STONE_H
#define COD_STONE_H

#include <cairn/snippets.h>

typedef struct cod_event {
    const void *record;
    const cairn_attributes *attributes;
    uint64_t arrival; /* greater for a later event, in whichever queue */
} cod_event;

typedef struct cod_stone {
    void *arg;
    size_t ports;
    size_t (*length)(void *arg, size_t queue);
    cod_event (*peek)(void *arg, size_t queue, size_t position);
} cod_stone;

typedef enum cod_effect_kind {
    COD_EMIT,    /* the record to the port */
    COD_FORWARD, /* the queued event to the port */
    COD_DISCARD,
} cod_effect_kind;

typedef struct cod_effect {
    cod_effect_kind kind;
    size_t port;
    size_t queue, position; /* once the earlier effects have been carried out */
    const cairn_type *type;
    const void *record;
    const cairn_attributes *attributes;
    struct cod_effect *next;
} cod_effect;

typedef struct cod_call {
    const void *input;
    const cairn_attributes *attributes;
    const cod_stone *stone; /* may be NULL */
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
                             const cod_effect **effects);

#endif
