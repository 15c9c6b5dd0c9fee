/* Links that are cut, long, crowded or many. It runs in network and mount namespaces of its own. */
#include "test/flexpath/gateway/doorstep.h"

#include <linux/sockios.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define BRIEF "transport=tcp silence=2s"
#define NAMESPACES "unshare", "--user", "--map-root-user", "--net", "--mount"

enum {
    SKIPPED = 77,
    CROWD = 1000,
};

static bool succeeds(const char *const *arguments)
{
    pid_t child;
    int status;

    return posix_spawnp(&child, arguments[0], NULL, NULL, (char **)arguments, environ) == 0 &&
           waitpid(child, &status, 0) == child && status == 0;
}

CM_PRINTF(1, 2) static void shell(const char *format, ...)
{
    char command[512];
    va_list args;

    va_start(args, format);
    vsnprintf(command, sizeof command, format, args);
    va_end(args);
    if (!succeeds(LIST("sh", "-ec", command)))
        fail_msg("This failed: %s", command);
}

static void cut(uint16_t port)
{
    shell("nft 'add rule inet net in tcp sport %u drop; add rule inet net in tcp dport %u drop'",
          port, port);
}

static void mend(void)
{
    shell("nft flush chain inet net in");
}

static uint16_t port_of(const end *side)
{
    return site_of(side)->manager.self.port;
}

static int unsent(const end *side)
{
    int bytes = 0;

    ioctl(side->stream->conn->link->socket->fd, SIOCOUTQ, &bytes);
    return bytes;
}

static void send_much(end *side)
{
    cm_slice slice = patterned(site_of(side), PATTERN_SIZE, 0);

    for (size_t i = 0; i < 2; i++)
        send_bulk(side, 8, i, &slice, 1, 1);
    cm_buffer_release(slice.buffer);
}

static void a_cut_is_noticed_and_a_stopped_peer_is_waited_for(void)
{
    site *near = site_open(BRIEF);
    pair stopped = join(near, site_open(BRIEF)), stopped_and_cut = join(near, site_open(BRIEF));
    pair idle = join(near, site_open(BRIEF)), busy = join(near, site_open(BRIEF));

    RUN_UNTIL(!idle.near->stream->conn->watched && !idle.far->stream->conn->watched);
    site_of(stopped.far)->paused = site_of(stopped_and_cut.far)->paused = true;
    send_much(stopped.near);
    send_much(stopped_and_cut.near);
    cut(port_of(idle.far));
    cut(port_of(busy.far));
    send_head(busy.near, 8, 0);
    send_head(busy.far, 8, 0);
    expect_ending(busy.near, CAIRN_PEER_LOST, "nothing has come from it for 2 s");
    expect_ending(busy.far, CAIRN_PEER_LOST, "nothing has come from it for 2 s");
    expect_ending(idle.near, CAIRN_PEER_LOST, "timed out");
    expect_ending(idle.far, CAIRN_PEER_LOST, "timed out");

    assert_int_equal(stopped_and_cut.near->ending, CAIRN_OK);
    cut(port_of(stopped_and_cut.far));
    expect_ending(stopped_and_cut.near, CAIRN_PEER_LOST, "nothing has come from it");

    /* By now its window has been full for twice the silence. */
    assert_true(unsent(stopped.near) > 0);
    site_of(stopped.far)->paused = false;
    expect_head(stopped.far, 8, 0);
    expect_head(stopped.far, 8, 1);
    round_trip(stopped);

    /* An idle link keeps no timer. */
    RUN_UNTIL(!cm_listed(&near->manager.vigil.link));
    mend();
}

/* As `ssh -L` does, it accepts at once and answers for a link that may be cut or long. */
typedef struct tunnel {
    struct pollfd fds[32]; /* the door, a spare, and then pairs */
    size_t count;
    uint16_t target;
    useconds_t delay;
    atomic_bool is_cut, is_done;
    pthread_t thread;
} tunnel;

