#include "stones/store/spool.h"

#include "cm/base/path.h"

#include <ctype.h>
#include <dirent.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* A disk is nearly full when this share of it is left, or this much, whichever is less. */
#define SPARE_SHARE 50
#define SPARE_BYTES ((uint64_t)1 << 30)
/* Others write to the disk too, so it is looked at again after this much. */
#define LOOK_INTERVAL ((uint64_t)16 << 20)

static cairn_status file_path(const spool *self, uint64_t first, char out[PATH_MAX])
{
    return cm_path(out, "%s.%" PRIu64, self->path, first);
}

bool spool_parse_name(const char *name, size_t *length, uint64_t *first)
{
    const char *dot = strrchr(name, '.');
    char *rest;

    if (!dot || !isdigit((unsigned char)dot[1]))
        return false;
    *length = (size_t)(dot - name);
    *first = strtoull(dot + 1, &rest, 10);
    return !*rest;
}

cairn_status spool_check_unused(const char *path)
{
    char directory[PATH_MAX];
    const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path;
    DIR *listing = opendir(slash ? cm_path_parent(path, directory) : ".");
    cairn_status status = CAIRN_OK;
    uint64_t first;
    size_t length;

    if (!listing)
        return cm_fail_errno("cannot keep a store at %s", path);
    for (const struct dirent *entry; status == CAIRN_OK && (entry = readdir(listing));) {
        if (spool_parse_name(entry->d_name, &length, &first) && length == strlen(base) &&
            strncmp(entry->d_name, base, length) == 0)
            status = cm_fail(CAIRN_IN_USE,
                             "%s.%" PRIu64 " is left from an earlier store; read it "
                             "as a record file, and remove it",
                             path, first);
    }
    closedir(listing);
    return status;
}

cairn_status spool_check_room(spool *self, uint64_t size, uint64_t limit, uint64_t reserve)
{
    char directory[PATH_MAX];
    struct statvfs disk;

    if (self->bytes + size > limit)
        return cm_fail(CAIRN_LIMIT, "the log %s.* has reached log_limit (%" PRIu64 " bytes)",
                       self->path, limit);
    if (size <= self->disk_allowance || statvfs(cm_path_parent(self->path, directory), &disk) < 0 ||
        disk.f_blocks == 0)
        return CAIRN_OK;

    uint64_t available = (uint64_t)disk.f_bavail * disk.f_frsize;
    uint64_t kept =
        reserve * self->sharers + CM_MIN(disk.f_blocks / SPARE_SHARE * disk.f_frsize, SPARE_BYTES);

    if (available < kept + size * self->sharers)
        return cm_fail(CAIRN_LIMIT,
                       "the disk of the log %s.* is nearly full (%" PRIu64 " bytes left)",
                       self->path, available);
    self->disk_allowance = CM_MIN((available - kept) / self->sharers, LOOK_INTERVAL);
    return CAIRN_OK;
}

cairn_status spool_write_event(cairn_record_writer *writer, const cairn_event *event)
{
    ffs_span attachments[FFS_MAX_ATTACHMENTS];
    size_t count = event_attachment_count(event);

    if (count > FFS_MAX_ATTACHMENTS)
        return cm_fail(CAIRN_INVALID, "an event has too many attachments to be stored");
    for (size_t i = 0; i < count; i++) {
        cm_slice slice = event_attachments(event)[i];

        attachments[i] = (ffs_span){cm_slice_data(slice), slice.size};
    }
    return ffs_file_append(writer, event->type, event->record, event->attributes, attachments,
                           count);
}

static void stop_writing(spool *self)
{
    if (self->writer)
        ffs_file_abandon(self->writer);
    self->writer = NULL;
}

static cairn_status start_file(spool *self, uint64_t first)
{
    char path[PATH_MAX];
    cairn_record_writer *writer;

    CM_TRY(file_path(self, first, path));
    CM_TRY(CM_RESERVE(&self->files, 1));
    CM_TRY(cairn_record_writer_open(path, &writer));
    stop_writing(self);
    self->writer = writer;
    self->files.at[self->files.count++] = (spool_file){first, 0};
    self->end = first;
    return CAIRN_OK;
}

cairn_status spool_append(spool *self, const cairn_event *event, uint64_t file_size)
{
    if (!self->writer || self->files.at[self->files.count - 1].bytes > file_size ||
        event->number != self->end)
        CM_TRY(start_file(self, event->number));
    CM_TRY(spool_write_event(self->writer, event));

    spool_file *last = &self->files.at[self->files.count - 1];
    uint64_t added = ffs_file_size(self->writer) - last->bytes;

    last->bytes += added;
    self->bytes += added;
    self->disk_allowance -= CM_MIN(added, self->disk_allowance);
    self->end++;
    return CAIRN_OK;
}

