/* A plate is a square int64 array whose cells tell their place and their step. */
#ifndef TEST_FLEXPATH_WANTS_PLATE_H
#define TEST_FLEXPATH_WANTS_PLATE_H

#include "test/flexpath/data/story.h"

#include <cairn/wants.h>

enum {
    SIDE = 256,
    PLATE_BYTES = SIDE * SIDE * 8,
    DEEP = 6, /* ranks, in a tree of three levels */
};

#define THREE_WAYS(test) OVER_BOTH(test), OVER(log, test)

/* The three arguments that give a patch of a plate. */
#define PATCH(row, column, rows, columns) 2, SIZES(row, column), SIZES(rows, columns)
#define WANTS(...)                                                                                 \
    (const cairn_want[]){__VA_ARGS__},                                                             \
        sizeof((const cairn_want[]){__VA_ARGS__}) / sizeof(cairn_want)
#define ALL_OF(text)                                                                               \
    {                                                                                              \
        .name = (text)                                                                             \
    }
#define PART_OF(text, ...)                                                                         \
    {                                                                                              \
        (text), PATCH(__VA_ARGS__), NULL                                                           \
    }

/* Puts a rank's share of the rows: by copying in even steps, and by borrowing in odd ones. */
void put_plate(cairn_publisher *out, const char *name, uint64_t step, int rank, int ranks);
/* Checks the cells too, if it can get them. */
cairn_status get_patch(cairn_subscriber *in, const char *name, size_t ndims, const size_t *start,
                       const size_t *count);

/* These open the channel "plates". In one process, the two sides are on different nodes. */
cairn_publisher *open_publisher(const way *how, const cairn_group *group, const char *settings);
cairn_subscriber *open_subscriber(const way *how, const cairn_group *group, const char *settings,
                                  const cairn_want *wants, size_t count);

/* Gives a subscriber that has `steps` before it, in a live channel or in its log. */
pair written_for(const way *how, const cairn_want *wants, size_t count,
                 void (*write)(cairn_publisher *out, uint64_t step), uint64_t steps);
void close_written(pair ends);

#endif
