/* What the parts of the emitter share.
 *
 * It writes flat C: statements, labels and gotos. An expression becomes statements for its checks
 * and effects, and then a text that has neither. So the order of evaluation is the same under every
 * compiler, and nothing is left undefined.
 *
 * In that C, `c` is the context, `fuel` is its fuel, and `frame` is the function's memory.
 * Variables are v1, v2 and so on, temporaries t1, labels l1 and functions f1. */
#ifndef COD_EMITTER_H
#define COD_EMITTER_H

#include "cod/program.h"

#define text_of(e, ...) cod_format((e)->unit, __VA_ARGS__)

/* A value. That of a record is its address. */
typedef struct cod_code {
    const char *text;
    const char *count;    /* of a pointer's elements; of bytes, if it is untyped */
    const char *writable; /* what a pointer leads to; for a record or a reference, where it lies */
} cod_code;

typedef struct cod_place {
    const char *address; /* NULL for a variable of the generated C */
    const char *writable;
    const char *owner; /* the address of the record that has an array's lengths */
    /* Whether these two have been worked out ahead of the fast loop. */
    bool writable_ahead, owner_ahead;
} cod_place;

/* A counted loop, while its fast version is written; see loop.c. */
typedef struct cod_fast_loop {
    const cod_node *node;
    const cod_variable *counter;
    const char *turn, *turns; /* how many have been taken, and will be */
    const char *last;         /* the counter's value in the last */
    unsigned slow;            /* the label of the other version */
    bool ahead;               /* what is being written comes before the loop */
    bool at_last;             /* and is about its last turn */
} cod_fast_loop;

typedef struct cod_emitter {
    cod_unit *unit;
    cod_program *program;
    const cod_function *function;
    unsigned temporaries;
    unsigned on_break, on_continue, on_return;
    cod_fast_loop *fast;
} cod_emitter;

/* writer.c */

void cod_write(cod_emitter *e, cod_text_buffer *buffer, const char *text, size_t size);
void cod_line(cod_emitter *e, const char *format, ...) CM_PRINTF(2, 3);
unsigned cod_new_label(cod_emitter *e);
void cod_label(cod_emitter *e, unsigned label);
const char *cod_c_type(const cod_type *type);

/* A new temporary with this value. */
const char *cod_declare(cod_emitter *e, const char *c_type, const char *text);
/* A text that may be repeated at no cost. */
const char *cod_name(cod_emitter *e, const char *c_type, const char *text);
/* A value that later effects cannot change. */
cod_code cod_snapshot(cod_emitter *e, const cod_type *type, cod_code code);

/* Fails the call if `condition` holds. Ahead of a fast loop, takes the slow one instead. */
void cod_guard(cod_emitter *e, const char *condition, cod_site site, const char *a, const char *b);
void cod_pass(cod_emitter *e, size_t index, const cod_type *type, cod_code code);
/* Runs the site with the arguments that have been passed, and gives its result. */
cod_code cod_invoke(cod_emitter *e, cod_site site, const cod_type *result);
cod_code cod_take_result(cod_emitter *e, const cod_type *type);
void cod_charge(cod_emitter *e, const cod_node *node, const char *work);

/* value.c */

cod_code cod_emit_value(cod_emitter *e, const cod_node *node);
/* Jumps to `label` if the node's truth is `when`. */
void cod_emit_branch(cod_emitter *e, const cod_node *node, bool when, unsigned label);
const char *cod_constant_text(cod_emitter *e, const cod_node *constant);

/* cast.c */

cod_code cod_emit_conversion(cod_emitter *e, const cod_node *node);

/* place.c */

cod_place cod_emit_place(cod_emitter *e, const cod_node *node);
cod_place cod_variable_place(cod_emitter *e, const cod_variable *variable);
cod_code cod_variable_code(cod_emitter *e, const cod_variable *variable);
cod_code cod_load(cod_emitter *e, const cod_node *node, cod_place place);
/* A pointer to an array's elements, which are of the type `element`. */
cod_code cod_emit_decay(cod_emitter *e, const cod_node *array, const cod_type *element);
cod_code cod_emit_address(cod_emitter *e, const cod_node *place);

/* store.c */

/* Stores in memory. `blame` is where a fault would be reported. */
void cod_store_at(cod_emitter *e, const cod_node *blame, const cod_type *type, const char *address,
                  cod_code value);
void cod_zero_at(cod_emitter *e, const cod_node *blame, const cod_type *type, const char *address);
void cod_set(cod_emitter *e, cod_code variable, cod_code value);
cod_code cod_emit_assignment(cod_emitter *e, const cod_node *node, bool wanted);
void cod_emit_zero(cod_emitter *e, const cod_node *node);

/* call.c */

/* A record comes back in the caller's `room`, and a pointer in the context. */
static inline bool cod_returns_directly(const cod_type *type)
{
    return type->form == COD_NUMBER || type->form == COD_ATTRIBUTES;
}

/* The variables that hold what a function will return. */
static inline cod_code cod_result_code(const cod_type *type)
{
    if (type->form != COD_POINTER)
        return (cod_code){.text = "result"};
    return (cod_code){"result", "result_count", "result_writable"};
}

cod_code cod_emit_call(cod_emitter *e, const cod_node *node);
cod_code cod_emit_builtin(cod_emitter *e, const cod_node *node);

/* statement.c */

void cod_emit_statement(cod_emitter *e, const cod_node *node);
/* The statements that a loop repeats; `continue` goes to their end. */
void cod_emit_loop_body(cod_emitter *e, const cod_node *loop, unsigned end);

/* loop.c */

/* Returns false, and writes nothing, if the loop can have no fast version. */
bool cod_emit_counted_loop(cod_emitter *e, const cod_node *loop);

static inline bool cod_in_fast_loop(const cod_emitter *e)
{
    return e->fast && !e->fast->ahead;
}

/* Whether a value, or where a place lies, is the same in every turn of the fast loop. */
bool cod_invariant(const cod_emitter *e, const cod_node *node);
bool cod_stays(const cod_emitter *e, const cod_node *place);
/* If an index moves by equal steps, checks its range ahead of the loop and gives it; or else NULL.
 * `count` has been worked out ahead. */
const char *cod_index_ahead(cod_emitter *e, const cod_node *index, const char *count);

#endif
