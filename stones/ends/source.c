#include "stones/ends/source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BATCH_EVENTS = 512,
    BATCH_BYTES = 256 << 10,
};

static void clear(end_body *body)
{
    source *self = (source *)body;

    cairn_type_release((cairn_type *)self->type);
    cairn_type_release(self->reject_type);
    cm_arena_free(&self->arena);
    free(self->offers.at);
}

cairn_status source_create(recipe *from, size_t size, const char *dash, bool needs_type,
                           const source_ops *ops, void **body)
{
    const cairn_type *type;

    CM_TRY(needs_type ? recipe_need_type(from, &from->definition, "output", &type)
                      : recipe_type(from, recipe_get(from, "output"), &type));
    CM_TRY(end_create(from, size, dash, body));

    source *self = *body;

    self->end.clear = clear;
    self->ops = ops;
    self->type = type ? ffs_type_hold(type) : NULL;
    from->uses_stdin = end_is_standard(&self->end);
    return CM_PUSH(&from->gives, type);
}

cairn_status source_check_file(const source *self, recipe *from)
{
    const char *path = self->end.path;
    struct stat info;

    if (from->checking || end_is_standard(&self->end))
        return CAIRN_OK;
    if (stat(path, &info) == 0 && faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) == 0) {
        from->rereads = S_ISREG(info.st_mode);
        if (!S_ISDIR(info.st_mode))
            return CAIRN_OK;
        errno = EISDIR;
    }
    cm_set_errno_error("cannot read %s", path);
    return outline_fail(&from->main->at, "%s", cairn_last_error());
}

cairn_status source_offer(source *self, offer event, cairn_status status)
{
    if (status != CAIRN_OK && status != CAIRN_WRONG_TYPE)
        return status;
    if (status != CAIRN_OK) {
        event.mistake = cm_arena_text(&self->arena, cairn_last_error(), strlen(cairn_last_error()));
        if (!event.mistake)
            return cm_fail_memory();
    }
    return CM_PUSH(&self->offers, event);
}

bool source_is_full(const source *self)
{
    return self->offers.count >= BATCH_EVENTS || self->arena.used >= BATCH_BYTES;
}

static bool may_give(const source *self)
{
    return !self->end.closed && stone_may_give(self->end.stone);
}

static void give_one(cairn_stone *stone, const offer *next)
{
    const cairn_type *type;
    cairn_event event;
    cairn_status status = node_intern(stone->node, next->type, &type);

    if (status != CAIRN_OK) {
        stone_undeliverable(stone, status, 1);
        return;
    }
    event_init(&event, stone->node, type, next->record, next->attributes);
    event.may_unlock = true;
    if (next->mistake)
        stone_reject(stone, &event, cm_fail(CAIRN_WRONG_TYPE, "%s", next->mistake));
    else
        stone_emit(stone, &event);
    event_return(&event);
}

static void give_all(source *self)
{
    cairn_stone *stone = self->end.stone;

    while (self->given < self->offers.count && !self->end.closed) {
        if (!may_give(self)) {
            end_await(&self->end, CM_FOREVER);
            continue;
        }
        stone_begin_giving(stone);
        give_one(stone, &self->offers.at[self->given++]);
        stone_end_giving(stone);
    }
    if (self->given < self->offers.count && self->consumes)
        stone_undeliverable(stone,
                            cm_fail(CAIRN_INVALID,
                                    "a source was closed before it could give what it had read "
                                    "from %s",
                                    self->end.shown),
                            self->offers.count - self->given);
}

/* Unless it is closed, the outcome is CAIRN_END or a failure. */
static void read_and_give(source *self, cm_fault *outcome)
{
    cm_loop *loop = node_loop(self->end.stone->node);

    while (outcome->status == CAIRN_OK && !self->end.closed) {
        bool stopping = self->stopping;

        if (!stopping && !may_give(self)) {
            end_await(&self->end, CM_FOREVER);
            continue;
        }
        cm_loop_unlock(loop);
        cm_arena_reset(&self->arena);
        self->given = self->offers.count = 0;
        cm_fault_keep(outcome, self->ops->read(self, stopping));
        cm_loop_lock(loop);
        give_all(self);
    }
}

static void run(end_body *body)
{
    source *self = (source *)body;
    cairn_stone *stone = body->stone;
    cm_loop *loop = node_loop(stone->node);
    cm_fault outcome = {0};

    cm_loop_unlock(loop);
    cm_fault_keep(&outcome, self->ops->open(self));
    cm_loop_lock(loop);
    read_and_give(self, &outcome);
    cm_loop_unlock(loop);
    self->ops->close(self);
    cm_loop_lock(loop);

    cairn_status status = cm_fault_hand_over(&outcome);

    if (status != CAIRN_END && !body->closed)
        end_break(body, status);
    /* It may have failed before it was linked, and its outputs must hear of its end. */
    while (!body->closed && (stone->pauses || (!stone->outputs.count && !self->stopping)))
        end_await(body, CM_FOREVER);
    if (!body->closed)
        stone_finish(stone);
}

cairn_status source_start(cairn_stone *stone)
{
    return end_start(stone, run);
}

void source_wake(cairn_stone *stone)
{
    cm_condition_broadcast(&((end_body *)stone->body)->news);
}

void source_stop(cairn_stone *stone)
{
    source *self = stone->body;

    self->stopping = true;
    end_interrupt(&self->end);
}
