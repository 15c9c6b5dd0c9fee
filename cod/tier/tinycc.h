/* The first tier: TinyCC makes slow code at once. */
#ifndef COD_TINYCC_H
#define COD_TINYCC_H

#include "cod/program.h"

typedef struct cod_tinycc_code {
    cod_entry *entry;
    void *memory;
    size_t size;
} cod_tinycc_code;

/* Call it within cod_unit_run, for the sake of the locale. Clear the code whatever the status. */
cairn_status cod_tinycc_compile(const cod_program *program, cod_tinycc_code *code);
void cod_tinycc_clear(cod_tinycc_code *code);

/* Leaves TinyCC, which has given up, and fails the compilation. */
_Noreturn void cod_tinycc_abandon(void);

#endif
