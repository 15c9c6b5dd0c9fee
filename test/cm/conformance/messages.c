/* Messages arrive whole and in order, whatever their size and however their data crosses. */
#include "test/cm/conformance/suite.h"

typedef struct sizes {
    size_t at[64], count;
} sizes;

/* Sizes at, and on both sides of, each size where the way of crossing changes. */
static sizes awkward_sizes(const end *side)
{
    const cm_transport *transport = cm_stream_transport(side->stream);
    size_t largest_head = transport->max_frame - sizeof(cm_frame);
    size_t edges[] = {1,
                      8,
                      CM_PRIVATE_LIMIT,
                      transport->inline_limit,
                      largest_head,
                      transport->max_frame,
                      CM_HEAP_LARGEST,
                      least_lent(side) - 1};
    sizes found = {{9 * MIB + 3}, 1};

    for (size_t i = 0; i < CM_COUNT(edges); i++) {
        for (size_t size = edges[i] - 1; size <= edges[i] + 1; size++)
            found.at[found.count++] = size;
    }
    return found;
}

static void the_transport_is_the_one_asked_for(void)
{
    pair ends = join_new(NULL);

    assert_string_equal(cm_stream_transport(ends.near->stream)->name, getenv("CAIRN_TRANSPORT"));
    assert_ptr_equal(cm_stream_transport(ends.far->stream), cm_stream_transport(ends.near->stream));
}

static void heads_of_every_size_keep_their_order(void)
{
    pair ends = join_new("window=1GiB");
    sizes all = awkward_sizes(ends.near);

    for (size_t i = 0; i < all.count; i++)
        send_head(ends.near, all.at[i], i);
    for (size_t i = 0; i < all.count; i++)
        expect_head(ends.far, all.at[i], i);
}

static void send_bulk_of_every_size(size_t needed)
{
    pair ends = join_new("window=1GiB");
    sizes all = awkward_sizes(ends.near);

    for (size_t i = 0; i < all.count; i++) {
        cm_slice slice = patterned(site_of(ends.near), all.at[i], 100 + i);

        send_bulk(ends.near, i, i, &slice, 1, needed);
        cm_buffer_release(slice.buffer);
    }
    for (size_t i = 0; i < all.count; i++) {
        letter *message = receive(ends.far, i, i);

        assert_int_equal(message->bulk_count, 1);
        expect_slice(message->bulk[0], all.at[i], 100 + i);
        consume(ends.far, message);
    }
}

static void needed_bulk_of_every_size_comes_with_its_message(void)
{
    send_bulk_of_every_size(1);
}

static void optional_bulk_of_every_size_can_be_had(void)
{
    send_bulk_of_every_size(0);
}

static void only_bulk_past_the_limits_is_lent(void)
{
    pair ends = join_new(NULL);
    site *sender = site_of(ends.near);
    size_t least = least_lent(ends.near);
    cm_slice slice = patterned(sender, least, 0);

    send_bulk(ends.near, 0, 0, &(cm_slice){slice.buffer, 0, least - 1}, 1, 0);
    assert_int_equal(COUNTER(sender, bytes_lent), 0);
    assert_in_range(COUNTER(sender, bytes_sent), least - 1, least + KIB);
    send_bulk(ends.near, 0, 0, &slice, 1, 0);
    assert_int_equal(COUNTER(sender, bytes_lent), least);
    assert_in_range(COUNTER(sender, bytes_sent), least - 1, least + KIB);
    cm_buffer_release(slice.buffer);
    expect_head(ends.far, 0, 0);
    expect_head(ends.far, 0, 0);
}

