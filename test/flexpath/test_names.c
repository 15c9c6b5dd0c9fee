/* Claiming a name, finding its publisher, and who is let in. */
#include "test/flexpath/side.h"

#include "cm/contact.h"
#include "flexpath/card.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void leave_a_stale_record(void)
{
    job_kill(job_of(publisher("heat", 1, NULL)), EVERY_RANK);
    assert_left("heat.cairn");
}

static void a_subscriber_passes_over_a_stale_record_and_attaches_to_the_new_run(SCENE_STATE)
{
    leave_a_stale_record();
    assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_STALE);

    side *sub = subscriber("heat", 1, HASTY);

    read_steps(meanwhile(sub), 0, 1);
    await_said("the contact record there is left from a run that died");

    side *pub = publisher("heat", 2, NULL);

    write_steps(pub, 3);
    settle(sub);
    end_together(pub, sub, 1, 3);
    assert_left("");
}

static void a_second_publisher_is_refused_on_every_rank(SCENE_STATE)
{
    side *pub = publisher("heat", 2, TIGHT);
    char holder[64];

    snprintf(holder, sizeof holder, "process %d on", job_pid(job_of(pub), ROOT));
    write_steps(pub, 10);
    job_stop(job_of(pub), EVERY_RANK);
    cue("go");

    side *second = rival_publisher("heat", DEEP_TREE);

    settle(second);
    assert_refused(second, CAIRN_IN_USE, holder);
    assert_unanimous(second);
    leave(second);
    assert_left("heat.cairn heat.cairnlog");
    job_continue(job_of(pub), EVERY_RANK);
    end_together(pub, subscriber("heat", 1, NULL), 0, 10);
}

enum {
    RACERS = 6,
    RACES = 25,
};

typedef struct race {
    bool stale;
    bool (*won)[RACERS];
} race;

/* Each rank is a publisher of its own. The winner holds the name until all have tried. */
static void run_races(const cairn_group *group, const void *arg)
{
    const race *plan = arg;

    for (int round = 0; round < RACES; round++) {
        cairn_publisher *claim;

        if (plan->stale && group->rank == 0)
            copy_file("stale", "heat.cairn");
        job_barrier(group);

        cairn_status status = cairn_publish("heat", NULL, NULL, &claim);

        plan->won[round][group->rank] = status == CAIRN_OK;
        if (status != CAIRN_OK)
            assert_status(status, CAIRN_IN_USE);
        job_barrier(group);
        assert_ok(cairn_publisher_close(claim));
        job_barrier(group);
    }
}

static void assert_one_wins_each_race(bool stale)
{
    race plan = {stale, scene_share(sizeof(bool[RACES][RACERS]))};

    job_run(RACERS, run_races, &plan);
    for (int round = 0; round < RACES; round++) {
        int winners = 0;

        for (int racer = 0; racer < RACERS; racer++)
            winners += plan.won[round][racer];
        assert_int_equal(winners, 1);
    }
}

static void exactly_one_publisher_wins_a_fresh_name(SCENE_STATE)
{
    assert_one_wins_each_race(false);
    assert_left("");
}

static void exactly_one_publisher_wins_a_stale_name(SCENE_STATE)
{
    leave_a_stale_record();
    assert_int_equal(rename("heat.cairn", "stale"), 0);
    assert_one_wins_each_race(true);
    assert_left("stale");
}

static cm_contact read_contact(fp_card *card)
{
    cm_contact contact;

    assert_ok(fp_card_read(AT_FDCWD, "heat.cairn", card));
    assert_ok(cm_contact_parse(card->contact, &contact));
    return contact;
}

/* In place, so that the publisher's lock stays on it. */
static void rewrite_contact(fp_card card, const cm_contact *contact)
{
    cm_contact_format(contact, card.contact);
    assert_ok(fp_card_write("draft", &card, false));
    copy_file("draft", "heat.cairn");
    assert_int_equal(unlink("draft"), 0);
}

static void assert_turned_away(cairn_status status)
{
    side *sub = subscriber("heat", 2, NULL);

    read_until_refused(sub, CAIRN_WAIT);
    assert_refused(sub, status, "is alive but cannot be reached");
    assert_unanimous(sub);
    try_to_leave(sub);
}

