/* ADIOS 1's read calls on files: what they list and describe, and what each selection gives. */
#include "test/adios1/support.h"
#include "test/support/disk.h"
#include "test/support/samples.h"

#include <cairn/manage.h>

#include <math.h>
#include <sys/stat.h>

#define assert_numbers(got, ...)                                                                   \
    assert_memory_equal(got, ((double[]){__VA_ARGS__}), sizeof((double[]){__VA_ARGS__}))
#define assert_near(got, expected) assert_true(fabs((got) - (expected)) < 1e-9)

static ADIOS_SELECTION *within(ADIOS_SELECTION *container, ADIOS_SELECTION *points)
{
    points->u.points.container_selection = container;
    return points;
}

static ADIOS_FILE *finish_and_open(cairn_publisher *out)
{
    assert_ok(cairn_end_step(out));
    assert_ok(cairn_publisher_close(out));
    return open_file();
}

ALONE(each_selection_gives_its_elements)
{
    double got[2 * CELLS];

    write_file(3);

    ADIOS_FILE *file = open_file();
    ADIOS_SELECTION *box = adios_selection_boundingbox(2, INDEXES(1, 4), INDEXES(2, 2));
    ADIOS_SELECTION *offsets = within(box, adios_selection_points(1, 2, NULL));

    assert_works(adios_schedule_read(file, box, "T", 1, 2, got));
    assert_works(adios_perform_reads(file, 1));
    assert_numbers(got, 114, 115, 124, 125, 214, 215, 224, 225);
    assert_works(read_now(file, adios_selection_points(2, 2, INDEXES(3, 5, 0, 1)), "T", 0, 2, got));
    assert_numbers(got, 35, 1, 135, 101);
    assert_works(read_now(file, adios_selection_points(1, 2, INDEXES(7, 23)), "T", 2, 1, got));
    assert_numbers(got, 211, 235);
    offsets->u.points.points = INDEXES(3, 0);
    assert_works(read_now(file, adios_selection_points_1DtoND(offsets, 1), "T", 0, 1, got));
    assert_numbers(got, 25, 14);
    assert_works(read_now(file, adios_selection_points_1DtoND(offsets, 0), "T", 1, 1, got));
    assert_numbers(got, 125, 114);
    assert_works(read_now(file, offsets, "T", 2, 1, got));
    assert_numbers(got, 225, 214);
    assert_works(read_now(
        file, within(adios_selection_writeblock(1), adios_selection_points(1, 1, INDEXES(7))), "T",
        0, 1, got));
    assert_numbers(got, 31);
    assert_works(read_now(file, adios_selection_writeblock(1), "T", 1, 2, got));
    assert_true(got[0] == 120 && got[11] == 135 && got[12] == 220 && got[23] == 235);
    assert_works(read_now(file, adios_selection_writeblock_bounded(1, 4, 4, 1), "T", 1, 1, got));
    assert_numbers(got, 124, 125, 130, 131);
    assert_works(read_now(file, adios_selection_writeblock_bounded(5, 11, 1, 0), "T", 0, 1, got));
    assert_numbers(got, 235);
    assert_works(read_now(file, adios_selection_auto(NULL), "T", 1, 1, got));
    assert_true(got[0] == 100 && got[CELLS - 1] == 135);
    assert_works(read_now(file, adios_selection_boundingbox(2, INDEXES(4, 0), INDEXES(0, 6)), "T",
                          0, 1, NULL));
    assert_works(adios_read_close(file));
}

