/* Where variables, members and elements lie. Every index is checked here.
 *
 * The checks rely on this: in a record that may be written, each dynamic array has memory for as
 * many elements as its lengths say. The machine keeps it so whenever a length changes. */
#include "cod/emit/emitter.h"

/* The elements that an array or a pointer reaches. */
typedef struct view {
    cod_place first;
    const char *count;
    const char *stride; /* in bytes */
    bool count_ahead;
} view;

cod_code cod_variable_code(cod_emitter *e, const cod_variable *variable)
{
    const char *name = text_of(e, "v%u", variable->number);

    if (e->fast && e->fast->at_last && variable == e->fast->counter)
        name = e->fast->last;
    if (variable->unrolled)
        name = variable->unrolled;
    if (variable->type->form != COD_POINTER)
        return (cod_code){.text = name};
    return (cod_code){name, text_of(e, "%s_count", name), text_of(e, "%s_writable", name)};
}

static const char *offset_by(cod_emitter *e, const char *address, size_t offset)
{
    return offset ? text_of(e, "(%s + %zu)", address, offset) : address;
}

cod_place cod_variable_place(cod_emitter *e, const cod_variable *variable)
{
    static const char *const bases[] = {[COD_IN_FRAME] = "frame",
                                        [COD_IN_STATE] = "state",
                                        [COD_IN_INPUT] = "input",
                                        [COD_IN_OUTPUT] = "output"};
    const char *base = bases[variable->storage];

    return (cod_place){base ? offset_by(e, base, variable->offset) : NULL,
                       .writable =
                           variable->storage == COD_IN_INPUT || variable->is_param ? "0" : "1"};
}

static const char *contents(cod_emitter *e, const cod_type *type, const char *address)
{
    return text_of(e, type->kind == CAIRN_BOOL ? "(*(%s *)%s != 0)" : "(*(%s *)%s)",
                   cod_c_type(type), address);
}

/* A pointer variable remembers how many moves it has followed. */
static cod_code load_variable(cod_emitter *e, const cod_variable *variable)
{
    cod_code code = cod_variable_code(e, variable);

    if (code.count && cod_follows_moves(e->unit))
        cod_line(e,
                 "if (RARE(%s_moves != c->moves)) { %s = c->follow(c, %s); %s_moves = c->moves; }",
                 code.text, code.text, code.text, code.text);
    return code;
}

cod_code cod_load(cod_emitter *e, const cod_node *node, cod_place place)
{
    const cod_type *type = node->type;

    if (!place.address)
        return load_variable(e, node->variable);
    if (cod_is_aggregate(type))
        return (cod_code){place.address, .writable = place.writable};

    const char *value = contents(e, type, place.address);

    if (type->form != COD_REFERENCE)
        return (cod_code){.text = value};
    if (cod_follows_moves(e->unit)) {
        value = cod_declare(e, "char *", value);
        cod_line(e, "if (c->moves) %s = c->follow(c, %s);", value, value);
    }
    return (cod_code){value, .writable = place.writable};
}

/* The host may pass a record with a negative length, or with no array. That counts as empty. */
static bool is_trusted(cod_place place)
{
    return strcmp(place.writable, "1") == 0;
}

static const char *extent(cod_emitter *e, const cod_type *array, cod_place place)
{
    const cod_member *length = array->length;

    if (!length)
        return text_of(e, "%zuL", array->count);

    const char *count = cod_declare(
        e, "long", contents(e, length->type, offset_by(e, place.owner, length->offset)));

    if (!is_trusted(place))
        cod_line(e, "if (%s < 0) %s = 0;", count, count);
    return count;
}

static const char *size_of(cod_emitter *e, const cod_type *type, cod_place place)
{
    if (type->size)
        return text_of(e, "%zuL", type->size);

    const char *count = extent(e, type, place);

    return cod_declare(e, "long", text_of(e, "%s * %s", count, size_of(e, type->element, place)));
}

static view view_of_array(cod_emitter *e, const cod_node *array)
{
    const cod_type *type = array->type;
    view v = {.first = cod_emit_place(e, array)};
    bool ahead = cod_in_fast_loop(e) && !type->indirect && (type->size || v.first.owner_ahead);

    if (ahead)
        e->fast->ahead = v.count_ahead = true;
    v.count = extent(e, type, v.first);
    v.stride = size_of(e, type->element, v.first);
    if (ahead)
        e->fast->ahead = false;
    if (type->indirect) {
        v.first.address = cod_declare(e, "char *", contents(e, type, v.first.address));
        if (!is_trusted(v.first))
            v.count = cod_declare(e, "long", text_of(e, "%s ? %s : 0", v.first.address, v.count));
    }
    return v;
}

