/* The descriptors that Cairn holds. A forked child closes them all, so that it can neither hide
 * its parent's death nor keep its parent's locks. */
#ifndef CM_FD_H
#define CM_FD_H

/* Evaluates `call`, which must return a close-on-exec descriptor or -1, and tracks the result. */
#define CM_FD_OPEN(call) (cm_fd_begin(), cm_fd_end(call))

/* Holds off fork() while descriptors are made. cm_fd_end tracks `fd`, unless it is -1. */
void cm_fd_begin(void);
int cm_fd_end(int fd);

/* Makes a pair of Unix sockets of this type, and tracks both. Returns 0, or -1 with errno set. */
int cm_fd_pair(int type, int ends[2]);

/* Closes a tracked descriptor; -1 is ignored. */
void cm_fd_close(int fd);

/* Goes up in a forked child: what was opened in another generation belongs to an ancestor. */
extern unsigned cm_fork_generation;

#endif
