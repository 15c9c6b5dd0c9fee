/* `cairn top` on a channel, and `cairn evict`. */
#include "test/tools/jobs.h"

#include <cairn/monitor.h>

static bool has_lag(cairn_publisher *publisher, uint64_t lag)
{
    cairn_channel_report *report;

    assert_ok(cairn_report_publisher(publisher, &report));

    bool has = report->subscriber_count == 1 && report->subscribers[0].lag == lag;

    cairn_channel_report_free(report);
    return has;
}

static void top_shows_a_subscriber_and_evict_sends_it_away(void **state UNUSED)
{
    cairn_publisher *publisher = publish_steps("he\"at", NULL, 5);
    cairn_subscriber *in;

    assert_ok(cairn_subscribe("he\"at", NULL, "subscription=csym", &in));
    for (int i = 0; i < 3; i++)
        assert_ok(cairn_next_step(in, 60));
    AWAIT(has_lag(publisher, 3));

    CAIRN(0, "top", "he\"at.cairn", "--interval", "10ms");
    assert_contains(out, "he\"at: at step 5 on 1 rank, ");
    assert_contains(
        out, "ID  NAME  FLOW  STEPS/S  BYTES/S  STEPS  MISSED  LAG  QUEUED  STALLED  STATE ");
    assert_contains(
        out,
        " 1  csym  all         0        0      2       0    3       3       0%  reading  process ");
    assert_contains(out, "\nTRANSPORTS\n1: shm, because it is on this host\n");
    CAIRN(0, "top", "he\"at", "--json");
    assert_json("subscribers/0/transport", "'shm'");
    assert_json("step", "5");
    assert_json("subscribers/0/subscription", "'csym'");
    assert_json("subscribers/0/lag", "3");
    CAIRN(0, "top", "he\"at", "--prometheus");
    assert_contains(out, "\ncairn_subscriber_lag_steps{channel=\"he\\\"at\",subscriber=\"1\","
                         "subscription=\"csym\"} 3\n");

    CAIRN(2, "evict", "he\"at");
    CAIRN(1, "evict", "he\"at", "cna");
    assert_contains(err, "has no subscriber \"cna\"");
    CAIRN(0, "evict", "he\"at", "csym", "--reason", "100%s wrong");
    assert_contains(out, "evicted subscriber 1 (process ");
    AWAIT(cairn_next_step(in, 0) == CAIRN_EVICTED);
    assert_contains(cairn_last_error(), "evicted: 100%s wrong");
    assert_ok(cairn_subscriber_close(in));

    job *lines = START("top", "he\"at", "--json", "--interval", "20ms");

    AWAIT(has_text(lines->out, "\"subscribers\":[]}\n{"));
    assert_ok(cairn_publisher_close(publisher));
    finish(lines, 0);
    CAIRN(1, "top", "he\"at");
    assert_contains(err, "has no live publisher");
    CAIRN(1, "evict", "he\"at", "1");
    assert_contains(err, "has no live publisher");
}

int main(void)
{
    const struct CMUnitTest tests[] = {JOB_TEST(top_shows_a_subscriber_and_evict_sends_it_away)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
