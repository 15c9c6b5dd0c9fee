/* Orders travel through shared memory. Their functions and texts are the program's own, which a
 * forked rank has at the same addresses. */
#include "test/flexpath/side.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_ORDERS = 1024
};

typedef struct order order;

struct order {
    cairn_status (*act)(player *self, const order *given);
    bool may_fail, is_last;
    int rank;
    const char *name, *settings;
    uint64_t first, end;
    double timeout;
    void (*deed)(player *self);
};

struct side {
    job *job;
    int size;
    bool hurried; /* these two are for the next order */
    int chosen;
    order orders[MAX_ORDERS];
    atomic_int given, done[MAX_RANKS];
    player players[MAX_RANKS];
};

static void obey(const cairn_group *group, const void *arg)
{
    side *ranks = (side *)arg;
    player *self = &ranks->players[group->rank];

    self->group = group;
    for (int turn = 0;; turn++) {
        while (ranks->given == turn)
            usleep(1000);

        const order *given = &ranks->orders[turn];
        bool mine = given->rank == EVERY_RANK || given->rank == group->rank;
        double start = scene_now();
        cairn_status status = mine ? given->act(self, given) : CAIRN_OK;

        if (!given->may_fail) {
            assert_ok(status);
        } else if (mine) {
            self->status = status;
            self->took = scene_now() - start;
            snprintf(self->error, sizeof self->error, "%s", status ? cairn_last_error() : "");
        }
        ranks->done[group->rank]++;
        if (mine && given->is_last)
            return;
    }
}

side *meanwhile(side *ranks)
{
    ranks->hurried = true;
    return ranks;
}

side *only(side *ranks, int rank)
{
    ranks->chosen = rank;
    return ranks;
}

void settle(side *ranks)
{
    bool last = ranks->orders[ranks->given - 1].is_last;

    for (int rank = 0; rank < ranks->size; rank++)
        AWAIT(!job_pid(ranks->job, rank) || (!last && ranks->done[rank] == ranks->given));
}

static side *give(side *ranks, order next)
{
    assert_true(ranks->given < MAX_ORDERS);
    next.rank = ranks->chosen;
    ranks->orders[ranks->given] = next;
    ranks->given++;
    if (!ranks->hurried)
        settle(ranks);
    ranks->hurried = false;
    ranks->chosen = EVERY_RANK;
    return ranks;
}

static side *start(int size)
{
    static uint64_t authors;
    side *ranks = scene_share(sizeof *ranks);

    ranks->size = size;
    ranks->chosen = EVERY_RANK;
    authors = authors % 255 + 1;
    for (int rank = 0; rank < size; rank++)
        ranks->players[rank].author = authors;
    ranks->job = job_start(size, obey, ranks);
    return ranks;
}

static const cairn_group *group_or_none(const player *self)
{
    return self->group->size > 1 ? self->group : NULL;
}

static cairn_status act_publish(player *self, const order *given)
{
    if (given->may_fail)
        await_cue("go");
    return cairn_publish(given->name, group_or_none(self), given->settings, &self->publisher);
}

side *publisher(const char *name, int size, const char *settings)
{
    return give(start(size), (order){.act = act_publish, .name = name, .settings = settings});
}

side *rival_publisher(const char *name, int size)
{
    return give(meanwhile(start(size)),
                (order){.act = act_publish, .may_fail = true, .name = name});
}

static cairn_status act_subscribe(player *self, const order *given)
{
    const char *settings = given->settings ? given->settings : "";

    self->skips = strstr(settings, "flow=") || strstr(settings, "every=");
    self->shares = strstr(settings, "share=");
    return cairn_subscribe(given->name, group_or_none(self), given->settings, &self->subscriber);
}

side *subscriber(const char *name, int size, const char *settings)
{
    return give(start(size), (order){.act = act_subscribe, .name = name, .settings = settings});
}

static cairn_status act_write(player *self, const order *given)
{
    cairn_status status = CAIRN_OK;

    for (uint64_t i = 0; status == CAIRN_OK && i < given->end; i++)
        status = play_write(self, given->timeout);
    return status;
}

