/* Changing the stones of another process. */
#ifndef CAIRN_REMOTE_H
#define CAIRN_REMOTE_H

#include <cairn/actions.h>
#include <cairn/report.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A remote is for one thread at a time. Each call does on the far node what the local call of that
 * name does, to stones that are given by name, and gives its status and error. Those that take no
 * timeout have that of the settings. If the far node does not answer in time, it may still act. */
typedef struct cairn_remote cairn_remote;

/* It connects in the background. */
CAIRN_API cairn_status cairn_remote_open(const char *contact, const char *settings,
                                         cairn_remote **remote);
/* What it has changed stays so. NULL is ignored. */
CAIRN_API void cairn_remote_close(cairn_remote *remote);

/* Only the types of a host travel. Functions are those of the far node's own host. */
CAIRN_API cairn_status cairn_remote_create(cairn_remote *remote, const char *stone,
                                           const cairn_action_spec *actions, size_t count);
CAIRN_API cairn_status cairn_remote_replace(cairn_remote *remote, const char *stone,
                                            const cairn_action_spec *actions, size_t count);
CAIRN_API cairn_status cairn_remote_define(cairn_remote *remote, const char *stone,
                                           const char *definition, const cairn_host *host);
CAIRN_API cairn_status cairn_remote_redefine(cairn_remote *remote, const char *stone,
                                             const char *definition, const cairn_host *host);
/* Makes a bridge with the name `stone`, from the far node to `target` at `contact`. */
CAIRN_API cairn_status cairn_remote_bridge(cairn_remote *remote, const char *stone,
                                           const char *contact, const char *target);
/* Only for a stone that a peer has made, since the far program may hold any other. */
CAIRN_API cairn_status cairn_remote_destroy(cairn_remote *remote, const char *stone);

CAIRN_API cairn_status cairn_remote_link(cairn_remote *remote, const char *from, const char *to);
CAIRN_API cairn_status cairn_remote_link_errors(cairn_remote *remote, const char *stone,
                                                const char *to);
CAIRN_API cairn_status cairn_remote_relink(cairn_remote *remote, const char *from, size_t port,
                                           const char *to, double timeout);
CAIRN_API cairn_status cairn_remote_set(cairn_remote *remote, const char *stone, const char *name,
                                        const char *value);
CAIRN_API cairn_status cairn_remote_freeze(cairn_remote *remote, const char *stone, double timeout);
CAIRN_API cairn_status cairn_remote_thaw(cairn_remote *remote, const char *stone);
CAIRN_API cairn_status cairn_remote_drain(cairn_remote *remote, const char *stone, double timeout);
CAIRN_API cairn_status cairn_remote_flush(cairn_remote *remote, const char *stone, double timeout);
CAIRN_API cairn_status cairn_remote_move(cairn_remote *remote, const char *stone,
                                         const char *contact, double timeout);

/* Has the far node tell this remote of each change in a stone's congestion, and of each peer that
 * it loses. cairn_remote_next gives them in order; its texts are valid until the next call. */
typedef enum cairn_notice_kind {
    CAIRN_NOTICE_CONGESTED,
    CAIRN_NOTICE_CLEAR,
    CAIRN_NOTICE_PEER_LOST,
} cairn_notice_kind;

typedef struct cairn_notice {
    cairn_notice_kind kind;
    const char *subject; /* the stone's name, or the peer */
    const char *why;
} cairn_notice;

CAIRN_API cairn_status cairn_remote_watch(cairn_remote *remote);
CAIRN_API cairn_status cairn_remote_next(cairn_remote *remote, cairn_notice *notice,
                                         double timeout);

CAIRN_API cairn_status cairn_report_remote(cairn_remote *remote, cairn_report **report,
                                           double timeout);

#ifdef __cplusplus
}
#endif
#endif
