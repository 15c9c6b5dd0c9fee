/* ADIOS 1's write calls: what each method and mode does to files and streams, and what is refused.
 */
#include "test/adios1/support.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

static int64_t declare(const char *method, const char *parameters)
{
    int64_t group;

    assert_works(adios_init_noxml(0));
    assert_works(adios_declare_group(&group, "heat", "", adios_stat_default));
    assert_works(adios_select_method(group, method, parameters, ""));
    assert_works(adios_define_var(group, "n", "/", adios_integer, "", "", ""));
    assert_works(adios_define_var(group, "row", "", adios_integer, "", "", ""));
    assert_works(adios_define_var(group, "T", "", adios_double, "2,6", "4,6", "row,0"));
    return group;
}

static void write_run(const char *first_mode, int first, int end)
{
    declare("MPI", "");
    for (int step = first; step < end; step++)
        write_adios_step(NAME, step == first ? first_mode : "a", step);
    assert_works(adios_finalize(0));
}

static void assert_stream_has(ADIOS_FILE *stream, int steps)
{
    for (int step = 0; step < steps; step++) {
        assert_at(stream, step);
        adios_advance_step(stream, 0, -1);
    }
    assert_int_equal(adios_errno, err_end_of_stream);
    assert_works(adios_read_close(stream));
}

static void assert_file_has(int steps)
{
    assert_stream_has(open_stream(ADIOS_READ_METHOD_BP, 0), steps);
}

ALONE(a_file_keeps_its_steps_through_reading_and_appending)
{
    write_run("w", 0, 2);
    assert_file_has(2);
    assert_file_has(2);
    write_run("a", 2, 5);
    assert_file_has(5);
}

ALONE(mode_w_replaces_a_file_once_its_first_step_is_whole)
{
    int64_t file;

    write_run("w", 0, 3);
    declare("POSIX", "");
    assert_works(adios_open(&file, "heat", NAME, "w", 0));
    assert_adios(adios_finalize(0), err_write_error);
    assert_holds(adios_errmsg(), "has had no adios_close");
    assert_file_has(3);
    write_run("w", 0, 1);
    assert_file_has(1);
}

static void die_in_a_new_file(const cairn_group *group, const void *arg)
{
    int64_t file;

    (void)group, (void)arg;
    declare("MPI", "");
    assert_works(adios_open(&file, "heat", NAME, "w", 0));
    cue("opened");
    pause();
}

static void write_three_steps(const cairn_group *group, const void *arg)
{
    (void)group, (void)arg;
    declare("MPI", "");
    for (int step = 0; step < 3; step++)
        write_adios_step(NAME, step ? "a" : "w", step);
    exit(0); // NOLINT(concurrency-mt-unsafe): it is what such programs do
}

static void find_three_steps(void)
{
    assert_file_has(3);
}

static void append_two_steps(void)
{
    write_run("a", 3, 5);
    assert_file_has(5);
}

static void a_program_need_not_finalize(SCENE_STATE)
{
    job_run(1, write_three_steps, NULL);
    run_alone(find_three_steps);
}

/* A simulation that dies as it starts to rewrite its checkpoint must be able to restart. */
static void a_writer_killed_in_its_first_step_leaves_the_earlier_file(SCENE_STATE)
{
    job_run(1, write_three_steps, NULL);

    job *writer = job_start(1, die_in_a_new_file, NULL);

    await_cue("opened");
    job_kill(writer, EVERY_RANK);
    job_finish(writer);
    run_alone(find_three_steps);
    run_alone(append_two_steps);
}