ALONE(mistakes_are_refused_and_write_nothing)
{
    double got[CELLS] = {-1};
    struct {
        ADIOS_SELECTION *selection;
        int code;
    } cases[] = {
        {adios_selection_boundingbox(2, INDEXES(3, 0), INDEXES(2, 1)), err_out_of_bound},
        {adios_selection_boundingbox(2, INDEXES(1, 0), INDEXES(-1, 1)), err_out_of_bound},
        {adios_selection_boundingbox(1, INDEXES(0), INDEXES(1)), err_invalid_selection},
        {adios_selection_points(2, 2, INDEXES(0, 0, 0, 6)), err_out_of_bound},
        {adios_selection_points(1, 1, INDEXES(CELLS)), err_out_of_bound},
        {adios_selection_points(3, 1, INDEXES(0, 0, 0)), err_invalid_selection},
        {adios_selection_writeblock(2), err_out_of_bound},
        {adios_selection_writeblock(-1), err_out_of_bound},
        {adios_selection_writeblock_bounded(0, 10, 3, 1), err_out_of_bound},
        {adios_selection_writeblock_bounded(4, 0, 1, 0), err_out_of_bound},
    };

    assert_adios(adios_read_open_file(NAME, ADIOS_READ_METHOD_BP, 0), err_file_open_error);
    assert_adios(adios_read_open_file(NAME, 2, 0), err_invalid_read_method);
    assert_adios(adios_read_init_method(ADIOS_READ_METHOD_BP, 0, "timeout=soon"),
                 err_invalid_argument);
    write_file(2);

    ADIOS_FILE *file = open_file();

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_adios(read_now(file, cases[i].selection, "T", 0, 1, got), cases[i].code);
    assert_adios(read_now(file, NULL, "T", 1, 2, got), err_invalid_timestep);
    assert_adios(read_now(file, NULL, "/T", 0, 1, got), err_invalid_varname);
    assert_true(got[0] == -1);
    assert_adios(adios_inq_var_byid(file, 2), err_invalid_varid);
    assert_adios(adios_inq_var(NULL, "T"), err_invalid_file_pointer);
    assert_adios(adios_get_attr(file, "T", NULL, NULL, NULL), err_invalid_attrname);
    assert_adios(adios_group_view(file, 1), err_invalid_group);
    assert_adios(adios_advance_step(file, 0, 0), err_end_of_stream);
    assert_adios(read_now(file, NULL, "T", 0, 1, NULL), err_operation_not_supported);
    assert_adios(adios_inq_mesh_byid(file, 0), err_operation_not_supported);
    assert_holds(adios_errmsg(), "adios_inq_mesh_byid");
    assert_works(adios_read_close(file));
}

ALONE(a_bp_file_is_named_unless_a_log_is_newer)
{
    write_bp_file();
    assert_adios(adios_read_open_file(NAME, ADIOS_READ_METHOD_BP, 0), err_file_open_error);
    assert_holds(adios_errmsg(), "is a BP file");
    write_file(1);
    assert_works(adios_read_close(open_file()));
}

ALONE(a_hole_is_an_error_and_the_rest_is_given)
{
    cairn_publisher *out = publish("keep=on");
    double got[2] = {-1, -1};

    assert_ok(cairn_begin_step(out, DEADLINE));
    put_rows(out, 0, 2);

    ADIOS_FILE *file = finish_and_open(out);

    assert_adios(read_now(file, adios_selection_boundingbox(2, INDEXES(1, 3), INDEXES(2, 1)), "T",
                          0, 1, got),
                 err_out_of_bound);
    assert_numbers(got, -1, 23);
    assert_adios(read_now(file, adios_selection_points(2, 2, INDEXES(3, 1, 0, 0)), "T", 0, 1, got),
                 err_out_of_bound);
    assert_numbers(got, 31, 23);
    assert_works(adios_read_close(file));
}

/* Far enough apart for the reader to seek. */
ALONE(a_variable_counts_only_its_own_steps)
{
    cairn_publisher *out = publish("keep=on");
    int got[100];

    for (int step = 0; step < 100; step++) {
        begin_usual_step(out);
        if (step == 3)
            assert_ok(cairn_put_value(out, "once", CAIRN_INT32, &step));
        if (step % 40 == 10)
            assert_ok(cairn_put(out, "rare", CAIRN_INT32, 1, NULL, NULL, INDEXES(1), &step));
        assert_ok(cairn_end_step(out));
    }

    ADIOS_FILE *file = open_file();
    ADIOS_VARINFO *once = adios_inq_var(file, "once"), *rare = adios_inq_var(file, "rare");

    put_steps(out, 1);
    assert_int_equal(file->last_step, 99);
    assert_true(once->nsteps == 1 && *(int *)once->value == 3 && once->ndim == 0);
    assert_true(rare->nsteps == 3 && !rare->global && rare->dims[0] == 1 && rare->sum_nblocks == 3);
    assert_works(adios_inq_var_blockinfo(file, rare));
    assert_true(rare->blockinfo[2].time_index == 91 && rare->blockinfo[2].count[0] == 1);
    assert_works(read_now(file, NULL, "rare", 0, 3, got));
    assert_memory_equal(got, ((int[]){10, 50, 90}), 3 * sizeof(int));
    assert_ok(cairn_publisher_close(out));
    assert_works(read_now(file, NULL, "/n", 0, 100, got));
    for (int step = 0; step < 100; step++)
        assert_int_equal(got[step], step);
    assert_ok(cairn_channel_clean(NAME, true));
    write_file(100);
    assert_adios(read_now(file, NULL, "/n", 50, 1, got), err_step_disappeared);
    assert_adios(read_now(file, NULL, "/n", 50, 1, got), err_step_disappeared);
    adios_free_varinfo(once);
    adios_free_varinfo(rare);
    assert_works(adios_read_close(file));
}

