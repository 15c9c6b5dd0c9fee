/* Sources and sinks of files, pipes and the standard streams. */
#include "stones/ends/json.h"
#include "test/overlay/ends.h"
#include "test/support/disk.h"

#include <cairn/records.h>

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define TYPES "struct n { long i; }; struct note { char *text; };"
#define LINE(i) "{\"i\": " #i "}\n"
#define READ(path) "{read_json: " path ", output: n}"

static void put_numbers(const char *path, long count)
{
    FILE *file = fopen(path, "w");

    for (long i = 0; i < count; i++)
        fprintf(file, "{\"i\": %ld}\n", i);
    assert_int_equal(fclose(file), 0);
}

static void assert_same_text(const char *path, const char *other)
{
    char *wanted = strdup(text_in(other));

    assert_true(strcmp(text_in(path), wanted) == 0);
    free(wanted);
}

static void submit(cairn_stone *stone, long i)
{
    assert_ok(cairn_submit(stone, rig_type("n"), &i, CAIRN_WAIT));
}

/* Makes a standard stream one end of a pipe, and returns the other. */
static int redirect(int stream)
{
    int ends[2];

    assert_int_equal(pipe(ends), 0);
    assert_int_equal(dup2(ends[stream], stream), stream);
    close(ends[stream]);
    return ends[!stream];
}

static void send_text(int fd, const char *text)
{
    assert_int_equal(write(fd, text, strlen(text)), strlen(text));
}

static void expect_text(int fd, const char *text)
{
    char got[64] = "";

    assert_true(read(fd, got, sizeof got - 1) > 0);
    assert_string_equal(got, text);
}

static void lines_go_to_records_and_back(void)
{
    rig_open(TYPES, "window=20KiB");
    put_numbers("in", 20000);
    copy(READ("in"), "write_records: stored");
    copy("read_records: stored", "write_json: out");
    assert_same_text("out", "in");
    assert_int_equal(mode_of("out"), 0600);
    put_file("empty", "");
    copy(READ("empty"), "write_records: none");
    copy("read_records: none", "write_json: nothing");
    assert_int_equal(access("nothing", F_OK), 0);
    assert_ok(rig_close());
}

static void records_are_converted_and_keep_their_attributes(void)
{
    char *large = calloc(1, 100000), *line;

    rig_open(TYPES, NULL);
    memset(large, 'x', 99999);
    assert_true(asprintf(&line,
                         "{\"text\": \"%s\", \"$attributes\": {\"a\": 1}}\n"
                         "{\"text\": \"b\", \"$attributes\": {\"b\": \"c\"}}\n",
                         large) > 0);
    put_file("notes", line);
    copy("{read_json: notes, output: note}", "write_records: stored");
    copy("read_records: stored", "write_json: out");
    assert_same_text("out", "notes");
    put_file("numbers", LINE(1) LINE(300) LINE(2));
    copy(READ("numbers"), "write_records: old");
    assert_ok(rig_close());

    rig_open("struct n { int8_t i; int more = 7; };", NULL);

    cairn_stone *good = define("write_json: good"), *bad = define("write_json: bad");

    feed(define("{read_records: old, output: n}"), good, bad);
    await_end(good);
    await_end(bad);
    assert_file("good", "{\"i\": 1, \"more\": 7}\n{\"i\": 2, \"more\": 7}\n");
    assert_holds(text_in("bad"),
                 "{\"i\": 300, \"$attributes\": {\"cairn.error\": \"old, record 1:");
    assert_ok(rig_close());
    free(line);
    free(large);
}

static void text_as_people_save_it_is_read(void)
{
    rig_open(TYPES, NULL);
    put_file("in", "\xEF\xBB\xBF{\"i\":1}\r\n\r\n \t\n { \"i\" : 2 } \n\xEF\xBB\xBF{\"i\":3}");
    copy(READ("in"), "write_json: out");
    assert_file("out", LINE(1) LINE(2) LINE(3));
    assert_ok(cairn_node_drain(rig_node(), CAIRN_WAIT));
    put_file("wide", "\xFF\xFE{");
    copy(READ("wide"), "write_json: none");
    assert_status(rig_close(), CAIRN_INVALID);
    assert_error_holds("wide is UTF-16");
}

