#include "test/tools/support.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

char *out, *err;

static char build[PATH_MAX], scratch[PATH_MAX];
static json_t *parsed;

static void forget_output(void)
{
    free(out);
    free(err);
    json_decref(parsed);
    out = err = NULL;
    parsed = NULL;
}

int enter_scratch(void **state UNUSED)
{
    const char *temporary = getenv("TMPDIR");

    setenv("CAIRN_INTERFACE", "lo", 1);
    snprintf(scratch, sizeof scratch, "%s/cairn-XXXXXX", temporary ? temporary : "/tmp");
    return !getcwd(build, sizeof build) || !mkdtemp(scratch) || chdir(scratch);
}

static int remove_entry(const char *path, const struct stat *file UNUSED, int type UNUSED,
                        struct FTW *place UNUSED)
{
    return remove(path);
}

int leave_scratch(void **state UNUSED)
{
    forget_output();
    return chdir(build) || nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void assert_ok(cairn_status status)
{
    if (status != CAIRN_OK)
        fail_msg("%s", cairn_last_error());
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in: %s", part, text);
}

void write_file(const char *path, const char *text, size_t size)
{
    FILE *file = fopen(path, "w");

    assert_non_null(file);
    assert_int_equal(fwrite(text, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

char *read_output(const char *path)
{
    FILE *file = fopen(path, "r");
    char *text = NULL;
    size_t capacity = 0;
    ssize_t length = file ? getdelim(&text, &capacity, '\0', file) : -1;

    if (file)
        fclose(file);
    for (ssize_t i = 0; i < length; i++)
        if (((unsigned char)text[i] < ' ' && text[i] != '\n') || text[i] == '\x7F')
            fail_msg("byte %zd of %s is the control character %d", i, path, text[i]);
    if (length >= 0)
        return text;
    free(text);
    return strdup("");
}

const char *cairn_program(void)
{
    static char program[PATH_MAX + 8];

    snprintf(program, sizeof program, "%s/cairn", build);
    return program;
}

void run_cairn(int status, const char *stdout_path, const char **arguments)
{
    posix_spawn_file_actions_t files;
    pid_t child;
    int ending;

    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, 1, stdout_path, O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&files, 2, "stderr", O_WRONLY | O_CREAT, 0600);
    assert_int_equal(
        posix_spawn(&child, cairn_program(), &files, NULL, (char **)arguments, environ), 0);
    posix_spawn_file_actions_destroy(&files);
    assert_int_equal(waitpid(child, &ending, 0), child);

    forget_output();
    out = read_output("stdout");
    err = read_output("stderr");
    unlink("stdout");
    unlink("stderr");
    if (!WIFEXITED(ending) || WEXITSTATUS(ending) != status || strstr(err, "Sanitizer") ||
        strstr(err, "runtime error"))
        fail_msg("wanted exit status %d, got wait status %#x and:\n%s%s", status, ending, out, err);
}

json_t *out_json(void)
{
    json_error_t error;

    if (!parsed && !(parsed = json_loads(out, JSON_REJECT_DUPLICATES, &error)))
        fail_msg("%s in: %s", error.text, out);
    return parsed;
}

json_t *out_at(const char *path)
{
    json_t *value = out_json();

    while (*path) {
        size_t length = strcspn(path, "/");

        value = json_is_array(value) ? json_array_get(value, strtoul(path, NULL, 10))
                                     : json_object_getn(value, path, length);
        path += length + (path[length] == '/');
    }
    return value;
}

void assert_json(const char *path, const char *expected)
{
    char text[4096];

    snprintf(text, sizeof text, "%s", expected);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_t *wanted = json_loads(text, JSON_DECODE_ANY, NULL);

    if (!json_equal(out_at(path), wanted))
        fail_msg("\"%s\" is not %s in: %s", path, text, out);
    json_decref(wanted);
}

cairn_publisher *publish_steps(const char *name, const char *settings, int steps)
{
    cairn_publisher *publisher;

    assert_ok(cairn_publish(name, NULL, settings, &publisher));
    for (int32_t n = 0; n < steps; n++) {
        assert_ok(cairn_begin_step(publisher, CAIRN_WAIT));
        assert_ok(cairn_put_value(publisher, "n", CAIRN_INT32, &n));
        assert_ok(cairn_put(publisher, "a", CAIRN_INT32, 1, (size_t[]){3}, NULL, NULL,
                            (int32_t[]){n, n + 1, n + 2}));
        assert_ok(cairn_end_step(publisher));
    }
    return publisher;
}

int read_steps(cairn_subscriber *in)
{
    cairn_status status;
    int steps = 0;

    while ((status = cairn_next_step(in, 60)) == CAIRN_OK)
        steps++;
    assert_int_equal(status, CAIRN_END);
    assert_ok(cairn_subscriber_close(in));
    return steps;
}

void leave_unread_log(const char *name, int steps)
{
    assert_ok(cairn_publisher_close(publish_steps(name, NULL, steps)));
}

void leave_read_log(const char *name, int steps)
{
    cairn_subscriber *in;

    leave_unread_log(name, steps);
    assert_ok(cairn_subscribe(name, NULL, NULL, &in));
    assert_int_equal(read_steps(in), steps);
}

void leave_crash(const char *name, int steps)
{
    pid_t child = fork();
    int ending;

    if (child == 0) {
        /* A failed assertion must end the child, and not go on to the next test in it. */
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        publish_steps(name, "budget=1", steps);
        raise(SIGKILL);
    }
    assert_int_equal(waitpid(child, &ending, 0), child);
    assert_true(WIFSIGNALED(ending) && WTERMSIG(ending) == SIGKILL);
}
