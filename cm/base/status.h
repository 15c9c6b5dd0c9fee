/* Failing with a sentence. */
#ifndef CM_STATUS_H
#define CM_STATUS_H

#include <cairn/base.h>

#define CM_PRINTF(at, first) __attribute__((format(printf, at, first)))
#define CM_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CM_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CM_MAX(a, b) ((a) > (b) ? (a) : (b))

enum {
    CM_ERROR_MAX = 768
};

/* Sets this thread's last error. cairn_last_error() may be among the arguments, to add context. */
void cm_set_error(const char *format, ...) CM_PRINTF(1, 2) __attribute__((cold));

/* The same, followed by ": " and the text of errno. */
void cm_set_errno_error(const char *format, ...) CM_PRINTF(1, 2) __attribute__((cold));

#define cm_fail(status, ...) (cm_set_error(__VA_ARGS__), (cairn_status)(status))
#define cm_fail_errno(...) (cm_set_errno_error(__VA_ARGS__), CAIRN_SYSTEM)
#define cm_fail_memory() cm_fail(CAIRN_NO_MEMORY, "out of memory")

/* Returns from the calling function if `call` fails. */
#define CM_TRY(call)                                                                               \
    do {                                                                                           \
        cairn_status try_status = (call);                                                          \
        if (__builtin_expect(try_status != CAIRN_OK, 0))                                           \
            return try_status;                                                                     \
    } while (0)

/* For public calls: refuses arguments that are NULL, naming the call. */
#define CM_NEED(arguments)                                                                         \
    do {                                                                                           \
        if (!(arguments))                                                                          \
            return cm_fail(CAIRN_INVALID, "%s needs %s, and was given NULL", __func__,             \
                           #arguments);                                                            \
    } while (0)

/* A failure that is kept, to be reported later or on another thread. The first one stays. */
typedef struct cm_fault {
    cairn_status status;
    char *text;
} cm_fault;

/* Keeps `status` with this thread's last error. CAIRN_OK keeps nothing. */
void cm_fault_keep(cm_fault *fault, cairn_status status);
/* Makes the kept failure this thread's last error, and returns it; CAIRN_OK if there is none. */
static inline cairn_status cm_fault_raise(const cm_fault *fault)
{
    if (fault->status != CAIRN_OK)
        cm_set_error("%s", fault->text ? fault->text : cairn_status_text(fault->status));
    return fault->status;
}

void cm_fault_clear(cm_fault *fault);
/* Raises it, and clears it. */
cairn_status cm_fault_hand_over(cm_fault *fault);

#endif
