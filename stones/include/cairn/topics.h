/* Topics: named streams of events, from any number of publishers to whoever listens.
 *
 * Processes that open one name are the members of one service. Any thread may call on a member, its
 * topics and its subscriptions, until they are closed. */
#ifndef CAIRN_TOPICS_H
#define CAIRN_TOPICS_H

#include <cairn/types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cairn_topics cairn_topics;
typedef struct cairn_topic cairn_topic;
typedef struct cairn_subscription cairn_subscription;

enum {
    CAIRN_MAX_TOPIC = 255,    /* bytes in a topic's name, or a pattern */
    CAIRN_MAX_ENTRY_DIMS = 32 /* of an array in an event */
};

/* Members */

/* `name` is a path; members meet through the file `name`.topics. */
CAIRN_API cairn_status cairn_topics_open(const char *name, const char *settings,
                                         cairn_topics **topics);
/* Ends its subscriptions, waits until what it has published has been processed or has expired, and
 * frees it with its topics, whatever the status. NULL is ignored. */
CAIRN_API cairn_status cairn_topics_close(cairn_topics *topics);

/* Events */

/* A number, a bool, a string, or an array of numbers or bools. */
typedef struct cairn_entry {
    const char *name;
    cairn_kind kind;     /* from CAIRN_INT8 to CAIRN_BOOL, but no long double or record */
    const void *data;    /* for a string, its text */
    size_t ndims;        /* 0 unless it is an array */
    const size_t *shape; /* row-major */
    size_t bytes;        /* at `data`; publishing works it out */
} cairn_entry;

typedef struct cairn_map {
    const cairn_entry *entries;
    size_t count;
} cairn_map;

typedef struct cairn_message {
    const char *topic;
    uint64_t publisher; /* tells members apart */
    uint64_t number;    /* counts that member's events since it added the topic, from 0 */
    cairn_map header, body;
} cairn_message;

/* NULL if there is none. */
CAIRN_API const cairn_entry *cairn_map_find(cairn_map map, const char *name);
/* Element `index` of an entry, counted through all its dimensions. NaN if there is no such entry or
 * element, or it is complex or a string. */
CAIRN_API double cairn_map_number(cairn_map map, const char *name, size_t index);
/* NULL unless there is such a string. */
CAIRN_API const char *cairn_map_text(cairn_map map, const char *name);

/* Publishing */

/* Adds a topic, such as "solver.mesh.refined". When it returns, every subscription that matches is
 * attached. Its events expire `ttl` seconds after they are published; with 0, never. */
CAIRN_API cairn_status cairn_topic_add(cairn_topics *topics, const char *name, double ttl,
                                       double timeout, cairn_topic **topic);
/* What has been published is still delivered. NULL is ignored. */
CAIRN_API void cairn_topic_remove(cairn_topic *topic);
/* Waits until at least `count` subscriptions match it. */
CAIRN_API cairn_status cairn_topic_await(cairn_topic *topic, size_t count, double timeout);
/* Copies an event for the subscriptions that match now. It waits while one of them is `budget`
 * behind and making progress. After CAIRN_TIMED_OUT, none has been given it. */
CAIRN_API cairn_status cairn_topic_publish(cairn_topic *topic, cairn_map header, cairn_map body,
                                           double timeout);

/* Listening */

/* The message is read-only, and valid until it returns. */
typedef void cairn_listener(const cairn_message *message, void *arg);

typedef enum cairn_delivery {
    CAIRN_PUSH,       /* events are sent at once; the listener runs in cairn_topics_process */
    CAIRN_PULL,       /* they stay with their publishers until cairn_topics_process asks */
    CAIRN_ON_ARRIVAL, /* they are sent at once, and the listener runs as a stone's action does */
} cairn_delivery;

typedef struct cairn_subscription_spec {
    const char *pattern; /* a part that is * matches any one; a last part **, one or more */
    cairn_listener *listener;
    void *arg;
    cairn_delivery delivery;
    const char *filter; /* a snippet that publishers run, or NULL */
} cairn_subscription_spec;

/* The subscription gets every event that is published after this returns, on topics that are added
 * later too. Its listener runs for one event at a time, and may do so before this returns. */
CAIRN_API cairn_status cairn_topics_subscribe(cairn_topics *topics,
                                              const cairn_subscription_spec *spec, double timeout,
                                              cairn_subscription **subscription);
/* Drops the events that it has not processed. When it returns, the listener is not running on
 * another thread. NULL is ignored. */
CAIRN_API void cairn_subscription_close(cairn_subscription *subscription);
/* Runs listeners for the events that are here, after waiting for one if there is none. */
CAIRN_API cairn_status cairn_topics_process(cairn_topics *topics, double timeout);
/* For a listener: the cairn_topics_process that runs it returns when it does. Other events stay. */
CAIRN_API void cairn_topics_break(void);

/* Gives a listener's message again, valid until it is released, even after the member has closed.
 */
CAIRN_API cairn_status cairn_message_keep(const cairn_message *message, const cairn_message **kept);
CAIRN_API void cairn_message_release(const cairn_message *kept);

/* Asking */

typedef struct cairn_topic_info {
    const char *name;
    const char *publisher; /* such as "process 123 on node7" */
    size_t subscriptions;  /* that match the name */
} cairn_topic_info;

/* Calls `visit` for each publisher of each topic that matches, in the order of their names. */
typedef void cairn_topic_visitor(const cairn_topic_info *info, void *arg);
CAIRN_API cairn_status cairn_topics_list(cairn_topics *topics, const char *pattern,
                                         cairn_topic_visitor *visit, void *arg, double timeout);

/* After the first two, an event counts once for each subscription. */
#define CAIRN_TOPIC_COUNTS(X)                                                                      \
    X(published)                                                                                   \
    X(unheard)   /* published when no subscription matched */                                      \
    X(sent)      /* by this member, as a publisher */                                              \
    X(abandoned) /* not sent, because the subscription ended first */                              \
    X(relayed)   /* for other publishers */                                                        \
    X(processed)                                                                                   \
    X(expired) /* in this member, as their publisher or their subscriber */                        \
    X(missed)  /* by its subscriptions, which have had later ones: they expired on the way */      \
    X(publishers_lost)                                                                             \
    X(waiting) /* now, to be sent */

typedef struct cairn_topic_counts {
#define CAIRN_TOPIC_COUNT_MEMBER(name) uint64_t name;
    CAIRN_TOPIC_COUNTS(CAIRN_TOPIC_COUNT_MEMBER)
#undef CAIRN_TOPIC_COUNT_MEMBER
    bool has_directory; /* this member holds it */
} cairn_topic_counts;

CAIRN_API void cairn_topics_count(cairn_topics *topics, cairn_topic_counts *counts);

#ifdef __cplusplus
}
#endif
#endif
