#include "ffs/file.h"

#include "cm/base/log.h"
#include "cm/base/path.h"
#include "ffs/attributes.h"
#include "ffs/file/output.h"
#include "ffs/file/survey.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    DETACH_FROM = 16 << 10 /* arrays of this size are written from where they lie */
};

struct cairn_record_writer {
    ffs_output output;
    ffs_catalog described;
    ffs_scratch encoding;
    char *unsynced_name; /* the file's absolute path, until its directory has been synced */
    bool is_indexed;     /* a file that was begun without an index never gets one */
    uint64_t salt;
    ffs_index index; /* the next to be written */
};

/* What one append writes: the index if it is due, the record's type if that is new, and then the
 * record. The record is last, so that a reader sees it whole only if the append succeeds. */
typedef struct batch {
    uint64_t end; /* of the file, with what has been added */
    size_t count;
    struct iovec pieces[6 + FFS_MAX_PARTS];
    uint8_t type_header[FFS_FRAME_HEADER];
    uint8_t record_header[FFS_FRAME_HEADER + FFS_MAX_TABLE];
    uint8_t index_header[FFS_FRAME_HEADER];
    uint8_t index_body[FFS_MAX_INDEX];
} batch;

static void begin_batch(const cairn_record_writer *writer, batch *b)
{
    b->end = writer->output.size;
    b->count = 0;
}

static void add_piece(batch *b, ffs_span bytes)
{
    if (bytes.size)
        b->pieces[b->count++] = (struct iovec){(void *)bytes.data, bytes.size};
    b->end += bytes.size;
}

/* `frame` has all but its sizes and checksums. */
static void add_frame(batch *b, uint8_t *header, ffs_frame *frame, ffs_span body,
                      const ffs_span *parts)
{
    size_t count = ffs_frame_part_count(frame);

    frame->body = ffs_part_of(body);
    for (size_t i = 0; i < count; i++)
        frame->parts[i] = ffs_part_of(parts[i]);
    add_piece(b, (ffs_span){header, ffs_frame_pack(frame, header)});
    add_piece(b, body);
    for (size_t i = 0; i < count; i++)
        add_piece(b, parts[i]);
}

static void add_plain_frame(batch *b, uint8_t *header, uint8_t kind, uint64_t id, ffs_span body)
{
    add_frame(b, header, &(ffs_frame){.kind = kind, .type_id = id}, body, &body);
}

static void add_index(cairn_record_writer *writer, batch *b)
{
    writer->index.place.offset = b->end;
    add_plain_frame(b, b->index_header, FFS_FRAME_INDEX, writer->salt,
                    (ffs_span){b->index_body, ffs_index_pack(&writer->index, b->index_body)});
}

/* A record, with what goes beside it. */
typedef struct entry {
    const cairn_type *type;
    const void *record;
    const cairn_attributes *attributes;
    const ffs_span *attachments;
    size_t attachment_count;
} entry;

static cairn_status add_record(cairn_record_writer *writer, batch *b, const entry *e)
{
    const void *body = e->record;
    ffs_span parts[FFS_MAX_PARTS];
    ffs_extent extent;
    ffs_frame frame;

    CM_TRY(ffs_measure_detaching_records(e->type, e->record, DETACH_FROM, &extent));
    if (!e->type->flat) {
        CM_TRY(ffs_scratch_fit(&writer->encoding, extent.size));
        CM_TRY(ffs_encode(e->type, e->record, &extent, writer->encoding.data));
        body = writer->encoding.data;
    }

    ffs_span *next = mempcpy(parts, extent.detached, extent.detached_count * sizeof *parts);

    for (size_t i = 0; i < e->attachment_count; i++) {
        if (!e->attachments[i].data && e->attachments[i].size)
            return cm_fail(CAIRN_INVALID, "attachment %zu is NULL, but has %zu bytes", i,
                           e->attachments[i].size);
        *next++ = e->attachments[i];
    }
    if (e->attributes)
        *next++ = ffs_attributes_encoding(e->attributes);
    frame.kind = FFS_FRAME_RECORD;
    frame.flags = e->attributes ? FFS_HAS_ATTRIBUTES : 0;
    frame.array_count = (uint8_t)extent.detached_count;
    frame.attachment_count = (uint8_t)(next - parts - frame.array_count);
    frame.type_id = e->type->id;
    add_frame(b, b->record_header, &frame, (ffs_span){body, extent.size}, parts);
    return CAIRN_OK;
}

