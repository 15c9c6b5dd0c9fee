/* Being one node of an overlay, on a thread of `cairn run` or in a process that it has started. */
#ifndef TOOL_RUN_NODE_H
#define TOOL_RUN_NODE_H

#include <stdbool.h>

/* A node tells its supervisor these, as one byte each, through a socket that closes when it ends.
 */
typedef enum node_news {
    NODE_STARTING, /* it has said nothing yet */
    NODE_JOINED,
    NODE_ENDED,
    NODE_ENDED_BADLY, /* it has said why */
    NODE_REFUSED,     /* it could not join, and has said why */
    NODE_TAKEN,       /* another process is that node */
    NODE_TOO_LATE,    /* the overlay is no longer running */
    NODE_SIGNALLED,   /* it was told to stop, and carries on */
} node_news;

typedef struct node_task {
    const char *file, *overlay, *node;
    bool late; /* it joins a running overlay, and must not start another run */
    int supervisor;
} node_task;

/* Puts the node's name before the library's messages. It must outlive the library's threads. */
void sign_messages(const char *node);

/* Returns once the node has left. */
void be_node(const node_task *task);
/* The same in a process of its own, which ends if its supervisor does. */
void be_child_node(const node_task *task);

#endif
