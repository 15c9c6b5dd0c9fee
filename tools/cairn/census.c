#include "census.h"

#include "text.h"

#include <search.h>
#include <stdlib.h>

static int compare_ids(const void *a, const void *b)
{
    return (cairn_type_id(a) > cairn_type_id(b)) - (cairn_type_id(a) < cairn_type_id(b));
}

bool census_add(census *c, const cairn_type *type)
{
    if (tfind(type, &c->tree, compare_ids))
        return false;
    if (!tsearch(type, &c->tree, compare_ids))
        out_of_memory();
    /* The list doubles whenever it is full. */
    if ((c->count & (c->count - 1)) == 0)
        c->types = reallocate(c->types, 2 * c->count + 1, sizeof *c->types);
    c->types[c->count++] = type;
    return true;
}

static void keep(void *type)
{
    (void)type;
}

void census_free(census *c)
{
    tdestroy(c->tree, keep);
    free(c->types);
}
