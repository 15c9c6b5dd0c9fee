#include "flexpath/publish/draft.h"

#include "cm/base/copy.h"

#include <xxhash.h>

enum {
    SMALL_CHUNK = 4 << 10,
    WASTE_LIMIT = 64 << 10, /* a chunk with this much to spare, and most of it, is swapped */
    MOST_ADOPTED = 24,      /* the other chunks must be enough to grow to any size */
};

static uint64_t hash_of(const char *name)
{
    return XXH3_64bits(name, strlen(name));
}

static const fp_entry *first_named(const fp_draft *draft, const char *name)
{
    uintptr_t place = (uintptr_t)cm_map_get(&draft->names, hash_of(name));
    const fp_entry *entry = place ? (const fp_entry *)(void *)(draft->layout.at + place - 1) : NULL;

    return entry && strcmp(fp_entry_name(entry), name) == 0 ? entry : NULL;
}

/* The layout moves as it grows, so the map holds places in it and not pointers. */
static cairn_status note_name(fp_draft *draft, const fp_entry *entry)
{
    uintptr_t place = (uintptr_t)((const char *)entry - draft->layout.at) + 1;

    return cm_map_put(&draft->names, hash_of(fp_entry_name(entry)), CM_AS_POINTER(place));
}

static cairn_status diverge(fp_draft *draft)
{
    size_t at = 0;

    if (draft->diverged)
        return CAIRN_OK;
    cm_map_clear(&draft->names);
    for (const fp_entry *entry;
         (entry = fp_next_entry(draft->layout.at, draft->layout.count, &at));)
        CM_TRY(note_name(draft, entry));
    draft->diverged = true;
    return CAIRN_OK;
}

static cairn_status check_box(const fp_entry *entry)
{
    ffs_box box = fp_entry_box(entry);
    char text[192];

    for (size_t d = 0; entry->form == CAIRN_GLOBAL_ARRAY && d < box.ndims; d++) {
        size_t limit = fp_entry_shape(entry)[d];

        if (box.start[d] > limit || box.count[d] > limit - box.start[d])
            return cm_fail(CAIRN_INVALID,
                           "a block of \"%s\", %s, lies outside it: in dimension %zu it starts at "
                           "%zu and counts %zu",
                           fp_entry_name(entry), fp_entry_text(entry, text), d, box.start[d],
                           box.count[d]);
    }
    return CAIRN_OK;
}

/* Checks the entry that has been composed at the end of the layout. */
static cairn_status admit(fp_draft *draft, const fp_entry *entry)
{
    const char *name = fp_entry_name(entry);
    size_t place = draft->layout.count;
    char before[192], now[192];

    if (!draft->diverged && place + entry->size <= draft->known.size &&
        memcmp(entry, cm_slice_data(draft->known) + place, entry->size) == 0)
        return CAIRN_OK;
    CM_TRY(check_box(entry));
    CM_TRY(diverge(draft));

    const fp_entry *rival = first_named(draft, name);

    rival = rival ? rival : cm_map_get_name(&draft->attributes, name);
    if (rival && !fp_entries_agree(rival, entry))
        return cm_fail(CAIRN_INVALID, "\"%s\" was put as %s, and cannot also be %s", name,
                       fp_entry_text(rival, before), fp_entry_text(entry, now));
    if (rival && !fp_entry_is_array(entry))
        return cm_fail(CAIRN_INVALID, "the value \"%s\" has been put in this step already", name);
    return CAIRN_OK;
}

static cairn_status commit(fp_draft *draft, const fp_entry *entry)
{
    if (draft->diverged)
        CM_TRY(note_name(draft, entry));
    draft->layout.count += entry->size;
    return CAIRN_OK;
}

static void drop_unused_chunk(fp_draft *draft)
{
    if (draft->chunk_count > 0 && draft->chunks[draft->chunk_count - 1].size == 0)
        cm_buffer_release(draft->chunks[--draft->chunk_count].buffer);
}

static cairn_status add_chunk(fp_draft *draft, size_t size)
{
    cm_slice chunk;

    drop_unused_chunk(draft);
    if (draft->chunk_count == FP_MAX_CHUNKS)
        return cm_fail(CAIRN_LIMIT, "a step is too large");
    CM_TRY(cm_buffer_alloc(draft->pool, size, &chunk));
    draft->chunks[draft->chunk_count++] = (cm_slice){chunk.buffer, 0, 0};
    draft->last_adopted = false;
    return CAIRN_OK;
}

/* A step like the last fits the one chunk that it begins with. Otherwise chunks grow by half. */
static cairn_status find_room(fp_draft *draft, size_t size)
{
    const cm_slice *last = draft->chunk_count ? &draft->chunks[draft->chunk_count - 1] : NULL;
    cm_loop *loop = node_loop(draft->node);

    if (last && size <= (draft->last_adopted ? 0 : last->buffer->capacity - last->size))
        return CAIRN_OK;

    size_t half = (draft->total - (draft->chunk_count < MOST_ADOPTED ? draft->adopted : 0)) / 2;

    CM_TRY(cm_loop_enter(loop));
    return cm_loop_return(loop, add_chunk(draft, CM_MAX(size, CM_MAX(half, SMALL_CHUNK))));
}

