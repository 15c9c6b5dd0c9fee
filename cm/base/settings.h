/* The one table of settings. */
#ifndef CM_SETTINGS_H
#define CM_SETTINGS_H

#include "cm/base/spelling.h"

#include <cairn/base.h>

/* X(name, type, choices, default, help). A choice is stored as its index in the list. */
#define CM_NODE_SETTINGS(X)                                                                        \
    X(transport, choice, "auto|shm|tcp|ofi|verbs", "auto",                                         \
      "Forces a transport, and fails if it cannot be had.")                                        \
    X(provider, text, NULL, "", "The libfabric provider that ofi uses, such as cxi or efa.")       \
    X(encrypt, flag, NULL, "on", "TCP is encrypted unless both ends turn this off.")               \
    X(reduce, choice, "far|auto|off", "far",                                                       \
      "Which TCP links choose a codec by measuring: those between sites, all, or none.")           \
    X(codec, choice, "auto|lz4|zstd|zfp|off", "auto",                                              \
      "Forces a codec on TCP links, if either end sets it.")                                       \
    X(interface, text, NULL, "", "The one network interface to listen on, such as ib0 or lo.")     \
    X(port, count, NULL, "0", "The TCP port to listen on; 0 takes any free one.")                  \
    X(progress, choice, "thread|manual", "thread",                                                 \
      "Whether a thread serves peers between calls, or the program polls.")                        \
    X(spin, time, NULL, "100us", "How long a wait polls before it sleeps.")                        \
    X(window, size, NULL, "4MiB", "How much may be queued or on its way to one receiver.")         \
    X(silence, time, NULL, "15s", "How long a TCP link may be cut before its connection ends.")    \
    X(verbose, flag, NULL, "off", "Says which transport each connection uses, and why.")

#define CM_OTHER_SETTINGS(X)                                                                       \
    X(timeout, time, NULL, "forever", "The longest wait of a call that is given no timeout.")      \
    X(patience, time, NULL, "5s",                                                                  \
      "How long a wait stays silent, and a stalled subscriber holds up its publisher.")            \
    X(budget, size, NULL, "256MiB", "Memory for the steps that each publisher rank keeps.")        \
    X(queue_limit, count, NULL, "0", "Unless 0, how many steps a subscriber may be behind.")       \
    X(reserve, step, NULL, "auto",                                                                 \
      "How many steps are kept while nobody is attached or expected; auto is all.")                \
    X(log_limit, size, NULL, "64GiB", "The largest log that each publisher rank spills.")          \
    X(subscribers, count, NULL, "1", "Steps are kept until this many subscribers have joined.")    \
    X(keep, flag, NULL, "off",                                                                     \
      "The publisher logs every step, and reading never uses the log up.")                         \
    X(append, flag, NULL, "off", "The publisher keeps its steps, after those of earlier runs.")    \
    X(first_step, step, NULL, "auto",                                                              \
      "The number of the publisher's first step; auto is 0, or where an appended log ends.")       \
    X(unwatched, choice, "keep|discard", "keep",                                                   \
      "What a publisher does with data that no subscriber has asked for.")                         \
    X(flow, choice, "all|drop-oldest|latest", "all",                                               \
      "Which steps a subscriber gets. With any but all, it never slows the publisher.")            \
    X(every, number, NULL, "1",                                                                    \
      "The subscriber gets the steps whose numbers divide by this, and slows nobody.")             \
    X(subscription, text, NULL, "",                                                                \
      "A name under which the subscriber's place is kept while it is away.")                       \
    X(share, choice, "off|round-robin|on-demand", "off",                                           \
      "Subscribers with one subscription are workers, and each step goes to one of them.")         \
    X(suggest, choice, "nothing|drop-oldest|round-robin|on-demand", "nothing",                     \
      "The flow or share that a publisher asks of its readers; ADIOS programs follow it.")         \
    X(run, choice, "unread|next|last", "unread",                                                   \
      "Which log a subscriber reads: an unread one, none that is there already, or any.")          \
    X(look, flag, NULL, "off",                                                                     \
      "The subscriber consumes nothing, slows nobody, and ends after the steps now held.")         \
    X(look_next, flag, NULL, "off", "With look=on, it waits for one step if none is held.")        \
    X(error_bound, bounds, NULL, "",                                                               \
      "By how much the reals that a subscriber gets over TCP may be wrong.")                       \
    X(placement, choice, "cheapest|inline|helper|stager|offline|auto", "cheapest",                 \
      "Where a subscriber's derivations and queries run.")                                         \
    X(key, path, NULL, "", "The file with the key to a gateway, for cairn:// names.")              \
    X(linger, time, NULL, "10min",                                                                 \
      "How long a gateway keeps the place of a subscriber that is cut off.")                       \
    X(directory, flag, NULL, "on", "Whether a member of a topic service may hold its directory.")  \
    X(fan_out, count, NULL, "4",                                                                   \
      "How many like subscribers on other hosts a topic's publisher or relay feeds; 0 is all.")    \
    X(control, flag, NULL, "on",                                                                   \
      "Whether peers that hold a node's key may change its stones, or deploy derivations.")        \
    X(snippet_time, time, NULL, "5s", "The processor time that one call of a snippet may take.")   \
    X(snippet_memory, size, NULL, "1GiB",                                                          \
      "Memory for one call of a snippet, and again for its static variables.")                     \
    X(snippet_stack, size, NULL, "1MiB",                                                           \
      "Stack for one call of a snippet, if the thread has that much.")                             \
    X(optimise, choice, "hot|now|off", "hot",                                                      \
      "When the machine's C compiler takes over a snippet from TinyCC.")                           \
    X(compiler, text, NULL, "cc", "The program that optimises snippets; it takes gcc's options.")

