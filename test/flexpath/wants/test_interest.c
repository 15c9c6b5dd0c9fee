/* Merging wants, and matching names and boxes against them. */
#include "flexpath/wants/interest.h"
#include "test/flexpath/wants/plate.h"

#include <fnmatch.h>

static unsigned seed = 1;

static size_t below(size_t limit)
{
    return (size_t)rand_r(&seed) % limit;
}

static size_t count_wants(const fp_interest *interest)
{
    size_t at = 0, count = 0;

    while (fp_next_entry(interest->wants.at, interest->wants.count, &at))
        count++;
    return count;
}

static fp_interest made_of(fp_bytes *wants, size_t most_boxes)
{
    fp_interest interest = {0};

    assert_ok(fp_interest_set(&interest, wants, most_boxes));
    free(wants->at);
    *wants = (fp_bytes){0};
    return interest;
}

static void random_text(char out[8], const char *letters)
{
    size_t length = 1 + below(7);

    for (size_t i = 0; i < length; i++)
        out[i] = letters[below(strlen(letters))];
    out[length] = '\0';
}

static void patterns_match_as_the_shells_do(SCENE_STATE)
{
    for (int round = 0; round < 500; round++) {
        char patterns[3][8], name[8];
        fp_bytes wants = {0};

        for (int i = 0; i < 3; i++) {
            random_text(patterns[i], "aab*");
            assert_ok(fp_wants_add(&wants, patterns[i], (ffs_box){0}));
        }

        fp_interest interest = made_of(&wants, FP_MOST_BOXES);

        for (int tries = 0; tries < 40; tries++) {
            bool fits = false;

            random_text(name, "aab");
            for (int i = 0; i < 3; i++)
                fits |= fnmatch(patterns[i], name, 0) == 0;
            assert_int_equal(fp_interest_names(&interest, name), fits);
        }
        fp_interest_free(&interest);
    }
}

static void the_boxes_of_16384_ranks_with_ghost_cells_become_one(SCENE_STATE)
{
    fp_bytes wants = {0};

    for (size_t rank = 0; rank < 16384; rank++) {
        size_t place = rank * 7919 % 16384;
        size_t start[] = {place / 1024 * 10, place / 32 % 32 * 10, place % 32 * 10};

        assert_ok(fp_wants_add(&wants, "T", (ffs_box){3, start, SIZES(12, 12, 12)}));
        assert_ok(fp_wants_add(&wants, "time", (ffs_box){0}));
    }

    fp_interest interest = made_of(&wants, FP_MOST_BOXES);

    assert_int_equal(count_wants(&interest), 2);
    assert_true(
        fp_interest_holds(&interest, "T", (ffs_box){3, SIZES(0, 0, 0), SIZES(162, 322, 322)}));
    assert_false(fp_interest_meets(&interest, "T", (ffs_box){3, SIZES(162, 0, 0), SIZES(9, 9, 9)}));
    fp_interest_free(&interest);
}

static void merging_loses_no_cell_and_adds_some_only_to_keep_a_limit(SCENE_STATE)
{
    for (size_t round = 0; round < 400; round++) {
        size_t most = round % 2 ? 3 : SIZE_MAX;
        bool wanted[12][12] = {0};
        fp_bytes wants = {0};

        for (size_t boxes = 1 + below(12); boxes > 0; boxes--) {
            size_t start[] = {below(4) * 2, below(8)}, count[] = {below(3) * 2, below(5)};

            assert_ok(fp_wants_add(&wants, "T", (ffs_box){2, start, count}));
            for (size_t i = 0; i < count[0] * count[1]; i++)
                wanted[start[0] + i / count[1]][start[1] + i % count[1]] = true;
        }

        fp_interest interest = made_of(&wants, most);

        assert_in_range(count_wants(&interest), 1, most);
        for (size_t i = 0; i < 144; i++) {
            bool met = fp_interest_meets(&interest, "T", (ffs_box){PATCH(i / 12, i % 12, 1, 1)});

            assert_true(met == wanted[i / 12][i % 12] || (met && most == 3));
        }
        fp_interest_free(&interest);
    }
}

static void nothing_and_everything_travel_as_themselves(SCENE_STATE)
{
    fp_interest sent = made_of(&(fp_bytes){0}, FP_MOST_BOXES), heard = {0};
    fp_bytes declared = {0};

    assert_ok(fp_interest_write(&sent, &declared));
    assert_ok(fp_interest_read(&heard, declared.at, declared.count));
    assert_false(fp_interest_names(&heard, "nothing"));

    assert_fails(fp_interest_read(&heard, declared.at, declared.count - 1), CAIRN_CORRUPT,
                 "wants are malformed");
    assert_false(fp_interest_names(&heard, "T"));

    assert_ok(fp_interest_read(&heard, NULL, 0));
    assert_true(fp_interest_names(&heard, "T"));
    assert_ok(fp_interest_write(&heard, &declared));
    assert_int_equal(declared.count, 0);
    fp_interest_free(&sent);
    fp_interest_free(&heard);
    free(declared.at);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_match_as_the_shells_do),
        cmocka_unit_test(the_boxes_of_16384_ranks_with_ghost_cells_become_one),
        cmocka_unit_test(merging_loses_no_cell_and_adds_some_only_to_keep_a_limit),
        cmocka_unit_test(nothing_and_everything_travel_as_themselves),
    };

    return RUN_SCENES(tests, argc, argv);
}
