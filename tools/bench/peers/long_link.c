/* Long links between this network namespace and a new one: long_link NAME:MBIT/S:MILLISECONDS...
 *
 * Each is a tun device of that name on either side, with that rate and round trip. Its queue holds
 * one round trip's worth, and drops the rest. Packets stay as large as the kernel makes them, so
 * that several Gbit/s take little of a core. It prints a line when it is ready, and ends with its
 * input. */
#include <fcntl.h>
#include <linux/if.h>
#include <linux/if_tun.h>
#include <poll.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define TICK 250e-6 /* seconds between looks, while packets are on their way */

enum {
    MOST_WAYS = 8,
    LARGEST_PACKET = 66 << 10,
};

typedef struct packet {
    double due;
    size_t size; /* 0 if the next is at the start of the ring */
    char bytes[];
} packet;

/* One direction of a link. */
typedef struct way {
    int from, to;
    double rate, round_trip; /* in bytes a second, and seconds */
    double free_at;          /* when all that is queued will have left */
    char *ring;
    size_t capacity, head, tail;
} way;

static void require(bool ok, const char *what)
{
    if (!ok) {
        perror(what);
        exit(1);
    }
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static int open_tun(const char *link)
{
    struct ifreq request = {.ifr_flags = IFF_TUN | IFF_NO_PI | IFF_VNET_HDR};
    int fd = open("/dev/net/tun", O_RDWR | O_NONBLOCK);

    snprintf(request.ifr_name, sizeof request.ifr_name, "%.*s", (int)strcspn(link, ":"), link);
    require(fd >= 0 && ioctl(fd, TUNSETIFF, &request) == 0 &&
                ioctl(fd, TUNSETOFFLOAD, TUN_F_CSUM | TUN_F_TSO4) == 0,
            "/dev/net/tun");
    return fd;
}

static way lay(const char *link, int from, int to)
{
    way made = {.from = from, .to = to};
    char *rest = strchr(link, ':');

    require(rest, link);
    made.rate = strtod(rest + 1, &rest) * 1e6 / 8;
    made.round_trip = *rest ? strtod(rest + 1, NULL) / 1e3 : 0;
    made.capacity = (size_t)(2 * made.rate * made.round_trip) + (size_t)4 * LARGEST_PACKET;
    made.ring = malloc(made.capacity);
    require(made.ring, "malloc");
    memset(made.ring, 1, made.capacity);
    return made;
}

static size_t span_of(size_t size)
{
    return sizeof(packet) + (size + sizeof(packet) - 1) / sizeof(packet) * sizeof(packet);
}

static packet *packet_at(const way *self, size_t offset)
{
    return (packet *)(void *)(self->ring + offset);
}

/* NULL if the ring is full. */
static packet *find_room(way *self)
{
    size_t needed = span_of(LARGEST_PACKET) + sizeof(packet);

    if (self->head == self->tail)
        self->head = self->tail = 0;
    if (self->tail >= self->head && self->tail + needed > self->capacity && self->head > 0) {
        packet_at(self, self->tail)->size = 0;
        self->tail = 0;
    }
    return self->tail + needed <= (self->tail < self->head ? self->head : self->capacity)
               ? packet_at(self, self->tail)
               : NULL;
}

static void take_in(way *self, double time)
{
    static char dropped[LARGEST_PACKET];

    for (;;) {
        packet *next = self->free_at - time < self->round_trip ? find_room(self) : NULL;
        ssize_t size = read(self->from, next ? next->bytes : dropped, LARGEST_PACKET);

        if (size <= 0)
            return;
        if (!next)
            continue;
        self->free_at = (self->free_at > time ? self->free_at : time) + (double)size / self->rate;
        next->due = self->free_at + self->round_trip / 2;
        next->size = (size_t)size;
        self->tail += span_of(next->size);
    }
}

static void hand_out(way *self, double time)
{
    while (self->head != self->tail) {
        const packet *next = packet_at(self, self->head);

        if (next->size && (next->due > time || write(self->to, next->bytes, next->size) < 0))
            return;
        self->head = next->size ? self->head + span_of(next->size) : 0;
    }
}

static void carry(way *ways, size_t count)
{
    struct pollfd watched[1 + MOST_WAYS] = {{STDIN_FILENO, POLLIN, 0}};

    for (size_t i = 0; i < count; i++)
        watched[1 + i] = (struct pollfd){ways[i].from, POLLIN, 0};
    while (!watched[0].revents) {
        bool busy = false;

        for (size_t i = 0; i < count; i++) {
            hand_out(&ways[i], now());
            take_in(&ways[i], now());
            busy |= ways[i].head != ways[i].tail;
        }
        ppoll(watched, busy ? 1 : 1 + count,
              busy ? &(struct timespec){0, (long)(TICK * 1e9)} : NULL, NULL);
    }
}

int main(int argc, char **argv)
{
    static way ways[MOST_WAYS];
    int near[MOST_WAYS / 2];
    size_t links = argc - 1 < MOST_WAYS / 2 ? (size_t)argc - 1 : MOST_WAYS / 2;

    for (size_t i = 0; i < links; i++)
        near[i] = open_tun(argv[1 + i]);
    require(unshare(CLONE_NEWNET) == 0, "unshare");
    for (size_t i = 0; i < links; i++) {
        int far = open_tun(argv[1 + i]);

        ways[2 * i] = lay(argv[1 + i], near[i], far);
        ways[2 * i + 1] = lay(argv[1 + i], far, near[i]);
    }
    /* A real link does not wait for a core. */
    setpriority(PRIO_PROCESS, 0, -20);
    puts("ready");
    fflush(stdout);
    carry(ways, 2 * links);
    return 0;
}
