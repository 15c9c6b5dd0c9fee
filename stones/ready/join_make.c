/* From the definition of a join to its body. */
#include "cm/base/spelling.h"
#include "stones/ready/join.h"

static cairn_status find_side(join *self, const char *name, const outline_place *at, side **found)
{
    cm_guess guess = {.typed = name};
    char hint[96];

    for (*found = self->sides; *found < self->sides + self->side_count; ++*found) {
        if (strcmp((*found)->name, name) == 0)
            return CAIRN_OK;
        cm_guess_consider(&guess, (*found)->name, strlen((*found)->name));
    }
    return outline_fail(at, "the join has no input \"%s\"%s", name, cm_guess_hint(&guess, hint));
}

/* `item` says the same for all inputs, or else is a map with something for each. */
static cairn_status item_for(join *self, const outline *item, const side *which,
                             const outline **own)
{
    side *named;

    *own = item;
    if (item->form != OUTLINE_MAP)
        return CAIRN_OK;
    for (size_t i = 0; which == self->sides && i < item->count; i++)
        CM_TRY(find_side(self, item->items[i].key, &item->items[i].key_at, &named));
    *own = outline_get(item, which->name);
    return *own ? CAIRN_OK
                : outline_fail(&item->at, "\"%s\" names no field of the input \"%s\"", item->key,
                               which->name);
}

static cairn_status read_sides(join *self, recipe *from)
{
    if (from->input_count < 2)
        return outline_fail(&from->main->key_at,
                            "a join needs two inputs or more, and has %zu; link them to it, or "
                            "name them as in \"inputs: {a: TYPE, b: TYPE}\"",
                            from->input_count);
    self->sides = calloc(from->input_count, sizeof *self->sides);
    if (!self->sides)
        return cm_fail_memory();
    for (const stone_input *next = from->inputs; self->side_count < from->input_count; next++) {
        side *made = &self->sides[self->side_count++];
        char *member = cm_arena_text(&from->arena, next->name, strlen(next->name));

        *made = (side){next->name, member, next->type, .reach = INT64_MIN};
        cm_list_init(&made->waiting);
        if (!member)
            return cm_fail_memory();
        for (char *dash = member; (dash = strchr(dash, '-'));)
            *dash = '_';
        if (!next->type)
            return outline_fail(&from->main->key_at,
                                "each input of a join has one known type; give that of \"%s\" as "
                                "in \"inputs: {%s: TYPE}\"",
                                next->name, next->name);
        CM_TRY(CM_PUSH(&from->takes, next->type));
    }
    return CAIRN_OK;
}

static cairn_status read_key(join *self, const outline *keys, side *which)
{
    const side *first = self->sides;
    const outline *item;

    CM_TRY(item_for(self, keys, which, &item));
    CM_TRY(key_fields_find(which->type, item, &which->key));
    if (which->key.count != first->key.count)
        return outline_fail(&item->at, "the key of \"%s\" has %zu fields, and that of \"%s\" %zu",
                            first->name, first->key.count, which->name, which->key.count);
    for (size_t i = 0; i < which->key.count; i++) {
        if (field_is_text(&which->key.at[i]) != field_is_text(&first->key.at[i]))
            return outline_fail(
                &item->at, "%s.%s can never equal %s.%s, since only one is a string", first->name,
                first->key.at[i].path, which->name, which->key.at[i].path);
    }
    return CAIRN_OK;
}

static cairn_status read_tables(join *self, const outline *latest, bool go_first)
{
    for (size_t i = 0; i < outline_length(latest); i++) {
        const outline *item = outline_at(latest, i);
        const char *name = "";
        side *table;

        CM_TRY(outline_text(item, &name));
        CM_TRY(find_side(self, name, &item->at, &table));
        table->is_table = true;
        table->goes_first = go_first;
        self->has_firsts |= go_first;
    }
    while (self->lead < self->side_count && self->sides[self->lead].is_table)
        self->lead++;
    if (latest && self->lead == self->side_count)
        return outline_fail(&latest->at,
                            "one input at least must be left out of \"%s\", since "
                            "only its events make outputs",
                            latest->key);
    return CAIRN_OK;
}

static cairn_status read_times(join *self, const recipe *from)
{
    const outline *time = recipe_get(from, "time"), *within = recipe_get(from, "within");
    const outline *lateness = recipe_get(from, "lateness"), *item = within ? within : lateness;

    if (time && !within)
        return outline_fail(&time->key_at, "\"time\" needs \"within\", such as \"within: 5s\"");
    if (item && !time)
        return outline_fail(&item->key_at,
                            "\"%s\" needs \"time\", the field that has each event's time",
                            item->key);
    self->timed = time != NULL;
    for (side *next = self->sides; time && next < self->sides + self->side_count; next++) {
        CM_TRY(item_for(self, time, next, &item));
        CM_TRY(field_find_number(next->type, item, &next->time));
    }
    CM_TRY(span_read(within, &self->within));
    return span_read(lateness, &self->lateness);
}

static cairn_status make(recipe *from, void **body)
{
    join *self = *body = calloc(1, sizeof *self);
    size_t unmatched = 0;

    if (!self)
        return cm_fail_memory();
    CM_TRY(read_sides(self, from));
    for (size_t i = 0; i < self->side_count; i++)
        CM_TRY(read_key(self, from->main, &self->sides[i]));
    CM_TRY(read_tables(self, recipe_get(from, "latest"), false));
    CM_TRY(read_tables(self, recipe_get(from, "lookup"), true));
    CM_TRY(read_times(self, from));
    CM_TRY(outline_choice(recipe_get(from, "unmatched"), "reject|drop", &unmatched));
    self->drops = unmatched;
    return join_read_output(self, from);
}

static void free_body(void *body)
{
    join *self = body;

    join_empty(self);
    outlet_clear(&self->out);
    free(self->sides);
    free(self->transfers.at);
    free(self->together);
    free(self->key_bytes.at);
    free(self);
}

static const recipe_key keys[] = {
    {.name = "join"},         {.name = "latest"},   {.name = "lookup"},    {.name = "time"},
    {.name = "within"},       {.name = "lateness"}, {.name = "unmatched"}, {.name = "output"},
    {"snippet", RECIPE_CODE}, {.name = "params"},   {.name = "settings"},  {0},
};

const stone_maker join_maker = {
    .keys = keys,
    .by_input = true,
    .make = make,
    .free = free_body,
    .kind = &join_kind,
};
