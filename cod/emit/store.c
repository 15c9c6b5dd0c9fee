/* Assignments. The value is worked out before the place. */
#include "cod/emit/emitter.h"

enum {
    LARGEST_INLINE = 4096 /* bytes; the machine copies and clears more, and counts it as work */
};

void cod_set(cod_emitter *e, cod_code variable, cod_code value)
{
    if (variable.text)
        cod_line(e, "%s = %s;", variable.text, value.text);
    if (variable.count)
        cod_line(e, "%s = %s;", variable.count, value.count);
    if (variable.writable)
        cod_line(e, "%s = %s;", variable.writable, value.writable);
}

static void pass_address(cod_emitter *e, size_t index, const char *address)
{
    cod_pass(e, index, &cod_untyped, (cod_code){.text = address});
}

void cod_store_at(cod_emitter *e, const cod_node *blame, const cod_type *type, const char *address,
                  cod_code value)
{
    static cod_runner *const copiers[] = {[COD_WITH_ARRAYS] = cod_run_copy,
                                          [COD_WHOLE_GRAPH] = cod_run_copy_graph,
                                          [COD_HANDED_OVER] = cod_run_hand_over};

    if (type->form != COD_RECORD) {
        cod_line(e, "*(%s *)%s = %s;", cod_c_type(type), address, value.text);
    } else if (!type->has_pointers && type->size <= LARGEST_INLINE) {
        cod_line(e, "EXACT(memmove)(%s, %s, %zu);", address, value.text, type->size);
    } else {
        pass_address(e, 0, address);
        pass_address(e, 1, value.text);
        cod_invoke(
            e,
            (cod_site){copiers[type->has_pointers ? blame->copying : COD_WITH_ARRAYS], blame, type},
            &cod_void);
    }
}

void cod_zero_at(cod_emitter *e, const cod_node *blame, const cod_type *type, const char *address)
{
    const cod_type *leaf = type->form == COD_ARRAY ? cod_leaf(type) : type;

    if (type->size <= LARGEST_INLINE && (leaf->form != COD_RECORD || !leaf->has_pointers)) {
        cod_line(e, "EXACT(memset)(%s, 0, %zu);", address, type->size);
    } else {
        pass_address(e, 0, address);
        cod_invoke(e, (cod_site){cod_run_zero, blame, type}, &cod_void);
    }
}

void cod_emit_zero(cod_emitter *e, const cod_node *node)
{
    const char *address = cod_emit_place(e, node->a).address;

    if (address)
        cod_zero_at(e, node, node->a->type, address);
    else
        cod_set(e, cod_variable_code(e, node->a->variable), (cod_code){"0", "0", "0"});
}

/* NULL unless the length sizes just one array, and only its first dimension. */
static const cod_member *only_array(const cod_type *record, const cod_member *length)
{
    const cod_member *found = NULL;

    for (const cod_member *next = record->members; next < record->members + record->member_count;
         next++) {
        if (!cod_sized_by(next->type, length))
            continue;
        if (found || next->type->length != length || !next->type->element->size ||
            cod_leaf(next->type)->form == COD_ARRAY)
            return NULL;
        found = next;
    }
    return found;
}

/* Appending is mostly within the bytes that an array has ready, which the word before it counts. */
static void emit_resize(cod_emitter *e, const cod_node *member, cod_place place, cod_code length)
{
    const cod_member *array =
        e->unit->copies_graphs ? NULL : only_array(member->a->type, member->member);
    const char *record = place.owner;
    unsigned past = cod_new_label(e);

    if (array) {
        const char *data =
            cod_declare(e, "char *", text_of(e, "*(char **)(%s + %zu)", record, array->offset));

        cod_line(e, "if (!RARE(!%s || %s < %s || %s > ((unsigned long *)%s)[-1] / %zu)) goto l%u;",
                 data, length.text, cod_load(e, member, place).text, length.text, data,
                 array->type->element->size, past);
    }
    pass_address(e, 0, record);
    cod_pass(e, 1, COD_LONG, length);
    cod_invoke(e, (cod_site){cod_run_resize, member, member->a->type}, &cod_void);
    cod_label(e, past);
}

/* A queued record that holds pointers is read-only, but for numbers that size nothing. */
static bool may_be_edit(const cod_emitter *e, const cod_node *target)
{
    return e->unit->queue_count && target->kind == COD_MEMBER && target->a->type->has_pointers &&
           target->type->form == COD_NUMBER && !cod_is_length(target);
}

static void guard_writable(cod_emitter *e, const cod_node *node, cod_place place)
{
    bool ahead = cod_in_fast_loop(e) && place.writable_ahead;

    if (strcmp(place.writable, "1") == 0)
        return;
    if (!ahead && may_be_edit(e, node->a)) {
        unsigned past = cod_new_label(e);

        cod_line(e, "if (%s) goto l%u;", place.writable, past);
        pass_address(e, 0, place.owner);
        cod_invoke(e, (cod_site){cod_run_edit, .node = node}, &cod_void);
        cod_label(e, past);
        return;
    }
    if (ahead)
        e->fast->ahead = true;
    cod_guard(e, text_of(e, "!%s", place.writable), (cod_site){cod_fail_read_only, .node = node},
              "0", "0");
    if (ahead)
        e->fast->ahead = false;
}

static void store(cod_emitter *e, const cod_node *node, cod_place place, cod_code value)
{
    const cod_node *target = node->a;

    if (!place.address) {
        cod_set(e, cod_variable_code(e, target->variable), value);
        return;
    }
    guard_writable(e, node, place);
    if (target->type->form == COD_ARRAY) {
        pass_address(e, 0, place.address);
        cod_pass(e, 1, node->b->type, value);
        pass_address(e, 2, place.owner ? place.owner : "0");
        cod_invoke(e, (cod_site){cod_run_fill, node, target->type}, &cod_void);
        return;
    }
    if (cod_is_length(target))
        emit_resize(e, target, place, value);
    cod_store_at(e, node, target->type, place.address, value);
}

cod_code cod_emit_assignment(cod_emitter *e, const cod_node *node, bool wanted)
{
    const cod_node *target = node->a;
    bool waits = node->d && node->c->kind == COD_STAND_IN;
    const cod_node *first = waits ? node->c->a : node->d ? node->c : node->b;
    cod_code value = cod_emit_value(e, first), old = {0};

    if (target->effects)
        value = cod_snapshot(e, first->type, value);

    cod_place place = cod_emit_place(e, target);

    if (node->d) {
        cod_code operand = value;

        place.address = place.address ? cod_name(e, "char *", place.address) : NULL;
        old = cod_load(e, target, place);
        if (wanted && node->postfix)
            old = cod_snapshot(e, target->type, old);
        node->d->bound = &old;
        if (waits)
            node->c->bound = &operand;
        value = cod_emit_value(e, node->b);
    }
    if (wanted || target->type->form == COD_POINTER || cod_is_length(target))
        value = cod_snapshot(e, node->b->type, value);
    if (wanted && target->type->form == COD_RECORD)
        place.address = cod_snapshot(e, target->type, (cod_code){.text = place.address}).text;
    store(e, node, place, value);
    if (target->type->form == COD_RECORD)
        return (cod_code){place.address, .writable = "1"};
    return target->type->form == COD_ARRAY ? (cod_code){0} : node->postfix ? old : value;
}
