/* Every kind of derivation, at every place and over every way, against plain loops. */
#include "test/flexpath/data/story.h"

#include <cairn/derive.h>
#include <cairn/schema.h>

enum {
    RANKS = 3,
    STEPS = 4,
    NX = 6 * RANKS, /* of "cube", in which each rank has two blocks */
    NY = 25,
    NZ = 17,
    MOST = 1500, /* particles on a rank */
    ATOMS = 40,
    BINS = 8,
};

typedef struct particle {
    double x;
    float weight;
    int32_t id;
} particle;

typedef struct tag {
    int64_t id;
    double weight;
} tag;

typedef struct tally {
    int64_t step, rank, rows;
    int32_t count;
    int64_t *bins;
} tally;

typedef struct atom {
    int32_t degree;
    int32_t *neighbours;
} atom;

typedef struct graph {
    int32_t count;
    atom *atoms;
} graph;

static cairn_type *particle_type, *tag_type, *tally_type, *graph_type;

/* What the publisher puts. It is a function of the step and the index, so readers can check it. */

static uint64_t mix(uint64_t step, uint64_t index)
{
    uint64_t bits = (step * 1000003 + index + 1) * 0x9e3779b97f4a7c15;

    return (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9 >> 32;
}

static double noise(uint64_t step, uint64_t index)
{
    return (double)mix(step, index) / 0x1p31 - 1;
}

static double cell(uint64_t step, size_t x, size_t y, size_t z)
{
    return 100 * noise(step, (x * NY + y) * NZ + z);
}

/* One rank has none in step 1, and step 3 has the layout of step 2. */
static size_t rows_of(uint64_t step, int rank)
{
    return step == 1 && rank == 1 ? 0 : MOST - mix(step == 3 ? 2 : step, (uint64_t)rank) % 400;
}

static particle particle_at(uint64_t step, int rank, size_t row)
{
    int32_t id = rank * MOST + (int32_t)row;

    return (particle){noise(step, (uint64_t)id), (float)noise(step + 50, (uint64_t)id), id};
}

static void write_cube(cairn_publisher *out, turn now)
{
    static double block[NX / RANKS / 2][NY][NZ];
    size_t height = NX / RANKS / 2;

    for (size_t half = 0; half < 2; half++) {
        /* The blocks' order is not that of their rows. */
        size_t top = NX - (half * RANKS + (size_t)now.rank + 1) * height;

        for (size_t i = 0; i < height * NY * NZ; i++)
            block[i / NZ / NY][i / NZ % NY][i % NZ] =
                cell(now.step, top + i / NZ / NY, i / NZ % NY, i % NZ);
        assert_ok(cairn_put(out, "cube", CAIRN_FLOAT64, 3, SIZES(NX, NY, NZ), SIZES(top, 0, 0),
                            SIZES(height, NY, NZ), block));
    }
}

static void write_step(cairn_publisher *out, turn now)
{
    static particle particles[MOST];
    static double xs[MOST];
    static float pairs[MOST][2];
    static int32_t bonds[ATOMS][2];
    size_t rows = rows_of(now.step, now.rank);

    for (size_t i = 0; i < rows; i++) {
        particles[i] = particle_at(now.step, now.rank, i);
        xs[i] = particles[i].x;
        pairs[i][0] = (float)particles[i].id;
        pairs[i][1] = particles[i].weight;
    }
    for (int32_t i = 0; i < ATOMS; i++) {
        bonds[i][0] = i;
        bonds[i][1] = (i + 1 + now.rank + (int32_t)now.step) % ATOMS;
    }
    write_cube(out, now);
    assert_ok(cairn_put_array(
        out, "particles",
        &(cairn_array){.type = particle_type, .ndims = 1, .count = &rows, .joined = true},
        particles));
    assert_ok(cairn_put(out, "ions/x", CAIRN_FLOAT64, 1, NULL, NULL, &rows, xs));
    assert_ok(cairn_put(out, "pairs", CAIRN_FLOAT32, 2, NULL, NULL, SIZES(rows, 2), pairs));
    assert_ok(cairn_put(out, "bonds", CAIRN_INT32, 2, NULL, NULL, SIZES(ATOMS, 2), bonds));
}

static const char *list_neighbours(const cairn_input *input, void *output, void *arg)
{
    const int32_t *ends = input->data;
    graph *made = output;

    (void)arg;
    made->count = ATOMS;
    made->atoms = cairn_input_allocate(input, ATOMS, sizeof(atom));
    for (size_t i = 0; i < input->count; i++) {
        atom *at = &made->atoms[ends[i]];

        if (!at->neighbours)
            at->neighbours = cairn_input_allocate(input, 2, sizeof(int32_t));
        at->neighbours[at->degree++] = ends[i ^ 1];
    }
    return NULL;
}

static const char *weigh(const cairn_input *input, void *output, void *arg)
{
    const float *pairs = input->with[0].data;

    for (size_t i = 0; i < input->count; i++)
        ((double *)output)[i] = ((const double *)input->data)[i] * pairs[2 * i + 1] + *(int *)arg;
    return input->with[0].count == 2 * input->count ? NULL : "the pairs are not all there";
}

/* What is derived */

static const char histogram[] = "output.count = 8;\n"
                                "output.step = input.step;\n"
                                "output.rank = input.rank;\n"
                                "output.rows = input.rows;\n"
                                "histogram(output.bins, input.data, -1, 1);";

static void derive_all(cairn_subscriber *in, cairn_place place)
{
    struct {
        const char *name;
        cairn_derivation does;
    } all[] = {
        {"turned", {"cube", .transpose = true}},
        {"narrow", {"cube", .kind = CAIRN_FLOAT32}},
        {"coarse", {"cube", .kind = CAIRN_INT8, .transpose = true}},
        {"cube",
         {.snippet = "for (long i = 0; i < input.count; i++)\n"
                     "    output.data[i] = 2 * input.data[i] + input.start[0] + i / input.columns"
                     "        + input.shape[2] * input.step;"}},
        {"planes", {"cube", .where = "row[3] > 0"}},
        {"tags", {"particles", .where = "row.x > 0.5", .type = tag_type}},
        {"columns", {"pairs", "x = ions/x", .where = "x > 0 && row[1] < 0", .transpose = true}},
        {"kept", {"ions/x", .where = "row > 0.5", .by_block = true}},
        {"nothing", {"ions/x", .where = "row > 2"}},
        {"tallies", {"ions/x", "pairs", "pairs[1] < 0", histogram, .output = tally_type}},
        {"weighed", {"ions/x", "pairs", .function = "weigh"}},
        {"graphs", {"bonds", .function = "neighbours"}},
    };

    for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
        all[i].does.place = place;
        assert_ok(cairn_derive(in, all[i].name, &all[i].does));
    }
    assert_ok(cairn_derive(
        in, "total",
        &(cairn_derivation){"ions/x", .snippet = histogram, .output = tally_type, .whole = true}));
    assert_ok(
        cairn_derive(in, "sheet", &(cairn_derivation){"cube", .transpose = true, .whole = true}));
}