ALONE(a_bp_file_is_never_changed)
{
    struct stat before, after;
    int64_t file;

    assert_int_equal(mkdir("bp5.bp", S_IRWXU) + mkdir("bp5.bp/md.idx", S_IRWXU), 0);
    assert_null(adios_read_open_file("bp5.bp", ADIOS_READ_METHOD_BP, 0));
    assert_holds(adios_errmsg(), "is a BP file");
    write_bp_file();
    assert_int_equal(stat(NAME, &before), 0);
    declare("MPI", "");
    for (const char *mode = "a\0u\0r\0"; *mode; mode += 2) {
        assert_adios(adios_open(&file, "heat", NAME, mode, 0), err_file_open_error);
        assert_holds(adios_errmsg(), "is a BP file");
    }
    write_adios_step(NAME, "w", 0);
    assert_works(adios_finalize(0));
    assert_int_equal(stat(NAME, &after), 0);
    assert_memory_equal(&after.st_mtim, &before.st_mtim, sizeof after.st_mtim);
    assert_file_has(1);
}

ALONE(mode_r_reads_the_last_step_back)
{
    double rows[2][COLUMNS];
    int64_t file;
    int step;

    declare("MPI", "");
    assert_adios(adios_open(&file, "heat", NAME, "r", 0), err_file_not_found);
    write_adios_step(NAME, "w", 0);
    write_adios_step(NAME, "a", 1);
    assert_works(adios_open(&file, "heat", NAME, "r", 0));
    assert_works(adios_read(file, "/n", &step, sizeof step));
    assert_adios(adios_read(file, "T", rows, sizeof rows - 1), err_buffer_overflow);
    assert_works(adios_read(file, "T", rows, sizeof rows));
    assert_true(step == 1 && rows[1][5] == cell_of(1, 1, 5));
    assert_adios(adios_write(file, "T", rows), err_invalid_file_mode);
    assert_works(adios_close(file));
    assert_works(adios_finalize(0));
}

static int first_number_in(const char *name, int steps)
{
    ADIOS_FILE *file = adios_read_open_file(name, ADIOS_READ_METHOD_BP, 0);
    int number;

    assert_non_null(file);
    assert_int_equal(file->last_step, steps - 1);
    assert_works(read_now(file, NULL, "/n", 0, 1, &number));
    assert_works(adios_read_close(file));
    return number;
}

/* mv moves into whatever leads to a directory. */
static int move_like_mv(const char *from, const char *to)
{
    char inside[PATH_MAX];

    snprintf(inside, sizeof inside, "%s/%s", to, from);
    return rename(from, access(to, F_OK) == 0 ? inside : to);
}

static void rotate_checkpoints(int (*move)(const char *, const char *))
{
    declare("MPI", "");
    for (int i = 0; i < 4; i++) {
        assert_int_equal(access("now.bp", R_OK) == 0, i > 0);
        write_adios_step("new.bp", "w", i);
        assert_int_equal(move("now.bp", "old.bp") == 0, i > 0);
        assert_int_equal(move("new.bp", "now.bp"), 0);
        assert_int_equal(first_number_in("now.bp", 1), i);
        assert_true(i == 0 || first_number_in("old.bp", 1) == i - 1);
    }
    assert_works(adios_finalize(0));
    assert_true(access("new.bp.cairnlog", F_OK) != 0 && unlink("now.bp") + unlink("old.bp") == 0);
    assert_int_equal(first_number_in("now.bp", 1), 3);
    assert_int_equal(first_number_in("old.bp", 1), 2);
}

ALONE(checkpoints_are_tested_for_and_rotated_by_their_names)
{
    rotate_checkpoints(rename);
}

ALONE(checkpoints_are_rotated_by_mv)
{
    rotate_checkpoints(move_like_mv);
}

ALONE(a_file_that_mv_replaces_while_it_is_held_goes_on_from_the_new_one)
{
    declare("MPI", "");
    write_adios_step(NAME, "a", 1);
    write_adios_step("new.bp", "w", 2);
    assert_int_equal(move_like_mv("new.bp", NAME), 0);
    write_adios_step(NAME, "a", 3);
    assert_works(adios_finalize(0));
    assert_int_equal(first_number_in(NAME, 2), 2);
}

