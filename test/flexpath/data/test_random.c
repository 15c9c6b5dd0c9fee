/* Random decompositions, memory and selections, compared with plain arrays.
 *
 * FIRST_SEED=N in the environment plays other stories than the usual ones. */
#include "test/flexpath/data/model.h"
#include "test/flexpath/data/story.h"

#include <cairn/schema.h>

enum {
    VARIABLES = 3,
    BLOCKS = 32,
    SELECTIONS = 4,
    GUARD = 0x5a, /* fills a get's memory, and the bytes after it */
    GUARD_BYTES = 64,
    MOST_POINTS = 3000,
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

static cairn_type *full_type, *slim_type;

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

/* Copies a box of `count` from one array to another. `stride` is for the source. */
static void copy_box(char *to, const frame *target, const char *from, const frame *source,
                     const size_t *count, const size_t *stride, size_t elements, size_t element)
{
    size_t row = count[source->ndims - 1], from_step = stride ? stride[source->ndims - 1] : 1;

    for (size_t i = 0; i < elements; i += row) {
        size_t to_at = frame_place(target, count, NULL, i);
        size_t from_at = frame_place(source, count, stride, i);
        size_t to_step = frame_place(target, count, NULL, i + 1) - to_at;
        size_t run = to_step == 1 && from_step == 1 ? row : 1;

        for (size_t k = 0; k < row; k += run)
            memcpy(to + (to_at + k * to_step) * element, from + (from_at + k * from_step) * element,
                   run * element);
    }
}

static frame frame_of(size_t ndims, const size_t *shape)
{
    frame packed = {.ndims = ndims};

    memcpy(packed.shape, shape, ndims * sizeof *shape);
    return packed;
}

static void put_block(cairn_publisher *out, const char *name, const model *array, size_t index)
{
    const region *box = &array->blocks[index].box;
    dice cup = dice_for(array->contents + index, FOR_CALLS);
    cairn_array block = {.kind = array->kind,
                         .type = array->kind == CAIRN_RECORD ? full_type : NULL,
                         .ndims = array->ndims,
                         .shape = array->joined ? NULL : array->whole.count,
                         .start = array->joined ? NULL : box->start,
                         .count = box->count,
                         .joined = array->joined};
    void *data;

    if (roll(&cup, 2)) {
        assert_ok(cairn_borrow_array(out, name, &block, &data));
        assert_int_equal((uintptr_t)data % 16, 0);
        model_fill_block(array, index, data);
        return;
    }

    frame around = frame_draw(array->ndims, box->count, true, &cup);
    frame packed = frame_of(array->ndims, box->count);
    plain contents = plain_of_block(array, index);

    block.memory = frame_memory(&around);
    data = bytes_of(array, box) ? calloc(frame_elements(&around), array->element) : NULL;
    if (data)
        copy_box(data, &around, contents.data, &packed, box->count, NULL,
                 model_elements(array, box), array->element);
    assert_ok(cairn_put_array(out, name, &block, data));
    plain_free(contents);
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

/* A selection, and what a plain array says that it gives. */
typedef struct question {
    cairn_selection selection;
    region box;
    size_t stride[MODEL_DIMS], points[MOST_POINTS * MODEL_DIMS];
    frame memory;
    bool as_view, covered;
    size_t elements;
    char *answer; /* packed, in the publisher's type */
} question;

static void ask_for_box(question *q, const model *within, plain source, dice *cup)
{
    size_t ndims = within->ndims, element = within->element;
    frame from = frame_of(ndims, within->whole.count);
    bool strided = roll(cup, 3) == 0, whole = q->selection.in_block && roll(cup, 2);

    q->box = whole ? within->whole : model_draw_region(within, cup);
    for (size_t d = 0; d < ndims; d++) {
        q->stride[d] = strided ? 1 + roll(cup, 4) : 1;
        q->box.count[d] = (q->box.count[d] + q->stride[d] - 1) / q->stride[d];
        from.start[d] = q->box.start[d];
    }
    q->selection.start = whole ? NULL : q->box.start;
    q->selection.count = whole ? NULL : q->box.count;
    q->selection.stride = strided ? q->stride : NULL;
    q->memory = frame_draw(ndims, q->box.count, !q->as_view, cup);
    q->elements = model_elements(within, &q->box);
    q->answer = malloc(q->elements * element + 1);

    frame packed = frame_of(ndims, q->box.count);

    copy_box(q->answer, &packed, source.covered, &from, q->box.count, q->stride, q->elements, 1);
    q->covered = !memchr(q->answer, false, q->elements);
    copy_box(q->answer, &packed, source.data, &from, q->box.count, q->stride, q->elements, element);
}

static void ask_for_points(question *q, const model *within, plain source, dice *cup)
{
    q->elements = q->box.count[0] = roll(cup, roll(cup, 2) ? 10 : MOST_POINTS);
    q->selection.points = q->points;
    q->selection.point_count = q->elements;
    q->memory = frame_of(1, &q->elements);
    q->answer = malloc(q->elements * within->element + 1);
    q->covered = true;
    for (size_t i = 0, *index = q->points; i < q->elements; i++) {
        size_t place = 0;

        for (size_t d = 0; d < within->ndims; d++) {
            *index = roll(cup, within->whole.count[d]);
            place = place * within->whole.count[d] + *index++;
        }
        memcpy(q->answer + i * within->element, source.data + place * within->element,
               within->element);
        q->covered &= source.covered[place];
    }
}

static void slim_down(question *q)
{
    _Static_assert(sizeof(slim_record) == sizeof(full_record), "one becomes the other in place");

    for (size_t i = 0; i < q->elements; i++) {
        full_record full = ((full_record *)(void *)q->answer)[i];

        ((slim_record *)(void *)q->answer)[i] = (slim_record){{full.d[0], full.d[1]}, full.b, 9};
    }
}

static void check_answer(cairn_subscriber *in, const char *name, const question *q, size_t element)
{
    size_t bytes = frame_elements(&q->memory) * element;
    char *wanted = malloc(bytes + GUARD_BYTES), *copy = malloc(bytes + GUARD_BYTES);
    frame packed = frame_of(q->memory.ndims, q->box.count);
    cairn_view *view = NULL;

    memset(copy, GUARD, bytes + GUARD_BYTES);
    memset(wanted, GUARD, bytes + GUARD_BYTES);
    if (q->covered)
        copy_box(wanted, &q->memory, q->answer, &packed, q->box.count, NULL, q->elements, element);
    assert_status(q->as_view ? cairn_view_selection(in, name, &q->selection, &view)
                             : cairn_get_selection(in, name, &q->selection, copy),
                  q->covered ? CAIRN_OK : CAIRN_NOT_FOUND);
    if (view && bytes > 0)
        memcpy(copy, cairn_view_data(view), bytes);
    assert_int_equal(memcmp(copy, wanted, bytes + GUARD_BYTES), 0);
    cairn_view_release(view);
    free(wanted);
    free(copy);
}

/* Gets or views a random box or some points, of the array or of one block. */
static void check_selection(cairn_subscriber *in, const char *name, const model *array, plain whole,
                            dice cup)
{
    static question q;
    model within = {.ndims = array->ndims, .element = array->element, .whole = array->whole};
    size_t index = roll(&cup, array->block_count);
    bool by_block = roll(&cup, 4) == 0, slim = array->kind == CAIRN_RECORD && roll(&cup, 3);
    plain source = by_block ? plain_of_block(array, index) : whole;

    q.selection = (cairn_selection){
        .kind = array->kind, .ndims = array->ndims, .in_block = by_block, .block = index};
    q.selection.type = slim ? slim_type : array->kind == CAIRN_RECORD ? full_type : NULL;
    q.as_view = roll(&cup, 3) == 0;
    if (by_block)
        memcpy(within.whole.count, array->blocks[index].box.count, sizeof within.whole.count);
    if (model_elements(&within, &within.whole) > 0 && roll(&cup, 5) == 0)
        ask_for_points(&q, &within, source, &cup);
    else
        ask_for_box(&q, &within, source, &cup);
    q.selection.memory = frame_memory(&q.memory);
    if (slim)
        slim_down(&q);
    check_answer(in, name, &q, array->element);
    free(q.answer);
    if (by_block)
        plain_free(source);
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
    static const way any = {"transport=auto encrypt=off", .transport = "shm"};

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

    if (cairn_type_parse("struct full { int64_t a; int32_t b; int16_t c[2]; uint64_t d[2]; };",
                         &full_type) ||
        cairn_type_parse("struct slim { uint64_t d[2]; int64_t b; int64_t added = 9; };",
                         &slim_type))
        return 1;
    return RUN_SCENES(tests, argc, argv);
}