/* Its record is made to name a port of ours that refuses connections, as a firewall would. */
static void a_live_publisher_that_cannot_be_reached_is_reported_as_that(SCENE_STATE)
{
    side *pub = publisher("heat", 1, NULL);
    fp_card card;
    cm_contact real = read_contact(&card), walled = real;
    cm_address wall = cm_address_with_port(real.addresses[0], 0);
    int fd = socket(wall.any.sa_family, SOCK_STREAM, 0);

    assert_int_equal(bind(fd, &wall.any, wall.size), 0);
    assert_int_equal(getsockname(fd, &wall.any, &wall.size), 0);
    walled.local = false;
    walled.port = ntohs(wall.v4.sin_port);
    rewrite_contact(card, &walled);
    write_steps(pub, 2);
    assert_turned_away(CAIRN_UNREACHABLE);
    assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_UNREACHABLE);
    assert_int_equal(clean("heat", true), CAIRN_IN_USE);
    close(fd);
    rewrite_contact(card, &real);
    end_together(pub, subscriber("heat", 1, NULL), 0, 2);
}

static void a_stopped_publisher_is_named_and_waited_for(SCENE_STATE)
{
    side *pub = publisher("heat", 1, NULL);

    write_steps(pub, 2);
    job_stop(job_of(pub), EVERY_RANK);

    side *sub = subscriber("heat", 1, HASTY);

    read_steps(meanwhile(sub), 0, 2);
    await_said("to answer; it may be stopped");
    job_continue(job_of(pub), EVERY_RANK);
    settle(sub);
    end_together(pub, sub, 2, 2);
}

static int call(const cm_contact *contact)
{
    cm_address door =
        cm_address_with_port(contact->addresses[contact->address_count - 1], contact->port);
    int fd = socket(door.any.sa_family, SOCK_STREAM, 0);

    assert_true(cm_address_is_loopback(&door));
    assert_int_equal(connect(fd, &door.any, door.size), 0);
    return fd;
}

enum {
    NOISES = 20
};

static void make_noise(const cm_contact *contact)
{
    unsigned seed = 1;
    char noise[4096];

    for (int i = 0; i < NOISES; i++) {
        int fd = call(contact);
        size_t size = (size_t)rand_r(&seed) % sizeof noise;

        for (size_t at = 0; at < size; at++)
            noise[at] = (char)rand_r(&seed);
        send(fd, noise, size, MSG_NOSIGNAL);
        close(fd);
    }
}

static void count_refusals(player *self)
{
    AWAIT(counter(cairn_publisher_node(self->publisher), "connections_refused") > NOISES);
}

static void noise_and_a_wrong_key_do_not_disturb_a_stream(SCENE_STATE)
{
    side *pub = publisher("heat", 1, TIGHT "patience=forever"), *sub = subscriber("heat", 2, NULL);
    fp_card card;
    cm_contact contact = read_contact(&card);

    await_subscribers("heat", 1);

    int silent = call(&contact);

    write_steps(meanwhile(pub), 300);
    read_steps(meanwhile(sub), 0, 150);
    make_noise(&contact);
    contact.key[0] ^= 1;
    rewrite_contact(card, &contact);
    read_steps(meanwhile(sub), 150, 290);
    assert_turned_away(CAIRN_DENIED);
    perform(meanwhile(pub), count_refusals);
    end_together(pub, sub, 290, 300);
    close(silent);
    assert_said("", 0);
    assert_left("");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENES_OVER_BOTH(a_subscriber_passes_over_a_stale_record_and_attaches_to_the_new_run),
        SCENES_OVER_BOTH(a_second_publisher_is_refused_on_every_rank),
        SCENE(exactly_one_publisher_wins_a_fresh_name),
        SCENE(exactly_one_publisher_wins_a_stale_name),
        SCENE_OVER(tcp, a_live_publisher_that_cannot_be_reached_is_reported_as_that),
        SCENES_OVER_BOTH(a_stopped_publisher_is_named_and_waited_for),
        SCENE_OVER(tcp, noise_and_a_wrong_key_do_not_disturb_a_stream),
    };

    return RUN_SCENES(tests, argc, argv);
}
