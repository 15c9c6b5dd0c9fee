/* What sources and sinks share. Each is the body of a stone, and has a thread of its own, which
 * alone reads or writes. That thread may outlive the stone, and whichever ends last frees the body.
 */
#ifndef STONES_ENDS_END_H
#define STONES_ENDS_END_H

#include "stones/define/makers.h"

#include <stdatomic.h>

typedef struct end_body {
    atomic_uint references;
    void (*clear)(struct end_body *self); /* frees what its kind has; it may be NULL */
    char *path;                           /* as its definition gives it */
    const char *shown;                    /* the same, for messages */
    char *settings;                       /* for a kind that has that key */
    int bell;                             /* it is readable once the thread is to stop waiting */

    /* The node's lock guards these. */
    cairn_stone *stone; /* the thread holds it */
    void (*run)(struct end_body *self);
    cm_condition news;
    bool closed; /* the stone has been destroyed, or has another body */
} end_body;

/* Makes a zeroed body of `size` bytes that starts with an end_body. `dash` is what the path "-"
 * stands for, or NULL if it is refused. */
cairn_status end_create(recipe *from, size_t size, const char *dash, void **body);
void end_release(void *body);

static inline bool end_is_standard(const end_body *self)
{
    return strcmp(self->path, "-") == 0;
}

/* Fails if the process was started without this standard stream. */
cairn_status end_check_standard(const end_body *self, int fd);

/* These have the lock. `run` is called with it, and returns with it. */
cairn_status end_start(cairn_stone *stone, void (*run)(end_body *self));
void end_interrupt(end_body *self);
cairn_status end_close(cairn_stone *stone);
void end_await(end_body *self, cm_time until);
/* Breaks the stone, for this thread's last error, to which it adds the stone's name. */
void end_break(end_body *self, cairn_status status);

/* For the thread, without the lock. These give CAIRN_END if it is interrupted first. */
cairn_status end_poll(const end_body *self, int fd, short events);
/* Sleeps for a moment, before something is tried again. */
cairn_status end_nap(const end_body *self);

#endif
