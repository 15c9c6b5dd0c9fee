/* How ADIOS's data lies in a channel. Both front ends keep to this, so either reads what the other
 * writes, and so does any subscriber. It uses only the public calls.
 *
 * Names are ADIOS's own. Arrays are row-major: a Fortran program's dimensions are reversed on their
 * way in and out, as ADIOS does, and its data is not moved. What ADIOS has and a channel lacks is
 * kept under names that start with DIALECT_OWN, which ADIOS programs are not shown. Logs hold
 * those names, so they never change. */
#ifndef FLEXPATH_ADIOS_DIALECT_H
#define FLEXPATH_ADIOS_DIALECT_H

#include <cairn/arrays.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DIALECT_OWN "__cairn__/"

bool dialect_is_own(const char *name);

/* A trait says how ADIOS sees a variable or an attribute. A name has one at most, which lasts. */
typedef enum dialect_trait {
    DIALECT_PLAIN,
    DIALECT_CHAR,       /* its int8s are ADIOS2's `char` */
    DIALECT_ARRAY,      /* an attribute of one number or text that is an array all the same */
    DIALECT_TEXTS,      /* an attribute of uint8 that is texts, each with its NUL */
    DIALECT_LOCAL_TEXT, /* a string that ADIOS2 has as a local value */
    DIALECT_TRAITS,
} dialect_trait;

/* It copies the rank's attributes, so put it once, and not in each step. */
cairn_status dialect_put_trait(cairn_publisher *out, const char *name, dialect_trait trait);
dialect_trait dialect_trait_of(cairn_subscriber *in, const char *name);

/* A scalar is a channel's value, which is the lowest rank's. ADIOS also has every writer's, as
 * blocks. So where there may be more than one, each is also put as a block of a joined array: one
 * number, or for CAIRN_STRING the bytes of the text `value` with its NUL. */
cairn_status dialect_put_block_of_scalar(cairn_publisher *out, const char *name, cairn_kind kind,
                                         const void *value);
/* Describes that array. CAIRN_NOT_FOUND if the value is the only block. */
cairn_status dialect_inquire_blocks_of_scalar(cairn_subscriber *in, const char *name,
                                              cairn_variable *blocks);

/* Whether a parameter's name is one of Cairn's settings, in any letter case. */
bool dialect_is_setting(const char *name);
/* Adds a setting to `*settings`, which is NULL at first and is the caller's to free. The value
 * stays one value, whatever it holds; a wrong one is refused, and then nothing is added. */
cairn_status dialect_add_setting(char **settings, const char *name, const char *value);

#ifdef __cplusplus
}
#endif
#endif
