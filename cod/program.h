/* A checked snippet as C text, with the tables that the text refers to by number. The text has
 * nothing in it that the user spelt. */
#ifndef COD_PROGRAM_H
#define COD_PROGRAM_H

#include "cod/builtin.h"
#include "cod/context.h"

/* A place where generated code calls the machine, to have work done or to fail. */
struct cod_site {
    cod_runner *run;
    const cod_node *node;
    const cod_type *type;
};

typedef CM_ARRAY(char) cod_text_buffer;

typedef struct cod_program {
    cod_text_buffer text; /* ends with a NUL */
    CM_ARRAY(cod_site) sites;
    CM_ARRAY(const char *) literals;
    CM_ARRAY(const cod_builtin *) imports; /* those that it calls directly */
    size_t frames;                         /* no fewer bytes of stack than all its functions take */
    cod_text_buffer functions, loop;       /* while it is written */
} cod_program;

/* A part for cod_unit_run, whose argument is the program. Clear that whatever the status. */
void cod_emit_program(cod_unit *unit, void *program);
void cod_program_clear(cod_program *program);

/* What sites run, besides builtins. Those that fail are given two numbers. */
cod_runner cod_fail_index, cod_fail_read_only, cod_fail_division, cod_fail_shift, cod_fail_range,
    cod_fail_stack;
cod_runner cod_run_tick;
cod_runner cod_run_frame;      /* size -> memory */
cod_runner cod_run_zero;       /* place */
cod_runner cod_run_copy;       /* record, record */
cod_runner cod_run_hand_over;  /* record, record, which gives up its arrays */
cod_runner cod_run_copy_graph; /* record, record */
cod_runner cod_run_edit;       /* a read-only record, one of whose numbers is to be written */
cod_runner cod_run_resize;     /* record, its new length */
cod_runner cod_run_fill;       /* array, pointer, the record that has the array */
cod_runner cod_run_measure;    /* string -> pointer */
cod_runner cod_run_intern;     /* pointer -> string */

#endif
