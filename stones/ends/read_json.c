/* The source that reads lines of JSON from a file, a pipe or standard input. */
#include "stones/ends/json.h"
#include "stones/ends/source.h"

#include <cairn/fields.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define BOM "\xEF\xBB\xBF"

enum {
    READ_SIZE = 64 << 10,
    KEPT_OF_LONG_LINE = 1000, /* bytes */
};

typedef struct bad_line {
    const char *file;
    uint64_t line;
    const char *text;
} bad_line;

typedef struct json_source {
    source source;
    line_reader reader;
    int fd;
    line_bytes bytes;
    size_t start, searched; /* where the next line starts, and how far it is known to go */
    uint64_t line;          /* the number of the last */
    bool skipping;          /* the rest of a line that is too long */
} json_source;

static cairn_status open_input(source *base)
{
    json_source *self = (json_source *)base;
    struct stat info;

    CM_TRY(end_check_standard(&base->end, STDIN_FILENO));
    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    self->fd = end_is_standard(&base->end)
                   ? STDIN_FILENO
                   : CM_FD_OPEN(open(base->end.path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY));
    if (self->fd < 0 || fstat(self->fd, &info) != 0)
        return cm_fail_errno("cannot read %s", base->end.shown);
    base->consumes = !S_ISREG(info.st_mode);
    return CAIRN_OK;
}

static void close_input(source *base)
{
    json_source *self = (json_source *)base;

    if (!end_is_standard(&base->end))
        cm_fd_close(self->fd);
    free(self->bytes.at);
}

static cairn_status reject_line(json_source *self, const char *text, size_t size)
{
    source *base = &self->source;
    bad_line *bad = cm_arena_take(&base->arena, sizeof *bad);
    const char *kept = cm_arena_text(&base->arena, text, size);

    if (!bad || !kept)
        return cm_fail_memory();
    *bad = (bad_line){base->end.shown, self->line, kept};
    return source_offer(base, (offer){base->reject_type, .record = bad},
                        cm_fail(CAIRN_WRONG_TYPE, "%s, line %" PRIu64 ": %s", bad->file, bad->line,
                                cairn_last_error()));
}

static bool starts_with(const char *text, size_t size, const char *start)
{
    return size >= strlen(start) && memcmp(text, start, strlen(start)) == 0;
}

static bool is_blank(const char *text, size_t size)
{
    while (size > 0 && (*text == ' ' || *text == '\t' || *text == '\r'))
        text++, size--;
    return size == 0;
}

static cairn_status take_line(json_source *self, const char *text, size_t size)
{
    offer event = {.type = self->source.type};

    if (++self->line == 1 &&
        (starts_with(text, size, "\xFF\xFE") || starts_with(text, size, "\xFE\xFF")))
        return cm_fail(CAIRN_INVALID,
                       "%s is UTF-16, and JSON lines are UTF-8; iconv -f UTF-16 -t "
                       "UTF-8 converts it",
                       self->source.end.shown);
    if (size > LINE_MOST_BYTES) {
        cm_set_error("the line is over the limit of %d MiB", LINE_MOST_BYTES >> 20);
        return reject_line(self, text, KEPT_OF_LONG_LINE);
    }
    /* Files that have been joined may each have had one. */
    if (starts_with(text, size, BOM)) {
        text += strlen(BOM);
        size -= strlen(BOM);
    }
    if (is_blank(text, size))
        return CAIRN_OK;
    size -= text[size - 1] == '\r';

    cairn_status status =
        line_to_record(&self->reader, text, size, &event.record, &event.attributes);

    if (status == CAIRN_WRONG_TYPE)
        return reject_line(self, text, size);
    return source_offer(&self->source, event, status);
}

/* Takes the line that ends at `end`, or as much of it as has come. */
static cairn_status take_up_to(json_source *self, size_t end, bool whole)
{
    size_t start = self->start;
    bool skipped = self->skipping;

    self->start = self->searched = end + whole;
    self->skipping = !whole;
    return skipped ? CAIRN_OK : take_line(self, self->bytes.at + start, end - start);
}

static cairn_status take_whole_lines(json_source *self)
{
    const line_bytes *bytes = &self->bytes;

    while (self->searched < bytes->count && !source_is_full(&self->source)) {
        const char *end = memchr(bytes->at + self->searched, '\n', bytes->count - self->searched);

        if (end)
            CM_TRY(take_up_to(self, (size_t)(end - bytes->at), true));
        else if (self->skipping || bytes->count - self->start > LINE_MOST_BYTES)
            CM_TRY(take_up_to(self, bytes->count, false));
        else
            self->searched = bytes->count;
    }
    return CAIRN_OK;
}

static cairn_status read_more(json_source *self)
{
    const end_body *base = &self->source.end;
    line_bytes *bytes = &self->bytes;

    if (self->start > 0) {
        memmove(bytes->at, bytes->at + self->start, bytes->count - self->start);
        self->searched = bytes->count -= self->start;
        self->start = 0;
    }
    CM_TRY(CM_RESERVE(bytes, READ_SIZE));
    CM_TRY(end_poll(base, self->fd, POLLIN));

    ssize_t got = read(self->fd, bytes->at + bytes->count, READ_SIZE);

    if (got < 0)
        return errno == EAGAIN || errno == EINTR ? CAIRN_OK
                                                 : cm_fail_errno("cannot read %s", base->shown);
    bytes->count += (size_t)got;
    if (got > 0)
        return take_whole_lines(self);
    CM_TRY(take_up_to(self, bytes->count, false));
    return CAIRN_END;
}

static cairn_status read_lines(source *base, bool stopping)
{
    json_source *self = (json_source *)base;

    if (self->searched < self->bytes.count)
        return take_whole_lines(self);
    return stopping ? CAIRN_END : read_more(self);
}

static cairn_status make(recipe *from, void **body)
{
    static const source_ops ops = {open_input, read_lines, close_input};
    const cairn_field fields[] = {CAIRN_FIELD(bad_line, file), CAIRN_FIELD(bad_line, line),
                                  CAIRN_FIELD(bad_line, text)};
    size_t lenient = 0;

    CM_TRY(outline_choice(recipe_get(from, "unknown"), "refuse|ignore", &lenient));
    CM_TRY(source_create(from, sizeof(json_source), "standard input", true, &ops, body));

    json_source *self = *body;

    self->reader = (line_reader){self->source.type, lenient, &self->source.arena};
    CM_TRY(cairn_type_create("bad_line", sizeof(bad_line), fields, CM_COUNT(fields),
                             &self->source.reject_type));
    return source_check_file(&self->source, from);
}

const stone_maker read_json_maker = {
    .keys =
        (const recipe_key[]){
            {"read_json", RECIPE_PATH}, {"output", RECIPE_PLAIN}, {"unknown", RECIPE_PLAIN}, {0}},
    .source = true,
    .outside = true,
    .make = make,
    .free = end_release,
    .kind = &(const stone_kind)SOURCE_KIND("read_json"),
};
