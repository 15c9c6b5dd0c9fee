/* A stream that follows from a seed. Each of its variables is a table of numbers, whose rows the
 * ranks share out unevenly, and whose size, type and presence change from step to step. */
#ifndef TEST_FLEXPATH_MIXED_TABLES_H
#define TEST_FLEXPATH_MIXED_TABLES_H

#include "test/flexpath/data/story.h"

#include <cairn/derive.h>

enum {
    MOST_ROWS = 700,
    MOST_COLUMNS = 3,
    MOST_CELLS = MOST_ROWS * MOST_COLUMNS,
    ONCE_EVERY = 4, /* steps */
};

typedef enum table_kind {
    GRID,    /* global */
    WEIGHTS, /* global, and in every step: the others are filtered by it */
    ATOMS,   /* joined records */
    SPARES,  /* per-rank */
    MESH,    /* joined records with a name and a type of their own, which are put only once */
    TABLE_KINDS,
} table_kind;

typedef struct table {
    table_kind kind;
    char name[32];
    bool is_put, has_records;
    size_t ndims, rows, columns;
    int64_t cells[MOST_CELLS]; /* of records, the field `id` */
} table;

/* The same arguments always give the same number, which is under `limit`. */
size_t chance(uint64_t seed, uint64_t a, uint64_t b, size_t limit);

void table_make(table *made, uint64_t seed, table_kind kind, uint64_t step);
void tables_put(cairn_publisher *out, uint64_t seed, const cairn_group *group);

/* Runs a scene for `count` seeds, or for those that SEEDS and FIRST_SEED say. Its state is the
 * seed. */
int run_seeds(CMUnitTestFunction test, uint64_t count);

/* questions.c */

/* What a subscriber rank has declared. */
typedef enum scope {
    EVERYTHING,
    NO_SPARES,
    TOP_OF_GRID, /* and the rest whole */
    SCOPES,
} scope;

typedef struct asker {
    cairn_subscriber *in;
    uint64_t seed, dice;
    scope scope;
    bool may_lack; /* what was put once may have been discarded */
    bool skips;    /* or may have gone to another worker */
    bool may_lose; /* the publisher is to be killed */
    bool may_miss; /* a restart of its gateway may take the step away */
    jmp_buf lost;
    uint64_t seen; /* one more than the last step */
    cairn_type *id_type, *sum_type;
} asker;

void asker_open(asker *self, const char *name, const cairn_group *group, const char *settings);

/* A gateway that is killed just after turning a subscriber away, for its publisher's death, takes
 * that word with it. This gives what the subscriber would have heard. */
cairn_status as_heard(cairn_status status);

/* Reads from the current step, plainly and through derivations, and checks every answer. */
cairn_status ask_questions(asker *self);
void asker_close(asker *self);

#endif
