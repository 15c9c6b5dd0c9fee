#include "stones/ends/sink.h"

#include "cm/base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BATCH_EVENTS = 1024,
    BATCH_BYTES = 1 << 20,
    REOPENINGS = 1000,
};

/* Waking the thread costs more than writing an event, so while events keep coming it is not woken
 * for each, and looks for them this often. */
#define GATHERING (500 * CM_MICROSECOND)

static void clear(end_body *body)
{
    sink *self = (sink *)body;

    cm_queue_free(&self->events);
    cm_fault_clear(&self->fault);
}

cairn_status sink_create(recipe *from, size_t size, const char *dash, const sink_ops *ops,
                         void **body)
{
    size_t existing = SINK_REFUSE;

    CM_TRY(outline_choice(recipe_get(from, "existing"), "refuse|append|replace", &existing));
    CM_TRY(end_create(from, size, dash, body));

    sink *self = *body;

    self->end.clear = clear;
    self->ops = ops;
    self->resuming = from->resuming;
    self->existing = from->resuming ? SINK_APPEND : (sink_existing)existing;
    self->working = true;
    from->uses_stdout = end_is_standard(&self->end);
    return CAIRN_OK;
}

static cairn_status refuse_path(const recipe *from, const char *verb, const char *path)
{
    cm_set_errno_error("cannot %s %s", verb, path);
    return outline_fail(&from->main->at, "%s", cairn_last_error());
}

cairn_status sink_check_directory(const sink *self, const recipe *from)
{
    char directory[PATH_MAX], *absolute;

    if (from->checking)
        return CAIRN_OK;
    CM_TRY(cm_path_absolute(self->end.path, &absolute));
    cm_path_parent(absolute, directory);
    free(absolute);
    if (faccessat(AT_FDCWD, directory, W_OK | X_OK, AT_EACCESS) != 0)
        return refuse_path(from, "write in the directory", directory);
    return CAIRN_OK;
}

