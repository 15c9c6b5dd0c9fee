#include "flexpath/resize.h"

#include <xxhash.h>

/* Where an entry has the size that may change, or NULL. */
static uint64_t *size_in(const fp_entry *entry)
{
    if (!fp_entry_is_block(entry) ||
        (entry->form == CAIRN_GLOBAL_ARRAY && !(entry->flags & FP_JOINED)))
        return NULL;
    if (entry->ndims > 0)
        return (uint64_t *)fp_entry_box(entry).count;
    return entry->kind == CAIRN_RECORD ? (uint64_t *)&fp_entry_typing(entry)->element : NULL;
}

/* Sets a layout's first `count` sizes, to zeros if `sizes` is NULL, and moves the blocks that
 * follow each. It lists what they were in `old`, unless that is NULL. Returns how many the layout
 * has. */
static size_t set_sizes(char *layout, size_t bytes, const char *sizes, size_t count, char *old)
{
    uint64_t shift = 0;
    size_t at = 0, found = 0;

    for (fp_entry *entry; (entry = (fp_entry *)fp_next_entry(layout, bytes, &at));) {
        uint64_t *size = size_in(entry);

        entry->offset += fp_entry_is_block(entry) ? shift : 0;
        if (!size || found++ >= count)
            continue;
        if (old)
            old = mempcpy(old, size, sizeof *size);
        *size = 0;
        if (sizes)
            memcpy(size, sizes + (found - 1) * sizeof *size, sizeof *size);
        if (entry->flags & FP_JOINED) {
            *(size_t *)fp_entry_shape(entry) = *size;
            *(size_t *)fp_entry_box(entry).start = 0;
        }
        shift -= cm_round_up(entry->bytes, FP_ALIGNMENT);
        ffs_box_bytes(fp_entry_box(entry), fp_entry_element(entry), &entry->bytes);
        shift += cm_round_up(entry->bytes, FP_ALIGNMENT);
    }
    return found;
}

cairn_status fp_layout_abridge(fp_bytes *layouts, size_t start, uint64_t *outline,
                               fp_bytes *scratch)
{
    char *layout = layouts->at + start + sizeof(fp_layout_lead);
    uint64_t known = *outline;
    fp_layout_lead lead;

    memcpy(&lead, layouts->at + start, sizeof lead);
    *outline = scratch->count = 0;
    if (lead.size == 0)
        return CAIRN_OK;
    CM_TRY(CM_RESERVE(scratch, 2 * lead.size));

    char *copy = memcpy(scratch->at, layout, lead.size), *sizes = copy + lead.size;
    size_t count = set_sizes(copy, lead.size, NULL, SIZE_MAX, sizes);

    *outline = XXH3_64bits(copy, lead.size);
    if (*outline != known)
        return CAIRN_OK;
    /* The subscriber must come to exactly this layout. */
    set_sizes(copy, lead.size, sizes, count, NULL);
    if (memcmp(copy, layout, lead.size) != 0)
        return CAIRN_OK;
    lead = (fp_layout_lead){lead.rank | FP_RESIZED, count * sizeof(uint64_t)};
    layouts->count = start;
    CM_TRY(fp_append(layouts, &lead, sizeof lead));
    return fp_append(layouts, sizes, lead.size);
}

cairn_status fp_layout_resize(fp_bytes *layout, const char *sizes, size_t bytes)
{
    size_t count = bytes / sizeof(uint64_t);

    if (set_sizes(layout->at, layout->count, sizes, count, NULL) * sizeof(uint64_t) != bytes)
        return cm_fail(CAIRN_CORRUPT, "a step's notice has sizes for another layout");
    return CAIRN_OK;
}
