/* zfp's bound, on seeded arrays of every shape with the worst values that there are. */
#include "stones/codec/codec.h"
#include "test/cm/site.h"

#include <float.h>
#include <math.h>

enum {
    ZFP = 3,
    MOST = 24 * 24 * 24,
};

static _Alignas(double) char raw[MOST * 8], packed[MOST * 8], back[MOST * 8 + 1];
static unsigned short seed[3];
static void *state;

static size_t below(size_t limit)
{
    return (size_t)nrand48(seed) % limit;
}

static double value_at(const char *values, size_t index, size_t width)
{
    double wide;
    float narrow;

    memcpy(width == 8 ? (void *)&wide : &narrow, values + index * width, width);
    return width == 8 ? wide : narrow;
}

static void set_value(size_t index, size_t width, double value)
{
    float narrow = (float)value;

    memcpy(raw + index * width, width == 8 ? (void *)&value : &narrow, width);
}

/* Smooth, noisy, of wild magnitudes, or all at the edge of what zfp is given. */
static void fill(size_t count, const cm_grain *grain, double scale)
{
    const double odd[] = {NAN,      -NAN,         INFINITY, -INFINITY, DBL_MAX,
                          -FLT_MAX, DBL_TRUE_MIN, -0.0,     9.97e36};
    size_t style = below(4), oddness = below(3) ? 0 : 1 + below(200);
    double edge = ldexp(1, ilogb(grain->bound) + (grain->width == 4 ? 19 : 48));

    for (size_t i = 0; i < count; i++) {
        double noise = 2 * erand48(seed) - 1;
        const double values[] = {scale * sin((double)i / 40), scale * noise,
                                 ldexp(scale * noise, (int)below(80) - 60),
                                 below(2) ? copysign(edge, noise) : edge * noise};

        set_value(i, grain->width,
                  oddness && below(oddness) == 0 ? odd[below(CM_COUNT(odd))] : values[style]);
    }
}

/* Returns whether it shrank, and then leaves it expanded at `out`. */
static bool round_trip_to(char *out, const cm_grain *grain, size_t size, size_t *packed_size)
{
    cm_load load = {ZFP, .grain = *grain, .raw = raw, .raw_size = size, .packed = packed};

    codec_packer.pack(&state, &load);
    *packed_size = load.packed_size;
    if (load.packed_size)
        assert_ok(codec_packer.unpack(&state, packed, load.packed_size, out, size));
    return load.packed_size > 0;
}

static size_t draw_shape(cm_grain *grain)
{
    size_t ndims = 1 + below(3);

    *grain = (cm_grain){.width = below(2) ? 4 : 8, .is_real = true};
    grain->row = ndims > 1 ? 2 + below(23) : 0;
    grain->rows = ndims > 2 ? 2 + below(23) : 0;
    return (1 + below(ndims == 1 ? 3000 : 24)) * CM_MAX(grain->row, 1) * CM_MAX(grain->rows, 1);
}

static void the_bound_holds_for_every_value(void)
{
    size_t shrunk = 0, rounds = BY_BUILD(6000, 1000, 300), size;

    for (size_t round = 0; round < rounds; round++) {
        cm_grain grain;
        size_t count = draw_shape(&grain), span = grain.width == 4 ? 250 : 2000;
        double scale = ldexp(1, below(2) ? (int)below(20) : (int)below(span) - (int)span / 2);
        char *out = back + below(2);

        grain.bound = fmax(ldexp(scale * (1 + erand48(seed)), 4 - (int)below(60)), DBL_TRUE_MIN);
        fill(count, &grain, scale);
        if (!round_trip_to(out, &grain, count * grain.width, &size))
            continue;
        shrunk++;
        for (size_t i = 0; i < count; i++) {
            double sent = value_at(raw, i, grain.width), got = value_at(out, i, grain.width);

            if (!isfinite(sent))
                assert_memory_equal(raw + i * grain.width, out + i * grain.width, grain.width);
            else if (!(fabs(got - sent) <= grain.bound))
                fail_msg("round %zu: %a came as %a, with a bound of %a", round, sent, got,
                         grain.bound);
        }
    }
    assert_true(shrunk > rounds / 3);
    codec_packer.release(state);
}

static void with_no_bound_every_bit_is_kept(void)
{
    size_t shrunk = 0, size;

    for (size_t round = 0; round < 300; round++) {
        cm_grain grain;
        size_t count = draw_shape(&grain);

        grain.bound = 1;
        fill(count, &grain, 300);
        grain.bound = 0;
        if (!round_trip_to(back, &grain, count * grain.width, &size))
            continue;
        shrunk++;
        assert_memory_equal(raw, back, count * grain.width);
    }
    assert_true(shrunk > 20);
    codec_packer.release(state);
}

static void a_mask_of_nans_costs_little(void)
{
    cm_grain grain = {.width = 8, .is_real = true, .row = 24, .rows = 24, .bound = 1e-3};
    size_t size;

    for (size_t i = 0; i < MOST; i++)
        set_value(i, 8, i % 24 < 5 ? NAN : sin((double)(i % 24) / 30) + (double)i / MOST);
    assert_true(round_trip_to(back, &grain, sizeof raw, &size));
    assert_true(size < sizeof raw / 10);
    codec_packer.release(state);
}

static void chunks_are_cut_at_whole_layers(void)
{
    cm_grain grain = {.width = 8, .is_real = true, .row = 300, .rows = 300};
    const size_t row = 2400, plane = 300 * row;

    assert_int_equal(zfp_codec.cut(&grain, 100 * plane), 4 * plane);
    assert_int_equal(zfp_codec.cut(&grain, 3 * plane + row), 3 * plane);
    assert_int_equal(zfp_codec.cut(&grain, plane), 108 * row);
    grain.rows = 3000;
    assert_int_equal(zfp_codec.cut(&grain, 100 * plane), 108 * row);
    grain.row = grain.rows = 0;
    assert_int_equal(zfp_codec.cut(&grain, plane), CM_CHUNK);
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(the_bound_holds_for_every_value),
        SOLO(with_no_bound_every_bit_is_kept),
        SOLO(a_mask_of_nans_costs_little),
        SOLO(chunks_are_cut_at_whole_layers),
    };

    return run_solos(tests, CM_COUNT(tests), argc > 1 ? argv[1] : NULL);
}
