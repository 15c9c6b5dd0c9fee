/* `cairn key` and `cairn gateway`. */
#include "test/tools/jobs.h"

#include <unistd.h>

static void keys_are_created_listed_and_revoked(void **state UNUSED)
{
    char id[32];

    CAIRN(1, "key", "list");
    assert_contains(err, "there is no directory");
    CAIRN(0, "key", "create", "site b.key", "heat", "north wind", "--deploy");
    assert_int_equal(sscanf(out, "wrote the key %16s to site b.key", id), 1);
    assert_null(strstr(text_in("site b.key"), "heat"));
    CAIRN(1, "key", "create", "site b.key", "heat");
    assert_contains(err, "exists already");
    CAIRN(0, "key", "list");
    assert_contains(out, "read, deploy  heat \"north wind\"\n");
    CAIRN(0, "key", "list", "--json");
    assert_string_equal(json_string_value(out_at("0/id")), id);
    assert_json("0/channels", "['heat', 'north wind']");
    assert_json("0/deploy", "true");
    assert_json("0/revoked", "null");
    assert_int_equal(json_object_size(out_at("0")), 6);

    CAIRN(1, "key", "revoke", "other.key", "site b.key");
    assert_contains(err, "there is no key \"other.key\"");
    assert_contains(out, id);
    CAIRN(0, "key", "list");
    assert_contains(out, " revoked ");
}

static void wrong_calls_are_named(void **state UNUSED)
{
    static const struct {
        int status;
        const char *arguments[8], *message;
    } calls[] = {
        {2, {"cairn", "key"}, "say create, list or revoke"},
        {2, {"cairn", "key", "create", "k"}, "the channels that it may read"},
        {2, {"cairn", "key", "list", "--deploy"}, "--deploy goes with create"},
        {1, {"cairn", "key", "create", "k", "runs/heat"}, "not a channel's name at a gateway"},
        {2, {"cairn", "gateway", "heat"}, "give --port or --dial"},
        {2, {"cairn", "gateway", "--port=0"}, "name a channel"},
        {2, {"cairn", "gateway", "--port=70000", "heat"}, "from 0 to 65535"},
        {2, {"cairn", "gateway", "--port=0", "--log-limit=much", "heat"}, "takes a size"},
        {2, {"cairn", "gateway", "--meet", "--dial=localhost:1"}, "--dial is for the source"},
        {1, {"cairn", "gateway", "--port=0", "--meet"}, "needs the key"},
        {1, {"cairn", "gateway", "--port=0", "--meet", "--key=k"}, "cannot read the key k"},
        {1, {"cairn", "gateway", "--dial=localhost", "--key=k", "heat"}, "it has no port"},
        {1, {"cairn", "gateway", "--port=0", "heat", "./heat"}, "two channels would be served"},
        {1, {"cairn", "gateway", "--port=0", "cairn://localhost:1/heat"}, "needs a key"},
    };

    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        run_cairn(calls[i].status, "stdout", (const char **)calls[i].arguments);
        assert_contains(err, calls[i].message);
    }
}

static void await_port(const job *gateway, char port[8])
{
    static const char words[] = " listening on port ";

    AWAIT(has_text(gateway->out, words));
    assert_int_equal(sscanf(strstr(text_in(gateway->out), words) + strlen(words), "%7s", port), 1);
}

static void assert_read(const char *port, int steps)
{
    cairn_subscriber *in;
    char url[64];

    snprintf(url, sizeof url, "cairn://localhost:%s/heat", port);
    assert_ok(cairn_subscribe(url, NULL, "key=a.key timeout=60s", &in));
    assert_int_equal(read_steps(in), steps);
}

static void a_gateway_serves_stops_and_starts_again(void **state UNUSED)
{
    job *first = START("gateway", "--port", "0", "heat");
    char port[8], again[8];

    await_port(first, port);
    assert_true(has_text(first->out, "nobody can come in until"));
    CAIRN(1, "gateway", "--port", "0", "heat");
    assert_contains(err, "another gateway is running");
    CAIRN(0, "key", "create", "a.key", "heat");
    leave_unread_log("heat", 3);
    assert_read(port, 3);
    AWAIT(has_text(first->out, "(a.key)\n") && has_text(first->out, ") left"));
    assert_int_equal(kill(first->pid, SIGINT), 0);
    finish(first, 0);
    assert_true(has_text(first->out, " stopped\n"));

    job *second = START("gateway", "--port", port, "heat");

    await_port(second, again);
    assert_string_equal(again, port);
    assert_int_equal(kill(second->pid, SIGKILL), 0);
    finish(second, -SIGKILL);

    job *third = START("gateway", "--port", port, "heat");

    await_port(third, again);
    assert_int_equal(kill(third->pid, SIGTERM), 0);
    finish(third, 0);
}

static void a_source_dials_out(void **state UNUSED)
{
    char port[8], address[32];

    CAIRN(0, "key", "create", "a.key", "heat");

    job *far = START("gateway", "--port", "0", "--meet", "--key", "a.key", "--state", "far");

    await_port(far, port);
    snprintf(address, sizeof address, "localhost:%s", port);
    leave_unread_log("heat", 4);

    job *source = START("gateway", "--dial", address, "--key", "a.key", "heat");

    assert_read(port, 4);
    assert_true(has_text(source->out, "reached the gateway at localhost:"));
    assert_false(has_text(source->out, "listening"));
    assert_int_equal(kill(source->pid, SIGTERM) | kill(far->pid, SIGTERM), 0);
    finish(source, 0);
    finish(far, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(keys_are_created_listed_and_revoked),
        TEST(wrong_calls_are_named),
        JOB_TEST(a_gateway_serves_stops_and_starts_again),
        JOB_TEST(a_source_dials_out),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
