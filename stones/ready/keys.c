#include "stones/ready/keys.h"

#include "ffs/hash.h"

#include <math.h>
#include <stdio.h>

/* Each part of a key is one of these letters, and then its value. */
enum {
    POSITIVE = '+', /* and 8 bytes */
    NEGATIVE = '-',
    DOUBLE = 'd',
    WIDE = 'w', /* a long double that no double equals, as text */
    TEXT = 't', /* and characters, with their NUL */
    NO_TEXT = '0',
};

enum {
    NUMBER_SIZE = 1 + 8,
    MAP_BYTES_PER_ENTRY = 3 * sizeof(cm_map_entry),
    KEPT_CAPACITY = 4096, /* of a table's map, once that is empty */
};

cairn_status key_fields_find(const cairn_type *type, const outline *list, key_fields *found)
{
    found->count = list && list->form == OUTLINE_TEXT && !*list->text ? 0 : outline_length(list);
    if (list && list->form == OUTLINE_MAP)
        return outline_fail(&list->at, "a key is a field, or a list of them");
    if (list && found->count > MAX_KEY_FIELDS)
        return outline_fail(&list->at, "a key has at most %d fields", MAX_KEY_FIELDS);
    for (size_t i = 0; i < found->count; i++) {
        const outline *item = outline_at(list, i);
        const char *path = "";

        CM_TRY(outline_text(item, &path));
        CM_TRY(field_find(type, path, &item->at, &found->at[i]));
    }
    return CAIRN_OK;
}

static cairn_status add_text(key_buffer *buffer, char letter, ffs_span text)
{
    CM_TRY(CM_RESERVE(buffer, text.size + 2));
    buffer->at[buffer->count++] = letter;
    if (text.size)
        memcpy(buffer->at + buffer->count, text.data, text.size);
    buffer->count += text.size;
    buffer->at[buffer->count++] = '\0';
    return CAIRN_OK;
}

static cairn_status add_word(key_buffer *buffer, char letter, const void *word)
{
    CM_TRY(CM_RESERVE(buffer, NUMBER_SIZE));
    buffer->at[buffer->count] = letter;
    memcpy(buffer->at + buffer->count + 1, word, NUMBER_SIZE - 1);
    buffer->count += NUMBER_SIZE;
    return CAIRN_OK;
}

static cairn_status add_number(key_buffer *buffer, ffs_number number)
{
    char text[FFS_NUMBER_TEXT];

    if (!number.integer && isnan(number.real))
        return add_word(buffer, DOUBLE, &(double){NAN});
    if (number.integer || ffs_make_integer(&number))
        return add_word(buffer, number.negative ? NEGATIVE : POSITIVE, &number.magnitude);
    if ((double)number.real == number.real)
        return add_word(buffer, DOUBLE, &(double){(double)number.real});
    snprintf(text, sizeof text, "%La", number.real);
    return add_text(buffer, WIDE, (ffs_span){text, strlen(text)});
}

cairn_status key_of(const key_fields *fields, const void *record, key_buffer *buffer, ffs_span *key)
{
    buffer->count = 0;
    for (const field *next = fields->at; next < fields->at + fields->count; next++) {
        if (field_is_text(next)) {
            ffs_span text = field_text(next, record);

            CM_TRY(add_text(buffer, text.data ? TEXT : NO_TEXT, text));
        } else {
            CM_TRY(add_number(buffer, field_number(next, record)));
        }
    }
    *key = (ffs_span){buffer->at ? buffer->at : "", buffer->count};
    return CAIRN_OK;
}

/* More than `most` if the part does not end by then. */
static size_t part_size(const char *part, size_t most)
{
    bool is_word = *part == POSITIVE || *part == NEGATIVE || *part == DOUBLE;

    return is_word ? NUMBER_SIZE : strnlen(part + 1, most - 1) + 2;
}

bool key_is_valid(const key_fields *fields, ffs_span key)
{
    const char *bytes = key.data;
    size_t at = 0;

    for (size_t i = 0; i < fields->count; i++) {
        if (at >= key.size ||
            field_is_text(&fields->at[i]) != (bytes[at] == TEXT || bytes[at] == NO_TEXT))
            return false;
        at += part_size(bytes + at, key.size - at);
    }
    return at == key.size;
}

static ffs_number number_in(const char *part)
{
    ffs_number whole = {.integer = true, .negative = *part == NEGATIVE};
    double real;

    if (*part == DOUBLE)
        return memcpy(&real, part + 1, sizeof real), (ffs_number){.real = real};
    if (*part == POSITIVE || *part == NEGATIVE)
        return memcpy(&whole.magnitude, part + 1, sizeof whole.magnitude), whole;
    return (ffs_number){.real = strtold(part + 1, NULL)};
}

cairn_status key_store(ffs_span key, size_t part, const field *to, void *record)
{
    const char *at = key.data, *end = at + key.size;

    while (part--)
        at += part_size(at, (size_t)(end - at));
    if (field_is_text(to))
        return field_set_text(to, record, *at == TEXT ? at + 1 : NULL);
    return field_set_number(to, record, number_in(at));
}

static size_t footprint(const key_table *table, ffs_span key)
{
    return table->entry_size + key.size + MAP_BYTES_PER_ENTRY;
}

void *key_table_enter(key_table *table, ffs_span key, bool *added)
{
    uint64_t hash = ffs_hash(key.data, key.size);
    keyed *first = cm_map_get(&table->by_hash, hash), *entry = first;

    while (entry &&
           (entry->key.size != key.size || memcmp(entry->key.data, key.data, key.size) != 0))
        entry = entry->next;
    *added = !entry;
    if (entry)
        return entry;
    entry = cm_heap_alloc(table->heap, table->entry_size + key.size);
    if (!entry || cm_map_put(&table->by_hash, hash, entry) != CAIRN_OK) {
        free(entry);
        return NULL;
    }

    char *bytes = (char *)memset(entry, 0, table->entry_size) + table->entry_size;

    *entry = (keyed){{memcpy(bytes, key.data, key.size), key.size}, hash, first};
    table->bytes += footprint(table, key);
    return entry;
}

static void free_entry(key_table *table, keyed *entry)
{
    table->bytes -= footprint(table, entry->key);
    cm_heap_free(table->heap, entry, table->entry_size + entry->key.size);
}

void key_table_remove(key_table *table, keyed *entry)
{
    keyed *first = cm_map_remove(&table->by_hash, entry->hash), **link = &first;

    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;

    /* The map has just given up an entry, so it need not grow for this one. */
    if (first)
        (void)cm_map_put(&table->by_hash, entry->hash, first);
    free_entry(table, entry);
    if (!table->by_hash.count && table->by_hash.capacity > KEPT_CAPACITY)
        cm_map_free(&table->by_hash);
}

void key_table_clear(key_table *table)
{
    size_t cursor = 0;

    for (keyed *entry; (entry = cm_map_next(&table->by_hash, &cursor));) {
        for (keyed *next; entry; entry = next) {
            next = entry->next;
            free_entry(table, entry);
        }
    }
    cm_map_free(&table->by_hash);
}
