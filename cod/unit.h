/* One text on its way through the compiler, and all that is made of it. The first mistake jumps out
 * of the compiler, which is safe because everything that it makes belongs to the unit. */
#ifndef COD_UNIT_H
#define COD_UNIT_H

#include "cm/base/map.h"
#include "cod/tree.h"

#include <cairn/snippets.h>

#include <setjmp.h>

enum {
    COD_MAX_DEPTH = 500, /* of expressions and statements within each other */
    COD_MAX_ARGUMENTS = 32,
    COD_MAX_QUEUES = 1024,
};

typedef struct cod_unit {
    ffs_source source;
    cm_arena arena;
    ffs_tokens tokens;
    jmp_buf escape;
    cairn_status status;
    size_t max_depth; /* less than COD_MAX_DEPTH on a thread with little stack */

    cm_map type_names; /* as far as the parser has read */
    cm_map symbols;    /* by name; each is the innermost of those that have it */
    cm_map imported;   /* records, by the id of their description */
    cm_map labels;     /* and parameters, which no block hides either */
    CM_ARRAY(cairn_type *) held;

    const cairn_host *host;
    const struct cod_frame *frame; /* while the text is checked; or NULL */
    bool lacks_types;              /* the input's are not known yet */
    const cod_type *input, *output;
    const cod_type **queues;
    size_t queue_count;

    cod_function *body;
    cod_function *functions;
    uint32_t function_count, variable_count, label_count;
    bool resizes, reshapes, points_in, copies_graphs; /* anywhere in the text */
    cod_variable *statics;
    cod_node *preamble; /* statements that fill static arrays and records, ahead of the body */
    size_t state_size;

} cod_unit;

/* Whether a pointer could lead into an array that has since moved. */
static inline bool cod_follows_moves(const cod_unit *unit)
{
    return (unit->resizes && unit->points_in) || unit->copies_graphs;
}

/* Keeps a copy of the text. Clear the unit afterwards, whatever the status. */
cairn_status cod_unit_open(cod_unit *unit, const char *name, const char *text);
/* Runs a part of the compiler, and gives the status of its mistake if it meets one. */
cairn_status cod_unit_run(cod_unit *unit, void (*part)(cod_unit *, void *), void *arg);
void cod_unit_clear(cod_unit *unit);

_Noreturn void cod_mistake(cod_unit *unit, size_t at, const char *format, ...) CM_PRINTF(3, 4);
/* Jumps out unless `status` is CAIRN_OK. */
void cod_require(cod_unit *unit, cairn_status status);

/* The memory is zeroed. */
void *cod_allocate(cod_unit *unit, size_t size);
const char *cod_format(cod_unit *unit, const char *format, ...) CM_PRINTF(2, 3);
const char *cod_vformat(cod_unit *unit, const char *format, va_list arguments);

/* Makes a node. Any of its children may be NULL, or the first of a list. */
cod_node *cod_make(cod_unit *unit, cod_kind kind, size_t at, cod_node *a, cod_node *b);
/* Counts one more child into a node's depth and effects. */
cod_node *cod_adopt(cod_unit *unit, cod_node *parent, cod_node *child);

/* Gives the unit's items, as a block. */
cod_node *cod_parse(cod_unit *unit);

#endif
