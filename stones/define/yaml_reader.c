/* Makes an outline of libyaml's events. */
#include "stones/define/yaml_text.h"

#include "cm/base/map.h"

#include <string.h>

/* How much has been read, with every alias written out. */
typedef struct weight {
    size_t parts, bytes;
} weight;

typedef struct anchor {
    outline item;
    weight weight;
    size_t height; /* the levels of lists and maps in it */
} anchor;

typedef struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    yaml_text text;
    cm_arena *arena;
    CM_ARRAY(outline) open; /* the items so far of each list and map that has not ended */
    cm_map anchors;
    weight read, aliased;
    size_t depth, deepest;
} reader;

static cairn_status read_item(reader *r, outline *item);

static cairn_status advance(reader *r)
{
    yaml_event_delete(&r->event);
    if (!yaml_parser_parse(&r->parser, &r->event))
        return yaml_text_explain(&r->text, &r->parser);
    return CAIRN_OK;
}

static cairn_status reach(reader *r, size_t depth, const outline_place *at)
{
    r->deepest = CM_MAX(r->deepest, depth);
    if (depth <= OUTLINE_MAX_DEPTH)
        return CAIRN_OK;
    outline_error(at, "lists and maps nest more than %d deep", OUTLINE_MAX_DEPTH);
    return CAIRN_LIMIT;
}

static cairn_status check_tag(const yaml_char_t *tag, const outline_place *at)
{
    static const char *const harmless[] = {YAML_STR_TAG,  YAML_INT_TAG, YAML_FLOAT_TAG,
                                           YAML_BOOL_TAG, YAML_SEQ_TAG, YAML_MAP_TAG};

    for (size_t i = 0; tag && i < CM_COUNT(harmless); i++) {
        if (strcmp((const char *)tag, harmless[i]) == 0)
            return CAIRN_OK;
    }
    if (tag)
        return outline_fail(at, "YAML takes \"!\" as the start of a tag, and this one means "
                                "nothing here; put a text that starts with \"!\" in quotes");
    return CAIRN_OK;
}

static bool is_bare(const yaml_event_t *event, const char *text)
{
    return event->type == YAML_SCALAR_EVENT && event->data.scalar.plain_implicit &&
           strcmp((const char *)event->data.scalar.value, text) == 0;
}

static cairn_status read_scalar(reader *r, outline *item)
{
    size_t length = r->event.data.scalar.length;

    CM_TRY(check_tag(r->event.data.scalar.tag, &item->at));
    if (!(item->text = cm_arena_text(r->arena, (const char *)r->event.data.scalar.value, length)))
        return cm_fail_memory();
    if (strlen(item->text) < length)
        return outline_fail(&item->at, "a text cannot hold a NUL");
    r->read.bytes += length;
    return yaml_text_scalar(&r->text, &r->event, item);
}

static cairn_status read_alias(reader *r, outline *item)
{
    const char *name = (const char *)r->event.data.alias.anchor;
    const anchor *found = cm_map_get_name(&r->anchors, name);

    if (!found)
        return outline_fail(&item->at,
                            "no anchor &%.63s is complete before this alias; put a text that "
                            "starts with \"*\" in quotes",
                            name);
    CM_TRY(reach(r, r->depth + found->height, &item->at));
    r->read.parts += found->weight.parts;
    r->read.bytes += found->weight.bytes;
    r->aliased.parts += found->weight.parts;
    r->aliased.bytes += found->weight.bytes;
    if (r->aliased.parts > OUTLINE_MAX_ALIASED_PARTS ||
        r->aliased.bytes > OUTLINE_MAX_ALIASED_BYTES) {
        outline_error(&item->at, "aliases stand for more than %d items or %d MiB in all",
                      OUTLINE_MAX_ALIASED_PARTS, OUTLINE_MAX_ALIASED_BYTES >> 20);
        return CAIRN_LIMIT;
    }
    *item = found->item;
    return CAIRN_OK;
}

static cairn_status read_value(reader *r, outline *item)
{
    bool null = is_bare(&r->event, "~") || is_bare(&r->event, "null") ||
                is_bare(&r->event, "Null") || is_bare(&r->event, "NULL");

    CM_TRY(read_item(r, item));
    if (null)
        item->text = "";
    return CAIRN_OK;
}

static cairn_status read_list(reader *r)
{
    outline item;

    while (r->event.type != YAML_SEQUENCE_END_EVENT) {
        CM_TRY(read_value(r, &item));
        CM_TRY(CM_PUSH(&r->open, item));
    }
    return CAIRN_OK;
}

/* `keys` has the line of each key so far. */
static cairn_status read_pair(reader *r, cm_map *keys, outline *item)
{
    outline key;

    CM_TRY(read_item(r, &key));
    if (key.form != OUTLINE_TEXT)
        return outline_fail(&key.at, "a key must be text, not a list or a map");

    size_t earlier = (uintptr_t)cm_map_get_name(keys, key.text);

    if (earlier)
        return outline_fail(&key.at, "\"%.63s\" is here twice; the first is on line %zu", key.text,
                            earlier);
    CM_TRY(cm_map_put_name(keys, key.text, CM_AS_POINTER(key.at.line)));
    CM_TRY(read_value(r, item));
    item->key = key.text;
    item->key_at = key.at;
    return yaml_text_check_key(item);
}

