/* Congestion and lost peers, as programs and remotes are told of them; and closing under load. */
#include "test/stones/afar.h"

#include <stdio.h>
#include <unistd.h>

/* Calls alternate, so an odd count says that the stone is congested. */
static void count_change(cairn_stone *stone, bool congested, void *changes)
{
    assert_string_equal(inspect(stone).name, "cold");
    assert_int_equal(congested, ++*(atomic_size_t *)changes % 2);
}

static void expect_notice(cairn_remote *far, cairn_notice_kind kind, const char *subject,
                          const char *why)
{
    cairn_notice notice;

    do
        assert_ok(cairn_remote_next(far, &notice, CAIRN_WAIT));
    while (!strstr(notice.subject, subject));
    assert_int_equal(notice.kind, kind);
    assert_holds(notice.why, why);
}

typedef enum sender {
    SUBMIT,
    STONE,
    BRIDGE,
    LANE
} sender;

static cairn_stone *lead_to(sender how, cairn_node *node, cairn_node *other, cairn_stone *stone)
{
    if (how == SUBMIT || how == BRIDGE)
        return how == SUBMIT ? stone : new_bridge(other, node, "cold");

    cairn_stone *head = define(node, NULL, "{split: }", stone);

    assert_ok(cairn_stone_move(head, how == LANE ? contact_of(other) : NULL, CAIRN_WAIT));
    return head;
}

static void congestion_is_told_whoever_sends(void)
{
    for (sender how = SUBMIT; how <= LANE; how++) {
        cairn_node *node = open_node("window=16KiB"), *other = open_node("window=16KiB");
        cairn_remote *far = open_remote(contact_of(node));
        sink end = {0};
        cairn_stone *cold =
            define(node, "cold", "{filter: 'return 1;'}", sink_open(&end, node, NULL));
        pump flow = {lead_to(how, node, other, cold), .count = 100, .size = KIB, .allowed = 100};
        atomic_size_t changes = 0;

        cairn_stone_on_congestion(cold, count_change, &changes);
        assert_ok(cairn_remote_watch(far));
        assert_ok(cairn_stone_freeze(cold, CAIRN_WAIT));
        pump_start(&flow);
        await_count(node, &changes, 1);
        expect_notice(far, CAIRN_NOTICE_CONGESTED, "cold", "\"cold\" to be thawed");
        assert_int_equal(changes, 1);
        assert_ok(cairn_stone_thaw(cold));
        pump_finish(&flow);
        expect_samples(&end, flow.count);
        expect_notice(far, CAIRN_NOTICE_CLEAR, "cold", "");
        AWAIT(changes % 2 == 0);
        cairn_remote_close(far);
        assert_ok(cairn_node_close(node));
        assert_ok(cairn_node_close(other));
    }
}

static void count_bridge_change(cairn_stone *stone, bool congested, void *changes)
{
    (void)stone;
    assert_int_equal(congested, ++*(atomic_size_t *)changes % 2);
}

static void a_bridge_and_a_stone_that_is_away_tell_of_congestion(void)
{
    for (int away = 0; away < 3; away++) {
        span link = {0};
        atomic_size_t changes = 0;

        span_open(&link, "window=16KiB");

        cairn_stone *head = away ? define(link.near, NULL, "{split: }", link.bridge) : link.bridge;

        if (away)
            assert_ok(cairn_stone_move(head, contact_of(link.far), CAIRN_WAIT));
        assert_ok(cairn_stone_freeze(link.end.stone, CAIRN_WAIT));
        cairn_stone_on_congestion(head, count_bridge_change, &changes);

        size_t sent = submit_until_full(
            away == 2 ? define(link.near, NULL, "{split: }", head) : head, 0, KIB);

        AWAIT(changes % 2 == 1);
        assert_ok(cairn_stone_thaw(link.end.stone));
        expect_samples(&link.end, sent);
        AWAIT(changes % 2 == 0);
        span_close(&link);
    }
}

static void count_loss(const char *who, const char *why, void *count)
{
    assert_holds(why, who);
    ++*(atomic_size_t *)count;
}

