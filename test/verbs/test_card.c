/* Connections over the card rxe0: how it is chosen, and what happens when it or a peer fails.
 * This takes the link of rxenet down, so it is for the guest of rxe-run alone. */
#include "test/cm/site.h"

#include <linux/capability.h>
#include <net/if.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ANY "transport=auto interface=rxenet"
#define VERBS "transport=verbs interface=rxenet"

/* With no Unix socket in its contact, a peer is taken to be on another host. */
static pair join_from_afar(site *near, site *far)
{
    char *local = far->manager.contact;

    for (int field = 0; field < 4; field++)
        local = strchr(local, '/') + 1;
    *local = '0';
    return join(near, far);
}

static void expect_arrays_over(pair ends, const char *transport, const char *why)
{
    cm_slice slice = patterned(site_of(ends.near), 3 * MIB, 7);

    assert_string_equal(cm_stream_transport(ends.near->stream)->name, transport);
    assert_string_equal(cm_stream_transport(ends.far->stream)->name, transport);
    assert_holds(ends.near->stream->conn->why, why);
    send_bulk(ends.near, 1, 1, &slice, 1, 0);

    letter *message = receive(ends.far, 1, 1);

    expect_slice(message->bulk[0], slice.size, 7);
    consume(ends.far, message);
    cm_buffer_release(slice.buffer);
}

static void auto_takes_verbs_to_another_host_and_shm_on_this_one(void)
{
    site *near = site_open(ANY);

    expect_arrays_over(join_from_afar(near, site_open(ANY)), "verbs", "proved RoCE on rxe0");
    expect_arrays_over(join(near, site_open(ANY)), "shm", "");
    assert_said("", 0);
}

/* Root ignores the limit until it gives up its capabilities. */
static void limit_locked_memory(size_t size)
{
    struct __user_cap_header_struct self = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct held[2];

    assert_int_equal(syscall(SYS_capget, &self, held), 0);
    held[0].effective &= ~CAP_TO_MASK(CAP_IPC_LOCK);
    assert_int_equal(syscall(SYS_capset, &self, held), 0);
    assert_int_equal(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){size, size}), 0);
}

/* Each of the three nodes says so once, however many connections it has. */
static void expect_fallback(const char *settings, const char *why)
{
    site *near = site_open(settings);

    for (int i = 0; i < 2; i++)
        expect_arrays_over(join_from_afar(near, site_open(settings)), "tcp", why);
    assert_said(why, 3);
    assert_said("", 3);
}

static void too_little_locked_memory_means_tcp_and_one_message(void)
{
    limit_locked_memory(64 * KIB);
    expect_fallback(ANY, "ulimit -l");
}

static void arrays_that_cannot_be_locked_are_copied(void)
{
    limit_locked_memory(2 * MIB);
    expect_arrays_over(join_new(VERBS), "verbs", "");
    assert_said("copies arrays", 1);
}

static void set_link(bool up)
{
    struct ifreq request = {.ifr_name = "rxenet"};
    int fd = socket(AF_INET, SOCK_DGRAM, 0);

    assert_int_equal(ioctl(fd, SIOCGIFFLAGS, &request), 0);
    request.ifr_flags = (short)(up ? request.ifr_flags | IFF_UP : request.ifr_flags & ~IFF_UP);
    assert_int_equal(ioctl(fd, SIOCSIFFLAGS, &request), 0);
    close(fd);
}

static void a_link_that_is_down_means_tcp_and_one_message(void)
{
    cm_settings forced;
    cm_manager manager;

    set_link(false);
    unsetenv("CAIRN_INTERFACE");
    expect_fallback("transport=auto", "the link of rxe0 (rxenet) is down");
    assert_ok(cm_settings_read("transport=verbs", &forced));
    assert_status(cm_manager_init(&manager, &forced.node, NULL), CAIRN_UNSUPPORTED);
    assert_error_holds("is down");
}

static void lend_and_linger(const cairn_group *group, const void *arg)
{
    site *place = site_open(VERBS);
    end *side = dial(place, await_contact(), "somebody");
    cm_slice slice = patterned(place, PATTERN_SIZE, 0);

    (void)group, (void)arg;
    send_bulk(side, 1, 1, &slice, 1, 0);
    RUN_UNTIL(side->ending);
    cm_buffer_release(slice.buffer);
}

typedef struct reading {
    job *lender;
    end *side;
    letter *message;
    cm_get *get;
    char *copy;
} reading;

/* A get goes on only while this site runs, so it is left in the middle. */
static reading start_reading(void)
{
    reading made = {job_start(1, lend_and_linger, NULL), .copy = calloc(1, PATTERN_SIZE)};
    site *place = site_open(VERBS);

    post_contact(place->manager.contact);
    made.side = await_end(place, 0);
    made.message = receive(made.side, 1, 1);
    job_stop(made.lender, 0);
    assert_ok(cm_get_start(made.message->bulk[0], made.copy, &made.get));
    RUN_UNTIL(memcmp(made.copy, pattern(0), 64) == 0);
    assert_false(made.get->complete);
    return made;
}

static void a_lender_killed_in_the_middle_of_a_read_is_an_error(void)
{
    reading read = start_reading();

    job_kill(read.lender, 0);
    RUN_UNTIL(read.get->complete);
    assert_status(cm_get_finish(read.get), CAIRN_PEER_LOST);
    assert_error_holds("lost process");
    consume(read.side, read.message);
    free(read.copy);
    expect_arrays_over(join(site_open(VERBS), site_of(read.side)), "verbs", "");
}

static void a_lender_that_is_stopped_can_be_read(void)
{
    reading read = start_reading();

    RUN_UNTIL(read.get->complete);
    assert_ok(cm_get_finish(read.get));
    assert_pattern(read.copy, PATTERN_SIZE, 0);
    consume(read.side, read.message);
    free(read.copy);
    job_continue(read.lender, 0);
    site_close(site_of(read.side));
    job_finish(read.lender);
}

static size_t pinned_kib(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256] = "";

    while (strncmp(line, "VmPin:", 6) != 0)
        assert_non_null(fgets(line, sizeof line, status));
    fclose(status);
    return strtoul(line + 6, NULL, 10);
}

static void a_connection_locks_little_memory(void)
{
    site *hub = site_open(VERBS), *spokes[] = {site_open(VERBS), site_open(VERBS)};

    round_trip(join(spokes[0], hub));
    round_trip(join(spokes[1], hub));

    size_t before = pinned_kib();

    round_trip(join(spokes[0], spokes[1]));
    assert_in_range((pinned_kib() - before) / 2, 1, 350);
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(auto_takes_verbs_to_another_host_and_shm_on_this_one),
        SOLO(too_little_locked_memory_means_tcp_and_one_message),
        SOLO(arrays_that_cannot_be_locked_are_copied),
        SOLO(a_lender_killed_in_the_middle_of_a_read_is_an_error),
        SOLO(a_lender_that_is_stopped_can_be_read),
        SOLO(a_connection_locks_little_memory),
        SOLO(a_link_that_is_down_means_tcp_and_one_message),
    };

    if (!getenv("RXE_ADDR")) {
        puts("Run this through test/rxe-run.");
        return 1;
    }

    int failed = run_solos(tests, CM_COUNT(tests), argc > 1 ? argv[1] : NULL);

    set_link(true);
    return failed;
}
