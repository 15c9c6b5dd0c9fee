/* Taking the snippets of one plan into another. Only code and its parameters are ever copied, so a
 * key that is added to some kind of stone cannot be changed this way unless it is marked as code.
 */
#include "stones/overlay/plan/parts.h"

#include "stones/define/makers.h"

#include <string.h>

typedef struct graft {
    cairn_plan *plan;
    const cairn_plan *offered;
    const char *stone;
} graft;

static cairn_status refuse_key(const graft *self, const char *key)
{
    return cm_fail(CAIRN_DENIED, "this would change \"%.63s\" of the stone \"%.63s\"", key,
                   self->stone);
}

/* Gives `owner` a copy of `item` under its key. */
static cairn_status copy_item(const graft *self, outline *owner, const outline *item)
{
    outline *slot = outline_add(owner, item->key, &self->plan->arena);

    return slot ? outline_copy(item, &self->plan->arena, slot) : CAIRN_NO_MEMORY;
}

/* The same file, in another directory, gives other absolute paths. */
static const char *within(const cairn_plan *plan, const char *path)
{
    size_t length = plan->directory[1] ? strlen(plan->directory) : 0;

    return strncmp(path, plan->directory, length) == 0 && path[length] == '/' ? path + length + 1
                                                                              : path;
}

static bool has_same_paths(const graft *self, const outline *old, const outline *next)
{
    bool same = old->form == next->form && outline_length(old) == outline_length(next);

    for (size_t i = 0; same && i < outline_length(old); i++) {
        const outline *a = outline_at(old, i), *b = outline_at(next, i);

        same = outline_equal(a, b) ||
               (a->form == OUTLINE_TEXT && b->form == OUTLINE_TEXT &&
                strcmp(within(self->plan, a->text), within(self->offered, b->text)) == 0);
    }
    return same;
}

/* Code that is not text is a function of the program. */
static bool may_replace(const outline *old, const outline *next)
{
    return ((!old || old->form == OUTLINE_TEXT) && next->form == OUTLINE_TEXT) ||
           outline_equal(old, next);
}

static cairn_status graft_definition(const graft *self, outline *old, const outline *next);

static cairn_status graft_value(const graft *self, const recipe_key *key, outline *owner,
                                const outline *next)
{
    outline *old = (outline *)outline_get(owner, next->key);
    recipe_value sort = key ? key->value : RECIPE_PLAIN;

    if (key && strcmp(key->name, "params") == 0)
        return copy_item(self, owner, next);
    if (!old)
        return refuse_key(self, next->key);
    if (sort == RECIPE_CODE &&
        !may_replace(plan_code_of(self->plan, old), plan_code_of(self->offered, next)))
        return cm_fail(CAIRN_DENIED, "this would change which function the stone \"%.63s\" calls",
                       self->stone);
    if (sort == RECIPE_CODE)
        return copy_item(self, owner, next);
    if (sort == RECIPE_ACTIONS && outline_length(old) == outline_length(next)) {
        for (size_t i = 0; i < outline_length(old); i++)
            CM_TRY(graft_definition(self, (outline *)outline_at(old, i), outline_at(next, i)));
        return CAIRN_OK;
    }
    return (sort == RECIPE_PATH ? has_same_paths(self, old, next) : outline_equal(old, next))
               ? CAIRN_OK
               : refuse_key(self, next->key);
}

static cairn_status graft_definition(const graft *self, outline *old, const outline *next)
{
    const stone_maker *maker;

    CM_TRY(maker_of(old, &maker));
    for (size_t i = old->count; i-- > 0;) {
        outline *item = &old->items[i];

        if (outline_get(next, item->key))
            continue;
        if (strcmp(item->key, "params") != 0)
            return refuse_key(self, item->key);
        memmove(item, item + 1, (--old->count - i) * sizeof *item);
    }
    for (size_t i = 0; next->form == OUTLINE_MAP && i < next->count; i++) {
        const recipe_key *key = maker->keys;

        while (key->name && strcmp(key->name, next->items[i].key) != 0)
            key++;
        CM_TRY(graft_value(self, key->name ? key : NULL, old, &next->items[i]));
    }
    return CAIRN_OK;
}

static cairn_status graft_stones(cairn_plan *plan, const cairn_plan *offered)
{
    for (size_t i = 0; i < offered->stones.map.count; i++) {
        if (!plan_table_get(&plan->stones, offered->stones.map.items[i].key))
            return cm_fail(CAIRN_DENIED, "this would add the stone \"%.63s\"",
                           offered->stones.map.items[i].key);
    }
    for (size_t i = 0; i < plan->stones.map.count; i++) {
        outline *old = &plan->stones.map.items[i];
        const outline *next = plan_table_get(&offered->stones, old->key);

        if (!next)
            return cm_fail(CAIRN_DENIED, "this would remove the stone \"%s\"", old->key);
        CM_TRY(graft_definition(&(graft){plan, offered, old->key}, old, next));
    }
    return CAIRN_OK;
}

static cairn_status graft_snippets(cairn_plan *plan, const cairn_plan *offered)
{
    for (size_t i = plan->snippets.map.count; i-- > 0;) {
        if (!plan_table_get(&offered->snippets, plan->snippets.map.items[i].key))
            plan_table_remove(&plan->snippets, &plan->snippets.map.items[i]);
    }
    for (size_t i = 0; i < offered->snippets.map.count; i++) {
        const outline *next = &offered->snippets.map.items[i];
        outline copy;

        if (!may_replace(plan_table_get(&plan->snippets, next->key), next))
            return cm_fail(CAIRN_DENIED, "this would change which function \"%.63s\" stands for",
                           next->key);
        CM_TRY(outline_copy(next, &plan->arena, &copy));
        CM_TRY(plan_table_put(plan, &plan->snippets, &copy));
    }
    return CAIRN_OK;
}

cairn_status plan_graft(cairn_plan *plan, const cairn_plan *offered)
{
    const char *part = plan_frame_difference(plan, offered);

    /* Stones go first, while their names for snippets mean what they did. */
    CM_TRY(graft_stones(plan, offered));
    if (part)
        return cm_fail(CAIRN_DENIED, "this would change the overlay's %s", part);
    return graft_snippets(plan, offered);
}
