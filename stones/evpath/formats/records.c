/* Walks over a record of the program's: to free what it leads to, or to print it. */
#include "stones/evpath/formats/formats.h"

#include <cairn/values.h>

#include <search.h>
#include <stdio.h>

typedef struct harvest {
    const void *root;
    void *blocks;                  /* a tree of them, since several pointers may lead to one */
    EV_ARRAY(cairn_value) targets; /* yet to be walked; a list may be longer than any stack */
} harvest;

static int compare(const void *a, const void *b)
{
    return (uintptr_t)a < (uintptr_t)b ? -1 : a != b;
}

/* Returns whether it is new. */
static bool reap(harvest *all, const void *block)
{
    return block && block != all->root && !tfind(block, &all->blocks, compare) &&
           tsearch(block, &all->blocks, compare);
}

static void gather(harvest *all, const cairn_value *value)
{
    cairn_value part;
    size_t count;

    if (value->rank) {
        count = value->pointer || value->kind == CAIRN_STRING || value->kind == CAIRN_RECORD
                    ? cairn_value_extent(value, 0)
                    : 0;
        for (size_t i = 0; i < count && cairn_value_element(value, i, &part) == CAIRN_OK; i++)
            gather(all, &part);
    } else if (value->pointer) {
        if (reap(all, value->address) && cairn_value_follow(value, &part) == CAIRN_OK)
            (void)EV_PUSH(&all->targets, part);
    } else if (value->kind == CAIRN_STRING) {
        reap(all, *(char *const *)value->address);
    } else if (value->kind == CAIRN_RECORD) {
        const cairn_field *fields = cairn_type_fields(value->type, &count);

        for (size_t i = 0; i < count && cairn_value_field(value, i, &part) == CAIRN_OK; i++) {
            if (part.rank && cairn_field_shape(value->type, &fields[i])->dimensions[0].indirect &&
                !reap(all, part.address))
                continue;
            gather(all, &part);
        }
    }
}

void ev_free_elements(const cairn_type *type, void *record)
{
    harvest all = {.root = record};
    cairn_value next = cairn_value_of(type, record);

    for (gather(&all, &next); all.targets.count; gather(&all, &next))
        next = all.targets.at[--all.targets.count];
    tdestroy(all.blocks, free);
    free(all.targets.at);
}

void FMfree_var_rec_elements(FMFormat format, void *record)
{
    if (format && record)
        ev_free_elements(format->type, record);
}

enum {
    DEEPEST_PRINTED = 64 /* which also ends a cycle */
};

typedef struct printer {
    FILE *file;
    long room;
} printer;

static void put(printer *out, const char *text, size_t size)
{
    if (out->room > 0 && size > 0)
        out->room -= (long)fwrite(text, 1, size, out->file);
}

static void put_text(printer *out, const char *text)
{
    put(out, text, strlen(text));
}

static void print(printer *out, const cairn_value *value, int depth)
{
    char number[CAIRN_NUMBER_JSON];
    const char *text;
    cairn_value part;
    size_t count;

    if (depth == DEEPEST_PRINTED || out->room <= 0) {
        put_text(out, "...");
    } else if (value->rank) {
        put_text(out, "[");
        for (size_t i = 0; out->room > 0 && cairn_value_element(value, i, &part) == CAIRN_OK; i++) {
            put_text(out, i ? ", " : "");
            print(out, &part, depth + 1);
        }
        put_text(out, "]");
    } else if (value->pointer) {
        if (cairn_value_follow(value, &part) == CAIRN_OK)
            print(out, &part, depth + 1);
        else
            put_text(out, "NULL");
    } else if (value->kind == CAIRN_RECORD) {
        const cairn_field *fields = cairn_type_fields(value->type, &count);

        put_text(out, "{");
        for (size_t i = 0; i < count && cairn_value_field(value, i, &part) == CAIRN_OK; i++) {
            put_text(out, i ? ", " : "");
            put_text(out, fields[i].name);
            put_text(out, " = ");
            print(out, &part, depth + 1);
        }
        put_text(out, "}");
    } else if (value->kind == CAIRN_STRING) {
        text = *(const char *const *)value->address;
        put_text(out, text ? "\"" : "NULL");
        put_text(out, text ? text : "");
        put_text(out, text ? "\"" : "");
    } else {
        cairn_kind kind = value->kind == CAIRN_ENUM   ? cairn_type_kind(value->type)
                          : value->kind == CAIRN_CHAR ? CAIRN_INT8
                                                      : value->kind;

        put(out, number, cairn_number_json(kind, value->address, number));
    }
}

int FMfdump_data(void *file, FMFormat format, void *record, int limit)
{
    printer out = {file, limit < 0 ? INT32_MAX : limit};
    cairn_value whole = cairn_value_of(format->type, record);

    print(&out, &whole, 0);
    fputc('\n', file);
    return out.room > 0;
}

int FMdump_data(FMFormat format, void *record, int limit)
{
    return FMfdump_data(stdout, format, record, limit);
}