static void pass_bytes(tunnel *self, size_t from)
{
    static char bytes[64 << 10];
    ssize_t size = read(self->fds[from].fd, bytes, sizeof bytes);

    usleep(self->delay);
    if (size <= 0)
        self->fds[from].events = 0;
    if (self->is_cut)
        return;
    if (size > 0)
        send(self->fds[from ^ 1].fd, bytes, (size_t)size, MSG_NOSIGNAL);
    else
        shutdown(self->fds[from ^ 1].fd, SHUT_WR);
}

static void *run_tunnel(void *arg)
{
    tunnel *self = arg;

    while (!self->is_done && poll(self->fds, self->count, 20) >= 0) {
        for (size_t i = 2; i < self->count; i++) {
            if (self->fds[i].revents & POLLIN)
                pass_bytes(self, i);
        }
        if (self->fds[0].revents && self->count < CM_COUNT(self->fds)) {
            self->fds[self->count++] =
                (struct pollfd){accept(self->fds[0].fd, NULL, NULL), POLLIN, 0};
            self->fds[self->count++] = (struct pollfd){knock(self->target), POLLIN, 0};
        }
    }
    return NULL;
}

static const char *open_tunnel(tunnel *self)
{
    cm_address door = {.v4 = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}}, .size = sizeof door.v4};
    int fd = socket(AF_INET, SOCK_STREAM, 0);

    assert_false(bind(fd, &door.any, door.size) || listen(fd, 8) ||
                 getsockname(fd, &door.any, &door.size));
    self->fds[0] = (struct pollfd){fd, POLLIN, 0};
    self->fds[1].fd = -1;
    self->count = 2;
    assert_int_equal(pthread_create(&self->thread, NULL, run_tunnel, self), 0);
    return address_of("127.0.0.1", cm_address_port(&door));
}

static void close_tunnel(tunnel *self)
{
    self->is_done = true;
    pthread_join(self->thread, NULL);
    for (size_t i = 0; i < self->count; i++)
        close(self->fds[i].fd);
}

static void behind_a_tunnel_the_end_that_dialled_notices_a_cut(void)
{
    site *guest = site_open(BRIEF), *napper = site_open(BRIEF);

    open_channels(NULL);
    make_key(NULL, "a.key", false, LIST("heat"));

    /* The gateway's own silence is 15 s, so it must beat as often as its guests ask. */
    uint16_t port = cairn_gateway_port(open_gateway((cairn_gateway_spec){0}, LIST("heat")));
    tunnel link = {.target = port};
    const char *through = open_tunnel(&link), *direct = address_of("127.0.0.1", port);
    pair idle = enter(guest, direct, "a.key", "heat"),
         napping = enter(napper, direct, "a.key", "heat");
    pair ends = enter(guest, through, "a.key", "heat");

    napper->paused = true;
    link.is_cut = true;
    expect_ending(ends.near, CAIRN_PEER_LOST, "nothing has come from it for 2 s");
    expect_ending(visit(guest, through, "a.key", "heat"), CAIRN_UNREACHABLE, "no answer in 2 s");
    link.is_cut = false;
    round_trip(enter(guest, through, "a.key", "heat"));
    napper->paused = false;
    round_trip(napping);
    round_trip(idle);
    close_tunnel(&link);
}

static void a_source_that_redials_replaces_its_dead_connection(void)
{
    site *guest = site_open(NULL);

    open_channels(NULL);
    make_key(NULL, "a.key", false, LIST("heat"));

    uint16_t port = cairn_gateway_port(
        open_gateway((cairn_gateway_spec){.state = "far", .meet = true, .key = "a.key"}, NULL));
    tunnel link = {.target = port};
    const char *address = address_of("127.0.0.1", port);

    open_gateway(
        (cairn_gateway_spec){.dial = open_tunnel(&link), .key = "a.key", .settings = "silence=2s"},
        LIST("heat"));
    await_said("the source is here");

    pair before = enter(guest, address, "a.key", "heat");

    link.is_cut = true;
    expect_ending(before.far, CAIRN_PEER_LOST, "nothing has come from it");
    link.is_cut = false;
    expect_ending(before.near, CAIRN_PEER_LOST, "");
    AWAIT(said("the source is here") == 2);
    round_trip(enter(guest, address, "a.key", "heat"));
    close_tunnel(&link);
}

