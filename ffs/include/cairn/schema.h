/* Types from C declarations, and back again. doc/type-text.md describes the text. */
#ifndef CAIRN_SCHEMA_H
#define CAIRN_SCHEMA_H

#include <cairn/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Gives the last structure in `text`, which the caller releases. A mistake is CAIRN_INVALID, and
 * the error has its line, column and source line. */
CAIRN_API cairn_status cairn_type_parse(const char *text, cairn_type **type);
/* Writes text from which cairn_type_parse makes a structure again. The caller frees it. */
CAIRN_API cairn_status cairn_type_text(const cairn_type *type, char **text);

/* A set of structures and enums. It never changes, and any number of threads may use it. */
typedef struct cairn_schema cairn_schema;

/* Gives every type in `text`. `name` is for messages, and may be NULL. */
CAIRN_API cairn_status cairn_schema_parse(const char *text, const char *name,
                                          cairn_schema **schema);
/* Gathers these types and all those within them. */
CAIRN_API cairn_status cairn_schema_create(const cairn_type *const *types, size_t count,
                                           cairn_schema **schema);
/* Whatever still uses one of its types keeps that alive. NULL is ignored. */
CAIRN_API void cairn_schema_free(cairn_schema *schema);

/* These give the schema's own types. Each follows those that it contains; NULL is past the last. */
CAIRN_API const cairn_type *cairn_schema_at(const cairn_schema *schema, size_t index);
/* `name` is a type's name, a tag or typedef from the text, or an id in 16 hexadecimal digits.
 * CAIRN_NOT_FOUND suggests a spelling; CAIRN_INVALID lists the ids of types that share the name. */
CAIRN_API cairn_status cairn_schema_find(const cairn_schema *schema, const char *name,
                                         const cairn_type **type);

/* Writes text that declares all of its types. The caller frees it. */
CAIRN_API cairn_status cairn_schema_text(const cairn_schema *schema, char **text);

#ifdef __cplusplus
}
#endif
#endif