/* Together the small slices overflow a frame, and they lie in private and in shared memory. */
static void the_most_slices_cross_with_any_head(void)
{
    pair ends = join_new(NULL);
    size_t frame = cm_stream_transport(ends.near->stream)->max_frame;
    size_t heads[] = {0, frame - sizeof(cm_frame) - CM_MAX_BULK * sizeof(cm_bulk_entry), 2 * MIB};
    cm_slice small = patterned(site_of(ends.near), CM_PRIVATE_LIMIT, 0);
    cm_slice large = patterned(site_of(ends.near), least_lent(ends.near) + MIB, 0);
    cm_slice bulk[CM_MAX_BULK];

    for (size_t i = 0; i < CM_MAX_BULK; i++)
        bulk[i] =
            i % 5 ? (cm_slice){small.buffer, i, i * 77} : (cm_slice){large.buffer, i, i * 999};
    bulk[70].size = least_lent(ends.near);
    for (size_t h = 0; h < CM_COUNT(heads); h++) {
        send_bulk(ends.near, heads[h], h, bulk, CM_MAX_BULK, CM_MAX_BULK / 2);

        letter *message = receive(ends.far, heads[h], h);

        assert_int_equal(message->bulk_count, CM_MAX_BULK);
        for (size_t i = 0; i < CM_MAX_BULK; i++)
            expect_slice(message->bulk[i], bulk[i].size, i);
        consume(ends.far, message);
    }
    cm_buffer_release(small.buffer);
    cm_buffer_release(large.buffer);
}

static void one_slice_too_many_is_refused_and_does_no_harm(void)
{
    pair ends = join_new(NULL);
    cm_slice bulk[CM_MAX_BULK + 1] = {0};
    void *head;

    assert_status(cm_stream_begin(ends.near->stream, 0, bulk, CM_COUNT(bulk), 0, &head),
                  CAIRN_LIMIT);
    assert_error_holds("at most 96");
    round_trip(ends);
}

static size_t mixed_size(size_t index)
{
    size_t mixed = index * 2654435761U >> 7;

    return mixed % (index % 97 == 0 ? 300 * KIB : index % 7 == 0 ? 20 * KIB : 200);
}

/* Each burst is more than a transport buffers, so rings wrap and backlogs form. */
static void both_directions_flow_at_once(void)
{
    enum {
        BURSTS = 8,
        BURST = 500
    };
    pair ends = join_new("window=16MiB");

    for (size_t first = 0; first < (size_t)BURSTS * BURST; first += BURST) {
        for (size_t i = first; i < first + BURST; i++) {
            send_head(ends.near, mixed_size(i), i);
            send_head(ends.far, mixed_size(i + 1), i);
        }
        for (size_t i = first; i < first + BURST; i++) {
            expect_head(ends.far, mixed_size(i), i);
            expect_head(ends.near, mixed_size(i + 1), i);
        }
    }
    assert_int_equal(COUNTER(site_of(ends.far), messages_received), BURSTS * BURST);
}

static void a_full_link_is_not_ready_until_its_peer_reads(void)
{
    pair ends = join_new("window=1GiB");
    size_t sent = 0;

    for (; cm_stream_ready(ends.near->stream); sent++)
        send_head(ends.near, 3000, sent);
    assert_true(cm_stream_has_credit(ends.near->stream));
    RUN_UNTIL(cm_stream_ready(ends.near->stream));
    for (size_t i = 0; i < sent; i++)
        expect_head(ends.far, 3000, i);
}

int test_messages(const char *only)
{
    const solo tests[] = {
        SOLO(the_transport_is_the_one_asked_for),
        SOLO(heads_of_every_size_keep_their_order),
        SOLO(needed_bulk_of_every_size_comes_with_its_message),
        SOLO(optional_bulk_of_every_size_can_be_had),
        SOLO(only_bulk_past_the_limits_is_lent),
        SOLO(the_most_slices_cross_with_any_head),
        SOLO(one_slice_too_many_is_refused_and_does_no_harm),
        SOLO(both_directions_flow_at_once),
        SOLO(a_full_link_is_not_ready_until_its_peer_reads),
    };

    return run_solos_over_transports(tests, CM_COUNT(tests), only);
}
