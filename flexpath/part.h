/* Parts, and the notices that are made from them. A publisher's feeds and a log's reader share
 * this. Call it with the node's lock held. */
#ifndef FLEXPATH_PART_H
#define FLEXPATH_PART_H

#include "flexpath/piece.h"
#include "flexpath/wants/interest.h"
#include "flexpath/wire.h"
#include "stones/event.h"

static inline const fp_part *fp_part_of(const cairn_event *part)
{
    return part->record;
}

static inline ffs_span fp_part_attachment(const cairn_event *part, size_t index)
{
    cm_slice slice = event_attachments(part)[index];

    return (ffs_span){cm_slice_data(slice), slice.size};
}

static inline const cm_slice *fp_part_chunks(const cairn_event *part, size_t *count)
{
    *count = event_attachment_count(part) - FP_PART_CHUNKS;
    return event_attachments(part) + FP_PART_CHUNKS;
}

/* Copies bytes to a new buffer. */
cairn_status fp_bytes_to_buffer(cm_pool *pool, const fp_bytes *bytes, cm_slice *slice);

/* Makes an owned event of a part. */
cairn_status fp_part_create(cairn_node *node, const fp_part *record, const cm_slice *attachments,
                            size_t count, cairn_event **part);

/* Whether the next call would add anything. The heritage need not have its chunks for this. */
bool fp_part_inherits(const cairn_event *part, const cairn_event *heritage, uint64_t since);
/* Gives `part` with those variables of `heritage` added that were written before its step,
 * and not before `since`. */
cairn_status fp_part_inherit(cairn_event *part, const cairn_event *heritage, uint64_t since,
                             cm_pool *pool, cairn_event **merged);

/* What one subscriber has been told of one rank. Zeroed, it is nothing. */
typedef struct fp_told {
    uint64_t layout_version;
    uint64_t attributes_version;
    fp_digest sifted; /* of what it wants of that layout, if it does not want everything */
    uint64_t outline; /* as for fp_layout_abridge */
} fp_told;

/* A notice that is being put together from ranks, in their order. */
typedef struct fp_joiner {
    fp_interest interest; /* the subscriber's: nothing else is added from a part */
    fp_bytes layouts, values, scratch;
    size_t first_values; /* the size of the first rank's */
    bool mixed;          /* others have added to them */
    cm_map names;
} fp_joiner;

void fp_joiner_reset(fp_joiner *joiner);
/* Adds what the subscriber has yet to be told of a part. */
cairn_status fp_joiner_add_part(fp_joiner *joiner, const cairn_event *part, uint64_t rank,
                                fp_told *told);
cairn_status fp_joiner_add_notice(fp_joiner *joiner, const fp_notice *notice);
/* Leaves one value for each name, and points the notice at the joiner's bytes. */
cairn_status fp_joiner_finish(fp_joiner *joiner, fp_notice *notice);
void fp_joiner_free(fp_joiner *joiner);

/* Whether `entry` takes the place of one with its name that came from a lower rank or earlier. */
static inline bool fp_entry_is_newer(const fp_entry *entry, const fp_entry *than)
{
    return entry->written - 1 > than->written - 1;
}

#endif
