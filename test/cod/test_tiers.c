/* The machine's C compiler taking over from TinyCC. */
#include "test/cod/rows.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Each call is some milliseconds of work. */
static const char busy[] = "static long calls; static atom kept; param int step = 1; long s;"
                           "for (int i = 0; i < 500000; i++) s += i % input.id;"
                           "kept.x[kept.n++] = step; calls++;"
                           "return s > 0 && sum(kept.x) == calls * step ? calls : 0;";

/* A compiler that adds a byte to the file `runs`, and then does as `script` says. */
static void write_compiler(const char *script)
{
    char text[256];

    snprintf(text, sizeof text, "#!/bin/sh\necho >>runs\n%s\n", script);
    write_file("compiler", text);
    assert_int_equal(chmod("compiler", 0700), 0);
}

static off_t compiler_runs(void)
{
    struct stat found;

    return stat("runs", &found) == 0 ? found.st_size : 0;
}

static cairn_snippet *compile_with(const char *source, const char *settings)
{
    cairn_snippet_spec spec = spec_of(source);
    cairn_snippet *snippet;

    spec.settings = settings;
    assert_ok(cairn_snippet_compile(&spec, &snippet));
    return snippet;
}

/* Calls a busy snippet, and says whether its detail then holds the words; "" is for none at all. */
static bool comes_to(cairn_snippet *snippet, const char *words)
{
    int64_t value = call(snippet).value;
    cairn_snippet_info info = info_of(snippet);

    assert_int_equal(value, info.calls);
    assert_int_equal(info.optimised, !info.detail[0]);
    return *words ? strstr(info.detail, words) != NULL : info.optimised;
}

static size_t count_files(const char *pattern)
{
    glob_t found;
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;

    globfree(&found);
    return count;
}

static const char *in_cache(const char *name)
{
    static char path[64];

    snprintf(path, sizeof path, "cairn-snippets-%u%s", geteuid(), name);
    return path;
}

static void a_hot_snippet_is_swapped_in_with_its_state(void)
{
    cairn_snippet *snippet = compile_with(busy, NULL);

    assert_string_equal(info_of(snippet).detail, "it has not run for long enough");
    assert_ok(cairn_snippet_set(snippet, "step", "3"));
    AWAIT(comes_to(snippet, ""));
    assert_true(comes_to(snippet, ""));
    cairn_snippet_free(snippet);
}

static void many_short_calls_make_a_snippet_hot(void)
{
    cairn_snippet *snippet = compile_with("static long n; return ++n;", NULL);

    for (int i = 0; i < 2000000 && !comes_to(snippet, "being compiled"); i++)
        continue;
    assert_string_not_equal(info_of(snippet).detail, "it has not run for long enough");
    AWAIT(comes_to(snippet, ""));
    cairn_snippet_free(snippet);
}

static void the_compiler_is_not_run_unless_it_is_wanted(void)
{
    write_compiler("exit 1");

    cairn_snippet *off = compile_with(busy, "optimise=off compiler=./compiler");
    cairn_snippet *cold = compile_with("static long n; return ++n;", "compiler=./compiler");

    for (int i = 0; i < 50; i++)
        assert_true(comes_to(off, "optimise is off") && comes_to(cold, "not run for long enough"));
    assert_int_equal(compiler_runs() + count_files(in_cache("")), 0);
    cairn_snippet_free(off);
    cairn_snippet_free(cold);
}

static void want_the_compiler(const cairn_group *group, const void *arg)
{
    (void)arg;
    job_barrier(group);

    cairn_snippet *snippet = compile_with(
        busy, group->rank % 2 ? "compiler=./compiler" : "compiler=./compiler optimise=now");

    AWAIT(comes_to(snippet, ""));
    cairn_snippet_free(snippet);
}

static void the_compiler_runs_once_for_many_ranks(SCENE_STATE)
{
    write_compiler("exec cc \"$@\"");
    job_run(6, want_the_compiler, NULL);
    job_run(1, want_the_compiler, NULL);
    assert_int_equal(compiler_runs(), 1);
}

static void expect_first_tier(const char *compiler, const char *why)
{
    for (int waits = 0; waits < 2; waits++) {
        char settings[64];

        snprintf(settings, sizeof settings, "compiler=%s optimise=%s", compiler,
                 waits ? "now" : "hot");

        cairn_snippet *snippet = compile_with(busy, settings);

        AWAIT(comes_to(snippet, why));
        for (int i = 0; i < 10; i++)
            assert_true(comes_to(snippet, why));
        cairn_snippet_free(snippet);
    }
}

static void without_a_good_compiler_a_snippet_stays_with_tinycc(void)
{
    expect_first_tier("./missing", "cannot run the compiler './missing'");
    write_compiler("echo 'out of licences' >&2; exit 1");
    expect_first_tier("./compiler", "the compiler './compiler' failed: out of licences");
    assert_int_equal(compiler_runs(), 2);
    write_compiler("exit 0");
    expect_first_tier("./compiler", "the compiler './compiler' failed");
    write_compiler("while [ \"$1\" != -o ]; do shift; done; echo junk >\"$2\"");
    expect_first_tier("./compiler", "cannot be loaded");
    assert_said("", 0);
}

