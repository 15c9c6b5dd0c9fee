/* A plan's memory, and its tables of names. */
#include "stones/overlay/plan/parts.h"

#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

const char *plan_keep_text(cairn_plan *plan, const char *text, size_t size)
{
    const char *kept = cm_arena_text(&plan->arena, text, size);

    if (!kept)
        (void)cm_fail_memory();
    return kept;
}

cairn_status plan_create(const char *name, const char *directory, cairn_plan **plan)
{
    cairn_plan *made = *plan = calloc(1, sizeof *made);

    if (!made)
        return cm_fail_memory();
    made->types = made->functions = made->slips = (outline){OUTLINE_LIST, .text = ""};
    made->nodes.map = made->snippets.map = made->stones.map = (outline){OUTLINE_MAP, .text = ""};
    made->settings.text = "";
    made->name = plan_keep_text(made, name, strlen(name));
    made->directory = plan_keep_text(made, directory, strlen(directory));
    if (made->name && made->directory)
        return CAIRN_OK;
    cairn_plan_free(made);
    *plan = NULL;
    return CAIRN_NO_MEMORY;
}

void cairn_plan_free(cairn_plan *plan)
{
    if (!plan)
        return;
    for (size_t i = 0; i < plan->added_types.count; i++)
        cairn_type_release(plan->added_types.at[i]);
    free(plan->added_types.at);
    free(plan->links.at);
    cm_map_free(&plan->nodes.positions);
    cm_map_free(&plan->snippets.positions);
    cm_map_free(&plan->stones.positions);
    cm_map_free(&plan->sources);
    cm_arena_free(&plan->arena);
    free(plan);
}

uint64_t plan_basis(const cairn_plan *plan)
{
    return plan->basis;
}

void plan_set_basis(cairn_plan *plan, uint64_t basis)
{
    plan->basis = basis;
}

const outline *plan_nodes(const cairn_plan *plan)
{
    static const outline main_node = {.key = "main", .text = ""};
    static const outline only_main = {OUTLINE_MAP, .text = "", .count = 1,
                                      .items = (outline *)&main_node};

    return plan->nodes.map.count ? &plan->nodes.map : &only_main;
}

cairn_status plan_keep_source(cairn_plan *plan, const outline_place *start)
{
    outline_place *kept = cm_arena_take(&plan->arena, sizeof *kept);

    if (!kept)
        return cm_fail_memory();
    *kept = *start;
    return cm_map_put_name(&plan->sources, kept->file, kept);
}

cairn_status plan_append(cairn_plan *plan, outline *list, const outline *item)
{
    outline *added = outline_add(list, NULL, &plan->arena);

    if (!added)
        return CAIRN_NO_MEMORY;
    *added = *item;
    return CAIRN_OK;
}

outline *plan_table_get(const plan_table *table, const char *key)
{
    size_t position = (uintptr_t)cm_map_get_name(&table->positions, key);

    return position ? &table->map.items[position - 1] : NULL;
}

cairn_status plan_table_put(cairn_plan *plan, plan_table *table, const outline *item)
{
    outline *old = plan_table_get(table, item->key);

    if (old) {
        *old = *item;
        return CAIRN_OK;
    }
    CM_TRY(plan_append(plan, &table->map, item));

    cairn_status status =
        cm_map_put_name(&table->positions, item->key, CM_AS_POINTER(table->map.count));

    table->map.count -= status != CAIRN_OK;
    return status;
}

void plan_table_remove(plan_table *table, outline *item)
{
    size_t position = (uintptr_t)cm_map_remove_name(&table->positions, item->key);

    memmove(item, item + 1, (table->map.count-- - position) * sizeof *item);
    for (size_t i = 0; i < table->positions.capacity; i++) {
        void **value = &table->positions.entries[i].value;

        if ((uintptr_t)*value > position)
            *value = CM_AS_POINTER((uintptr_t)*value - 1);
    }
}

cairn_status plan_check_name(const char *what, const char *name, const outline_place *at)
{
    if (strlen(name) > PLAN_MAX_NAME)
        return outline_fail(at, "the name of a %s has at most %d bytes", what, PLAN_MAX_NAME);
    if (!strspn(name, LETTERS) || name[strspn(name, LETTERS "0123456789-")])
        return outline_fail(at,
                            "\"%s\" cannot name a %s; use the letters a to z, digits, \"_\" and "
                            "\"-\", and start with a letter or \"_\"",
                            name, what);
    return CAIRN_OK;
}

cm_guess plan_missing(const outline *map, const char *what, const char *name,
                      const outline_place *at)
{
    cm_guess guess = {.typed = name};

    for (size_t i = 0; i < map->count; i++)
        cm_guess_consider(&guess, map->items[i].key, strlen(map->items[i].key));
    if (guess.best[0])
        outline_error(at, "there is no %s \"%.100s\"%s", what, name,
                      cm_guess_hint(&guess, guess.hint));
    else
        outline_error(at, "there is no %s \"%.100s\" under \"%ss\"", what, name, what);
    return guess;
}
