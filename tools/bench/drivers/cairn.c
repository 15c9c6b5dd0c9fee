#include "cairn.h"

#include <string.h>

void bench_expect_transport(const bench_rank *rank, const char *transport)
{
    const char *expected = rank->test->fabric                    ? "ofi"
                           : rank->test->tcp || rank->test->link ? "tcp"
                                                                 : "shm";
    if (!transport || strcmp(transport, expected) != 0)
        bench_fail("%s is to run over %s, but its transport is %s", rank->test->name, expected,
                   transport ? transport : "unknown");
}

/* Copies `size` bytes from one rank of the side to every rank that gives a place for them. */
static void mail(bench_rank *rank, int sender, const char *from, char *to, size_t size)
{
    bench_seat *seat = &rank->board->seats[rank->seat - rank->index + sender];

    for (size_t at = 0; at < size; at += sizeof seat->mail) {
        size_t part = size - at < sizeof seat->mail ? size - at : sizeof seat->mail;
        if (rank->index == sender && from)
            memcpy(seat->mail, from + at, part);
        bench_meet_side(rank);
        if (to)
            memcpy(to + at, seat->mail, part);
        bench_meet_side(rank);
    }
}

static int gather(void *context, const void *mine, size_t size, void *all)
{
    bench_rank *rank = context;
    for (int sender = 0; sender < rank->test->shape.ranks; sender++)
        mail(rank, sender, mine, rank->index == 0 ? (char *)all + size * (size_t)sender : NULL,
             size);
    return 0;
}

static int broadcast(void *context, void *data, size_t size)
{
    bench_rank *rank = context;
    mail(rank, 0, data, rank->index == 0 ? NULL : data, size);
    return 0;
}

cairn_group bench_group(bench_rank *rank)
{
    return (cairn_group){rank->index, rank->test->shape.ranks, gather, broadcast, rank};
}
