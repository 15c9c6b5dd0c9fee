/* Checks that a table of fields describes a structure that C could have laid out. */
#ifndef FFS_LAYOUT_H
#define FFS_LAYOUT_H

#include <cairn/types.h>

typedef struct ffs_layout {
    const char *name;
    size_t size;
    const cairn_field *fields;
    size_t field_count;

    /* Found by ffs_layout_check. */
    size_t alignment;
    size_t depth;
    const cairn_field **by_name;
} ffs_layout;

/* Call ffs_layout_clear afterwards, whatever the status. */
cairn_status ffs_layout_check(ffs_layout *layout);
void ffs_layout_clear(ffs_layout *layout);

/* The field that `array` names as its length, or NULL if there is none of that name. */
const cairn_field *ffs_layout_length(const ffs_layout *layout, const cairn_field *array);

#endif
