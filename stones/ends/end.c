#include "stones/ends/end.h"

#include "cm/base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>

enum {
    NAP = 20 /* milliseconds */
};

cairn_status end_create(recipe *from, size_t size, const char *dash, void **body)
{
    const char *path = NULL, *settings;

    CM_TRY(outline_settings(recipe_get(from, "settings"), "", &from->arena, &settings));
    CM_TRY(outline_text(from->main, &path));
    if (!*path)
        return outline_fail(&from->main->at, "%s needs a path%s", from->maker->keys[0].name,
                            dash ? ", or \"-\" in quotes" : "");
    if (!dash && strcmp(path, "-") == 0)
        return outline_fail(&from->main->at,
                            "%s needs a path; only JSON lines go through standard input and output",
                            from->maker->keys[0].name);
    if (cm_is_url(path) && !from->maker->may_be_far)
        return outline_fail(&from->main->at,
                            "%s needs a path; only subscribe takes a cairn:// name",
                            from->maker->keys[0].name);

    end_body *self = *body = calloc(1, size);

    if (!self)
        return cm_fail_memory();
    self->references = 1;
    self->bell = -1;
    self->path = strdup(path);
    self->settings = strdup(settings);
    if (!self->path || !self->settings)
        return cm_fail_memory();
    self->shown = end_is_standard(self) ? dash : self->path;
    return CAIRN_OK;
}

void end_release(void *body)
{
    end_body *self = body;

    if (atomic_fetch_sub(&self->references, 1) > 1)
        return;
    if (self->clear)
        self->clear(self);
    cm_fd_close(self->bell);
    free(self->settings);
    free(self->path);
    free(self);
}

/* The number of a closed stream goes to the next descriptor to be opened, such as one of ours.
 * Those are closed on exec, as nothing that was inherited can be. */
cairn_status end_check_standard(const end_body *self, int fd)
{
    if (end_is_standard(self) && fcntl(fd, F_GETFD) != 0)
        return cm_fail(CAIRN_INVALID, "%s is closed", self->shown);
    return CAIRN_OK;
}

static void live(void *arg)
{
    end_body *self = arg;
    cm_loop *loop = node_loop(self->stone->node);

    cm_loop_lock(loop);
    self->run(self);
    stone_release(self->stone);
    cm_loop_unlock(loop);
    end_release(self);
}

cairn_status end_start(cairn_stone *stone, void (*run)(end_body *self))
{
    end_body *self = stone->body;

    self->bell = CM_FD_OPEN(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (self->bell < 0)
        return cm_fail_errno("cannot make a descriptor for %s", self->shown);
    self->stone = stone;
    self->run = run;
    /* The thread does nothing until it has the lock. */
    CM_TRY(node_spawn(stone->node, live, self));
    stone_hold(stone);
    self->references++;
    return CAIRN_OK;
}

void end_interrupt(end_body *self)
{
    eventfd_write(self->bell, 1);
    cm_condition_broadcast(&self->news);
}

cairn_status end_close(cairn_stone *stone)
{
    end_body *self = stone->body;

    self->closed = true;
    end_interrupt(self);
    return CAIRN_OK;
}

void end_await(end_body *self, cm_time until)
{
    cm_loop_await(node_loop(self->stone->node), &self->news, until);
}

void end_break(end_body *self, cairn_status status)
{
    char label[128];

    stone_break(self->stone, cm_fail(status, "%s has failed: %s", stone_label(self->stone, label),
                                     cairn_last_error()));
}

static cairn_status watch(const end_body *self, int fd, short events, int timeout)
{
    struct pollfd fds[] = {{fd, events, 0}, {self->bell, POLLIN, 0}};

    while (poll(fds, CM_COUNT(fds), timeout) < 0) {
        if (errno != EINTR)
            return cm_fail_errno("cannot wait for %s", self->shown);
    }
    if (fds[1].revents && !fds[0].revents)
        return cm_fail(CAIRN_END, "it was closed while it waited for %s", self->shown);
    return CAIRN_OK;
}

cairn_status end_poll(const end_body *self, int fd, short events)
{
    return watch(self, fd, events, -1);
}

cairn_status end_nap(const end_body *self)
{
    return watch(self, -1, 0, NAP);
}
