/* What the opening of a side and its coordinator need of each other. */
#ifndef FLEXPATH_TREE_H
#define FLEXPATH_TREE_H

#include "flexpath/member.h"

#include <stdio.h>

cairn_action fp_member_on_event;
cairn_hangup_action fp_member_on_hangup;

cairn_status fp_member_on_hello(fp_member *member, const fp_signal *hello, cairn_stone *from);

static inline const char *fp_stone_name(const char *stone, int rank, char out[64])
{
    snprintf(out, 64, "%.31s.%d", stone, rank);
    return out;
}

#endif