static void a_bad_line_is_rejected_and_reading_goes_on(void)
{
    rig_open(TYPES "struct bad { char *file; int line; char *text; };", NULL);
    put_file("in", LINE(1) "\n" LINE(1.5) LINE(2));

    cairn_stone *good = define("write_json: good"), *bad = define("write_json: bad");

    feed(define(READ("in")), good, bad);
    await_end(good);
    await_end(bad);
    assert_file("good", LINE(1) LINE(2));
    assert_file("bad", "{\"file\": \"in\", \"line\": 3, \"text\": \"{\\\"i\\\": 1.5}\", "
                       "\"$attributes\": {\"cairn.error\": \"in, line 3: field \\\"i\\\" is 1.5, "
                       "which does not fit in int64\"}}\n");
    copy("{read_json: bad, output: bad}", "write_json: again");
    assert_same_text("again", "bad");
    assert_ok(cairn_node_drain(rig_node(), CAIRN_WAIT));

    copy(READ("in"), "write_json: unwatched");
    assert_file("unwatched", LINE(1) LINE(2));
    assert_int_equal(counter(rig_node(), "events_undeliverable"), 1);
    assert_status(rig_close(), CAIRN_WRONG_TYPE);
    assert_error_holds("in, line 3");
}

static void a_line_over_the_limit_costs_only_itself(void)
{
    int fd = open("in", O_WRONLY | O_CREAT, 0600);

    rig_open(TYPES, NULL);
    send_text(fd, LINE(1));
    lseek(fd, LINE_MOST_BYTES + MIB, SEEK_CUR);
    send_text(fd, "\n" LINE(2) "?");
    close(fd);
    copy(READ("in"), "write_json: out");
    assert_file("out", LINE(1) LINE(2));
    assert_int_equal(counter(rig_node(), "events_undeliverable"), 2);
    assert_status(rig_close(), CAIRN_WRONG_TYPE);
    assert_error_holds("line 2: the line is over the limit of 64 MiB");
}

static void what_is_sure_to_fail_is_refused_early(void)
{
    static const char *const rows[][2] = {
        {READ("absent"), "test:1:13: error: cannot read absent: No such file"},
        {READ("."), "Is a directory"},
        {"read_records: here", "record file"},
        {"write_json: here", "here exists; remove it"},
        {"write_records: here", "here exists"},
        {"write_json: no/out", "No such file"},
        {"{write_json: ., existing: replace}", "Is a directory"},
        {"write_records: /dev/null", "cannot be a record file"},
    };
    cairn_stone *stone;

    rig_open(TYPES, NULL);
    put_file("here", "some text that is long enough to be no header");
    for (size_t i = 0; i < CM_COUNT(rows); i++) {
        assert_ok(try_define(rows[i][0], RIG_CHECKING, NULL));
        assert_status(try_define(rows[i][0], RIG_RUNNING, &stone), CAIRN_INVALID);
        assert_error_holds(rows[i][1]);
    }
    assert_status(try_define("write_records: '-'", RIG_CHECKING, NULL), CAIRN_INVALID);
    assert_status(try_define("read_json: here", RIG_CHECKING, NULL), CAIRN_INVALID);
    assert_left("here");
    assert_ok(rig_close());
}

static void write_one(const char *definition, rig_mode mode, long i)
{
    cairn_stone *sink;

    assert_ok(try_define(definition, mode, &sink));
    submit(sink, i);
    end_sink(sink);
}

static void a_file_is_appended_to_or_replaced_when_asked(void)
{
    struct stat info;

    rig_open(TYPES, NULL);
    put_file("out", "mine");
    write_one("{write_json: out, existing: append}", RIG_RUNNING, 1);
    assert_file("out", "mine\n" LINE(1));
    write_one("{write_json: out, existing: replace}", RIG_RUNNING, 2);
    assert_file("out", LINE(2));
    put_file("out", LINE(1) "{\"i\": 2");
    write_one("{write_json: out, existing: replace}", RIG_RESUMING, 3);
    assert_file("out", LINE(1) LINE(3));
    assert_said("7 bytes of an unfinished line", 1);

    write_one("write_records: stored", RIG_RUNNING, 1);
    write_one("{write_records: stored, existing: replace}", RIG_RUNNING, 2);
    write_one("{write_records: stored, existing: append}", RIG_RUNNING, 3);
    assert_true(stat("stored", &info) == 0 && truncate("stored", info.st_size - 3) == 0);
    write_one("write_records: stored", RIG_RESUMING, 4);
    copy("read_records: stored", "write_json: all");
    assert_file("all", LINE(2) LINE(3) LINE(4));
    assert_ok(rig_close());
}

