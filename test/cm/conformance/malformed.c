/* A peer that has the key, and then sends nonsense, loses its own connection and nothing more. */
#include "test/cm/conformance/suite.h"

enum {
    OPEN_STREAM = 1, /* the id of a caller's first stream */
    ENTRY = sizeof(cm_bulk_entry),
};

typedef struct forgery {
    const char *complaint;
    size_t size; /* of the body */
    cm_frame header;
    union {
        uint64_t number;
        cm_bulk_entry entry;
        char bytes[1024];
    } body;
} forgery;

#define HEADER(what, ...) .header = {.kind = what, .stream = OPEN_STREAM, __VA_ARGS__}

static const forgery forgeries[] = {
    {"unknown kind 99", 0, HEADER(99)},
    {"wrong stream", 0, .header = {.kind = CM_FRAME_MESSAGE, .stream = 77}},
    {"wrong stream", 1, HEADER(CM_FRAME_OPEN)},
    {"opened a stream wrongly", 1, .header = {.kind = CM_FRAME_OPEN, .stream = 2}},
    {"opened a stream wrongly", CM_MAX_TARGET, .header = {.kind = CM_FRAME_OPEN, .stream = 3}},
    {"at most 65536 streams", 1, .header = {.kind = CM_FRAME_OPEN, .stream = UINT32_MAX}},
    {"credit for more", 8, HEADER(CM_FRAME_CREDIT), .body.number = 1},
    {"credit for more", 3, HEADER(CM_FRAME_CREDIT)},
    {"closed a stream wrongly", 2, HEADER(CM_FRAME_CLOSE)},
    {"closed a stream wrongly", 1024, HEADER(CM_FRAME_CLOSE)},
    {"has not been lent", 8, HEADER(CM_FRAME_RETURN)},
    {"malformed message", ENTRY - 1, HEADER(CM_FRAME_MESSAGE, .bulk_count = 1)},
    {"malformed message", 1024, HEADER(CM_FRAME_MESSAGE, .bulk_count = 255)},
    {"malformed message", 0, HEADER(CM_FRAME_MESSAGE, .needed = 1)},
    {"malformed message", 0, HEADER(CM_FRAME_LARGE)},
    {"malformed message", 8, HEADER(CM_FRAME_MESSAGE, .scale = 1)},
    {"without its bulk data", ENTRY, HEADER(CM_FRAME_MESSAGE, .bulk_count = 1)},
    {"without its bulk data", ENTRY + 8, HEADER(CM_FRAME_MESSAGE, .bulk_count = 1),
     .body.entry = {.size = 9, .means = CM_BULK_INLINE}},
    {"without its bulk data", ENTRY, HEADER(CM_FRAME_MESSAGE, .bulk_count = 1),
     .body.entry = {.size = 9, .means = CM_BULK_PUSHED}},
    /* The words depend on whether the transport maps. */
    {"it ", ENTRY, HEADER(CM_FRAME_MESSAGE, .bulk_count = 1, .needed = 1),
     .body.entry = {.size = MIB, .means = CM_BULK_LENT, .token = {5, {6, 7}}}},
};

static void send_raw(end *side, const void *bytes, size_t size)
{
    char *frame;

    assert_ok(cm_conn_reserve(side->stream->conn, size, &frame));
    memcpy(frame, bytes, size);
    cm_conn_commit(side->stream->conn, size);
}

static void expect_expulsion(pair rogue, const char *complaint, pair honest)
{
    RUN_UNTIL(rogue.far->ending && rogue.near->ending);
    assert_holds(rogue.far->why, complaint);
    assert_true(rogue.far->ending == CAIRN_CORRUPT || rogue.far->ending == CAIRN_LIMIT);
    assert_status(rogue.near->ending, CAIRN_PEER_LOST);
    round_trip(honest);
}

static void each_malformed_frame_ends_only_its_connection(void)
{
    pair honest = join_new(NULL);
    site *mock = site_open(NULL);

    for (const forgery *next = forgeries; next < forgeries + CM_COUNT(forgeries); next++) {
        pair rogue = join(mock, site_of(honest.far));

        send_raw(rogue.near, &next->header, sizeof next->header + next->size);
        expect_expulsion(rogue, next->complaint, honest);
        assert_int_equal(rogue.far->inbox.count, 0);
    }
}

static void a_short_frame_ends_only_its_connection(void)
{
    pair honest = join_new(NULL), rogue = join(site_open(NULL), site_of(honest.far));

    send_raw(rogue.near, "abc", 3);
    expect_expulsion(rogue, "only 3 bytes", honest);
}

static void a_peer_that_ignores_credit_is_cut_off(void)
{
    pair honest = join_new("window=4KiB"), rogue = join(site_open(NULL), site_of(honest.far));

    for (int i = 0; i < 1000; i++)
        send_raw(rogue.near, &(cm_frame){.kind = CM_FRAME_MESSAGE, .stream = OPEN_STREAM},
                 sizeof(cm_frame));
    expect_expulsion(rogue, "more than it had credit for", honest);
    assert_in_range(rogue.far->inbox.count, 1, 100);
}

int test_malformed_frames(const char *only)
{
    const solo tests[] = {
        SOLO(each_malformed_frame_ends_only_its_connection),
        SOLO(a_short_frame_ends_only_its_connection),
        SOLO(a_peer_that_ignores_credit_is_cut_off),
    };

    return run_solos_over_transports(tests, CM_COUNT(tests), only);
}
