/* What a join gives: the inputs' fields, by name, or what a snippet makes of them. */
#include "stones/ready/join.h"

/* A field of an input. */
typedef struct origin {
    const side *side;
    const cairn_field *field;
} origin;

/* While an output type's fields are matched with their origins. */
typedef struct matching {
    join *join;
    const cairn_type *output;
    const outline_place *at;
    origin *origins; /* one for each field */
} matching;

/* Which part of the key a field is; SIZE_MAX if it is none. */
static size_t part_of_key(const side *which, const char *name)
{
    for (size_t i = 0; i < which->key.count; i++) {
        if (strcmp(which->key.at[i].path, name) == 0)
            return i;
    }
    return SIZE_MAX;
}

/* "a_x" is the field "x" of the input "a". */
static origin by_prefix(const join *self, const char *name)
{
    for (const side *next = self->sides; next < self->sides + self->side_count; next++) {
        size_t length = strlen(next->member);
        bool prefixed = strncmp(name, next->member, length) == 0 && name[length] == '_';
        const cairn_field *found =
            prefixed ? cairn_type_field(next->type, name + length + 1) : NULL;

        if (found)
            return (origin){next, found};
    }
    return (origin){0};
}

static cairn_status find_origin(const matching *m, const char *name, origin *found)
{
    const join *self = m->join;

    for (const side *next = self->sides; next < self->sides + self->side_count; next++) {
        const cairn_field *own = cairn_type_field(next->type, name);
        const side *first = found->side;

        if (own && !first)
            *found = (origin){next, own};
        else if (own && (part_of_key(next, name) == SIZE_MAX ||
                         part_of_key(next, name) != part_of_key(first, name)))
            return outline_fail(m->at,
                                "both \"%s\" and \"%s\" have the field \"%s\"; in \"%s\", call it "
                                "%s_%s or %s_%s, or fill the output with a snippet",
                                first->name, next->name, name, m->output->name, first->member, name,
                                next->member, name);
    }
    if (!found->side)
        *found = by_prefix(self, name);
    if (found->side)
        return CAIRN_OK;
    return outline_fail(m->at,
                        "no input has the field \"%s\" of \"%s\"; rename it, or fill the output "
                        "with a snippet, as in \"output.%s = input.%s.FIELD;\"",
                        name, m->output->name, name, self->sides[0].member);
}

static cairn_status refuse_unlike(const matching *m, const cairn_field *to, origin from)
{
    return outline_fail(m->at,
                        "the field \"%s\" of \"%s\" is not of the same type as %s.%s; make it so, "
                        "or fill the output with a snippet",
                        to->name, m->output->name, from.side->name, from.field->name);
}

/* An array brings its lengths with it. */
static cairn_status match_shape(const matching *m, const cairn_field *to, origin from, size_t *size)
{
    const cairn_shape *shape = cairn_field_shape(m->output, to);
    const cairn_shape *other = cairn_field_shape(from.side->type, from.field);

    if (to->kind != from.field->kind || (to->type && to->type->id != from.field->type->id) ||
        shape->rank != other->rank || shape->pointer != other->pointer)
        return refuse_unlike(m, to, from);
    *size = shape->pointer ? sizeof(void *) : cairn_element_size(to);
    for (size_t i = shape->rank; i-- > 0;) {
        const cairn_dimension *a = &shape->dimensions[i], *b = &other->dimensions[i];
        origin *length = a->length ? &m->origins[a->length - m->output->fields] : NULL;

        if (a->count != b->count || a->indirect != b->indirect)
            return refuse_unlike(m, to, from);
        if (length && length->side && (length->side != from.side || length->field != b->length))
            return outline_fail(m->at,
                                "\"%s\" is the length of arrays from different places; give \"%s\" "
                                "a length of its own",
                                a->length->name, to->name);
        if (length)
            *length = (origin){from.side, b->length};
        *size = a->indirect ? sizeof(void *) : *size * a->count;
    }
    return CAIRN_OK;
}

