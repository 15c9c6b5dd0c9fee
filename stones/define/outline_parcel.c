/* Outlines in parcels. A file's name is sent only where it differs from the one before. */
#include "stones/define/outline.h"

#include <string.h>

enum {
    NO_FILE,
    SAME_FILE,
    OTHER_FILE,
};

static void put_place(parcel *out, const outline_place *at, const char **file)
{
    if (!at->file) {
        parcel_put_number(out, NO_FILE);
        return;
    }

    bool same = *file && strcmp(at->file, *file) == 0;

    parcel_put_number(out, same ? SAME_FILE : OTHER_FILE);
    if (!same)
        parcel_put_text(out, *file = at->file);
    parcel_put_number(out, (uint64_t)at->line << 32 | at->column);
}

static void put(parcel *out, const outline *item, const char **file)
{
    parcel_put_number(out, (uint64_t)item->form << 1 | item->folded);
    parcel_put_text(out, item->key);
    put_place(out, &item->key_at, file);
    put_place(out, &item->at, file);
    if (item->form == OUTLINE_TEXT) {
        parcel_put_text(out, item->text);
        return;
    }
    parcel_put_number(out, item->count);
    for (size_t i = 0; i < item->count; i++)
        put(out, &item->items[i], file);
}

void outline_put(parcel *out, const outline *item)
{
    const char *file = NULL;

    put(out, item, &file);
}

typedef struct taker {
    parcel *in;
    cm_arena *arena;
    const char *file;
} taker;

static bool require(taker *t, bool sound)
{
    if (t->in->fault.status != CAIRN_OK)
        return false;
    return sound || parcel_keep(t->in, cm_fail(CAIRN_INVALID, "a definition arrived damaged"));
}

static const char *take_text(taker *t)
{
    const char *text = parcel_take_text(t->in);

    if (text && !(text = cm_arena_text(t->arena, text, strlen(text))))
        parcel_keep(t->in, cm_fail_memory());
    return text;
}

static outline_place take_place(taker *t)
{
    uint64_t file = parcel_take_number(t->in);

    if (file == NO_FILE)
        return (outline_place){0};
    if (file == OTHER_FILE)
        t->file = take_text(t);

    uint64_t place = parcel_take_number(t->in);

    return (outline_place){t->file, (uint32_t)(place >> 32), (uint32_t)place, NULL};
}

static void take(taker *t, outline *item, size_t depth)
{
    uint64_t form = parcel_take_number(t->in);

    *item = (outline){.key = take_text(t), .text = "", .folded = form & 1};
    item->key_at = take_place(t);
    item->at = take_place(t);
    /* A plan puts a few levels of its own around a definition. */
    if (!require(t, form >> 1 <= OUTLINE_MAP && depth <= 2 * (size_t)OUTLINE_MAX_DEPTH))
        return;
    item->form = (outline_form)(form >> 1);
    if (item->form == OUTLINE_TEXT) {
        item->text = take_text(t);
        require(t, item->text);
        return;
    }
    for (size_t left = parcel_take_count(t->in); left > 0; left--) {
        outline *child = outline_add(item, NULL, t->arena);

        if (!parcel_keep(t->in, child ? CAIRN_OK : CAIRN_NO_MEMORY) || !child)
            return;
        take(t, child, depth + 1);
        require(t, child->key || item->form == OUTLINE_LIST);
    }
}

void outline_take(parcel *in, cm_arena *arena, outline *item)
{
    take(&(taker){.in = in, .arena = arena}, item, 0);
    if (in->fault.status != CAIRN_OK)
        *item = (outline){.text = ""};
}