static view view_of_pointer(cod_emitter *e, const cod_node *pointer)
{
    cod_code code = cod_emit_value(e, pointer);

    return (view){{code.text, .writable = code.writable},
                  cod_name(e, "long", code.count),
                  .stride = text_of(e, "%zuL", pointer->type->element->size)};
}

static cod_place fix_ahead(cod_emitter *e, cod_place place)
{
    if (place.address)
        place.address = cod_name(e, "char *", place.address);
    place.writable = cod_name(e, "long", place.writable);
    place.writable_ahead = place.owner_ahead = true;
    e->fast->ahead = false;
    return place;
}

static view view_of(cod_emitter *e, const cod_node *node)
{
    bool is_array = node->type->form == COD_ARRAY;
    bool ahead = cod_in_fast_loop(e) && (is_array ? cod_stays(e, node) : cod_invariant(e, node));

    if (ahead)
        e->fast->ahead = true;

    view v = is_array ? view_of_array(e, node) : view_of_pointer(e, node);

    if (ahead) {
        v.first = fix_ahead(e, v.first);
        v.count_ahead = true;
    }
    return v;
}

/* Gives the elements from the indexed one on. An index that may size an array goes first. */
static view emit_index(cod_emitter *e, const cod_node *node, bool may_be_end, const char **index)
{
    const cod_type *type = node->a->type;
    const cod_node *b = node->b;

    *index = b->reshapes ? cod_snapshot(e, COD_LONG, cod_emit_value(e, b)).text : NULL;

    view v = view_of(e, node->a);

    if (b->effects && !*index) {
        cod_code before =
            cod_snapshot(e, &cod_untyped, (cod_code){v.first.address, v.count, v.first.writable});

        v = (view){{before.text, before.writable, .owner = v.first.owner},
                   before.count,
                   .stride = v.stride};
        v.first.owner = cod_snapshot(e, &cod_untyped, (cod_code){.text = v.first.owner}).text;
    }

    bool checked = b->kind == COD_CONSTANT && !type->indirect && b->integer < type->count;
    const char *limit = may_be_end ? text_of(e, "(%s + 1UL)", v.count) : v.count;

    if (!*index && !checked && v.count_ahead)
        checked = (*index = cod_index_ahead(e, b, limit)) != NULL;
    if (!*index)
        *index = cod_name(e, "long", cod_emit_value(e, b).text);
    if (!checked)
        cod_guard(e, text_of(e, "(unsigned long)%s >= %s", *index, limit),
                  (cod_site){cod_fail_index, node, type}, *index, v.count);
    if (strcmp(*index, "0L") != 0)
        v.first.address = text_of(e, "(%s + %s * %s)", v.first.address, *index, v.stride);
    return v;
}

static cod_place emit_place(cod_emitter *e, const cod_node *node)
{
    const char *index;

    if (node->kind == COD_VARIABLE)
        return cod_variable_place(e, node->variable);
    if (node->kind == COD_INDEX)
        return emit_index(e, node, false, &index).first;
    if (node->kind != COD_MEMBER) {
        cod_code record = cod_emit_value(e, node);

        return (cod_place){record.text, .writable = record.writable};
    }

    cod_place place = cod_emit_place(e, node->a);

    place.owner = cod_name(e, "char *", place.address);
    place.owner_ahead = cod_in_fast_loop(e) && cod_stays(e, node->a);
    place.address = offset_by(e, place.owner, node->member->offset);
    return place;
}

cod_place cod_emit_place(cod_emitter *e, const cod_node *node)
{
    if (!cod_in_fast_loop(e) || !cod_stays(e, node))
        return emit_place(e, node);
    e->fast->ahead = true;
    return fix_ahead(e, emit_place(e, node));
}

cod_code cod_emit_decay(cod_emitter *e, const cod_node *array, const cod_type *element)
{
    view v = view_of(e, array);

    if (element != array->type->element)
        v.count = text_of(e, "(%s * (%s / %zuL))", v.count, v.stride, element->size);
    /* No characters are an empty text, which is not NULL. */
    if (array->type->indirect && cod_is_character(element))
        v.first.address = text_of(e, "(%s ? %s : state)", v.first.address, v.first.address);
    return (cod_code){v.first.address, v.count, v.first.writable};
}

/* The address of an element reaches the rest of its array. As in C, it may be just past the last.
 */
cod_code cod_emit_address(cod_emitter *e, const cod_node *place)
{
    const char *index;

    if (place->kind == COD_INDEX) {
        view v = emit_index(e, place, true, &index);

        return (cod_code){v.first.address, text_of(e, "(%s - %s)", v.count, index),
                          v.first.writable};
    }

    cod_place found = cod_emit_place(e, place);

    return (cod_code){found.address, "1L", found.writable};
}
