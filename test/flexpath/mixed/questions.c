#include "test/flexpath/mixed/tables.h"

#include <cairn/schema.h>
#include <cairn/wants.h>

enum {
    TOP = 40, /* rows */
    POINTS = 12,
};

#define NEED(call) assert_ok(unless_lost(self, call))

cairn_status as_heard(cairn_status status)
{
    return status == CAIRN_EVICTED && strstr(cairn_last_error(), "has lost its state") &&
                   said("is turned away: publisher rank")
               ? CAIRN_PEER_LOST
               : status;
}

static cairn_status unless_lost(asker *self, cairn_status status)
{
    if (self->may_lose && as_heard(status) == CAIRN_PEER_LOST)
        longjmp(self->lost, 1);
    if (status == CAIRN_NOT_FOUND && self->may_miss && strstr(cairn_last_error(), "was given up"))
        longjmp(self->lost, 2);
    return status;
}

static cairn_variable described(asker *self, const char *name)
{
    cairn_variable variable;

    NEED(cairn_inquire(self->in, name, &variable));
    return variable;
}

static size_t roll(asker *self, size_t limit)
{
    return chance(self->seed, 5, self->dice++, limit);
}

void asker_open(asker *self, const char *name, const cairn_group *group, const char *settings)
{
    const cairn_want top = {"grid", 2, SIZES(0, 0), SIZES(TOP, SIZE_MAX), NULL};
    const cairn_want wants[] = {self->scope == TOP_OF_GRID ? top : (cairn_want){.name = "grid"},
                                {.name = "weights"},
                                {.name = "time"},
                                {.name = "phase"},
                                {.name = "atoms"},
                                {.name = "mesh*"},
                                {.name = self->scope == EVERYTHING    ? "*"
                                         : self->scope == TOP_OF_GRID ? "spares"
                                                                      : "nothing"}};

    assert_ok(cairn_type_parse("struct atom { long id; };", &self->id_type));
    assert_ok(cairn_type_parse("struct sum { long id; int n; int more[n]; };", &self->sum_type));
    assert_ok(
        cairn_subscribe_to(name, group, wants, sizeof wants / sizeof *wants, settings, &self->in));
}

void asker_close(asker *self)
{
    assert_ok(cairn_subscriber_close(self->in));
    cairn_type_release(self->id_type);
    cairn_type_release(self->sum_type);
}

static cairn_selection selection_for(const asker *self, const table *expected)
{
    return (cairn_selection){.kind = expected->has_records ? CAIRN_RECORD : CAIRN_INT64,
                             .type = expected->has_records ? self->id_type : NULL,
                             .ndims = expected->ndims};
}

static void read_cells(asker *self, const char *name, const cairn_selection *selection,
                       const int64_t *expected, size_t count)
{
    static int64_t got[MOST_CELLS];
    cairn_view *view = NULL;

    if (roll(self, 3))
        NEED(cairn_get_selection(self->in, name, selection, got));
    else
        NEED(cairn_view_selection(self->in, name, selection, &view));

    const int64_t *cells = view ? cairn_view_data(view) : got;

    for (size_t i = 0; i < count; i++) {
        if (cells[i] != expected[i])
            fail_msg("element %zu of the %zu selected from %s is wrong", i, count, name);
    }
    cairn_view_release(view);
}

static void check_blocks(asker *self, const char *name, const table *expected)
{
    cairn_selection all = selection_for(self, expected);
    size_t blocks = described(self, name).block_count, at = 0;
    cairn_block block;

    for (all.in_block = true; all.block < blocks; all.block++, at += block.elements) {
        NEED(cairn_inquire_block(self->in, name, all.block, &block));
        read_cells(self, name, &all, expected->cells + at, block.elements);
    }
    assert_int_equal(at, expected->rows * expected->columns);
}

/* It reads within the first `rows`. Selections often repeat, so that they are sent ahead. */
static void check_selection(asker *self, const char *name, const table *expected, size_t rows)
{
    static int64_t cells[MOST_CELLS];
    size_t style = roll(self, 5), ndims = expected->ndims, columns = expected->columns, found = 0;
    size_t start[] = {style == 1 ? roll(self, rows + 1) : 0, 0}, stride[] = {style == 1 ? 3 : 1, 1};
    size_t count[] = {(rows - start[0] + stride[0] - 1) / stride[0], columns}, points[2 * POINTS];
    cairn_selection selection = selection_for(self, expected);

    if (style == 0 && rows * columns > 0) {
        for (; found < POINTS; found++) {
            size_t cell = roll(self, rows * columns);

            points[found * ndims + ndims - 1] = cell % columns;
            points[found * ndims] = cell / columns;
            cells[found] = expected->cells[cell];
        }
        selection.points = points;
        selection.point_count = POINTS;
    } else {
        for (; found < count[0] * columns; found++)
            cells[found] =
                expected
                    ->cells[(start[0] + found / columns * stride[0]) * columns + found % columns];
        selection.start = start;
        selection.count = count;
        selection.stride = stride;
    }
    read_cells(self, name, &selection, cells, found);
}

static void check_table(asker *self, const char *name, const table *expected, bool is_limited)
{
    cairn_variable variable = described(self, name);

    if (variable.form == CAIRN_RANK_ARRAY) {
        check_blocks(self, name, expected);
        return;
    }
    assert_int_equal(variable.shape[0], expected->rows);
    check_selection(self, name, expected,
                    is_limited && expected->rows > TOP ? TOP : expected->rows);
}

/* These add a stage to a derivation, and do the same to the table. */

