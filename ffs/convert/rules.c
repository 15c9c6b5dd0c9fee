/* Finds every pair of element types that a conversion can meet, and makes one rule for each. */
#include "ffs/convert/rule.h"
#include "ffs/kind.h"
#include "ffs/type/description.h"
#include "ffs/type/targets.h"

void *ffs_rules_take(ffs_rules *rules, size_t count, size_t size)
{
    void *memory = cm_arena_take(&rules->memory, count * size + 1);

    if (!memory) {
        (void)cm_fail_memory();
        return NULL;
    }
    return memset(memory, 0, count * size);
}

/* Ids alone would do, if a sender could not make one collide. */
static bool same_element(const ffs_cell *a, const ffs_cell *b)
{
    if (!a || !b)
        return a == b;
    return ffs_cell_order(a, b) == 0 &&
           (!a->type || ffs_same_description(a->type->description, b->type->description));
}

static bool can_stand(const ffs_rules *rules, const ffs_cell *from, const ffs_cell *to)
{
    if (!same_element(from, to) || (from->type && from->type->graph))
        return false;
    if (rules->from->machine.swapped && from->size > 1)
        return false;
    return !rules->from->foreign || ffs_cell_is_flat(from);
}

static bool is_byte(const ffs_cell *cell)
{
    return cell->kind == CAIRN_CHAR || cell->kind == CAIRN_INT8 || cell->kind == CAIRN_UINT8;
}

static bool makes_sense(const ffs_cell *from, const ffs_cell *to)
{
    if (from->kind == CAIRN_CHAR || to->kind == CAIRN_CHAR)
        return is_byte(from) && is_byte(to);
    return from->form == to->form || (from->form <= FFS_BOOL && to->form <= FFS_BOOL);
}

static cairn_status plan(ffs_rules *rules, ffs_rule *rule)
{
    const ffs_cell *from = rule->from, *to = rule->to;

    if (from && !makes_sense(from, to))
        return cm_fail(CAIRN_WRONG_TYPE, "holds %s, which cannot become %s",
                       ffs_cell_type_name(from), ffs_cell_type_name(to));
    rule->same = from && can_stand(rules, from, to);
    rule->alignment = ffs_element_alignment(&(cairn_field){.kind = to->kind, .type = to->type});
    rule->tracked = from && ffs_find_target(rules->from, from);
    if (to->form == FFS_RECORD)
        return CM_PUSH(&rules->records, rule);
    return from && to->form != FFS_STRING ? ffs_plan_values(rules, rule) : CAIRN_OK;
}

cairn_status ffs_rule_for(ffs_rules *rules, const ffs_cell *from, const ffs_cell *to,
                          const ffs_rule **found)
{
    uint64_t key = (from ? ffs_cell_key(from) : 0) * 31 + ffs_cell_key(to);
    ffs_rule *first = cm_map_get(&rules->by_types, key), *rule = first;

    while (rule && !(same_element(rule->from, from) && same_element(rule->to, to)))
        rule = rule->same_key;
    *found = rule;
    if (rule) {
        /* The latest are kept, so that the next field of the same types compares no bytes. */
        rule->from = from;
        rule->to = to;
        return CAIRN_OK;
    }
    *found = rule = ffs_rules_take(rules, 1, sizeof *rule);
    if (!rule)
        return CAIRN_NO_MEMORY;
    *rule = (ffs_rule){.from = from, .to = to, .same_key = first};
    CM_TRY(cm_map_put(&rules->by_types, key, rule));
    return plan(rules, rule);
}

cairn_status ffs_rules_build(ffs_rules *rules)
{
    rules->from_cell = ffs_record_cell(rules->from);
    rules->to_cell = ffs_record_cell(rules->to);
    CM_TRY(ffs_rule_for(rules, &rules->from_cell, &rules->to_cell, &rules->root));
    for (size_t i = 0; i < rules->records.count; i++) {
        const ffs_cell *to = rules->records.at[i]->to;
        cairn_status status = ffs_match_fields(rules, rules->records.at[i]);

        if (status != CAIRN_OK && i > 0)
            return cm_fail(status, "in field '%s', of type '%s', %s", to->name, to->type->name,
                           cairn_last_error());
        CM_TRY(status);
    }
    return CAIRN_OK;
}

void ffs_rules_free(ffs_rules *rules)
{
    cm_arena_free(&rules->memory);
    cm_map_free(&rules->by_types);
    free(rules->records.at);
}
