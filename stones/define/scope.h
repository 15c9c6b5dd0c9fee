/* The inside of a scope, for recipes. */
#ifndef STONES_SCOPE_H
#define STONES_SCOPE_H

#include "cod/host.h"
#include "stones/define/recipe.h"

struct scope {
    atomic_size_t references;
    cairn_schema *own; /* what a plan declares, or NULL */
    cairn_schema *all; /* those, the program's and a tick, and the types within them */
    cairn_host *host;  /* for snippets */
    const cairn_host *program;
};

cairn_status scope_find_type(const scope *self, const char *name, const cairn_type **type);
/* NULL if there is none. */
const cod_callback *scope_find_action(const scope *self, const char *name);

#endif
