/* A set of types, from a text or gathered from others. */
#ifndef FFS_SCHEMA_H
#define FFS_SCHEMA_H

#include "cm/base/arena.h"
#include "cm/base/array.h"
#include "cm/base/map.h"

#include <cairn/schema.h>

struct cairn_schema {
    CM_ARRAY(cairn_type *) types; /* each held, and each after those that it contains */
    cm_map by_id;
    cm_map aliases; /* a text's tags and typedefs */
    cm_arena arena;
};

/* Adds these types, and all those within them, to a schema that nothing else uses yet. */
cairn_status ffs_schema_gather(cairn_schema *schema, const cairn_type *const *types, size_t count);

/* Whether a field of this shape has its elements within its structure. */
bool ffs_is_inline(const cairn_shape *shape);

#endif
