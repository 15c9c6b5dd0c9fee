/* The part that a rank is putting together. It is the caller's alone; calls that need the node's
 * lock say so. */
#ifndef FLEXPATH_DRAFT_H
#define FLEXPATH_DRAFT_H

#include "flexpath/part.h"

typedef struct fp_draft {
    cairn_node *node;
    cm_pool *pool;

    fp_bytes layout, values;
    cm_slice known; /* the last step's layout; while this one matches it, nothing needs checking */
    uint64_t version; /* of that layout */
    bool diverged;
    cm_map
        names; /* once it has diverged: by the hash of a name, one past its first entry's place */

    cm_map attributes; /* entries, by name */
    cm_map types;      /* the ids of those that are described among them */
    cm_slice attribute_run;
    uint64_t attributes_version;
    bool attributes_changed;

    cm_slice chunks[FP_MAX_CHUNKS]; /* each one's size is how much of it is used */
    size_t chunk_count;
    size_t total, expected;
    size_t adopted;    /* how much of the total lies in chunks that others filled */
    bool last_adopted; /* so nothing more goes in the last chunk */
} fp_draft;

/* With the lock: these start a part, and end it. Discarding is also what frees a draft's part. */
cairn_status fp_draft_begin(fp_draft *draft);
cairn_status fp_draft_finish(fp_draft *draft, uint64_t step, cairn_event **part);
void fp_draft_discard(fp_draft *draft);
void fp_draft_free(fp_draft *draft);

/* If one of these fails, the draft is as it was. */
cairn_status fp_draft_add_block(fp_draft *draft, const fp_description *block, void **data,
                                size_t *bytes);
/* Adds a block that `data` holds already, in whole multiples of FP_ALIGNMENT. It is copied only if
 * the draft has many chunks. */
cairn_status fp_draft_adopt_block(fp_draft *draft, const fp_description *block, cm_slice data);
/* Adds a block without its data, and finds room for so many pieces of it, of `bytes` in all. */
cairn_status fp_draft_add_discarded(fp_draft *draft, const fp_description *block, size_t pieces,
                                    size_t bytes);
cairn_status fp_draft_add_value(fp_draft *draft, const fp_description *variable, const void *value,
                                size_t bytes);
cairn_status fp_draft_set_attribute(fp_draft *draft, const fp_description *variable,
                                    const void *value, size_t bytes, uint64_t step);

#endif
