/* Choosing a fabric, and living with its faults. libfabric's sockets stand for a card. */
#include "cm/fabric/link.h"
#include "test/cm/conformance/suite.h"
#include "test/fabric/faults.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define FORCED "transport=ofi provider=tcp"
#define WILLING "provider=tcp encrypt=off"

/* As if the far site were on another host. */
static end *dial_afar(site *near, site *far)
{
    cm_contact contact = far->manager.self;
    char text[CM_CONTACT_MAX];

    contact.local = false;
    cm_contact_format(&contact, text);
    return dial(near, text, "somebody");
}

static pair expect_transport(site *near, site *far, const char *name, const char *why)
{
    size_t index = far->ends.count;
    pair ends = {dial_afar(near, far), NULL};

    RUN_UNTIL(cm_stream_ready(ends.near->stream) || ends.near->ending);
    assert_string_equal(ends.near->why, "");
    ends.far = await_end(far, index);
    assert_string_equal(cm_stream_transport(ends.near->stream)->name, name);
    assert_string_equal(cm_stream_transport(ends.far->stream)->name, name);
    assert_holds(cm_stream_why(ends.near->stream), why);
    round_trip(ends);
    return ends;
}

/* One that has no fabric but ofi, whatever cards this host has. */
static site *open_willing(const char *settings)
{
    site *place = site_open(settings);

    for (size_t i = 0; cm_transport_at(i); i++) {
        if (cm_transport_at(i) == &cm_verbs_transport)
            place->manager.transports &= ~(1U << i);
    }
    return place;
}

static void cross(pair ends, size_t size, size_t needed)
{
    cm_slice slice = patterned(site_of(ends.near), size, size);

    send_bulk(ends.near, 1, 1, &slice, 1, needed);

    letter *message = receive(ends.far, 1, 1);

    expect_slice(message->bulk[0], size, size);
    consume(ends.far, message);
    RUN_UNTIL(slice.buffer->references == 1);
    cm_buffer_release(slice.buffer);
}

static bool is_loaded(void)
{
    return dlopen("libfabric.so.1", RTLD_NOW | RTLD_NOLOAD) != NULL;
}

static void a_module_is_loaded_only_for_another_host_and_takes_no_signals(void)
{
    struct sigaction before[SIGSYS + 1], after;
    site *near = open_willing(WILLING), *far = open_willing(WILLING);

    for (int number = 1; number <= SIGSYS; number++)
        sigaction(number, NULL, &before[number]);
    round_trip(join(near, far));
    expect_transport(near, site_open("transport=tcp"), "tcp", "offers no fabric");
    assert_false(is_loaded());
    expect_transport(near, open_willing(WILLING), "ofi", "a trial transfer proved tcp");
    assert_true(is_loaded());
    for (int number = 1; number <= SIGSYS; number++) {
        sigaction(number, NULL, &after);
        assert_true(after.sa_handler == before[number].sa_handler);
    }
    assert_null(getenv("IPATH_NO_BACKTRACE"));
}

static void one_node_uses_three_transports_at_once(void)
{
    site *hub = open_willing(WILLING);
    pair all[] = {
        join(hub, open_willing(WILLING)),
        expect_transport(hub, open_willing(WILLING), "ofi", "proved"),
        expect_transport(hub, site_open("transport=tcp"), "tcp", "offers no fabric"),
        expect_transport(site_open(FORCED), hub, "ofi", "proved"),
    };
    cm_slice slice = patterned(hub, 5 * MIB, 7);

    assert_string_equal(cm_stream_transport(all[0].near->stream)->name, "shm");
    all[3] = (pair){all[3].far, all[3].near};
    for (size_t i = 0; i < CM_COUNT(all); i++)
        send_bulk(all[i].near, 1, i, &slice, 1, 0);
    for (size_t i = 0; i < CM_COUNT(all); i++) {
        letter *message = receive(all[i].far, 1, i);

        expect_slice(message->bulk[0], slice.size, 7);
        consume(all[i].far, message);
    }
    RUN_UNTIL(slice.buffer->references == 1);
    cm_buffer_release(slice.buffer);
    assert_said("", 0);
}

static void tcp_in_the_clear_is_not_chosen_unasked(void)
{
    pair ends = expect_transport(open_willing(WILLING), open_willing("provider=tcp"), "tcp",
                                 "at the other end: libfabric offers no fabric hardware");

    assert_non_null(ends.near->stream->conn->link->socket->tls);
    assert_said("", 0);
}

