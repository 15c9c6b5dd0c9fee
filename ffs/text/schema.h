/* A set of types, from a text or gathered from others. */
#ifndef FFS_SCHEMA_H
#define FFS_SCHEMA_H

#include "cm/base/arena.h"
#include "cm/base/array.h"
#include "cm/base/map.h"
#include "ffs/text/tokens.h"

#include <cairn/schema.h>

struct cairn_schema {
    CM_ARRAY(cairn_type *) types; /* each held, and each after those that it contains */
    cm_map by_id;
    cm_map aliases; /* a text's tags and typedefs */
    cm_arena arena;
};

/* cairn_schema_parse, for a text that may be part of a file. */
cairn_status ffs_schema_parse(const ffs_source *source, cairn_schema **schema);

/* Whether a field of this shape has its elements within its structure. */
bool ffs_is_inline(const cairn_shape *shape);

#endif
