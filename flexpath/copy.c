#include "flexpath/copy.h"

enum {
    UNLOCKED_COPY = 64 << 10
};

static bool is_chosen(const fp_copier *self, const fp_entry *entry)
{
    return entry->written ? entry->written > self->since : self->own;
}

/* Adds an entry like the block's, as its rank put it. It is valid until the next is added. */
static cairn_status add_entry(fp_copier *self, fp_block block, fp_entry **added)
{
    const fp_entry *entry = block.entry;
    size_t typing = entry->kind == CAIRN_RECORD ? sizeof(fp_typing) : 0;
    size_t more =
        (block.writer || self->is_stager) && !(entry->flags & FP_RELAYED) ? FP_ALIGNMENT : 0;
    size_t lead = entry->size - typing;

    CM_TRY(CM_RESERVE(&self->entries, entry->size + more));

    char *bytes = self->entries.at + self->entries.count;
    fp_entry *copy = *added = memcpy(bytes, entry, lead);

    memset(bytes + lead, 0, more);
    memcpy(bytes + lead + more, (const char *)entry + lead, typing);
    copy->size += (uint32_t)more;
    copy->offset = 0;
    copy->written = self->is_stager ? 0 : copy->written;
    if (more) {
        copy->flags |= FP_RELAYED;
        *(int32_t *)fp_entry_relay(copy) = block.writer;
        ((uint32_t *)fp_entry_relay(copy))[1] = self->is_stager ? self->from->welcome->ranks : 0;
    }
    if (copy->flags & FP_JOINED) {
        *(size_t *)fp_entry_shape(copy) = *fp_entry_box(copy).count;
        *(size_t *)fp_entry_box(copy).start = 0;
    }
    self->entries.count += copy->size;
    return CAIRN_OK;
}

/* `piece` is a start and a count in the array, or NULL for the whole block. */
static cairn_status add_piece(fp_copier *self, fp_block block, const uint64_t *piece)
{
    ffs_box box = fp_entry_box(block.entry);
    size_t ndims = piece ? box.ndims : 0;
    uint64_t key[FP_KEY_LEAD + 3 * FFS_MAX_DIMS] = {
        [FP_KEY_BLOCK] = block.index, [FP_KEY_NDIMS] = ndims};
    fp_entry *entry;

    CM_TRY(add_entry(self, block, &entry));
    for (size_t d = 0; d < ndims; d++) {
        key[FP_KEY_LEAD + d] = piece[d] - box.start[d];
        key[FP_KEY_LEAD + ndims + d] = piece[ndims + d];
        key[FP_KEY_LEAD + 2 * ndims + d] = 1;
    }
    if (piece) {
        memcpy(entry->numbers + ndims, piece, 2 * ndims * sizeof *piece);
        ffs_box_bytes(fp_entry_box(entry), fp_entry_element(entry), &entry->bytes);
    }
    entry->offset = self->size;
    self->size += cm_round_up(entry->bytes, FP_ALIGNMENT);
    if (entry->bytes == 0)
        return CAIRN_OK;
    CM_TRY(CM_PUSH(&self->blocks, block));
    return fp_append_words(&self->keys, key, fp_key_size(key));
}

/* A block that is wanted only in part is kept as a publisher with unwatched=discard keeps it. */
static cairn_status add_block(void *arg, fp_block block)
{
    fp_copier *self = arg;
    const fp_entry *entry = block.entry;
    const fp_words *pieces = &self->audience.pieces;
    ffs_box box = fp_entry_box(entry);
    fp_description described = {.name = fp_entry_name(entry),
                                .form = entry->form,
                                .ndims = box.ndims,
                                .start = box.start,
                                .count = box.count,
                                .flags = entry->flags,
                                .element = fp_entry_element(entry)};
    fp_entry *outline;
    size_t room;

    if (!is_chosen(self, entry) || (self->is_stager && ((size_t)block.rank < self->first_rank ||
                                                        (size_t)block.rank >= self->end_rank)))
        return CAIRN_OK;
    if (fp_entry_is_block(entry) && fp_audience_wants_whole(&self->audience, &described))
        return add_piece(self, block, NULL);
    CM_TRY(add_entry(self, block, &outline));
    outline->flags |= FP_DISCARDED;
    outline->bytes = 0;
    if (!fp_entry_is_block(entry))
        return CAIRN_OK;
    CM_TRY(fp_crop_find_pieces(&self->audience, &described, &room));
    for (size_t at = 0; at < pieces->count; at += 2 * box.ndims)
        CM_TRY(add_piece(self, block, pieces->at + at));
    return CAIRN_OK;
}

