#include "stones/define/outline.h"

#include "cm/base/map.h"

#include <string.h>

enum {
    FEW_KEYS = 16, /* are searched faster than they are hashed */
};

/* Neighbours are nearly always from one file, whose name is then kept or sent once. */
typedef struct copier {
    cm_arena *arena;
    const char *file;
} copier;

static bool same_text(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

static cairn_status keep_text(cm_arena *arena, const char **text)
{
    if (*text && !(*text = **text ? cm_arena_text(arena, *text, strlen(*text)) : ""))
        return cm_fail_memory();
    return CAIRN_OK;
}

static cairn_status keep_place(copier *c, outline_place *at)
{
    at->shown = NULL;
    if (!at->file)
        return CAIRN_OK;
    if (!same_text(at->file, c->file)) {
        c->file = at->file;
        CM_TRY(keep_text(c->arena, &c->file));
    }
    at->file = c->file;
    return CAIRN_OK;
}

/* Gives `parent` an array of its own, with the items that it had. */
static cairn_status move_items(outline *parent, size_t room, cm_arena *arena)
{
    outline *items = cm_arena_take(arena, room * sizeof *items);

    if (!items)
        return cm_fail_memory();
    if (parent->items)
        memcpy(items, parent->items, parent->count * sizeof *items);
    parent->items = items;
    parent->room = room;
    return CAIRN_OK;
}

static cairn_status keep(copier *c, outline *item)
{
    CM_TRY(keep_text(c->arena, &item->key));
    CM_TRY(keep_text(c->arena, &item->text));
    CM_TRY(keep_place(c, &item->key_at));
    CM_TRY(keep_place(c, &item->at));
    if (item->count == 0) {
        item->items = NULL;
        item->room = 0;
        return CAIRN_OK;
    }
    CM_TRY(move_items(item, item->count, c->arena));
    for (size_t i = 0; i < item->count; i++)
        CM_TRY(keep(c, &item->items[i]));
    return CAIRN_OK;
}

cairn_status outline_copy(const outline *from, cm_arena *arena, outline *to)
{
    outline copy = *from;

    CM_TRY(keep(&(copier){.arena = arena}, &copy));
    *to = copy;
    return CAIRN_OK;
}

static bool maps_equal(const outline *a, const outline *b)
{
    cm_map keys = {0};
    bool hashed = b->count > FEW_KEYS, equal = true;

    for (size_t i = 0; hashed && i < b->count; i++)
        hashed = cm_map_put_name(&keys, b->items[i].key, &b->items[i]) == CAIRN_OK;
    for (size_t i = 0; equal && i < a->count; i++) {
        const char *key = a->items[i].key;

        equal =
            outline_equal(&a->items[i], hashed ? cm_map_get_name(&keys, key) : outline_get(b, key));
    }
    cm_map_free(&keys);
    return equal;
}

bool outline_equal(const outline *a, const outline *b)
{
    if (!a || !b)
        return a == b;
    if (a->form != b->form || a->count != b->count)
        return false;
    if (a->form == OUTLINE_TEXT)
        return same_text(a->text, b->text);
    if (a->form == OUTLINE_MAP)
        return maps_equal(a, b);
    for (size_t i = 0; i < a->count; i++) {
        if (!outline_equal(&a->items[i], &b->items[i]))
            return false;
    }
    return true;
}

outline *outline_add(outline *parent, const char *key, cm_arena *arena)
{
    const outline *old = key ? outline_get(parent, key) : NULL;
    size_t index = old ? (size_t)(old - parent->items) : parent->count;
    bool fits = parent->items && index < parent->room;

    if (keep_text(arena, &key) != CAIRN_OK ||
        (!fits && move_items(parent, 2 * parent->count + 1, arena) != CAIRN_OK))
        return NULL;
    parent->count += !old;
    parent->items[index] = (outline){.key = key, .text = ""};
    return &parent->items[index];
}

const outline *outline_get(const outline *map, const char *key)
{
    for (size_t i = 0; map && map->form == OUTLINE_MAP && i < map->count; i++) {
        if (strcmp(map->items[i].key, key) == 0)
            return &map->items[i];
    }
    return NULL;
}

size_t outline_length(const outline *list)
{
    if (!list)
        return 0;
    if (list->form == OUTLINE_LIST)
        return list->count;
    return list->form == OUTLINE_MAP || list->text[0];
}

const outline *outline_at(const outline *list, size_t index)
{
    if (index >= outline_length(list))
        return NULL;
    return list->form == OUTLINE_LIST ? &list->items[index] : list;
}
