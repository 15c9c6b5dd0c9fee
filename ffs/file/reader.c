#include "ffs/file.h"

#include "cm/base/fd.h"
#include "cm/base/status.h"
#include "ffs/attributes.h"
#include "ffs/file/catalog.h"
#include "ffs/file/format.h"
#include "ffs/file/input.h"
#include "ffs/file/scratch.h"
#include "ffs/hash.h"

#include <fcntl.h>
#include <stdlib.h>

struct cairn_record_reader {
    /* Past the last record given, or 0 until the file header is whole. It moves a record at a
     * time, since the frames before a record go with it if the writer takes its append back. */
    uint64_t next;
    ffs_catalog types;
    ffs_scratch record;
    ffs_scratch attribute_bytes;
    cairn_attributes attributes;
    bool has_record;

    /* The frame being read, and afterwards that of the record given. */
    ffs_frame frame;
    uint64_t start;
    uint64_t body_at;
    uint64_t part_at[FFS_MAX_PARTS];
    uint64_t end;

    ffs_input input;
};

static cairn_status damaged(const cairn_record_reader *reader, uint64_t offset, const char *how)
{
    return cm_fail(CAIRN_CORRUPT, "%s is damaged at offset %ju: %s", reader->input.file.path,
                   (uintmax_t)offset, how);
}

/* Says where the failure of another layer's call happened. */
static cairn_status locate(const cairn_record_reader *reader, cairn_status status)
{
    if (status == CAIRN_OK)
        return CAIRN_OK;
    return cm_fail(status, "%s, at offset %ju: %s", reader->input.file.path,
                   (uintmax_t)reader->start, cairn_last_error());
}

static cairn_status read_file_header(cairn_record_reader *reader)
{
    uint8_t header[FFS_FILE_HEADER];
    size_t size = 0;

    /* By the byte, so that a file shorter than a header is still told from a torn one. */
    for (; size < sizeof header; size++) {
        cairn_status status = ffs_input_read(&reader->input, size, &header[size], 1);

        if (status == CAIRN_END)
            break;
        CM_TRY(status);
    }
    CM_TRY(ffs_file_header_check(header, size, reader->input.file.path));
    reader->next = sizeof header;
    return CAIRN_OK;
}

static bool advance(uint64_t *offset, uint64_t size)
{
    return !__builtin_add_overflow(*offset, size, offset) && *offset <= INT64_MAX;
}

/* Finds where the frame at reader->start has its parts. CAIRN_END unless the file has them all. */
static cairn_status read_outline(cairn_record_reader *reader)
{
    ffs_frame *frame = &reader->frame;
    uint64_t table_at = reader->start + FFS_FRAME_HEADER;
    uint8_t bytes[FFS_MAX_TABLE];

    CM_TRY(ffs_input_read(&reader->input, reader->start, bytes, FFS_FRAME_HEADER));
    if (!ffs_frame_unpack_header(bytes, frame))
        return damaged(reader, reader->start, "a frame's header fails its check");
    reader->end = reader->body_at = table_at;
    if (ffs_frame_part_count(frame)) {
        CM_TRY(ffs_input_read(&reader->input, table_at, bytes, ffs_frame_table_size(frame)));
        if (!ffs_frame_unpack_table(bytes, frame))
            return damaged(reader, table_at, "a frame's table fails its checksum");
        reader->end = reader->body_at += ffs_frame_table_size(frame);
    }

    bool possible = advance(&reader->end, frame->body.size);

    for (size_t i = 0; i < ffs_frame_part_count(frame); i++) {
        reader->part_at[i] = reader->end;
        possible &= advance(&reader->end, frame->parts[i].size);
    }
    if (!possible)
        return damaged(reader, reader->start, "a frame is larger than any file");
    return ffs_input_reaches(&reader->input, reader->end) ? CAIRN_OK : CAIRN_END;
}

static cairn_status read_part(cairn_record_reader *reader, uint64_t offset, ffs_part part,
                              void *out, const char *damage)
{
    CM_TRY(ffs_input_read(&reader->input, offset, out, part.size));
    return ffs_hash(out, part.size) == part.checksum ? CAIRN_OK : damaged(reader, offset, damage);
}