/* The map's own keys come before merged ones, and those of earlier maps before later. */
static cairn_status merge(reader *r, cm_map *keys, const outline *maps)
{
    for (size_t m = 0; m < outline_length(maps); m++) {
        const outline *map = outline_at(maps, m);

        if (map->form != OUTLINE_MAP)
            return outline_fail(&maps->key_at,
                                "\"<<\" takes a map or a list of maps, as in \"<<: *name\"");
        for (size_t i = 0; i < map->count; i++) {
            if (cm_map_get_name(keys, map->items[i].key))
                continue;
            CM_TRY(cm_map_put_name(keys, map->items[i].key, CM_AS_POINTER(1)));
            CM_TRY(CM_PUSH(&r->open, map->items[i]));
        }
    }
    return CAIRN_OK;
}

static cairn_status read_pairs(reader *r, cm_map *keys)
{
    outline item, merged = {.text = ""};

    while (r->event.type != YAML_MAPPING_END_EVENT) {
        bool merges = is_bare(&r->event, "<<");

        CM_TRY(read_pair(r, keys, merges ? &merged : &item));
        if (!merges)
            CM_TRY(CM_PUSH(&r->open, item));
    }
    return merge(r, keys, &merged);
}

static cairn_status read_collection(reader *r, outline *item)
{
    bool map = r->event.type == YAML_MAPPING_START_EVENT;
    size_t first = r->open.count;
    cm_map keys = {0};

    CM_TRY(check_tag(map ? r->event.data.mapping_start.tag : r->event.data.sequence_start.tag,
                     &item->at));
    CM_TRY(reach(r, ++r->depth, &item->at));
    CM_TRY(advance(r));

    cairn_status status = map ? read_pairs(r, &keys) : read_list(r);

    cm_map_free(&keys);
    CM_TRY(status);
    r->depth--;
    item->form = map ? OUTLINE_MAP : OUTLINE_LIST;
    item->count = r->open.count - first;
    r->open.count = first;
    if (item->count == 0)
        return CAIRN_OK;
    if (!(item->items = cm_arena_take(r->arena, item->count * sizeof *item)))
        return cm_fail_memory();
    memcpy(item->items, &r->open.at[first], item->count * sizeof *item);
    return CAIRN_OK;
}

static const char *anchor_of(const yaml_event_t *event)
{
    return (
        const char *)(event->type == YAML_SCALAR_EVENT           ? event->data.scalar.anchor
                      : event->type == YAML_MAPPING_START_EVENT  ? event->data.mapping_start.anchor
                      : event->type == YAML_SEQUENCE_START_EVENT ? event->data.sequence_start.anchor
                                                                 : NULL);
}

static cairn_status read_content(reader *r, outline *item)
{
    *item = (outline){.text = "", .at = yaml_text_seek(&r->text, r->event.start_mark)};
    r->read.parts++;
    if (r->event.type == YAML_SCALAR_EVENT)
        return read_scalar(r, item);
    return r->event.type == YAML_ALIAS_EVENT ? read_alias(r, item) : read_collection(r, item);
}

static cairn_status read_anchored(reader *r, const char *name, outline *item)
{
    anchor *kept = cm_arena_take(r->arena, sizeof *kept);
    weight before = r->read;
    size_t deepest = r->deepest;

    if (!kept || !(name = cm_arena_text(r->arena, name, strlen(name))))
        return cm_fail_memory();
    r->deepest = r->depth;
    CM_TRY(read_content(r, item));
    *kept = (anchor){
        *item, {r->read.parts - before.parts, r->read.bytes - before.bytes}, r->deepest - r->depth};
    r->deepest = CM_MAX(r->deepest, deepest);
    return cm_map_put_name(&r->anchors, name, kept);
}

/* Reads the item that starts with the current event, and moves on to the event after it. */
static cairn_status read_item(reader *r, outline *item)
{
    const char *name = anchor_of(&r->event);

    CM_TRY(name ? read_anchored(r, name, item) : read_content(r, item));
    return advance(r);
}

static cairn_status read_stream(reader *r, outline *root)
{
    bool found = false;

    *root = (outline){.text = "", .at = r->text.at};
    CM_TRY(advance(r));
    CM_TRY(advance(r));
    while (r->event.type == YAML_DOCUMENT_START_EVENT) {
        outline_place start = yaml_text_seek(&r->text, r->event.start_mark);
        outline document;

        CM_TRY(advance(r));
        CM_TRY(read_value(r, &document));
        CM_TRY(advance(r));
        if (document.form == OUTLINE_TEXT && !document.text[0])
            continue;
        if (found)
            return outline_fail(&start,
                                "a second YAML document starts here, and there can be only one");
        *root = document;
        found = true;
    }
    return CAIRN_OK;
}

cairn_status outline_parse(const char *text, size_t size, const char *name, cm_arena *arena,
                           outline *root)
{
    reader r = {.arena = arena};

    CM_TRY(yaml_text_open(&r.text, text, size, name, arena));
    if (!yaml_parser_initialize(&r.parser))
        return cm_fail_memory();
    yaml_parser_set_encoding(&r.parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&r.parser, (const yaml_char_t *)r.text.start, r.text.size);

    cairn_status status = read_stream(&r, root);

    yaml_event_delete(&r.event);
    yaml_parser_delete(&r.parser);
    cm_map_free(&r.anchors);
    free(r.open.at);
    return status;
}
