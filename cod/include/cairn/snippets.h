/* Snippets: code in a subset of C, compiled while the program runs, that cannot harm it.
 * doc/snippets.md describes the language. */
#ifndef CAIRN_SNIPPETS_H
#define CAIRN_SNIPPETS_H

#include <cairn/attributes.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A host is what a program offers to snippets: types and functions. Fill it before it is used; then
 * any number of threads may compile with it. It must outlive its snippets. */
typedef struct cairn_host cairn_host;
typedef void cairn_function(void);

CAIRN_API cairn_status cairn_host_create(cairn_host **host);
CAIRN_API void cairn_host_free(cairn_host *host);

/* Lets snippets, and later declarations, name the type and those within it. */
CAIRN_API cairn_status cairn_host_add_type(cairn_host *host, const cairn_type *type);
/* `declaration` is a C prototype, such as "double norm(int n, const double x[n])". With a NULL
 * `function`, snippets that call it can be checked but not compiled. */
CAIRN_API cairn_status cairn_host_add_function(cairn_host *host, const char *declaration,
                                               cairn_function *function);
/* Loads a shared library, and adds those of its functions that `declarations` has prototypes for.
 * With a NULL `path` they are added as NULL functions are. */
CAIRN_API cairn_status cairn_host_add_library(cairn_host *host, const char *path,
                                              const char *declarations);

/* A snippet holds its static variables, and is for one thread at a time. */
typedef struct cairn_snippet cairn_snippet;

/* All but `source` may be left out. Nothing in it but the host need outlive the call. */
typedef struct cairn_snippet_spec {
    const char *source;
    const char *name; /* for messages */
    const cairn_type *input, *output;
    const cairn_type *const *queues; /* of a multiqueue; a NULL type is a queue of any events */
    size_t queue_count;
    const cairn_host *host;
    const char *settings;
    size_t line, column; /* of its first character, if it is part of the file `name` */
} cairn_snippet_spec;

/* A mistake is CAIRN_INVALID, and the error has its line, column and source line. */
CAIRN_API cairn_status cairn_snippet_compile(const cairn_snippet_spec *spec,
                                             cairn_snippet **snippet);
/* Finds the same mistakes, and makes no code. */
CAIRN_API cairn_status cairn_snippet_check(const cairn_snippet_spec *spec);
CAIRN_API void cairn_snippet_free(cairn_snippet *snippet);

/* Sets a variable that the snippet declares with `param`, from text such as "2.5". */
CAIRN_API cairn_status cairn_snippet_set(cairn_snippet *snippet, const char *name,
                                         const char *value);

/* What a call gives. It may point into the input, and is valid until the snippet is next called
 * or set. */
typedef struct cairn_outcome {
    int64_t value;                      /* what the snippet returned; 1 if it ran to its end */
    const void *output;                 /* NULL if it has no output type */
    const cairn_attributes *attributes; /* those given, with the snippet's changes */
} cairn_outcome;

/* Runs the snippet on this thread. `attributes` may be NULL. CAIRN_FAULT, with the line and column,
 * if the snippet did something wrong or used up a budget; it can be called again. */
CAIRN_API cairn_status cairn_snippet_call(cairn_snippet *snippet, const void *input,
                                          const cairn_attributes *attributes,
                                          cairn_outcome *outcome);

/* For a host that has queues or outputs of its own. The snippet changes neither. It is shown the
 * queues as if it had, and leaves a list of effects, for the host to carry out in order. So a call
 * that fails has moved no event. */
typedef struct cairn_queued_event {
    const void *record;
    const cairn_attributes *attributes;
    uint64_t arrival; /* greater for a later event, in whichever queue */
} cairn_queued_event;

typedef struct cairn_surroundings {
    void *arg;
    size_t ports;
    /* A snippet that has queues needs these two. */
    size_t (*length)(void *arg, size_t queue);
    cairn_queued_event (*peek)(void *arg, size_t queue, size_t position);
    /* It may write to a queued record through a pointer; if that holds pointers, only to its own
     * numbers that are no array's length. */
    bool editable;
    /* NULL, or it gives a queued event's attributes as a list that the snippet may change, and that
     * `peek` shows from then on; NULL for want of memory. A forward then has them as they were. */
    cairn_attributes *(*own_attributes)(void *arg, size_t queue, size_t position);
} cairn_surroundings;

typedef enum cairn_effect_kind {
    CAIRN_EFFECT_EMIT,    /* the record to the port */
    CAIRN_EFFECT_FORWARD, /* the queued event to the port */
    CAIRN_EFFECT_DISCARD,
} cairn_effect_kind;

typedef struct cairn_effect {
    cairn_effect_kind kind;
    size_t port;
    size_t queue, position; /* once the earlier effects have been carried out */
    const cairn_type *type;
    const void *record;
    const cairn_attributes *attributes;
    struct cairn_effect *next;
} cairn_effect;

/* As cairn_snippet_call. The effects are valid as long as the outcome is. */
CAIRN_API cairn_status cairn_snippet_call_in(cairn_snippet *snippet, const void *input,
                                             const cairn_attributes *attributes,
                                             const cairn_surroundings *surroundings,
                                             cairn_outcome *outcome, const cairn_effect **effects);

/* The list that the snippet knows as `stone_attrs`. It lasts as long as the snippet. */
CAIRN_API cairn_attributes *cairn_snippet_attributes(cairn_snippet *snippet);

typedef struct cairn_snippet_info {
    uint64_t calls;
    uint64_t faults;
    bool optimised;     /* it now runs the code of the machine's C compiler, not TinyCC's */
    const char *detail; /* why it does not, valid until its next call; or else empty */
} cairn_snippet_info;

CAIRN_API void cairn_snippet_inspect(cairn_snippet *snippet, cairn_snippet_info *info);

#ifdef __cplusplus
}
#endif
#endif
