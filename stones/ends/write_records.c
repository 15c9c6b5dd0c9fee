/* The sink that writes a record file. */
#include "ffs/file.h"
#include "stones/ends/sink.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct record_sink {
    sink sink;
    cairn_record_writer *writer;
    bool failed;
} record_sink;

static cairn_status need_regular_file(const char *path)
{
    struct stat info;

    if (stat(path, &info) == 0 && !S_ISREG(info.st_mode))
        return cm_fail(CAIRN_INVALID, "%s is a pipe or device, and cannot be a record file", path);
    return CAIRN_OK;
}

static cairn_status open_output(sink *base)
{
    record_sink *self = (record_sink *)base;
    const char *path = base->end.path;

    CM_TRY(need_regular_file(path));
    if (base->existing == SINK_REPLACE && unlink(path) != 0 && errno != ENOENT)
        return cm_fail_errno("cannot replace %s", path);
    CM_TRY(base->existing == SINK_APPEND ? cairn_record_writer_append(path, &self->writer)
                                         : cairn_record_writer_open(path, &self->writer));
    ffs_file_gather(self->writer);
    return CAIRN_OK;
}

static cairn_status note(record_sink *self, cairn_status status)
{
    self->sink.unwritten = ffs_file_waiting(self->writer);
    self->failed = status != CAIRN_OK;
    return status;
}

static cairn_status put(sink *base, const cairn_event *event)
{
    record_sink *self = (record_sink *)base;

    return note(
        self, cairn_record_write_with(self->writer, event->type, event->record, event->attributes));
}

static cairn_status flush(sink *base)
{
    record_sink *self = (record_sink *)base;

    return note(self, ffs_file_flush(self->writer));
}

static cairn_status sync_output(sink *base)
{
    return cairn_record_writer_sync(((record_sink *)base)->writer);
}

static cairn_status close_output(sink *base)
{
    record_sink *self = (record_sink *)base;

    if (!self->failed)
        return cairn_record_writer_close(self->writer);
    ffs_file_abandon(self->writer);
    return CAIRN_OK;
}

static cairn_status make(recipe *from, void **body)
{
    static const sink_ops ops = {open_output, put, flush, sync_output, close_output};

    CM_TRY(sink_create(from, sizeof(record_sink), NULL, &ops, body));
    CM_TRY(sink_check_file(*body, from));
    if (!from->checking && need_regular_file(((end_body *)*body)->path) != CAIRN_OK)
        return outline_fail(&from->main->at, "%s", cairn_last_error());
    return CAIRN_OK;
}

const stone_maker write_records_maker = {
    .keys = (const recipe_key[]){{"write_records", RECIPE_PATH}, {"existing", RECIPE_PLAIN}, {0}},
    .sink = true,
    .outside = true,
    .make = make,
    .free = end_release,
    .kind = &(const stone_kind)SINK_KIND("write_records"),
};
