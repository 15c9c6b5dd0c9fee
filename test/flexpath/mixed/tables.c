#include "test/flexpath/mixed/tables.h"

#include <cairn/schema.h>

#include <inttypes.h>

size_t chance(uint64_t seed, uint64_t a, uint64_t b, size_t limit)
{
    uint64_t mixed = seed;

    for (int i = 0; i < 3; i++) {
        mixed = (mixed + (i ? b : a) + 1) * 0x9E3779B97F4A7C15;
        mixed ^= mixed >> 29;
    }
    return mixed % limit;
}

void table_make(table *made, uint64_t seed, table_kind kind, uint64_t step)
{
    static const char *const names[] = {"grid", "weights", "atoms", "spares"};
    uint64_t era = step / (1 + chance(seed, 0, 0, 6));

    made->kind = kind;
    snprintf(made->name, sizeof made->name, "%s",
             kind == MESH ? numbered("mesh", step) : names[kind]);
    made->is_put = kind == MESH ? step % ONCE_EVERY == 0
                                : kind == WEIGHTS || step < 2 || chance(seed, kind, era, 6);
    made->has_records = kind == ATOMS || kind == MESH;
    made->ndims = kind == GRID || kind == SPARES ? 2 : 1;
    made->rows = chance(seed, 1, era, chance(seed, 2, era, 2) ? MOST_ROWS : 6);
    made->columns = made->ndims == 2 ? 1 + chance(seed, 3, era / 3, MOST_COLUMNS) : 1;
    for (size_t i = 0; i < made->rows * made->columns; i++)
        made->cells[i] = (int64_t)chance(seed + kind, step, i, 100000);
}

/* A record is some words, of which the last is its id. */
static size_t make_type(uint64_t version, cairn_type **type)
{
    size_t spare = 1 + version % 3;
    char text[128];

    snprintf(text, sizeof text, "struct atom { long spare%" PRIu64 "[%zu]; long id; };", version,
             spare);
    assert_ok(cairn_type_parse(text, type));
    return spare + 1;
}

static void put_rows(cairn_publisher *out, const table *whole, uint64_t version, size_t first,
                     size_t end)
{
    static int64_t words[4 * MOST_CELLS];
    size_t shape[] = {whole->rows, whole->columns}, count[] = {end - first, whole->columns};
    size_t start[] = {first, 0}, width = 1;
    bool is_placed = whole->kind == GRID || whole->kind == WEIGHTS;
    cairn_type *type = NULL;

    if (whole->has_records)
        width = make_type(version, &type);
    for (size_t i = 0; i < count[0] * count[1]; i++)
        words[(i + 1) * width - 1] = whole->cells[first * whole->columns + i];
    assert_ok(cairn_put_array(out, whole->name,
                              &(cairn_array){.kind = type ? CAIRN_RECORD : CAIRN_INT64,
                                             .type = type,
                                             .ndims = whole->ndims,
                                             .shape = is_placed ? shape : NULL,
                                             .start = is_placed ? start : NULL,
                                             .count = count,
                                             .joined = type},
                              words));
    cairn_type_release(type);
}

void tables_put(cairn_publisher *out, uint64_t seed, const cairn_group *group)
{
    static table next;
    uint64_t step = cairn_publisher_step(out);
    size_t each = 1 + chance(seed, 4, step / 5, 2), blocks = each * (size_t)group->size;

    if (step % 3 == 0)
        assert_ok(cairn_put_attribute(out, "phase", CAIRN_UINT64, 1, &step));
    put_number(out, "time", (int64_t)step);
    for (table_kind kind = 0; kind < TABLE_KINDS; kind++) {
        table_make(&next, seed, kind, step);
        for (size_t i = 0; next.is_put && i < each; i++) {
            size_t block = each * (size_t)group->rank + i;

            put_rows(out, &next, kind == MESH ? 100 + step : step / 7,
                     next.rows * block * block / (blocks * blocks),
                     next.rows * (block + 1) * (block + 1) / (blocks * blocks));
        }
    }
}

static uint64_t number_in(const char *variable, uint64_t otherwise)
{
    const char *text = getenv(variable);

    return text ? strtoull(text, NULL, 10) : otherwise;
}

int run_seeds(CMUnitTestFunction test, uint64_t count)
{
    uint64_t first = number_in("FIRST_SEED", 1), end = first + number_in("SEEDS", count);
    int failures = 0;

    for (uint64_t seed = first; seed < end; seed++) {
        const struct CMUnitTest tests[] = {
            {numbered("seed ", seed), test, scene_setup, scene_teardown, (void *)(uintptr_t)seed}};

        failures += cmocka_run_group_tests(tests, NULL, NULL);
    }
    return failures > 0;
}