ALONE(an_unread_stream_opens_as_a_file_and_stays_unread)
{
    cairn_publisher *out = publish(NULL);
    int got;

    put_steps(out, 2);
    begin_usual_step(out);

    ADIOS_FILE *file = finish_and_open(out);

    for (int step = 2; step >= 0; step--) {
        assert_works(read_now(file, NULL, "/n", step, 1, &got));
        assert_int_equal(got, step);
    }
    assert_works(adios_read_close(file));
    assert_at(file = open_stream(ADIOS_READ_METHOD_BP, 0), 0);
    assert_works(adios_read_close(file));
}

static void put_scalars(const cairn_group *group, const void *arg)
{
    const char *text = group->rank ? "second" : "one";
    cairn_publisher *out;

    (void)arg;
    assert_ok(cairn_publish(NAME, group, "keep=on", &out));
    assert_ok(cairn_begin_step(out, DEADLINE));
    assert_ok(cairn_put_value(out, "rank", CAIRN_INT32, &group->rank));
    assert_ok(dialect_put_block_of_scalar(out, "rank", CAIRN_INT32, &group->rank));
    assert_ok(cairn_put_string(out, "word", text));
    assert_ok(dialect_put_block_of_scalar(out, "word", CAIRN_STRING, text));
    assert_ok(cairn_end_step(out));
    assert_ok(cairn_publisher_close(out));
}

static void read_scalars(void)
{
    ADIOS_FILE *file = open_file();
    ADIOS_VARINFO *rank = adios_inq_var(file, "rank");
    char word[8];
    int got;

    assert_true(file->nvars == 2 && rank->nblocks[0] == 2 && *(int *)rank->value == 0);
    assert_works(adios_inq_var_blockinfo(file, rank));
    assert_int_equal(rank->blockinfo[1].process_id, 1);
    assert_works(adios_inq_var_stat(file, rank, 0, 0));
    assert_int_equal(*(int *)rank->statistics->max, 1);
    assert_works(read_now(file, adios_selection_writeblock(1), "rank", 0, 1, &got));
    assert_int_equal(got, 1);
    assert_works(read_now(file, adios_selection_writeblock(1), "word", 0, 1, word));
    assert_string_equal(word, "second");
    assert_works(read_now(file, NULL, "word", 0, 1, word));
    assert_string_equal(word, "one");
    adios_free_varinfo(rank);
    assert_works(adios_read_close(file));
}

static void scalars_have_a_block_for_each_writer(SCENE_STATE)
{
    job_run(2, put_scalars, NULL);
    run_alone(read_scalars);
}

