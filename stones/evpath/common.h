/* What all of libcairn-evpath shares. EVPath's calls cannot return errors, so they say them. */
#ifndef EVPATH_COMMON_H
#define EVPATH_COMMON_H

#include <cairn/base.h>

#include <stdlib.h>
#include <string.h>

#define EV_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define EV_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* Says the first line of the text. Returns false. */
bool ev_say(const char *format, ...) __attribute__((format(printf, 1, 2), cold));
/* Whether `status` is CAIRN_OK; if not, it says "cannot `what`", with Cairn's last error. */
bool ev_check(cairn_status status, const char *what);

/* These say so if there is no memory. Allocated memory is zeroed, and a copy of NULL is NULL. */
void *ev_allocate(size_t size);
void *ev_copy(const void *bytes, size_t size);
char *ev_copy_text(const char *text);
char *ev_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Zeroed, an array is empty. */
#define EV_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t count, capacity;                                                                    \
    }
#define EV_RESERVE(array, total)                                                                   \
    ((array)->capacity >= (total) ||                                                               \
     ev_grow(&(array)->at, &(array)->capacity, total, sizeof(__typeof__(*(array)->at))))
#define EV_PUSH(array, ...)                                                                        \
    (EV_RESERVE(array, (array)->count + 1) && ((array)->at[(array)->count++] = (__VA_ARGS__), true))
#define EV_REMOVE(array, index)                                                                    \
    memmove((array)->at + (index), (array)->at + (index) + 1,                                      \
            (--(array)->count - (index)) * sizeof(__typeof__(*(array)->at)))
bool ev_grow(void *at, size_t *capacity, size_t wanted, size_t element);

/* Once an append has failed, later ones do nothing. */
typedef struct ev_bytes {
    char *at;
    size_t count, capacity;
    bool failed;
} ev_bytes;

void ev_append(ev_bytes *out, const void *bytes, size_t size);
void ev_append_text(ev_bytes *out, const char *text);
void ev_append_base64(ev_bytes *out, const void *bytes, size_t size);
/* Gives the bytes as text to be freed, or NULL if they failed. */
char *ev_finish_text(ev_bytes *out);
/* Decodes as far as the text is base 64, and returns the size. `out` may be the text. */
size_t ev_decode_base64(const char *text, void *out);

/* Seconds on the monotonic clock. */
double ev_now(void);

#endif
