#include "flexpath/part.h"

#include "flexpath/resize.h"
#include "flexpath/wants/sift.h"

cairn_status fp_bytes_to_buffer(cm_pool *pool, const fp_bytes *bytes, cm_slice *slice)
{
    CM_TRY(cm_buffer_alloc(pool, bytes->count, slice));
    if (bytes->count)
        memcpy(cm_slice_data(*slice), bytes->at, bytes->count);
    return CAIRN_OK;
}

cairn_status fp_part_create(cairn_node *node, const fp_part *record, const cm_slice *attachments,
                            size_t count, cairn_event **part)
{
    cairn_event borrowed = {.node = node,
                            .type = fp_types.part,
                            .record = record,
                            .number = record->step,
                            .slices = attachments,
                            .slice_count = (uint16_t)count};
    cairn_status status = event_retain(&borrowed, part);

    event_return(&borrowed);
    return status;
}

static bool is_inherited(const fp_entry *entry, uint64_t since, uint64_t step)
{
    return entry->written > since && entry->written <= step;
}

bool fp_part_inherits(const cairn_event *part, const cairn_event *heritage, uint64_t since)
{
    const fp_part *old = fp_part_of(heritage);
    ffs_span runs[] = {fp_part_attachment(heritage, FP_PART_LAYOUT),
                       {old->values, old->values_size}};

    for (size_t i = 0, at = 0; i < CM_COUNT(runs); i++, at = 0) {
        for (const fp_entry *entry; (entry = fp_next_entry(runs[i].data, runs[i].size, &at));) {
            if (is_inherited(entry, since, fp_part_of(part)->step))
                return true;
        }
    }
    return false;
}

/* Adds the entries that were written from `since` up to `step`, moving their blocks on by `shift`.
 */
static cairn_status append_older(fp_bytes *to, ffs_span entries, uint64_t since, uint64_t step,
                                 uint64_t shift)
{
    size_t at = 0;

    for (const fp_entry *entry; (entry = fp_next_entry(entries.data, entries.size, &at));) {
        if (!is_inherited(entry, since, step))
            continue;
        CM_TRY(fp_append(to, entry, entry->size));
        if (fp_entry_is_block(entry))
            ((fp_entry *)(void *)(to->at + to->count - entry->size))->offset += shift;
    }
    return CAIRN_OK;
}

static cairn_status merge_entries(const cairn_event *part, const cairn_event *heritage,
                                  uint64_t since, fp_bytes *layout, fp_bytes *values)
{
    const fp_part *own = fp_part_of(part), *old = fp_part_of(heritage);
    ffs_span own_layout = fp_part_attachment(part, FP_PART_LAYOUT);
    size_t at = 0, total = 0;

    /* The layout tells where the chunks end, even of a part that was read without them. */
    for (const fp_entry *entry; (entry = fp_next_entry(own_layout.data, own_layout.size, &at));) {
        if (fp_entry_is_block(entry))
            total = entry->offset + cm_round_up(entry->bytes, FP_ALIGNMENT);
    }
    CM_TRY(fp_append(layout, own_layout.data, own_layout.size));
    CM_TRY(append_older(layout, fp_part_attachment(heritage, FP_PART_LAYOUT), since, own->step,
                        total));
    CM_TRY(fp_append(values, own->values, own->values_size));
    return append_older(values, (ffs_span){old->values, old->values_size}, since, own->step, 0);
}

cairn_status fp_part_inherit(cairn_event *part, const cairn_event *heritage, uint64_t since,
                             cm_pool *pool, cairn_event **merged)
{
    cm_slice attachments[FP_PART_CHUNKS + FP_MAX_CHUNKS + 1], layout_buffer = {0};
    size_t count = event_attachment_count(part), old_count;
    const cm_slice *old_chunks = fp_part_chunks(heritage, &old_count);
    fp_bytes layout = {0}, values = {0};
    fp_part record = *fp_part_of(part);

    if (count + old_count > CM_COUNT(attachments))
        return cm_fail(CAIRN_CORRUPT, "a step has too many chunks");

    cairn_status status = merge_entries(part, heritage, since, &layout, &values);

    if (status == CAIRN_OK)
        status = fp_bytes_to_buffer(pool, &layout, &layout_buffer);
    if (status == CAIRN_OK) {
        memcpy(attachments, event_attachments(part), count * sizeof *attachments);
        memcpy(attachments + count, old_chunks, old_count * sizeof *attachments);
        attachments[FP_PART_LAYOUT] = layout_buffer;
        record.layout_version = 0;
        record.values = values.at;
        record.values_size = values.count;
        status = fp_part_create(part->node, &record, attachments, count + old_count, merged);
    }
    cm_buffer_release(layout_buffer.buffer);
    free(layout.at);
    free(values.at);
    return status;
}

