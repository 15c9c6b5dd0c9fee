/* Making, comparing and sending recipes. */
#include "stones/define/makers.h"
#include "stones/define/scope.h"

static const char *keep_text(recipe *self, const char *text)
{
    return text ? cm_arena_text(&self->arena, text, strlen(text)) : NULL;
}

cairn_status recipe_name_type(recipe *self, const char *name, const cairn_type *type)
{
    recipe_name entry = {keep_text(self, name), type};

    if (!entry.name)
        return cm_fail_memory();
    CM_TRY(CM_PUSH(&self->named, entry));
    ffs_type_hold(type);
    return CAIRN_OK;
}

static cairn_status copy_inputs(recipe *self, const stone_input *inputs, size_t count)
{
    self->inputs = cm_arena_take(&self->arena, (count + 1) * sizeof *inputs);
    if (!self->inputs)
        return cm_fail_memory();
    for (size_t i = 0; i < count; i++) {
        self->inputs[i] = inputs[i];
        self->inputs[i].name = keep_text(self, inputs[i].name);
        if (!self->inputs[i].name)
            return cm_fail_memory();
        if (inputs[i].type)
            CM_TRY(recipe_name_type(self, "", inputs[i].type));
        self->input_count++;
    }
    return CAIRN_OK;
}

static cairn_status declare_input(recipe *self, const outline *item, bool is_new)
{
    size_t index = 0;

    while (index < self->input_count && strcmp(self->inputs[index].name, item->key) != 0)
        index++;
    if (index == self->input_count && !is_new)
        return outline_fail(&item->key_at, "no stone \"%s\" is linked to this one", item->key);
    if (index == self->input_count)
        self->inputs[self->input_count++] = (stone_input){.name = item->key};
    return recipe_type(self, item, &self->inputs[index].type);
}

static cairn_status read_inputs(recipe *self)
{
    const outline *declared = recipe_get(self, "inputs");
    bool is_new = self->input_count == 0;

    if (!declared)
        return CAIRN_OK;
    if (declared->form != OUTLINE_MAP)
        return outline_fail(&declared->at, "\"inputs\" is a map from names of stones to types");
    if (is_new &&
        !(self->inputs = cm_arena_take(&self->arena, (declared->count + 1) * sizeof(stone_input))))
        return cm_fail_memory();
    for (size_t i = 0; i < declared->count; i++)
        CM_TRY(declare_input(self, &declared->items[i], is_new));
    return CAIRN_OK;
}

/* All but its inputs. */
static cairn_status begin(const char *name, const outline *definition, scope *within, recipe **made)
{
    const stone_maker *maker;

    *made = NULL;
    CM_TRY(maker_of(definition, &maker));

    recipe *self = *made = calloc(1, sizeof *self);

    if (!self)
        return cm_fail_memory();
    self->scope = scope_hold(within);
    self->maker = maker;
    self->kind = maker->kind;
    self->told_kind = true;
    self->name = keep_text(self, name);
    if (name && !self->name)
        return cm_fail_memory();
    CM_TRY(outline_copy(definition, &self->arena, &self->definition));
    self->main = recipe_get(self, maker->keys[0].name);
    return CAIRN_OK;
}

cairn_status recipe_create(const char *name, const outline *definition, scope *within,
                           const stone_input *inputs, size_t input_count, recipe **made)
{
    cairn_status status = begin(name, definition, within, made);

    if (status == CAIRN_OK)
        status = copy_inputs(*made, inputs, input_count);
    if (status == CAIRN_OK)
        status = read_inputs(*made);
    if (status != CAIRN_OK) {
        recipe_free(*made);
        *made = NULL;
    }
    return status;
}

void recipe_free(recipe *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->named.count; i++)
        cairn_type_release((cairn_type *)self->named.at[i].type);
    free(self->named.at);
    free(self->takes.at);
    free(self->gives.at);
    free(self->passes.at);
    scope_release(self->scope);
    cm_arena_free(&self->arena);
    free(self);
}

cairn_status recipe_make(recipe *self, void **body)
{
    cm_fault outcome = {0};

    self->takes.count = self->gives.count = self->passes.count = 0;
    *body = NULL;
    cm_fault_keep(&outcome, self->maker->make(self, body));
    if (*body && (outcome.status != CAIRN_OK || self->checking)) {
        self->maker->free(*body);
        *body = NULL;
    }
    return cm_fault_hand_over(&outcome);
}

cairn_status recipe_check(recipe *self)
{
    void *none;

    self->checking = true;

    cairn_status status = recipe_make(self, &none);

    self->checking = false;
    return status;
}

static bool same_type(const cairn_type *a, const cairn_type *b)
{
    return a && b ? a->id == b->id : a == b;
}

