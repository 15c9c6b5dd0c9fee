/* Converts numbers, bools, chars and enums: in a vectorised loop where there is one for the pair,
 * and else one by one, which is also how a value that does not fit is found. */
#include "cm/base/copy.h"
#include "ffs/convert/run.h"
#include "ffs/kind.h"

enum {
    CHUNK = 128,           /* numbers at a time, where they pass through the first-level cache */
    PAST_CACHE = 16 << 20, /* bytes of output that are not worth fetching before they are written */
};

static int compare_values(const void *first, const void *second)
{
    const ffs_renaming *a = first, *b = second;

    return (a->from > b->from) - (a->from < b->from);
}

/* Where names share a value, one that both sides know decides, and of those the first by name. */
static int compare_renamings(const void *first, const void *second)
{
    const ffs_renaming *a = first, *b = second;

    if (a->from != b->from)
        return compare_values(a, b);
    if (a->known != b->known)
        return b->known - a->known;
    return a->name && b->name ? strcmp(a->name, b->name) : !a->name - !b->name;
}

static cairn_status plan_enum(ffs_rules *rules, ffs_rule *rule)
{
    const cairn_type *from = rule->from->type, *to = rule->to->type;
    size_t sent = from ? from->enumerator_count : 0, count = 0, common = 0, kept = 0;
    ffs_renaming *table = ffs_rules_take(rules, sent + to->enumerator_count, sizeof *table);

    if (!table)
        return CAIRN_NO_MEMORY;
    rule->keeps_unnamed = from != NULL;
    for (size_t i = 0; i < sent; i++) {
        const cairn_enumerator *old = &from->enumerators[i],
                               *new = ffs_enumerator_named(to, old->name);

        table[count++] =
            (ffs_renaming){(uint64_t)old->value, new ? (uint64_t) new->value : 0, new, old->name};
        common += new != NULL;
        rule->keeps_unnamed &= !new || new->value == old->value;
    }
    if (sent && common == 0)
        return cm_fail(CAIRN_WRONG_TYPE, "holds %s, which has no enumerator in common with %s",
                       from->name, to->name);
    for (size_t i = 0; i < to->enumerator_count; i++) {
        uint64_t value = (uint64_t)to->enumerators[i].value;

        table[count++] = (ffs_renaming){value, value, .known = !from};
    }
    qsort(table, count, sizeof *table, compare_renamings);
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || table[kept - 1].from != table[i].from)
            table[kept++] = table[i];
    }
    rule->renamings = table;
    rule->renaming_count = kept;
    return CAIRN_OK;
}

static cairn_kind part_kind(cairn_kind kind)
{
    return kind == CAIRN_COMPLEX64 ? CAIRN_FLOAT32 : CAIRN_FLOAT64;
}

cairn_status ffs_plan_values(ffs_rules *rules, ffs_rule *rule)
{
    cairn_kind from = ffs_stored_kind(rule->from), to = rule->to->kind;

    if (from == CAIRN_CHAR || to == CAIRN_CHAR)
        rule->loop = ffs_loop_between(CAIRN_UINT8, CAIRN_UINT8);
    else if (ffs_kind_is_complex(from) && ffs_kind_is_complex(to))
        rule->loop = ffs_loop_between(part_kind(from), part_kind(to));
    else
        rule->loop = ffs_loop_between(from == CAIRN_BOOL ? CAIRN_UINT8 : from, to);
    return to == CAIRN_ENUM && !rule->same ? plan_enum(rules, rule) : CAIRN_OK;
}

static cairn_status refuse(const ffs_rule *rule, ffs_number number, const char *why)
{
    char text[FFS_NUMBER_TEXT];

    return cm_fail(CAIRN_WRONG_TYPE, "is %s, which %s %s",
                   ffs_number_text(rule->from->kind, number, text), why,
                   ffs_cell_type_name(rule->to));
}

