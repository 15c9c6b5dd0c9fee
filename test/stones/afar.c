#include "test/stones/afar.h"

#include <cairn/schema.h>

#include <stdio.h>
#include <unistd.h>

static int twice(int x)
{
    return 2 * x;
}

static int thrice(int x)
{
    return 3 * x;
}

cairn_host *new_host(bool rich)
{
    cairn_host *host;
    cairn_type *total;

    assert_ok(cairn_type_parse("struct total { uint64_t n; };", &total));
    assert_ok(cairn_host_create(&host));
    assert_ok(cairn_host_add_type(host, sample_type()));
    assert_ok(cairn_host_add_type(host, total));
    assert_ok(cairn_host_add_function(host, "int twice(int x)", (cairn_function *)twice));
    if (rich)
        assert_ok(cairn_host_add_function(host, "int thrice(int x)", (cairn_function *)thrice));
    cairn_type_release(total);
    return host;
}

static void serve(const cairn_group *group, const void *arg)
{
    peer *self = (peer *)arg;
    cairn_node *node = open_node(self->settings);
    cairn_host *host = new_host(false);

    (void)group;
    assert_ok(cairn_node_set_host(node, host));
    snprintf(self->contact, sizeof self->contact, "%s", contact_of(node));
    self->up = true;
    AWAIT(self->dismissed);
    self->closed = cairn_node_close(node);
    cairn_host_free(host);
}

peer *peer_start(const char *settings)
{
    peer *self = scene_share(sizeof *self);

    self->settings = settings;

    job *process = job_start(1, serve, self);

    AWAIT(self->up);
    self->process = process;
    return self;
}

cairn_status peer_finish(peer *self)
{
    self->dismissed = true;
    job_finish(self->process);
    return self->closed;
}

cairn_stone *define(cairn_node *node, const char *name, const char *definition, cairn_stone *output)
{
    cairn_stone *stone;

    assert_ok(cairn_stone_define(node, name, definition, NULL, &stone));
    if (output)
        assert_ok(cairn_link(stone, output));
    return stone;
}

cairn_remote *open_remote(const char *contact)
{
    cairn_remote *remote;

    assert_ok(cairn_remote_open(contact, "timeout=30", &remote));
    return remote;
}

cairn_stone_report look_up(cairn_remote *remote, const char *stone)
{
    static char kind[64];
    cairn_stone_report found = {0};
    cairn_report *report;

    assert_ok(cairn_report_remote(remote, &report, CAIRN_WAIT));
    for (size_t i = 0; i < report->stone_count; i++) {
        if (strcmp(report->stones[i].name, stone) == 0)
            found = report->stones[i];
    }
    snprintf(kind, sizeof kind, "%s", found.kind ? found.kind : "");
    found.name = found.node = found.waiting_for = found.last_error = NULL;
    found.kind = kind;
    cairn_report_free(report);
    return found;
}

void open_world(world *self, const char *settings)
{
    self->a = peer_start(settings);
    self->b = peer_start(settings);
    self->host = new_host(true);
    self->home = open_node(settings);
    assert_ok(cairn_node_set_host(self->home, self->host));
    sink_open(&self->end, self->home, "end");
}

void close_world(world *self, size_t samples)
{
    assert_ok(cairn_node_close(self->home));
    assert_int_equal(self->end.count, samples);
    assert_ok(self->a ? peer_finish(self->a) : CAIRN_OK);
    assert_ok(self->b ? peer_finish(self->b) : CAIRN_OK);
    cairn_host_free(self->host);
}

static void *pour(void *arg)
{
    pump *self = arg;

    for (; self->sent < self->count; self->sent++) {
        /* AWAIT would reap the processes that the test's own thread is killing. */
        while (self->sent >= self->allowed)
            usleep(200);
        assert_ok(try_sample(self->stone, self->source, self->sent, self->size, CAIRN_WAIT));
    }
    return NULL;
}

void pump_start(pump *self)
{
    assert_int_equal(pthread_create(&self->thread, NULL, pour, self), 0);
}

void pump_finish(pump *self)
{
    self->allowed = SIZE_MAX;
    pthread_join(self->thread, NULL);
}
