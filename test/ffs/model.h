/* Random types and values that have no layout, and random layouts for them. The descriptions and
 * encodings are written from doc/encoding.md, without any of the library's code but its hash. */
#ifndef TEST_FFS_MODEL_H
#define TEST_FFS_MODEL_H

#include "test/ffs/support.h"

enum {
    MOST_STRUCTURES = 4,
    LENGTHS = 2, /* the first fields of every structure */
    MOST_FIELDS = 8,
    MOST_DIMENSIONS = 3,
    FALLBACK = 7,
};

/* What an element is. A layout chooses a kind for each sort. The structures come last. */
enum {
    SORT_LENGTH,
    SORT_SMALL,
    SORT_LARGE,
    SORT_REAL,
    SORT_FLAG,
    SORT_COLOUR,
    SORT_LETTER,
    SORT_TEXT,
    SORT_STRUCTURE,
};

typedef struct model_field {
    char name[4];
    int sort;
    size_t rank;
    int extents[MOST_DIMENSIONS]; /* a count, or -1 - the index of a length */
    bool pointer;
} model_field;

typedef struct model {
    size_t count;
    size_t field_counts[MOST_STRUCTURES];
    model_field fields[MOST_STRUCTURES][MOST_FIELDS];
} model;

typedef struct value {
    int sort;
    double number;
    const char *text;
    bool is_node;                      /* nothing owns it */
    struct value **cells[MOST_FIELDS]; /* each field's elements, or its pointers' targets */
    char *address;                     /* in the latest writing or check */
    struct value *next;                /* of all in the record */
} value;

typedef struct machine {
    bool big_endian;
    size_t word, long_double_size, long_double_digits, widest_alignment;
} machine;

typedef struct placed_field {
    bool absent, has_fallback;
    bool indirect[MOST_DIMENSIONS];
    size_t offset;
} placed_field;

typedef struct layout {
    const model *model;
    machine machine;
    cairn_kind kinds[SORT_STRUCTURE], colour_kind;
    cairn_enumerator colours[3];
    size_t sizes[MOST_STRUCTURES], alignments[MOST_STRUCTURES];
    size_t order[MOST_STRUCTURES][MOST_FIELDS]; /* of the fields in the table */
    placed_field fields[MOST_STRUCTURES][MOST_FIELDS];
} layout;

/* model.c. All that these make lasts until free_kept. */
model *random_model(void);
value *random_value(const model *m);
machine this_machine(void);
machine random_machine(void);
/* A sender lacks only fields whose fallback is plain. `like` may be NULL; if not, much is as in it.
 */
layout *random_layout(const model *m, machine on, bool sender, const layout *like);
/* Through the public calls, for a layout of this machine. */
const cairn_type *type_of(const layout *l);

size_t element_size(const layout *l, int sort);
size_t extent_of(const value *structure, int extent);
const char *shape_text(const model_field *field, const placed_field *placed);
const char *structure_name(size_t index);

/* model_bytes.c */
ffs_span description_of(const layout *l);
ffs_span encoding_of(const layout *l, value *root);
const void *record_of(const layout *l, value *root);
/* `record` has the layout `l`, and was made from one of the layout `sent`. */
void assert_record_is(const layout *l, const layout *sent, const void *record, value *root);

#endif