/* As in a draft, a value's name is in the layout too. */
static cairn_status add_values(fp_copier *self)
{
    const fp_catalog *catalog = &self->from->catalog;
    fp_entry *named;

    for (size_t i = 0; i < catalog->values.count; i++) {
        const fp_entry *value = catalog->values.at[i];
        fp_description name = {
            .name = fp_entry_name(value), .form = value->form, .kind = value->kind};

        if (!is_chosen(self, value) || self->rank > 0)
            continue;
        CM_TRY(fp_append(&self->values, value, value->size));

        fp_entry *copy = (void *)(self->values.at + self->values.count - value->size);

        copy->written = self->is_stager ? 0 : copy->written;
        CM_TRY(fp_entry_compose(&self->entries, &name, NULL, 0, &named));
        named->written = copy->written;
        self->entries.count += named->size;
    }
    return CAIRN_OK;
}

static cairn_status replace(fp_copier *self, cm_slice *slice)
{
    cm_buffer_release(slice->buffer);
    slice->buffer = NULL;
    return fp_bytes_to_buffer(self->pool, &self->entries, slice);
}

/* A version is the turn at which it came, so that it means the same to a later gateway. */
static cairn_status describe_blocks(fp_copier *self, uint64_t turn)
{
    const fp_bytes *entries = &self->entries;

    self->entries.count = self->values.count = self->blocks.count = self->keys.count = 0;
    self->size = 0;
    CM_TRY(fp_catalog_each_block(&self->from->catalog, add_block, self));
    CM_TRY(add_values(self));
    if (self->layout.buffer && self->layout.size == entries->count &&
        (!entries->count || memcmp(cm_slice_data(self->layout), entries->at, entries->count) == 0))
        return CAIRN_OK;
    self->layout_version = turn + 1;
    return replace(self, &self->layout);
}

/* A worker's catalog starts afresh when it is given an earlier step. */
static cairn_status copy_attributes(fp_copier *self)
{
    const fp_catalog *catalog = &self->from->catalog;
    bool went_back = self->from->step < self->step;

    self->step = self->from->step;
    if (self->attributes.buffer && self->changes == catalog->changes && !went_back)
        return CAIRN_OK;
    self->changes = catalog->changes;
    self->attributes_version = self->step + 1;
    self->entries.count = 0;
    CM_TRY(fp_append(&self->entries, catalog->type_entries.at, catalog->type_entries.count));
    for (size_t i = 0; i < catalog->attributes.count; i++)
        CM_TRY(
            fp_append(&self->entries, catalog->attributes.at[i], catalog->attributes.at[i]->size));
    return replace(self, &self->attributes);
}

static cairn_status fetch(fp_copier *self)
{
    const uint64_t *key = self->keys.at;

    for (size_t i = 0; i < self->blocks.count; i++, key += fp_key_size(key))
        CM_TRY(CM_PUSH(&self->needs, (fp_need){.block = &self->blocks.at[i], .key = key}));
    return fp_fetch_needs(self->from, &self->needs);
}

static size_t span_of(const fp_need *need)
{
    fp_piece piece = fp_piece_of(need->key, need->block->entry);

    return cm_round_up(fp_piece_bytes(&piece), FP_ALIGNMENT);
}

/* What follows a piece that was fetched may be left from another channel, and must not cross. */
static bool serves_as_it_is(const fp_need *need)
{
    static const char zeros[FP_ALIGNMENT];
    cm_slice data = need->data;
    size_t span = span_of(need);

    return !(need->whole && need->key[FP_KEY_NDIMS]) &&
           span <= data.buffer->capacity - data.offset &&
           memcmp(cm_slice_data(data) + data.size, zeros, span - data.size) == 0;
}

static void pack(const fp_need *need, char *to)
{
    fp_piece piece = fp_piece_of(need->key, need->block->entry);

    memset(to + span_of(need) - FP_ALIGNMENT, 0, FP_ALIGNMENT);
    if (need->whole && need->key[FP_KEY_NDIMS])
        fp_piece_pack(&piece, cm_slice_data(need->data), to);
    else
        memcpy(to, cm_slice_data(need->data), need->data.size);
}

