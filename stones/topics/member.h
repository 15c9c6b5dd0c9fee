/* A member of a topic service is a node of its own. The node's lock guards all that is here.
 *
 *     topic -> audience: filter, store -> feed -> bridge ... intake -> subscription -> listener
 *
 * The directory only introduces each subscription to the members that have a topic for it. Members
 * know what they have registered, and tell it all again to the next directory. */
#ifndef STONES_TOPICS_MEMBER_H
#define STONES_TOPICS_MEMBER_H

#include "stones/topics/message.h"
#include "stones/topics/names.h"
#include "stones/topics/note.h"

#define DIRECTORY_STONE "directory"
#define RELAY_STONE "relay"

typedef struct directory directory;

struct cairn_topics {
    cairn_node *node;
    uint64_t id;
    char *name, *path; /* as it was given; and of the file that names the directory */
    char *settings;    /* for filters */
    cairn_type *posting_type, *note_type;
    cairn_host *host;
    cairn_topic_counts counts;
    bool closing;

    /* Finding the directory, or holding it: seat.c and registry.c. */
    directory *directory;
    int claim;
    cairn_stone *registry_desk, *registry; /* the bridge to it, or NULL */
    char dialled[64], failed[64];          /* holders' ids */
    char holder[128];                      /* who was dialled */
    bool has_joined;
    cm_fault why_no_directory;
    cm_task seek;
    cm_timer retry, vigil;
    cm_time pause;
    cm_list questions;
    uint64_t questions_asked;

    /* Publishing. */
    cm_map topics; /* by name */
    name_tree topic_tree, audience_tree;
    cm_map audiences; /* by key */
    cm_map feeds;     /* by their subscriptions' ids */
    cairn_stone *feed_desk;
    uint64_t stores_made, adoptions;
    CM_ARRAY(uint64_t) cut_off; /* subscriptions to ask about again */
    cm_timer recheck;

    /* Listening. */
    cm_map subscriptions; /* by id */
    cm_list ready;        /* those with events for cairn_topics_process */
    cm_list pulling;
    unsigned waiters; /* in that call */
};

static inline cm_loop *member_loop(const cairn_topics *member)
{
    return node_loop(member->node);
}

/* member.c */

/* Takes the lock for a call that may wait, which an action must not. */
cairn_status member_enter_to_wait(cairn_topics *member, const char *call);
/* Such as "process 123 on node7". */
const char *member_who(const cairn_topics *member, char out[128]);

/* directory.c */

/* One that has a predecessor answers no question until that one's members have had time to come. */
cairn_status directory_create(cairn_topics *holder, bool has_predecessor, directory **made);
/* Returns whether any member but its holder had joined, or may be about to. */
bool directory_destroy(directory *self);

/* seat.c */

/* Gives the contact of the directory, which this member starts if it may and none lives.
 * CAIRN_NOT_FOUND or CAIRN_IN_USE if it is worth trying again. */
cairn_status seat_find(cairn_topics *member, char contact[CM_CONTACT_MAX]);
void seat_give_up(cairn_topics *member);

/* registry.c */

cairn_status registry_open(cairn_topics *member);
void registry_close(cairn_topics *member);
/* Waits until the directory has acted on all that it has been told, and gives the number of members
 * that have a topic for the pattern. */
cairn_status registry_count(cairn_topics *member, const char *pattern, double timeout,
                            uint64_t *count);

/* topic.c */

void topics_register(cairn_topics *member);
void topics_free(cairn_topics *member);

/* audience.c */

cairn_status audiences_open(cairn_topics *member);
void audiences_introduce(cairn_topics *member, const note *subscription);
/* Waits until every subscription has processed what it was given. */
cairn_status audiences_drain(cairn_topics *member);
uint64_t audiences_count_waiting(const cairn_topics *member);
void audiences_free(cairn_topics *member);

/* subscription.c */

void subscriptions_register(cairn_topics *member);
void subscriptions_free(cairn_topics *member);

/* intake.c */

cairn_action intake_hear_publisher; /* for the stone RELAY_STONE */

#endif