static cairn_status rename_value(const ffs_rule *rule, ffs_number *number)
{
    if (!ffs_make_integer(number))
        return refuse(rule, *number, "is no value of");

    ffs_renaming key = {.from = ffs_integer_bits(*number)};
    const ffs_renaming *found =
        bsearch(&key, rule->renamings, rule->renaming_count, sizeof key, compare_values);
    bool from_enum = rule->from->kind == CAIRN_ENUM;

    if (!found && (rule->keeps_unnamed || (from_enum && key.from == 0)))
        return CAIRN_OK;
    if (found && found->name && !found->known)
        return cm_fail(CAIRN_WRONG_TYPE, "is %s, which is no value of %s", found->name,
                       rule->to->type->name);
    if (!found || !found->known)
        return refuse(rule, *number,
                      from_enum ? "has no name by which to find it in" : "is no value of");
    if (from_enum)
        *number = ffs_integer(rule->to->type->kind, found->to);
    return CAIRN_OK;
}

static cairn_status convert_one(const ffs_rule *rule, bool swapped, const char *from, char *to)
{
    ffs_number number = ffs_load_number(rule->from, from, swapped);
    cairn_kind kind = ffs_stored_kind(rule->to);
    bool inexact = number.integer && kind >= CAIRN_FLOAT32 && kind <= CAIRN_COMPLEX128;

    if (rule->renamings)
        CM_TRY(rename_value(rule, &number));
    if (!ffs_store_number(kind, number, to))
        return refuse(rule, number, inexact ? "cannot be held exactly in" : "does not fit in");
    return CAIRN_OK;
}

static bool run_loop(const ffs_rule *rule, bool swapped, const char *from, char *to, size_t count)
{
    _Alignas(FFS_CACHE_LINE) char ordered[CHUNK * sizeof(double)],
        converted[CHUNK * sizeof(double)];
    size_t parts = ffs_kind_is_complex(rule->to->kind) ? 2 : 1;
    size_t from_size = rule->from->size / parts, to_size = rule->to->size / parts;
    ffs_loop *swap = swapped && from_size > 1 ? ffs_loop_swapping(from_size) : NULL;
    ffs_loop *loop = swap && rule->from->kind == rule->to->kind ? swap : rule->loop;
    bool stream = count * rule->to->size >= PAST_CACHE && ffs_is_aligned(to), fits = true;

    count *= parts;
    if (!stream && (!swap || loop == swap))
        return loop(to, from, count);
    for (size_t done = 0; done < count && fits; done += CHUNK) {
        size_t step = CM_MIN(CHUNK, count - done);
        const char *in = from + done * from_size;

        if (swap && loop != swap) {
            swap(ordered, in, step);
            in = ordered;
        }
        fits = loop(stream ? converted : to + done * to_size, in, step);
        if (stream)
            cm_copy_past_cache(to + done * to_size, converted, step * to_size);
    }
    if (stream)
        cm_copy_fence();
    return fits;
}

/* Vectors that straddle cache lines are slow. So a short head goes first, after which the sender's
 * numbers start on a line, and the receiver's do too where ffs_skew has placed them. */
static size_t head_of(const ffs_rule *rule, const char *from)
{
    return -(uintptr_t)from % FFS_CACHE_LINE / rule->from->size;
}

size_t ffs_skew(const ffs_rule *rule, const char *from)
{
    return rule->loop ? -(head_of(rule, from) * rule->to->size) % FFS_CACHE_LINE : 0;
}

static bool run_aligned(const ffs_rule *rule, bool swapped, const char *from, char *to,
                        size_t count)
{
    size_t head = count >= CHUNK ? head_of(rule, from) : 0;

    return (head == 0 || run_loop(rule, swapped, from, to, head)) &&
           run_loop(rule, swapped, from + head * rule->from->size, to + head * rule->to->size,
                    count - head);
}

cairn_status ffs_convert_values(cairn_converter *c, const ffs_rule *rule, const char *from,
                                char *to, size_t count)
{
    bool swapped = c->rules.from->machine.swapped;

    if (rule->same && rule->to->kind != CAIRN_LONG_DOUBLE) {
        memcpy(to, from, count * rule->to->size);
        return CAIRN_OK;
    }
    if (rule->loop && run_aligned(rule, swapped, from, to, count))
        return CAIRN_OK;
    for (size_t i = 0; i < count; i++) {
        c->failed_at = i;
        CM_TRY(convert_one(rule, swapped, from + i * rule->from->size, to + i * rule->to->size));
    }
    return CAIRN_OK;
}
