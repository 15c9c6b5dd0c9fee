/* ADIOS 1's read calls on streams: how they start, advance, wait and end. */
#include "test/adios1/support.h"

#define FLEXPATH ADIOS_READ_METHOD_FLEXPATH
#define STAGING ADIOS_READ_METHOD_DATASPACES
#define BP ADIOS_READ_METHOD_BP

static void write_when_cued(const cairn_group *group, const void *arg)
{
    (void)group;
    await_cue("opening");

    cairn_publisher *out = publish(arg);

    for (int step = 0; step < 3; step++) {
        await_cues("read", step);
        put_steps(out, 1);
    }
    cue("written");
    await_cue("close");
    assert_ok(cairn_publisher_close(out));
}

/* As ADIOS's examples do, it sets only the type and the index of a selection. */
static void read_with_no_timeout(void)
{
    ADIOS_SELECTION block;
    double got[CELLS / 2];
    int step = 0;

    memset(&block, 1, sizeof block);
    block.type = ADIOS_SELECTION_WRITEBLOCK;
    block.u.block.index = 1;
    cue("opening");
    cue("close");

    ADIOS_FILE *stream = open_stream(FLEXPATH, 0);

    for (; adios_errno != err_end_of_stream; adios_advance_step(stream, 0, 0)) {
        assert_at(stream, step);
        assert_works(adios_schedule_read(stream, &block, "T", 0, 1, got));
        assert_works(
            read_now(stream, adios_selection_writeblock_bounded(0, 7, 1, 1), "T", 0, 1, got));
        assert_true(got[0] == cell_of(step, 1, 1) && got[11] == cell_of(step, 3, 5));
        step++;
        adios_release_step(stream);
        assert_adios(read_now(stream, NULL, "T", 0, 1, got), err_step_disappeared);
        cue("read");
    }
    assert_int_equal(step, 3);
    assert_works(adios_read_close(stream));
}

static void flexpath_waits_without_a_timeout(SCENE_STATE)
{
    job *writer = job_start(1, write_when_cued, NULL);

    run_alone(read_with_no_timeout);
    job_finish(writer);
}

static void read_until_the_writer_dies(const cairn_group *group, const void *arg)
{
    (void)group;
    (void)arg;
    cue("opening");

    ADIOS_FILE *stream = open_stream(STAGING, -1);

    assert_at(stream, 0);
    cue("watching");
    assert_adios(adios_advance_step(stream, 0, -1), err_connection_failed);
    assert_holds(adios_errmsg(), "rank 0");
    assert_adios(adios_advance_step(stream, 0, -1), err_end_of_stream);
    assert_works(adios_read_close(stream));
}

static void a_death_is_an_error_before_it_is_the_end(SCENE_STATE)
{
    job *writer = job_start(1, write_when_cued, NULL);
    job *reader = job_start(1, read_until_the_writer_dies, NULL);

    await_cue("watching");
    job_kill(writer, 0);
    job_finish(reader);
    job_finish(writer);
}

static void read_what_a_killed_writer_kept(void)
{
    ADIOS_FILE *stream = open_stream(BP, 0), *file = open_file();

    assert_int_equal(file->last_step, 2);
    assert_works(adios_advance_step(stream, 1, 0));
    assert_at(stream, 2);
    assert_adios(adios_advance_step(stream, 0, -1), err_end_of_stream);
    assert_works(adios_read_close(stream));
    assert_works(adios_read_close(file));
}

static void a_file_outlives_its_writer(SCENE_STATE)
{
    job *writer = job_start(1, write_when_cued, "keep=on");

    cue("opening");
    cue("read");
    cue("read");
    await_cue("written");
    job_kill(writer, 0);
    job_finish(writer);
    run_alone(read_what_a_killed_writer_kept);
}

ALONE(timeouts_can_be_repeated)
{
    assert_adios(open_stream(STAGING, 0), err_file_not_found);

    cairn_publisher *out = publish(NULL);

    assert_adios(open_stream(FLEXPATH, 0.01F), err_file_not_found);
    put_steps(out, 1);

    ADIOS_FILE *stream = open_stream(STAGING, 0);

    assert_at(stream, 0);
    assert_adios(adios_advance_step(stream, 0, 0), err_step_notready);
    assert_adios(adios_advance_step(stream, 1, 0.01F), err_step_notready);
    assert_string_equal(stream->var_namelist[0], "T");
    put_steps(out, 5);
    adios_advance_step(stream, 0, DEADLINE);
    assert_at(stream, 1);
    adios_advance_step(stream, 1, 0);
    assert_at(stream, 5);
    assert_works(adios_read_close(stream));
    assert_ok(cairn_publisher_close(out));
    assert_adios(open_stream(STAGING, 0), err_file_not_found);
}

