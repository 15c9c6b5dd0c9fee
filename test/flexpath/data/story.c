#include "test/flexpath/data/story.h"

#include "test/remote/sites.h"

#include <stdatomic.h>

const way way_shm = {"transport=shm", .transport = "shm"};
way way_tcp;
const way way_plain_tcp = {"transport=tcp encrypt=off", .transport = "tcp"};
const way way_lz4 = {"transport=tcp codec=lz4 encrypt=off", .transport = "tcp"};
const way way_zstd = {"transport=tcp codec=zstd", .transport = "tcp"};
const way way_log = {"", .transport = "log"};
const way way_gateway = {"", "tcp", 1, ""};
const way way_two_gateways = {"transport=tcp", "tcp", 2, "codec=lz4"};

/* The gateways of the story in play, from the publisher's site on. */
static site *sites[2];

__attribute__((constructor)) static void choose_network(void)
{
    static char settings[32];

    snprintf(settings, sizeof settings, "transport=%s", scene_network());
    way_tcp = (way){settings, .transport = scene_network()};
}

typedef struct part {
    const story *plot;
    const way *how;
    int audiences, readers; /* subscribers, and all their ranks */
    atomic_size_t *steps_read;
} part;

/* However slow the machine, no side loses patience before the test does. */
static const char *settings_for(const way *how, const char *more, char out[256])
{
    snprintf(out, 256, "patience=60s timeout=60s %s %s %s", how->settings,
             how->link ? how->link : "", more ? more : "");
    return out;
}

static void open_sites(const way *how)
{
    for (int i = 0; i < how->gateways; i++) {
        sites[i] = i ? site_open_far(sites[0], how->link) : site_open(how->link);
        setenv("CAIRN_KEY", "deployer.key", true);
    }
}

static void close_sites(const way *how)
{
    for (int i = how->gateways; i-- > 0;) {
        AWAIT(site_entries(sites[i]) == 0);
        site_close(sites[i]);
    }
}

static cairn_subscriber *open_subscriber(const way *how, const char *name, const cairn_group *group,
                                         const char *more)
{
    char settings[256];
    cairn_subscriber *in;

    if (how->gateways)
        name = site_url(sites[how->gateways - 1]);
    assert_ok(cairn_subscribe(name, group, settings_for(how, more, settings), &in));
    return in;
}

static void publish(const cairn_group *group, const void *arg)
{
    const part *role = arg;
    const story *plot = role->plot;
    char more[128], settings[256];
    cairn_publisher *out;

    snprintf(more, sizeof more, "subscribers=%d %s", role->audiences,
             plot->settings ? plot->settings : "");
    assert_ok(cairn_publish("heat", group, settings_for(role->how, more, settings), &out));
    for (uint64_t step = 0; step < plot->steps; step++) {
        assert_ok(cairn_begin_step(out, CAIRN_WAIT));
        plot->write(out, (turn){group->rank, group->size, step, plot->arg});
        assert_ok(cairn_end_step(out));
        /* A subscriber that has read step 0 is attached, and will not be left to the log. */
        for (int i = 0; i < role->readers && (step == 0 || plot->lockstep); i++)
            AWAIT(role->steps_read[i] > step);
    }
    assert_ok(cairn_publisher_close(out));
}

static void subscribe(const cairn_group *group, const void *arg)
{
    const part *role = arg;
    cairn_subscriber *in = open_subscriber(role->how, "heat", group, NULL);
    cairn_step_info about;

    for (uint64_t step = 0; step < role->plot->steps; step++) {
        assert_ok(cairn_next_step(in, CAIRN_WAIT));
        assert_ok(cairn_inquire_step(in, &about));
        assert_int_equal(about.number, step);
        assert_int_equal(about.missed, 0);
        assert_int_equal(about.publisher_ranks, role->plot->publishers);
        assert_string_equal(about.transport, role->how->transport);
        role->plot->read(in, (turn){group->rank, group->size, step, role->plot->arg});
        assert_ok(cairn_finish_step(in));
        role->steps_read[group->rank]++;
    }
    assert_status(cairn_next_step(in, CAIRN_WAIT), CAIRN_END);
    assert_ok(cairn_subscriber_close(in));
}

