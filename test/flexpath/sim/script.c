/* What publishers put, and what subscribers must then find. Every step has:
 *
 *     field   an array, whose length and owners change with each epoch
 *     time    a value
 *     units   an attribute that is put once; and stage, which is put again and again
 *
 * Every third step also has the array extra; the first has mesh; and one other has late. */
#include "test/flexpath/sim/plot.h"

#include <cairn/wants.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum {
    FEW = 3, /* elements for each rank, in the arrays that are not the field */
};

static uint64_t hash(const script *self, uint64_t a, uint64_t b)
{
    uint64_t words[] = {a, b};

    return XXH3_64bits_withSeed(words, sizeof words, self->salt);
}

static int64_t cell(const char *name, uint64_t step, size_t index)
{
    return (int64_t)((uint64_t)name[0] << 56 | step << 32 | index);
}

static uint64_t epoch_of(const script *self, uint64_t step)
{
    return step / self->epoch;
}

static size_t field_length(const script *self, uint64_t step)
{
    return 1 + hash(self, epoch_of(self, step), 0) % (self->longest * (size_t)self->ranks);
}

static cairn_status put_block(cairn_publisher *out, const char *name, uint64_t step, size_t shape,
                              size_t start, size_t count)
{
    void *data;

    CM_TRY(cairn_borrow(out, name, CAIRN_INT64, 1, &shape, &start, &count, &data));
    for (size_t i = 0; i < count; i++)
        ((int64_t *)data)[i] = cell(name, step, start + i);
    return CAIRN_OK;
}

/* Each block has an owner of its own, so a rank may have several, or none. */
static cairn_status put_field(const script *self, cairn_publisher *out, int rank, uint64_t step)
{
    uint64_t epoch = epoch_of(self, step);
    size_t length = field_length(self, step);
    size_t blocks = 1 + hash(self, epoch, 1) % (2 * (size_t)self->ranks);

    for (size_t i = 0; i < blocks; i++) {
        size_t start = length * i / blocks, end = length * (i + 1) / blocks;

        if (hash(self, epoch, 2 + i) % (uint64_t)self->ranks == (uint64_t)rank)
            CM_TRY(put_block(out, "field", step, length, start, end - start));
    }
    return CAIRN_OK;
}

static cairn_status put_few(const script *self, cairn_publisher *out, const char *name, int rank,
                            uint64_t step)
{
    return put_block(out, name, step, FEW * (size_t)self->ranks, FEW * (size_t)rank, FEW);
}

static uint64_t stage_of(const script *self, uint64_t step)
{
    return step - (step - self->first) % self->stage;
}

cairn_status script_put(const script *self, cairn_publisher *out, int rank, uint64_t step)
{
    CM_TRY(put_field(self, out, rank, step));
    CM_TRY(cairn_put_value(out, "time", CAIRN_UINT64, &step));
    if (step % 3 == 0)
        CM_TRY(put_few(self, out, "extra", rank, step));
    if (step == self->first)
        CM_TRY(put_few(self, out, "mesh", rank, step));
    if (step == self->late_step)
        CM_TRY(put_few(self, out, "late", rank, step));
    if (step == self->first && rank == self->ranks - 1)
        CM_TRY(cairn_put_attribute(out, "units", CAIRN_STRING, 1, "kelvin"));
    if (step == stage_of(self, step) && step % (uint64_t)self->ranks == (uint64_t)rank)
        CM_TRY(cairn_put_attribute(out, "stage", CAIRN_UINT64, 1, &step));
    return CAIRN_OK;
}

static void expect(bool holds, const char *name, uint64_t step)
{
    if (!holds && !sim_is_ghost())
        sim_fail("\"%s\" is wrong or missing in step %" PRIu64, name, step);
}

static void expect_cell(int64_t found, const char *name, uint64_t step, size_t index)
{
    if (found != cell(name, step, index) && !sim_is_ghost())
        sim_fail("\"%s\" of step %" PRIu64 " has %#" PRIx64 " at %#zx", name, step, found, index);
}

/* Some elements of an array. */
typedef struct range {
    size_t start, count;
} range;

