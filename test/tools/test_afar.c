/* The commands, with cairn:// names. */
#include "test/tools/jobs.h"

#include <sys/stat.h>
#include <unistd.h>

#define FILTER "  pick: {filter: 'param int step = 1; return input.n % step == 0;', node: b}\n"
#define SINK "  out: {write_json: " OUTPUT ", node: c}\n"
#define LINKS "links: [in -> pick -> out]\n"
#define HEAD                                                                                       \
    "types: struct item { int n; };\n"                                                             \
    "nodes: [a, b, c]\n"                                                                           \
    "stones:\n"                                                                                    \
    "  in: {read_json: '-', output: item, node: a}\n"

static char port[8];

static job *await_port(job *gateway)
{
    static const char words[] = " listening on port ";

    AWAIT(has_text(gateway->out, words));
    assert_int_equal(sscanf(strstr(text_in(gateway->out), words) + strlen(words), "%7s", port), 1);
    return gateway;
}

/* The text lasts for a few calls. */
static const char *far(const char *name)
{
    static char urls[4][96];
    static size_t used;
    char *url = urls[used++ % 4];

    snprintf(url, sizeof *urls, "cairn://127.0.0.1:%s/%s", port, name);
    return url;
}

static void use_key(const char *file)
{
    setenv("CAIRN_KEY", file, true);
}

static void make_keys(const char *name)
{
    CAIRN(0, "key", "create", "reader.key", name);
    CAIRN(0, "key", "create", "deployer.key", name, "--deploy");
    use_key("reader.key");
}

static job *serve(const char *name)
{
    make_keys(name);
    return await_port(START("gateway", "--port=0", name));
}

static void stop(job *gateway)
{
    kill(gateway->pid, SIGTERM);
    finish(gateway, 0);
}

static void assert_refusal(const char *words)
{
    assert_contains(err, words);
    assert_null(strstr(err, "cairn1"));
}

/* Channels */

static void a_channel_is_listed_watched_and_dumped(void **state UNUSED)
{
    job *gateway = serve("heat");
    char here[4096];

    assert_non_null(getcwd(here, sizeof here));
    for (const char *const *command = (const char *[]){"ls", "top", "dump", NULL}; *command;
         command++) {
        CAIRN(1, *command, far("heat"));
        assert_refusal("there is no channel \"cairn://127.0.0.1:");
        assert_null(strstr(err, here));
        CAIRN(1, *command, far("wind"));
        assert_refusal("may not read a channel \"wind\"");
    }

    cairn_publisher *publisher = publish_steps("heat", NULL, 3);

    CAIRN(0, "ls", "--json", far("heat"));
    assert_json("0/state", "'live'");
    assert_json("0/end_step", "3");
    CAIRN(0, "top", "--json", far("heat"));
    assert_json("step", "3");
    CAIRN(0, "dump", far("heat"), "--step=2", "--var=a");
    assert_contains(out, "[2, 3, 4]");
    CAIRN(1, "graph", far("heat"));
    assert_refusal("as a channel, not an overlay");
    CAIRN(1, "evict", far("heat"), "1");
    assert_refusal("no key can evict");
    assert_ok(cairn_publisher_close(publisher));
    CAIRN(1, "clean", "--force", far("heat"));
    assert_refusal("no key can clean");
    CAIRN(0, "ls", far("heat"));
    assert_contains(out, " unread ");
    stop(gateway);
    CAIRN(1, "ls", far("heat"));
    assert_refusal("refused");
    unsetenv("CAIRN_KEY");
    CAIRN(1, "top", far("heat"));
    assert_refusal("needs a key");
}

static void a_channel_is_recorded_and_replayed(void **state UNUSED)
{
    job *gateway = serve("heat");

    leave_unread_log("heat", 4);
    CAIRN(0, "replay", far("heat"), "again");
    assert_string_equal(out, "again: steps 0 to 3\n");
    CAIRN(0, "record", far("heat"), "monday");
    assert_string_equal(out, "monday: steps 0 to 3\n");
    CAIRN(0, "dump", "monday", "--step=3", "--var=a");
    assert_contains(out, "[3, 4, 5]");
    CAIRN(2, "replay", "monday", far("heat"));
    assert_refusal("a key only reads");
    CAIRN(1, "check", far("heat.yaml"));
    assert_refusal("is at another site");
    CAIRN(2, "run", far("heat"));
    assert_refusal("is at another site");
    stop(gateway);
}

