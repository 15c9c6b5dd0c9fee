/* The steps by which types are made. Each sets an error that its caller puts a type's name to. */
#ifndef FFS_TYPE_BUILD_H
#define FFS_TYPE_BUILD_H

#include "cm/base/map.h"
#include "ffs/type.h"

#include <float.h>

#define FFS_THIS_MACHINE ((ffs_machine){false, sizeof(void *), sizeof(long double), LDBL_MANT_DIG})

#define ffs_refuse(field, format, ...)                                                             \
    cm_fail(CAIRN_INVALID, "field '%s' " format, (field)->name, ##__VA_ARGS__)

/* Types that lead to each other share one count of references, so no cycle keeps them alive. A
 * family holds those of other families that its fields name. Most have one type. */
typedef struct ffs_family {
    atomic_size_t references;
    struct ffs_block *blocks;
    const cairn_type *twin; /* if it is foreign, one of the family that is native, held */
    size_t count;
    cairn_type types[]; /* in order of name */
} ffs_family;

/* The structures of one call. */
typedef struct ffs_set {
    ffs_machine machine;
    bool described; /* they come from a description, and may hold foreign types */
    const cairn_structure *structures;
    size_t count;
    cairn_type **types; /* one for each, NULL until it is made */
    cm_map by_name;     /* of `structures` */
} ffs_set;

/* set.c: makes every type, or none. */
cairn_status ffs_set_build(ffs_set *set);

/* family.c. A new family has one reference for each of its types. */
ffs_family *ffs_family_create(size_t count, ffs_machine machine);
/* Zeroed memory that lasts as long as the family. NULL, with the error set, if there is none. */
void *ffs_family_take(ffs_family *family, size_t count, size_t size);
const char *ffs_family_text(ffs_family *family, const char *text);
/* Makes the types of `structures`, which are in order of name and lead only to each other and to
 * types that are made. If it fails, the caller still releases those in the set. */
cairn_status ffs_family_build(ffs_set *set, const cairn_structure *const *structures, size_t count);

/* layout.c. The error of ffs_check_name reads on from the name of what is named. */
cairn_status ffs_check_name(const char *name);
cairn_status ffs_name_type(cairn_type *type, const char *name);
/* Needs the sizes of the types that the fields name. */
cairn_status ffs_read_fields(const ffs_set *set, const cairn_structure *structure,
                             cairn_type *type);
/* Needs the alignments of the types that lie within this one. */
cairn_status ffs_check_places(cairn_type *type);
/* On this machine. */
size_t ffs_field_alignment(const cairn_field *field, const ffs_member *member);

/* shape.c: fills in `member`, and leaves the field's shape in its shortest spelling. */
cairn_status ffs_read_shape(cairn_type *type, cairn_field *field, ffs_member *member);

/* fallback.c */
cairn_status ffs_read_fallback(cairn_type *type, cairn_field *field, ffs_member *member);

/* enum.c */
cairn_status ffs_enum_build(ffs_machine machine, const char *name, cairn_kind kind,
                            const cairn_enumerator *enumerators, size_t count, cairn_type **type);

/* targets.c: for a family of graphs, once its ids are known. */
cairn_status ffs_list_targets(ffs_family *family);

/* native.c: gives each type of a foreign family its twin for this machine. */
cairn_status ffs_make_native(ffs_family *family);

static inline bool ffs_machine_is_foreign(ffs_machine machine)
{
    return machine.swapped || machine.word != sizeof(void *) ||
           machine.long_double_size != sizeof(long double) ||
           machine.long_double_digits != LDBL_MANT_DIG;
}

#endif
