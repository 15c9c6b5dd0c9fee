/* Files of derivations: YAML with `types` and `derivations`, as doc/derivations.md describes. */
#include "cm/base/spelling.h"
#include "flexpath/derive/deployer.h"
#include "flexpath/derive/text.h"
#include "stones/overlay/plan/parts.h"

#include <cairn/schema.h>

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

#define KINDS                                                                                      \
    "int8|int16|int32|int64|uint8|uint16|uint32|uint64|float32|float64|long double|complex64|"     \
    "complex128|float|double"
#define KEYS                                                                                       \
    "from|with|where|snippet|function|kind|type|output|transpose|whole|by_block|place|unchecked"

typedef struct reader {
    const char *path;
    char *text;
    bool has_derivations; /* it is YAML with that key */
    cm_arena arena;
    cairn_schema *types;
    const outline *listed;
    CM_ARRAY(fp_recipe *) recipes;
} reader;

/* Says where this thread's last error comes from. */
static cairn_status blame(const outline *item, cairn_status status)
{
    if (status != CAIRN_OK)
        cm_set_error("%s:%u:%u: error: %s", item->key_at.file, item->key_at.line,
                     item->key_at.column, cairn_last_error());
    return status;
}

static cairn_status check_keys(const outline *map, const char *what, const char *keys)
{
    uint64_t index;
    cm_guess guess;

    if (map->form != OUTLINE_MAP)
        return outline_fail(&map->at, "%s is a map, with the keys %s", what, keys);
    for (const outline *item = map->items; item < map->items + map->count; item++) {
        if (strncmp(item->key, "x-", 2) == 0)
            continue;
        if (!cm_parse_choice(keys, item->key, &index, &guess) || strpbrk(item->key, CAPITALS))
            return outline_fail(&item->key_at, "%s has no key \"%.63s\"%s", what, item->key,
                                cm_guess_hint(&guess, guess.hint));
    }
    return CAIRN_OK;
}

static cairn_status read_code(const outline *item, const char **text)
{
    CM_TRY(outline_text(item, text));
    return item ? plan_need_lines(item) : CAIRN_OK;
}

/* A list of names becomes one text. */
static cairn_status read_with(reader *self, const outline *list, const char **with)
{
    size_t size = 1;
    const char *name;

    for (size_t i = 0; i < outline_length(list); i++) {
        CM_TRY(outline_text(outline_at(list, i), &name));
        size += strlen(name) + 1;
    }

    char *end = cm_arena_take(&self->arena, size);

    if (!end)
        return cm_fail_memory();
    *with = end;
    *end = '\0';
    for (size_t i = 0; i < outline_length(list); i++)
        end = stpcpy(stpcpy(end, i ? "," : ""), outline_at(list, i)->text);
    return CAIRN_OK;
}

static cairn_status read_type(const reader *self, const outline *item, const cairn_type **type)
{
    const char *name = NULL;

    CM_TRY(outline_text(item, &name));
    if (name && !self->types)
        return outline_fail(&item->at, "\"%.63s\" must be declared under \"types\"", name);
    return name ? blame(item, cairn_schema_find(self->types, name, type)) : CAIRN_OK;
}

/* The last two of KINDS are C's names. */
static cairn_kind kind_at(size_t index)
{
    size_t kind = CAIRN_INT8 + index;

    return (cairn_kind)(kind <= CAIRN_COMPLEX128 ? kind
                                                 : CAIRN_FLOAT32 + kind - CAIRN_COMPLEX128 - 1);
}