/* The checks */

#define assert_same(a, b) assert_true((a) == (b))

static void check_cubes(cairn_subscriber *in, uint64_t step)
{
    static double turned[NZ][NY][NX], sheet[NZ][NY][NX], cube[NX][NY][NZ];
    static float narrow[NX][NY][NZ];
    static int8_t coarse[NZ][NY][NX];

    assert_memory_equal(variable_of(in, "turned").shape, SIZES(NZ, NY, NX), 3 * sizeof(size_t));
    assert_int_equal(variable_of(in, "sheet").block_count, 1);
    assert_ok(cairn_get(in, "turned", CAIRN_FLOAT64, 3, NULL, NULL, turned));
    assert_ok(cairn_get(in, "sheet", CAIRN_FLOAT64, 3, NULL, NULL, sheet));
    assert_ok(cairn_get(in, "narrow", CAIRN_FLOAT32, 3, NULL, NULL, narrow));
    assert_ok(cairn_get(in, "coarse", CAIRN_INT8, 3, NULL, NULL, coarse));
    assert_ok(cairn_get(in, "cube", CAIRN_FLOAT64, 3, NULL, NULL, cube));
    for (size_t i = 0; i < (size_t)NX * NY * NZ; i++) {
        size_t x = i / NZ / NY, y = i / NZ % NY, z = i % NZ, top = x - x % (NX / RANKS / 2);
        double value = cell(step, x, y, z);

        assert_same(turned[z][y][x], value);
        assert_same(sheet[z][y][x], value);
        assert_same(narrow[x][y][z], (float)value);
        assert_same(coarse[z][y][x], (int8_t)value);
        assert_same(cube[x][y][z],
                    2 * value + (double)top + (double)(x - top) + (double)(NZ * step));
    }
}

