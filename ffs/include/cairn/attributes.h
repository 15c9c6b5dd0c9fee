/* Attribute lists: a few named values that travel beside a record. */
#ifndef CAIRN_ATTRIBUTES_H
#define CAIRN_ATTRIBUTES_H

#include <cairn/types.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    CAIRN_MAX_ATTRIBUTES = 256,           /* in one list */
    CAIRN_MAX_ATTRIBUTE_NAME = 255,       /* bytes */
    CAIRN_MAX_ATTRIBUTE_BYTES = 64 << 10, /* of a list: its names and values, and 3 for each */
};

/* Any number of threads may read a list that none changes. To the calls that read, NULL is an empty
 * list. */
typedef struct cairn_attributes cairn_attributes;

typedef struct cairn_attribute {
    const char *name;
    cairn_kind kind; /* CAIRN_INT64, CAIRN_FLOAT64 or CAIRN_STRING */
    int64_t integer;
    double real;
    const char *text;
} cairn_attribute;

/* Makes a list that starts as a copy of `like`. */
CAIRN_API cairn_status cairn_attributes_create(const cairn_attributes *like,
                                               cairn_attributes **attributes);
CAIRN_API void cairn_attributes_free(cairn_attributes *attributes);
/* Makes the list a copy of `like`, in the memory that it has if that is enough. */
CAIRN_API cairn_status cairn_attributes_assign(cairn_attributes *attributes,
                                               const cairn_attributes *like);

/* These copy what they are given, and replace an attribute of the same name. One that fails leaves
 * the list as it was. */
CAIRN_API cairn_status cairn_attributes_set_integer(cairn_attributes *attributes, const char *name,
                                                    int64_t value);
CAIRN_API cairn_status cairn_attributes_set_real(cairn_attributes *attributes, const char *name,
                                                 double value);
CAIRN_API cairn_status cairn_attributes_set_text(cairn_attributes *attributes, const char *name,
                                                 const char *value);
/* These return false if there is no such attribute. Texts are valid until the list changes.
 * Indexes count from 0, in the order of the names' bytes. */
CAIRN_API bool cairn_attributes_remove(cairn_attributes *attributes, const char *name);
CAIRN_API bool cairn_attributes_find(const cairn_attributes *attributes, const char *name,
                                     cairn_attribute *attribute);
CAIRN_API bool cairn_attributes_at(const cairn_attributes *attributes, size_t index,
                                   cairn_attribute *attribute);

#ifdef __cplusplus
}
#endif
#endif