static void a_node_that_forces_nothing_follows_one_that_forces_a_fabric(void)
{
    site *forced = site_open("transport=ofi"), *plain = open_willing(NULL);

    expect_transport(plain, forced, "ofi", "proved");
    expect_transport(forced, plain, "ofi", "proved");
    expect_transport(plain, open_willing(WILLING), "tcp", "");
}

static void a_fabric_in_the_clear_is_only_for_the_peer_that_forces_it(void)
{
    site *wary = open_willing("provider=tcp"), *willing = open_willing(WILLING);

    expect_transport(wary, willing, "tcp", "offers no fabric hardware");
    expect_transport(wary, site_open(FORCED), "ofi", "proved");
    expect_transport(wary, open_willing(WILLING), "tcp", "offers no fabric hardware");
}

/* Each of the three nodes says it once. A second trial is given so little time that it may end
 * before the fault shows. */
static void expect_fallback(const char *why)
{
    site *near = open_willing(WILLING);

    cross(expect_transport(near, open_willing(WILLING), "tcp", why), 5 * MIB, 0);
    assert_said(why, 2);
    expect_transport(near, open_willing(WILLING), "tcp", "ofi cannot be used");
    assert_said("falling back", 3);
}

static void a_card_that_does_not_open_is_passed_over(void)
{
    card.does_not_open = true;
    expect_fallback("its firmware is sulking");
}

static void a_card_that_loses_messages_is_passed_over(void)
{
    card.loses_messages = true;
    expect_fallback("a trial transfer on lo did not finish");
}

static void a_card_that_reads_wrongly_is_passed_over(void)
{
    card.spoils_reads = true;
    expect_fallback("gave wrong bytes");
}

static void a_card_with_little_lockable_memory_is_passed_over(void)
{
    card.lockable = 64 * KIB;
    expect_fallback("cannot register");
}

static void a_forced_fabric_fails_and_says_why(void)
{
    cm_settings settings;
    cm_manager manager;

    assert_ok(cm_settings_read("transport=ofi provider=pigeon", &settings));
    assert_status(cm_manager_init(&manager, &settings.node, NULL), CAIRN_UNSUPPORTED);
    assert_error_holds("transport=ofi cannot be had: libfabric has no provider pigeon");

    assert_ok(cm_settings_read("transport=ofi provider=shm", &settings));
    assert_status(cm_manager_init(&manager, &settings.node, NULL), CAIRN_UNSUPPORTED);
    assert_error_holds("provider shm is never used");

    site *near = site_open(FORCED);

    card.spoils_reads = true;
    expect_ending(dial_afar(near, open_willing(WILLING)), CAIRN_UNSUPPORTED, "gave wrong bytes");
    expect_ending(dial_afar(near, site_open("transport=tcp")), CAIRN_UNSUPPORTED,
                  "in common: this one has transport=ofi, and the other transport=tcp");
}

static void lockable_memory_that_runs_out_later_only_slows(void)
{
    pair ends = join_new(FORCED);

    /* There is room for the lender's buffer and not the borrower's; and then for neither. */
    card.lockable = card.locked + 4 * MIB + 64 * KIB;
    cross(ends, 4 * MIB, 1);
    cross(ends, 4 * MIB, 0);
    assert_said("copies arrays through its messages", 1);
    cross(ends, 9 * MIB, 1);
    cross(ends, 9 * MIB + 1, 0);
    assert_said("copies arrays through its messages", 2);
}

static void free_buffers_give_up_their_locked_memory(void)
{
    pair ends = join_new(FORCED);

    card.lockable = card.locked + 12 * MIB;
    for (size_t size = 2 * MIB; size <= 8 * MIB; size *= 2)
        cross(ends, size, 0);
    assert_said("", 0);
}

static void a_buffer_is_registered_once_and_until_it_loses_its_pages(void)
{
    pair ends = join_new(FORCED);
    cm_pool *pool;
    cm_slice first, second;

    cross(ends, 3 * MIB, 1);

    size_t pins = card.pins, locked = card.locked;

    for (int i = 0; i < 5; i++)
        cross(ends, 3 * MIB, 1);
    assert_int_equal(card.pins, pins);

    assert_ok(cm_pool_create(&site_of(ends.near)->manager, 2 * MIB, &pool));
    assert_ok(cm_buffer_alloc(pool, 2 * MIB, &first));
    send_bulk(ends.near, 0, 0, &first, 1, 0);
    expect_head(ends.far, 0, 0);
    RUN_UNTIL(first.buffer->references == 1);
    cm_buffer_release(first.buffer);
    assert_int_equal(card.locked, locked + 2 * MIB);
    assert_ok(cm_buffer_alloc(pool, 4 * MIB, &second));
    assert_int_equal(card.locked, locked);
    cm_buffer_release(second.buffer);
    cm_pool_release(pool);
}