static cairn_status read_type(cairn_record_reader *reader)
{
    const ffs_frame *frame = &reader->frame;
    cairn_type *type;

    /* An id is the hash of a description, and so is its checksum. */
    if (frame->body.size > FFS_MAX_DESCRIPTION || frame->body.checksum != frame->type_id)
        return damaged(reader, reader->start, "a type's frame does not describe that type");
    CM_TRY(locate(reader, ffs_scratch_fit(&reader->record, frame->body.size)));
    CM_TRY(read_part(reader, reader->body_at, frame->body, reader->record.data,
                     "a type's description fails its checksum"));
    if (ffs_catalog_find(&reader->types, frame->type_id))
        return CAIRN_OK;
    CM_TRY(
        locate(reader, ffs_type_parse((ffs_span){reader->record.data, frame->body.size}, &type)));

    cairn_status status = ffs_catalog_add(&reader->types, type);

    cairn_type_release(type);
    return status;
}

static uint64_t room_for(ffs_part part)
{
    return (part.size + FFS_ALIGNMENT - 1) / FFS_ALIGNMENT * FFS_ALIGNMENT;
}

static cairn_status read_attributes(cairn_record_reader *reader)
{
    const ffs_frame *frame = &reader->frame;
    size_t last = ffs_frame_part_count(frame) - 1;

    reader->attributes = (cairn_attributes){0};
    if (!(frame->flags & FFS_HAS_ATTRIBUTES))
        return CAIRN_OK;
    if (!frame->attachment_count)
        return damaged(reader, reader->start, "a record lacks the attributes that it claims");
    CM_TRY(ffs_scratch_fit(&reader->attribute_bytes, frame->parts[last].size));
    CM_TRY(read_part(reader, reader->part_at[last], frame->parts[last],
                     reader->attribute_bytes.data, "attributes fail their checksum"));
    return locate(reader, ffs_attributes_decode(
                              (ffs_span){reader->attribute_bytes.data, frame->parts[last].size},
                              &reader->attributes));
}

static cairn_status read_record(cairn_record_reader *reader, const cairn_type **type)
{
    const ffs_frame *frame = &reader->frame;
    ffs_span arrays[FFS_MAX_DETACHED];
    uint64_t room = room_for(frame->body);

    *type = ffs_catalog_find(&reader->types, frame->type_id);
    if (!*type)
        return damaged(reader, reader->start, "a record has a type that was not described");
    for (size_t i = 0; i < frame->array_count; i++)
        room += room_for(frame->parts[i]);
    CM_TRY(locate(reader, ffs_scratch_fit(&reader->record, room)));

    char *record = reader->record.data, *next = record + room_for(frame->body);

    CM_TRY(read_part(reader, reader->body_at, frame->body, record, "a record fails its checksum"));
    for (size_t i = 0; i < frame->array_count; i++) {
        CM_TRY(read_part(reader, reader->part_at[i], frame->parts[i], next,
                         "an array fails its checksum"));
        arrays[i] = (ffs_span){next, frame->parts[i].size};
        next += room_for(frame->parts[i]);
    }
    CM_TRY(read_attributes(reader));
    return locate(reader, ffs_decode(*type, record, frame->body.size, arrays, frame->array_count));
}

static cairn_status read_up_to_record(cairn_record_reader *reader, const cairn_type **type)
{
    const ffs_frame *frame = &reader->frame;

    if (reader->next == 0)
        CM_TRY(read_file_header(reader));
    for (reader->start = reader->next;; reader->start = reader->end) {
        CM_TRY(read_outline(reader));
        if (frame->kind == FFS_FRAME_RECORD && !(frame->flags & ~FFS_HAS_ATTRIBUTES))
            return read_record(reader, type);
        if (frame->kind == FFS_FRAME_TYPE && !frame->flags)
            CM_TRY(read_type(reader));
        else if (frame->kind < FFS_FRAME_OPTIONAL)
            return locate(reader, cm_fail(CAIRN_UNSUPPORTED,
                                          "a frame of kind %d with flags %d needs a newer Cairn",
                                          frame->kind, frame->flags));
    }
}