static void a_death_is_told_for_each_bridge_and_a_close_is_not(void)
{
    world all = {0};
    atomic_size_t losses = 0;
    cairn_stone *bridges[2];
    char name[64];

    open_world(&all, NULL);
    cairn_node_on_peer_lost(all.home, count_loss, &losses);

    cairn_remote *watcher = open_remote(contact_of(all.home));

    assert_ok(cairn_remote_watch(watcher));
    for (size_t i = 0; i < 2; i++) {
        const char *contact = i ? all.b->contact : all.a->contact;
        cairn_remote *far = open_remote(contact);

        assert_ok(cairn_remote_bridge(far, "back", contact_of(all.home), "end"));
        assert_ok(cairn_bridge_create(all.home, contact, "back", &bridges[i]));
        submit_samples(bridges[i], i, i + 1, 0);
        expect_samples(&all.end, i + 1);
        cairn_remote_close(far);
    }
    assert_ok(cairn_node_drain(all.home, CAIRN_WAIT));
    assert_ok(peer_finish(all.a));
    await_count(all.home, &all.end.hangups, 1);
    assert_int_equal(losses, 0);
    snprintf(name, sizeof name, "process %d", job_pid(all.b->process, 0));
    job_kill(all.b->process, 0);
    await_count(all.home, &losses, 2);
    expect_notice(watcher, CAIRN_NOTICE_PEER_LOST, name, "lost");
    cairn_remote_close(watcher);
    all.a = all.b = NULL;
    close_world(&all, 2);
    assert_int_equal(losses, 2);
}

static void dawdle(cairn_event *event, void *arg)
{
    (void)event, (void)arg;
    usleep(100);
}

static void *flood(void *stone)
{
    cairn_status status = CAIRN_OK;

    for (size_t i = 0; status == CAIRN_OK; i++)
        status = try_sample(stone, 0, i, KIB, CAIRN_WAIT);
    assert_status(status, CAIRN_PEER_LOST);
    return NULL;
}

static cairn_status linger(cairn_event *event, cairn_outcome *outcome, void *count)
{
    (void)outcome;
    dawdle(event, NULL);
    ++*(atomic_size_t *)count;
    return CAIRN_OK;
}

static void a_node_closes_though_it_is_fed_faster_than_it_acts(void)
{
    for (int by_lane = 0; by_lane < 2; by_lane++) {
        span link = {.end.then = dawdle};
        cairn_stone *head;
        cairn_host *host = new_host(false);
        pthread_t thread;

        span_open(&link, "window=16KiB");
        head = link.bridge;
        if (by_lane) {
            assert_ok(cairn_host_add_action(host, "slow", linger, &link.end.count));
            assert_ok(cairn_node_set_host(link.near, host));
            assert_ok(cairn_node_set_host(link.far, host));
            head = define(link.near, "slow", "{handler: slow}", NULL);
            assert_ok(cairn_stone_move(head, contact_of(link.far), CAIRN_WAIT));
        }
        assert_int_equal(pthread_create(&thread, NULL, flood, head), 0);
        AWAIT(link.end.count > 20);
        assert_ok(cairn_node_close(link.far));
        pthread_join(thread, NULL);

        /* The sender knows of every event that it submitted and that was not taken. */
        size_t taken = link.end.count, given = inspect(link.bridge).events_in;
        cairn_status status = cairn_node_close(link.near);

        assert_true(status == CAIRN_PEER_LOST || (status == CAIRN_OK && taken >= given));
        cairn_host_free(host);
    }
}

int main(int argc, char **argv)
{
    const solo tests[] = {SOLO(congestion_is_told_whoever_sends),
                          SOLO(a_bridge_and_a_stone_that_is_away_tell_of_congestion),
                          SOLO(a_death_is_told_for_each_bridge_and_a_close_is_not),
                          SOLO(a_node_closes_though_it_is_fed_faster_than_it_acts)};

    return run_solos(tests, COUNT(tests), argc > 1 ? argv[1] : NULL);
}