static const fabric_link *link_of(const end *side)
{
    return fabric_link_of(side->stream->conn->link);
}

static bool sleeps_soundly(const end *side)
{
    return link_of(side)->said_asleep && link_of(side)->peer_asleep &&
           !cm_listed(&link_of(side)->fabric->nap.link);
}

static void an_idle_link_sets_no_timer_and_still_wakes(void)
{
    pair ends = join_new(FORCED);

    for (size_t needed = 0; needed < 2; needed++) {
        RUN_UNTIL(sleeps_soundly(ends.near) && sleeps_soundly(ends.far));
        cross(ends, 2 * MIB, needed);
    }
}

static void a_message_without_the_handshake_reaches_nobody(void)
{
    pair ends = join_new(FORCED);
    const cm_device *target = link_of(ends.far)->fabric->device;
    cm_card_wish wish = {"tcp", "lo", true};
    char error[CM_DEVICE_ERROR_MAX];
    cm_card cards[CM_MAX_CARDS];
    cm_completion done = {0};
    struct {
        fabric_batch batch;
        fabric_record record;
        cm_frame frame;
        char head[4096];
    } forged = {{link_of(ends.far)->cookie + 1, link_of(ends.far)->taken, 0},
                {sizeof forged.frame + sizeof forged.head, FABRIC_FRAME},
                {.kind = CM_FRAME_MESSAGE, .stream = ends.far->stream->id},
                ""};
    cm_operation send = {.data = (char *)&forged, .size = sizeof forged};

    assert_int_equal(card.driver->list(&wish, cards, error), 1);

    cm_device *mock = card.driver->open(&wish, cards, error);
    cm_peer *peer = card.driver->connect(
        mock, &(cm_meeting){.address = target->address, .address_size = target->address_size});

    /* More of them than there are receives, so at least the first have been taken in. */
    for (int sent = 0; sent < 100; sent++) {
        while (card.driver->send(mock, peer, &send) == CM_BUSY) {
            card.driver->poll(mock, &done, 1, false);
            round_trip(ends);
        }
        do
            round_trip(ends);
        while (card.driver->poll(mock, &done, 1, false) == 0);
        assert_false(done.failed);
    }
    assert_int_equal(ends.far->inbox.count, 0);
    card.driver->stop(mock);
    card.driver->release(mock, peer);
    card.driver->close(mock);
}

static void lend_and_linger(const cairn_group *group, const void *arg)
{
    end *side = dial(site_open(FORCED), await_contact(), "somebody");

    (void)group, (void)arg;
    RUN_UNTIL(cm_stream_ready(side->stream));

    cm_slice slice = patterned(site_of(side), PATTERN_SIZE, 0);

    send_bulk(side, 1, 1, &slice, 1, 0);
    RUN_UNTIL(side->ending);
}

static void a_lender_that_is_killed_in_a_read_is_lost_and_the_card_goes_on(void)
{
    job *lender = job_start(1, lend_and_linger, NULL);
    site *place = site_open(FORCED);
    char *copy = calloc(1, PATTERN_SIZE);
    cm_get *get;

    post_contact(place->manager.contact);

    end *side = await_end(place, 0);
    pair other = join(site_open(FORCED), place);
    letter *message = receive(side, 1, 1);

    assert_ok(cm_get_start(message->bulk[0], copy, &get));
    RUN_UNTIL(memcmp(copy, pattern(0), 64) == 0);
    job_kill(lender, 0);
    RUN_UNTIL(get->complete);
    assert_status(cm_get_finish(get), CAIRN_PEER_LOST);
    assert_error_holds("lost process");
    memcpy(copy, pattern(5), PATTERN_SIZE);
    cross(other, 5 * MIB, 0);
    assert_pattern(copy, PATTERN_SIZE, 5);
    consume(side, message);
    free(copy);
}

static void hurry_and_linger(const cairn_group *group, const void *arg)
{
    end *side = dial(site_open(FORCED), await_contact(), "somebody");

    (void)group, (void)arg;
    expect_head(side, 1, 1);
    await_cue("not looking");
    for (size_t i = 0; i < 100; i++) {
        send_head(side, 10, i);
        cm_stream_hurry(side->stream);
        cm_loop_unlock(&site_of(side)->manager.loop);
        cm_loop_lock(&site_of(side)->manager.loop);
    }
    cue("sent");
    pause();
}