/* Adds a chunk with a copy of these needs' pieces. */
static cairn_status add_copy(fp_copier *self, const fp_need *needs, size_t count)
{
    cm_loop *loop = fp_loop(&self->from->member);
    size_t size = 0, at = 0;
    cm_slice chunk;

    for (size_t i = 0; i < count; i++)
        size += span_of(&needs[i]);
    CM_TRY(CM_RESERVE(&self->chunks, 1));
    CM_TRY(cm_buffer_alloc(self->pool, size, &chunk));
    self->chunks.at[self->chunks.count++] = chunk;
    if (size >= UNLOCKED_COPY)
        cm_loop_unlock(loop);
    for (size_t i = 0; i < count; at += span_of(&needs[i++]))
        pack(&needs[i], cm_slice_data(chunk) + at);
    if (size >= UNLOCKED_COPY)
        cm_loop_lock(loop);
    return CAIRN_OK;
}

static cairn_status add_reference(fp_copier *self, const fp_need *need)
{
    cm_slice data = {need->data.buffer, need->data.offset, span_of(need)};

    if (self->chunks.count) {
        cm_slice *last = &self->chunks.at[self->chunks.count - 1];

        if (last->buffer == data.buffer && last->offset + last->size == data.offset) {
            last->size += data.size;
            return CAIRN_OK;
        }
    }
    CM_TRY(CM_PUSH(&self->chunks, data));
    cm_buffer_hold(data.buffer);
    return CAIRN_OK;
}

/* The last chunk that a part may have takes all that is left. */
static cairn_status make_chunks(fp_copier *self)
{
    const fp_need *needs = self->needs.at;

    for (size_t i = 0, end; i < self->needs.count; i = end) {
        bool is_last = self->chunks.count == FP_MAX_CHUNKS - 1;

        for (end = i; end < self->needs.count && (is_last || !serves_as_it_is(&needs[end]));)
            end++;
        CM_TRY(end > i ? add_copy(self, needs + i, end - i) : add_reference(self, &needs[end++]));
    }
    return CAIRN_OK;
}

cairn_status fp_copy_plan(fp_copier *self, uint64_t turn, bool own, uint64_t since)
{
    const fp_bytes *declared = &self->from->declared;

    self->own = own;
    self->since = since;
    if (!self->has_audience)
        CM_TRY(fp_interest_read(&self->audience.interest, declared->at, declared->count));
    self->has_audience = true;
    CM_TRY(copy_attributes(self));
    return describe_blocks(self, turn);
}

cairn_status fp_copy_seal(fp_copier *self, const cm_slice *chunks, size_t count, cairn_event **part)
{
    cm_slice attachments[FP_PART_CHUNKS + FP_MAX_CHUNKS];
    fp_part record = {self->step, self->layout_version, self->attributes_version,
                      self->values.count, self->values.at};

    attachments[FP_PART_LAYOUT] = self->layout;
    attachments[FP_PART_ATTRIBUTES] = self->attributes;
    for (size_t i = 0; i < count; i++)
        attachments[FP_PART_CHUNKS + i] = chunks[i];
    return fp_part_create(self->from->member.node, &record, attachments, FP_PART_CHUNKS + count,
                          part);
}

static cairn_status make_part(fp_copier *self, cairn_event **part)
{
    CM_TRY(fetch(self));
    CM_TRY(make_chunks(self));
    return fp_copy_seal(self, self->chunks.at, self->chunks.count, part);
}

cairn_status fp_copy_step(fp_copier *self, uint64_t turn, bool own, uint64_t since,
                          cairn_event **part)
{
    cm_fault outcome = {0};

    CM_TRY(fp_copy_plan(self, turn, own, since));
    cm_fault_keep(&outcome, make_part(self, part));
    fp_drop_needs(&self->needs);
    self->needs.count = 0;
    while (self->chunks.count)
        cm_buffer_release(self->chunks.at[--self->chunks.count].buffer);
    return cm_fault_hand_over(&outcome);
}

void fp_copier_free(fp_copier *self)
{
    fp_audience_free(&self->audience);
    cm_buffer_release(self->layout.buffer);
    cm_buffer_release(self->attributes.buffer);
    free(self->entries.at);
    free(self->values.at);
    free(self->blocks.at);
    free(self->keys.at);
    free(self->needs.at);
    free(self->chunks.at);
    *self = (fp_copier){0};
}
