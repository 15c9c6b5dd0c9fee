#include "ffs/file/format.h"

#include "cm/base/status.h"
#include "ffs/hash.h"

/* The high bit and the line ending show a transfer as text. */
static const uint8_t magic[8] = {0x89, 'C', 'A', 'I', 'R', 'N', '\r', '\n'};

enum {
    SEAL = 4 /* both kinds of header end with the low bytes of the hash of the rest */
};

static void seal(uint8_t *header, size_t size)
{
    ffs_store(header + size - SEAL, ffs_hash(header, size - SEAL), SEAL);
}

static bool is_sealed(const uint8_t *header, size_t size)
{
    return ffs_load(header + size - SEAL, SEAL) == (uint32_t)ffs_hash(header, size - SEAL);
}

ffs_part ffs_part_of(ffs_span bytes)
{
    return (ffs_part){bytes.size, ffs_hash(bytes.data, bytes.size)};
}

void ffs_file_header_pack(uint8_t out[FFS_FILE_HEADER])
{
    memcpy(out, magic, sizeof magic);
    ffs_store(out + sizeof magic, FFS_FILE_VERSION, 4);
    seal(out, FFS_FILE_HEADER);
}

cairn_status ffs_file_header_check(const uint8_t *in, size_t size, const char *path)
{
    for (size_t i = 0; i < CM_MIN(size, sizeof magic); i++) {
        if (in[i] != magic[i])
            return cm_fail(CAIRN_CORRUPT,
                           "%s is not a record file: its signature differs at offset %zu", path, i);
    }
    if (size < FFS_FILE_HEADER)
        return CAIRN_END;

    uintmax_t version = ffs_load(in + sizeof magic, 4);

    if (!is_sealed(in, FFS_FILE_HEADER) || version == 0)
        return cm_fail(CAIRN_CORRUPT, "%s is damaged at offset 0: its header fails its checksum",
                       path);
    if (version > FFS_FILE_VERSION)
        return cm_fail(CAIRN_UNSUPPORTED,
                       "%s is a record file of version %ju, and needs a newer Cairn: this one "
                       "reads up to version %d",
                       path, version, FFS_FILE_VERSION);
    return CAIRN_OK;
}

size_t ffs_frame_table_size(const ffs_frame *frame)
{
    size_t count = ffs_frame_part_count(frame);

    return count ? count * FFS_TABLE_ROW + FFS_TABLE_CHECKSUM : 0;
}

static void store_part(uint8_t *out, ffs_part part)
{
    ffs_store(out, part.size, 8);
    ffs_store(out + 8, part.checksum, 8);
}

static ffs_part load_part(const uint8_t *in)
{
    return (ffs_part){ffs_load(in, 8), ffs_load(in + 8, 8)};
}

size_t ffs_frame_pack(const ffs_frame *frame, uint8_t *out)
{
    uint8_t *table = out + FFS_FRAME_HEADER;
    size_t count = ffs_frame_part_count(frame), rows = count * FFS_TABLE_ROW;

    out[0] = frame->kind;
    out[1] = frame->flags;
    out[2] = frame->array_count;
    out[3] = frame->attachment_count;
    ffs_store(out + 4, frame->type_id, 8);
    store_part(out + 12, frame->body);
    seal(out, FFS_FRAME_HEADER);
    for (size_t i = 0; i < count; i++)
        store_part(table + i * FFS_TABLE_ROW, frame->parts[i]);
    if (count)
        ffs_store(table + rows, ffs_hash(table, rows), FFS_TABLE_CHECKSUM);
    return FFS_FRAME_HEADER + ffs_frame_table_size(frame);
}

bool ffs_frame_unpack_header(const uint8_t in[FFS_FRAME_HEADER], ffs_frame *frame)
{
    frame->kind = in[0];
    frame->flags = in[1];
    frame->array_count = in[2];
    frame->attachment_count = in[3];
    frame->type_id = ffs_load(in + 4, 8);
    frame->body = load_part(in + 12);
    return is_sealed(in, FFS_FRAME_HEADER) && frame->array_count <= FFS_MAX_DETACHED &&
           frame->attachment_count <= FFS_MAX_ATTACHMENTS;
}

bool ffs_frame_unpack_table(const uint8_t *in, ffs_frame *frame)
{
    size_t count = ffs_frame_part_count(frame), rows = count * FFS_TABLE_ROW;

    for (size_t i = 0; i < count; i++)
        frame->parts[i] = load_part(in + i * FFS_TABLE_ROW);
    return ffs_load(in + rows, FFS_TABLE_CHECKSUM) == ffs_hash(in, rows);
}

void ffs_index_sign(uint8_t out[FFS_INDEX_SIGN], uint64_t salt)
{
    uint8_t header[FFS_FRAME_HEADER];

    ffs_frame_pack(&(ffs_frame){.kind = FFS_FRAME_INDEX, .type_id = salt}, header);
    memcpy(out, header, FFS_INDEX_SIGN);
}
