/* Recipes for the actions that a program gives as structures. */
#include "stones/action.h"
#include "stones/define/scope.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct writer {
    cm_arena arena;
    const char *file;
    cairn_status status;
    outline spare; /* takes what there is no memory for */
} writer;

static outline *add(writer *self, outline *parent, const char *key, const char *text)
{
    outline *item = outline_add(parent, key, &self->arena);

    if (item && text)
        item->text = cm_arena_text(&self->arena, text, strlen(text));
    if (!item || !item->text) {
        self->status = cm_fail_memory();
        self->spare = (outline){.form = OUTLINE_MAP};
        return &self->spare;
    }
    item->form = text ? OUTLINE_TEXT : OUTLINE_MAP;
    item->at = item->key_at = (outline_place){self->file, 1, 1, NULL};
    return item;
}

static const char *label(char out[32], uint64_t number)
{
    snprintf(out, 32, "%" PRIu64, number);
    return out;
}

static void add_action(writer *self, outline *map, const cairn_action_spec *spec, size_t index)
{
    static const char *const kinds[] = {"filter", "transform", "router", "terminal"};
    outline *code = add(self, map, kinds[spec->kind - CAIRN_FILTER], spec->source);
    char text[32];

    if (!spec->source)
        add(self, code, "function", label(text, index));
    add(self, map, "input", spec->input ? label(text, spec->input->id) : "any");
    if (spec->output)
        add(self, map, "output", label(text, spec->output->id));
    if (spec->settings)
        add(self, map, "settings", spec->settings);
}

static cairn_status check_spec(const cairn_action_spec *spec, const cairn_host **host)
{
    if (spec->kind < CAIRN_FILTER || spec->kind > CAIRN_TERMINAL)
        return cm_fail(CAIRN_INVALID, "an action needs a kind, such as CAIRN_FILTER");
    if (!spec->function == !spec->source)
        return cm_fail(CAIRN_INVALID, "an action has either a function or a snippet's source");
    if ((spec->kind == CAIRN_TRANSFORM) != (spec->output != NULL))
        return cm_fail(CAIRN_INVALID, "a transform has an output type, and no other action does");
    *host = *host ? *host : spec->host;
    return CAIRN_OK;
}

/* Types and functions go by numbers, which no name of a user's can be. */
static cairn_status name_parts(recipe *self, const cairn_action_spec *spec, size_t index)
{
    const cairn_host *host = spec->host != self->scope->program ? spec->host : NULL;
    char text[32];

    if (spec->input)
        CM_TRY(recipe_name_type(self, label(text, spec->input->id), spec->input));
    if (spec->output)
        CM_TRY(recipe_name_type(self, label(text, spec->output->id), spec->output));
    for (size_t i = 0; host && i < host->types.count; i++)
        CM_TRY(cairn_host_add_type(self->scope->host, host->types.at[i]));
    if (host)
        CM_TRY(cod_host_inherit(self->scope->host, host));
    return spec->function ? cod_host_add_callback(self->scope->host, label(text, index),
                                                  (cairn_function *)spec->function, spec->arg)
                          : CAIRN_OK;
}

static void write_definition(writer *self, const char *name, const cairn_action_spec *specs,
                             size_t count, outline *root)
{
    outline *list = add(self, root, "actions", NULL);
    size_t workers = 0;
    char text[32];

    list->form = OUTLINE_LIST;
    for (size_t i = 0; i < count && self->status == CAIRN_OK; i++) {
        self->file = specs[i].name ? specs[i].name : name ? name : "snippet";
        add_action(self, add(self, list, NULL, NULL), &specs[i], i);
        workers = CM_MAX(workers, specs[i].workers);
    }
    if (workers)
        add(self, root, "workers", label(text, workers));
}

cairn_status recipe_from_specs(const char *name, const cairn_action_spec *specs, size_t count,
                               recipe **made)
{
    const cairn_host *host = NULL;
    writer self = {.file = name ? name : "stone"};
    outline root = {.form = OUTLINE_MAP};
    scope *within;

    *made = NULL;
    if (count == 0 || count > MAX_ACTIONS)
        return cm_fail(CAIRN_INVALID, "a stone has from 1 to %d actions", MAX_ACTIONS);
    for (size_t i = 0; i < count; i++)
        CM_TRY(check_spec(&specs[i], &host));
    CM_TRY(scope_create(NULL, host, &within));
    write_definition(&self, name, specs, count, &root);
    if (self.status == CAIRN_OK)
        self.status = recipe_create(name, &root, within, NULL, 0, made);
    for (size_t i = 0; i < count && self.status == CAIRN_OK; i++)
        self.status = name_parts(*made, &specs[i], i);
    if (self.status == CAIRN_OK)
        (*made)->told_kind = false;
    else
        recipe_free(*made);
    scope_release(within);
    cm_arena_free(&self.arena);
    return self.status;
}
