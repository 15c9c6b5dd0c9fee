/* The verbs module by itself, on the card of the interface that argv[1] names. The two devices
 * only ever sleep on their descriptors, so a lost wake-up is a failure. */
#include "cm/verbs/verbs.h"
#include "test/cm/solo.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern const cm_driver cairn_driver;
static const cm_driver *const driver = &cairn_driver;
static const char *interface;

typedef struct errand {
    cm_operation operation;
    int completions;
    cm_completion last;
} errand;

typedef struct side {
    cm_device *device;
    cm_region *region;
    char *memory;
    int broken; /* how many connections have failed */
    char why[CM_DEVICE_ERROR_MAX];
} side;

typedef struct line {
    cm_peer *near, *far;
} line;

#define MEMORY (256 * KIB)

static side near, far;

static void open_side(side *made)
{
    cm_card_wish wish = {"", interface, true};
    cm_card cards[CM_MAX_CARDS];

    if (driver->list(&wish, cards, made->why) != 1 ||
        !(made->device = driver->open(&wish, cards, made->why)))
        fail_msg("%s", made->why);
    made->memory = aligned_alloc(4 * KIB, MEMORY);
    memcpy(made->memory, pattern(made == &far), MEMORY);
    made->region = driver->pin(made->device, made->memory, MEMORY, true, 0);
    assert_non_null(made->region);
}

static void open_sides(void)
{
    open_side(&near);
    open_side(&far);
}

static size_t collect(side *at, bool woken)
{
    cm_completion done[4];
    size_t count = driver->poll(at->device, done, CM_COUNT(done), woken);

    for (size_t i = 0; i < count; i++) {
        errand *ended = (errand *)done[i].operation;

        if (done[i].failed)
            memcpy(at->why, at->device->error, sizeof at->why);
        if (ended)
            *ended = (errand){ended->operation, ended->completions + 1, done[i]};
        else
            at->broken++;
    }
    return count;
}

static void run_sides(const char *condition)
{
    struct pollfd fds[2 * CM_DEVICE_FDS];

    for (size_t i = 0; i < CM_COUNT(fds); i++)
        fds[i] = (struct pollfd){(i % 2 ? far : near).device->fds[i / 2], POLLIN, 0};

    bool idle = driver->arm(near.device) && driver->arm(far.device);

    if (collect(&near, false) + collect(&far, false) > 0 || !idle)
        return;
    if (poll(fds, CM_COUNT(fds), 1000 * (int)DEADLINE) <= 0)
        fail_msg("nothing woke us for %s", condition);
    collect(&near, true);
    collect(&far, true);
}

