/* From the definition of a window to its body. */
#include "stones/ready/window.h"

#include <ctype.h>

#define MOST_EVENTS 1000000000000 /* in a window of events */

enum {
    MOST_OVERLAP = 100000 /* windows of time that one event is in; it may close them all at once */
};

static bool has_unit(const outline *item)
{
    return item->form == OUTLINE_TEXT && *item->text &&
           isalpha((unsigned char)item->text[strlen(item->text) - 1]);
}

static cairn_status read_length(const window *self, const outline *item, int64_t *length)
{
    uint64_t count = 0;

    if (self->clock != BY_COUNT) {
        CM_TRY(span_read(item, length));
        return *length ? CAIRN_OK : outline_fail(&item->at, "\"%s\" cannot be 0", item->key);
    }
    if (outline_count(item, &count) != CAIRN_OK || count < 1 || count > MOST_EVENTS)
        return outline_fail(&item->at,
                            "\"%s\" is a number of events, from 1 to 10^12, or a time with its "
                            "unit, such as 10s",
                            item->key);
    *length = (int64_t)count;
    return CAIRN_OK;
}

static cairn_status read_step(window *self, const outline *step)
{
    self->step = self->size;
    if (!step)
        return CAIRN_OK;
    if (has_unit(step) != (self->clock != BY_COUNT))
        return outline_fail(&step->at, "the window and its step are both numbers of events, or "
                                       "both times with units");
    CM_TRY(read_length(self, step, &self->step));
    if (self->step > self->size)
        return outline_fail(&step->at, "a step that is longer than the window would lose events");
    if (self->clock != BY_COUNT && self->size / self->step > MOST_OVERLAP)
        return outline_fail(&step->at, "a window of time is at most %d steps long", MOST_OVERLAP);
    return CAIRN_OK;
}

static cairn_status read_clock(window *self, const recipe *from)
{
    const outline *time = recipe_get(from, "time"), *lateness = recipe_get(from, "lateness");

    self->clock = !has_unit(from->main) ? BY_COUNT : time ? BY_FIELD : BY_ARRIVAL;
    CM_TRY(read_length(self, from->main, &self->size));
    if (time && self->clock == BY_COUNT)
        return outline_fail(&time->key_at,
                            "a window of %s events has no time; for seconds, write \"window: %ss\"",
                            from->main->text, from->main->text);
    if (lateness && !time)
        return outline_fail(&lateness->key_at, "\"lateness\" needs \"time\", the field that has "
                                               "each event's time");
    if (time)
        CM_TRY(field_find_number(self->input, time, &self->time));
    CM_TRY(span_read(lateness, &self->lateness));
    return read_step(self, recipe_get(from, "step"));
}

static cairn_status read_input(window *self, recipe *from)
{
    CM_TRY(recipe_input_type(from, &from->definition, &self->input));
    if (!self->input)
        return outline_fail(&from->main->key_at,
                            "a window takes events of one type; name it with \"input: TYPE\"");
    CM_TRY(CM_PUSH(&from->takes, self->input));
    self->reach = calloc(window_input_count(self), sizeof *self->reach);
    if (!self->reach)
        return cm_fail_memory();
    for (size_t i = 0; i < window_input_count(self); i++)
        self->reach[i] = NEVER;
    return CAIRN_OK;
}

static cairn_status make(recipe *from, void **body)
{
    window *self = *body = calloc(1, sizeof *self);

    if (!self)
        return cm_fail_memory();
    self->recipe = from;
    self->closed = NEVER;
    CM_TRY(read_input(self, from));
    CM_TRY(read_clock(self, from));
    CM_TRY(key_fields_find(self->input, recipe_get(from, "key"), &self->key));
    return window_read_output(self, from);
}

static void free_body(void *body)
{
    window *self = body;

    panes_free(self->panes);
    outlet_clear(&self->out);
    free(self->measures.at);
    free(self->columns.at);
    free(self->reach);
    free(self->key_bytes.at);
    free(self->total.of);
    free(self->records.at);
    free(self);
}

static const recipe_key keys[] = {
    {.name = "window"}, {.name = "step"},         {.name = "time"},     {.name = "lateness"},
    {.name = "key"},    {.name = "input"},        {.name = "output"},   {.name = "compute"},
    {.name = "params"}, {"snippet", RECIPE_CODE}, {.name = "settings"}, {0},
};

const stone_maker window_maker = {
    .keys = keys,
    .by_input = true,
    .flushes = true,
    .make = make,
    .free = free_body,
    .kind = &window_kind,
};
