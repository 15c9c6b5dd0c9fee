#include "flexpath/layout.h"

#include <inttypes.h>
#include <stdio.h>

cairn_status fp_append(fp_bytes *bytes, const void *data, size_t size)
{
    if (size == 0)
        return CAIRN_OK;
    CM_TRY(CM_RESERVE(bytes, size));
    memcpy(bytes->at + bytes->count, data, size);
    bytes->count += size;
    return CAIRN_OK;
}

cairn_status fp_append_words(fp_words *words, const uint64_t *data, size_t count)
{
    if (count == 0)
        return CAIRN_OK;
    CM_TRY(CM_RESERVE(words, count));
    memcpy(words->at + words->count, data, count * sizeof *data);
    words->count += count;
    return CAIRN_OK;
}

const char *fp_type_entry_name(uint64_t id, char out[24])
{
    snprintf(out, 24, "\x01%016" PRIx64, id);
    return out;
}

cairn_status fp_entry_compose(fp_bytes *entries, const fp_description *variable, const void *value,
                              size_t bytes, fp_entry **entry)
{
    size_t ndims = variable->ndims, length = strlen(variable->name);

    if (length == 0 || length > FP_MAX_NAME)
        return cm_fail(CAIRN_INVALID, "a variable's name takes from 1 to %d bytes", FP_MAX_NAME);
    CM_TRY(fp_check_ndims(variable->name, ndims));
    if (value && bytes > FP_MAX_VALUE)
        return cm_fail(CAIRN_LIMIT,
                       "\"%s\" has %zu bytes, over the limit of 1 GiB; put it as an array",
                       variable->name, bytes);

    size_t lead =
        cm_round_up(sizeof **entry + 3 * ndims * sizeof(size_t) + length + 1, FP_ALIGNMENT);
    size_t size = lead + (value ? cm_round_up(bytes, FP_ALIGNMENT) : 0) +
                  (variable->type ? sizeof(fp_typing) : 0);

    CM_TRY(CM_RESERVE(entries, size));

    char *start = entries->at + entries->count;
    fp_entry *made = *entry = (fp_entry *)(void *)start;
    bool bools = variable->kind == CAIRN_BOOL;

    memset(start + lead - FP_ALIGNMENT, 0, FP_ALIGNMENT);
    memset(start + size - FP_ALIGNMENT, 0, FP_ALIGNMENT);
    *made = (fp_entry){.size = (uint32_t)size,
                       .form = (uint8_t)variable->form,
                       .kind = (uint8_t)(bools ? CAIRN_UINT8 : variable->kind),
                       .ndims = (uint8_t)ndims,
                       .flags = variable->flags | (bools ? FP_BOOLS : 0)};
    for (size_t d = 0; d < ndims; d++) {
        made->numbers[d] = variable->shape ? variable->shape[d] : 0;
        made->numbers[ndims + d] = variable->start ? variable->start[d] : 0;
        made->numbers[2 * ndims + d] = variable->count ? variable->count[d] : 0;
    }
    memcpy(made->numbers + 3 * ndims, variable->name, length);
    if (variable->type)
        *(fp_typing *)fp_entry_typing(made) =
            (fp_typing){cairn_type_id(variable->type), variable->element};
    if (value) {
        made->offset = lead;
        made->bytes = bytes;
        memcpy(start + lead, value, bytes);
    }
    return CAIRN_OK;
}

static bool box_is_sound(const fp_entry *entry)
{
    ffs_box box = fp_entry_box(entry);
    size_t bytes, element = fp_entry_element(entry);

    for (size_t d = 0; d < box.ndims; d++) {
        size_t limit = entry->form == CAIRN_RANK_ARRAY ? box.count[d] : fp_entry_shape(entry)[d];

        if (box.start[d] > limit || box.count[d] > limit - box.start[d])
            return false;
    }
    return element > 0 && ffs_box_bytes(box, element, &bytes) &&
           entry->bytes == (entry->flags & FP_DISCARDED ? 0 : bytes);
}

static bool value_is_sound(const fp_entry *entry)
{
    if (entry->offset % FP_ALIGNMENT || entry->offset > entry->size ||
        entry->bytes > entry->size - entry->offset)
        return false;
    if (entry->kind == CAIRN_STRING)
        return entry->ndims == 0 && entry->bytes > 0 &&
               ((const char *)fp_entry_value(entry))[entry->bytes - 1] == '\0';
    /* Its readers go by its shape. */
    return entry->ndims == (entry->form != CAIRN_VALUE) && box_is_sound(entry) &&
           (entry->ndims == 0 || *fp_entry_shape(entry) == *fp_entry_box(entry).count);
}

