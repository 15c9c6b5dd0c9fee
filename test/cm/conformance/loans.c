/* Lent memory is mapped or fetched, and goes back to its lender. */
#include "test/cm/conformance/suite.h"

#include <unistd.h>

typedef struct loan {
    pair ends;
    cm_slice lent; /* with a reference of the test's */
    letter *message;
    cm_slice borrowed;
} loan;

static loan lend(size_t at_least)
{
    loan made = {.ends = join_new(NULL)};

    made.lent = patterned(site_of(made.ends.near), CM_MAX(least_lent(made.ends.near), at_least), 0);
    send_bulk(made.ends.near, 1, 1, &made.lent, 1, 0);
    made.message = receive(made.ends.far, 1, 1);
    made.borrowed = made.message->bulk[0];
    return made;
}

static bool maps(const end *side)
{
    return cm_stream_transport(side->stream)->capabilities & CM_MAPS;
}

static void give_back(loan *made)
{
    consume(made->ends.far, made->message);
    RUN_UNTIL(made->lent.buffer->references == 1);
    cm_buffer_release(made->lent.buffer);
}

static void a_loan_lasts_until_it_is_released(void)
{
    loan made = lend(MIB);

    assert_int_equal(made.borrowed.buffer->data != NULL, maps(made.ends.far));
    expect_slice(made.borrowed, made.lent.size, 0);
    round_trip(made.ends);
    assert_int_equal(made.lent.buffer->references, 2);
    expect_slice(made.borrowed, made.lent.size, 0);
    give_back(&made);
}

static void a_loan_is_the_lenders_own_memory(void)
{
    loan made = lend(MIB);

    memcpy(cm_slice_data(made.lent), pattern(9), made.lent.size);
    expect_slice(made.borrowed, made.lent.size, 9);
    give_back(&made);
}

static void any_part_of_a_loan_can_be_read(void)
{
    loan made = lend(MIB);
    size_t size = made.lent.size;

    expect_slice((cm_slice){made.borrowed.buffer, 0, 1}, 1, 0);
    expect_slice((cm_slice){made.borrowed.buffer, 7, 0}, 0, 7);
    expect_slice((cm_slice){made.borrowed.buffer, 13, 300 * KIB}, 300 * KIB, 13);
    expect_slice((cm_slice){made.borrowed.buffer, 4001, size - 4001}, size - 4001, 4001);
    give_back(&made);
}

static void unread_loans_are_all_returned(void)
{
    enum {
        LOANS = 1500 /* more than one frame returns */
    };
    pair ends = join_new("window=64GiB");
    cm_slice slice = patterned(site_of(ends.near), least_lent(ends.near), 0);

    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < LOANS; i++)
            send_bulk(ends.near, 4, i, &slice, 1, 0);
        RUN_UNTIL(ends.far->inbox.count == LOANS);
        assert_int_equal(slice.buffer->references, 1 + LOANS);
        for (size_t i = 0; i < LOANS; i++)
            expect_head(ends.far, 4, i);
        RUN_UNTIL(slice.buffer->references == 1);
    }
    assert_int_equal(ends.near->stream->conn->loans.count, LOANS);
    cm_buffer_release(slice.buffer);
}

static void segments_come_and_go_under_one_connection(void)
{
    pair ends = join_new(NULL);
    size_t size = least_lent(ends.near);

    for (size_t i = 0; i < 5; i++) {
        cm_pool *pool;
        cm_slice slice;

        assert_ok(cm_pool_create(&site_of(ends.near)->manager, MIB, &pool));
        assert_ok(cm_buffer_alloc(pool, size, &slice));
        cm_pool_release(pool);
        memcpy(cm_slice_data(slice), pattern(i), size);
        send_bulk(ends.near, 0, 0, &slice, 1, 0);

        letter *message = receive(ends.far, 0, 0);

        expect_slice(message->bulk[0], size, i);
        consume(ends.far, message);
        RUN_UNTIL(slice.buffer->references == 1);
        cm_buffer_release(slice.buffer);
    }
}