typedef uint64_t cm_setting_choice, cm_setting_flag, cm_setting_count, cm_setting_number,
    cm_setting_size, cm_setting_step;
typedef int64_t cm_setting_time; /* nanoseconds; INT64_MAX is for ever */
typedef char cm_setting_text[64], cm_setting_path[1024], cm_setting_bounds[1024];

#define CM_SETTING_MEMBER(name, type, choices, fallback, help) cm_setting_##type name;

/* Two channels can share a node if these are the same, byte for byte. */
typedef struct cm_node_settings {
    CM_NODE_SETTINGS(CM_SETTING_MEMBER)
} cm_node_settings;

typedef struct cm_settings {
    cm_node_settings node;
    CM_OTHER_SETTINGS(CM_SETTING_MEMBER)
} cm_settings;

enum {
    CM_TRANSPORT_AUTO = 0,
    CM_PROGRESS_THREAD = 0,
    CM_PROGRESS_MANUAL = 1,
    CM_CODEC_OFF = 4,
    CM_REDUCE_FAR = 0,
    CM_REDUCE_AUTO = 1,
    CM_REDUCE_OFF = 2,
    CM_PLACEMENT_CHEAPEST = 0,
    CM_PLACEMENT_INLINE = 1,
    CM_PLACEMENT_HELPER = 2,
    CM_PLACEMENT_STAGER = 3,
    CM_PLACEMENT_OFFLINE = 4,
    CM_PLACEMENT_AUTO = 5,
    CM_UNWATCHED_DISCARD = 1,
    CM_FLOW_ALL = 0,
    CM_FLOW_DROP_OLDEST = 1,
    CM_FLOW_LATEST = 2,
    CM_SHARE_OFF = 0,
    CM_SHARE_ROUND_ROBIN = 1,
    CM_SHARE_ON_DEMAND = 2,
    CM_RUN_NEXT = 1,
    CM_RUN_LAST = 2,
    CM_OPTIMISE_HOT = 0,
    CM_OPTIMISE_NOW = 1,
    CM_OPTIMISE_OFF = 2,
};

#define CM_STEP_AUTO UINT64_MAX

/* Takes the defaults, then the environment, then `text`, which may be NULL. */
cairn_status cm_settings_read(const char *text, cm_settings *settings);
/* Applies only `text`, over what `settings` holds. */
cairn_status cm_settings_apply(const char *text, cm_settings *settings);

/* Values as settings spell them. Each returns whether `text` is one. */
bool cm_parse_flag(const char *text, uint64_t *value);
/* "forever" is INFINITY. */
bool cm_parse_seconds(const char *text, double *seconds);
/* `choices` is such as "a|b|c". `guess` gets the nearest. */
bool cm_parse_choice(const char *choices, const char *text, uint64_t *index, cm_guess *guess);

/* The bound that a value of `error_bound` gives a variable: 0 for none, and negative for a share of
 * its range. */
double cm_bound_for(const char *bounds, const char *name);

/* The word for a value of the `transport` setting, written to `out`. */
const char *cm_settings_transport_name(uint64_t transport, char out[16]);

#endif