static void a_gateway_is_reached_by_name_and_by_either_family(void)
{
    static const char *const hosts[] = {"127.0.0.1", "[::1]",     "localhost",    "198.51.100.1",
                                        "[fd00::1]", "half-dead", "Gateway.Test."};
    site *guest = site_open(NULL);

    open_channels(NULL);
    make_key(NULL, "a.key", false, LIST("heat"));
    unsetenv("CAIRN_INTERFACE");

    uint16_t port = cairn_gateway_port(open_gateway((cairn_gateway_spec){0}, LIST("heat")));

    shell("nft 'add rule inet net in ip daddr 192.0.2.1 drop; add rule inet net in ip6 daddr "
          "fd01::1 drop'");
    for (size_t i = 0; i < CM_COUNT(hosts); i++)
        round_trip(enter(guest, address_of(hosts[i], port), "a.key", "heat"));
    assert_said("(::1) came", 1);
    expect_ending(visit(guest, address_of("nowhere", port), "a.key", "heat"), CAIRN_UNREACHABLE,
                  "its address cannot be found");

    port = cairn_gateway_port(open_gateway(
        (cairn_gateway_spec){.state = "narrow", .settings = "interface=good"}, LIST("heat")));
    make_key("narrow", "b.key", false, LIST("heat"));
    round_trip(enter(guest, address_of("198.51.100.1", port), "b.key", "heat"));
    round_trip(enter(guest, address_of("[fd00::1]", port), "b.key", "heat"));
    expect_ending(visit(guest, address_of("127.0.0.1", port), "b.key", "heat"), CAIRN_UNREACHABLE,
                  "Connection refused");
    mend();
}

/* Dials as another host would, and returns the address that it got through on. */
static const char *reach(site *near, site *far, char text[INET6_ADDRSTRLEN])
{
    cm_contact elsewhere = far->manager.self;
    cm_address peer = {.size = sizeof peer.v6};
    char contact[CM_CONTACT_MAX];

    elsewhere.place++;
    cm_contact_format(&elsewhere, contact);

    end *caller = dial(near, contact, "somebody");

    round_trip((pair){caller, await_end(far, 0)});
    assert_int_equal(getpeername(caller->stream->conn->link->socket->fd, &peer.any, &peer.size), 0);
    return cm_address_text(&peer, text);
}

static void an_unreachable_interface_is_passed_over(void)
{
    char text[INET6_ADDRSTRLEN];

    unsetenv("CAIRN_INTERFACE");

    site *near = site_open("transport=tcp"), *far = site_open("transport=tcp");
    site *narrow = site_open("transport=tcp interface=good");

    assert_string_equal(cm_address_text(&far->manager.self.addresses[0], text), "192.0.2.1");
    shell("nft 'add rule inet net in ip daddr 192.0.2.1 drop; add rule inet net in meta nfproto "
          "ipv6 drop'");

    double start = scene_now();

    assert_string_equal(reach(near, far, text), "198.51.100.1");
    /* The first address would have been given up only after 10 s. */
    assert_true(scene_now() - start < 9);
    assert_null(strstr(narrow->manager.contact, "192.0.2.1"));
    assert_string_equal(reach(near, narrow, text), "198.51.100.1");
    mend();
}

/* Keeps a thousand connections to the port: silent, noisy, and stuck in a handshake. One that is
 * dropped comes again. */
static void be_a_crowd(const cairn_group *group, const void *arg)
{
    static const char *const openings[] = {"", "\x16\x03\x01\x01\x01", "\x16",
                                           "GET / HTTP/1.1\r\n"};
    static struct pollfd fds[CROWD];
    const _Atomic uint16_t *port = arg;
    size_t knocks = 0;

    (void)group;
    allow_descriptors(2 * (size_t)CROWD);
    await_cue("open");
    while (!cue_count("done")) {
        for (size_t i = 0; i < CROWD; i++) {
            const char *opening = openings[i % CM_COUNT(openings)];

            if (fds[i].revents == POLLOUT) {
                send(fds[i].fd, opening, strlen(opening), MSG_NOSIGNAL);
                fds[i].events = POLLRDHUP;
            } else if (fds[i].revents || !fds[i].events) {
                if (fds[i].events)
                    close(fds[i].fd);
                fds[i] = (struct pollfd){knock(*port), POLLOUT, 0};
                if (++knocks == 2 * (size_t)CROWD)
                    cue("crowded");
            }
        }
        poll(fds, CROWD, 20);
    }
}

