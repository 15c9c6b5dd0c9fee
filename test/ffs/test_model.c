/* Random types and values go through random layouts, and are compared with the model's. */
#include "ffs/convert.h"
#include "test/ffs/model.h"

#include "ffs/codec.h"

enum {
    ROUNDS = 1200
};

typedef struct sample {
    const model *model;
    value *root;
    const layout *sent;
} sample;

static sample random_sample(machine on)
{
    const model *m = random_model();

    return (sample){m, random_value(m), random_layout(m, on, true, NULL)};
}

static const layout *random_receiver(const sample *s)
{
    return random_layout(s->model, this_machine(), false, random_below(2) ? s->sent : NULL);
}

static void descriptions_and_encodings_are_as_documented(void **state)
{
    for (int round = 0; round < ROUNDS; round++, free_kept(state)) {
        sample s = random_sample(this_machine());
        const cairn_type *type = type_of(s.sent);
        ffs_span wanted = description_of(s.sent), encoding = encoding_of(s.sent, s.root);

        assert_int_equal(type->description.size, wanted.size);
        assert_memory_equal(type->description.data, wanted.data, wanted.size);

        /* Nodes may come in any order, so only other encodings have one spelling. */
        if (type->target_count == 0) {
            ffs_span ours = make_encoding(type, record_of(s.sent, s.root));

            assert_int_equal(ours.size, encoding.size);
            assert_memory_equal(ours.data, encoding.data, ours.size);
        }
        assert_ok(cairn_decode(make_parsed(wanted), (void *)encoding.data, encoding.size));
        assert_record_is(s.sent, s.sent, encoding.data, s.root);
    }
}

static void records_survive_with_arrays_detached(void **state)
{
    size_t detached = 0;

    for (int round = 0; round < ROUNDS; round++, free_kept(state)) {
        sample s = random_sample(this_machine());
        const cairn_type *type = type_of(s.sent);
        const void *record = record_of(s.sent, s.root);
        ffs_extent extent;

        assert_ok(ffs_measure_detaching_records(type, record, 1 + random_below(40), &extent));

        void *encoding = make_noise(extent.size);

        assert_ok(ffs_encode(type, record, &extent, encoding));
        assert_ok(ffs_decode(type, encoding, extent.size, extent.detached, extent.detached_count));
        assert_record_is(s.sent, s.sent, encoding, s.root);
        detached += extent.detached_count;
    }
    assert_true(detached > ROUNDS / 4);
}

static void records_convert_to_other_layouts(void **state)
{
    for (int round = 0; round < ROUNDS; round++, free_kept(state)) {
        sample s = random_sample(this_machine());
        const layout *wanted = random_receiver(&s);
        const cairn_type *from = type_of(s.sent), *to = type_of(wanted);
        cairn_converter *converter = make_converter(from, to);
        const void *converted;

        assert_ok(cairn_convert(converter, record_of(s.sent, s.root), &converted));
        assert_record_is(wanted, s.sent, converted, s.root);

        /* Another value finds nothing of the first, and its conversion can be sent on. */
        s.root = random_value(s.model);

        ffs_span encoding = make_encoding(from, record_of(s.sent, s.root));

        assert_ok(
            cairn_convert_encoded(converter, (void *)encoding.data, encoding.size, &converted));
        assert_record_is(wanted, s.sent, converted, s.root);
        assert_record_is(wanted, s.sent, make_decoded(to, converted), s.root);
    }
}

static void records_of_other_machines_convert(void **state)
{
    size_t foreign = 0;

    for (int round = 0; round < 2 * ROUNDS; round++, free_kept(state)) {
        sample s = random_sample(random_machine());
        const layout *wanted = random_receiver(&s);
        const cairn_type *from = make_parsed(description_of(s.sent)), *to = type_of(wanted);
        const cairn_type *native = ffs_type_native(from);
        ffs_span encoding = encoding_of(s.sent, s.root);
        const void *converted;

        assert_ok(cairn_convert_encoded(make_converter(from, to),
                                        make_copy(encoding.data, encoding.size), encoding.size,
                                        &converted));
        assert_record_is(wanted, s.sent, converted, s.root);

        assert_false(ffs_type_is_foreign(native));
        assert_ok(cairn_convert_encoded(make_converter(from, native), (void *)encoding.data,
                                        encoding.size, &converted));
        assert_ok(
            cairn_convert(make_converter(native, to), make_decoded(native, converted), &converted));
        assert_record_is(wanted, s.sent, converted, s.root);
        foreign += ffs_type_is_foreign(from);
    }
    assert_true(foreign > ROUNDS);
}

/* Encoding what was accepted follows every pointer in it. */
static void damaged_encodings_are_refused_or_sound(void **state)
{
    size_t accepted = 0, refused = 0;

    for (int round = 0; round < ROUNDS / 2; round++, free_kept(state)) {
        sample s = random_sample(random_machine());
        const cairn_type *from = make_parsed(description_of(s.sent));
        cairn_converter *converter = make_converter(from, ffs_type_native(from));
        ffs_span whole = encoding_of(s.sent, s.root);

        for (int attempt = 0; attempt < 10; attempt++) {
            void *bytes = make_copy(whole.data, whole.size);
            const void *converted;

            mutate(bytes, whole.size);

            cairn_status status = cairn_convert_encoded(converter, bytes, whole.size, &converted);

            if (status == CAIRN_OK)
                make_decoded(ffs_type_native(from), converted);
            accepted += status == CAIRN_OK;
            refused += status == CAIRN_CORRUPT;
        }
    }
    assert_true(accepted > ROUNDS / 2 && refused > ROUNDS / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(descriptions_and_encodings_are_as_documented),
        TEST(records_survive_with_arrays_detached),
        TEST(records_convert_to_other_layouts),
        TEST(records_of_other_machines_convert),
        TEST(damaged_encodings_are_refused_or_sound),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