ALONE(a_file_that_is_moved_while_it_is_held_starts_afresh)
{
    declare("MPI", "");
    write_adios_step(NAME, "a", 1);
    assert_int_equal(rename(NAME, "first.bp"), 0);
    write_adios_step(NAME, "a", 2);
    write_adios_step(NAME, "a", 3);
    assert_int_equal(rename(NAME ".cairnlog", "second.bp.cairnlog"), 0);
    write_adios_step(NAME, "a", 4);
    write_adios_step("first.bp", "a", 5);
    assert_works(adios_finalize(0));
    assert_int_equal(first_number_in("first.bp", 2), 1);
    assert_int_equal(first_number_in("second.bp", 2), 2);
    assert_int_equal(first_number_in(NAME, 1), 4);
}

static int open_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;

    while (folder && readdir(folder))
        count++;
    assert_true(folder && closedir(folder) == 0);
    return count;
}

ALONE(a_file_for_each_step_holds_no_more_descriptors)
{
    char name[32];
    int early = 0, step;

    declare("MPI", "");
    for (int i = 0; i < 30; i++) {
        snprintf(name, sizeof name, "step%d.bp", i);
        write_adios_step(name, "w", i);
        early = i == 2 ? open_descriptors() : early;
    }
    assert_in_range(open_descriptors(), 1, early + 2);

    ADIOS_FILE *file = adios_read_open_file("step7.bp", ADIOS_READ_METHOD_BP, 0);

    assert_works(read_now(file, NULL, "/n", 0, 1, &step));
    assert_int_equal(step, 7);
    assert_works(adios_read_close(file));
    assert_works(adios_finalize(0));
}

enum {
    STREAMED = 20
};

/* Staging methods take "w" in every step. */
static void stream_steps(const cairn_group *group, const void *method)
{
    (void)group;
    declare(method, "QUEUE_SIZE=2; verbose=2");
    for (int step = 0; step < STREAMED; step++) {
        write_adios_step(NAME, "w", step);
        cue("written");
        await_cue("opened");
    }
    assert_works(adios_finalize(0));
}

static void read_behind_the_queue(void)
{
    ADIOS_FILE *stream = open_stream(ADIOS_READ_METHOD_FLEXPATH, -1);

    cue("opened");
    await_cues("written", 2);
    usleep(100000);
    assert_in_range(cue_count("written"), 2, 3);
    assert_stream_has(stream, STREAMED);
}

static void read_the_stream(void)
{
    assert_stream_has(open_stream(ADIOS_READ_METHOD_DIMES, -1), STREAMED);
}

static void staging_methods_stream_within_their_queue(SCENE_STATE)
{
    static const char *const methods[] = {"FLEXPATH", "dataspaces", "DIMES", "ICEE"};

    for (int i = 0; i < 4; i++) {
        job *writer = job_start(1, stream_steps, methods[i]);

        run_alone(i == 0 ? read_behind_the_queue : read_the_stream);
        job_finish(writer);
    }
}

ALONE(attributes_are_listed_as_they_were_defined)
{
    int64_t group = declare("MPI", "");
    enum ADIOS_DATATYPES type;
    int size;
    void *data;

    assert_works(adios_define_attribute(group, "z", "", adios_short, "-7", NULL));
    assert_works(adios_define_attribute(group, "step", "T", adios_unknown, NULL, "/n"));
    assert_works(adios_define_attribute_byvalue(group, "a", "", adios_real, 2, (float[]){1, 2}));
    assert_adios(adios_define_attribute(group, "b", "", adios_byte, "128", NULL),
                 err_invalid_value_attr);
    assert_adios(adios_define_attribute(group, "b", "", adios_double, "1,5", NULL),
                 err_invalid_value_attr);
    write_adios_step(NAME, "w", 9);
    assert_works(adios_finalize(0));

    ADIOS_FILE *file = open_file();

    assert_int_equal(file->nattrs, 3);
    assert_string_equal(file->attr_namelist[0], "z");
    assert_string_equal(file->attr_namelist[1], "T/step");
    assert_string_equal(file->attr_namelist[2], "a");
    assert_works(adios_get_attr(file, "T/step", &type, &size, &data));
    assert_true(type == adios_integer && size == 4 && *(int *)data == 9);
    free(data);
    assert_works(adios_read_close(file));
}