cairn_status sink_check_file(const sink *self, const recipe *from)
{
    const char *path = self->end.path;
    struct stat info;

    if (from->checking || end_is_standard(&self->end))
        return CAIRN_OK;
    if (stat(path, &info) != 0)
        return errno == ENOENT ? sink_check_directory(self, from)
                               : refuse_path(from, "write", path);
    if (S_ISREG(info.st_mode) && self->existing == SINK_REFUSE)
        return outline_fail(&from->main->at,
                            "%s exists; remove it, or give this stone \"existing: append\" or "
                            "\"existing: replace\"",
                            path);
    errno = EISDIR;
    if (S_ISDIR(info.st_mode) || faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
        return refuse_path(from, "write", path);
    return CAIRN_OK;
}

/* The stone's side */

static bool has_a_batch(const sink *self)
{
    size_t window = self->end.stone->node->settings.node.window;

    return self->events.count >= BATCH_EVENTS || self->bytes >= CM_MIN(BATCH_BYTES, window);
}

cairn_status sink_ready(cairn_stone *stone)
{
    const sink *self = stone->body;

    return !self->bytes || self->bytes < stone->node->settings.node.window ? CAIRN_OK
                                                                           : CAIRN_TIMED_OUT;
}

/* The thread rejects the events of a broken sink too, so that they stay in order. */
cairn_status sink_take(cairn_stone *stone, cairn_event *event)
{
    sink *self = stone->body;
    cairn_event *owned;

    CM_TRY(event_retain(event, &owned));

    cairn_status status = self->end.closed
                              ? cm_fail(CAIRN_INVALID, "a sink was closed while it took an event")
                              : cm_queue_push(&self->events, owned);

    if (status != CAIRN_OK) {
        event_release(owned);
        return status;
    }
    self->bytes += owned->size;
    if (self->asleep || has_a_batch(self))
        cm_condition_broadcast(&self->end.news);
    return CAIRN_OK;
}

void sink_finish(cairn_stone *stone)
{
    sink *self = stone->body;

    self->finishing = true;
    cm_condition_broadcast(&self->end.news);
}

bool sink_is_done(cairn_stone *stone)
{
    const sink *self = stone->body;

    return !self->events.count && !self->working && !self->finishing;
}

void sink_describe_delay(cairn_stone *stone, char *out, size_t size)
{
    const sink *self = stone->body;
    const char *obstacle = self->obstacle;
    char label[128];

    snprintf(out, size, "%s to write to %s%s", stone_label(stone, label), self->end.shown,
             obstacle ? obstacle : "");
}

/* The thread's side. These three have no lock. */

static cairn_status open_output(sink *self)
{
    cairn_status status = self->ops->open(self);

    /* The thread of the stone that this one follows may still be closing it. */
    for (int i = 0; status == CAIRN_IN_USE && self->resuming && i < REOPENINGS; i++) {
        CM_TRY(end_nap(&self->end));
        status = self->ops->open(self);
    }
    self->is_open = status == CAIRN_OK;
    self->existing = SINK_APPEND;
    return status;
}

static cairn_status close_output(sink *self)
{
    bool was_open = self->is_open;

    self->is_open = false;
    return was_open ? self->ops->close(self) : CAIRN_OK;
}

/* Writes events, and counts them, until one is refused or the output fails. */
static cairn_status write_events(sink *self, cairn_event *const *events, size_t count,
                                 size_t *written)
{
    cm_fault outcome = {0};
    cairn_status status = self->is_open ? CAIRN_OK : open_output(self);
    size_t put = 0;

    while (status == CAIRN_OK && put < count &&
           (status = self->ops->put(self, events[put])) == CAIRN_OK)
        put++;
    if (status == CAIRN_OK || status == CAIRN_WRONG_TYPE) {
        cm_fault_keep(&outcome, status);
        status = self->ops->flush ? self->ops->flush(self) : CAIRN_OK;
        if (status == CAIRN_OK)
            status = cm_fault_hand_over(&outcome);
        cm_fault_clear(&outcome);
    }
    *written = put - self->unwritten;
    return status;
}

static void keep_failure(sink *self, cairn_status status)
{
    if (status == CAIRN_OK || self->fault.status != CAIRN_OK)
        return;
    /* CAIRN_END is being closed while it waited, which matters only if that loses events. */
    if (status != CAIRN_END)
        end_break(&self->end, status);
    cm_fault_keep(&self->fault, status == CAIRN_END ? CAIRN_INVALID : status);
}

static void run_unlocked(sink *self, cairn_status (*work)(sink *self))
{
    cm_loop *loop = node_loop(self->end.stone->node);
    cm_fault outcome = {0};

    cm_loop_unlock(loop);
    cm_fault_keep(&outcome, work(self));
    cm_loop_lock(loop);
    keep_failure(self, cm_fault_hand_over(&outcome));
}

/* Lets go of the oldest event, which is rejected unless `status` is CAIRN_OK. */
static void let_go(sink *self, cairn_status status)
{
    cairn_event *event = cm_queue_pop(&self->events);

    if (status != CAIRN_OK)
        stone_reject(self->end.stone, event, status);
    self->bytes -= event->size;
    event_release(event);
}

static void write_batch(sink *self)
{
    cm_loop *loop = node_loop(self->end.stone->node);
    cairn_event *batch[BATCH_EVENTS];
    size_t count = 0, written;
    cm_fault outcome = {0};

    for (size_t bytes = 0; count < CM_MIN(self->events.count, BATCH_EVENTS) && bytes < BATCH_BYTES;
         bytes += batch[count++]->size)
        batch[count] = cm_queue_at(&self->events, count);
    cm_loop_unlock(loop);
    cm_fault_keep(&outcome, write_events(self, batch, count, &written));
    cm_loop_lock(loop);
    while (written-- > 0)
        let_go(self, CAIRN_OK);

    cairn_status status = cm_fault_hand_over(&outcome);

    if (status == CAIRN_WRONG_TYPE)
        let_go(self, cm_fail(status, "cannot write an event to %s: %s", self->end.shown,
                             cairn_last_error()));
    else
        keep_failure(self, status);
}

/* At its end it closes, so that whoever reads its output sees the end too. */
static void finish(sink *self)
{
    self->finishing = false;
    if (self->end.stone->ended || self->fault.status != CAIRN_OK)
        run_unlocked(self, close_output);
    else if (self->is_open && self->ops->sync)
        run_unlocked(self, self->ops->sync);
}

static void work(sink *self)
{
    self->working = true;
    if (!self->events.count)
        finish(self);
    else if (self->fault.status != CAIRN_OK)
        let_go(self, cm_fault_raise(&self->fault));
    else
        write_batch(self);
    self->working = false;
    stone_schedule(self->end.stone);
}

static bool has_work(const sink *self)
{
    return self->events.count || self->finishing;
}

static void run(end_body *body)
{
    sink *self = (sink *)body;

    run_unlocked(self, open_output);
    self->working = false;
    stone_schedule(body->stone);
    while (has_work(self) || !body->closed) {
        self->asleep = !has_work(self);
        if (self->asleep) {
            end_await(body, CM_FOREVER);
            continue;
        }
        work(self);
        if (!has_a_batch(self) && !self->finishing && !body->closed && !self->fault.status)
            end_await(body, cm_now() + GATHERING);
    }
    run_unlocked(self, close_output);
}

cairn_status sink_start(cairn_stone *stone)
{
    return end_start(stone, run);
}
