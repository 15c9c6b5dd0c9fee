#include "ffs/file.h"

#include "cm/base/fd.h"
#include "ffs/attributes.h"
#include "ffs/converters.h"
#include "ffs/file/survey.h"

#include <fcntl.h>

struct cairn_record_reader {
    /* Its offset is 0 until the file header is whole. It moves a record at a time, since the frames
     * before a record go with it if the writer takes its append back. */
    ffs_place next;
    uint64_t torn;
    ffs_survey survey;

    bool has_record;
    ffs_outline outline; /* of the frame being read, and afterwards of the record given */
    const cairn_type *stored_type;
    ffs_scratch record;
    ffs_span arrays[FFS_MAX_DETACHED];
    cairn_attributes attributes;
    ffs_converters *converters;

    ffs_frames frames;
};

static uint64_t room_for(ffs_part part)
{
    return (part.size + FFS_ALIGNMENT - 1) / FFS_ALIGNMENT * FFS_ALIGNMENT;
}

static cairn_status blame(const cairn_record_reader *reader, cairn_status status)
{
    return status == CAIRN_OK ? status
                              : ffs_frames_blame(&reader->frames, reader->outline.start, status);
}

static cairn_status read_part(cairn_record_reader *reader, size_t part, void *out,
                              const char *damage)
{
    const ffs_outline *outline = &reader->outline;

    return ffs_frames_read(&reader->frames, outline->part_at[part], outline->frame.parts[part], out,
                           damage);
}

/* Reads the record's body, its arrays and its attributes, one after another into `record`. */
static cairn_status read_pieces(cairn_record_reader *reader)
{
    const ffs_frame *frame = &reader->outline.frame;
    bool has_attributes = frame->flags & FFS_HAS_ATTRIBUTES;
    size_t last = ffs_frame_part_count(frame) - 1;
    uint64_t room = room_for(frame->body) + (has_attributes ? room_for(frame->parts[last]) : 0);

    for (size_t i = 0; i < frame->array_count; i++)
        room += room_for(frame->parts[i]);
    CM_TRY(blame(reader, ffs_scratch_fit(&reader->record, room)));
    CM_TRY(ffs_frames_read(&reader->frames, reader->outline.body_at, frame->body,
                           reader->record.data, "a record fails its checksum"));

    char *next = reader->record.data + room_for(frame->body);

    for (size_t i = 0; i < frame->array_count; i++) {
        CM_TRY(read_part(reader, i, next, "an array fails its checksum"));
        reader->arrays[i] = (ffs_span){next, frame->parts[i].size};
        next += room_for(frame->parts[i]);
    }
    reader->attributes.size = 0;
    if (!has_attributes)
        return CAIRN_OK;
    CM_TRY(read_part(reader, last, next, "a record's attributes fail their checksum"));
    return blame(reader, ffs_attributes_decode((ffs_span){next, frame->parts[last].size},
                                               &reader->attributes));
}

static cairn_status read_record(cairn_record_reader *reader)
{
    const ffs_frame *frame = &reader->outline.frame;

    reader->stored_type = ffs_catalog_find(&reader->frames.types, frame->type_id);
    if (!reader->stored_type) {
        CM_TRY(cm_fault_raise(&reader->survey.bad_type));
        return ffs_frames_damaged(&reader->frames, reader->outline.start,
                                  "a record has a type that was not described");
    }
    if (frame->flags & FFS_HAS_ATTRIBUTES && !frame->attachment_count)
        return ffs_frames_damaged(&reader->frames, reader->outline.start,
                                  "a record lacks the attributes that it claims");
    return read_pieces(reader);
}

/* A damaged index costs no record, but a torn one is where the file ends. */
static cairn_status pass_index(cairn_record_reader *reader)
{
    ffs_index index;
    cairn_status status = ffs_frames_read_index(&reader->frames, &reader->outline, &index);

    return status == CAIRN_CORRUPT ? CAIRN_OK : status;
}