ALONE(attributes_belong_to_variables_by_name)
{
    cairn_publisher *out = publish("keep=on");
    enum ADIOS_DATATYPES type;
    int size;
    void *data;

    assert_ok(cairn_put_attribute(out, "T/unit", CAIRN_STRING, 1, "C"));
    assert_ok(cairn_put_attribute(out, "T/axes/x", CAIRN_INT32, 2, (int[]){4, 5}));
    assert_ok(cairn_put_attribute(out, "T/axes", CAIRN_UINT8, 6, "x\0\0yz"));
    assert_ok(dialect_put_trait(out, "T/axes", DIALECT_TEXTS));
    assert_ok(cairn_put_attribute(out, A1_GROUP_MARK, CAIRN_STRING, 1, "heat\nT\nT/unit\nT/axes"));
    put_steps(out, 1);
    begin_usual_step(out);
    assert_ok(cairn_put_attribute(out, "T/unit", CAIRN_STRING, 1, "kelvin"));

    ADIOS_FILE *file = finish_and_open(out);
    ADIOS_VARINFO *t = adios_inq_var(file, "T");

    assert_true(file->nattrs == 3 && t->nattrs == 2);
    assert_string_equal(file->attr_namelist[t->attr_ids[1]], "T/axes");
    assert_works(adios_get_attr_byid(file, t->attr_ids[0], &type, &size, &data));
    assert_true(type == adios_string && size == 7 && strcmp(data, "kelvin") == 0);
    free(data);
    assert_works(adios_get_attr(file, "/T/axes/x", &type, &size, &data));
    assert_true(type == adios_integer && size == 8 && ((int *)data)[1] == 5);
    free(data);
    assert_works(adios_get_attr(file, "T/axes", &type, &size, &data));
    assert_true(type == adios_string_array && size == 3 * adios_type_size(type, data));
    for (int i = 0; i < 3; i++) {
        assert_string_equal(((char **)data)[i], ((const char *[]){"x", "", "yz"})[i]);
        free(((char **)data)[i]);
    }
    free(data);
    adios_free_varinfo(t);
    assert_works(adios_read_close(file));
}

ALONE(groups_have_their_own_variables_in_the_order_of_writing)
{
    cairn_publisher *out = publish("keep=on");
    char **groups;
    int got;

    assert_ok(cairn_put_attribute(out, A1_GROUP_MARK, CAIRN_STRING, 1, "restart\n/n\nT"));
    put_steps(out, 1);
    assert_ok(cairn_put_attribute(out, A1_GROUP_MARK, CAIRN_STRING, 1, "plot\nT\n/n"));
    begin_usual_step(out);

    ADIOS_FILE *file = finish_and_open(out);

    assert_int_equal(adios_get_grouplist(file, &groups), 2);
    assert_string_equal(groups[1], "plot");
    assert_int_equal(file->nvars, 4);
    assert_string_equal(file->var_namelist[0], "/n");
    assert_works(adios_group_view(file, 1));
    assert_int_equal(file->nvars, 2);
    assert_string_equal(file->var_namelist[0], "T");
    assert_works(read_now(file, NULL, "/n", 0, 1, &got));
    assert_int_equal(got, 1);
    assert_works(adios_group_view(file, -1));
    assert_works(read_now(file, NULL, "/n", 0, 1, &got));
    assert_int_equal(got, 0);
    assert_works(adios_read_close(file));
}

ALONE(an_update_adds_blocks_to_the_step_before)
{
    cairn_publisher *out = publish("keep=on");
    double got[CELLS];

    assert_ok(cairn_begin_step(out, DEADLINE));
    put_rows(out, 0, 0);
    assert_ok(cairn_end_step(out));
    assert_ok(cairn_begin_step(out, DEADLINE));
    put_rows(out, 0, 2);
    assert_ok(cairn_put_value(out, A1_UPDATE_MARK, CAIRN_INT32, &(int){1}));
    assert_ok(cairn_put_value(out, "/n", CAIRN_INT32, &(int){0}));

    ADIOS_FILE *file = finish_and_open(out), *stream = open_stream(ADIOS_READ_METHOD_BP, 0);

    assert_at(stream, 0);
    assert_int_equal(file->last_step, 0);
    assert_works(read_now(file, adios_selection_points(2, 2, INDEXES(3, 1, 0, 2)), "T", 0, 1, got));
    assert_numbers(got, 31, 2);
    assert_works(read_now(file, adios_selection_writeblock(1), "T", 0, 1, got));
    assert_numbers(got, 20, 21);
    assert_works(adios_read_close(stream));
    assert_works(adios_read_close(file));
}