static void derivations_are_read_at_the_callers_site(void **state UNUSED)
{
    cairn_publisher *publisher = publish_steps("heat", NULL, 2);
    job *gateway = serve("heat");

    assert_int_equal(mkdir("here", 0700) || chdir("here"), 0);
    WRITE("half.cod",
          "for (int i = 0; i < input.count; i++) output.data[i] = input.data[i] / 2.0;");
    WRITE("more.yaml", "derivations:\n  real: {from: a, kind: float}\n");
    use_key("../reader.key");
    CAIRN(1, "deploy", far("heat"), "--derivations", "more.yaml");
    assert_refusal("cairn key create FILE NAME --deploy");
    use_key("../deployer.key");
    CAIRN(0, "deploy", far("heat"), "--derivations", "more.yaml");
    CAIRN(0, "deploy", far("heat"), "--derive=half", "--from=a", "--kind=float",
          "--snippet=half.cod");
    CAIRN(1, "deploy", far("heat"), "--derive=b");
    assert_refusal("has no array \"b\"");
    CAIRN(0, "dump", far("heat"), "--step=1");
    assert_contains(out, "[0.5, 1, 1.5]");
    assert_contains(out, "  real: ");
    assert_int_equal(chdir(".."), 0);
    stop(gateway);
    assert_ok(cairn_publisher_close(publisher));
}

/* Overlays */

static void watch_and_change(job *run)
{
    WRITE("here.cod", "param int rest = 1; return input.n % 3 == rest;");
    feed_filter(run, 1, 1);
    CAIRN(0, "top", "--json", far(CHAIN));
    assert_string_equal(json_string_value(out_at("name")), far(CHAIN));
    assert_json("stones/1/events_in", "1");
    assert_null(strstr(out, "cairn1"));
    CAIRN(0, "graph", far(CHAIN));
    assert_contains(out, "\"in\" -> \"pick\"");
    CAIRN(1, "deploy", far(CHAIN), "--snippet", "pick=here.cod");
    assert_refusal("this key may only read");

    use_key("deployer.key");
    CAIRN(0, "deploy", far(CHAIN), "--snippet", "pick=here.cod");
    assert_string_equal(out, "redefined \"pick\"\n");
    feed_filter(run, 2, 6);
    CAIRN(0, "deploy", far(CHAIN), "--set", "pick.rest=2");
    feed_filter(run, 7, 9);
}

static void an_overlay_is_watched_and_gets_new_snippets(void **state UNUSED)
{
    job *run = START_CHAIN(CHAIN), *gateway = serve(CHAIN);

    watch_and_change(run);
    CAIRN(1, "dump", far(CHAIN));
    assert_refusal("as an overlay, not a channel");
    CAIRN(1, "record", far(CHAIN), "monday");
    assert_refusal("as an overlay, not a channel");
    CAIRN(2, "deploy", far(CHAIN));
    assert_refusal("say what to deploy");
    end_input(run);
    finish(run, 0);
    assert_string_equal(text_in(OUTPUT), "{\"n\": 1}\n{\"n\": 4}\n{\"n\": 8}\n");
    CAIRN(1, "graph", far(CHAIN));
    assert_refusal("/" CHAIN " is not running");
    stop(gateway);
}

static void an_overlay_is_reached_through_a_source_that_dials(void **state UNUSED)
{
    job *run = START_CHAIN(CHAIN);
    char address[32];

    CAIRN(0, "key", "create", "deployer.key", CHAIN, "--deploy");
    CAIRN(0, "key", "create", "reader.key", CHAIN, "--state=far");
    use_key("reader.key");

    job *meeting =
        await_port(START("gateway", "--port=0", "--meet", "--key=deployer.key", "--state=far"));

    CAIRN(1, "top", far(CHAIN));
    assert_refusal("the source is not connected");
    snprintf(address, sizeof address, "127.0.0.1:%s", port);

    job *source = START("gateway", "--dial", address, "--key=deployer.key", CHAIN);

    AWAIT(has_text(meeting->out, "the source is here"));
    watch_and_change(run);
    end_input(run);
    finish(run, 0);
    assert_string_equal(text_in(OUTPUT), "{\"n\": 1}\n{\"n\": 4}\n{\"n\": 8}\n");
    stop(source);
    stop(meeting);
}

static void deploy_text(int status, const char *text)
{
    write_file("copy/edited.yaml", text, strlen(text));
    CAIRN(status, "deploy", "copy/edited.yaml", "--name", far(CHAIN));
}