void play(const way *how, story plot)
{
    atomic_size_t *steps_read = scene_share(sizeof *steps_read * MAX_RANKS * (1 + MAX_GUESTS));
    part role = {&plot, how, 1, 0, steps_read};
    job *jobs[1 + MAX_GUESTS] = {NULL};

    open_sites(how);
    if (how == &way_log)
        job_run(plot.publishers, publish, &role);
    jobs[0] = job_start(plot.subscribers, subscribe, &role);
    role.readers = plot.subscribers;
    for (int i = 0; i < MAX_GUESTS && plot.guests[i].how; i++) {
        part guest = {.plot = &plot, plot.guests[i].how, .steps_read = steps_read + role.readers};

        jobs[role.audiences++] = job_start(plot.guests[i].ranks, subscribe, &guest);
        role.readers += plot.guests[i].ranks;
    }
    if (how != &way_log)
        job_run(plot.publishers, publish, &role);
    for (int i = 0; i < role.audiences; i++)
        job_finish(jobs[i]);
    close_sites(how);
}

pair pair_open(const way *how, const char *name, const char *settings)
{
    char text[256];
    pair ends;

    assert_ok(cairn_publish(how->gateways ? "heat" : name, NULL, settings_for(how, settings, text),
                            &ends.out));
    /* Ends share a node only if their network settings are the same. */
    ends.in = open_subscriber(how, name, NULL, "spin=0");
    return ends;
}

void pair_hand_over(pair ends)
{
    assert_ok(cairn_end_step(ends.out));
    assert_ok(cairn_next_step(ends.in, CAIRN_WAIT));
}

void pair_close(pair ends)
{
    assert_ok(cairn_finish_step(ends.in));
    assert_ok(cairn_publisher_close(ends.out));
    assert_status(cairn_next_step(ends.in, CAIRN_WAIT), CAIRN_END);
    assert_ok(cairn_subscriber_close(ends.in));
}

typedef struct solo {
    const way *how;
    void (*body)(const way *how);
} solo;

static void perform(const cairn_group *group, const void *arg)
{
    const solo *act = arg;

    (void)group;
    act->body(act->how);
}

void run_solo(const way *how, void (*body)(const way *how))
{
    open_sites(how);
    job_run(1, perform, &(solo){how, body});
    close_sites(how);
}

cairn_variable variable_of(cairn_subscriber *in, const char *name)
{
    cairn_variable variable;

    assert_ok(cairn_inquire(in, name, &variable));
    assert_string_equal(variable.name, name);
    return variable;
}

size_t variable_count(cairn_subscriber *in)
{
    cairn_step_info about;

    assert_ok(cairn_inquire_step(in, &about));
    return about.variable_count;
}

void put_number(cairn_publisher *out, const char *name, int64_t number)
{
    assert_ok(cairn_put_value(out, name, CAIRN_INT64, &number));
}

int64_t number_of(cairn_subscriber *in, const char *name)
{
    int64_t number;

    assert_ok(cairn_get_value(in, name, CAIRN_INT64, &number));
    return number;
}

const char *string_of(cairn_subscriber *in, const char *name)
{
    const char *text;

    assert_ok(cairn_get_string(in, name, &text));
    return text;
}

void put_ramp(cairn_publisher *out, const char *name, size_t shape, size_t start, size_t count,
              uint64_t base)
{
    void *data;

    assert_ok(cairn_borrow(out, name, CAIRN_INT64, 1, &shape, &start, &count, &data));
    for (size_t i = 0; i < count; i++)
        ((int64_t *)data)[i] = (int64_t)(base + start + i);
}

void check_ramp(const int64_t *data, size_t count, uint64_t first)
{
    for (size_t i = 0; i < count; i++) {
        if ((uint64_t)data[i] != first + i)
            fail_msg("Element %zu of a ramp is %jd, not %ju.", i, (intmax_t)data[i],
                     (uintmax_t)(first + i));
    }
}

void expect_ramp(cairn_subscriber *in, const char *name, size_t start, size_t count, uint64_t base)
{
    int64_t *data = malloc(count * sizeof *data);

    assert_ok(cairn_get(in, name, CAIRN_INT64, 1, &start, &count, data));
    check_ramp(data, count, base + start);
    free(data);
}

uint64_t bytes_out(cairn_publisher *out)
{
    cairn_node *node = cairn_publisher_node(out);

    return counter(node, "bytes_sent") + counter(node, "bytes_lent");
}

uint64_t messages_to_select(cairn_subscriber *in, const char *name,
                            const cairn_selection *selection, void *data)
{
    uint64_t before = counter(cairn_subscriber_node(in), "messages_sent");

    assert_ok(cairn_get_selection(in, name, selection, data));
    return counter(cairn_subscriber_node(in), "messages_sent") - before;
}

const char *numbered(const char *prefix, size_t number)
{
    static _Thread_local char text[64];

    snprintf(text, sizeof text, "%s%zu", prefix, number);
    return text;
}
