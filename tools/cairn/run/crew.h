/* The nodes that this `cairn run` has started: its child processes, and at most one thread. */
#ifndef TOOL_RUN_CREW_H
#define TOOL_RUN_CREW_H

#include "node.h"

#include <pthread.h>
#include <sys/types.h>

typedef struct member {
    node_task task; /* it owns the node's name */
    bool reads_stdin;
    bool on_thread;
    bool added; /* by a deployment, so another `cairn run` may start it first */
    unsigned restarts;

    node_news news; /* the latest */
    int socket;
    pid_t pid;
    pthread_t thread;
    struct member *next;
} member;

/* Starts a copy of `wanted`, of which the first group of fields counts. If it cannot, it says why.
 */
bool crew_start(member wanted);
/* NULL if no member is left. */
member *crew_first(void);

/* Waits for news or for `other`, which is a descriptor or -1, and returns whether that is readable.
 * Each member that has ended is given to `gone`, with its wait status, and then freed. */
typedef void member_visitor(const member *ended, int wait_status, void *arg);
bool crew_listen(int other, double timeout, member_visitor *gone, void *arg);

/* Kills the children and waits for them. It is for any thread that is about to exit. */
void crew_kill(void);

#endif