void spool_take_over(spool *self, spool *left)
{
    char path[PATH_MAX];
    struct stat info;

    memcpy(&self->files, &left->files, sizeof self->files);
    memset(&left->files, 0, sizeof left->files);
    for (size_t i = self->files.count; i-- > 0;) {
        spool_file *file = &self->files.at[i];
        bool found = file_path(self, file->first, path) == CAIRN_OK && stat(path, &info) == 0;

        if (file->first < self->end) {
            file->bytes = found ? (uint64_t)info.st_size : 0;
            self->bytes += file->bytes;
            continue;
        }
        if (found)
            unlink(path);
        self->files.count--;
    }
}

void spool_trim(spool *self, uint64_t floor)
{
    spool_file *files = self->files.at;
    size_t gone = 0;
    char path[PATH_MAX];

    for (; gone < self->files.count; gone++) {
        bool last = gone + 1 == self->files.count;

        if ((last ? self->end : files[gone + 1].first) > floor)
            break;
        if (last)
            stop_writing(self);
        if (file_path(self, files[gone].first, path) == CAIRN_OK)
            unlink(path);
        self->bytes -= files[gone].bytes;
    }
    self->files.count -= gone;
    for (size_t i = 0; gone && i < self->files.count; i++)
        files[i] = files[i + gone];
}

cairn_status spool_sync(const spool *self)
{
    char path[PATH_MAX];

    for (size_t i = 0; i < self->files.count; i++) {
        CM_TRY(file_path(self, self->files.at[i].first, path));
        CM_TRY(cm_path_sync(path));
    }
    return self->files.count ? cm_path_sync(cm_path_parent(self->path, path)) : CAIRN_OK;
}

void spool_close(spool *self)
{
    stop_writing(self);
    free(self->files.at);
    free(self->path);
    *self = (spool){0};
}

cairn_status spool_read_event(cairn_record_reader *reader, cairn_node *node, cm_pool *pool,
                              size_t max_attachments, cairn_event **event)
{
    cm_slice slices[FFS_MAX_ATTACHMENTS];
    cairn_event read = {.node = node, .slices = slices};
    cairn_status status = CAIRN_OK;

    CM_TRY(cairn_record_read(reader, &read.type, &read.record));
    read.attributes = cairn_record_attributes(reader);

    size_t count = CM_MIN(ffs_file_attachment_count(reader), max_attachments);

    for (size_t i = 0; status == CAIRN_OK && i < count; i++) {
        status = cm_buffer_alloc(pool, ffs_file_attachment_size(reader, i), &slices[i]);
        if (status == CAIRN_OK) {
            read.slice_count++;
            status = ffs_file_read_attachment(reader, i, cm_slice_data(slices[i]));
        }
    }
    if (status == CAIRN_OK)
        status = event_retain(&read, event);
    event_return(&read);
    for (size_t i = 0; i < read.slice_count; i++)
        cm_buffer_release(slices[i].buffer);
    return status;
}

void spool_cursor_close(spool_cursor *cursor)
{
    cairn_record_reader_close(cursor->reader);
    cursor->reader = NULL;
}

/* Moves to where event `number` is read next. CAIRN_END if the files stop short of that. */
static cairn_status seek(spool_cursor *cursor, const spool *self, uint64_t number)
{
    size_t after = self->files.count;
    char path[PATH_MAX];

    while (after > 0 && self->files.at[after - 1].first > number)
        after--;
    if (after == 0)
        return cm_fail(CAIRN_END, "%s.* does not go back to %" PRIu64, self->path, number);

    uint64_t first = self->files.at[after - 1].first;

    if (!cursor->reader || cursor->file != first) {
        spool_cursor_close(cursor);
        CM_TRY(file_path(self, first, path));
        CM_TRY(ffs_file_open_at(self->dir, path, &cursor->reader));
        cursor->file = first;
    }
    CM_TRY(ffs_file_resume(cursor->reader, self->dir));
    if (cairn_record_position(cursor->reader) == number - first)
        return CAIRN_OK;
    return cairn_record_seek(cursor->reader, number - first);
}

uint64_t spool_find_end(const spool *self)
{
    spool_cursor cursor = {0};
    uint64_t count = 0;

    if (!self->files.count ||
        seek(&cursor, self, self->files.at[self->files.count - 1].first) != CAIRN_OK)
        return 0;
    (void)cairn_record_count(cursor.reader, &count);
    spool_cursor_close(&cursor);
    return cursor.file + count;
}

cairn_status spool_read(spool_cursor *cursor, const spool *self, uint64_t number, cairn_node *node,
                        cm_pool *pool, size_t max_attachments, cairn_event **event)
{
    CM_TRY(seek(cursor, self, number));

    cairn_status status = spool_read_event(cursor->reader, node, pool, max_attachments, event);

    if (status == CAIRN_OK)
        (*event)->number = number;
    else if (status != CAIRN_END)
        spool_cursor_close(cursor);
    return status;
}
