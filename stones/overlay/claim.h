/* Claims: a name in the file system that one living process holds, on NFS and Lustre too.
 *
 * The holder's file says who it is, and the holder keeps it locked; the kernel unlocks it however
 * that ends. A lock that shows proves life. None proves death only on this host, since some file
 * systems do not show other hosts' locks. Otherwise the holder is asked. */
#ifndef STONES_CLAIM_H
#define STONES_CLAIM_H

#include "cm/base/path.h"

typedef struct claim_holder {
    char id[64]; /* no two claims have the same; empty if a crash cut the file short */
    char host[72];
    int64_t pid;
    bool lives;
} claim_holder;

/* What differs between kinds of claim. A user's structure starts with it. */
typedef struct claim_judge {
    /* Fills in `holder`, but for `lives`, from the file at `path`, which is open as `fd`. */
    cairn_status (*read)(struct claim_judge *judge, const char *path, int fd);
    /* Asks the holder that was last read. CAIRN_OK is life. CAIRN_TIMED_OUT is life only where the
     * file system has no locks, and all else is death. */
    cairn_status (*ask)(struct claim_judge *judge);
    claim_holder holder;
} claim_judge;

/* Finds out who holds a name, and whether it lives. CAIRN_NOT_FOUND if there is no file. */
cairn_status claim_inspect(claim_judge *judge, const char *path);
bool claim_is_locked(const char *path);

/* These two give the name `path` to the finished file `draft`, whose own name goes in any case.
 * `*claim` is a descriptor to keep for as long as the name is held. CAIRN_NOT_FOUND if the draft
 * has been removed meanwhile. */

/* Of several that try at once, one wins. CAIRN_IN_USE if the judge's holder lives, or, if it does
 * not, because too many have died while they took its place. */
cairn_status claim_take(claim_judge *judge, const char *path, const char *draft, int *claim);
/* For one that knows that nobody else may take the name. It is never missing or unlocked. */
cairn_status claim_replace(const char *path, const char *draft, int *claim);

/* Whether `path` still names the file that is open as `claim`. */
bool claim_is_at(const char *path, int claim);
/* Removes the name, unless another has taken it, and closes `claim`; -1 is ignored. */
void claim_give_up(const char *path, int claim);

#endif