ALONE(mistakes_are_named_and_the_step_goes_on)
{
    int64_t group = declare("MPI", ""), file;
    double rows[2][COLUMNS] = {0};

    assert_adios(adios_select_method(group, "MPIO", "", ""), err_invalid_write_method);
    assert_adios(adios_select_method(group, "ICEE", "QUEUE_SIZE=x", ""), err_invalid_argument);
    assert_adios(adios_define_var(group, "U", "", adios_real, "nx", "", ""), err_invalid_dimension);
    assert_adios(adios_define_var_mesh(group, "T", "mesh"), err_operation_not_supported);
    assert_holds(adios_errmsg(), "adios_define_var_mesh");
    assert_adios(adios_open(&file, "cold", NAME, "w", 0), err_invalid_group);
    assert_adios(adios_open(&file, "heat", NAME, "wb", 0), err_invalid_file_mode);
    assert_adios(adios_open(&file, "heat", "no/folder.bp", "w", 0), err_file_open_error);
    write_adios_step(NAME, "w", 0);

    assert_works(adios_open(&file, "heat", NAME, "a", 0));
    assert_adios(adios_write(file, "t", rows), err_invalid_varname);
    assert_adios(adios_write(file, "T", rows), err_invalid_var_as_dimension);
    assert_holds(adios_errmsg(), "\"row\"");
    assert_works(adios_write(file, "row", &(int){-1}));
    assert_adios(adios_write(file, "T", rows), err_invalid_dimension);
    assert_works(adios_write(file, "row", &(int){3}));
    assert_adios(adios_write(file, "T", rows), err_invalid_data);
    assert_adios(adios_free_group(group), err_invalid_group);
    assert_works(adios_close(file));
    assert_adios(adios_close(file), err_invalid_file_pointer);
    assert_works(adios_finalize(0));

    ADIOS_FILE *stream = open_stream(ADIOS_READ_METHOD_BP, 0);

    assert_at(stream, 0);
    assert_works(adios_advance_step(stream, 0, 0));
    assert_true(stream->nvars == 1 && strcmp(stream->var_namelist[0], "row") == 0);
    assert_works(adios_read_close(stream));
}

ALONE(the_method_null_writes_nothing)
{
    declare("NULL", "");
    write_adios_step(NAME, "w", 0);
    assert_works(adios_finalize(0));
    assert_null(adios_read_open_file(NAME, ADIOS_READ_METHOD_BP, 0));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENE(a_file_keeps_its_steps_through_reading_and_appending),
        SCENE(mode_w_replaces_a_file_once_its_first_step_is_whole),
        SCENE(a_program_need_not_finalize),
        SCENE(a_writer_killed_in_its_first_step_leaves_the_earlier_file),
        SCENE(a_bp_file_is_never_changed),
        SCENE(mode_r_reads_the_last_step_back),
        SCENE(checkpoints_are_tested_for_and_rotated_by_their_names),
        SCENE(checkpoints_are_rotated_by_mv),
        SCENE(a_file_that_mv_replaces_while_it_is_held_goes_on_from_the_new_one),
        SCENE(a_file_that_is_moved_while_it_is_held_starts_afresh),
        SCENE(a_file_for_each_step_holds_no_more_descriptors),
        SCENE(staging_methods_stream_within_their_queue),
        SCENE(attributes_are_listed_as_they_were_defined),
        SCENE(mistakes_are_named_and_the_step_goes_on),
        SCENE(the_method_null_writes_nothing),
    };

    return RUN_SCENES(tests, argc, argv);
}
