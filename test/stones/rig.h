/* A defined stone under test, with split stones that feed it, and all that it gives and rejects. */
#ifndef TEST_STONES_RIG_H
#define TEST_STONES_RIG_H

#include "stones/define/parcel.h"
#include "stones/stone.h"
#include "test/stones/graph.h"

#include <cairn/actions.h>
#include <cairn/schema.h>

#include <stdio.h>

/* Declares types to the compiler, and as the text `name`. */
#define RIG_TYPES(name, ...)                                                                       \
    __VA_ARGS__                                                                                    \
    static const char name[] = #__VA_ARGS__

enum {
    MAX_FEEDS = 3 /* they are called a, b and c */
};

typedef CM_ARRAY(cairn_event *) event_list;

typedef struct rig {
    cairn_schema *schema;
    cairn_host *host;
    cairn_node *node, *far;
    cairn_stone *stone, *feeds[MAX_FEEDS], *out, *errors;
    event_list given, rejected;
    atomic_size_t given_count;
    bool away, respelt;
} rig;

/* A definition, and words that the error for it must hold. */
typedef struct mistake {
    const char *definition, *words;
} mistake;

void rig_open(rig *self, const char *types, const char *settings);
/* Makes the stone, in place of any other, and forgets what that gave. */
void rig_define(rig *self, size_t feeds, const char *format, ...) CM_PRINTF(3, 4);
void rig_close(rig *self);
void rig_expect_mistakes(const char *types, const mistake *rows, size_t count);

cairn_status rig_try(rig *self, size_t feed, const char *type, const void *record, double timeout);
void rig_send(rig *self, size_t feed, const char *type, const void *record);
/* Tells the stone that a feed has ended. */
void rig_end(rig *self, size_t feed);
/* These bring the stone home, and wait for all that it has been sent. */
void rig_settle(rig *self);
void rig_flush(rig *self);
void rig_redefine(rig *self, const char *definition);
/* Moves the stone to the other node, whichever that is. */
void rig_move(rig *self);
/* Now and then, moves the stone or gives it the other of two spellings of its definition. */
void rig_disturb(rig *self, unsigned *seed, const char *one, const char *other);
/* Loads the stone's state into new ones, each time with some damage, and sends those a record. */
void rig_load_damaged(rig *self, const char *definition, const char *type, const void *record);

const void *rig_given(const rig *self, size_t index);
void rig_expect_reason(const rig *self, size_t index, const char *words);

static inline int pick(unsigned *seed, int count)
{
    return rand_r(seed) % count;
}

#endif
