/* One node of a running overlay.
 *
 * No node is in charge. Each has the whole plan, builds its own stones, and has stand-ins for those
 * of others. Its keeper is a thread that finds its neighbours, and notices when all is over.
 * Whoever deploys leads the nodes through the steps below, and the plan in the directory decides
 * the outcome if that process dies on the way. */
#ifndef STONES_MEMBER_H
#define STONES_MEMBER_H

#include "stones/overlay/directory.h"
#include "stones/overlay/plan.h"
#include "stones/remote/session.h"

#include <pthread.h>

/* What a request for the keeper starts with. */
typedef enum step {
    STEP_STIR,
    STEP_PULSE,
    STEP_PREPARE, /* a version and a plan: it compiles its part */
    STEP_HOLD,    /* it pauses its sources, and will relink */
    STEP_MOVE,    /* a stone's name, and a contact */
    STEP_COMMIT,
    STEP_CONCLUDE, /* it goes on, with the plan that is in the directory */
} step;

/* What a pulse is of, unless that is a cycle, which goes by the identity of its first stone. */
enum {
    PULSE_ALL,
    PULSE_ALL_THAWED, /* a frozen stone is not idle */
};

/* Stones have gone quiet if they are idle in two pulses running, with the same activity. */
typedef struct pulse {
    bool idle;
    bool is_frozen; /* a stone is, with events, and that is the reason to give */
    uint64_t activity;
    char why[CM_ERROR_MAX]; /* what it waits for, unless it is idle */
} pulse;

/* A plan that is on its way into force. */
typedef struct change {
    const session *leader;
    uint64_t version;
    plan_graph *graph;   /* after the commit, the one that it has replaced */
    stone_draft *drafts; /* by stone of the new graph; empty where it needs none */
    bool *spent;         /* likewise: it is a source that had ended in a process that has failed */
    size_t draft_count;
    bool rewires, committed;
    CM_ARRAY(cairn_stone *) paused;
} change;

struct cairn_overlay {
    node_keeper keeper;
    cairn_node *node;
    directory *directory;
    const cairn_host *host;
    cairn_node_visitor *on_node;
    void *arg;
    pthread_t thread;
    bool starts_run; /* so at first the directory is an earlier run's */

    pthread_mutex_t mutex; /* guards these, and is taken before the node's lock */
    plan_graph *graph;
    uint64_t version;
    change *pending;
    cm_map neighbours; /* by name */
    uint64_t marked;   /* the version under which its card says that it is done */
    size_t finished;   /* how many of the graph's nodes are known to be done */
    bool stopping;
    uint64_t spent_hash; /* of what the directory says of its ended sources */
    cm_time stall_began, next_remark;

    /* These change under both locks. */
    bool done, over, dismissed;
    cm_condition ended;
    CM_ARRAY(cairn_stone *) lent; /* that the program has been given */
};

static inline bool member_has(const cairn_overlay *self, const plan_stone *stone)
{
    return strcmp(stone->node->name, self->keeper.name) == 0;
}

static inline bool stone_is_source(const cairn_stone *stone)
{
    return stone->recipe && stone->recipe->maker->source;
}

/* The stone itself, or NULL if it is not on this node. It needs the node's lock. */
cairn_stone *member_stone(const cairn_overlay *self, const plan_stone *planned);

/* build.c. These need the mutex, and not the node's lock. */

/* Takes over the graph, and compiles what this node lacks of it. With `resuming`, it replaces a
 * node that has run before. */
cairn_status change_prepare(cairn_overlay *self, plan_graph *graph, uint64_t version,
                            bool resuming);
cairn_status change_hold(cairn_overlay *self);
/* Makes a body for a stone, on whichever node. It needs no mutex. `run` is NULL before a run. */
cairn_status draft_planned(directory *run, const plan_stone *planned, bool takes_over,
                           stone_draft *draft);
/* A stone that cannot start breaks, and the others go on. */
void change_commit(cairn_overlay *self);
/* Lets the stones go on, and forgets the change, committed or not. */
void change_end(cairn_overlay *self);
/* Builds a stone again, whose state was lost with another node. */
void member_rebuild(cairn_overlay *self, const plan_stone *planned);
/* These two need the node's lock. */
void member_note_leftovers(cairn_stone *stone);
void member_stop_sources(cairn_overlay *self, bool only_the_programs);
/* spent.c. These need the mutex, and not the node's lock. */

/* Whether the source had ended when a process that ran `node` failed. */
bool source_is_spent(const cairn_overlay *self, const char *node, const plan_stone *source);
void member_record_spent(cairn_overlay *self);
/* These need no mutex either. */
bool sink_has_begun(directory *run, const plan_stone *sink);
void sink_record_beginning(directory *run, const plan_stone *sink);

/* pulse.c */

/* It needs both locks. */
void member_pulse(cairn_overlay *self, uint64_t of, pulse *out);
cairn_status pulse_give(cairn_overlay *self, request *asked);
/* Asks them all at once, and adds their answers to `sum`. It needs the lock of the callers' node.
 */
cairn_status pulse_take(caller *const *callers, size_t count, uint64_t of, double timeout,
                        pulse *sum);

/* steps.c */

cairn_status member_serve(const node_keeper *keeper, request *asked);
void member_part(const node_keeper *keeper, const session *ended);

/* stall.c. It needs both locks. */

void member_watch_for_stalls(cairn_overlay *self);

/* keeper.c */

void *member_keep(void *member);

/* neighbours.c. These need the mutex. */

typedef struct neighbour {
    node_card card;
    uint64_t round;   /* of the keeper's, in which it was last looked at */
    cm_time unmet_at; /* since when it has been absent, until that has been said */
    bool has_news;
    char name[];
} neighbour;

/* As directory_look, but a node that was taken out of an earlier plan is absent. */
cairn_status member_look(directory *from, const char *node, node_card *card);
/* Its card, as of this round. Changes are said. NULL if there is no memory. */
const node_card *neighbour_card(cairn_overlay *self, const char *name, uint64_t round);
/* Calls the program with the changes. It lets go of the mutex. */
void neighbours_tell(cairn_overlay *self);
void neighbours_free(cairn_overlay *self);

#endif