ALONE(statistics_count_finite_numbers)
{
    cairn_publisher *out = publish("keep=on");

    put_steps(out, 2);
    begin_usual_step(out);
    assert_ok(cairn_put(out, "z", CAIRN_COMPLEX64, 1, INDEXES(3), NULL, NULL,
                        (float[]){3, -4, NAN, 0, 0, 1}));
    assert_ok(cairn_put(out, "id", CAIRN_INT64, 1, INDEXES(2), NULL, NULL,
                        (int64_t[]){INT64_MAX - 1, INT64_MAX - 3}));

    ADIOS_FILE *file = finish_and_open(out);
    ADIOS_VARINFO *all[] = {adios_inq_var(file, "T"), adios_inq_var(file, "z"),
                            adios_inq_var(file, "id")};

    for (int i = 0; i < 3; i++)
        assert_works(adios_inq_var_stat(file, all[i], 1, 1));

    const ADIOS_VARSTAT *t = all[0]->statistics, *z = all[1]->statistics, *id = all[2]->statistics;

    assert_numbers(t->max, 235);
    assert_near(*t->avg, 117.5);
    assert_near(*t->std_dev, sqrt(20000.0 / 3 + 125 + 35.0 / 12));
    assert_numbers(t->steps->mins[1], 100);
    assert_near(*t->steps->std_devs[2], sqrt(125 + 35.0 / 12));
    assert_numbers(t->blocks->maxs[2], 115);
    assert_near(*t->blocks->avgs[5], 227.5);
    assert_numbers(z->min, 1, 0, -4);
    assert_numbers(z->avg, 3, 1.5, -1.5);
    assert_true(*(int64_t *)id->min == INT64_MAX - 3 && *id->std_dev == 1);
    assert_near(adios_stat_cov(all[0], all[0], "min", 0, 2, 0), 20000.0 / 3);
    assert_near(adios_stat_cor(all[0], NULL, "avg", 0, 1, 1), 1);
    assert_adios(adios_stat_cor(all[0], NULL, "avg", 0, 2, 1), err_invalid_timestep);
    for (int i = 0; i < 3; i++)
        adios_free_varinfo(all[i]);
    assert_works(adios_read_close(file));
}

enum {
    WIDE = 100000,
    LARGE = 2 * 3 * WIDE
};

/* Each element of "large" is its own offset, and the selection has them from `first` on. */
static void check_chunks(ADIOS_FILE *file, ADIOS_SELECTION *selection, int first)
{
    ADIOS_VARCHUNK *chunk;
    int next = first;

    assert_works(adios_schedule_read(file, selection, "large", 0, 1, NULL));
    assert_works(adios_perform_reads(file, 0));
    while (adios_check_reads(file, &chunk) > 0) {
        const ADIOS_SELECTION *part = chunk->sel;
        bool is_box = part->type == ADIOS_SELECTION_BOUNDINGBOX;
        const uint64_t *start = part->u.bb.start, *count = part->u.bb.count;
        uint64_t elements = is_box ? count[0] * count[1] * count[2] : part->u.block.nelements;

        assert_in_range(elements * sizeof(int), 1, 1 << 20);
        assert_int_equal(is_box ? (start[0] * 3 + start[1]) * WIDE + start[2]
                                : part->u.block.element_offset,
                         next);
        for (uint64_t i = 0; i < elements; i++)
            assert_true(((int *)chunk->data)[i] == next++);
        adios_free_chunk(chunk);
    }
    assert_true(adios_errno == 0 && !chunk && next == LARGE);
    adios_selection_delete(selection);
}

ALONE(chunks_cover_a_selection_within_their_limit)
{
    cairn_publisher *out = publish("keep=on");
    ADIOS_VARCHUNK *chunk;
    int *large, got[2];

    put_steps(out, 1);
    begin_usual_step(out);
    assert_ok(cairn_borrow(out, "large", CAIRN_INT32, 3, INDEXES(2, 3, WIDE), NULL, NULL,
                           (void **)&large));
    for (int i = 0; i < LARGE; i++)
        large[i] = i;
    assert_works(
        adios_read_init_method(ADIOS_READ_METHOD_BP, 0, "verbose=3; max_chunk_size = 1;app_id=2"));

    ADIOS_FILE *file = finish_and_open(out);

    check_chunks(file, NULL, 0);
    check_chunks(file, adios_selection_boundingbox(3, INDEXES(1, 0, 0), INDEXES(1, 3, WIDE)),
                 LARGE / 2);
    check_chunks(file, adios_selection_writeblock(0), 0);
    check_chunks(file, adios_selection_writeblock_bounded(0, 7, LARGE - 7, 1), 7);
    assert_works(adios_schedule_read(file, NULL, "/n", 0, 2, got));
    assert_int_equal(adios_check_reads(file, &chunk), 1);
    assert_true(chunk->data == got && chunk->nsteps == 2 && got[0] == 0 && got[1] == 1);
    adios_free_chunk(chunk);
    assert_works(adios_read_close(file));
    assert_works(adios_read_finalize_method(ADIOS_READ_METHOD_BP));
}

