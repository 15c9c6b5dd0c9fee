/* What makers take from a recipe: types, snippets and functions. */
#include "cod/state.h"
#include "cod/stone.h"
#include "stones/define/scope.h"

#include <stdio.h>

cairn_status recipe_type(recipe *self, const outline *item, const cairn_type **type)
{
    const char *name = "any";

    *type = NULL;
    CM_TRY(outline_text(item, &name));
    if (strcmp(name, "any") == 0)
        return CAIRN_OK;
    if (!name[0])
        return outline_fail(&item->at, "the name of a type is wanted here");
    name += strncmp(name, "struct ", 7) == 0 ? 7 : 0;
    for (size_t i = 0; i < self->named.count && !*type; i++)
        *type = strcmp(self->named.at[i].name, name) == 0 ? self->named.at[i].type : NULL;
    if (*type)
        return CAIRN_OK;
    if (scope_find_type(self->scope, name, type) != CAIRN_OK)
        return outline_fail(&item->at, "%s", cairn_last_error());
    if ((*type)->kind != CAIRN_RECORD)
        return outline_fail(&item->at, "\"%s\" is an enum, and an event is a structure", name);
    return recipe_name_type(self, name, *type);
}

cairn_status recipe_need_type(recipe *self, const outline *map, const char *key,
                              const cairn_type **type)
{
    const outline *item = outline_get(map, key);

    CM_TRY(recipe_type(self, item, type));
    if (*type)
        return CAIRN_OK;
    return outline_fail(item       ? &item->at
                        : map->key ? &map->key_at
                                   : &map->at,
                        "this stone needs \"%s\", with the name of a type", key);
}

cairn_status recipe_input_type(recipe *self, const outline *map, const cairn_type **type)
{
    if (outline_get(map, "input"))
        return recipe_type(self, outline_get(map, "input"), type);
    *type = NULL;
    for (const stone_input *next = self->inputs; next < self->inputs + self->input_count; next++) {
        if (next->optional && (!next->type || strcmp(next->type->name, "tick") == 0))
            continue;
        if (!next->type || (*type && (*type)->id != next->type->id)) {
            *type = NULL;
            break;
        }
        *type = next->type;
    }
    return CAIRN_OK;
}

const cairn_type *recipe_program_type(const recipe *self, const cairn_type *type)
{
    const cairn_host *program = self->told_kind ? self->scope->program : NULL;

    for (size_t i = 0; type && program && i < program->types.count; i++) {
        if (ffs_types_are_akin(program->types.at[i], type))
            return program->types.at[i];
    }
    return type;
}

cairn_status recipe_keep_type(recipe *self, cairn_type *type)
{
    cairn_status status = recipe_name_type(self, "", type);

    cairn_type_release(type);
    return status;
}

/* The snippet's own error names its file, or treats the value as one. */
static cairn_status refuse_param(const recipe *self, const outline *item, cairn_status status)
{
    const char *error = cairn_last_error(), *stone = self->name ? self->name : "";
    const char *lack = strstr(error, "has no parameter"), *why = strstr(error, "error: ");

    if (status == CAIRN_NOT_FOUND && lack)
        return outline_fail(&item->key_at, "the stone \"%s\" %s", stone, lack);
    why = why ? why + strlen("error: ") : error;
    return outline_fail(&item->at, "the parameter '%s' of \"%s\" cannot be \"%.64s\": %.*s",
                        item->key, stone, item->text, (int)strcspn(why, "\n"), why);
}

static cairn_status set_params(const recipe *self, const outline *params, cairn_snippet *snippet)
{
    if (params && params->form != OUTLINE_MAP)
        return outline_fail(&params->at, "\"params\" is a map from names to values");
    for (size_t i = 0; params && i < params->count; i++) {
        const outline *item = &params->items[i];
        const char *value = "";

        CM_TRY(outline_text(item, &value));

        cairn_status status = self->checking ? cod_snippet_try(snippet, item->key, value)
                                             : cairn_snippet_set(snippet, item->key, value);

        if (status != CAIRN_OK)
            return refuse_param(self, item, status);
    }
    return CAIRN_OK;
}

static cairn_status need_params(const outline *params, const outline *code,
                                const cairn_snippet *snippet)
{
    const char *name;

    for (size_t i = 0; (name = cod_snippet_unset(snippet, i)); i++) {
        if (!outline_get(params, name))
            return outline_fail(&code->at,
                                "the parameter '%s' has no default; give it one, or a value as in "
                                "\"params: {%s: 1}\"",
                                name, name);
    }
    return CAIRN_OK;
}

static void put_code(const recipe *self, const outline *code, cairn_snippet_spec *shape)
{
    shape->source = code->text;
    shape->name = code->at.file;
    shape->line = code->at.line;
    shape->column = code->at.column;
    shape->host = self->scope->host;
}

cairn_status recipe_need_no_memory(recipe *self, const outline *code, cairn_snippet_spec shape)
{
    cairn_status status = CAIRN_OK;
    cairn_snippet *snippet;

    put_code(self, code, &shape);
    CM_TRY(cod_snippet_study(&shape, &snippet));
    if (cod_snippet_memory(snippet))
        status = outline_fail(&code->at,
                              "this snippet keeps '%s' from one event to the next, so it can have "
                              "only one worker",
                              cod_snippet_memory(snippet));
    cairn_snippet_free(snippet);
    return status;
}

cairn_status recipe_snippet(recipe *self, const outline *map, const outline *code,
                            cairn_snippet_spec shape, cairn_snippet **snippet)
{
    const outline *params = outline_get(map, "params");
    cm_fault outcome = {0};

    *snippet = NULL;
    if (code->form != OUTLINE_TEXT || (self->told_kind && !code->text[0]))
        return outline_fail(&code->at, "a snippet is wanted here");
    CM_TRY(outline_settings(outline_get(map, "settings"), "", &self->arena, &shape.settings));
    put_code(self, code, &shape);
    CM_TRY(self->checking ? cod_snippet_study(&shape, snippet)
                          : cairn_snippet_compile(&shape, snippet));
    cm_fault_keep(&outcome, set_params(self, params, *snippet));
    if (self->checking)
        cm_fault_keep(&outcome, need_params(params, code, *snippet));
    if (self->checking || outcome.status != CAIRN_OK) {
        cairn_snippet_free(*snippet);
        *snippet = NULL;
    }
    return cm_fault_hand_over(&outcome);
}

cairn_status recipe_function(recipe *self, const outline *item, cairn_event_function **function,
                             void **arg)
{
    const outline *named = item->form == OUTLINE_MAP ? outline_get(item, "function") : item;
    const char *name = "";

    if (!named || item->count > 1)
        return outline_fail(&item->at, "a snippet is wanted here, or {function: NAME}");
    CM_TRY(outline_text(named, &name));
    name = name[0] || !self->name ? name : self->name;
    self->needs_program = true;
    *function = NULL;
    if (self->checking)
        return CAIRN_OK;

    const cod_callback *callback = scope_find_action(self->scope, name);

    if (!callback && !self->told_kind)
        return cm_fail(CAIRN_INVALID,
                       "an action that is a C function cannot go to another process, "
                       "unless a definition names it");
    if (!callback)
        return outline_fail(&named->at,
                            "this process has no action \"%s\"; a program offers one with "
                            "cairn_host_add_action",
                            name);
    *function = (cairn_event_function *)callback->function;
    *arg = callback->arg;
    return CAIRN_OK;
}
