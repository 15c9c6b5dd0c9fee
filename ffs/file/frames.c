#include "ffs/file/frames.h"

#include "ffs/hash.h"

enum {
    SECTOR = 512,
    MOST_PADDING = 15,
};

void ffs_frames_clear(ffs_frames *frames)
{
    ffs_catalog_clear(&frames->types);
    ffs_scratch_clear(&frames->scratch);
}

cairn_status ffs_frames_damaged(const ffs_frames *frames, uint64_t offset, const char *how)
{
    return cm_fail(CAIRN_CORRUPT, "%s is damaged at offset %ju: %s", frames->input.file.path,
                   (uintmax_t)offset, how);
}

cairn_status ffs_frames_blame(const ffs_frames *frames, uint64_t offset, cairn_status status)
{
    if (status == CAIRN_OK)
        return CAIRN_OK;
    return cm_fail(status, "%s, at offset %ju: %s", frames->input.file.path, (uintmax_t)offset,
                   cairn_last_error());
}

/* CAIRN_END if a piece that ends at `end` runs into zeros that last to the end of the file. A few
 * that may be the last piece's own padding do not count, unless a sector starts among them. */
static cairn_status check_not_zeroed(ffs_frames *frames, uint64_t end)
{
    const ffs_tail *tail = &frames->input.tail;

    if (end > tail->size)
        CM_TRY(ffs_input_find_tail(&frames->input));
    if (end <= tail->zeros_from)
        return CAIRN_OK;

    bool is_padding = end == tail->size && end - tail->zeros_from <= MOST_PADDING &&
                      (end - 1) / SECTOR * SECTOR < tail->zeros_from;

    return is_padding ? CAIRN_OK : CAIRN_END;
}

/* For a piece that fails its check. */
static cairn_status torn_or_damaged(ffs_frames *frames, uint64_t offset, uint64_t size,
                                    const char *damage)
{
    CM_TRY(check_not_zeroed(frames, offset + size));
    return ffs_frames_damaged(frames, offset, damage);
}

static cairn_status check_start(ffs_frames *frames, uint64_t size)
{
    uint8_t header[FFS_FILE_HEADER];

    size = CM_MIN(size, sizeof header);
    CM_TRY(ffs_input_read(&frames->input, 0, header, size));
    return ffs_file_header_check(header, size, frames->input.file.path);
}

cairn_status ffs_frames_check_header(ffs_frames *frames)
{
    const ffs_tail *tail = &frames->input.tail;
    cairn_status status = check_start(frames, FFS_FILE_HEADER);

    if (status != CAIRN_END && status != CAIRN_CORRUPT)
        return status;
    /* What there is of a torn header still tells it from the start of another kind of file. */
    CM_TRY(ffs_input_find_tail(&frames->input));
    return check_start(frames, tail->zeros_from);
}

static bool advance(uint64_t *offset, uint64_t size)
{
    return !__builtin_add_overflow(*offset, size, offset) && *offset <= INT64_MAX;
}

static bool is_known(const ffs_frame *frame)
{
    if (frame->kind == FFS_FRAME_RECORD)
        return !(frame->flags & ~FFS_HAS_ATTRIBUTES);
    return frame->kind == FFS_FRAME_TYPE ? !frame->flags : frame->kind >= FFS_FRAME_OPTIONAL;
}

static cairn_status read_header_and_table(ffs_frames *frames, uint64_t start, ffs_frame *frame)
{
    uint64_t table_at = start + FFS_FRAME_HEADER;
    uint8_t bytes[FFS_MAX_TABLE];

    CM_TRY(ffs_input_read(&frames->input, start, bytes, FFS_FRAME_HEADER));
    if (!ffs_frame_unpack_header(bytes, frame))
        return torn_or_damaged(frames, start, FFS_FRAME_HEADER, "a frame's header fails its check");
    if (!ffs_frame_part_count(frame))
        return CAIRN_OK;
    CM_TRY(ffs_input_read(&frames->input, table_at, bytes, ffs_frame_table_size(frame)));
    if (!ffs_frame_unpack_table(bytes, frame))
        return torn_or_damaged(frames, table_at, ffs_frame_table_size(frame),
                               "a frame's table fails its checksum");
    return CAIRN_OK;
}