void fp_joiner_reset(fp_joiner *joiner)
{
    joiner->layouts.count = joiner->values.count = joiner->first_values = 0;
    joiner->mixed = false;
}

/* Deals with the values from `start` on. Ranks usually all put the same ones. */
static void settle_values(fp_joiner *joiner, size_t start)
{
    fp_bytes *values = &joiner->values;
    size_t size = values->count - start;

    if (start == 0)
        joiner->first_values = size;
    else if (size == joiner->first_values && memcmp(values->at, values->at + start, size) == 0)
        values->count = start;
    else
        joiner->mixed |= size > 0;
}

/* A change to a layout is no news to a subscriber that wants none of what has changed. */
static cairn_status add_layout(fp_joiner *joiner, ffs_span layout, uint64_t rank, fp_told *told)
{
    fp_bytes *layouts = &joiner->layouts;
    fp_layout_lead lead = {rank, 0};
    size_t start = layouts->count;

    CM_TRY(fp_append(layouts, &lead, sizeof lead));
    CM_TRY(fp_sift_layout(&joiner->interest, layout, layouts));
    lead.size = layouts->count - start - sizeof lead;
    memcpy(layouts->at + start, &lead, sizeof lead);
    if (joiner->interest.limited) {
        fp_digest before = told->sifted;

        told->sifted = fp_digest_of((const uint64_t *)(void *)(layouts->at + start),
                                    (layouts->count - start) / sizeof(uint64_t));
        if (memcmp(&before, &told->sifted, sizeof before) == 0) {
            layouts->count = start;
            return CAIRN_OK;
        }
    }
    return fp_layout_abridge(layouts, start, &told->outline, &joiner->scratch);
}

cairn_status fp_joiner_add_part(fp_joiner *joiner, const cairn_event *part, uint64_t rank,
                                fp_told *told)
{
    const fp_part *record = fp_part_of(part);
    size_t start = joiner->values.count, at = 0;

    if (record->layout_version == 0 || record->layout_version != told->layout_version)
        CM_TRY(add_layout(joiner, fp_part_attachment(part, FP_PART_LAYOUT), rank, told));
    CM_TRY(fp_sift_values(&joiner->interest, (ffs_span){record->values, record->values_size},
                          &joiner->values));
    if (record->attributes_version != told->attributes_version) {
        ffs_span all = fp_part_attachment(part, FP_PART_ATTRIBUTES);

        for (const fp_entry *entry; (entry = fp_next_entry(all.data, all.size, &at));) {
            if (entry->written > told->attributes_version &&
                fp_interest_takes(&joiner->interest, entry))
                CM_TRY(fp_append(&joiner->values, entry, entry->size));
        }
    }
    told->layout_version = record->layout_version;
    told->attributes_version = record->attributes_version;
    settle_values(joiner, start);
    return CAIRN_OK;
}

cairn_status fp_joiner_add_notice(fp_joiner *joiner, const fp_notice *notice)
{
    size_t start = joiner->values.count;

    CM_TRY(fp_append(&joiner->layouts, notice->layouts, notice->layouts_size));
    CM_TRY(fp_append(&joiner->values, notice->values, notice->values_size));
    settle_values(joiner, start);
    return CAIRN_OK;
}

static cairn_status drop_repeats(fp_joiner *joiner)
{
    fp_bytes *values = &joiner->values;
    const fp_entry *entry;
    size_t kept = 0;

    CM_TRY(fp_entries_check(values->at, values->count, true));
    cm_map_clear(&joiner->names);
    for (size_t at = 0; (entry = fp_next_entry(values->at, values->count, &at));) {
        fp_entry *rival = cm_map_get_name(&joiner->names, fp_entry_name(entry));
        fp_entry *loser = rival && !fp_entry_is_newer(entry, rival) ? (fp_entry *)entry : rival;

        if (loser)
            loser->kind = 0;
        if (loser != entry)
            CM_TRY(cm_map_put_name(&joiner->names, fp_entry_name(entry), (fp_entry *)entry));
    }
    for (size_t at = 0, size; (entry = fp_next_entry(values->at, values->count, &at));
         kept += size) {
        size = entry->kind ? entry->size : 0;
        memmove(values->at + kept, entry, size);
    }
    values->count = kept;
    return CAIRN_OK;
}

cairn_status fp_joiner_finish(fp_joiner *joiner, fp_notice *notice)
{
    if (joiner->mixed)
        CM_TRY(drop_repeats(joiner));
    notice->layouts = joiner->layouts.at;
    notice->layouts_size = joiner->layouts.count;
    notice->values = joiner->values.at;
    notice->values_size = joiner->values.count;
    return CAIRN_OK;
}

void fp_joiner_free(fp_joiner *joiner)
{
    fp_interest_free(&joiner->interest);
    free(joiner->layouts.at);
    free(joiner->values.at);
    free(joiner->scratch.at);
    cm_map_free(&joiner->names);
}
