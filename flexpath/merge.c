#include "flexpath/merge.h"

cairn_status fp_merger_add(fp_merger *merger, cairn_event *part)
{
    const fp_part *own = fp_part_of(part);

    merger->unversioned |= own->layout_version == 0;
    merger->lead.layout_version += own->layout_version;
    merger->lead.attributes_version =
        CM_MAX(merger->lead.attributes_version, own->attributes_version);
    if (CM_PUSH(&merger->parts, part) == CAIRN_OK)
        return CAIRN_OK;
    event_release(part);
    return CAIRN_NO_MEMORY;
}

void fp_merger_free(fp_merger *merger)
{
    for (size_t i = 0; i < merger->parts.count; i++)
        event_release(merger->parts.at[i]);
    free((void *)merger->parts.at);
}

typedef struct makings {
    fp_bytes layout;
    CM_ARRAY(cm_slice) blocks; /* where the data of each is now */
    size_t total;
    fp_joiner values, attributes;
    cm_slice attachments[FP_PART_CHUNKS + 1];
} makings;

static cairn_status add_layout(makings *made, const cairn_event *part, bool blocks)
{
    ffs_span layout = fp_part_attachment(part, FP_PART_LAYOUT);
    size_t at = made->layout.count, count;
    const cm_slice *chunks = fp_part_chunks(part, &count);
    cm_slice data;

    CM_TRY(fp_append(&made->layout, layout.data, layout.size));
    for (fp_entry *entry;
         (entry = (fp_entry *)fp_next_entry(made->layout.at, made->layout.count, &at));) {
        size_t span = cm_round_up(entry->bytes, FP_ALIGNMENT);

        if (!fp_entry_is_block(entry))
            continue;
        if (blocks && entry->bytes > 0) {
            if (span < entry->bytes || !fp_locate(chunks, count, entry->offset, span, &data))
                return cm_fail(CAIRN_CORRUPT, "a step lacks the data of \"%s\"",
                               fp_entry_name(entry));
            CM_TRY(CM_PUSH(&made->blocks, data));
        }
        entry->offset = made->total;
        made->total += span;
    }
    return CAIRN_OK;
}

static cairn_status add_entries(fp_joiner *joiner, ffs_span entries)
{
    return fp_joiner_add_notice(joiner,
                                &(fp_notice){.values = entries.data, .values_size = entries.size});
}

static cairn_status copy_blocks(makings *made, cm_pool *pool)
{
    CM_TRY(cm_buffer_alloc(pool, made->total, &made->attachments[FP_PART_CHUNKS]));

    char *next = cm_slice_data(made->attachments[FP_PART_CHUNKS]);

    for (size_t i = 0; i < made->blocks.count; i++)
        next = mempcpy(next, cm_slice_data(made->blocks.at[i]), made->blocks.at[i].size);
    return CAIRN_OK;
}

static cairn_status merge(fp_merger *merger, makings *made, bool blocks, cm_pool *pool)
{
    fp_notice unused;

    for (size_t i = 0; i < merger->parts.count; i++) {
        const cairn_event *part = merger->parts.at[i];
        const fp_part *own = fp_part_of(part);

        CM_TRY(add_layout(made, part, blocks));
        CM_TRY(add_entries(&made->values, (ffs_span){own->values, own->values_size}));
        CM_TRY(add_entries(&made->attributes, fp_part_attachment(part, FP_PART_ATTRIBUTES)));
    }
    CM_TRY(fp_joiner_finish(&made->values, &unused));
    CM_TRY(fp_joiner_finish(&made->attributes, &unused));
    merger->lead.values = made->values.values.at;
    merger->lead.values_size = made->values.values.count;
    CM_TRY(fp_bytes_to_buffer(pool, &made->layout, &made->attachments[FP_PART_LAYOUT]));
    CM_TRY(
        fp_bytes_to_buffer(pool, &made->attributes.values, &made->attachments[FP_PART_ATTRIBUTES]));
    return blocks ? copy_blocks(made, pool) : CAIRN_OK;
}

/* A part that is alone needs only its new version, and its data stays where it is. */
static cairn_status renumber(fp_merger *merger, cairn_event **merged)
{
    cairn_event *part = merger->parts.at[0];

    merger->lead.values = fp_part_of(part)->values;
    merger->lead.values_size = fp_part_of(part)->values_size;
    return fp_part_create(part->node, &merger->lead, event_attachments(part),
                          event_attachment_count(part), merged);
}

cairn_status fp_merger_finish(fp_merger *merger, bool blocks, cairn_node *node, cm_pool *pool,
                              cairn_event **merged)
{
    makings made = {0};

    if (merger->unversioned)
        merger->lead.layout_version = 0;
    if (merger->parts.count == 1)
        return renumber(merger, merged);

    cairn_status status = merge(merger, &made, blocks, pool);

    if (status == CAIRN_OK)
        status =
            fp_part_create(node, &merger->lead, made.attachments, FP_PART_CHUNKS + blocks, merged);
    for (size_t i = 0; i < CM_COUNT(made.attachments); i++)
        cm_buffer_release(made.attachments[i].buffer);
    fp_joiner_free(&made.values);
    fp_joiner_free(&made.attributes);
    free(made.blocks.at);
    free(made.layout.at);
    return status;
}
