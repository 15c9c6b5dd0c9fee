/* The directory NAME.run, by which an overlay's nodes find each other. It is private to its owner,
 * and holds the plan, and a card for each node that has joined. No process is in charge of it.
 *
 * Any number of threads may look at once. None of these calls has a node's lock. */
#ifndef STONES_DIRECTORY_H
#define STONES_DIRECTORY_H

#include "cm/base/settings.h"
#include "cm/contact.h"
#include "stones/define/parcel.h"

#include <cairn/report.h>

typedef struct directory directory;

typedef struct node_card {
    cairn_node_state state; /* absent, running, failed or left */
    char host[72];
    int64_t pid;
    char contact[CM_CONTACT_MAX];
    uint64_t done; /* the version of the plan under which all its stones have ended, or 0 */
} node_card;

/* It touches no file. The name is made absolute. */
cairn_status directory_open(const char *name, const cm_settings *settings, directory **made);
/* Gives another, with a lock of its own to take. */
cairn_status directory_open_again(const directory *self, directory **made);
/* Lets go of the lock and the card, as dying would. NULL is ignored. */
void directory_close(directory *self);

/* Joining, leaving and deploying hold the lock, which a process that dies loses. `contact` is of a
 * node that will answer for the holder. With `create`, the directory is made if need be; without,
 * CAIRN_NOT_FOUND says that the overlay is not running. The wait names the holder. */
cairn_status directory_lock(directory *self, const char *contact, bool create, double timeout);
void directory_unlock(directory *self);

/* These need the lock. */

bool directory_has_running_node(directory *self);
/* Forgets an earlier run. */
cairn_status directory_reset(directory *self);
/* Removes the directory, and so unlocks it. */
void directory_remove(directory *self);
/* Replaces the plan in one step. Versions count from 1. */
cairn_status directory_write_plan(directory *self, const parcel *plan, uint64_t version);
/* Puts up this process's card. CAIRN_IN_USE if that node is running. */
cairn_status directory_claim(directory *self, const char *node, const char *contact);

/* These two are for the node that has been claimed. Others never see its card missing or unlocked.
 */
cairn_status directory_mark_done(directory *self, uint64_t version);
cairn_status directory_mark_left(directory *self);

/* CAIRN_NOT_FOUND, saying that the overlay is not running, if there is no plan. */
cairn_status directory_read_plan(directory *self, parcel *plan, uint64_t *version);
/* A node on another host is asked whether it lives only if its lock does not show. One that is
 * merely stopped or busy is running. */
cairn_status directory_look(directory *self, const char *node, node_card *card);

/* Notes last as long as the run. Reading gives CAIRN_NOT_FOUND if there is none of that name. */
cairn_status directory_write_note(directory *self, const char *name, const parcel *note);
cairn_status directory_read_note(directory *self, const char *name, parcel *note);

cairn_status directory_mark_stopping(directory *self);
bool directory_is_stopping(directory *self);

#endif
