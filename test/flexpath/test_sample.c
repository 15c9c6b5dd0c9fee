/* A log that version 1 of the format wrote must stay readable. Never rewrite the sample.
 *
 * Two ranks published it. Steps 0 and 1 were read live, so it holds steps 2 to 4, and "mesh", from
 * step 0, only as something written once.
 *
 * The sample "kept" is steps 0 to 2 of the sides' stream, from one rank with `keep=on`.
 *
 * The sample "records" is three steps from two ranks, kept: a joined array of records that gains a
 * field in step 2, and a ring that was put once, in step 0.
 *
 * The sample "bools" is one step from one rank, kept: an array and a value that were put as bools,
 * and a value that was put as a byte. */
#include "test/flexpath/side.h"
#include "test/support/samples.h"

#include <cairn/arrays.h>
#include <cairn/schema.h>

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static char samples[PATH_MAX];

static void copy_sample(const char *sample, const char *const *files)
{
    char from[PATH_MAX + 32], to[32];

    assert_int_equal(mkdir("old.cairnlog", S_IRWXU), 0);
    for (size_t i = 0; files[i]; i++) {
        snprintf(from, sizeof from, "%s/%s/%s", samples, sample, files[i]);
        snprintf(to, sizeof to, "old.cairnlog/%s", files[i]);
        copy_file(from, to);
    }
}

static void check_inherited(cairn_subscriber *sub)
{
    cairn_variable variable;
    float mesh[4];

    assert_ok(cairn_inquire(sub, "mesh", &variable));
    assert_int_equal(variable.step, 0);
    assert_ok(cairn_get(sub, "mesh", CAIRN_FLOAT32, 1, NULL, NULL, mesh));
    assert_memory_equal(mesh, ((float[]){0, 0.5F, 1, 1.5F}), sizeof mesh);
}

static void check_arrays(cairn_subscriber *sub, int step)
{
    double heat[4][3];
    int32_t ids[2];
    cairn_block block;

    assert_ok(cairn_get(sub, "T", CAIRN_FLOAT64, 2, NULL, NULL, heat));
    for (int row = 0; row < 4; row++) {
        for (int column = 0; column < 3; column++)
            assert_true(heat[row][column] == 100 * step + 10 * row + column);
    }
    for (int rank = 0; rank < 2; rank++) {
        assert_ok(cairn_inquire_block(sub, "ids", (size_t)rank, &block));
        assert_int_equal(block.rank, rank);
        assert_int_equal(block.elements, rank + 1);
        assert_ok(cairn_get_block(sub, "ids", CAIRN_INT32, (size_t)rank, ids));
        for (int i = 0; i <= rank; i++)
            assert_int_equal(ids[i], -(100 * step + 10 * rank + i));
    }
}

static void check_values(cairn_subscriber *sub, int step)
{
    cairn_variable spacing;
    const char *text;
    double time;

    assert_ok(cairn_get_value(sub, "time", CAIRN_FLOAT64, &time));
    assert_true(time == 0.25 * step);
    assert_ok(cairn_get_string(sub, "stage", &text));
    assert_string_equal(text, step < 4 ? "heating" : "cooling");
    assert_ok(cairn_get_string(sub, "units", &text));
    assert_string_equal(text, "kelvin");
    assert_ok(cairn_inquire(sub, "spacing", &spacing));
    assert_int_equal(spacing.form, CAIRN_ATTRIBUTE);
    assert_int_equal(spacing.shape[0], 2);
    assert_memory_equal(spacing.value, ((double[]){0.5, 2}), 2 * sizeof(double));
}

static void read_sample(player *self)
{
    cairn_step_info info;

    for (int step = 2; step < 5; step++) {
        assert_ok(cairn_next_step(self->subscriber, DEADLINE));
        assert_ok(cairn_inquire_step(self->subscriber, &info));
        assert_int_equal(info.number, step);
        assert_int_equal(info.missed, step == 2 ? 2 : 0);
        assert_int_equal(info.variable_count, step == 2 ? 7 : 6);
        if (step == 2)
            check_inherited(self->subscriber);
        check_arrays(self->subscriber, step);
        check_values(self->subscriber, step);
    }
}