static void nothing_but_snippets_can_be_deployed(void **state UNUSED)
{
    static const char *const refused[][2] = {
        {HEAD FILTER "  out: {write_json: other.jsonl, node: c}\n" LINKS,
         "would change \"write_json\" of the stone \"out\""},
        {HEAD FILTER "  out: {write_json: " OUTPUT ", node: c, existing: replace}\n" LINKS,
         "would change \"existing\""},
        {HEAD FILTER "  out: {publish: " OUTPUT ", node: c}\n" LINKS, "of the stone \"out\""},
        {HEAD FILTER SINK "  more: {publish: wind}\nlinks: [in -> pick -> out, in -> more]\n",
         "would add the stone \"more\""},
        {HEAD SINK "links: [in -> out]\n", "would remove the stone \"pick\""},
        {HEAD "  pick: {filter: return 1;, node: b, settings: snippet_time=1h}\n" SINK LINKS,
         "would change \"settings\" of the stone \"pick\""},
        {HEAD "  pick: {filter: {function: pick}, node: b}\n" SINK LINKS, "which function"},
        {HEAD "  pick: {filter: f, node: b}\n" SINK LINKS "snippets: {f: {function: pick}}\n",
         "which function"},
        {HEAD FILTER SINK LINKS "settings: encrypt=off\n", "the overlay's settings"},
        {HEAD FILTER SINK LINKS "functions: int rand(void);\n", "the overlay's functions"},
        {HEAD FILTER SINK "links: [in -> pick -> out, in -> out]\n", "the overlay's links"},
    };
    job *run = START_CHAIN(CHAIN), *gateway = serve(CHAIN);

    use_key("deployer.key");
    assert_int_equal(mkdir("copy", 0700), 0);
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
        deploy_text(1, refused[i][0]);
        assert_refusal("a key may change only snippets and their parameters");
        assert_refusal(refused[i][1]);
    }
    CAIRN(1, "deploy", far(CHAIN), "--move", "pick=c");
    assert_refusal("would change \"node\" of the stone \"pick\"");
    CAIRN(1, "deploy", far(CHAIN), "--stop");
    assert_refusal("only at its own site");
    CAIRN(1, "deploy", far(CHAIN), "--freeze", "pick");
    assert_refusal("only at its own site");
    deploy_text(0, HEAD FILTER SINK LINKS);
    assert_string_equal(out, "nothing differs from the plan in force\n");

    WRITE("copy/even.cod", "param int step; return input.n % step == 0;");
    deploy_text(0, HEAD "  pick: {filter: even, node: b, params: {step: 2}}\n" SINK LINKS
                        "snippets: {even: {file: even.cod}}\n");
    assert_string_equal(out, "redefined \"pick\"\n");
    feed(run, 1, 6);
    end_input(run);
    finish(run, 0);
    assert_numbers(OUTPUT, 2, 6, 2);
    stop(gateway);
}

static void an_overlay_follows_what_another_publishes(void **state UNUSED)
{
    WRITE("source.yaml", "types: struct item { int n; };\n"
                         "stones:\n"
                         "  in: {read_json: '-', output: item}\n"
                         "  out: {publish: items}\n"
                         "  also: {publish: ./private}\n"
                         "links: ['in -> out, also']\n");
    assert_int_equal(mkdir("here", 0700), 0);
    CAIRN(0, "key", "create", "here/site.key", "items");
    unsetenv("CAIRN_KEY");

    job *gateway = await_port(START("gateway", "--port=0", "source.yaml", "other=private"));
    FILE *file = fopen("here/follow.yaml", "w");

    assert_true(has_text(gateway->out, "serving \"items\""));
    assert_false(has_text(gateway->out, "private"));
    assert_non_null(file);
    fprintf(file,
            "types: struct item { int n; };\n"
            "stones:\n"
            "  in: {subscribe: '%s', key: site.key, output: item}\n"
            "  out: {write_json: " OUTPUT "}\n"
            "links: [in -> out]\n",
            far("items"));
    assert_int_equal(fclose(file), 0);

    job *follower = START("run", "here/follow.yaml"), *source = START("run", "source.yaml");

    feed(source, 1, 5);
    end_input(source);
    finish(source, 0);
    finish(follower, 0);
    assert_numbers("here/" OUTPUT, 1, 5, 1);
    use_key("here/site.key");
    CAIRN(1, "top", far("source.yaml"));
    assert_refusal("may not read");
    stop(gateway);
}

static void mistakes_with_cairn_names_are_found_by_a_check(void **state UNUSED)
{
    WRITE("bad.yaml", "types: struct item { int n; };\n"
                      "stones:\n"
                      "  a: {subscribe: 'cairn://localhost/heat', output: item}\n"
                      "  b: {subscribe: heat, key: site.key, output: item}\n"
                      "  out: {publish: 'cairn://localhost:1/wind'}\n"
                      "links: ['a, b -> out']\n");
    CAIRN(1, "check", "bad.yaml");
    assert_contains(err, "it has no port");
    assert_contains(err, "only a channel with a cairn:// name needs a key");
    assert_contains(err, "only subscribe takes a cairn:// name");
    CAIRN(1, "gateway", "--port=0", "bad.yaml");
    assert_contains(err, "bad.yaml:3:");
    CAIRN(1, "gateway", "--port=0", "none.yaml");
    assert_contains(err, "is not running, and has no file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        JOB_TEST(a_channel_is_listed_watched_and_dumped),
        JOB_TEST(a_channel_is_recorded_and_replayed),
        JOB_TEST(derivations_are_read_at_the_callers_site),
        JOB_TEST(an_overlay_is_watched_and_gets_new_snippets),
        JOB_TEST(an_overlay_is_reached_through_a_source_that_dials),
        JOB_TEST(nothing_but_snippets_can_be_deployed),
        JOB_TEST(an_overlay_follows_what_another_publishes),
        JOB_TEST(mistakes_with_cairn_names_are_found_by_a_check),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