/* A transport that maps has no gets; its borrower may let go at any time, as the others show. */
static void a_get_that_is_given_up_stops_writing(void)
{
    loan made = lend(PATTERN_SIZE);
    size_t size = made.lent.size;
    char *copy = calloc(1, size);
    cm_get *get;

    if (!maps(made.ends.far)) {
        assert_ok(cm_get_start(made.borrowed, copy, &get));
        RUN_UNTIL(memcmp(copy, pattern(0), 64) == 0);

        cairn_status expected = get->complete ? CAIRN_OK : CAIRN_TIMED_OUT;

        assert_status(cm_get_finish(get), expected);
    }
    memcpy(copy, pattern(5), size);
    expect_slice((cm_slice){made.borrowed.buffer, 3, MIB}, MIB, 3);
    assert_pattern(copy, size, 5);
    free(copy);
    give_back(&made);
}

/* Mapped memory is still whole; a get fails, whether it began before the loss or after it. */
static void check_orphan(end *borrower, cm_slice borrowed, cm_get *pending)
{
    char byte;

    RUN_UNTIL(site_connections(site_of(borrower)) == 0);
    if (borrowed.buffer->data) {
        assert_pattern(cm_slice_data(borrowed), borrowed.size, 0);
        return;
    }
    assert_true(pending->complete);
    assert_status(cm_get_finish(pending), CAIRN_PEER_LOST);
    assert_error_holds("lost process");
    assert_status(cm_get_start((cm_slice){borrowed.buffer, 0, 1}, &byte, &pending),
                  CAIRN_PEER_LOST);
}

static cm_get *start_if_not_mapped(cm_slice borrowed)
{
    static char destination[16];
    cm_get *get = NULL;

    if (!borrowed.buffer->data)
        assert_ok(
            cm_get_start((cm_slice){borrowed.buffer, 0, sizeof destination}, destination, &get));
    return get;
}

static void a_lender_that_closes_spoils_nothing(void)
{
    loan made = lend(3 * MIB);
    site *lender = site_of(made.ends.near);

    cm_buffer_release(made.lent.buffer);
    hang_up(made.ends.near);
    site_of(made.ends.far)->paused = true;
    RUN_UNTIL(site_connections(lender) == 0);
    /* The pool must not hand the lent memory out again. */
    cm_buffer_release(patterned(lender, made.lent.size, 77).buffer);
    site_close(lender);
    site_of(made.ends.far)->paused = false;
    check_orphan(made.ends.far, made.borrowed, start_if_not_mapped(made.borrowed));
    consume(made.ends.far, made.message);
}

static void lend_and_linger(const cairn_group *group, const void *arg)
{
    site *place = site_open(NULL);
    end *side = dial(place, await_contact(), "somebody");

    (void)group, (void)arg;
    RUN_UNTIL(cm_stream_ready(side->stream));

    cm_slice slice = patterned(place, least_lent(side), 0);

    send_bulk(side, 1, 1, &slice, 1, 0);
    RUN_UNTIL(side->ending);
}

static void a_lender_that_is_killed_spoils_nothing(void)
{
    job *lender = job_start(1, lend_and_linger, NULL);
    site *place = site_open(NULL);

    post_contact(place->manager.contact);

    end *side = await_end(place, 0);
    letter *message = receive(side, 1, 1);

    job_kill(lender, 0);
    check_orphan(side, message->bulk[0], start_if_not_mapped(message->bulk[0]));
    consume(side, message);
}

static void a_borrower_that_goes_frees_its_loans(void)
{
    loan made = lend(MIB);
    cm_conn *conn = made.ends.far->stream->conn;

    cm_conn_fail(conn, cm_fail(CAIRN_PEER_LOST, "the test cut it"));
    RUN_UNTIL(made.ends.near->ending);
    assert_int_equal(made.lent.buffer->references, 1);
    give_back(&made);
}

int test_loans(const char *only)
{
    const solo tests[] = {
        SOLO(a_loan_lasts_until_it_is_released),
        SOLO(a_loan_is_the_lenders_own_memory),
        SOLO(any_part_of_a_loan_can_be_read),
        SOLO(unread_loans_are_all_returned),
        SOLO(segments_come_and_go_under_one_connection),
        SOLO(a_get_that_is_given_up_stops_writing),
        SOLO(a_lender_that_closes_spoils_nothing),
        SOLO(a_lender_that_is_killed_spoils_nothing),
        SOLO(a_borrower_that_goes_frees_its_loans),
    };

    return run_solos_over_transports(tests, CM_COUNT(tests), only);
}
