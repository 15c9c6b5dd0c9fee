/* Looking at channels from outside, and tidying up after them. Looking consumes nothing. */
#ifndef CAIRN_MANAGE_H
#define CAIRN_MANAGE_H

#include <cairn/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum cairn_channel_state {
    CAIRN_CHANNEL_LIVE,
    CAIRN_CHANNEL_UNREACHABLE, /* its publisher lives, but did not answer */
    CAIRN_CHANNEL_UNREAD,      /* a finished run's log that nobody has read to its end */
    CAIRN_CHANNEL_READ,        /* a finished run's log that has been read */
    CAIRN_CHANNEL_CRASHED,     /* the log of a run that did not close */
    CAIRN_CHANNEL_STALE,       /* only the contact record of a run that did not close */
    CAIRN_CHANNEL_KEPT,        /* a finished run's log with every step, from `keep=on` */
} cairn_channel_state;

typedef struct cairn_channel_info {
    cairn_channel_state state;
    char run[32];
    char host[72]; /* of publisher rank 0 */
    int64_t pid;
    int64_t started; /* seconds since 1970 */
    int ranks;
    int subscribers;     /* attached now */
    uint64_t first_step; /* steps from here, up to and not including end_step, can be read */
    uint64_t end_step;
    uint64_t log_bytes;
} cairn_channel_info;

/* CAIRN_NOT_FOUND if the name has neither a contact record nor a log. It gives a live publisher
 * two seconds to answer. To read steps without consuming them, subscribe with `look=on`. */
CAIRN_API cairn_status cairn_channel_inspect(const char *name, cairn_channel_info *info);

/* Gives what a live publisher asks of its readers with the setting `suggest`, as settings to
 * subscribe with. The text is constant. It is empty if the publisher asks for nothing, has closed,
 * has yet to start, or is at another site. */
CAIRN_API cairn_status cairn_channel_suggestion(const char *name, const char **settings);

/* Calls `visit` with the name of each channel in `directory`, in order, as a path that starts with
 * `directory` unless that is ".". A log that was set aside is a channel named NAME.RUN. */
typedef void cairn_channel_visitor(const char *name, void *arg);
CAIRN_API cairn_status cairn_channel_list(const char *directory, cairn_channel_visitor *visit,
                                          void *arg);

/* Removes a channel's stale contact record and its log. CAIRN_IN_USE, with nothing removed, if its
 * publisher lives, or if the log has unread or kept steps and `even_unread` is false. */
CAIRN_API cairn_status cairn_channel_clean(const char *name, bool even_unread);

#ifdef __cplusplus
}
#endif
#endif
