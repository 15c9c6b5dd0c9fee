#include "test/remote/sites.h"

#include "test/support/disk.h"

#include <cairn/gateway.h>

#include <arpa/inet.h>
#include <glob.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_ENDS = 128
};

#define DELAY 0.003 /* seconds, each way */

struct site {
    job *gateway, *link;
    const char *state, *settings;
    char channel[64], url[64];
    bool is_far;
    atomic_int port, link_port;
    atomic_int cuts, cuts_made;
    atomic_bool is_long, down, stopping, closing;
    atomic_size_t bytes;
};

static void serve(const cairn_group *group, const void *arg)
{
    site *self = (site *)arg;
    cairn_gateway_spec spec = {.state = self->state,
                               .channels = (const char *[]){self->channel},
                               .channel_count = 1,
                               .listen = true,
                               .key = self->is_far ? getenv("CAIRN_KEY") : NULL,
                               .settings = self->settings};
    cairn_gateway *gateway;

    (void)group;
    assert_ok(cairn_gateway_open(&spec, &gateway));
    self->port = cairn_gateway_port(gateway);
    while (!self->stopping)
        usleep(1000);
    cairn_gateway_close(gateway);
}

/* The link */

/* Callers are at even places, and each one's connection to the gateway follows it. */
typedef struct end {
    int fd;
    size_t size, sent; /* of what has been read from it */
    double due;
    char bytes[64 << 10];
} end;

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}, {0}};
}

static void hang_up(end *ends, size_t at)
{
    for (end *one = &ends[at & ~(size_t)1]; one <= &ends[at | 1]; one++) {
        if (one->fd > 0)
            close(one->fd);
        one->fd = 0;
        one->size = one->sent = 0;
    }
}

