/* The types of the records that have been read from a file. */
#ifndef TOOL_CENSUS_H
#define TOOL_CENSUS_H

#include <cairn/schema.h>

/* Zeroed, it is empty. The types are the reader's. */
typedef struct census {
    const cairn_type **types;
    size_t count;
    void *tree;
} census;

/* Returns whether the type is new. */
bool census_add(census *c, const cairn_type *type);
void census_free(census *c);

#endif