/* Takes over an entry from malloc, in place of any with its name. */
static cairn_status keep_attribute(fp_draft *draft, fp_entry *entry)
{
    fp_entry *old = cm_map_get_name(&draft->attributes, fp_entry_name(entry));

    if (cm_map_put_name(&draft->attributes, fp_entry_name(entry), entry) != CAIRN_OK) {
        free(entry);
        return CAIRN_NO_MEMORY;
    }
    free(old);
    draft->attributes_changed = true;
    return CAIRN_OK;
}

/* As an attribute, a type reaches each subscriber once, and is in every later part for the blocks
 * that are inherited. */
static cairn_status describe_type(fp_draft *draft, const cairn_type *type)
{
    size_t size = type->description.size;
    char name[24];
    fp_description description = {.name = name,
                                  .form = (cairn_form)FP_TYPE,
                                  .kind = CAIRN_UINT8,
                                  .ndims = 1,
                                  .shape = &size,
                                  .count = &size};
    fp_bytes made = {0};
    fp_entry *entry;

    if (cm_map_get(&draft->types, type->id))
        return CAIRN_OK;
    if (draft->types.count == CAIRN_MAX_CHANNEL_TYPES)
        return cm_fail(CAIRN_LIMIT, "the type '%s' is over the limit of %d types in a run",
                       type->name, CAIRN_MAX_CHANNEL_TYPES);
    fp_type_entry_name(type->id, name);
    CM_TRY(fp_entry_compose(&made, &description, type->description.data, size, &entry));
    CM_TRY(keep_attribute(draft, entry));
    return cm_map_put(&draft->types, type->id, draft);
}

static inline cairn_status admit_block(fp_draft *draft, const fp_description *block,
                                       fp_entry **entry, size_t *bytes)
{
    CM_TRY(fp_entry_compose(&draft->layout, block, NULL, 0, entry));
    if (!ffs_box_bytes(fp_entry_box(*entry), fp_entry_element(*entry), bytes) ||
        *bytes > CM_MAX_BUFFER)
        return cm_fail(CAIRN_LIMIT, "a block of \"%s\" is over the limit of 1 TiB", block->name);
    (*entry)->offset = draft->total;
    (*entry)->bytes = *bytes;
    CM_TRY(admit(draft, *entry));
    return block->type ? describe_type(draft, block->type) : CAIRN_OK;
}

cairn_status fp_draft_add_block(fp_draft *draft, const fp_description *block, void **data,
                                size_t *bytes)
{
    fp_entry *entry;

    CM_TRY(admit_block(draft, block, &entry, bytes));

    size_t span = cm_round_up(*bytes, FP_ALIGNMENT);

    CM_TRY(find_room(draft, span));
    CM_TRY(commit(draft, entry));

    cm_slice *chunk = &draft->chunks[draft->chunk_count - 1];

    *data = chunk->buffer->data + chunk->size;
    chunk->size += span;
    draft->total += span;
    if (span > *bytes)
        memset((char *)*data + span - FP_ALIGNMENT, 0, FP_ALIGNMENT);
    return CAIRN_OK;
}

static cairn_status adopt(fp_draft *draft, const fp_entry *entry, cm_slice data)
{
    CM_TRY(commit(draft, entry));
    drop_unused_chunk(draft);
    cm_buffer_hold(data.buffer);
    draft->chunks[draft->chunk_count++] = data;
    draft->total += data.size;
    draft->adopted += data.size;
    draft->last_adopted = true;
    return CAIRN_OK;
}

cairn_status fp_draft_adopt_block(fp_draft *draft, const fp_description *block, cm_slice data)
{
    cm_loop *loop = node_loop(draft->node);
    fp_entry *entry;
    size_t bytes;
    void *place;

    if (draft->chunk_count >= MOST_ADOPTED) {
        CM_TRY(fp_draft_add_block(draft, block, &place, &bytes));
        cm_copy_out(place, cm_slice_data(data), bytes);
        return CAIRN_OK;
    }
    CM_TRY(admit_block(draft, block, &entry, &bytes));
    CM_TRY(cm_loop_enter(loop));
    return cm_loop_return(loop, adopt(draft, entry, data));
}

cairn_status fp_draft_add_discarded(fp_draft *draft, const fp_description *block, size_t pieces,
                                    size_t bytes)
{
    fp_bytes *layout = &draft->layout;
    fp_entry *entry;

    CM_TRY(fp_entry_compose(layout, block, NULL, 0, &entry));
    entry->flags |= FP_DISCARDED;
    CM_TRY(admit(draft, entry));
    if (block->type)
        CM_TRY(describe_type(draft, block->type));
    if (bytes > 0)
        CM_TRY(find_room(draft, bytes));

    size_t room = (1 + pieces) * entry->size;

    CM_TRY(CM_RESERVE(layout, room));
    return commit(draft, (const fp_entry *)(void *)(layout->at + layout->count));
}