#define RUN_UNTIL(condition)                                                                       \
    while (!(condition))                                                                           \
    run_sides(#condition)

static cm_peer *meet(side *from, const side *to, unsigned char secret)
{
    cm_meeting meeting = {to->device->address, to->device->address_size, from == &near, {0}};

    meeting.secret[sizeof meeting.secret - 1] = secret;

    cm_peer *peer = driver->connect(from->device, &meeting);

    if (!peer)
        fail_msg("%s", from->device->error);
    return peer;
}

static line join(unsigned char secret)
{
    cm_peer *waiting = meet(&far, &near, secret);

    return (line){meet(&near, &far, secret), waiting};
}

static cm_operation *prepare(errand *task, side *at, size_t offset, size_t size)
{
    *task =
        (errand){.operation = {.data = at->memory + offset, .size = size, .region = at->region}};
    return &task->operation;
}

static void expect_success(const errand *task)
{
    RUN_UNTIL(task->completions);
    if (task->last.failed)
        fail_msg("%s; %s", near.why, far.why);
}

static cm_outcome pass_message(line ends, size_t size, size_t seed)
{
    errand sent, received;
    cm_outcome outcome;

    memcpy(near.memory, pattern(seed), size);
    assert_int_equal(driver->receive(far.device, ends.far, prepare(&received, &far, 0, 8 * KIB)),
                     CM_POSTED);
    prepare(&sent, &near, 0, size);
    RUN_UNTIL((outcome = driver->send(near.device, ends.near, &sent.operation)) != CM_BUSY);
    if (outcome != CM_SENT)
        expect_success(&sent);
    expect_success(&received);
    assert_int_equal(received.last.size, size);
    assert_pattern(far.memory, size, seed);
    return outcome;
}

static void small_sends_seldom_ask_for_a_completion(void)
{
    size_t signalled = 0;

    open_sides();

    line ends = join(1);
    size_t limit = verbs_device_of(near.device)->max_inline;

    for (size_t i = 0; i < (size_t)10 * VERBS_SIGNAL_EVERY; i++)
        signalled += pass_message(ends, i % (limit + 1), i) == CM_POSTED;
    assert_int_equal(signalled, 10);
    assert_int_equal(pass_message(ends, limit, 1), CM_SENT);
    assert_int_equal(pass_message(ends, limit + 1, 2), CM_POSTED);
    assert_int_equal(pass_message(ends, 8 * KIB, 3), CM_POSTED);
}

static void reads_run_side_by_side_in_a_process_that_forks(void)
{
    const size_t piece = MEMORY / CM_PEER_READS;
    errand reads[CM_PEER_READS];

    open_sides();

    line ends = join(1);

    pass_message(ends, 0, 0);

    pid_t child = fork();

    if (child == 0)
        _exit(0);
    memset(near.memory, 0, MEMORY);
    memcpy(far.memory, pattern(5), MEMORY);
    assert_int_equal(waitpid(child, NULL, 0), child);
    for (size_t i = 0; i < CM_COUNT(reads); i++)
        assert_int_equal(driver->read(near.device, ends.near,
                                      prepare(&reads[i], &near, i * piece, piece), far.region->key,
                                      far.region->address + i * piece),
                         CM_POSTED);
    for (size_t i = 0; i < CM_COUNT(reads); i++)
        expect_success(&reads[i]);
    assert_pattern(near.memory, MEMORY, 5);
}

static void a_read_past_a_region_fails_that_connection_alone(void)
{
    errand read;

    open_sides();

    line ends = join(1), other = join(2);

    pass_message(ends, 8, 0);
    driver->read(near.device, ends.near, prepare(&read, &near, 0, 64), far.region->key,
                 far.region->address + MEMORY - 8);
    RUN_UNTIL(near.broken);
    driver->disconnect(near.device, ends.near);
    RUN_UNTIL(read.completions);
    assert_true(read.last.failed);
    if (!verbs_device_of(near.device)->iwarp)
        assert_holds(near.why, "refused a read");
    pass_message(other, 8, 1);
    assert_int_equal(near.broken, 1);
}

static void a_call_needs_the_secret_and_uses_it_up(void)
{
    open_sides();

    cm_peer *waiting = meet(&far, &near, 1);

    meet(&near, &far, 2);
    RUN_UNTIL(near.broken == 1);
    assert_holds(near.why, "refused the call");

    line ends = {meet(&near, &far, 1), waiting};

    pass_message(ends, 8, 0);
    meet(&near, &far, 1);
    RUN_UNTIL(near.broken == 2);
    pass_message(ends, 8, 1);
    assert_int_equal(far.broken, 0);
}

static void a_malformed_address_is_refused(void)
{
    open_sides();

    verbs_address address = verbs_device_of(far.device)->address;
    cm_meeting meeting = {(unsigned char *)&address, sizeof address - 1, true, {0}};

    assert_null(driver->connect(near.device, &meeting));
    assert_holds(near.device->error, "malformed");
    meeting.address_size++;
    address.version = address.version == 4 ? 6 : 4;
    assert_null(driver->connect(near.device, &meeting));
    assert_holds(near.device->error, "and the peer's IPv");
}

static void what_came_before_a_close_arrives_and_the_rest_is_given_back_once(void)
{
    errand receives[CM_PEER_RECEIVES], sent;

    open_sides();

    line ends = join(1);

    pass_message(ends, 8, 0);
    for (size_t i = 0; i < CM_COUNT(receives); i++)
        driver->receive(far.device, ends.far, prepare(&receives[i], &far, i * KIB, KIB));
    driver->send(near.device, ends.near, prepare(&sent, &near, 0, KIB));
    while (!sent.completions)
        collect(&near, false);
    driver->release(near.device, ends.near);
    RUN_UNTIL(far.broken);
    assert_int_equal(receives[0].last.size, KIB);
    driver->disconnect(far.device, ends.far);
    while (collect(&far, true))
        continue;
    for (size_t i = 0; i < CM_COUNT(receives); i++) {
        assert_int_equal(receives[i].completions, 1);
        assert_int_equal(receives[i].last.failed, i > 0);
    }
    assert_int_equal(far.broken, 1);
}

static void more_peers_get_more_completion_queues(void)
{
    line ends[20];

    open_sides();
    for (size_t i = 0; i < CM_COUNT(ends); i++)
        ends[i] = join((unsigned char)i);
    for (size_t i = 0; i < CM_COUNT(ends); i++)
        pass_message(ends[i], KIB, i);
    assert_int_equal(verbs_device_of(far.device)->queue_count, 2);
    for (size_t i = 0; i < CM_COUNT(ends); i++) {
        driver->release(near.device, ends[i].near);
        driver->release(far.device, ends[i].far);
    }
    assert_int_equal(verbs_device_of(far.device)->queues[0].vacancies, 16);
    driver->unpin(far.device, far.region);
    driver->close(far.device);
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(small_sends_seldom_ask_for_a_completion),
        SOLO(reads_run_side_by_side_in_a_process_that_forks),
        SOLO(a_read_past_a_region_fails_that_connection_alone),
        SOLO(a_call_needs_the_secret_and_uses_it_up),
        SOLO(a_malformed_address_is_refused),
        SOLO(what_came_before_a_close_arrives_and_the_rest_is_given_back_once),
        SOLO(more_peers_get_more_completion_queues),
    };

    interface = argc > 1 ? argv[1] : "";
    return run_solos(tests, CM_COUNT(tests), argc > 2 ? argv[2] : NULL);
}
