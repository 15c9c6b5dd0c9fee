#include "ffs/file/index.h"

bool ffs_index_add(ffs_index *index, uint8_t kind, uint64_t offset)
{
    if (kind == FFS_FRAME_TYPE) {
        if (index->type_count == FFS_INDEX_TYPES)
            return false;
        index->types[index->type_count++] = offset;
    } else if (kind == FFS_FRAME_RECORD) {
        if (index->record_count == 0)
            index->base = offset;
        if (index->record_count == FFS_STRETCH_RECORDS || offset - index->base > UINT32_MAX)
            return false;
        index->starts[index->record_count++] = (uint32_t)(offset - index->base);
        index->place.number++;
    }
    return true;
}

/* The links are the set bits of the ordinal: adding one drops those that carry, and sets one. */
void ffs_index_advance(ffs_index *index)
{
    index->ordinal++;
    index->links[ffs_index_link_count(index) - 1] = index->place;
    index->record_count = 0;
    if (index->type_count == FFS_INDEX_TYPES) {
        index->older_types = index->place.offset;
        index->type_count = 0;
    }
}

static void put(uint8_t **out, uint64_t number, size_t size)
{
    ffs_store(*out, number, size);
    *out += size;
}

static uint64_t get(const uint8_t **in, size_t size)
{
    *in += size;
    return ffs_load(*in - size, size);
}

size_t ffs_index_pack(const ffs_index *index, uint8_t out[FFS_MAX_INDEX])
{
    uint8_t *next = out;

    put(&next, index->place.offset, 8);
    put(&next, index->place.number, 8);
    put(&next, index->ordinal, 8);
    put(&next, index->base, 8);
    put(&next, index->older_types, 8);
    put(&next, index->type_count, 4);
    put(&next, index->record_count, 4);
    for (size_t i = 0; i < ffs_index_link_count(index); i++) {
        put(&next, index->links[i].offset, 8);
        put(&next, index->links[i].number, 8);
    }
    for (size_t i = 0; i < index->type_count; i++)
        put(&next, index->types[i], 8);
    for (size_t i = 0; i < index->record_count; i++)
        put(&next, index->starts[i], 4);
    return (size_t)(next - out);
}

static bool unpack_head(const uint8_t **in, size_t size, uint64_t offset, ffs_index *index)
{
    uint64_t most_frames = offset / FFS_FRAME_HEADER;

    index->place.offset = get(in, 8);
    index->place.number = get(in, 8);
    index->ordinal = get(in, 8);
    index->base = get(in, 8);
    index->older_types = get(in, 8);
    index->type_count = get(in, 4);
    index->record_count = get(in, 4);
    return index->place.offset == offset && index->place.number <= most_frames &&
           index->ordinal <= most_frames && index->base < offset && index->older_types < offset &&
           index->type_count <= FFS_INDEX_TYPES && index->record_count <= FFS_STRETCH_RECORDS &&
           index->record_count <= index->place.number &&
           size == FFS_INDEX_HEAD + 16 * ffs_index_link_count(index) + 8 * index->type_count +
                       4 * index->record_count;
}

bool ffs_index_unpack(ffs_span body, uint64_t offset, ffs_index *index)
{
    const uint8_t *in = body.data;
    bool sound = true;

    if (body.size < FFS_INDEX_HEAD || !unpack_head(&in, body.size, offset, index))
        return false;
    for (size_t i = 0; i < ffs_index_link_count(index); i++) {
        index->links[i].offset = get(&in, 8);
        index->links[i].number = get(&in, 8);
        sound &= index->links[i].offset < offset;
    }
    for (size_t i = 0; i < index->type_count; i++) {
        index->types[i] = get(&in, 8);
        sound &= index->types[i] < offset;
    }
    for (size_t i = 0; i < index->record_count; i++) {
        index->starts[i] = (uint32_t)get(&in, 4);
        sound &= index->base + index->starts[i] < offset;
    }
    return sound;
}