static cairn_status read_up_to_record(cairn_record_reader *reader)
{
    ffs_outline *outline = &reader->outline;

    if (reader->next.offset == 0) {
        outline->start = 0;
        CM_TRY(ffs_frames_check_header(&reader->frames));
        reader->next.offset = FFS_FILE_HEADER;
    }
    for (uint64_t at = reader->next.offset;; at = outline->end) {
        CM_TRY(ffs_frames_outline(&reader->frames, at, outline));
        if (outline->frame.kind == FFS_FRAME_RECORD)
            return read_record(reader);
        if (outline->frame.kind == FFS_FRAME_TYPE)
            CM_TRY(ffs_frames_read_type(&reader->frames, outline));
        else if (outline->frame.kind == FFS_FRAME_INDEX)
            CM_TRY(pass_index(reader));
    }
}

static void note_torn(cairn_record_reader *reader, uint64_t size, uint64_t whole)
{
    reader->torn = size - CM_MIN(size, whole);
}

/* Reads the next record's encoding, and does not yet move past it. */
static cairn_status fetch(cairn_record_reader *reader)
{
    ffs_input *input = &reader->frames.input;
    cairn_status status = read_up_to_record(reader);

    /* The window may be out of date: it may end in an append that has since finished or failed. */
    if (status == CAIRN_CORRUPT || (status == CAIRN_END && (input->filled || input->tail.size))) {
        ffs_input_forget(input);
        status = read_up_to_record(reader);
    }
    reader->has_record = false;
    if (status == CAIRN_END) {
        note_torn(reader, input->file_size, reader->outline.start);
        cm_set_error("%s has no more whole records", input->file.path);
    }
    if (status != CAIRN_OK)
        ffs_input_forget(input);
    return status;
}

static cairn_status decode(cairn_record_reader *reader, const cairn_type *type, const void **record)
{
    const ffs_frame *frame = &reader->outline.frame;
    cairn_converter *converter;

    *record = reader->record.data;
    if (type->id == reader->stored_type->id)
        return ffs_decode(type, reader->record.data, frame->body.size, reader->arrays,
                          frame->array_count);
    CM_TRY(ffs_converters_get(&reader->converters, reader->stored_type, type, &converter));
    return ffs_convert_decoding(converter, reader->record.data, frame->body.size, reader->arrays,
                                frame->array_count, record);
}

/* Gives what was fetched as a record of `type`. One that does not fit is passed all the same. */
static cairn_status deliver(cairn_record_reader *reader, const cairn_type *type,
                            const void **record)
{
    uint64_t number = reader->next.number;
    cairn_status status = decode(reader, type, record);

    reader->has_record = status == CAIRN_OK;
    if (status == CAIRN_OK || status == CAIRN_WRONG_TYPE)
        reader->next = (ffs_place){reader->outline.end, number + 1};
    if (status == CAIRN_OK)
        return CAIRN_OK;
    *record = NULL;
    if (status != CAIRN_WRONG_TYPE)
        return blame(reader, status);
    return cm_fail(status, "%s, record %ju: %s", reader->frames.input.file.path, (uintmax_t)number,
                   cairn_last_error());
}

cairn_status cairn_record_read(cairn_record_reader *reader, const cairn_type **type,
                               const void **record)
{
    if (!reader || !type || !record)
        return cm_fail(CAIRN_INVALID,
                       "cairn_record_read needs a reader, and places for the type and the record");
    *type = NULL;
    *record = NULL;
    CM_TRY(fetch(reader));
    CM_TRY(deliver(reader, ffs_type_native(reader->stored_type), record));
    *type = ffs_type_native(reader->stored_type);
    return CAIRN_OK;
}

cairn_status cairn_record_read_as(cairn_record_reader *reader, const cairn_type *type,
                                  const void **record)
{
    CM_NEED(reader && type && record);
    *record = NULL;
    CM_TRY(fetch(reader));
    return deliver(reader, type, record);
}

const cairn_attributes *cairn_record_attributes(const cairn_record_reader *reader)
{
    return reader && reader->has_record ? ffs_attributes_if_any(&reader->attributes) : NULL;
}

cairn_status cairn_record_count(cairn_record_reader *reader, uint64_t *count)
{
    CM_NEED(reader && count);

    cairn_status status = ffs_survey_extend(&reader->survey, &reader->frames, UINT64_MAX);

    *count = reader->survey.end.number;
    note_torn(reader, status == CAIRN_OK ? reader->frames.input.tail.size : 0,
              reader->survey.whole);
    return status;
}