/* A value's name is in the layout, so that one check finds every clash of names. */
cairn_status fp_draft_add_value(fp_draft *draft, const fp_description *variable, const void *value,
                                size_t bytes)
{
    fp_entry *named, *filled;

    CM_TRY(fp_entry_compose(&draft->layout, variable, NULL, 0, &named));
    CM_TRY(fp_entry_compose(&draft->values, variable, value, bytes, &filled));
    CM_TRY(admit(draft, named));
    CM_TRY(commit(draft, named));
    draft->values.count += filled->size;
    return CAIRN_OK;
}

cairn_status fp_draft_set_attribute(fp_draft *draft, const fp_description *variable,
                                    const void *value, size_t bytes, uint64_t step)
{
    fp_entry *old = cm_map_get_name(&draft->attributes, variable->name), *entry;
    fp_bytes made = {0};
    char text[192];

    if (!old)
        CM_TRY(diverge(draft));
    if (!old && first_named(draft, variable->name))
        return cm_fail(CAIRN_INVALID, "\"%s\" was put as %s, and cannot also be an attribute",
                       variable->name, fp_entry_text(first_named(draft, variable->name), text));
    CM_TRY(fp_entry_compose(&made, variable, value, bytes, &entry));
    entry->written = step + 1;
    return keep_attribute(draft, entry);
}

cairn_status fp_draft_begin(fp_draft *draft)
{
    return draft->expected ? add_chunk(draft, draft->expected) : CAIRN_OK;
}

static cairn_status replace(fp_draft *draft, cm_slice *slice, const fp_bytes *bytes)
{
    cm_slice made;

    CM_TRY(fp_bytes_to_buffer(draft->pool, bytes, &made));
    cm_buffer_release(slice->buffer);
    *slice = made;
    return CAIRN_OK;
}

static cairn_status gather_attributes(fp_draft *draft, uint64_t step)
{
    cairn_status status = CAIRN_OK;
    fp_bytes all = {0};
    size_t cursor = 0;

    for (fp_entry *entry;
         status == CAIRN_OK && (entry = cm_map_next(&draft->attributes, &cursor));) {
        entry->written = entry->written ? entry->written : step + 1;
        status = fp_append(&all, entry, entry->size);
    }
    if (status == CAIRN_OK)
        status = replace(draft, &draft->attribute_run, &all);
    free(all.at);
    CM_TRY(status);
    draft->attributes_version = step + 1;
    draft->attributes_changed = false;
    return CAIRN_OK;
}

/* A small step after a large one must not be charged to the budget as a large one. */
static cairn_status trim_last_chunk(fp_draft *draft)
{
    cm_slice *last = &draft->chunks[draft->chunk_count - 1];

    if (last->buffer->capacity - last->size < CM_MAX(3 * last->size, WASTE_LIMIT))
        return CAIRN_OK;
    return replace(draft, last, &(fp_bytes){last->buffer->data, last->size, last->size});
}

cairn_status fp_draft_finish(fp_draft *draft, uint64_t step, cairn_event **part)
{
    cm_slice attachments[FP_PART_CHUNKS + FP_MAX_CHUNKS];
    const fp_bytes *layout = &draft->layout;

    if (!draft->known.buffer || layout->count != draft->known.size ||
        (draft->diverged && layout->count &&
         memcmp(layout->at, cm_slice_data(draft->known), layout->count) != 0)) {
        CM_TRY(replace(draft, &draft->known, layout));
        draft->version++;
    }
    if (draft->attributes_changed || !draft->attribute_run.buffer)
        CM_TRY(gather_attributes(draft, step));
    if (draft->chunk_count && !draft->last_adopted)
        CM_TRY(trim_last_chunk(draft));

    fp_part record = {step, draft->version, draft->attributes_version, draft->values.count,
                      draft->values.at};

    attachments[FP_PART_LAYOUT] = draft->known;
    attachments[FP_PART_ATTRIBUTES] = draft->attribute_run;
    for (size_t i = 0; i < draft->chunk_count; i++)
        attachments[FP_PART_CHUNKS + i] = draft->chunks[i];
    CM_TRY(fp_part_create(draft->node, &record, attachments, FP_PART_CHUNKS + draft->chunk_count,
                          part));
    draft->expected = draft->total - draft->adopted;
    fp_draft_discard(draft);
    return CAIRN_OK;
}

void fp_draft_discard(fp_draft *draft)
{
    while (draft->chunk_count)
        cm_buffer_release(draft->chunks[--draft->chunk_count].buffer);
    draft->layout.count = draft->values.count = draft->total = draft->adopted = 0;
    draft->diverged = draft->last_adopted = false;
}

void fp_draft_free(fp_draft *draft)
{
    size_t cursor = 0;

    fp_draft_discard(draft);
    for (void *entry; (entry = cm_map_next(&draft->attributes, &cursor));)
        free(entry);
    cm_map_free(&draft->attributes);
    cm_map_free(&draft->types);
    cm_map_free(&draft->names);
    cm_buffer_release(draft->known.buffer);
    cm_buffer_release(draft->attribute_run.buffer);
    free(draft->layout.at);
    free(draft->values.at);
}