static range share_of(range whole, const reading *reader)
{
    size_t start = whole.count * (size_t)reader->rank / (size_t)reader->ranks;
    size_t end = whole.count * (size_t)(reader->rank + 1) / (size_t)reader->ranks;

    return (range){whole.start + start, end - start};
}

static range own_box(const script *self, const reading *reader)
{
    return share_of((range){self->box_start, self->box_length}, reader);
}

cairn_status script_subscribe(const script *self, const cairn_group *group, const reading *reader,
                              const char *settings, cairn_subscriber **in)
{
    range box = own_box(self, reader);
    cairn_want wants[] = {{.name = "field"}, {.name = "time"}, {.name = "units"},
                          {.name = "st*"},   {.name = "mesh"}, {.name = "late"}};

    if (reader->wants == EVERYTHING)
        return cairn_subscribe(CHANNEL, group, settings, in);
    if (reader->wants == A_BOX)
        wants[0] = (cairn_want){"field", 1, &box.start, &box.count, NULL};
    return cairn_subscribe_to(CHANNEL, group, wants, CM_COUNT(wants), settings, in);
}

/* A rank reads its share, or if it is restless anything that it may. */
static range choose_range(const script *self, const char *name, size_t length,
                          const reading *reader)
{
    bool limited = reader->wants == A_BOX && strcmp(name, "field") == 0;
    range may = limited ? own_box(self, reader) : (range){0, length};

    may.start = CM_MIN(may.start, length);
    may.count = CM_MIN(may.count, length - may.start);
    if (!reader->restless)
        return limited ? may : share_of(may, reader);

    size_t skipped = sim_random(may.count + 1);

    return (range){may.start + skipped, sim_random(may.count - skipped + 1)};
}

static cairn_status check_array(const script *self, cairn_subscriber *in, const char *name,
                                uint64_t step, size_t length, const reading *reader)
{
    range chosen = choose_range(self, name, length, reader);
    size_t start = chosen.start, count = chosen.count;
    cairn_variable found;

    expect(cairn_inquire(in, name, &found) == CAIRN_OK && found.step == step &&
               found.shape[0] == length,
           name, step);

    int64_t *cells = calloc(count + 1, sizeof *cells);
    cairn_status status =
        cells ? cairn_get(in, name, CAIRN_INT64, 1, &start, &count, cells) : cm_fail_memory();

    for (size_t i = 0; i < count && status == CAIRN_OK; i++)
        expect_cell(cells[i], name, step, start + i);
    free(cells);
    return status;
}

static bool is_number(cairn_subscriber *in, const char *name, uint64_t expected)
{
    uint64_t number;

    return cairn_get_value(in, name, CAIRN_UINT64, &number) == CAIRN_OK && number == expected;
}

/* Some ranks may have had no room to keep their blocks of it. */
static cairn_status check_once(const script *self, cairn_subscriber *in, const char *name,
                               uint64_t written, uint64_t step, const reading *reader, bool *had)
{
    cairn_variable found;

    if (cairn_inquire(in, name, &found) != CAIRN_OK) {
        expect(step != written, name, step);
        return CAIRN_OK;
    }
    expect(written <= step, name, step);
    if (found.block_count < (size_t)self->ranks && step != written)
        return CAIRN_OK;
    *had = true;
    return check_array(self, in, name, written, FEW * (size_t)self->ranks, reader);
}

cairn_status script_check(const script *self, cairn_subscriber *in, uint64_t step, reading *reader)
{
    const char *units;

    expect(is_number(in, "time", step), "time", step);
    expect(is_number(in, "stage", stage_of(self, step)), "stage", step);
    expect(cairn_get_string(in, "units", &units) == CAIRN_OK && strcmp(units, "kelvin") == 0,
           "units", step);
    CM_TRY(check_array(self, in, "field", step, field_length(self, step), reader));
    if (step % 3 == 0 && reader->wants == EVERYTHING)
        CM_TRY(check_array(self, in, "extra", step, FEW * (size_t)self->ranks, reader));
    CM_TRY(check_once(self, in, "mesh", self->first, step, reader, &reader->has_mesh));
    return check_once(self, in, "late", self->late_step, step, reader, &reader->has_late);
}
