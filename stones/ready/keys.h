/* Keys, and tables of what is kept for each.
 *
 * A key is the values of some fields, as bytes that are equal if the values are, whatever the kinds
 * of number that hold them. */
#ifndef STONES_KEYS_H
#define STONES_KEYS_H

#include "cm/base/map.h"
#include "cm/heap.h"
#include "stones/ready/field.h"

enum {
    MAX_KEY_FIELDS = 16
};

typedef struct key_fields {
    field at[MAX_KEY_FIELDS];
    size_t count;
} key_fields;

typedef CM_ARRAY(char) key_buffer;

/* `list` names one field or several; NULL and an empty value name none. */
cairn_status key_fields_find(const cairn_type *type, const outline *list, key_fields *found);
/* The key is valid until the buffer is next used. */
cairn_status key_of(const key_fields *fields, const void *record, key_buffer *buffer,
                    ffs_span *key);
/* Whether bytes that are not trusted are a key of these fields. */
bool key_is_valid(const key_fields *fields, ffs_span key);
/* Gives a field the value of one part of a key, to which a string then points. */
cairn_status key_store(ffs_span key, size_t part, const field *to, void *record);

/* The start of each entry of a table. */
typedef struct keyed {
    ffs_span key;
    uint64_t hash;
    struct keyed *next; /* with the same hash */
} keyed;

typedef struct key_table {
    cm_heap *heap;
    size_t entry_size;
    cm_map by_hash;
    size_t bytes; /* that its entries take, about */
} key_table;

/* Finds the entry, or else adds one of zeros and sets `*added`. NULL if there is no memory. */
void *key_table_enter(key_table *table, ffs_span key, bool *added);
void key_table_remove(key_table *table, keyed *entry);
/* Removes what is left, which must own nothing. */
void key_table_clear(key_table *table);

#endif
