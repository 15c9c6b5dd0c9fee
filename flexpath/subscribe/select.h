/* Selections: which pieces of which blocks make up what a call asks for. These need no lock. */
#ifndef FLEXPATH_SELECT_H
#define FLEXPATH_SELECT_H

#include "flexpath/subscribe/subscriber.h"

/* Its pieces are the subscriber's `needs`, in the order that they are to be copied. */
typedef struct fp_selection {
    ffs_box box;
    size_t element, bytes;
    bool overlapping;
    uint64_t block_key[FP_KEY_BOX];
} fp_selection;

cairn_status fp_select_box(cairn_subscriber *subscriber, const char *name, cairn_kind kind,
                           ffs_box box, fp_selection *selection);
cairn_status fp_select_block(cairn_subscriber *subscriber, const char *name, cairn_kind kind,
                             size_t index, fp_selection *selection);

#endif
