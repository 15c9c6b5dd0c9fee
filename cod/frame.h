/* Framed snippets: a user's text within code of the host's, for work that may be done in any
 * process and must give the same result. So they can keep nothing from one call to the next.
 *
 * The frame is joined to the text as tokens. Neither can change how the other is read, and every
 * message points into the user's text. */
#ifndef COD_FRAME_H
#define COD_FRAME_H

#include "cm/base/settings.h"

#include <cairn/snippets.h>

#include <stdatomic.h>

/* In the user's text, `name` stands for `text`. */
typedef struct cod_alias {
    const char *name, *text;
    const cairn_type *record; /* if it is one, for hints at its fields; or NULL */
} cod_alias;

typedef struct cod_frame {
    const char *before, *after;
    bool expression; /* the user's text must be one */
    const cod_alias *aliases;
    size_t alias_count;
    const cm_settings *settings;  /* in place of the spec's */
    const atomic_bool *cancelled; /* once another thread sets this, calls soon fault; or NULL */
} cod_frame;

/* Finds the mistakes that do not depend on the type of the input. */
cairn_status cod_framed_parse(const cairn_snippet_spec *spec, const cod_frame *frame);
/* As cairn_snippet_check. `*reshapes` says whether the text may size, move or replace any array. */
cairn_status cod_framed_check(const cairn_snippet_spec *spec, const cod_frame *frame,
                              bool *reshapes);
cairn_status cod_framed_compile(const cairn_snippet_spec *spec, const cod_frame *frame,
                                cairn_snippet **snippet);
/* For a snippet that reshapes nothing: its output starts as a copy of `start`, so it writes
 * straight to the arrays that this points to. */
cairn_status cod_framed_call(cairn_snippet *snippet, const void *input, const void *start);

#endif
