/* What every part of Cairn shares: statuses, messages, timeouts and settings. */
#ifndef CAIRN_BASE_H
#define CAIRN_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CAIRN_API __attribute__((visibility("default")))

#define CAIRN_STATUS_MAP(X)                                                                        \
    X(CAIRN_OK, "success")                                                                         \
    X(CAIRN_END, "end of stream")                                                                  \
    X(CAIRN_TIMED_OUT, "timed out")                                                                \
    X(CAIRN_INVALID, "invalid argument or call")                                                   \
    X(CAIRN_NOT_FOUND, "not found")                                                                \
    X(CAIRN_WRONG_TYPE, "wrong type")                                                              \
    X(CAIRN_NO_MEMORY, "out of memory")                                                            \
    X(CAIRN_LIMIT, "a limit was reached")                                                          \
    X(CAIRN_SYSTEM, "a system call failed")                                                        \
    X(CAIRN_CORRUPT, "malformed data")                                                             \
    X(CAIRN_IN_USE, "in use")                                                                      \
    X(CAIRN_DENIED, "the key was refused")                                                         \
    X(CAIRN_UNREACHABLE, "the peer cannot be reached")                                             \
    X(CAIRN_PEER_LOST, "the peer was lost")                                                        \
    X(CAIRN_UNSUPPORTED, "not supported")                                                          \
    X(CAIRN_FAULT, "a snippet failed")                                                             \
    X(CAIRN_EVICTED, "the subscriber was evicted")

typedef enum cairn_status {
#define CAIRN_STATUS_ENUM(name, text) name,
    CAIRN_STATUS_MAP(CAIRN_STATUS_ENUM)
#undef CAIRN_STATUS_ENUM
} cairn_status;

/* A few fixed words for a status. */
CAIRN_API const char *cairn_status_text(cairn_status status);

/* A sentence, with names and numbers, on why this thread's last call did not return CAIRN_OK.
 * It is valid until the thread's next Cairn call. */
CAIRN_API const char *cairn_last_error(void);

CAIRN_API const char *cairn_version(void);

/* Timeouts are in seconds. Zero only looks, and INFINITY never gives up. CAIRN_WAIT waits as long
 * as the `timeout` setting says, which by default is for ever. A call that returns
 * CAIRN_TIMED_OUT may be repeated. A wait that lasts 5 s says on stderr what it waits for. */
#define CAIRN_WAIT (-1.0)

/* Lets this thread's waits on channels, nodes, stones and overlays be interrupted. Such a wait
 * calls `check` every 100 ms, on this thread and with no lock held. If that returns true, the wait
 * ends as if its time had run out. `check` must not use what is being waited on. NULL undoes it. */
typedef bool cairn_interrupt_check(void *arg);
CAIRN_API void cairn_set_interrupt_check(cairn_interrupt_check *check, void *arg);

/* Sends Cairn's messages to `handler`, in place of stderr; NULL restores stderr. Set it before
 * opening anything. It is called on any thread, and must not call Cairn. */
typedef void cairn_log_handler(const char *message, void *arg);
CAIRN_API void cairn_set_log_handler(cairn_log_handler *handler, void *arg);
/* Gives one line to wherever Cairn's own messages go. It is for libraries that are built on it. */
CAIRN_API void cairn_log(const char *message);

/* Calls that open something take settings as "key=value" pairs, apart by commas, semicolons or
 * spaces, or NULL. CAIRN_KEY in the environment sets what the string does not. */
typedef struct cairn_setting_info {
    const char *name;
    const char *values; /* what it takes, such as "a size" or "on|off" */
    const char *fallback;
    const char *value; /* from the environment, or else the fallback */
    const char *help;
} cairn_setting_info;

/* Describes setting `index`, counted from 0. Returns false past the last. */
CAIRN_API bool cairn_setting_at(size_t index, cairn_setting_info *info);

/* Checks a settings string, and the environment, without opening anything. */
CAIRN_API cairn_status cairn_settings_check(const char *settings);

typedef struct cairn_transport_info {
    const char *name;
    bool available;
    char detail[256]; /* what it would use here, or why it is not available */
} cairn_transport_info;

/* Tries transport `index` on this machine; the most preferred is 0. Returns false past the last. */
CAIRN_API bool cairn_transport_at(size_t index, cairn_transport_info *info);

typedef struct cairn_placement_info {
    char threads[256]; /* such as "on CPUs 0-15" */
    char memory[256];  /* such as "prefers NUMA node 0", or why there is no choice to make */
} cairn_placement_info;

/* Says where this process's threads and buffers of Cairn's would go. */
CAIRN_API void cairn_placement(cairn_placement_info *info);

#ifdef __cplusplus
}
#endif
#endif
