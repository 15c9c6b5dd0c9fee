/* Random decompositions and selections, compared with plain arrays.
 *
 * FIRST_SEED=N in the environment plays other stories than the usual ones. */
#include "test/flexpath/data/model.h"
#include "test/flexpath/data/story.h"

enum {
    VARIABLES = 3,
    BLOCKS = 32,
    SELECTIONS = 4,
    GUARD = 0x5a, /* fills a get's memory, and the bytes after it */
    GUARD_BYTES = 64,
};

/* Dice for these are apart from the model's own. */
enum {
    FOR_PRESENCE = 1000,
    FOR_CALLS,
    FOR_SELECTIONS,
};

typedef struct premise {
    uint64_t seed;
    int publishers;
    size_t variables, bytes;   /* the first variable's; each next one has a quarter as many */
    size_t blocks, selections; /* the most, for a variable in a step */
} premise;

static uint64_t seed_of(const premise *given, size_t variable)
{
    return dice_for(given->seed, variable).state;
}

/* Returns false if this step does not have the variable. */
static bool draw(turn now, size_t variable, model *array)
{
    const premise *given = now.arg;
    uint64_t seed = seed_of(given, variable);
    dice cup = dice_for_a_while(seed, FOR_PRESENCE, now.step);

    *array =
        model_draw(seed, now.step, given->publishers, given->bytes >> 2 * variable, given->blocks);
    return variable < given->variables && (given->variables == 1 || roll(&cup, 5) > 0);
}

static size_t bytes_of(const model *array, const region *box)
{
    return model_elements(array, box) * array->element;
}

static void put_block(cairn_publisher *out, const char *name, const model *array, size_t index)
{
    const region *box = &array->blocks[index].box;
    dice cup = dice_for(array->contents + index, FOR_CALLS);
    void *data;

    if (roll(&cup, 2)) {
        assert_ok(cairn_borrow(out, name, array->kind, array->ndims, array->whole.count, box->start,
                               box->count, &data));
        assert_int_equal((uintptr_t)data % 16, 0);
        model_fill_block(array, index, data);
        return;
    }
    data = bytes_of(array, box) ? malloc(bytes_of(array, box)) : NULL;
    model_fill_block(array, index, data);
    assert_ok(cairn_put(out, name, array->kind, array->ndims, array->whole.count, box->start,
                        box->count, data));
    free(data);
}

static void write_step(cairn_publisher *out, turn now)
{
    model array;

    for (size_t variable = 0; variable < VARIABLES; variable++) {
        bool present = draw(now, variable, &array);

        for (size_t i = 0; present && i < array.block_count; i++) {
            if (array.blocks[i].rank == now.rank)
                put_block(out, numbered("v", variable), &array, i);
        }
    }
}

static void check_description(cairn_subscriber *in, const char *name, const model *array)
{
    cairn_variable variable = variable_of(in, name);
    size_t size = array->ndims * sizeof(size_t);
    cairn_block block;

    assert_int_equal(variable.form, CAIRN_GLOBAL_ARRAY);
    assert_int_equal(variable.kind, array->kind);
    assert_int_equal(variable.ndims, array->ndims);
    assert_memory_equal(variable.shape, array->whole.count, size);
    assert_int_equal(variable.block_count, array->block_count);
    for (size_t i = 0; i < array->block_count; i++) {
        assert_ok(cairn_inquire_block(in, name, i, &block));
        assert_int_equal(block.rank, array->blocks[i].rank);
        assert_memory_equal(block.start, array->blocks[i].box.start, size);
        assert_memory_equal(block.count, array->blocks[i].box.count, size);
        assert_int_equal(block.elements, model_elements(array, &array->blocks[i].box));
    }
}

/* Makes one of the four calls that read, on a random block or box. */
static void check_selection(cairn_subscriber *in, const char *name, const model *array, plain whole,
                            dice cup)
{
    bool by_block = roll(&cup, 4) == 0, as_view = roll(&cup, 3) == 0;
    size_t index = roll(&cup, array->block_count);
    region box = by_block ? array->blocks[index].box : model_draw_region(array, &cup);
    size_t bytes = bytes_of(array, &box), ndims = array->ndims;
    char *wanted = malloc(bytes + 1), *copy = malloc(bytes + GUARD_BYTES);
    bool covered = by_block || plain_read(array, whole, &box, wanted);
    cairn_status status, expected = covered ? CAIRN_OK : CAIRN_NOT_FOUND;
    cairn_view *view = NULL;

    memset(copy, GUARD, bytes + GUARD_BYTES);
    if (by_block) {
        model_fill_block(array, index, wanted);
        status = as_view ? cairn_view_block(in, name, array->kind, index, &view)
                         : cairn_get_block(in, name, array->kind, index, copy);
    } else {
        status = as_view ? cairn_view_box(in, name, array->kind, ndims, box.start, box.count, &view)
                         : cairn_get(in, name, array->kind, ndims, box.start, box.count, copy);
    }
    assert_status(status, expected);
    if (covered && bytes > 0)
        assert_int_equal(memcmp(view ? cairn_view_data(view) : copy, wanted, bytes), 0);
    for (size_t i = 0; i < GUARD_BYTES; i++)
        assert_int_equal(copy[bytes + i], GUARD);
    cairn_view_release(view);
    free(wanted);
    free(copy);
}

