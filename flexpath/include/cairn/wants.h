/* Subscribing by type: a subscriber declares the variables that it wants, and nothing else travels.
 * A publisher can ask what is wanted, and with `unwatched=discard` it keeps nothing more. */
#ifndef CAIRN_WANTS_H
#define CAIRN_WANTS_H

#include <cairn/channel.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Either a name, with or without a box, or a type. */
typedef struct cairn_want {
    /* Of an array, a value or an attribute, in any step. A `*` stands for any text, or none. */
    const char *name;
    /* Limits global arrays of `ndims` dimensions to a box, which may reach past their shape, as a
     * count of SIZE_MAX does. Whatever else has the name is wanted whole. NULL for no limit. */
    size_t ndims;
    const size_t *start, *count;
    /* Wants the variables that cairn_get_fields reads for this type. */
    const cairn_type *type;
} cairn_want;

/* Subscribing */

/* As cairn_subscribe, for just what `wants` names; they are copied. Each rank declares its own, or
 * none. To that rank, a step has no other variables, and reading outside its boxes is
 * CAIRN_NOT_FOUND. An array that it limits to boxes has its whole shape, and shows no blocks. */
CAIRN_API cairn_status cairn_subscribe_to(const char *name, const cairn_group *group,
                                          const cairn_want *wants, size_t count,
                                          const char *settings, cairn_subscriber **subscriber);

/* Fills each field of `record` from the variable of its name, or else with its default, converting
 * numbers that fit. Its strings and arrays are read-only, and valid until the step is finished.
 * CAIRN_WRONG_TYPE, naming the field, if the step is no such record; `record` is then unchanged. */
CAIRN_API cairn_status cairn_get_fields(cairn_subscriber *subscriber, const cairn_type *type,
                                        void *record);

/* Publishing */

/* Puts each field of `record` as a variable of its name; "a.b" for field b of a structure a.
 * CAIRN_WRONG_TYPE, with nothing put, if a step cannot carry the type. */
CAIRN_API cairn_status cairn_put_fields(cairn_publisher *publisher, const cairn_type *type,
                                        const void *record);

/* Whether a subscriber that this rank knows of wants any of a box of a variable or, with `start`
 * and `count` NULL, any of it at all. It sends nothing and never waits. Within a step the answer
 * does not change; ranks may hear of a subscriber in different steps. With `keep=on`, everything is
 * wanted. */
CAIRN_API bool cairn_is_wanted(cairn_publisher *publisher, const char *name, size_t ndims,
                               const size_t *start, const size_t *count);

/* Waits until this rank knows of `count` subscribers. If every rank does so before it begins a
 * step, they get that step. Those that only look do not count. */
CAIRN_API cairn_status cairn_await_subscribers(cairn_publisher *publisher, size_t count,
                                               double timeout);

#ifdef __cplusplus
}
#endif
#endif
