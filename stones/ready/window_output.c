/* What a window gives: the fields that `compute` names, or what a snippet makes of its events. */
#include "cm/base/spelling.h"
#include "stones/ready/window.h"

#include <cairn/fields.h>

#include <ctype.h>

static const char *const plain_words[] = {
    [COLUMN_COUNT] = "count", [COLUMN_START] = "start", [COLUMN_END] = "end"};
static const char *const measure_words[] = {
    [MEASURE_SUM] = "sum",      [MEASURE_MEAN] = "mean",   [MEASURE_MIN] = "min",
    [MEASURE_MAX] = "max",      [MEASURE_FIRST] = "first", [MEASURE_LAST] = "last",
    [MEASURE_STDDEV] = "stddev"};

/* `count` if it is none of them. */
static size_t index_of(const char *const *words, size_t count, cm_guess *guess)
{
    size_t index = 0;

    for (; index < count && strcmp(words[index], guess->typed) != 0; index++)
        cm_guess_consider(guess, words[index], strlen(words[index]));
    return index;
}

static cairn_status need_alike(const column *made, bool is_text, const outline_place *at)
{
    if (field_is_text(&made->to) == is_text)
        return CAIRN_OK;
    return outline_fail(at, "the output's field \"%s\" cannot hold a %s", made->to.path,
                        is_text ? "string" : "number");
}

static cairn_status read_measure(window *self, const outline *item, measure *wanted, column *made)
{
    const char *word = measure_words[wanted->kind];
    bool is_an_end = wanted->kind == MEASURE_FIRST || wanted->kind == MEASURE_LAST;

    CM_TRY(field_find(self->input, wanted->of.path, &item->at, &wanted->of));
    if (field_is_text(&wanted->of) && !is_an_end)
        return outline_fail(&item->at, "\"%s\" is a string, and has no %s", wanted->of.path, word);
    CM_TRY(need_alike(made, field_is_text(&wanted->of), &item->key_at));
    if ((wanted->kind == MEASURE_MEAN || wanted->kind == MEASURE_STDDEV) &&
        !field_is_real(&made->to))
        return outline_fail(&item->key_at, "a %s has a fraction, so \"%s\" must be a double", word,
                            made->to.path);
    made->source = COLUMN_MEASURE;
    made->index = self->measures.count;
    return CM_PUSH(&self->measures, *wanted);
}

/* A copy of some text, without the spaces around it. */
static char *trimmed(recipe *from, const char *text, size_t length)
{
    for (; length && isspace((unsigned char)*text); length--)
        text++;
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return cm_arena_text(&from->arena, text, length);
}

/* The formula is a word, or a word and a path in brackets. */
static cairn_status read_formula(window *self, recipe *from, const outline *item, column *made)
{
    const char *text = "";

    CM_TRY(outline_text(item, &text));

    size_t open = strcspn(text, "("), close = open + strcspn(text + open, ")");
    bool whole = !text[open] || (text[close] && !text[close + 1 + strspn(text + close + 1, " \n")]);
    const char *path = text[open] ? trimmed(from, text + open + 1, close - open - 1) : "";
    cm_guess guess = {.typed = trimmed(from, text, open)};
    char hint[96];

    if (!path || !guess.typed)
        return cm_fail_memory();

    size_t plain = index_of(plain_words, CM_COUNT(plain_words), &guess);
    size_t kind = index_of(measure_words, CM_COUNT(measure_words), &guess);

    if (whole && plain < CM_COUNT(plain_words) && !*path) {
        made->source = (column_source)plain;
        return need_alike(made, false, &item->key_at);
    }
    if (whole && kind < CM_COUNT(measure_words) && *path)
        return read_measure(self, item, &(measure){(measure_kind)kind, {.path = path}}, made);

    bool known = plain < CM_COUNT(plain_words) || kind < CM_COUNT(measure_words);

    return outline_fail(&item->at,
                        "a window computes count, start, end, or the sum, mean, min, max, first, "
                        "last or stddev of a field, as in sum(value), and not \"%s\"%s",
                        text, known ? "" : cm_guess_hint(&guess, hint));
}

static bool is_filled(const window *self, const cairn_field *output)
{
    for (size_t i = 0; i < self->columns.count; i++) {
        const char *path = self->columns.at[i].to.path;

        if (strcspn(path, ".[") == strlen(output->name) &&
            strncmp(path, output->name, strlen(output->name)) == 0)
            return true;
    }
    return false;
}

/* A key such as "pos.x" is known by its last name, unless another is just "x". */
static size_t key_part_named(const window *self, const char *name)
{
    size_t found = self->key.count;

    for (size_t i = self->key.count; i-- > 0;) {
        const char *path = self->key.at[i].path, *dot = strrchr(path, '.');

        if (strcmp(path, name) == 0)
            return i;
        found = dot && strcmp(dot + 1, name) == 0 ? i : found;
    }
    return found;
}

static cairn_status fill_unasked(window *self, const char *name, const outline_place *at)
{
    column made = {.source = COLUMN_KEY, .index = key_part_named(self, name)};
    bool is_key = made.index < self->key.count;

    if (!is_key)
        made.source =
            (column_source)index_of(plain_words, CM_COUNT(plain_words), &(cm_guess){.typed = name});
    if (!is_key && made.source >= CM_COUNT(plain_words))
        return outline_fail(at,
                            "nothing fills the field \"%s\" of \"%s\"; add it to \"compute\", as "
                            "in \"%s: last(FIELD)\", or to \"key\"",
                            name, self->out.type->name, name);
    CM_TRY(field_find(self->out.type, name, at, &made.to));
    CM_TRY(need_alike(&made, is_key && field_is_text(&self->key.at[made.index]), at));
    return CM_PUSH(&self->columns, made);
}

