/* A snippet, from its text to its code. */
#ifndef COD_SNIPPET_H
#define COD_SNIPPET_H

#include "cod/run/machine.h"
#include "cod/tier/optimiser.h"
#include "cod/tier/tinycc.h"

struct cairn_snippet {
    cod_machine machine;
    cod_unit unit;
    cod_program program;
    cod_tinycc_code tinycc;
    cod_optimiser optimiser;

    size_t unset; /* parameters that have no value yet */
    bool running;
    uint64_t calls, faults;
};

/* param.c */

void cod_count_unset(cairn_snippet *snippet);
/* Fails, and names a parameter that has no value. */
cairn_status cod_refuse_unset(const cairn_snippet *snippet);
void cod_clear_params(cairn_snippet *snippet);

#endif
