/* Outlines: trees of maps, lists and texts, as YAML gives them, that know where each part was
 * written. Their memory is an arena's. */
#ifndef STONES_OUTLINE_H
#define STONES_OUTLINE_H

#include "cm/base/arena.h"
#include "stones/define/parcel.h"

enum {
    OUTLINE_MAX_SIZE = 16 << 20, /* bytes of YAML */
    OUTLINE_MAX_DEPTH = 32,
    /* What all the aliases of a text may stand for. */
    OUTLINE_MAX_ALIASED_PARTS = 1 << 20,
    OUTLINE_MAX_ALIASED_BYTES = 64 << 20,
};

typedef enum outline_form {
    OUTLINE_TEXT, /* an empty value, and YAML's null, are the text "" */
    OUTLINE_LIST,
    OUTLINE_MAP,
} outline_form;

typedef struct outline_place {
    const char *file;
    uint32_t line, column; /* from 1; of a text, those of its first character; 0 if unknown */
    const char *shown;     /* the file's text from that line on, or NULL; copies do not have it */
} outline_place;

typedef struct outline {
    outline_form form;
    const char *key; /* NULL unless it is in a map */
    const char *text;
    size_t count;
    struct outline *items;
    size_t room; /* for items, if outline_add has made them its own; otherwise 0 */
    outline_place key_at, at;
    bool folded; /* YAML has joined the text's lines, so it is not fit to be code */
} outline;

/* `name` is for messages. An alias shares the items of its anchor, so change only a copy. */
cairn_status outline_parse(const char *text, size_t size, const char *name, cm_arena *arena,
                           outline *root);
cairn_status outline_copy(const outline *from, cm_arena *arena, outline *to);
/* Places, and the order of a map's keys, do not count. */
bool outline_equal(const outline *a, const outline *b);
void outline_put(parcel *out, const outline *item);
void outline_take(parcel *in, cm_arena *arena, outline *item);

/* Adds an empty text to a list, or under `key` to a map, where it replaces what was there. The
 * other items may move. NULL if there is no memory. */
outline *outline_add(outline *parent, const char *key, cm_arena *arena);
/* NULL if there is no such key, or `map` is NULL or no map. */
const outline *outline_get(const outline *map, const char *key);

/* Sets the error "file:line:column: error: ...", with the line and a caret if they are known. */
void outline_error(const outline_place *at, const char *format, ...) CM_PRINTF(2, 3);
#define outline_fail(...) (outline_error(__VA_ARGS__), CAIRN_INVALID)

/* Where a list is wanted, one text will do for a list of it. Both take NULL as an empty list. */
size_t outline_length(const outline *list);
const outline *outline_at(const outline *list, size_t index);

/* These leave `*value` alone if `item` is NULL. Their errors point at the item. */
cairn_status outline_text(const outline *item, const char **value);
cairn_status outline_count(const outline *item, uint64_t *value);
cairn_status outline_flag(const outline *item, bool *value);
/* With the units of settings; a bare number is seconds, and "forever" is INFINITY. */
cairn_status outline_seconds(const outline *item, double *value);
/* `choices` is such as "refuse|append|replace", and the value is an index. */
cairn_status outline_choice(const outline *item, const char *choices, size_t *value);
/* Checks settings, which are text or a map or NULL, and gives them as text that follows `before`.
 */
cairn_status outline_settings(const outline *settings, const char *before, cm_arena *arena,
                              const char **text);

#endif
