#include "ffs/file.h"

#include "cm/base/status.h"
#include "ffs/attributes.h"
#include "ffs/file/catalog.h"
#include "ffs/file/format.h"
#include "ffs/file/output.h"
#include "ffs/file/scratch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    DETACH_FROM = 16 << 10 /* arrays of this size are written from where they lie */
};

struct cairn_record_writer {
    ffs_output output;
    ffs_catalog described;
    ffs_scratch encoding;
};

/* What one append writes: a record's frame, after its type's if that is new. */
typedef struct batch {
    uint8_t type_header[FFS_FRAME_HEADER];
    uint8_t record_header[FFS_FRAME_HEADER + FFS_MAX_TABLE];
    struct iovec pieces[4 + FFS_MAX_PARTS];
    size_t count;
} batch;

static void add_piece(batch *b, ffs_span bytes)
{
    if (bytes.size)
        b->pieces[b->count++] = (struct iovec){(void *)bytes.data, bytes.size};
}

static void add_frame(batch *b, uint8_t *header, uint8_t kind, uint8_t flags,
                      const cairn_type *type, ffs_span body, const ffs_span *parts, size_t arrays,
                      size_t attachments)
{
    ffs_frame frame;

    frame.kind = kind;
    frame.flags = flags;
    frame.array_count = (uint8_t)arrays;
    frame.attachment_count = (uint8_t)attachments;
    frame.type_id = type->id;
    frame.body = ffs_part_of(body);
    for (size_t i = 0; i < arrays + attachments; i++)
        frame.parts[i] = ffs_part_of(parts[i]);
    add_piece(b, (ffs_span){header, ffs_frame_pack(&frame, header)});
    add_piece(b, body);
    for (size_t i = 0; i < arrays + attachments; i++)
        add_piece(b, parts[i]);
}

static cairn_status add_record(cairn_record_writer *writer, batch *b, const cairn_type *type,
                               const void *record, const cairn_attributes *attributes,
                               const ffs_span *attachments, size_t count)
{
    ffs_span parts[FFS_MAX_PARTS];
    ffs_extent extent;

    CM_TRY(ffs_measure_detaching_records(type, record, DETACH_FROM, &extent));
    if (!type->flat) {
        CM_TRY(ffs_scratch_fit(&writer->encoding, extent.size));
        ffs_encode(type, record, &extent, writer->encoding.data);
        record = writer->encoding.data;
    }
    memcpy(parts, extent.detached, extent.detached_count * sizeof *parts);
    for (size_t i = 0; i < count; i++) {
        if (!attachments[i].data && attachments[i].size)
            return cm_fail(CAIRN_INVALID, "attachment %zu is NULL, but has %zu bytes", i,
                           attachments[i].size);
        parts[extent.detached_count + i] = attachments[i];
    }
    if (attributes)
        parts[extent.detached_count + count++] = ffs_attributes_encoding(attributes);
    add_frame(b, b->record_header, FFS_FRAME_RECORD, attributes ? FFS_HAS_ATTRIBUTES : 0, type,
              (ffs_span){record, extent.size}, parts, extent.detached_count, count);
    return CAIRN_OK;
}

cairn_status ffs_file_append(cairn_record_writer *writer, const cairn_type *type,
                             const void *record, const cairn_attributes *attributes,
                             const ffs_span *attachments, size_t count)
{
    if (!writer || !type)
        return cm_fail(CAIRN_INVALID, "writing a record takes a writer and a type, not NULL");
    attributes = ffs_attributes_if_any(attributes);
    if (count + (attributes != NULL) > FFS_MAX_ATTACHMENTS)
        return cm_fail(CAIRN_INVALID, "a record has %zu attachments, and the limit is %d", count,
                       FFS_MAX_ATTACHMENTS);

    bool is_new = !ffs_catalog_find(&writer->described, type->id);
    batch b;

    b.count = 0;
    if (is_new)
        add_frame(&b, b.type_header, FFS_FRAME_TYPE, 0, type, type->description, NULL, 0, 0);
    CM_TRY(add_record(writer, &b, type, record, attributes, attachments, count));
    if (is_new)
        CM_TRY(ffs_catalog_add(&writer->described, type));

    cairn_status status = ffs_output_append(&writer->output, b.pieces, b.count);

    if (status != CAIRN_OK && is_new)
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

static cairn_status create(ffs_output *output, const char *path)
{
    uint8_t header[FFS_FILE_HEADER];

    CM_TRY(ffs_handle_open(&output->file, AT_FDCWD, path, O_WRONLY | O_CREAT | O_EXCL));
    ffs_file_header_pack(header);

    cairn_status status = ffs_output_append(output, &(struct iovec){header, sizeof header}, 1);

    if (status != CAIRN_OK) {
        unlink(path);
        ffs_handle_close(&output->file);
    }
    return status;
}

cairn_status cairn_record_writer_open(const char *path, cairn_record_writer **writer)
{
    if (!writer)
        return cm_fail(CAIRN_INVALID, "cairn_record_writer_open needs a place for the writer");
    *writer = calloc(1, sizeof **writer);

    cairn_status status = *writer ? create(&(*writer)->output, path) : cm_fail_memory();

    if (status != CAIRN_OK) {
        free(*writer);
        *writer = NULL;
    }
    return status;
}

void ffs_file_abandon(cairn_record_writer *writer)
{
    if (!writer)
        return;
    ffs_handle_close(&writer->output.file);
    ffs_catalog_clear(&writer->described);
    ffs_scratch_clear(&writer->encoding);
    free(writer);
}

cairn_status cairn_record_writer_close(cairn_record_writer *writer)
{
    cairn_status status = writer ? ffs_output_sync(&writer->output) : CAIRN_OK;

    ffs_file_abandon(writer);
    return status;
}