static void admit(const site *self, int door, end *ends)
{
    struct sockaddr_in gateway = loopback(self->port);
    size_t at = 0;

    while (ends[at].fd)
        assert_true((at += 2) < MOST_ENDS);
    ends[at].fd = accept(door, NULL, NULL);
    ends[at + 1].fd = socket(AF_INET, SOCK_STREAM, 0);
    if (self->down || !gateway.sin_port ||
        connect(ends[at + 1].fd, (struct sockaddr *)&gateway, sizeof gateway) < 0)
        hang_up(ends, at);
    for (size_t i = at; i < at + 2 && ends[i].fd; i++)
        setsockopt(ends[i].fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

static void carry(site *self, end *ends, size_t at, bool is_readable)
{
    end *from = &ends[at];

    if (from->fd && is_readable && from->size == 0) {
        ssize_t got = recv(from->fd, from->bytes, sizeof from->bytes, MSG_DONTWAIT);

        if (got <= 0)
            hang_up(ends, at);
        from->size = got > 0 ? (size_t)got : 0;
        from->due = self->is_long ? scene_now() + DELAY : 0;
        self->bytes += at % 2 ? from->size : 0;
    }
    if (from->size == 0 || scene_now() < from->due)
        return;

    ssize_t sent = send(ends[at ^ 1].fd, from->bytes + from->sent, from->size - from->sent,
                        MSG_DONTWAIT | MSG_NOSIGNAL);

    from->sent += sent > 0 ? (size_t)sent : 0;
    if (from->sent == from->size)
        from->size = from->sent = 0;
}

static void take_turn(site *self, int door, end *ends)
{
    struct pollfd watched[MOST_ENDS + 1] = {[MOST_ENDS] = {door, POLLIN, 0}};
    int cuts = self->cuts;

    for (size_t at = 0; at < MOST_ENDS && cuts > self->cuts_made; at += 2)
        hang_up(ends, at);
    self->cuts_made = cuts;
    for (size_t at = 0; at < MOST_ENDS; at++)
        watched[at] = (struct pollfd){
            ends[at].fd ? ends[at].fd : -1,
            (short)((ends[at].size ? 0 : POLLIN) |
                    (ends[at ^ 1].size && scene_now() >= ends[at ^ 1].due ? POLLOUT : 0)),
            0};
    poll(watched, MOST_ENDS + 1, 1);
    for (size_t at = 0; at < MOST_ENDS; at++) {
        if (watched[at].revents & POLLERR)
            hang_up(ends, at);
        carry(self, ends, at, watched[at].revents & POLLIN);
    }
    if (watched[MOST_ENDS].revents)
        admit(self, door, ends);
}

static void relay(const cairn_group *group, const void *arg)
{
    site *self = (site *)arg;
    struct sockaddr_in address = loopback(0);
    int door = socket(AF_INET, SOCK_STREAM, 0);
    end *ends = calloc(MOST_ENDS, sizeof *ends);

    (void)group;
    assert_int_equal(bind(door, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(door, MOST_ENDS), 0);
    getsockname(door, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    self->link_port = ntohs(address.sin_port);
    while (!self->closing)
        take_turn(self, door, ends);
    free(ends);
}

void site_cut(site *at)
{
    int cuts = ++at->cuts;

    AWAIT(at->cuts_made >= cuts);
}

void site_set_down(site *at, bool down)
{
    at->down = down;
    if (down)
        site_cut(at);
}

void site_lengthen(site *at)
{
    at->is_long = true;
}

size_t site_bytes(const site *at)
{
    return at->bytes;
}

/* The gateway */

void site_start(site *at)
{
    at->stopping = false;
    at->gateway = job_start(1, serve, at);
    AWAIT(at->port);
}

void site_kill(site *at)
{
    at->port = 0;
    job_kill(at->gateway, EVERY_RANK);
}

void site_stop(site *at)
{
    at->port = 0;
    at->stopping = true;
    job_finish(at->gateway);
}

void site_restart_with(site *at, const char *settings)
{
    site_stop(at);
    at->settings = settings;
    site_start(at);
}

void site_close(site *at)
{
    site_stop(at);
    at->closing = true;
    job_finish(at->link);
}

static site *open_site(const char *state, const char *channel, const char *settings)
{
    site *self = scene_share(sizeof *self);

    self->state = state;
    self->settings = settings;
    self->is_far = strchr(channel, ':');
    snprintf(self->channel, sizeof self->channel, "%s", channel);
    self->link = job_start(1, relay, self);
    site_start(self);
    AWAIT(self->link_port);
    snprintf(self->url, sizeof self->url, "cairn://127.0.0.1:%d/heat", self->link_port);
    return self;
}

static void make_keys(const cairn_group *group, const void *arg)
{
    const char *const channels[] = {"heat"};
    char id[CAIRN_KEY_ID_SIZE];

    (void)group;
    (void)arg;
    assert_ok(cairn_key_create("state", "reader.key", channels, 1, false, id));
    assert_ok(cairn_key_create("state", "deployer.key", channels, 1, true, id));
}

site *site_open(const char *settings)
{
    if (access("reader.key", F_OK) != 0)
        job_run(1, make_keys, NULL);
    setenv("CAIRN_KEY", "reader.key", true);
    return open_site("state", "heat", settings);
}

site *site_open_far(const site *source, const char *settings)
{
    return open_site("far", source->url, settings);
}

const char *site_url(const site *at)
{
    return at->url;
}

/* Returns how many there are. */
static int measure(const site *at, const char *pattern, size_t *bytes)
{
    char full[128];
    struct stat info;
    glob_t found;

    snprintf(full, sizeof full, "%s/outlets/heat/%s", at->state, pattern);
    if (glob(full, 0, NULL, &found) != 0)
        return 0;

    int count = (int)found.gl_pathc;

    for (int i = 0; i < count; i++)
        *bytes += stat(found.gl_pathv[i], &info) == 0 ? (size_t)info.st_size : 0;
    globfree(&found);
    return count;
}

size_t site_logged(const site *at)
{
    size_t bytes = 0;

    measure(at, "*.cairnlog/0.[0-9]*", &bytes);
    return bytes;
}

int site_entries(const site *at)
{
    return measure(at, "*", &(size_t){0});
}