static cairn_status read_compute(window *self, recipe *from, const outline *compute)
{
    const cairn_type *output = self->out.type;

    if (compute && compute->form != OUTLINE_MAP)
        return outline_fail(&compute->at, "\"compute\" maps fields of the output to what they "
                                          "hold, as in {n: count, total: sum(value)}");
    for (size_t i = 0; compute && i < compute->count; i++) {
        const outline *item = &compute->items[i];
        column made = {0};

        CM_TRY(field_find(output, item->key, &item->key_at, &made.to));
        CM_TRY(read_formula(self, from, item, &made));
        CM_TRY(CM_PUSH(&self->columns, made));
    }
    for (size_t i = 0; i < output->field_count; i++) {
        if (!is_filled(self, &output->fields[i]))
            CM_TRY(fill_unasked(self, output->fields[i].name, &recipe_get(from, "output")->at));
    }
    self->total.of = calloc(self->measures.count + 1, sizeof(partial));
    return self->total.of ? outlet_refuse_params(from) : cm_fail_memory();
}

static cairn_status describe_view(window *self, recipe *from, bool with_events)
{
    const cairn_field fields[] = {
        CAIRN_FIELD(window_view, start),
        CAIRN_FIELD(window_view, end),
        CAIRN_FIELD(window_view, count),
        {"events", CAIRN_RECORD, offsetof(window_view, events), .length = "count",
         .type = self->input},
    };
    cairn_type *type;

    CM_TRY(cairn_type_create("cairn_window",
                             with_events ? sizeof(window_view) : offsetof(window_view, events),
                             fields, CM_COUNT(fields) - !with_events, &type));
    self->view = type;
    return recipe_keep_type(from, type);
}

cairn_status window_read_output(window *self, recipe *from)
{
    const outline *compute = recipe_get(from, "compute"), *code = recipe_get(from, "snippet");

    CM_TRY(outlet_open(&self->out, from));
    if (compute && code)
        return outline_fail(&code->key_at, "a window has \"compute\" or \"snippet\", not both");
    CM_TRY(describe_view(self, from, code != NULL));
    return code ? outlet_compile(&self->out, from, self->view) : read_compute(self, from, compute);
}

static ffs_number edge_of(const window *self, int64_t edge)
{
    return (ffs_number){.real = self->clock == BY_COUNT ? (long double)edge : seconds_of(edge)};
}

static cairn_status fill(window *self, const column *which, const group *owner,
                         const int64_t edges[2])
{
    void *record = self->out.record;

    if (which->source == COLUMN_COUNT)
        return field_set_number(&which->to, record, ffs_integer(CAIRN_UINT64, self->total.count));
    if (which->source == COLUMN_KEY)
        return key_store(owner->entry.key, which->index, &which->to, record);
    if (which->source != COLUMN_MEASURE)
        return field_set_number(&which->to, record,
                                edge_of(self, edges[which->source == COLUMN_END]));

    measure_kind kind = self->measures.at[which->index].kind;
    const tally *source = kind == MEASURE_FIRST  ? &cell_at(owner->queue.next)->tally
                          : kind == MEASURE_LAST ? &cell_at(owner->queue.prev)->tally
                                                 : &self->total;

    return tally_store(source, &self->measures, which->index, &which->to, record);
}

/* The copies point to the strings and arrays of the events that are kept. */
static cairn_status line_up(window *self, const group *owner, window_view *view)
{
    size_t size = self->input->size;

    self->records.count = 0;
    cm_list_each (at, &owner->queue) {
        const cell *next = cell_at(at);

        CM_TRY(CM_RESERVE(&self->records, next->events.count * size));
        for (size_t i = 0; i < next->events.count; i++, self->records.count += size)
            memcpy(self->records.at + self->records.count, next->events.at[i].event->record, size);
    }
    view->events = self->records.at;
    view->count = (int64_t)(self->records.count / size);
    return CAIRN_OK;
}

static void reject(window *self, const window_view *view, cairn_status status)
{
    cairn_event event;
    char label[128];

    cm_set_error("%s gives nothing for its window from %.15g to %.15g: %s",
                 stone_label(self->out.stone, label), view->start, view->end, cairn_last_error());
    event_init(&event, self->out.stone->node, self->view, view, NULL);
    stone_reject(self->out.stone, &event, status);
    event_return(&event);
}

void window_give(window *self, const group *owner, int64_t start, int64_t end)
{
    window_view view = {(double)edge_of(self, start).real, (double)edge_of(self, end).real, 0,
                        NULL};
    cairn_status status = CAIRN_OK;

    if (self->out.snippet) {
        status = line_up(self, owner, &view);
    } else {
        panes_total(self->panes, owner, &self->total);
        view.count = (int64_t)self->total.count;
    }
    for (size_t i = 0; i < self->columns.count && status == CAIRN_OK; i++)
        status = fill(self, &self->columns.at[i], owner, (int64_t[]){start, end});
    if (status == CAIRN_OK)
        status = outlet_give(&self->out, &view, NULL);
    if (status != CAIRN_OK)
        reject(self, &view, status);
}
