/* What a program offers to snippets. */
#ifndef COD_HOST_H
#define COD_HOST_H

#include "cod/builtin.h"
#include "cod/unit.h"

#include <ffi.h>

typedef struct cod_native {
    const cod_function *declaration;
    cairn_function *address;
    /* For an array: the elements that it must have, or the parameter that says so, from 1. */
    size_t counts[COD_MAX_ARGUMENTS];
    uint8_t count_parameters[COD_MAX_ARGUMENTS];
    ffi_type *types[COD_MAX_ARGUMENTS];
    ffi_cif interface;
} cod_native;

/* A C function that is offered to the layer above, and not to snippets. */
typedef struct cod_callback {
    cairn_function *function;
    void *arg;
    char name[];
} cod_callback;

struct cairn_host {
    CM_ARRAY(cairn_type *) types;
    cm_map natives;             /* by name */
    CM_ARRAY(cod_unit *) units; /* of declarations; they hold the natives */
    CM_ARRAY(void *) libraries;
    cm_map callbacks; /* by name */
};

cairn_status cod_host_add_callback(cairn_host *host, const char *name, cairn_function *function,
                                   void *arg);
/* Offers the functions of `parent` too, in place of any of the same names. */
cairn_status cod_host_inherit(cairn_host *host, const cairn_host *parent);

/* Prepares the native's interface from its declaration. */
cairn_status cod_native_prepare(cod_native *native);
cod_runner cod_run_native;

#endif
