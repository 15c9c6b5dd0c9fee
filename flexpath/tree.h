/* What opening a side needs of its coordinator. */
#ifndef FLEXPATH_TREE_H
#define FLEXPATH_TREE_H

#include "flexpath/member.h"

#include <stdio.h>

cairn_action fp_member_on_event;
cairn_hangup_action fp_member_on_hangup;

static inline const char *fp_stone_name(const char *stone, int rank, char out[64])
{
    snprintf(out, 64, "%.31s.%d", stone, rank);
    return out;
}

#endif
