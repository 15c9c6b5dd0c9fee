#include "test/flexpath/wants/plate.h"

static int64_t cell(uint64_t step, size_t row, size_t column)
{
    return (int64_t)((step * SIDE + row) * SIDE + column + 1);
}

void put_plate(cairn_publisher *out, const char *name, uint64_t step, int rank, int ranks)
{
    static int64_t own[SIDE * SIDE];
    size_t first = SIDE * (size_t)rank / (size_t)ranks;
    size_t rows = SIDE * (size_t)(rank + 1) / (size_t)ranks - first;
    void *data = own;

    if (step % 2)
        assert_ok(cairn_borrow(out, name, CAIRN_INT64, 2, SIZES(SIDE, SIDE), SIZES(first, 0),
                               SIZES(rows, SIDE), &data));
    for (size_t i = 0; i < rows * SIDE; i++)
        ((int64_t *)data)[i] = cell(step, first + i / SIDE, i % SIDE);
    if (data == own)
        assert_ok(cairn_put(out, name, CAIRN_INT64, 2, SIZES(SIDE, SIDE), SIZES(first, 0),
                            SIZES(rows, SIDE), own));
}

cairn_status get_patch(cairn_subscriber *in, const char *name, size_t ndims, const size_t *start,
                       const size_t *count)
{
    static int64_t data[SIDE * SIDE];
    cairn_status status = cairn_get(in, name, CAIRN_INT64, ndims, start, count, data);
    uint64_t step = status == CAIRN_OK ? variable_of(in, name).step : 0;

    for (size_t i = 0; status == CAIRN_OK && i < count[0] * count[1]; i++) {
        if (data[i] != cell(step, start[0] + i / count[1], start[1] + i % count[1]))
            fail_msg("Cell %zu of a patch of %s is %jd.", i, name, (intmax_t)data[i]);
    }
    return status;
}

static const char *settings_for(const way *how, const char *own, const char *more, char out[256])
{
    snprintf(out, 256, "patience=60s timeout=60s %s %s %s", how->settings, own, more ? more : "");
    return out;
}

cairn_publisher *open_publisher(const way *how, const cairn_group *group, const char *settings)
{
    cairn_publisher *out;
    char text[256];

    assert_ok(cairn_publish("plates", group, settings_for(how, "", settings, text), &out));
    return out;
}

cairn_subscriber *open_subscriber(const way *how, const cairn_group *group, const char *settings,
                                  const cairn_want *wants, size_t count)
{
    cairn_subscriber *in;
    char text[256];

    assert_ok(cairn_subscribe_to("plates", group, wants, count,
                                 settings_for(how, "spin=0", settings, text), &in));
    return in;
}

pair written_for(const way *how, const cairn_want *wants, size_t count,
                 void (*write)(cairn_publisher *out, uint64_t step), uint64_t steps)
{
    pair ends = {open_publisher(how, NULL, NULL), NULL};

    if (how != &way_log) {
        ends.in = open_subscriber(how, NULL, NULL, wants, count);
        assert_ok(cairn_await_subscribers(ends.out, 1, CAIRN_WAIT));
    }
    for (uint64_t step = 0; step < steps; step++) {
        assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
        write(ends.out, step);
        assert_ok(cairn_end_step(ends.out));
    }
    if (how != &way_log)
        return ends;
    assert_ok(cairn_publisher_close(ends.out));
    return (pair){NULL, open_subscriber(how, NULL, NULL, wants, count)};
}

void close_written(pair ends)
{
    assert_ok(cairn_subscriber_close(ends.in));
    assert_ok(cairn_publisher_close(ends.out));
}