/* There are more steps than bookmarks. */
ALONE(many_variables_are_read_one_by_one_through_all_steps)
{
    enum {
        VARIABLES = 300,
        STEPS = 70
    };
    cairn_publisher *out = publish("keep=on");
    char name[16];
    int got[STEPS];

    for (int step = 0; step < STEPS; step++) {
        assert_ok(cairn_begin_step(out, DEADLINE));
        for (int v = 0; v < VARIABLES; v++) {
            snprintf(name, sizeof name, "v%d", v);
            assert_ok(cairn_put(out, name, CAIRN_INT32, 1, INDEXES(1), INDEXES(0), INDEXES(1),
                                &(int){STEPS * v + step}));
        }
        assert_ok(cairn_end_step(out));
    }
    assert_ok(cairn_publisher_close(out));

    ADIOS_FILE *file = open_file();

    for (int v = 0; v < VARIABLES; v += 23) {
        snprintf(name, sizeof name, "v%d", v);
        assert_works(read_now(file, NULL, name, v % 5, STEPS - v % 5, got));
        for (int step = v % 5; step < STEPS; step++)
            assert_int_equal(got[step - v % 5], STEPS * v + step);
    }
    assert_works(adios_read_close(file));
}

static char samples[PATH_MAX];

/* It has the names that ADIOS keeps in a log. Never rewrite it. */
ALONE(the_stored_sample_reads_as_it_was_written)
{
    static const char *const files[] = {"0.0", "0.once", "run"};
    char from[PATH_MAX + 32], to[32], **groups, **texts;
    enum ADIOS_DATATYPES type;
    int number, size;

    assert_int_equal(mkdir(NAME ".cairnlog", S_IRWXU), 0);
    for (size_t i = 0; i < sizeof files / sizeof files[0]; i++) {
        snprintf(from, sizeof from, "%s/adios/%s", samples, files[i]);
        snprintf(to, sizeof to, NAME ".cairnlog/%s", files[i]);
        copy_file(from, to);
    }

    ADIOS_FILE *file = open_file();

    assert_true(adios_get_grouplist(file, &groups) == 1 && strcmp(groups[0], "old") == 0);
    assert_true(file->last_step == 0 && file->nvars == 2 && file->var_namelist[0][0] == 'z');
    assert_works(read_now(file, adios_selection_writeblock(1), "z", 0, 1, &number));
    assert_int_equal(number, 8);
    assert_works(read_now(file, NULL, "a", 0, 1, &number));
    assert_int_equal(number, 9);
    assert_works(adios_get_attr(file, "units", &type, &size, (void **)&texts));
    assert_true(type == adios_string_array && size == 2 * sizeof *texts);
    assert_true(strcmp(texts[0], "K") == 0 && strcmp(texts[1], "m") == 0);
    free(texts[0]);
    free(texts[1]);
    free((void *)texts);
    assert_works(adios_read_close(file));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENE(each_selection_gives_its_elements),
        SCENE(mistakes_are_refused_and_write_nothing),
        SCENE(a_bp_file_is_named_unless_a_log_is_newer),
        SCENE(a_hole_is_an_error_and_the_rest_is_given),
        SCENE(a_variable_counts_only_its_own_steps),
        SCENE(an_unread_stream_opens_as_a_file_and_stays_unread),
        SCENE(scalars_have_a_block_for_each_writer),
        SCENE(attributes_belong_to_variables_by_name),
        SCENE(groups_have_their_own_variables_in_the_order_of_writing),
        SCENE(an_update_adds_blocks_to_the_step_before),
        SCENE(statistics_count_finite_numbers),
        SCENE(chunks_cover_a_selection_within_their_limit),
        SCENE(many_variables_are_read_one_by_one_through_all_steps),
        SCENE(the_stored_sample_reads_as_it_was_written),
    };

    return find_log_samples(samples) ? RUN_SCENES(tests, argc, argv) : 1;
}