static cairn_status read_derivation(reader *self, const outline *item, cairn_derivation *does)
{
    size_t kind = 0, place = CAIRN_CHEAPEST;

    CM_TRY(check_keys(item, "a derivation", KEYS));
    CM_TRY(outline_text(outline_get(item, "from"), &does->from));
    CM_TRY(read_with(self, outline_get(item, "with"), &does->with));
    CM_TRY(read_code(outline_get(item, "where"), &does->where));
    CM_TRY(read_code(outline_get(item, "snippet"), &does->snippet));
    CM_TRY(outline_text(outline_get(item, "function"), &does->function));
    CM_TRY(outline_choice(outline_get(item, "kind"), KINDS, &kind));
    CM_TRY(read_type(self, outline_get(item, "type"), &does->type));
    CM_TRY(read_type(self, outline_get(item, "output"), &does->output));
    CM_TRY(outline_flag(outline_get(item, "transpose"), &does->transpose));
    CM_TRY(outline_flag(outline_get(item, "whole"), &does->whole));
    CM_TRY(outline_flag(outline_get(item, "by_block"), &does->by_block));
    CM_TRY(outline_flag(outline_get(item, "unchecked"), &does->unchecked));
    CM_TRY(outline_choice(outline_get(item, "place"), "cheapest|publisher|subscriber", &place));
    does->kind = outline_get(item, "kind") ? kind_at(kind) : 0;
    does->place = (cairn_place)place;
    return CAIRN_OK;
}

static cairn_status read_file(reader *self)
{
    const char *declarations = NULL;
    outline root;
    size_t size;

    CM_TRY(plan_read_file(self->path, OUTLINE_MAX_SIZE, &self->text, &size));
    CM_TRY(outline_parse(self->text, size, self->path, &self->arena, &root));
    self->has_derivations = root.form == OUTLINE_MAP && outline_get(&root, "derivations");
    CM_TRY(check_keys(&root, "a file of derivations", "types|derivations"));

    const outline *types = outline_get(&root, "types");

    CM_TRY(read_code(types, &declarations));
    if (declarations)
        CM_TRY(blame(types, cairn_schema_parse(declarations, "types", &self->types)));
    self->listed = outline_get(&root, "derivations");
    if (!self->listed || self->listed->form != OUTLINE_MAP || self->listed->count == 0)
        return outline_fail(self->listed ? &self->listed->key_at : &root.at,
                            "\"derivations\" must be a map from names to derivations");
    CM_TRY(CM_RESERVE(&self->recipes, self->listed->count));
    for (size_t i = 0; i < self->listed->count; i++) {
        const outline *item = &self->listed->items[i];
        cairn_derivation does = {0};

        CM_TRY(read_derivation(self, item, &does));
        CM_TRY(blame(item, fp_recipe_create(item->key, &does, &self->recipes.at[i])));
        self->recipes.count++;
    }
    return CAIRN_OK;
}

static void reader_free(reader *self)
{
    for (size_t i = 0; i < self->recipes.count; i++)
        fp_recipe_free(self->recipes.at[i]);
    free((void *)self->recipes.at);
    cairn_schema_free(self->types);
    cm_arena_free(&self->arena);
    free(self->text);
}

cairn_status cairn_check_derivations(const char *path, size_t *count)
{
    reader self = {.path = path};

    CM_NEED(path && count);

    cairn_status status = read_file(&self);

    for (size_t i = 0; status == CAIRN_OK && i < self.recipes.count; i++)
        status = blame(&self.listed->items[i], fp_texts_check(self.recipes.at[i], NULL));
    *count = self.recipes.count;
    reader_free(&self);
    return self.has_derivations ? status : CAIRN_WRONG_TYPE;
}

static cairn_status deploy_all(const reader *self, const fp_deployer *deployer,
                               void (*on_deployed)(const char *name, void *arg), void *arg)
{
    for (size_t i = 0; i < self->recipes.count; i++)
        CM_TRY(blame(&self->listed->items[i], fp_deployer_try(deployer, self->recipes.at[i])));
    for (size_t i = 0; i < self->recipes.count; i++) {
        const fp_recipe *next = self->recipes.at[i];

        CM_TRY(fp_deployer_deploy(deployer, next->name, next));
        if (on_deployed)
            on_deployed(next->name, arg);
    }
    return CAIRN_OK;
}

cairn_status cairn_channel_deploy_file(const char *channel, const char *subscriber,
                                       const char *path,
                                       void (*on_deployed)(const char *name, void *arg), void *arg,
                                       const char *settings)
{
    reader self = {.path = path};
    fp_deployer deployer;

    CM_NEED(channel && path);
    CM_TRY(fp_deployer_init(&deployer, channel, subscriber, settings));

    cairn_status status = read_file(&self);

    if (status == CAIRN_OK)
        status = deploy_all(&self, &deployer, on_deployed, arg);
    reader_free(&self);
    return status;
}
