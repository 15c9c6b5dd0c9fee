/* EVdfg. The master sends each client the whole of its part of the graph, three times, and the
 * client changes what differs. So no event meets a stone that is not there yet. */
#ifndef EVPATH_DFG_H
#define EVPATH_DFG_H

#include "stones/evpath/remote/remote.h"

#include <ev_dfg.h>

/* An action that is neither of these, followed by a name, is a spec. */
#define EV_SOURCE "source "
#define EV_SINK "sink "

typedef enum ev_topic {
    /* From a client. */
    EV_JOIN,   /* with its name and contact */
    EV_DONE,   /* with a step of a deployment; `value` is 0 if it has failed */
    EV_READY,  /* to shut down */
    EV_RESULT, /* the same, with a value */
    EV_FORCE,
    EV_REPORT, /* its stones' attributes; `value` asks for a reconfiguration */
    /* From the master. The first three are the steps; `value` says whether it repairs failures. */
    EV_MAKE,  /* new stones, with their links */
    EV_LINK,  /* the older ones */
    EV_START, /* sources and ticks */
    EV_SHUT_DOWN,
} ev_topic;

typedef struct ev_link {
    int stone;     /* -1 for none */
    char *contact; /* NULL if it is on the same client */
} ev_link;

typedef struct ev_placed {
    int stone, seconds, microseconds, attrs_version, action_count, link_count;
    char *attrs;
    char **actions;
    ev_link *links;
} ev_placed;

typedef struct ev_note {
    int topic, value, count;
    char *name, *contact;
    ev_placed *stones;
} ev_note;

/* Every stone of the graph has a global number. */
static inline EVstone ev_global_number(int index)
{
    return INT32_MIN + index;
}

typedef struct ev_member {
    char *name, *canonical, *contact;
    CMConnection conn; /* NULL until it has joined */
    bool lost, awaited, ready, has_result;
    int result;
} ev_member;

struct _EVdfg_stone {
    EVdfg dfg;
    int index, member; /* -1 until it is assigned */
    int seconds, microseconds, attrs_version;
    attr_list attrs;
    EV_ARRAY(char *) actions;
    EV_ARRAY(int) links, deployed_links;
    bool deployed;
};

struct _EVdfg {
    EVmaster master;
    EV_ARRAY(EVdfg_stone) stones;
};

/* The lock guards the master and its graph. It is recursive, since a send may run handlers. */
struct _EVmaster {
    CManager cm;
    pthread_mutex_t lock;
    CMFormat to_clients;
    struct _EVdfg graph;
    EV_ARRAY(ev_member) members;
    EVmasterJoinHandlerFunc on_join;
    EVmasterFailHandlerFunc on_fail;
    EVmasterReconfigHandlerFunc on_reconfigure;
    bool changed, ended;
    ev_topic step;           /* of the deployment that is under way; 0 if none is */
    EV_ARRAY(ev_note) plans; /* for each member, in that deployment */
};

/* notes.c */

CMFormat ev_note_format(CManager cm, bool to_master);
/* Frees what a note that was made here points to. */
void ev_clear_note(ev_note *note);

/* master.c */

void ev_master_hear(CManager cm, CMConnection conn, void *message, void *arg, attr_list attrs);
/* Has the server deploy the graph, if it can be. */
void ev_master_consider(EVmaster master);

/* layout.c. Both need the lock. */

bool ev_plan_for(EVmaster master, int member, ev_note *plan);
void ev_clear_layout(EVdfg dfg);

/* What has been registered with a manager. Its lock guards this. */
typedef struct ev_offering {
    char *name;
    EVsource source; /* or else it is a sink */
    FMStructDescList list;
    cairn_function *handler;
    bool raw;
    void *data;
} ev_offering;

struct ev_dfg_offers {
    EV_ARRAY(ev_offering) all;
};

/* One of the graph's stones on this client. */
typedef struct ev_local {
    int index, action_count, attrs_version, seconds, microseconds;
    EVstone stone;
    EV_ARRAY(struct ev_port_link) ports;
} ev_local;

/* The manager's lock guards `locals` against threads other than the server's, and the state. */
struct _EVclient {
    CManager cm;
    CMConnection conn;
    CMFormat to_master;
    EV_ARRAY(ev_local *) locals;
    unsigned sinks;
    bool ready, ended;
    int result;
};

/* build.c */

bool ev_build(EVclient client, const ev_note *plan);
void ev_clear_locals(EVclient client);

#endif