static void a_version_1_log_is_read_whole(SCENE_STATE)
{
    copy_sample("version-1", (const char *[]){"run", "0.2", "0.once", "1.2", "1.once", NULL});

    cairn_channel_info info = inspect("old");
    side *sub = subscriber("old", 1, NULL);

    assert_int_equal(info.state, CAIRN_CHANNEL_UNREAD);
    assert_string_equal(info.host, "example");
    assert_int_equal(info.ranks, 2);
    assert_int_equal(info.first_step, 2);
    assert_int_equal(info.end_step, 5);
    perform(sub, read_sample);
    read_to_end(sub, 5, 5);
    assert_int_equal(inspect("old").state, CAIRN_CHANNEL_READ);
}

static void a_kept_log_is_read_whole_and_stays_kept(SCENE_STATE)
{
    copy_sample("kept", (const char *[]){"run", "0.0", "0.once", NULL});
    for (int ranks = 1; ranks <= 2; ranks++)
        read_to_end(subscriber("old", ranks, NULL), 0, 3);
    assert_int_equal(inspect("old").state, CAIRN_CHANNEL_KEPT);
}

typedef struct link {
    int32_t id;
    const struct link *next;
} link_record;

static void check_atoms(cairn_subscriber *sub, int step)
{
    struct {
        int32_t id;
        float charge;
    } atoms[7];
    cairn_selection all = {.ndims = 1};
    cairn_variable variable;
    cairn_type *type;

    assert_ok(cairn_type_parse("struct atom { int32_t id; float charge = 9; };", &type));
    all.type = type;
    assert_ok(cairn_inquire(sub, "atoms", &variable));
    assert_int_equal(variable.shape[0], 3 + 2 * step);
    assert_ok(cairn_get_selection(sub, "atoms", &all, atoms));
    for (int i = 0; i < 3 + 2 * step; i++)
        assert_true(atoms[i].id == 100 * step + i && atoms[i].charge == (step == 2 ? -i : 9));
    cairn_type_release(type);
}

static void read_records(player *self)
{
    const void *record;

    for (int step = 2; step >= 0; step--) {
        assert_ok(cairn_seek_step(self->subscriber, (uint64_t)step, DEADLINE));
        check_atoms(self->subscriber, step);
        assert_ok(cairn_get_record(self->subscriber, "ring", 1, NULL, &record));

        const link_record *first = record;

        assert_true(first->id == 10 && first->next->id == 11 && first->next->next == first);
    }
}

static void a_log_of_joined_records_and_graphs_is_read_whole(SCENE_STATE)
{
    copy_sample("records", (const char *[]){"run", "0.0", "0.once", "1.0", "1.once", NULL});

    side *sub = subscriber("old", 1, NULL);

    perform(sub, read_records);
    leave(sub);
}

static void read_bools(player *self)
{
    cairn_subscriber *sub = self->subscriber;
    uint8_t mask[3], on;

    assert_ok(cairn_next_step(sub, DEADLINE));
    assert_ok(cairn_get(sub, "mask", CAIRN_UINT8, 1, NULL, NULL, mask));
    assert_memory_equal(mask, "\1\0\1", sizeof mask);
    assert_ok(cairn_get_value(sub, "on", CAIRN_UINT8, &on));
    assert_int_equal(on, 1);
    assert_true(cairn_holds_bools(sub, "mask") && cairn_holds_bools(sub, "on"));
    assert_ok(cairn_get_value(sub, "byte", CAIRN_UINT8, &on));
    assert_false(cairn_holds_bools(sub, "byte"));
}

static void a_log_tells_bools_from_bytes(SCENE_STATE)
{
    copy_sample("bools", (const char *[]){"run", "0.0", NULL});

    side *sub = subscriber("old", 1, NULL);

    perform(sub, read_bools);
    leave(sub);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENE(a_version_1_log_is_read_whole),
        SCENE(a_kept_log_is_read_whole_and_stays_kept),
        SCENE(a_log_of_joined_records_and_graphs_is_read_whole),
        SCENE(a_log_tells_bools_from_bytes),
    };

    if (!find_log_samples(samples))
        return 1;
    return RUN_SCENES(tests, argc, argv);
}