static cairn_status write_entry(cairn_record_writer *writer, const entry *e, bool describe)
{
    bool index_is_due = ffs_index_is_due(&writer->index, writer->output.size);
    batch b;

    begin_batch(writer, &b);
    if (index_is_due)
        add_index(writer, &b);

    uint64_t type_at = b.end;

    if (describe)
        add_plain_frame(&b, b.type_header, FFS_FRAME_TYPE, e->type->id, e->type->description);

    uint64_t record_at = b.end;

    CM_TRY(add_record(writer, &b, e));
    CM_TRY(ffs_output_append(&writer->output, b.pieces, b.count));
    if (!writer->is_indexed)
        return CAIRN_OK;
    if (index_is_due)
        ffs_index_advance(&writer->index);
    if (describe)
        ffs_index_add(&writer->index, FFS_FRAME_TYPE, type_at);
    ffs_index_add(&writer->index, FFS_FRAME_RECORD, record_at);
    return CAIRN_OK;
}

cairn_status ffs_file_append(cairn_record_writer *writer, const cairn_type *type,
                             const void *record, const cairn_attributes *attributes,
                             const ffs_span *attachments, size_t count)
{
    entry e = {type, record, ffs_attributes_if_any(attributes), attachments, count};
    size_t most = FFS_MAX_ATTACHMENTS - (e.attributes != NULL);

    if (!writer || !type)
        return cm_fail(CAIRN_INVALID, "writing a record takes a writer and a type, not NULL");
    if (count > most)
        return cm_fail(CAIRN_INVALID, "a record has %zu attachments, and the limit is %zu", count,
                       most);
    if (ffs_catalog_find(&writer->described, type->id))
        return write_entry(writer, &e, false);
    CM_TRY(ffs_catalog_add(&writer->described, type));

    cairn_status status = write_entry(writer, &e, true);

    if (status != CAIRN_OK)
        ffs_catalog_remove(&writer->described, type);
    return status;
}

cairn_status cairn_record_write(cairn_record_writer *writer, const cairn_type *type,
                                const void *record)
{
    return ffs_file_append(writer, type, record, NULL, NULL, 0);
}

cairn_status cairn_record_write_with(cairn_record_writer *writer, const cairn_type *type,
                                     const void *record, const cairn_attributes *attributes)
{
    return ffs_file_append(writer, type, record, attributes, NULL, 0);
}

uint64_t ffs_file_size(const cairn_record_writer *writer)
{
    return writer->output.size;
}

void ffs_file_gather(cairn_record_writer *writer)
{
    writer->output.gathers = true;
}

size_t ffs_file_waiting(const cairn_record_writer *writer)
{
    return writer->output.waiting;
}

cairn_status ffs_file_flush(cairn_record_writer *writer)
{
    return ffs_output_flush(&writer->output);
}

static cairn_status begin_file(cairn_record_writer *writer)
{
    uint8_t header[FFS_FILE_HEADER], salt[FFS_FRAME_HEADER];
    batch b;

    if (getentropy(&writer->salt, sizeof writer->salt) != 0)
        return cm_fail_errno("cannot get random bytes for %s", writer->output.file.path);
    writer->is_indexed = true;
    ffs_file_header_pack(header);
    begin_batch(writer, &b);
    add_piece(&b, (ffs_span){header, sizeof header});
    add_plain_frame(&b, salt, FFS_FRAME_SALT, writer->salt, (ffs_span){"", 0});
    return ffs_output_append(&writer->output, b.pieces, b.count);
}

static cairn_status create(cairn_record_writer *writer)
{
    cairn_status status = ffs_output_lock(&writer->output);

    /* Being the file's creator is claim enough where there are no locks. */
    if (status == CAIRN_IN_USE)
        return status;
    status = begin_file(writer);
    if (status != CAIRN_OK)
        unlink(writer->output.file.path);
    return status;
}