static bool same_types(const recipe_types *a, const recipe_types *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++) {
        if (!same_type(a->at[i], b->at[i]))
            return false;
    }
    return a->count == b->count;
}

bool recipe_fits_alike(const recipe *a, const recipe *b)
{
    for (size_t i = 0; i < a->input_count && i < b->input_count; i++) {
        const stone_input *x = &a->inputs[i], *y = &b->inputs[i];

        if (a->maker->by_input && (x->identity != y->identity || !same_type(x->type, y->type)))
            return false;
    }
    return same_types(&a->takes, &b->takes) && same_types(&a->gives, &b->gives) &&
           same_types(&a->passes, &b->passes) &&
           (!a->maker->by_input || a->input_count == b->input_count);
}

static bool is_within(const outline *definition, const outline *other)
{
    for (size_t i = 0; i < definition->count; i++) {
        const outline *item = &definition->items[i], *twin = outline_get(other, item->key);

        if (strcmp(item->key, "params") != 0 && !(twin && outline_equal(item, twin)))
            return false;
    }
    return true;
}

bool recipe_equal(const recipe *a, const recipe *b)
{
    return a->maker == b->maker && is_within(&a->definition, &b->definition) &&
           is_within(&b->definition, &a->definition) && recipe_fits_alike(a, b);
}

void recipe_put_inputs(parcel *out, const stone_input *inputs, size_t count)
{
    parcel_put_number(out, count);
    for (const stone_input *next = inputs; next < inputs + count; next++) {
        parcel_put_text(out, next->name);
        parcel_put_number(out, next->identity);
        parcel_put_type(out, next->type);
        parcel_put_number(out, (uint64_t)next->optional | (uint64_t)next->ended << 1);
    }
}

stone_input *recipe_take_inputs(parcel *in, size_t *count)
{
    *count = parcel_take_count(in);

    stone_input *inputs = calloc(*count + 1, sizeof *inputs);

    if (!inputs) {
        parcel_keep(in, cm_fail_memory());
        *count = 0;
    }
    for (size_t i = 0; i < *count; i++) {
        const char *name = parcel_take_text(in);

        inputs[i].name = name ? name : "";
        inputs[i].identity = parcel_take_number(in);
        inputs[i].type = parcel_take_type(in);

        uint64_t flags = parcel_take_number(in);

        inputs[i].optional = flags & 1;
        inputs[i].ended = flags & 2;
    }
    return inputs;
}

void recipe_put(parcel *out, const recipe *self)
{
    const cairn_host *host = self->scope->host;

    parcel_put_text(out, self->name);
    parcel_put_number(out, self->told_kind);
    outline_put(out, &self->definition);
    parcel_put_number(out, host->types.count);
    for (size_t i = 0; i < host->types.count; i++)
        parcel_put_type(out, host->types.at[i]);
    parcel_put_number(out, self->named.count);
    for (size_t i = 0; i < self->named.count; i++) {
        parcel_put_text(out, self->named.at[i].name);
        parcel_put_type(out, self->named.at[i].type);
    }
    recipe_put_inputs(out, self->inputs, self->input_count);
}

static scope *take_scope(parcel *in, const cairn_host *host)
{
    recipe_types types = {0};
    cairn_schema *schema = NULL;
    scope *made = NULL;

    for (size_t left = parcel_take_count(in); left > 0; left--) {
        const cairn_type *type = parcel_take_type(in);

        if (type)
            parcel_keep(in, CM_PUSH(&types, type));
    }
    if (!types.count || parcel_keep(in, cairn_schema_create(types.at, types.count, &schema)))
        parcel_keep(in, scope_create(schema, host, &made));
    free(types.at);
    return made;
}

static void take_types(parcel *in, recipe *self)
{
    size_t count;

    for (size_t left = parcel_take_count(in); left > 0; left--) {
        const char *name = parcel_take_text(in);
        const cairn_type *type = parcel_take_type(in);

        if (name && type)
            parcel_keep(in, recipe_name_type(self, name, type));
    }

    stone_input *inputs = recipe_take_inputs(in, &count);

    parcel_keep(in, copy_inputs(self, inputs, count));
    free(inputs);
}

recipe *recipe_take(parcel *in, const cairn_host *host)
{
    const char *name = parcel_take_text(in);
    bool told_kind = parcel_take_number(in);
    cm_arena arena = {0};
    outline definition;
    recipe *made = NULL;

    outline_take(in, &arena, &definition);

    scope *within = take_scope(in, host);

    if (!in->fault.status && parcel_keep(in, begin(name, &definition, within, &made)) && made) {
        made->told_kind = told_kind;
        take_types(in, made);
    }
    scope_release(within);
    cm_arena_free(&arena);
    if (!in->fault.status)
        return made;
    recipe_free(made);
    return NULL;
}
