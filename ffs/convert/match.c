/* Pairs the fields of two structures by name, and decides what becomes of each. */
#include "ffs/convert/rule.h"

#define refuse(...) cm_fail(CAIRN_WRONG_TYPE, __VA_ARGS__)

#include <stdio.h>

enum {
    FIELD_LIST = 160 /* bytes of a message */
};

static bool lies_within(const ffs_member *member)
{
    return member->cell->form != FFS_ARRAY;
}

static bool is_chars(const ffs_member *member)
{
    return member->element->kind == CAIRN_CHAR && member->shape.rank > 0 && !member->shape.pointer;
}

static const cairn_dimension *last_dimension(const ffs_member *member)
{
    return &member->shape.dimensions[member->shape.rank - 1];
}

/* Chars count as text where they meet a string, or a fixed array that is shorter. */
static bool is_text(const ffs_member *from, const ffs_member *to)
{
    if (is_chars(from) && is_chars(to))
        return from->shape.rank == to->shape.rank && last_dimension(to)->count &&
               last_dimension(to)->count < last_dimension(from)->count;
    return (is_chars(from) && to->element->form == FFS_STRING) ||
           (is_chars(to) && from->element->form == FFS_STRING);
}

/* An array of one dimension is how a table without shapes describes `T x[2][3]`. */
static bool has_same_cells(const ffs_member *from, const ffs_member *to)
{
    const cairn_shape *a = &from->shape, *b = &to->shape;

    if (!lies_within(from) || !lies_within(to) || from->count != to->count)
        return false;
    if (a->rank != b->rank)
        return CM_MIN(a->rank, b->rank) == 1;
    for (size_t i = 0; i < a->rank; i++) {
        if (a->dimensions[i].count != b->dimensions[i].count)
            return false;
    }
    return true;
}

static cairn_status check_dimensions(const ffs_step *step)
{
    const cairn_shape *from = &step->from->shape, *to = &step->to->shape;
    size_t rank = from->rank - (step->text && is_chars(step->from));
    size_t wanted = to->rank - (step->text && is_chars(step->to));

    if (rank != wanted)
        return refuse("has %zu dimensions, which cannot become %zu", from->rank, to->rank);
    if (rank > 0 && rank < to->rank && to->dimensions[rank].length)
        return refuse("is an array of strings, which cannot share the one length '%s'",
                      to->dimensions[rank].length->name);
    for (size_t i = 0; i < rank; i++) {
        if (to->dimensions[i].count && from->dimensions[i].count > to->dimensions[i].count)
            return refuse("has %zu elements, which never fit in %zu", from->dimensions[i].count,
                          to->dimensions[i].count);
    }
    return CAIRN_OK;
}

static cairn_status pair(ffs_rules *rules, ffs_step *step)
{
    const ffs_member *from = step->from, *to = step->to;

    if (from && from->shape.pointer != to->shape.pointer)
        return refuse("is a pointer to one value in one type, but not in the other");
    step->text = from && is_text(from, to);
    if (from ? !step->text && has_same_cells(from, to) : lies_within(to))
        step->action = FFS_STEP_CELLS;
    else
        step->action = FFS_STEP_ARRAY;
    if (!step->text)
        CM_TRY(ffs_rule_for(rules, from ? from->element : NULL, to->element, &step->rule));
    return from && step->action == FFS_STEP_ARRAY ? check_dimensions(step) : CAIRN_OK;
}

static bool is_fixed(const ffs_step *length)
{
    const cairn_shape *shape = &length->from->shape;

    return length->dimension < shape->rank && shape->dimensions[length->dimension].count;
}

/* A length field that the sender lacks is given by the first array that uses it, and by a dynamic
 * array rather than a fixed one. `steps` has one for each field of `type`. */
static void derive_lengths(const cairn_type *type, ffs_step *steps, const ffs_step *array)
{
    for (size_t i = 0; i < array->to->shape.rank; i++) {
        const cairn_field *field = array->to->shape.dimensions[i].length;
        ffs_step *step = field ? &steps[field - type->fields] : NULL;

        if (step && (!step->from || (step->action == FFS_STEP_LENGTH && is_fixed(step))))
            *step =
                (ffs_step){FFS_STEP_LENGTH, .dimension = i, .from = array->from, .to = step->to};
    }
}

static int compare_steps(const void *first, const void *second)
{
    const ffs_step *a = first, *b = second;

    if (a->action != b->action)
        return a->action < b->action ? -1 : 1;
    return (a->to->offset > b->to->offset) - (a->to->offset < b->to->offset);
}

/* As many names as fit. */
static const char *list_fields(const cairn_type *type, char text[FIELD_LIST])
{
    size_t used = (size_t)snprintf(text, FIELD_LIST, "%s", type->field_count ? "" : "none");

    for (size_t i = 0; i < type->field_count; i++) {
        const char *name = type->fields[i].name;
        bool fits = used + strlen(name) + sizeof ", '', ..." <= FIELD_LIST;

        used += (size_t)snprintf(text + used, FIELD_LIST - used, fits ? "%s'%s'" : "%s%s",
                                 i ? ", " : "", fits ? name : "...");
        if (!fits)
            break;
    }
    return text;
}

static cairn_status refuse_strangers(const cairn_type *from, const cairn_type *to)
{
    char given[FIELD_LIST], asked[FIELD_LIST];

    return cm_fail(CAIRN_WRONG_TYPE,
                   "the two have no field in common; '%s' has %s, and '%s' has %s", from->name,
                   list_fields(from, given), to->name, list_fields(to, asked));
}

cairn_status ffs_match_fields(ffs_rules *rules, ffs_rule *rule)
{
    const cairn_type *from = rule->from ? rule->from->type : NULL, *to = rule->to->type;
    size_t count = to->field_count, common = 0;
    ffs_step *steps = ffs_rules_take(rules, count, sizeof *steps);

    if (!steps)
        return CAIRN_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        const cairn_field *sent = from ? cairn_type_field(from, to->fields[i].name) : NULL;

        steps[i] =
            (ffs_step){.from = sent ? ffs_member_of(from, sent) : NULL, .to = &to->members[i]};
        common += sent != NULL;

        cairn_status status = pair(rules, &steps[i]);

        if (status != CAIRN_OK)
            return cm_fail(status, "field '%s' %s", to->fields[i].name, cairn_last_error());
    }
    if (from && common == 0 && from->field_count + count > 0)
        return refuse_strangers(from, to);
    for (size_t i = 0; i < count; i++) {
        if (steps[i].action == FFS_STEP_ARRAY && steps[i].from)
            derive_lengths(to, steps, &steps[i]);
    }
    qsort(steps, count, sizeof *steps, compare_steps);
    CM_TRY(ffs_extract_moves(rules, rule, steps, &count));
    rule->steps = steps;
    rule->step_count = count;
    return CAIRN_OK;
}