static void read_step(cairn_subscriber *in, turn now)
{
    const premise *given = now.arg;
    size_t present = 0;
    cairn_variable absent;
    model array;

    for (size_t variable = 0; variable < VARIABLES; variable++) {
        const char *name = numbered("v", variable);
        uint64_t seed = seed_of(given, variable) + (uint64_t)now.rank;

        if (!draw(now, variable, &array)) {
            assert_status(cairn_inquire(in, name, &absent), CAIRN_NOT_FOUND);
            continue;
        }
        present++;
        check_description(in, name, &array);

        plain whole = plain_make(&array);

        /* Each selection lasts for its own while, so some are pushed as others are asked for. */
        for (size_t i = 0; i < given->selections; i++) {
            dice cup = dice_for_a_while(seed, FOR_SELECTIONS + i, now.step);

            if (roll(&cup, 3))
                check_selection(in, name, &array, whole, cup);
        }
        plain_free(whole);
    }
    assert_int_equal(variable_count(in), present);
}

static uint64_t first_seed(void)
{
    const char *text = getenv("FIRST_SEED");

    return text ? strtoull(text, NULL, 10) : 0;
}

static story story_of(const premise *given, int subscribers, uint64_t steps)
{
    print_message("seed %ju: %d to %d ranks, %zu bytes\n", (uintmax_t)given->seed,
                  given->publishers, subscribers, given->bytes);
    return (story){given->publishers,
                   subscribers,
                   steps,
                   write_step,
                   read_step,
                   given,
                   .settings = given->seed % 3 == 1 ? "budget=1" : NULL,
                   .lockstep = given->seed % 3 == 2};
}

/* Parts and pieces fall on both sides of 8, 32 and 64 KiB, where they start to travel otherwise. */
static void random_selections_match(void **state)
{
    static const size_t sizes[] = {100, 10 << 10, 40 << 10, 150 << 10, 400 << 10};

    for (uint64_t seed = first_seed(); seed < first_seed() + BY_BUILD(16, 10, 5); seed++) {
        premise given = {seed, 1 + (int)(seed % 8), VARIABLES, sizes[seed % 5], BLOCKS, SELECTIONS};

        play(*state, story_of(&given, 1 + (int)((3 * seed + seed / 8) % 8), 24));
    }
}

/* Pieces fall on both sides of 4 MiB, which is the window and the most that TCP pushes. */
static void large_random_selections_match(void **state)
{
    for (uint64_t seed = first_seed(); seed < first_seed() + BY_BUILD(3, 2, 1); seed++) {
        premise given = {seed, 1 + (int)(seed % 2), 1, 9 << 20, BLOCKS, SELECTIONS};

        play(*state, story_of(&given, 2 - (int)(seed % 2), BY_BUILD(6, 6, 4)));
    }
}

/* A subscriber indexes blocks that are many and often searched, and pieces that it skips among. */
static void many_selections_among_many_blocks_match(void **state)
{
    for (uint64_t seed = first_seed(); seed < first_seed() + BY_BUILD(3, 3, 1); seed++) {
        premise given = {seed, 2, VARIABLES, 60 << 10, MODEL_BLOCKS, 50};

        play(*state, story_of(&given, 1, 16));
    }
}

static void subscribers_on_different_transports_see_the_same(void **state)
{
    static const way any = {"transport=auto encrypt=off", "shm"};

    (void)state;
    for (uint64_t seed = first_seed(); seed < first_seed() + 3; seed++) {
        premise given = {seed, 3, VARIABLES, 300 << 10, BLOCKS, SELECTIONS};
        story plot = story_of(&given, 2, 24);

        plot.guests[0].how = &way_tcp;
        plot.guests[1].how = &way_plain_tcp;
        plot.guests[2].how = &way_shm;
        for (int i = 0; i < MAX_GUESTS; i++)
            plot.guests[i].ranks = 3 - i;
        play(&any, plot);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        EVERY_WAY(random_selections_match),
        EVERY_WAY(large_random_selections_match),
        OVER_BOTH(many_selections_among_many_blocks_match),
        SCENE(subscribers_on_different_transports_see_the_same),
    };

    return RUN_SCENES(tests, argc, argv);
}
