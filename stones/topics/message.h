/* Messages as records of one type, whatever their maps hold; and filters, which look into them. */
#ifndef STONES_TOPICS_MESSAGE_H
#define STONES_TOPICS_MESSAGE_H

#include "cm/base/clock.h"
#include "cm/base/status.h"

#include <cairn/snippets.h>
#include <cairn/topics.h>

typedef struct posting {
    cairn_message message;
    cm_time born, expires; /* by the publisher's clock; 0 and CM_FOREVER if it never expires */
} posting;

/* message.c */

cairn_status posting_type_create(cairn_type **type);
/* Checks a user's map, and gives it again with its sizes, in `entries`. Adds those to `*bytes`. */
cairn_status map_measure(const char *which, cairn_map *map, cairn_entry *entries, size_t *bytes);
/* Whether what a peer has sent is safe to show to a listener. */
bool message_is_sound(const cairn_message *message);

/* filter.c */

cairn_status filter_host_create(cairn_host **host);
cairn_status filter_compile(const cairn_host *host, const char *source, const char *settings,
                            cairn_snippet **filter);
/* If it fails, the message passes. */
cairn_status filter_apply(cairn_snippet *filter, const cairn_message *message, bool *passes);

#endif
