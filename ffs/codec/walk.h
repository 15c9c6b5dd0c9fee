/* Visits the strings, arrays, pointers and bools of a record of any type, in the order of the
 * fields and depth first. It keeps its own stack, so depth costs only memory. */
#ifndef FFS_CODEC_WALK_H
#define FFS_CODEC_WALK_H

#include "ffs/type.h"
#include "ffs/vectors.h"

/* Cells that lie one after another. */
typedef struct ffs_row {
    const ffs_cell *cell;
    char *at;
    size_t count;
    const char *owner;       /* the structure that holds the lengths of these arrays */
    size_t position;         /* of `at`, in the encoding that is being written */
    const ffs_member **next; /* in the first cell, if it is a record */
} ffs_row;

typedef struct ffs_walk {
    ffs_row *rows;
    size_t height, capacity;
    bool out_of_memory;
    ffs_row few[16];
} ffs_walk;

void ffs_walk_start(ffs_walk *walk);
/* Ends the walk. Returns `status`, unless that is CAIRN_OK and the walk was cut short. */
cairn_status ffs_walk_end(ffs_walk *walk, cairn_status status);

bool ffs_walk_grow(ffs_walk *walk);

/* Visits the row before going on with the rest. */
static FFS_INLINE void ffs_walk_enter(ffs_walk *walk, ffs_row row)
{
    if (row.cell->inert || row.count == 0)
        return;
    if (walk->height == walk->capacity && !ffs_walk_grow(walk)) {
        walk->out_of_memory = true;
        return;
    }
    row.next = row.cell->form == FFS_RECORD ? row.cell->type->active : NULL;
    walk->rows[walk->height++] = row;
}

static FFS_INLINE void ffs_walk_pass(ffs_walk *walk, ffs_row *row, size_t cells)
{
    row->at += cells * row->cell->size;
    row->position += cells * row->cell->size;
    row->count -= cells;
    walk->height -= row->count == 0;
}

/* Gives one string, array or pointer, or a row of bools. It follows none: the caller enters what an
 * array leads to. False at the end. */
static FFS_INLINE bool ffs_walk_next(ffs_walk *walk, ffs_row *site)
{
    while (walk->height && !walk->out_of_memory) {
        ffs_row *row = &walk->rows[walk->height - 1];

        if (!row->next) {
            *site = *row;
            site->count = row->cell->form == FFS_BOOL ? row->count : 1;
            ffs_walk_pass(walk, row, site->count);
            return true;
        }

        const ffs_member *member = *row->next++;

        if (!member) {
            row->next = row->cell->type->active;
            ffs_walk_pass(walk, row, 1);
            continue;
        }
        *site = (ffs_row){member->cell, row->at + member->offset, member->count, row->at,
                          .position = row->position + member->offset};
        if (member->count == 1 && member->cell->form != FFS_RECORD)
            return true;
        ffs_walk_enter(walk, *site);
    }
    return false;
}

/* A dimension's extent in the structure `owner`; SIZE_MAX if it is negative or beyond memory. */
size_t ffs_extent_of(const cairn_dimension *dimension, const char *owner, bool swapped);

/* The cells that an array leads to; SIZE_MAX if a length is negative, or they pass FFS_MAX_SIZE. */
size_t ffs_array_count(const ffs_row *array, bool swapped);

/* For an array of this machine that a program filled in. CAIRN_INVALID if it cannot be followed.
 * `cells->position` is left to the caller. */
cairn_status ffs_follow_array(const ffs_row *array, ffs_row *cells);

static inline char *ffs_pointer_at(const char *at)
{
    char *pointer;

    memcpy(&pointer, at, sizeof pointer);
    return pointer;
}

static inline void ffs_put_pointer(char *at, const void *pointer)
{
    memcpy(at, &pointer, sizeof pointer);
}

#endif