static void what_was_hurried_outlives_a_sender_that_had_no_slots(void)
{
    job *sender = job_start(1, hurry_and_linger, NULL);
    site *place = site_open(FORCED);

    post_contact(place->manager.contact);

    end *side = await_end(place, 0);

    send_head(side, 1, 1);
    cm_stream_hurry(side->stream);
    cm_loop_attend_manually(&place->manager.loop);
    cue("not looking");
    await_cue("sent");
    job_kill(sender, 0);
    for (size_t i = 0; i < 100; i++)
        expect_head(side, 10, i);
}

static void read_a_little(const cairn_group *group, const void *arg)
{
    end *side = dial(site_open(FORCED), await_contact(), "somebody");
    letter *message = receive(side, 1, 1);
    char *copy = calloc(1, PATTERN_SIZE);
    cm_get *get;

    (void)group, (void)arg;
    assert_ok(cm_get_start(message->bulk[0], copy, &get));
    RUN_UNTIL(memcmp(copy, pattern(0), 64) == 0);
    cue("reading");
    pause();
    free(copy);
}

static void a_borrower_that_is_killed_in_a_read_frees_its_loan(void)
{
    job *borrower = job_start(1, read_a_little, NULL);
    site *place = site_open(FORCED);

    post_contact(place->manager.contact);

    end *side = await_end(place, 0);
    cm_slice slice = patterned(place, PATTERN_SIZE, 0);

    send_bulk(side, 1, 1, &slice, 1, 0);
    for (double start = scene_now(); !cue_count("reading"); scene_pause(start, "a read begins"))
        cm_loop_attend_manually(&place->manager.loop);
    job_kill(borrower, 0);
    expect_ending(side, CAIRN_PEER_LOST, "lost process");
    assert_int_equal(slice.buffer->references, 1);
    cm_buffer_release(slice.buffer);
    cross(join(place, site_open(FORCED)), 5 * MIB, 0);
}

/* libfabric 1.17's net provider leaks with each endpoint. ofi_rxm.sh checks our use of the library
 * with no such excuse. */
// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the sanitizer's name
const char *__lsan_default_suppressions(void);

const char *__lsan_default_suppressions(void)
{
    return "leak:libfabric.so";
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)

/* The module is loaded once for all tests but the first, which must find it unloaded. */
int main(int argc, char **argv)
{
    const char *only = argc > 1 ? argv[1] : NULL;
    const solo first = SOLO(a_module_is_loaded_only_for_another_host_and_takes_no_signals);
    const solo tests[] = {
        SOLO(one_node_uses_three_transports_at_once),
        SOLO(tcp_in_the_clear_is_not_chosen_unasked),
        SOLO(a_node_that_forces_nothing_follows_one_that_forces_a_fabric),
        SOLO(a_fabric_in_the_clear_is_only_for_the_peer_that_forces_it),
        SOLO(a_card_that_does_not_open_is_passed_over),
        SOLO(a_card_that_loses_messages_is_passed_over),
        SOLO(a_card_that_reads_wrongly_is_passed_over),
        SOLO(a_card_with_little_lockable_memory_is_passed_over),
        SOLO(a_forced_fabric_fails_and_says_why),
        SOLO(lockable_memory_that_runs_out_later_only_slows),
        SOLO(free_buffers_give_up_their_locked_memory),
        SOLO(a_buffer_is_registered_once_and_until_it_loses_its_pages),
        SOLO(an_idle_link_sets_no_timer_and_still_wakes),
        SOLO(a_message_without_the_handshake_reaches_nobody),
        SOLO(a_lender_that_is_killed_in_a_read_is_lost_and_the_card_goes_on),
        SOLO(what_was_hurried_outlives_a_sender_that_had_no_slots),
        SOLO(a_borrower_that_is_killed_in_a_read_frees_its_loan),
    };
    int failed = run_solos(&first, 1, only);

    setenv("TEST_FABRIC", "ofi", 1);
    scene_choose_tests(only);
    failed += run_solos(tests, CM_COUNT(tests), only);

    card.is_awkward = true;
    failed += test_messages(only) + test_loans(only) + test_streams(only);
    /* This holds two nodes' slots, and hardly any arrays. */
    card.lockable = 4 * MIB + 128 * KIB;
    failed += test_messages(only) + test_loans(only);
    return failed > 0;
}