static bool is_sound(const fp_entry *entry, size_t left, bool with_values)
{
    if (left < sizeof *entry || entry->size > left || entry->size % FP_ALIGNMENT ||
        entry->ndims > FFS_MAX_DIMS ||
        (entry->form > CAIRN_ATTRIBUTE && entry->form != FP_TYPE &&
         (entry->form != FP_GAP || with_values)))
        return false;

    size_t lead = (size_t)(fp_entry_name(entry) - (const char *)entry);

    if (lead >= entry->size || !memchr(fp_entry_name(entry), '\0', entry->size - lead))
        return false;
    if (entry->kind == CAIRN_RECORD &&
        (!fp_entry_is_array(entry) || entry->size - lead <= sizeof(fp_typing)))
        return false;
    if ((entry->flags & FP_JOINED) && (entry->form != CAIRN_GLOBAL_ARRAY || entry->ndims == 0))
        return false;
    if (with_values)
        return !fp_entry_is_array(entry) && !(entry->flags & ~FP_BOOLS) && value_is_sound(entry);
    return !fp_entry_is_array(entry) || (box_is_sound(entry) && entry->offset % FP_ALIGNMENT == 0);
}

cairn_status fp_entries_check(const char *entries, size_t size, bool with_values)
{
    for (size_t at = 0; at < size;) {
        const fp_entry *entry = (const fp_entry *)(const void *)(entries + at);

        if (!is_sound(entry, size - at, with_values))
            return cm_fail(CAIRN_CORRUPT, "a step's description is malformed");
        at += entry->size;
    }
    return CAIRN_OK;
}

static bool is_joined(const fp_entry *entry)
{
    return entry->flags & FP_JOINED;
}

bool fp_entries_agree(const fp_entry *a, const fp_entry *b)
{
    size_t first = is_joined(a);

    if (a->form != b->form || fp_entry_kind_as_put(a) != fp_entry_kind_as_put(b) ||
        a->ndims != b->ndims || is_joined(a) != is_joined(b))
        return false;
    if (a->kind == CAIRN_RECORD && (fp_entry_typing(a)->id != fp_entry_typing(b)->id ||
                                    ((a->ndims > 0 || a->form != CAIRN_RANK_ARRAY) &&
                                     fp_entry_element(a) != fp_entry_element(b))))
        return false;
    return memcmp(fp_entry_shape(a) + first, fp_entry_shape(b) + first,
                  (a->ndims - first) * sizeof(size_t)) == 0;
}

bool fp_entry_is_stored_as(const fp_entry *entry, const fp_entry *stored)
{
    /* A joined block's shape and start come before this. */
    size_t same_from = sizeof *entry + (is_joined(entry) ? entry->ndims + 1u : 0) * sizeof(size_t);
    fp_entry head = *stored;

    head.offset = entry->offset;
    return memcmp(entry, &head, sizeof head) == 0 &&
           memcmp((const char *)entry + same_from, (const char *)stored + same_from,
                  entry->size - same_from) == 0;
}

const char *fp_entry_text(const fp_entry *entry, char out[192])
{
    static const char *const forms[] = {"array", "per-rank array", "value", "attribute"};
    const char *kind = cairn_kind_name(fp_entry_kind_as_put(entry));
    int used =
        snprintf(out, 192, "%s %s %s", kind && kind[0] == 'i' ? "an" : "a", kind ? kind : "unknown",
                 entry->form == FP_TYPE ? "type" : forms[entry->form]);

    if (entry->kind == CAIRN_RECORD)
        used += snprintf(out + used, 192 - (size_t)used, " (type %016" PRIx64 ")",
                         fp_entry_typing(entry)->id);
    if (entry->form == CAIRN_RANK_ARRAY)
        snprintf(out + used, 192 - (size_t)used, " of %d dimensions", entry->ndims);
    for (size_t d = 0; entry->form == CAIRN_GLOBAL_ARRAY && d < entry->ndims && used < 140; d++)
        used += snprintf(out + used, 192 - (size_t)used, "%s%zu%s",
                         d                  ? ", "
                         : is_joined(entry) ? " joined to shape ["
                                            : " of shape [",
                         fp_entry_shape(entry)[d], d + 1 == entry->ndims ? "]" : "");
    return out;
}

bool fp_locate(const cm_slice *slices, size_t count, uint64_t offset, uint64_t size,
               cm_slice *found)
{
    for (size_t i = 0; i < count; offset -= slices[i++].size) {
        if (offset < slices[i].size) {
            *found = (cm_slice){slices[i].buffer, slices[i].offset + offset, size};
            return size <= slices[i].size - offset;
        }
    }
    return false;
}