cairn_status cairn_record_seek(cairn_record_reader *reader, uint64_t number)
{
    CM_NEED(reader);

    const ffs_place *end = &reader->survey.end;
    cairn_status status = number < end->number
                              ? CAIRN_OK
                              : ffs_survey_extend(&reader->survey, &reader->frames, number);
    ffs_place place = *end;

    if (number > end->number) {
        CM_TRY(status);
        return cm_fail(CAIRN_END, "%s has no record %ju: it has %ju whole records",
                       reader->frames.input.file.path, (uintmax_t)number, (uintmax_t)end->number);
    }
    if (number < end->number)
        CM_TRY(ffs_survey_locate(&reader->survey, &reader->frames, number, reader->next, &place));
    reader->next = place;
    reader->has_record = false;
    return CAIRN_OK;
}

uint64_t cairn_record_position(const cairn_record_reader *reader)
{
    return reader ? reader->next.number : 0;
}

uint64_t cairn_record_torn(const cairn_record_reader *reader)
{
    return reader ? reader->torn : 0;
}

bool ffs_file_is_foreign(const cairn_record_reader *reader)
{
    return reader->has_record && ffs_type_is_foreign(reader->stored_type);
}

size_t ffs_file_attachment_count(const cairn_record_reader *reader)
{
    const ffs_frame *frame = &reader->outline.frame;

    if (!reader->has_record)
        return 0;
    return (size_t)frame->attachment_count - (frame->flags & FFS_HAS_ATTRIBUTES ? 1 : 0);
}

size_t ffs_file_attachment_size(const cairn_record_reader *reader, size_t index)
{
    if (index >= ffs_file_attachment_count(reader))
        return 0;
    return reader->outline.frame.parts[reader->outline.frame.array_count + index].size;
}

cairn_status ffs_file_read_attachment(cairn_record_reader *reader, size_t index, void *out)
{
    const char *path = reader->frames.input.file.path;

    if (index >= ffs_file_attachment_count(reader))
        return cm_fail(CAIRN_INVALID, "%s: there is no attachment %zu; the record has %zu", path,
                       index, ffs_file_attachment_count(reader));

    size_t part = reader->outline.frame.array_count + index;
    cairn_status status = read_part(reader, part, out, "an attachment fails its checksum");

    if (status != CAIRN_END)
        return status;
    if (reader->outline.end <= reader->frames.input.tail.size)
        return cm_fail(CAIRN_END, "%s ends in zeros, within an attachment", path);
    return ffs_frames_damaged(&reader->frames, reader->outline.part_at[part],
                              "it was cut short within an attachment");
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
    memset(reader, 0, offsetof(cairn_record_reader, frames.input.window));

    cairn_status status = ffs_input_open(&reader->frames.input, dir, path);

    if (status != CAIRN_OK) {
        free(reader);
        return status;
    }
    status = ffs_frames_check_header(&reader->frames);
    if (status != CAIRN_OK && status != CAIRN_END) {
        cairn_record_reader_close(reader);
        return status;
    }
    reader->next.offset = status == CAIRN_OK ? FFS_FILE_HEADER : 0;
    *opened = reader;
    return CAIRN_OK;
}

cairn_status cairn_record_reader_open(const char *path, cairn_record_reader **reader)
{
    return ffs_file_open_at(AT_FDCWD, path, reader);
}

void ffs_file_rest(cairn_record_reader *reader)
{
    cm_fd_close(reader->frames.input.file.fd);
    reader->frames.input.file.fd = -1;
}

cairn_status ffs_file_resume(cairn_record_reader *reader, int dir)
{
    ffs_handle *file = &reader->frames.input.file;

    if (file->fd < 0)
        file->fd =
            CM_FD_OPEN(openat(dir, file->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY));
    return file->fd >= 0 ? CAIRN_OK : ffs_handle_fail(file, "open");
}

void cairn_record_reader_close(cairn_record_reader *reader)
{
    if (!reader)
        return;
    ffs_handle_close(&reader->frames.input.file);
    ffs_frames_clear(&reader->frames);
    ffs_survey_clear(&reader->survey);
    ffs_scratch_clear(&reader->record);
    ffs_converters_free(reader->converters);
    free(reader);
}