static void a_cache_that_others_could_write_to_is_not_used(void)
{
    write_compiler("exec cc \"$@\"");
    assert_int_equal(mkdir(in_cache(""), 0700) || chmod(in_cache(""), 0770), 0);
    expect_first_tier("./compiler", "is not a directory of this user's alone");
    assert_int_equal(rmdir(in_cache("")) || mkdir("other", 0700) || symlink("other", in_cache("")),
                     0);
    expect_first_tier("./compiler", "is not a directory of this user's alone");
    setenv("TMPDIR", "/dev/null", 1);
    expect_first_tier("./compiler", "cannot make /dev/null/");
    assert_int_equal(compiler_runs(), 0);
}

static void age_the_cache(time_t seconds)
{
    struct timespec then[] = {{.tv_sec = time(NULL) - seconds}, {.tv_sec = time(NULL) - seconds}};
    glob_t found;

    assert_int_equal(glob(in_cache("/*"), 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        assert_int_equal(utimensat(AT_FDCWD, found.gl_pathv[i], then, 0), 0);
    globfree(&found);
}

static void what_has_not_been_used_for_an_hour_goes(void)
{
    cairn_snippet *first = compile("return 1;", OPTIMISED);
    struct stat found;

    assert_true(stat(in_cache(""), &found) == 0 && (found.st_mode & 0777) == 0700);
    age_the_cache(3500);
    cairn_snippet_free(compile("return 2;", OPTIMISED));
    assert_int_equal(count_files(in_cache("/*.so")), 2);
    age_the_cache(3700);
    cairn_snippet_free(compile("return 2;", OPTIMISED));
    cairn_snippet_free(compile("return 3;", OPTIMISED));
    assert_int_equal(count_files(in_cache("/*.so")), 2);
    assert_int_equal(call(first).value, 1);
    cairn_snippet_free(first);
}

static void a_host_may_ignore_its_children(void)
{
    signal(SIGCHLD, SIG_IGN);
    cairn_snippet_free(compile("return 1;", OPTIMISED));
    write_compiler("exit 1");
    expect_first_tier("./compiler", "the compiler './compiler' failed");
}

/* The compiler is running, and waits for the file `go`. */
static cairn_snippet *start_compiling(void)
{
    write_compiler("while [ ! -e go ] && [ -e compiler ]; do sleep 0.01; done; exec cc \"$@\"");

    cairn_snippet *snippet = compile_with(busy, "compiler=./compiler");

    AWAIT(comes_to(snippet, "it is being compiled") && compiler_runs() == 1);
    return snippet;
}

static void a_snippet_may_be_freed_while_it_is_compiled(void)
{
    size_t threads;

    cairn_snippet_free(start_compiling());
    threads = count_files("/proc/self/task/*");
    write_file("go", "");
    AWAIT(count_files("/proc/self/task/*") < threads);
    assert_int_equal(count_files(in_cache("/*.so")), 1);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

/* ThreadSanitizer lets no child of a process with threads start one. */
#ifdef __SANITIZE_THREAD__
#define CHILD_HAS_THREADS false
#else
#define CHILD_HAS_THREADS true
#endif

static void a_host_may_fork_while_a_snippet_is_compiled(void)
{
    cairn_snippet *snippet = start_compiling();
    pid_t child = fork();
    int status;

    if (child == 0) {
        assert_string_equal(info_of(snippet).detail, "it has not run for long enough");
        write_file("go", "");
        AWAIT(!CHILD_HAS_THREADS || comes_to(snippet, ""));
        cairn_snippet_free(snippet);
        _exit(0);
    }
    assert_true(waitpid(child, &status, 0) == child && status == 0);
    AWAIT(comes_to(snippet, ""));
    assert_int_equal(compiler_runs(), 1);
    cairn_snippet_free(snippet);
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(a_hot_snippet_is_swapped_in_with_its_state),
        SOLO(many_short_calls_make_a_snippet_hot),
        SOLO(the_compiler_is_not_run_unless_it_is_wanted),
        SOLO(without_a_good_compiler_a_snippet_stays_with_tinycc),
        SOLO(a_cache_that_others_could_write_to_is_not_used),
        SOLO(what_has_not_been_used_for_an_hour_goes),
        SOLO(a_host_may_ignore_its_children),
        SOLO(a_snippet_may_be_freed_while_it_is_compiled),
        SOLO(a_host_may_fork_while_a_snippet_is_compiled),
    };
    const struct CMUnitTest scenes[] = {SCENE(the_compiler_runs_once_for_many_ranks)};

    return run_solos(tests, CM_COUNT(tests), argc > 1 ? argv[1] : NULL) +
           RUN_SCENES(scenes, argc, argv);
}