static void serve_in_a_crowd(const cairn_group *group, const void *arg)
{
    (void)group;
    allow_descriptors(1024);

    site *guest = site_open(NULL), *traveller = site_open(NULL);

    open_channels(NULL);
    make_key(NULL, "a.key", false, LIST("heat"));

    cairn_gateway *gateway = open_gateway((cairn_gateway_spec){0}, LIST("heat"));
    tunnel link = {.target = cairn_gateway_port(gateway), .delay = 25000};
    const char *through = open_tunnel(&link);
    pair steady = enter(guest, address_of("127.0.0.1", link.target), "a.key", "heat");

    *(_Atomic uint16_t *)arg = link.target;
    cue("open");
    while (!cue_count("crowded"))
        round_trip(steady);
    for (int i = 0; i < 2; i++) {
        pair ends = enter(traveller, through, "a.key", "heat");

        round_trip(ends);
        round_trip(steady);
        hang_up(ends.near);
    }
    /* Neither call had to be made twice. */
    assert_int_equal(said("came with"), 3);
    cue("done");
    close_tunnel(&link);
    assert_int_equal(link.count, 2 + 2 * 2);
    close_gateway(gateway);
    assert_said("dropped a connection", 3);
    assert_said("more lines about connections that proved no key", 1);
    assert_in_range(said(""), 7, 10);
}

static void a_crowd_disturbs_no_guest(SCENE_STATE)
{
    void *port = scene_share(sizeof(uint16_t));
    job *crowd = job_start(1, be_a_crowd, port);

    job_run(1, serve_in_a_crowd, port);
    job_finish(crowd);
}

static void lay_out_network(void)
{
    shell("ip link set lo up; ip link add name good up type veth peer name bad; ip link set bad up;"
          "ip address add 192.0.2.1/24 dev bad; ip address add fd01::1/64 dev bad nodad;"
          "ip address add 198.51.100.1/24 dev good; ip address add fd00::1/64 dev good nodad;"
          "nft 'add table inet net; add chain inet net in { type filter hook input priority 0; }'");
    shell("mount -t tmpfs none /run; echo 'hosts: files' >/run/nsswitch.conf;"
          "printf '%%s\\n' '127.0.0.1 localhost' 'fd00::1 gateway.test. gateway.test' 'fd01::1 "
          "half-dead' "
          "'192.0.2.1 half-dead' '198.51.100.1 half-dead' >/run/hosts;"
          "mount --bind /run/hosts /etc/hosts; mount --bind /run/nsswitch.conf /etc/nsswitch.conf");
    setenv("RESOLV_MULTI", "on", 1);
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(a_cut_is_noticed_and_a_stopped_peer_is_waited_for),
        SOLO(behind_a_tunnel_the_end_that_dialled_notices_a_cut),
        SOLO(a_source_that_redials_replaces_its_dead_connection),
        SOLO(a_gateway_is_reached_by_name_and_by_either_family),
        SOLO(an_unreachable_interface_is_passed_over),
    };
    const struct CMUnitTest scenes[] = {SCENE(a_crowd_disturbs_no_guest)};
    char path[4096];

    if (argc < 2 || strcmp(argv[1], "--inside") != 0) {
        snprintf(path, sizeof path, "%s:/usr/sbin:/sbin", getenv("PATH"));
        setenv("PATH", path, 1);
        if (succeeds(LIST(NAMESPACES, "sh", "-c", "ip link set lo up && nft list ruleset")))
            execvp("unshare", (char **)LIST(NAMESPACES, argv[0], "--inside", argv[1]));
        return SKIPPED;
    }
    lay_out_network();

    int failed = run_solos(tests, CM_COUNT(tests), argv[2]);

    return failed + RUN_SCENES(scenes, argc - 1, argv + 1) > 0;
}