void write_steps(side *ranks, uint64_t count)
{
    give(ranks, (order){.act = act_write, .end = count, .timeout = CAIRN_WAIT});
}

void write_until_refused(side *ranks, double timeout)
{
    give(ranks, (order){.act = act_write, .may_fail = true, .end = 2000, .timeout = timeout});
}

static cairn_status act_read(player *self, const order *given)
{
    for (uint64_t step = given->first; step < given->end; step++) {
        assert_ok(play_read(self, CAIRN_WAIT));
        assert_int_equal(self->next - 1, step);
    }
    return CAIRN_OK;
}

void read_steps(side *ranks, uint64_t first, uint64_t end)
{
    give(ranks, (order){.act = act_read, .first = first, .end = end});
}

static cairn_status act_read_on(player *self, const order *given)
{
    cairn_status status;

    while ((status = play_read(self, given->timeout)) == CAIRN_OK)
        ;
    return status;
}

void read_until_refused(side *ranks, double timeout)
{
    give(ranks, (order){.act = act_read_on, .may_fail = true, .timeout = timeout});
}

static cairn_status act_enter(player *self, const order *given)
{
    cairn_step_info step;

    assert_ok(cairn_next_step(self->subscriber, CAIRN_WAIT));
    assert_ok(cairn_inquire_step(self->subscriber, &step));
    assert_int_equal(step.number, given->first);
    return CAIRN_OK;
}

void enter_step(side *ranks, uint64_t step)
{
    give(ranks, (order){.act = act_enter, .first = step});
}

static cairn_status act_perform(player *self, const order *given)
{
    given->deed(self);
    return CAIRN_OK;
}

void perform(side *ranks, void (*deed)(player *self))
{
    give(ranks, (order){.act = act_perform, .deed = deed});
}

static void check_current(player *self)
{
    assert_ok(play_check(self));
}

void read_current(side *ranks)
{
    perform(ranks, check_current);
}

static cairn_status act_close(player *self, const order *given)
{
    (void)given;
    return self->publisher ? cairn_publisher_close(self->publisher)
                           : cairn_subscriber_close(self->subscriber);
}

void leave(side *ranks)
{
    give(ranks, (order){.act = act_close, .is_last = true});
}

void try_to_leave(side *ranks)
{
    give(ranks, (order){.act = act_close, .may_fail = true, .is_last = true});
}

static void expect_end(player *self)
{
    assert_status(cairn_next_step(self->subscriber, CAIRN_WAIT), CAIRN_END);
    assert_status(cairn_next_step(self->subscriber, 0), CAIRN_END);
}

void read_to_end(side *ranks, uint64_t first, uint64_t end)
{
    bool hurried = ranks->hurried;

    read_steps(meanwhile(ranks), first, end);
    perform(meanwhile(ranks), expect_end);
    leave(hurried ? meanwhile(ranks) : ranks);
}

void end_together(side *writer, side *reader, uint64_t first, uint64_t end)
{
    leave(meanwhile(writer));
    read_to_end(reader, first, end);
    settle(writer);
}

static const player *if_up_to_date(const side *ranks, int rank)
{
    return ranks->done[rank] == ranks->given ? &ranks->players[rank] : NULL;
}

void check_refused(side *ranks, cairn_status status, const char *words, const char *file, int line)
{
    int checked = 0;

    for (int rank = 0; rank < ranks->size; rank++) {
        const player *self = if_up_to_date(ranks, rank);

        if (!self)
            continue;
        if (self->status != status)
            fprintf(stderr, "Rank %d got \"%s\": %s\n", rank, cairn_status_text(self->status),
                    self->error);
        _assert_int_equal(self->status, status, file, line);
        check_holds(self->error, words, file, line);
        checked++;
    }
    _assert_true(checked, "some rank carried out the order", file, line);
}

void assert_unanimous(side *ranks)
{
    for (int rank = 1; rank < ranks->size; rank++) {
        assert_string_equal(ranks->players[rank].error, ranks->players[0].error);
        assert_int_equal(ranks->players[rank].next, ranks->players[0].next);
    }
}

const player *player_of(const side *ranks, int rank)
{
    return &ranks->players[rank];
}

job *job_of(const side *ranks)
{
    return ranks->job;
}