static void check_changing_steps(const char *settings, enum ADIOS_READ_METHOD method)
{
    cairn_publisher *out = publish(settings);
    int got[3] = {0};

    put_steps(out, 1);
    for (size_t size = 0; size < 4; size++) {
        assert_ok(cairn_begin_step(out, DEADLINE));
        if (size > 0)
            assert_ok(cairn_put(out, "ids", CAIRN_INT32, 1, INDEXES(size - 1), NULL, NULL,
                                (int[]){7, 8}));
        assert_ok(cairn_put_attribute(out, "ids/size", CAIRN_UINT64, 1, &size));
        assert_ok(cairn_end_step(out));
    }
    assert_ok(cairn_publisher_close(out));

    ADIOS_FILE *stream = open_stream(method, 0);

    assert_true(stream->nvars == 2 && stream->nattrs == 0);
    assert_works(adios_schedule_read(stream, NULL, "/n", 0, 1, got));
    assert_works(adios_advance_step(stream, 0, 0));
    assert_adios(adios_perform_reads(stream, 1), err_step_disappeared);
    assert_true(stream->nvars == 0 && stream->nattrs == 1);
    assert_adios(adios_inq_var(stream, "T"), err_invalid_varname);
    for (size_t size = 1; size < 4; size++) {
        assert_works(adios_advance_step(stream, 0, 0));

        ADIOS_VARINFO *ids = adios_inq_var(stream, "ids");
        void *data;

        assert_true(ids->dims[0] == size - 1 && ids->nsteps == 1 && ids->sum_nblocks == 1);
        assert_works(adios_get_attr_byid(stream, ids->attr_ids[0], &(enum ADIOS_DATATYPES){0},
                                         &(int){0}, &data));
        assert_int_equal(*(size_t *)data, size);
        assert_works(read_now(stream, NULL, "ids", 0, 1, got));
        adios_free_varinfo(ids);
        free(data);
    }
    assert_true(got[0] == 7 && got[1] == 8 && got[2] == 0);
    assert_works(adios_read_close(stream));
}

ALONE(each_step_has_its_own_variables)
{
    check_changing_steps(NULL, STAGING);
    check_changing_steps("keep=on", BP);
}

ALONE(a_streamed_file_follows_what_is_appended)
{
    cairn_publisher *out = publish("keep=on");

    assert_adios(open_stream(BP, 0), err_file_open_error);
    put_steps(out, 1);

    ADIOS_FILE *stream = open_stream(BP, 0);

    assert_adios(adios_advance_step(stream, 0, 0), err_step_notready);
    adios_release_step(stream);
    assert_at(stream, 0);
    put_steps(out, 1);
    adios_advance_step(stream, 0, 0);
    assert_at(stream, 1);
    assert_ok(cairn_publisher_close(out));
    assert_adios(adios_advance_step(stream, 0, 0.01F), err_step_notready);
    put_steps(out = publish("append=on"), 40);
    adios_advance_step(stream, 0, 0);
    assert_at(stream, 2);
    assert_int_equal(stream->last_step, 41);
    adios_advance_step(stream, 1, 0);
    assert_at(stream, 41);
    assert_ok(cairn_publisher_close(out));
    write_file(50);
    assert_adios(adios_advance_step(stream, 0, 0), err_end_of_stream);
    assert_holds(adios_errmsg(), "replaced");
    assert_works(adios_read_close(stream));
}

ALONE(a_late_reader_gets_what_was_written_once)
{
    cairn_publisher *out = publish(NULL);
    int mesh = 9;

    begin_usual_step(out);
    assert_ok(cairn_put(out, "mesh", CAIRN_INT32, 1, INDEXES(1), NULL, NULL, &mesh));
    assert_ok(cairn_end_step(out));
    put_steps(out, 1);
    assert_ok(cairn_publisher_close(out));
    assert_works(adios_read_init_method(STAGING, 0, "flow=latest"));

    ADIOS_FILE *stream = open_stream(STAGING, 0);

    assert_at(stream, 1);
    mesh = 0;
    assert_works(read_now(stream, NULL, "mesh", 0, 1, &mesh));
    assert_int_equal(mesh, 9);
    assert_works(adios_read_close(stream));
    assert_works(adios_read_finalize_method(STAGING));
}

ALONE(readers_share_steps_if_the_writer_says_so)
{
    cairn_publisher *out = publish("suggest=on-demand");
    ADIOS_FILE *workers[2];

    put_steps(out, 2);
    for (int i = 0; i < 2; i++)
        assert_at(workers[i] = open_stream(STAGING, DEADLINE), i);
    for (int i = 0; i < 2; i++)
        assert_works(adios_read_close(workers[i]));
    assert_ok(cairn_publisher_close(out));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENES_OVER_BOTH(flexpath_waits_without_a_timeout),
        SCENE(a_death_is_an_error_before_it_is_the_end),
        SCENE(a_file_outlives_its_writer),
        SCENE(timeouts_can_be_repeated),
        SCENE(each_step_has_its_own_variables),
        SCENE(a_streamed_file_follows_what_is_appended),
        SCENE(a_late_reader_gets_what_was_written_once),
        SCENE(readers_share_steps_if_the_writer_says_so),
    };

    return RUN_SCENES(tests, argc, argv);
}