static void add_filter(cairn_derivation *does, table *rows, const table *weights)
{
    size_t kept = 0;

    does->with = weights ? "weights" : NULL;
    does->where = weights             ? "weights % 3"
                  : rows->has_records ? "row.id % 3"
                  : rows->ndims == 2  ? "row[0] % 3"
                                      : "row % 3";
    for (size_t i = 0; i < rows->rows; i++) {
        const int64_t *row = &rows->cells[i * rows->columns];

        if ((weights ? weights->cells[i] : *row) % 3)
            memmove(&rows->cells[kept++ * rows->columns], row, rows->columns * sizeof *row);
    }
    rows->rows = kept;
}

static void add_snippet(cairn_derivation *does, table *rows)
{
    does->kind = CAIRN_INT64;
    does->snippet =
        rows->has_records
            ? "for (long i = 0; i < input.count; i++) output.data[i] = input.data[i].id + 7;"
            : "for (long i = 0; i < input.count; i++) output.data[i] = input.data[i] + 7;";
    rows->has_records = false;
    for (size_t i = 0; i < rows->rows * rows->columns; i++)
        rows->cells[i] += 7;
}

static void add_transposition(cairn_derivation *does, table *rows)
{
    static table before;

    before = *rows;
    does->transpose = true;
    rows->rows = before.columns;
    rows->columns = before.rows;
    for (size_t i = 0; i < before.rows * before.columns; i++)
        rows->cells[i % before.columns * before.rows + i / before.columns] = before.cells[i];
}

static void add_sum(const asker *self, cairn_derivation *does, table *rows)
{
    does->output = self->sum_type;
    does->snippet =
        rows->has_records
            ? "for (long i = 0; i < input.count; i++) output.id += input.data[i].id;"
            : "output.n = input.rows; for (long i = 0; i < input.count; i++) output.id += "
              "input.data[i];";
}

static void check_sum(asker *self, const char *name, const table *expected)
{
    size_t blocks = described(self, name).block_count;
    int64_t left = 0;
    const void *record;

    for (size_t i = 0; i < expected->rows * expected->columns; i++)
        left += expected->cells[i];
    for (size_t i = 0; i < blocks; i++) {
        NEED(cairn_get_record(self->in, name, i, self->id_type, &record));
        left -= *(const int64_t *)record;
    }
    assert_int_equal(left, 0);
}

/* A derivation stays the same for some steps. */
static void check_derived(asker *self, table *rows, uint64_t step, bool is_there)
{
    static table weights;
    uint64_t era = step / (1 + chance(self->seed, 6, rows->kind, 12));
    size_t choice = chance(self->seed + rows->kind, 7, era, 1 << 20), place = (choice >> 8) % 4;
    cairn_derivation does = {rows->name, .place = place % 3, .whole = place == 3};
    const char *name = numbered("derived", rows->kind);

    table_make(&weights, self->seed, WEIGHTS, step);
    if (choice & 1)
        add_filter(&does, rows, choice & 2 && rows->kind != MESH ? &weights : NULL);
    if ((choice & 12) == 12)
        add_sum(self, &does, rows);
    else if (choice & 4)
        add_snippet(&does, rows);
    else if (choice & 8 && rows->has_records)
        does.type = self->id_type;
    if (choice & 16 && !does.output && rows->kind == GRID)
        add_transposition(&does, rows);
    else
        does.by_block = choice & 32;

    cairn_status status = cairn_derive(self->in, name, &does);

    if (!is_there)
        assert_status(status ? status : cairn_inquire(self->in, name, &(cairn_variable){0}),
                      CAIRN_NOT_FOUND);
    else if (NEED(status), does.output)
        check_sum(self, name, rows);
    else
        check_table(self, name, rows, false);
}

static void ask_about(asker *self, table *rows, uint64_t step)
{
    bool is_limited = rows->kind == GRID && self->scope == TOP_OF_GRID;
    bool is_there = rows->is_put && (rows->kind != SPARES || self->scope != NO_SPARES);

    if (!is_there)
        assert_status(cairn_inquire(self->in, rows->name, &(cairn_variable){0}), CAIRN_NOT_FOUND);
    else if (roll(self, 8))
        check_table(self, rows->name, rows, is_limited);
    if (roll(self, 8))
        check_derived(self, rows, step, is_there && !is_limited);
}

static void ask_all(asker *self)
{
    static table rows;
    cairn_step_info step;
    cairn_variable found;
    uint64_t phase;

    assert_ok(cairn_inquire_step(self->in, &step));
    assert_int_equal(number_of(self->in, "time"), step.number);
    assert_ok(cairn_get_value(self->in, "phase", CAIRN_UINT64, &phase));
    assert_int_equal(phase, step.number / 3 * 3);
    for (table_kind kind = 0; kind < MESH; kind++) {
        table_make(&rows, self->seed, kind, step.number);
        /* A restarted run may happen to have put it only once. */
        if (cairn_inquire(self->in, rows.name, &found) != CAIRN_OK || found.step == step.number)
            ask_about(self, &rows, step.number);
    }
    for (uint64_t put = 0; put <= step.number; put += ONCE_EVERY) {
        table_make(&rows, self->seed, MESH, put);

        cairn_status status = cairn_inquire(self->in, rows.name, &found);

        if (put == step.number || (put >= self->seen && !self->skips))
            assert_ok(status);
        if (status != CAIRN_OK || (put < step.number && self->may_lack && !found.block_count))
            continue;
        assert_int_equal(found.step, put);
        ask_about(self, &rows, put);
    }
    self->seen = step.number + 1;
}

cairn_status ask_questions(asker *self)
{
    switch (setjmp(self->lost)) {
    case 0:
        ask_all(self);
        return CAIRN_OK;
    case 1:
        return CAIRN_PEER_LOST;
    default:
        return CAIRN_NOT_FOUND;
    }
}
