/* What the current step holds, as its notices have told. It is the subscribing thread's alone. */
#ifndef FLEXPATH_CATALOG_H
#define FLEXPATH_CATALOG_H

#include "flexpath/subscribe/desk.h"
#include "flexpath/wants/interest.h"
#include "flexpath/wire.h"

typedef struct fp_block {
    const fp_entry *entry;
    int rank;       /* that has it, */
    int writer;     /* and the one that put it */
    uint32_t index; /* in its rank's layout, */
    uint64_t place; /* and the bytes before it there */
} fp_block;

typedef struct fp_array {
    fp_block first;
    fp_block rival; /* one that does not agree with the first, if it has an entry */
    fp_block *blocks;
    size_t count;
    struct fp_derived *derived; /* NULL if the publisher put it */
    bool limited;               /* this rank has declared only boxes of it */
    bool discarded;             /* its blocks are only the pieces that the publisher kept */
    bool has_bound;
    uint64_t bound;      /* as in a key */
    fp_plan plan;        /* for the last selection */
    unsigned plans;      /* how many boxes have been selected under this layout */
    ffs_box_tree tree;   /* of its blocks, once that is worth having */
    ffs_box_tree wanted; /* and of the boxes that it is limited to, if those are many */
} fp_array;

typedef struct fp_catalog {
    fp_bytes *layouts; /* by rank */
    size_t ranks;
    const fp_interest *interest; /* this rank's: it has nothing else */
    CM_ARRAY(fp_array) arrays;
    CM_ARRAY(fp_block) blocks;
    cm_map array_names; /* one more than the index */

    fp_bytes value_bytes;
    CM_ARRAY(const fp_entry *) values;
    cm_map value_names; /* empty while there are few */
    CM_ARRAY(fp_entry *) attributes;
    cm_map attribute_names; /* one more than the index */
    cm_map types;           /* every one that has been described, by id */
    fp_bytes type_entries;
    uint64_t changes; /* grows with each attribute and type */

    fp_desk desk;
} fp_catalog;

/* Moves on to the next step. After a failure it can only be freed. */
cairn_status fp_catalog_apply(fp_catalog *catalog, size_t ranks, const fp_interest *interest,
                              const fp_notice *notice);
void fp_catalog_free(fp_catalog *catalog);

/* Visits the arrays' entries in the order of the ranks' layouts, superseded ones too. */
cairn_status fp_catalog_each_block(const fp_catalog *catalog,
                                   cairn_status (*visit)(void *arg, fp_block block), void *arg);

static inline fp_array *fp_catalog_array(const fp_catalog *catalog, const char *name)
{
    uintptr_t place = (uintptr_t)cm_map_get_name(&catalog->array_names, name);

    return place ? &catalog->arrays.at[place - 1] : NULL;
}

/* Builds the array's tree, unless it has one. It has a dimension at least. */
cairn_status fp_array_plant_tree(fp_array *array);

/* A value or an attribute, or NULL. */
const fp_entry *fp_catalog_value(const fp_catalog *catalog, const char *name);

/* Writes which variable may have been meant by `name`, as cm_guess_hint does. */
const char *fp_catalog_hint(const fp_catalog *catalog, const char *name, char out[96]);

/* The variables are numbered: arrays, then values, then attributes. NULL past the last. */
size_t fp_catalog_count(const fp_catalog *catalog);
const fp_entry *fp_catalog_at(const fp_catalog *catalog, size_t index);

#endif