static void check_selections(cairn_subscriber *in, uint64_t step)
{
    cairn_selection strided = {CAIRN_FLOAT64, .ndims = 3, SIZES(1, 2, 3), SIZES(4, 5, 6),
                               SIZES(3, 1, 2)};
    cairn_selection points = {CAIRN_FLOAT32, .ndims = 3, .points = SIZES(17, 0, 5, 2, 24, 16),
                              .point_count = 2};
    double some[4][5][6];
    float two[2];
    cairn_view *view;

    assert_ok(cairn_get_selection(in, "turned", &strided, some));
    for (size_t i = 0; i < (size_t)4 * 5 * 6; i++)
        assert_same(some[i / 30][i / 6 % 5][i % 6],
                    cell(step, 3 + i % 6 * 2, 2 + i / 6 % 5, 1 + i / 30 * 3));
    assert_ok(cairn_get_selection(in, "narrow", &points, two));
    assert_same(two[0], (float)cell(step, 17, 0, 5));
    assert_same(two[1], (float)cell(step, 2, 24, 16));
    assert_ok(cairn_view_block(in, "narrow", CAIRN_FLOAT32, 0, &view));
    assert_same(((const float *)cairn_view_data(view))[NZ], (float)cell(step, NX - 3, 1, 0));
    cairn_view_release(view);
}

static void check_planes(cairn_subscriber *in, uint64_t step)
{
    static double planes[NX][NY][NZ];
    size_t kept = 0;

    assert_ok(cairn_get(in, "planes", CAIRN_FLOAT64, 3, NULL, NULL, planes));
    for (size_t x = 0; x < NX; x++) {
        for (size_t i = 0; cell(step, x, 0, 3) > 0 && i < (size_t)NY * NZ; i++)
            assert_same(planes[kept][i / NZ][i % NZ], cell(step, x, i / NZ, i % NZ));
        kept += cell(step, x, 0, 3) > 0;
    }
    assert_memory_equal(variable_of(in, "planes").shape, SIZES(kept, NY, NZ), 3 * sizeof(size_t));
    assert_int_equal(variable_of(in, "nothing").shape[0], 0);
}

static void check_joined(cairn_subscriber *in, uint64_t step)
{
    static tag tags[RANKS * MOST];
    static float columns[2 * RANKS * MOST];
    size_t tagged = 0, listed = 0, length = variable_of(in, "columns").shape[1];
    cairn_block block;

    assert_ok(cairn_get_selection(in, "tags", &(cairn_selection){.type = tag_type, 1}, tags));
    assert_ok(cairn_get(in, "columns", CAIRN_FLOAT32, 2, NULL, NULL, columns));
    for (int rank = 0; rank < RANKS; rank++) {
        assert_ok(cairn_inquire_block(in, "tags", (size_t)rank, &block));
        assert_int_equal(block.start[0], tagged);
        for (size_t row = 0; row < rows_of(step, rank); row++) {
            particle p = particle_at(step, rank, row);

            if (p.x > 0.5)
                assert_memory_equal(&tags[tagged++], (&(tag){p.id, p.weight}), sizeof(tag));
            if (p.x > 0 && p.weight < 0) {
                assert_same(columns[listed], (float)p.id);
                assert_same(columns[length + listed++], p.weight);
            }
        }
    }
    assert_int_equal(variable_of(in, "tags").shape[0], tagged);
    assert_int_equal(length, listed);
}

static void check_rank(cairn_subscriber *in, uint64_t step, int rank, int64_t *total)
{
    static double kept[MOST], weighed[MOST];
    int64_t bins[BINS] = {0}, binned = 0;
    size_t count = 0;
    cairn_block block;
    const void *record;

    assert_ok(cairn_get_block(in, "kept", CAIRN_FLOAT64, (size_t)rank, kept));
    assert_ok(cairn_get_block(in, "weighed", CAIRN_FLOAT64, (size_t)rank, weighed));
    for (size_t row = 0; row < rows_of(step, rank); row++) {
        particle p = particle_at(step, rank, row);
        size_t bin = (size_t)((p.x + 1) * BINS / 2);

        if (p.x > 0.5)
            assert_same(kept[count++], p.x);
        assert_same(weighed[row], p.x * p.weight + 7);
        total[bin]++;
        bins[bin] += p.weight < 0;
        binned += p.weight < 0;
    }
    assert_ok(cairn_inquire_block(in, "kept", (size_t)rank, &block));
    assert_int_equal(block.elements, count);
    assert_int_equal(block.rank, rank);
    assert_ok(cairn_get_record(in, "tallies", (size_t)rank, tally_type, &record));
    assert_memory_equal(record, ((int64_t[]){(int64_t)step, rank, binned}), 3 * sizeof(int64_t));
    assert_memory_equal(((const tally *)record)->bins, bins, sizeof bins);
}

