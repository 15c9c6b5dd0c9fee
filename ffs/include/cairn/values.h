/* Reading a record whose type the program has never seen. Nothing here allocates memory. */
#ifndef CAIRN_VALUES_H
#define CAIRN_VALUES_H

#include <cairn/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A place in a record: an array if it has a rank, or else a pointer, or else one element. It may be
 * copied, needs no freeing, and is valid as long as the record and its type are. */
typedef struct cairn_value {
    cairn_kind kind;        /* of its elements */
    const cairn_type *type; /* of its elements, for CAIRN_RECORD and CAIRN_ENUM */
    size_t rank;
    bool pointer;        /* each element is a pointer to one value, or NULL */
    const void *address; /* of an array, its first element's; of a pointer, where it points */

    struct {
        const void *structure;
        const cairn_dimension *dimensions;
        size_t depth;
        struct {
            const char *name;
            size_t index;
        } steps[8];
    } inner; /* not for programs */
} cairn_value;

CAIRN_API cairn_value cairn_value_of(const cairn_type *type, const void *record);

/* A path is a field's name, or has the form "atoms[3].position[0]", where a dot also follows a
 * pointer, and a complex number has the parts "re" and "im". A NULL path is the value itself. What
 * a call gives may overwrite the value that it is given. Errors name the path: CAIRN_NOT_FOUND for
 * a field or element that is not there or a NULL pointer, and CAIRN_WRONG_TYPE for a value that is
 * not, or does not fit, what was asked for. */
CAIRN_API cairn_status cairn_value_find(const cairn_value *value, const char *path,
                                        cairn_value *found);
/* `index` counts in the table that cairn_type_fields gives for value->type. */
CAIRN_API cairn_status cairn_value_field(const cairn_value *value, size_t index,
                                         cairn_value *field);
CAIRN_API cairn_status cairn_value_element(const cairn_value *value, size_t index,
                                           cairn_value *element);
CAIRN_API cairn_status cairn_value_follow(const cairn_value *value, cairn_value *target);

/* How many elements an array has along a dimension, from 0 for the outermost; 0 beyond its rank. */
CAIRN_API size_t cairn_value_extent(const cairn_value *value, size_t dimension);

/* These follow a pointer at the end of the path. */
CAIRN_API cairn_status cairn_value_length(const cairn_value *value, const char *path,
                                          size_t *length);
/* From any number, bool, char or enum, if it is exactly such an integer. */
CAIRN_API cairn_status cairn_value_integer(const cairn_value *value, const char *path,
                                           int64_t *integer);
CAIRN_API cairn_status cairn_value_unsigned(const cairn_value *value, const char *path,
                                            uint64_t *integer);
/* An integer must be exactly a double. A long double is rounded, and must be in range. */
CAIRN_API cairn_status cairn_value_real(const cairn_value *value, const char *path, double *real);
/* The real part, and then the imaginary one. */
CAIRN_API cairn_status cairn_value_complex(const cairn_value *value, const char *path,
                                           double parts[2]);
/* From a string, which may be NULL, or from chars, which need not end in a NUL. A fixed array of
 * them ends at its first NUL, and a dynamic one at its last character that is no NUL. */
CAIRN_API cairn_status cairn_value_text(const cairn_value *value, const char *path,
                                        const char **text, size_t *size);
/* CAIRN_NOT_FOUND if no enumerator has the value. */
CAIRN_API cairn_status cairn_value_enumerator(const cairn_value *value, const char *path,
                                              const char **name);

enum {
    CAIRN_NUMBER_JSON = 96
};

/* Writes a number or a bool as JSON from which the same value can be read, and returns its length.
 * What JSON has no number for is a string, a complex number is a pair, and other kinds are null. */
CAIRN_API size_t cairn_number_json(cairn_kind kind, const void *number,
                                   char text[CAIRN_NUMBER_JSON]);

#ifdef __cplusplus
}
#endif
#endif
