/* ADIOS 1's selections, which say what part of a variable to read. */
#ifndef CAIRN_ADIOS_SELECTION_H
#define CAIRN_ADIOS_SELECTION_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct ADIOS_SELECTION_STRUCT ADIOS_SELECTION;

enum ADIOS_SELECTION_TYPE {
    ADIOS_SELECTION_BOUNDINGBOX = 0,
    ADIOS_SELECTION_POINTS = 1,
    ADIOS_SELECTION_WRITEBLOCK = 2,
    ADIOS_SELECTION_AUTO = 3
};

typedef struct {
    int ndim;
    uint64_t *start;
    uint64_t *count;
} ADIOS_SELECTION_BOUNDINGBOX_STRUCT;

/* Points count from the start of their container, a box or a block, which is deleted with them.
 * With an `ndim` of 1, each is an offset into the container's elements, whatever its dimensions. */
typedef struct {
    int ndim;
    int _free_points_on_delete;
    uint64_t npoints;
    uint64_t *points;
    ADIOS_SELECTION *container_selection; /* NULL for the whole array */
} ADIOS_SELECTION_POINTS_STRUCT;

/* Programs fill in `index` alone on the stack, so a stream's staging methods read nothing else of
 * a selection that none of the calls below has made. */
typedef struct {
    int index;
    int is_absolute_index;   /* it counts the blocks of all of a file's steps */
    int is_sub_pg_selection; /* only `nelements` of the block, from `element_offset` */
    uint64_t element_offset;
    uint64_t nelements;
} ADIOS_SELECTION_WRITEBLOCK_STRUCT;

typedef struct {
    char *hints;
} ADIOS_SELECTION_AUTO_STRUCT;

struct ADIOS_SELECTION_STRUCT {
    enum ADIOS_SELECTION_TYPE type;
    union {
        ADIOS_SELECTION_BOUNDINGBOX_STRUCT bb;
        ADIOS_SELECTION_POINTS_STRUCT points;
        ADIOS_SELECTION_WRITEBLOCK_STRUCT block;
        ADIOS_SELECTION_AUTO_STRUCT autosel;
    } u;
};

/* Each of these gives a new selection, or NULL and sets adios_errno. */

/* Copies `start` and `count`. */
ADIOS_SELECTION *adios_selection_boundingbox(int ndim, const uint64_t *start,
                                             const uint64_t *count);
/* `points` has `ndim` indexes for each point. It is not copied, and stays the caller's. */
ADIOS_SELECTION *adios_selection_points(int ndim, uint64_t npoints, const uint64_t *points);
/* A step's blocks are numbered by their writer's rank, and then in the order of writing. */
ADIOS_SELECTION *adios_selection_writeblock(int index);
/* Selects the whole variable. The hints are not used. */
ADIOS_SELECTION *adios_selection_auto(char *hints);
/* Turns offsets into a box into indexes: the array's if `global`, or else the box's. */
ADIOS_SELECTION *adios_selection_points_1DtoND(ADIOS_SELECTION *pointsinbox1D, int global);

/* NULL is ignored. */
void adios_selection_delete(ADIOS_SELECTION *selection);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