cairn_status ffs_frames_outline(ffs_frames *frames, uint64_t start, ffs_outline *outline)
{
    ffs_frame *frame = &outline->frame;

    outline->start = start;
    CM_TRY(read_header_and_table(frames, start, frame));
    outline->end = outline->body_at = start + FFS_FRAME_HEADER + ffs_frame_table_size(frame);

    bool possible = advance(&outline->end, frame->body.size);

    for (size_t i = 0; i < ffs_frame_part_count(frame); i++) {
        outline->part_at[i] = outline->end;
        possible &= advance(&outline->end, frame->parts[i].size);
    }
    if (!possible)
        return ffs_frames_damaged(frames, start, "a frame is larger than any file");
    if (!ffs_input_reaches(&frames->input, outline->end))
        return CAIRN_END;
    if (!is_known(frame))
        return ffs_frames_blame(frames, start,
                                cm_fail(CAIRN_UNSUPPORTED,
                                        "a frame of kind %d with flags %d needs a newer Cairn",
                                        frame->kind, frame->flags));
    if (start == FFS_FILE_HEADER && frame->kind == FFS_FRAME_SALT) {
        frames->has_salt = true;
        frames->salt = frame->type_id;
    }
    return CAIRN_OK;
}

cairn_status ffs_frames_read(ffs_frames *frames, uint64_t offset, ffs_part part, void *out,
                             const char *damage)
{
    CM_TRY(ffs_input_read(&frames->input, offset, out, part.size));
    if (ffs_hash(out, part.size) != part.checksum)
        return torn_or_damaged(frames, offset, part.size, damage);
    return CAIRN_OK;
}

static cairn_status read_to_scratch(ffs_frames *frames, uint64_t offset, ffs_part part,
                                    const char *damage)
{
    CM_TRY(ffs_frames_blame(frames, offset, ffs_scratch_fit(&frames->scratch, part.size)));
    return ffs_frames_read(frames, offset, part, frames->scratch.data, damage);
}

static cairn_status verify_part(ffs_frames *frames, uint64_t offset, ffs_part part, bool all)
{
    cairn_status status = all ? CAIRN_END : check_not_zeroed(frames, offset + part.size);

    if (status != CAIRN_END)
        return status;
    return read_to_scratch(frames, offset, part, "a frame fails its checksum");
}

cairn_status ffs_frames_verify(ffs_frames *frames, const ffs_outline *outline, bool all)
{
    const ffs_frame *frame = &outline->frame;

    CM_TRY(verify_part(frames, outline->body_at, frame->body, all));
    for (size_t i = 0; i < ffs_frame_part_count(frame); i++)
        CM_TRY(verify_part(frames, outline->part_at[i], frame->parts[i], all));
    return CAIRN_OK;
}

cairn_status ffs_frames_read_type(ffs_frames *frames, const ffs_outline *outline)
{
    const ffs_frame *frame = &outline->frame;
    cairn_type *type;

    /* An id is the hash of a description, and so is its checksum. */
    if (frame->kind != FFS_FRAME_TYPE || frame->body.size > FFS_MAX_DESCRIPTION ||
        frame->body.checksum != frame->type_id)
        return ffs_frames_damaged(frames, outline->start,
                                  "a type's frame does not describe that type");
    CM_TRY(read_to_scratch(frames, outline->body_at, frame->body,
                           "a type's description fails its checksum"));
    if (ffs_catalog_find(&frames->types, frame->type_id))
        return CAIRN_OK;
    CM_TRY(ffs_frames_blame(
        frames, outline->start,
        ffs_type_parse((ffs_span){frames->scratch.data, frame->body.size}, &type)));

    cairn_status status = ffs_catalog_add(&frames->types, type);

    cairn_type_release(type);
    return status;
}

cairn_status ffs_frames_read_index(ffs_frames *frames, const ffs_outline *outline, ffs_index *index)
{
    const ffs_frame *frame = &outline->frame;
    uint8_t body[FFS_MAX_INDEX];

    if (frame->kind != FFS_FRAME_INDEX || frame->flags || !frames->has_salt ||
        frame->type_id != frames->salt || frame->body.size > sizeof body)
        return ffs_frames_damaged(frames, outline->start, "a frame is not this file's index");
    CM_TRY(ffs_frames_read(frames, outline->body_at, frame->body, body,
                           "an index fails its checksum"));
    if (!ffs_index_unpack((ffs_span){body, frame->body.size}, outline->start, index))
        return ffs_frames_damaged(frames, outline->start, "an index is malformed or misplaced");
    return CAIRN_OK;
}