static bool is_number(const cairn_type *type, const cairn_field *which)
{
    const cairn_shape *shape = cairn_field_shape(type, which);

    return !shape->rank && !shape->pointer &&
           (which->kind <= CAIRN_LONG_DOUBLE || which->kind >= CAIRN_BOOL);
}

static cairn_status add_transfer(const matching *m, size_t index)
{
    const cairn_field *to = &m->output->fields[index];
    origin *from = &m->origins[index];

    if (!from->side)
        CM_TRY(find_origin(m, to->name, from));

    const cairn_type *input = from->side->type;
    transfer made = {(size_t)(from->side - m->join->sides), .from.offset = from->field->offset,
                     .to.offset = to->offset};

    made.as_it_is = to->kind == from->field->kind || !is_number(m->output, to) ||
                    !is_number(input, from->field);
    if (made.as_it_is) {
        CM_TRY(match_shape(m, to, *from, &made.to.size));
    } else {
        CM_TRY(field_find(input, from->field->name, m->at, &made.from));
        CM_TRY(field_find(m->output, to->name, m->at, &made.to));
    }
    return CM_PUSH(&m->join->transfers, made);
}

static cairn_status match_fields(join *self, const outline_place *at)
{
    const cairn_type *output = self->out.type;
    matching m = {self, output, at, calloc(output->field_count, sizeof(origin))};
    cairn_status status = m.origins ? CAIRN_OK : cm_fail_memory();

    for (int arrays = 1; arrays >= 0; arrays--) {
        for (size_t i = 0; i < output->field_count && status == CAIRN_OK; i++) {
            if ((cairn_field_shape(output, &output->fields[i])->rank > 0) == arrays)
                status = add_transfer(&m, i);
        }
    }
    free(m.origins);
    return status;
}

static cairn_status compile(join *self, recipe *from)
{
    cairn_field *fields = calloc(self->side_count, sizeof *fields);
    size_t size = 0;
    cairn_type *type;

    if (!fields)
        return cm_fail_memory();
    for (size_t i = 0; i < self->side_count; i++) {
        side *next = &self->sides[i];

        next->offset = size;
        fields[i] = (cairn_field){next->member, CAIRN_RECORD, size, .type = next->type};
        size += cm_round_up(next->type->size, FFS_ALIGNMENT);
    }

    cairn_status status = cairn_type_create("cairn_join", size, fields, self->side_count, &type);

    free(fields);
    if (status != CAIRN_OK)
        return outline_fail(&recipe_get(from, "snippet")->key_at,
                            "the snippet cannot name the join's inputs: %s", cairn_last_error());
    CM_TRY(recipe_keep_type(from, type));
    self->together = calloc(1, type->size);
    return self->together ? outlet_compile(&self->out, from, type) : cm_fail_memory();
}

cairn_status join_read_output(join *self, recipe *from)
{
    CM_TRY(outlet_open(&self->out, from));
    if (recipe_get(from, "snippet"))
        return compile(self, from);
    CM_TRY(outlet_refuse_params(from));
    return match_fields(self, &recipe_get(from, "output")->at);
}

cairn_status join_give(join *self)
{
    const side *sides = self->sides;
    char *output = self->out.record;

    for (size_t i = 0; self->together && i < self->side_count; i++)
        memcpy(self->together + sides[i].offset, sides[i].matched->record, sides[i].type->size);
    for (size_t i = 0; i < self->transfers.count; i++) {
        const transfer *next = &self->transfers.at[i];
        const char *record = sides[next->side].matched->record;

        if (next->as_it_is)
            memcpy(output + next->to.offset, record + next->from.offset, next->to.size);
        else
            CM_TRY(field_set_number(&next->to, output, field_number(&next->from, record)));
    }
    return outlet_give(&self->out, self->together, sides[self->lead].matched);
}
