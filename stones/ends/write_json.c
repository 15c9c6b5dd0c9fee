/* The sink that writes lines of JSON to a file, a pipe or standard output. Its thread has every
 * signal blocked, so a closed pipe or a limit on file size is an error, and kills nobody. */
#include "cm/base/log.h"
#include "cm/base/path.h"
#include "stones/ends/json.h"
#include "stones/ends/json_parse.h"
#include "stones/ends/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    WRITE_SIZE = 256 << 10
};

typedef struct json_sink {
    sink sink;
    int fd;
    bool is_regular;
    line_bytes lines;
} json_sink;

/* A pipe may take a long line in pieces, between which no other stone must write. */
static pthread_mutex_t standard_output = PTHREAD_MUTEX_INITIALIZER;

static cairn_status fail_to(const json_sink *self, const char *verb)
{
    return cm_fail_errno("cannot %s %s", verb, self->sink.end.shown);
}

static bool is_own_file(const json_sink *self)
{
    return self->is_regular && !end_is_standard(&self->sink.end);
}

/* A last line with no newline gets one, unless it is the torn work of an earlier stone. */
static cairn_status mend_text(json_sink *self, const char *text, size_t size)
{
    const char *newline = memrchr(text, '\n', size);
    size_t whole = newline ? (size_t)(newline - text) + 1 : 0;
    json_t *object = NULL;

    if (whole == size)
        return CAIRN_OK;
    if (!self->sink.resuming || line_parse(text + whole, size - whole, &object) == CAIRN_OK) {
        json_decref(object);
        return write(self->fd, "\n", 1) == 1 ? CAIRN_OK : fail_to(self, "write");
    }
    if (ftruncate(self->fd, (off_t)whole) != 0)
        return fail_to(self, "remove an unfinished line from");
    cm_say("%s ended in %zu bytes of an unfinished line, which are now removed",
           self->sink.end.shown, size - whole);
    return CAIRN_OK;
}

static cairn_status mend(json_sink *self, size_t size)
{
    char *text = mmap(NULL, size, PROT_READ, MAP_PRIVATE, self->fd, 0);

    if (text == MAP_FAILED)
        return fail_to(self, "read the end of");

    cairn_status status = mend_text(self, text, size);

    munmap(text, size);
    return status;
}

static cairn_status open_path(json_sink *self)
{
    static const int ways[] = {[SINK_REFUSE] = O_EXCL, [SINK_APPEND] = 0, [SINK_REPLACE] = O_TRUNC};
    const end_body *base = &self->sink.end;
    struct stat info;
    bool special = stat(base->path, &info) == 0 && !S_ISREG(info.st_mode);
    int flags = O_NONBLOCK | O_CLOEXEC | O_NOCTTY |
                (special ? O_WRONLY : O_RDWR | O_APPEND | O_CREAT | ways[self->sink.existing]);

    while ((self->fd = CM_FD_OPEN(open(base->path, flags, 0600))) < 0) {
        if (errno != ENXIO || !special || !S_ISFIFO(info.st_mode))
            return fail_to(self, special ? "open" : "create");
        self->sink.obstacle = ", which nobody has opened for reading";
        CM_TRY(end_nap(base));
    }
    return CAIRN_OK;
}

static cairn_status examine(json_sink *self)
{
    struct stat info;

    if (fstat(self->fd, &info) != 0)
        return fail_to(self, "write");
    self->is_regular = S_ISREG(info.st_mode);
    self->sink.obstacle = self->is_regular ? NULL : ", whose reader takes no more";
    return is_own_file(self) && info.st_size > 0 ? mend(self, (size_t)info.st_size) : CAIRN_OK;
}

static void let_go_of_file(json_sink *self)
{
    if (!end_is_standard(&self->sink.end))
        cm_fd_close(self->fd);
    free(self->lines.at);
    self->lines = (line_bytes){0};
}

static cairn_status open_output(sink *base)
{
    json_sink *self = (json_sink *)base;

    self->fd = STDOUT_FILENO;
    CM_TRY(end_check_standard(&base->end, STDOUT_FILENO));
    if (!end_is_standard(&base->end))
        CM_TRY(open_path(self));

    cairn_status status = examine(self);

    if (status != CAIRN_OK)
        let_go_of_file(self);
    return status;
}

