/* Sending plans, and comparing them. */
#include "stones/overlay/plan/parts.h"

#include "ffs/type.h"

#include <string.h>

/* Links travel as an outline, so that they keep their places. */
static void put_links(parcel *out, const plan_links *links)
{
    outline map = {OUTLINE_MAP, .count = links->count};

    if (!(map.items = calloc(links->count + 1, sizeof *map.items))) {
        parcel_keep(out, cm_fail_memory());
        return;
    }
    for (size_t i = 0; i < links->count; i++) {
        const plan_link *link = &links->at[i];

        map.items[i] = (outline){
            .key = link->from, .text = link->to, .key_at = link->from_at, .at = link->to_at};
    }
    outline_put(out, &map);
    for (size_t i = 0; i < links->count; i++)
        parcel_put_number(out, links->at[i].errors);
    free(map.items);
}

void plan_put(parcel *out, const cairn_plan *plan)
{
    parcel_put_text(out, plan->name);
    parcel_put_text(out, plan->directory);
    outline_put(out, &plan->types);
    outline_put(out, &plan->functions);
    outline_put(out, &plan->slips);
    outline_put(out, &plan->settings);
    outline_put(out, plan_nodes(plan));
    outline_put(out, &plan->snippets.map);
    outline_put(out, &plan->stones.map);
    put_links(out, &plan->links);
    parcel_put_number(out, plan->added_types.count);
    for (size_t i = 0; i < plan->added_types.count; i++)
        parcel_put_type(out, plan->added_types.at[i]);
}

static cairn_status refuse_damage(parcel *in)
{
    CM_TRY(parcel_status(in));
    return cm_fail(CAIRN_INVALID, "a plan arrived damaged");
}

static cairn_status take_part(parcel *in, cairn_plan *plan, outline_form form, outline *part)
{
    outline_take(in, &plan->arena, part);
    return part->form == form ? CAIRN_OK : refuse_damage(in);
}

static cairn_status take_table(parcel *in, cairn_plan *plan, plan_table *table)
{
    outline map;

    CM_TRY(take_part(in, plan, OUTLINE_MAP, &map));
    for (size_t i = 0; i < map.count; i++)
        CM_TRY(plan_table_put(plan, table, &map.items[i]));
    return CAIRN_OK;
}

static cairn_status take_links(parcel *in, cairn_plan *plan)
{
    outline map;

    CM_TRY(take_part(in, plan, OUTLINE_MAP, &map));
    for (size_t i = 0; i < map.count; i++) {
        const outline *item = &map.items[i];
        plan_link link = {item->key, item->text, item->key_at, item->at, parcel_take_number(in)};

        CM_TRY(CM_PUSH(&plan->links, link));
    }
    return CAIRN_OK;
}

static cairn_status take_parts(parcel *in, cairn_plan *plan)
{
    CM_TRY(take_part(in, plan, OUTLINE_LIST, &plan->types));
    CM_TRY(take_part(in, plan, OUTLINE_LIST, &plan->functions));
    CM_TRY(take_part(in, plan, OUTLINE_LIST, &plan->slips));
    outline_take(in, &plan->arena, &plan->settings);
    CM_TRY(take_table(in, plan, &plan->nodes));
    CM_TRY(take_table(in, plan, &plan->snippets));
    CM_TRY(take_table(in, plan, &plan->stones));
    CM_TRY(take_links(in, plan));
    for (size_t left = parcel_take_count(in); left > 0; left--) {
        const cairn_type *type = parcel_take_type(in);

        CM_TRY(type ? cairn_plan_add_type(plan, type) : refuse_damage(in));
    }
    return CAIRN_OK;
}

cairn_plan *plan_take(parcel *in)
{
    const char *name = parcel_take_text(in), *directory = parcel_take_text(in);
    cairn_plan *plan = NULL;
    cairn_status status = name && directory && directory[0] == '/'
                              ? plan_create(name, directory, &plan)
                              : refuse_damage(in);

    if (parcel_keep(in, plan ? take_parts(in, plan) : status))
        return plan;
    cairn_plan_free(plan);
    return NULL;
}

/* The order of links says which port and which input each is. */
static bool links_equal(const plan_links *a, const plan_links *b)
{
    bool equal = a->count == b->count;

    for (size_t i = 0; equal && i < a->count; i++)
        equal = plan_link_equal(&a->at[i], &b->at[i]);
    return equal;
}

static bool added_types_equal(const cairn_plan *a, const cairn_plan *b)
{
    bool equal = a->added_types.count == b->added_types.count;

    for (size_t i = 0; equal && i < a->added_types.count; i++)
        equal = a->added_types.at[i]->id == b->added_types.at[i]->id;
    return equal;
}

/* The first node is where a stone goes if nothing else places it. */
static bool nodes_equal(const outline *a, const outline *b)
{
    return outline_equal(a, b) && strcmp(a->items[0].key, b->items[0].key) == 0;
}

const char *plan_frame_difference(const cairn_plan *a, const cairn_plan *b)
{
    if (!outline_equal(&a->types, &b->types) || !added_types_equal(a, b))
        return "types";
    if (!outline_equal(&a->functions, &b->functions))
        return "functions";
    if (!outline_equal(&a->settings, &b->settings))
        return "settings";
    if (!nodes_equal(plan_nodes(a), plan_nodes(b)))
        return "nodes";
    if (!links_equal(&a->links, &b->links))
        return "links";
    return outline_equal(&a->slips, &b->slips) ? NULL : "keys";
}

bool plan_equal(const cairn_plan *a, const cairn_plan *b)
{
    return !plan_frame_difference(a, b) && outline_equal(&a->snippets.map, &b->snippets.map) &&
           outline_equal(&a->stones.map, &b->stones.map);
}