/* Takes up the state in which the file's last writer was after its last whole frame. */
static cairn_status take_over(cairn_record_writer *writer, ffs_frames *frames, ffs_survey *survey)
{
    CM_TRY(ffs_input_share(&frames->input, &writer->output.file));
    CM_TRY(ffs_output_lock(&writer->output));
    CM_TRY(ffs_survey_extend(survey, frames, UINT64_MAX));
    CM_TRY(ffs_survey_resume(survey, frames, &writer->index));

    uint64_t torn = frames->input.tail.size - survey->whole;
    bool is_empty = survey->whole <= FFS_FILE_HEADER;

    if (torn || is_empty)
        CM_TRY(ffs_output_cut(&writer->output, is_empty ? 0 : survey->whole));
    if (torn)
        cm_say("%s ended in %ju bytes of an unfinished write, which are now removed; it has %ju "
               "whole records",
               writer->output.file.path, (uintmax_t)torn, (uintmax_t)survey->end.number);
    if (is_empty)
        return begin_file(writer);
    writer->output.size = survey->whole;
    writer->is_indexed = frames->has_salt;
    writer->salt = frames->salt;
    writer->described = frames->types;
    frames->types = (ffs_catalog){0};
    return CAIRN_OK;
}

static cairn_status resume(cairn_record_writer *writer)
{
    ffs_frames *frames = calloc(1, sizeof *frames);
    ffs_survey survey = {0};

    if (!frames)
        return cm_fail_memory();

    cairn_status status = take_over(writer, frames, &survey);

    ffs_survey_clear(&survey);
    ffs_frames_clear(frames);
    free(frames);
    if (status == CAIRN_CORRUPT || status == CAIRN_END)
        return cm_fail(CAIRN_CORRUPT, "cannot append, and nothing was changed: %s",
                       cairn_last_error());
    return status;
}

static cairn_status open_writer(const char *path, int flags,
                                cairn_status (*start)(cairn_record_writer *),
                                cairn_record_writer **opened)
{
    if (!opened)
        return cm_fail(CAIRN_INVALID, "opening a record file needs a place for the writer");
    *opened = NULL;

    cairn_record_writer *writer = calloc(1, sizeof *writer);
    cairn_status status =
        writer ? ffs_handle_open(&writer->output.file, AT_FDCWD, path, O_CREAT | flags)
               : cm_fail_memory();

    if (status != CAIRN_OK) {
        free(writer);
        return status;
    }
    if (cm_path_absolute(path, &writer->unsynced_name) != CAIRN_OK)
        writer->unsynced_name = NULL;
    status = start(writer);
    if (status == CAIRN_OK)
        *opened = writer;
    else
        ffs_file_abandon(writer);
    return status;
}

cairn_status cairn_record_writer_open(const char *path, cairn_record_writer **writer)
{
    return open_writer(path, O_WRONLY | O_EXCL, create, writer);
}

cairn_status cairn_record_writer_append(const char *path, cairn_record_writer **writer)
{
    return open_writer(path, O_RDWR | O_NONBLOCK, resume, writer);
}

cairn_status cairn_record_writer_sync(cairn_record_writer *writer)
{
    char directory[PATH_MAX];

    CM_NEED(writer);
    CM_TRY(ffs_output_sync(&writer->output));
    /* The directory may be one that cannot be opened, or may have been renamed. */
    if (writer->unsynced_name)
        (void)cm_path_sync(cm_path_parent(writer->unsynced_name, directory));
    free(writer->unsynced_name);
    writer->unsynced_name = NULL;
    return CAIRN_OK;
}

void ffs_file_abandon(cairn_record_writer *writer)
{
    if (!writer)
        return;
    ffs_output_close(&writer->output);
    ffs_catalog_clear(&writer->described);
    ffs_scratch_clear(&writer->encoding);
    free(writer->unsynced_name);
    free(writer);
}

cairn_status cairn_record_writer_close(cairn_record_writer *writer)
{
    batch b;

    if (!writer)
        return CAIRN_OK;
    /* The records are whole without their index, so a disk with no room for it is no failure. */
    if (writer->index.record_count) {
        writer->output.gathers = false;
        begin_batch(writer, &b);
        add_index(writer, &b);
        (void)ffs_output_append(&writer->output, b.pieces, b.count);
    }

    cairn_status status = cairn_record_writer_sync(writer);

    ffs_file_abandon(writer);
    return status;
}