static void check_graph(cairn_subscriber *in, uint64_t step, int rank)
{
    int32_t hop = 1 + rank + (int32_t)step;
    const void *record;

    assert_ok(cairn_get_record(in, "graphs", (size_t)rank, NULL, &record));

    const graph *got = record;

    assert_int_equal(got->count, ATOMS);
    for (int32_t i = 0; i < ATOMS; i++) {
        const int32_t *near = got->atoms[i].neighbours;

        assert_int_equal(got->atoms[i].degree, 2);
        assert_int_equal(near[i >= hop], (i + hop) % ATOMS);
        assert_int_equal(near[i < hop], (i + ATOMS - hop) % ATOMS);
    }
}

static void read_step(cairn_subscriber *in, turn now)
{
    cairn_place place = *(const cairn_place *)now.arg;
    int64_t total[BINS] = {0};
    cairn_step_info about;
    const void *record;

    if (now.step == 0)
        derive_all(in, place);
    assert_int_equal(variable_count(in), 5 + 13);
    check_selections(in, now.step);
    check_cubes(in, now.step);
    check_planes(in, now.step);
    check_joined(in, now.step);
    for (int rank = 0; rank < RANKS; rank++) {
        check_rank(in, now.step, rank, total);
        check_graph(in, now.step, rank);
    }
    assert_ok(cairn_inquire_step(in, &about));
    if (place != CAIRN_CHEAPEST)
        assert_int_equal(cairn_subscriber_derivations(in),
                         now.step * 2 + 1 +
                             (place == CAIRN_AT_PUBLISHER && strcmp(about.transport, "log") != 0
                                  ? 0
                                  : (now.step + 1) * 12 * RANKS - (now.step >= 1)));
    assert_ok(cairn_get_record(in, "total", 0, tally_type, &record));
    assert_memory_equal(((const tally *)record)->bins, total, sizeof total);
}

static void run(void **state, cairn_place place)
{
    play(*state,
         (story){RANKS, 2, STEPS, write_step, read_step, &place, .settings = "optimise=off"});
}

static void at_the_publisher(void **state)
{
    run(state, CAIRN_AT_PUBLISHER);
}

static void at_the_subscriber(void **state)
{
    run(state, CAIRN_AT_SUBSCRIBER);
}

static void where_it_is_cheapest(void **state)
{
    run(state, CAIRN_CHEAPEST);
}

static cairn_status prepare(void)
{
    static int seven = 7;

    if (cairn_type_parse("struct particle { double x; float weight; int id; };", &particle_type) ||
        cairn_type_parse("struct tag { long id; double weight; };", &tag_type) ||
        cairn_type_parse("struct tally { long step, rank, rows; int count; long bins[count]; };",
                         &tally_type) ||
        cairn_type_parse("struct atom { int degree; int neighbours[degree]; };"
                         "struct graph { int count; struct atom atoms[count]; };",
                         &graph_type) ||
        cairn_register_derivation("weigh",
                                  &(cairn_deriver){weigh, &seven, .input_kind = CAIRN_FLOAT64}))
        return CAIRN_INVALID;
    return cairn_register_derivation(
        "neighbours",
        &(cairn_deriver){list_neighbours, .input_kind = CAIRN_INT32, .output = graph_type});
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        OVER_BOTH(at_the_publisher),  REMOTELY(at_the_publisher),   OVER(log, at_the_publisher),
        OVER_BOTH(at_the_subscriber), OVER(log, at_the_subscriber), OVER_BOTH(where_it_is_cheapest),
    };

    if (prepare() == CAIRN_OK)
        return RUN_SCENES(tests, argc, argv);
    fprintf(stderr, "%s\n", cairn_last_error());
    return 1;
}