cairn_status cairn_record_read(cairn_record_reader *reader, const cairn_type **type,
                               const void **record)
{
    const cairn_type *found = NULL;

    if (!reader || !type || !record)
        return cm_fail(CAIRN_INVALID,
                       "cairn_record_read needs a reader, and places for the type and the record");

    cairn_status status = read_up_to_record(reader, &found);

    /* The window may be out of date: it may end in an append that has since finished or failed. */
    if (status == CAIRN_CORRUPT || (status == CAIRN_END && reader->input.filled)) {
        ffs_input_forget(&reader->input);
        status = read_up_to_record(reader, &found);
    }
    reader->has_record = status == CAIRN_OK;
    *type = reader->has_record ? found : NULL;
    *record = reader->has_record ? reader->record.data : NULL;
    if (reader->has_record)
        reader->next = reader->end;
    else
        ffs_input_forget(&reader->input);
    if (status == CAIRN_END)
        cm_set_error("%s has no more whole records", reader->input.file.path);
    return status;
}

const cairn_attributes *cairn_record_attributes(const cairn_record_reader *reader)
{
    return reader && reader->has_record ? ffs_attributes_if_any(&reader->attributes) : NULL;
}

size_t ffs_file_attachment_count(const cairn_record_reader *reader)
{
    return reader->has_record
               ? reader->frame.attachment_count - (reader->frame.flags & FFS_HAS_ATTRIBUTES)
               : 0;
}

size_t ffs_file_attachment_size(const cairn_record_reader *reader, size_t index)
{
    if (index >= ffs_file_attachment_count(reader))
        return 0;
    return reader->frame.parts[reader->frame.array_count + index].size;
}

cairn_status ffs_file_read_attachment(cairn_record_reader *reader, size_t index, void *out)
{
    if (index >= ffs_file_attachment_count(reader))
        return cm_fail(CAIRN_INVALID, "%s: there is no attachment %zu; the record has %zu",
                       reader->input.file.path, index, ffs_file_attachment_count(reader));

    size_t part = reader->frame.array_count + index;
    cairn_status status = read_part(reader, reader->part_at[part], reader->frame.parts[part], out,
                                    "an attachment fails its checksum");

    if (status == CAIRN_END)
        return damaged(reader, reader->part_at[part], "it was cut short within an attachment");
    return status;
}

cairn_status ffs_file_open_at(int dir, const char *path, cairn_record_reader **opened)
{
    if (!opened)
        return cm_fail(CAIRN_INVALID, "cairn_record_reader_open needs a place for the reader");
    *opened = NULL;

    cairn_record_reader *reader = malloc(sizeof *reader);

    if (!reader)
        return cm_fail_memory();
    /* The window's pages are touched only as they are needed. */
    memset(reader, 0, offsetof(cairn_record_reader, input.window));

    cairn_status status = ffs_input_open(&reader->input, dir, path);

    if (status != CAIRN_OK) {
        free(reader);
        return status;
    }
    status = read_file_header(reader);
    if (status != CAIRN_OK && status != CAIRN_END) {
        cairn_record_reader_close(reader);
        return status;
    }
    *opened = reader;
    return CAIRN_OK;
}

cairn_status cairn_record_reader_open(const char *path, cairn_record_reader **reader)
{
    return ffs_file_open_at(AT_FDCWD, path, reader);
}

void ffs_file_rest(cairn_record_reader *reader)
{
    cm_fd_close(reader->input.file.fd);
    reader->input.file.fd = -1;
}

cairn_status ffs_file_resume(cairn_record_reader *reader, int dir)
{
    ffs_handle *file = &reader->input.file;

    if (file->fd < 0)
        file->fd =
            CM_FD_OPEN(openat(dir, file->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY));
    return file->fd >= 0 ? CAIRN_OK : ffs_handle_fail(file, "open");
}

void cairn_record_reader_close(cairn_record_reader *reader)
{
    if (!reader)
        return;
    ffs_handle_close(&reader->input.file);
    ffs_catalog_clear(&reader->types);
    ffs_scratch_clear(&reader->record);
    ffs_scratch_clear(&reader->attribute_bytes);
    free(reader);
}
