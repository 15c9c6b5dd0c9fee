/* The stream that sides write and read. */
#include "test/flexpath/side.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MESH_CELLS = 8,
    PHASE_STEPS = 3,
};

#define MESH_STAMP UINT64_C(0xffffff)

static uint64_t cell(uint64_t author, uint64_t stamp, size_t index)
{
    return author << 56 | stamp << 32 | index;
}

static void put_array(const player *self, const char *name, size_t count, uint64_t stamp)
{
    size_t shape = count * (size_t)self->group->size, start = count * (size_t)self->group->rank;
    uint64_t cells[CELLS];

    for (size_t i = 0; i < count; i++)
        cells[i] = cell(self->author, stamp, start + i);
    assert_ok(cairn_put(self->publisher, name, CAIRN_UINT64, 1, &shape, &start, &count, cells));
}

cairn_status play_write(player *self, double timeout)
{
    uint64_t phase = self->next / PHASE_STEPS;
    cairn_status status = cairn_begin_step(self->publisher, timeout);

    if (status != CAIRN_OK)
        return status;
    if (self->next == 0) {
        put_array(self, "mesh", MESH_CELLS, MESH_STAMP);
        assert_ok(cairn_put_attribute(self->publisher, "units", CAIRN_STRING, 1, "kelvin"));
    }
    if (self->next % PHASE_STEPS == 0)
        assert_ok(cairn_put_attribute(self->publisher, "phase", CAIRN_UINT64, 1, &phase));
    put_array(self, "field", CELLS, self->next);
    assert_ok(cairn_put_value(self->publisher, "author", CAIRN_UINT64, &self->author));
    status = cairn_end_step(self->publisher);
    self->next += status == CAIRN_OK;
    return status;
}

/* Each subscriber rank reads an even share of the whole array. */
static cairn_status check_array(const player *self, const char *name, size_t shape, uint64_t stamp)
{
    size_t rank = (size_t)self->group->rank, size = (size_t)self->group->size;
    size_t start = shape * rank / size, count = shape * (rank + 1) / size - start;
    uint64_t *cells = calloc(count, sizeof *cells);
    cairn_status status = cairn_get(self->subscriber, name, CAIRN_UINT64, 1, &start, &count, cells);

    for (size_t i = 0; status == CAIRN_OK && i < count; i++)
        assert_int_equal(cells[i], cell(self->author, stamp, start + i));
    free(cells);
    return status;
}

static void check_values(player *self, uint64_t step)
{
    const char *units;
    uint64_t phase;

    assert_ok(cairn_get_value(self->subscriber, "author", CAIRN_UINT64, &self->author));
    assert_ok(cairn_get_value(self->subscriber, "phase", CAIRN_UINT64, &phase));
    assert_int_equal(phase, step / PHASE_STEPS);
    assert_ok(cairn_get_string(self->subscriber, "units", &units));
    assert_string_equal(units, "kelvin");
}

static void count_step(player *self, const cairn_step_info *step)
{
    if (self->next == 0)
        self->first = step->number;
    else if (!self->shares)
        assert_int_equal(step->number, self->next + step->missed);
    if (self->next == 0 || self->skips)
        self->missed = step->missed;
    else
        assert_int_equal(step->missed, 0);
    self->next = step->number + 1;
    self->count++;
    self->all_missed += step->missed;
    self->had |= step->number < 64 ? UINT64_C(1) << step->number : 0;
}

cairn_status play_check(player *self)
{
    cairn_step_info step;
    cairn_variable mesh;

    assert_ok(cairn_inquire_step(self->subscriber, &step));
    check_values(self, step.number);

    size_t ranks = (size_t)step.publisher_ranks;
    cairn_status status = check_array(self, "field", CELLS * ranks, step.number);

    if (status == CAIRN_OK && self->next == 0) {
        assert_ok(cairn_inquire(self->subscriber, "mesh", &mesh));
        assert_int_equal(mesh.step, 0);
        status = check_array(self, "mesh", MESH_CELLS * ranks, MESH_STAMP);
    }
    if (status != CAIRN_OK)
        return status;
    count_step(self, &step);
    snprintf(self->run, sizeof self->run, "%s", step.run);
    snprintf(self->transport, sizeof self->transport, "%s", step.transport);
    return CAIRN_OK;
}

cairn_status play_read(player *self, double timeout)
{
    cairn_status status = cairn_next_step(self->subscriber, timeout);

    if (status == CAIRN_OK)
        status = play_check(self);
    return status == CAIRN_OK ? cairn_finish_step(self->subscriber) : status;
}