static void events_after_the_end_are_appended(void)
{
    rig_open(TYPES, NULL);

    cairn_stone *sinks[] = {define("{write_json: out, existing: replace}"),
                            define("write_records: stored")};

    for (size_t i = 0; i < CM_COUNT(sinks); i++) {
        submit(sinks[i], 1);
        assert_ok(cairn_stone_flush(sinks[i], CAIRN_WAIT));
        submit(sinks[i], 2);
        end_sink(sinks[i]);
        submit(sinks[i], 3);
    }
    assert_ok(cairn_node_drain(rig_node(), CAIRN_WAIT));
    assert_file("out", LINE(1) LINE(2) LINE(3));
    copy("read_records: stored", "write_json: all");
    assert_same_text("all", "out");
    assert_ok(rig_close());
}

static void a_typed_line_comes_out_at_once_and_a_quiet_source_stops(void)
{
    int in = redirect(STDIN_FILENO), out = redirect(STDOUT_FILENO);

    rig_open(TYPES, NULL);

    cairn_stone *source = define(READ("'-'")), *sink = define("write_json: '-'");

    send_text(in, LINE(1));
    feed(source, sink, NULL);
    expect_text(out, LINE(1));
    send_text(in, LINE(2) "{\"i\": 3");
    expect_text(out, LINE(2));
    stop(source);
    await_end(sink);
    assert_int_equal(info_of(sink).events_in, 2);
    assert_ok(rig_close());
}

static void closed_standard_streams_are_not_mistaken_for_others(void)
{
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    rig_open(TYPES, NULL);
    copy(READ("'-'"), "write_json: '-'");
    assert_status(rig_close(), CAIRN_INVALID);
    assert_said("standard input is closed", 1);
    assert_said("standard output is closed", 1);
}

static void a_stopped_source_gives_the_lines_that_it_has_read(void)
{
    rig_open(TYPES, NULL);
    put_numbers("in", 3000);

    cairn_stone *source = define(READ("in")), *sink = define("write_json: out");

    assert_ok(cairn_stone_freeze(sink, CAIRN_WAIT));
    feed(source, sink, NULL);
    AWAIT(info_of(source).events_out > 0);
    stop(source);
    assert_int_equal(info_of(source).events_out, 1);
    assert_ok(cairn_stone_thaw(sink));
    await_end(sink);
    assert_same_text("out", "in");
    assert_ok(rig_close());
}

static void fifos_are_waited_for_and_never_hold_up_closing(void)
{
    rig_open(TYPES, NULL);
    assert_true(!mkfifo("link", 0600) && !mkfifo("quiet", 0600) && !mkfifo("unread", 0600));
    put_numbers("in", 20000);

    cairn_stone *unread = define("write_json: unread"), *last = define("write_json: out");

    feed(define(READ("in")), define("write_json: link"), NULL);
    feed(define(READ("link")), last, NULL);
    await_end(last);
    assert_same_text("out", "in");

    feed(define(READ("quiet")), unread, NULL);
    submit(unread, 1);
    AWAIT(cairn_node_drain(rig_node(), 0.001) == CAIRN_TIMED_OUT &&
          strstr(cairn_last_error(), "to write to unread, which nobody has opened"));
    cm_loop_lock(node_loop(rig_node()));
    assert_ok(cm_loop_return(node_loop(rig_node()), stone_destroy(unread)));
    AWAIT(counter(rig_node(), "events_undeliverable") == 1);
    assert_status(rig_close(), CAIRN_INVALID);
    assert_error_holds("closed while it waited for unread");
}

static void a_blocked_sink_congests_and_a_closed_pipe_breaks_it(void)
{
    int out = redirect(STDOUT_FILENO);
    long sent = 0;

    rig_open(TYPES, "window=64KiB");

    cairn_stone *sink = define("write_json: '-'"), *log = define("write_json: log");

    assert_ok(cairn_link_errors(sink, log));
    while (cairn_submit(sink, rig_type("n"), &sent, sent < 100 ? CAIRN_WAIT : 0.1) == CAIRN_OK)
        sent++;
    assert_error_holds("to write to standard output, whose reader takes no more");
    close(out);
    submit(sink, -1);
    assert_status(cairn_node_drain(rig_node(), CAIRN_WAIT), CAIRN_SYSTEM);
    assert_error_holds("cannot write standard output: Broken pipe");
    assert_int_equal(lines_in("log"), info_of(sink).events_failed);
    assert_holds(text_in("log"), "{\"i\": -1, \"$attributes\": {\"cairn.error\": \"");
    (void)rig_close();
}