/* Standard output is others' too, and so stays blocking. But a pipe that polls as writable takes
 * PIPE_BUF bytes at once, and whole, so the lines of other processes do not cut into ours. */
static size_t next_piece(const json_sink *self, const char *text, size_t left)
{
    if (self->is_regular || left <= PIPE_BUF)
        return left;

    const char *newline = memrchr(text, '\n', PIPE_BUF);

    return newline ? (size_t)(newline - text) + 1 : PIPE_BUF;
}

static cairn_status write_lines(json_sink *self, size_t *done)
{
    while (*done < self->lines.count) {
        const char *text = self->lines.at + *done;

        if (!self->is_regular)
            CM_TRY(end_poll(&self->sink.end, self->fd, POLLOUT));

        ssize_t written = write(self->fd, text, next_piece(self, text, self->lines.count - *done));

        if (written < 0 && errno != EAGAIN && errno != EINTR)
            return fail_to(self, "write");
        *done += (size_t)CM_MAX(written, 0);
    }
    return CAIRN_OK;
}

/* Another node's stone may be blocked with it, so the wait has an eye on the bell. */
static cairn_status take_standard_output(const json_sink *self)
{
    for (;;) {
        struct timespec until = {.tv_sec = time(NULL) + 2};

        if (pthread_mutex_timedlock(&standard_output, &until) == 0)
            return CAIRN_OK;
        CM_TRY(end_nap(&self->sink.end));
    }
}

/* After a failure: counts the lines that are out, and takes back a part of one where it can. */
static void keep_whole_lines(json_sink *self, size_t done)
{
    size_t whole = 0;

    for (const char *newline; (newline = memchr(self->lines.at + whole, '\n', done - whole));) {
        whole = (size_t)(newline - self->lines.at) + 1;
        self->sink.unwritten--;
    }
    if (whole < done && is_own_file(self) &&
        ftruncate(self->fd, lseek(self->fd, 0, SEEK_CUR) - (off_t)(done - whole)) != 0)
        cm_set_error("%s; it ends in an unfinished line", cairn_last_error());
}

static cairn_status flush(sink *base)
{
    json_sink *self = (json_sink *)base;
    bool shared = end_is_standard(&base->end);
    size_t done = 0;

    if (shared)
        CM_TRY(take_standard_output(self));

    cairn_status status = write_lines(self, &done);

    if (shared)
        pthread_mutex_unlock(&standard_output);
    if (status == CAIRN_OK)
        base->unwritten = 0;
    else
        keep_whole_lines(self, done);
    self->lines.count = 0;
    return status;
}

static cairn_status put(sink *base, const cairn_event *event)
{
    json_sink *self = (json_sink *)base;

    if (self->lines.count >= WRITE_SIZE)
        CM_TRY(flush(base));
    CM_TRY(line_from_record(event->type, event->record, event->attributes, &self->lines));
    base->unwritten++;
    return CAIRN_OK;
}

static cairn_status sync_output(sink *base)
{
    const json_sink *self = (json_sink *)base;
    char directory[PATH_MAX];

    if (!is_own_file(self))
        return CAIRN_OK;
    if (fsync(self->fd) != 0 && errno != EINVAL)
        return fail_to(self, "sync");
    /* The directory may be one that cannot be opened. */
    (void)cm_path_sync(*base->end.path == '/' ? cm_path_parent(base->end.path, directory) : ".");
    return CAIRN_OK;
}

static cairn_status close_output(sink *base)
{
    cairn_status status = sync_output(base);

    let_go_of_file((json_sink *)base);
    return status;
}

static cairn_status make(recipe *from, void **body)
{
    static const sink_ops ops = {open_output, put, flush, sync_output, close_output};

    CM_TRY(sink_create(from, sizeof(json_sink), "standard output", &ops, body));
    return sink_check_file(*body, from);
}

const stone_maker write_json_maker = {
    .keys = (const recipe_key[]){{"write_json", RECIPE_PATH}, {"existing", RECIPE_PLAIN}, {0}},
    .sink = true,
    .outside = true,
    .make = make,
    .free = end_release,
    .kind = &(const stone_kind)SINK_KIND("write_json"),
};