static void each_event_is_written_or_rejected_when_a_file_can_grow_no_more(void)
{
    enum {
        COUNT = 20000
    };
    struct rlimit limit;
    cairn_record_reader *reader;
    uint64_t stored;

    rig_open(TYPES, NULL);
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100003, limit.rlim_max}), 0);

    cairn_stone *lines = define("write_json: out"), *records = define("write_records: stored");

    for (long i = 0; i < COUNT; i++) {
        submit(lines, i);
        submit(records, i);
    }
    assert_int_not_equal(cairn_node_drain(rig_node(), CAIRN_WAIT), CAIRN_OK);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
    assert_said("has failed: cannot write", 2);
    put_numbers("wanted", COUNT - (long)info_of(lines).events_failed);
    assert_same_text("out", "wanted");
    assert_ok(cairn_record_reader_open("stored", &reader));
    assert_ok(cairn_record_count(reader, &stored));
    assert_int_equal(stored + info_of(records).events_failed, COUNT);
    assert_int_equal(cairn_record_torn(reader), 0);
    cairn_record_reader_close(reader);
    (void)rig_close();
}

static void an_event_that_json_cannot_hold_costs_only_itself(void)
{
    const void *ring = &ring;

    rig_open(TYPES "struct ring { ring *next; };", NULL);

    cairn_stone *sink = define("write_json: out");

    submit(sink, 1);
    assert_ok(cairn_submit(sink, rig_type("ring"), &ring, CAIRN_WAIT));
    submit(sink, 2);
    assert_status(rig_close(), CAIRN_WRONG_TYPE);
    assert_error_holds("has a cycle");
    assert_file("out", LINE(1) LINE(2));
}

static void stones_share_standard_output_by_whole_lines(void)
{
    enum {
        LENGTH = 20000,
        LINES = 40
    };
    FILE *out = fdopen(redirect(STDOUT_FILENO), "r");
    static char text[LENGTH + 1], line[2 * LENGTH];
    int counts[2] = {0};

    rig_open(TYPES, NULL);

    cairn_stone *sinks[] = {define("write_json: '-'"), define("write_json: '-'")};

    for (int i = 0; i < LINES; i++) {
        const char *note = memset(text, 'a' + i % 2, LENGTH);

        assert_ok(cairn_submit(sinks[i % 2], rig_type("note"), &note, CAIRN_WAIT));
    }
    for (int i = 0; i < LINES; i++) {
        const char *letters = line + strlen("{\"text\": \"");

        assert_non_null(fgets(line, sizeof line, out));
        assert_int_equal(strspn(letters, (char[]){*letters, '\0'}), LENGTH);
        counts[*letters == 'b']++;
    }
    assert_int_equal(counts[0], counts[1]);
    assert_ok(rig_close());
    fclose(out);
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(lines_go_to_records_and_back),
        SOLO(records_are_converted_and_keep_their_attributes),
        SOLO(text_as_people_save_it_is_read),
        SOLO(a_bad_line_is_rejected_and_reading_goes_on),
        SOLO(a_line_over_the_limit_costs_only_itself),
        SOLO(what_is_sure_to_fail_is_refused_early),
        SOLO(a_file_is_appended_to_or_replaced_when_asked),
        SOLO(events_after_the_end_are_appended),
        SOLO(a_typed_line_comes_out_at_once_and_a_quiet_source_stops),
        SOLO(closed_standard_streams_are_not_mistaken_for_others),
        SOLO(a_stopped_source_gives_the_lines_that_it_has_read),
        SOLO(fifos_are_waited_for_and_never_hold_up_closing),
        SOLO(a_blocked_sink_congests_and_a_closed_pipe_breaks_it),
        SOLO(each_event_is_written_or_rejected_when_a_file_can_grow_no_more),
        SOLO(an_event_that_json_cannot_hold_costs_only_itself),
        SOLO(stones_share_standard_output_by_whole_lines),
    };

    return run_solos(tests, CM_COUNT(tests), argc > 1 ? argv[1] : NULL);
}
