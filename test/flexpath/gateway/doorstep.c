#include "test/flexpath/gateway/doorstep.h"

#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>

struct fp_outlet {
    cairn_node *node;
    char contact[CM_CONTACT_MAX], name[FP_MAX_SERVED];
    cm_list relays;
};

static site *channels_site;
static cairn_gateway *gateways[8];

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
__typeof__(fp_outlet_open) __wrap_fp_outlet_open;
__typeof__(fp_outlet_close) __wrap_fp_outlet_close;
__typeof__(fp_outlet_accept) __wrap_fp_outlet_accept;

cairn_status __wrap_fp_outlet_open(cairn_node *node, const char *source, const char *contact,
                                   const char *state, const char *directory, const char *settings,
                                   fp_outlet **outlet)
{
    (void)state, (void)directory, (void)settings;
    *outlet = calloc(1, sizeof **outlet);
    (*outlet)->node = node;
    cm_list_init(&(*outlet)->relays);
    snprintf((*outlet)->name, FP_MAX_SERVED, "%s", contact ? source : "");
    if (contact || channels_site)
        snprintf((*outlet)->contact, CM_CONTACT_MAX, "%s",
                 contact ? contact : channels_site->manager.contact);
    return CAIRN_OK;
}

void __wrap_fp_outlet_close(fp_outlet *outlet)
{
    cm_loop_lock(node_loop(outlet->node));
    fp_relays_close(&outlet->relays);
    cm_loop_unlock(node_loop(outlet->node));
    free(outlet);
}

cairn_status __wrap_fp_outlet_accept(fp_outlet *outlet, cm_stream *stream, const char *rest,
                                     const fp_guest *guest)
{
    char target[CM_MAX_TARGET];

    assert_true(cm_stream_is_far(stream));
    if (outlet->name[0])
        snprintf(target, sizeof target, "%s\nshared", outlet->name);
    else
        snprintf(target, sizeof target, "%s %s %s", rest, guest->key,
                 guest->may_deploy ? "deploy" : "read");
    return fp_relay_start(&outlet->node->manager, &outlet->relays, stream, outlet->contact, target);
}

// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

site *open_channels(const char *settings)
{
    return channels_site = site_open(settings);
}

static size_t count_of(const char *const *list)
{
    size_t count = 0;

    while (list && list[count])
        count++;
    return count;
}

static char *next_text(void)
{
    static char texts[64][80];
    static size_t used;

    assert_true(used < CM_COUNT(texts));
    return texts[used++];
}

const char *make_key(const char *state, const char *file, bool may_deploy,
                     const char *const *channels)
{
    char *id = next_text();

    assert_ok(cairn_key_create(state, file, channels, count_of(channels), may_deploy, id));
    return id;
}

const char *address_of(const char *host, uint16_t port)
{
    char *text = next_text();

    snprintf(text, 80, "%s:%u", host, port);
    return text;
}

void close_gateway(cairn_gateway *gateway)
{
    for (size_t i = 0; i < CM_COUNT(gateways); i++)
        gateways[i] = gateways[i] == gateway ? NULL : gateways[i];
    cairn_gateway_close(gateway);
}

static void close_gateways(void)
{
    for (size_t i = 0; i < CM_COUNT(gateways); i++)
        close_gateway(gateways[i]);
}

cairn_gateway *open_gateway(cairn_gateway_spec spec, const char *const *channels)
{
    static size_t opened;

    assert_true(opened < CM_COUNT(gateways));
    if (opened == 0)
        assert_int_equal(atexit(close_gateways), 0);
    spec.channels = channels;
    spec.channel_count = count_of(channels);
    spec.listen = !spec.dial;
    assert_ok(cairn_gateway_open(&spec, &gateways[opened]));
    return gateways[opened++];
}

end *visit(site *from, const char *address, const char *key, const char *name)
{
    char contact[CM_CONTACT_MAX], target[CM_MAX_TARGET];
    cm_settings settings = {0};

    snprintf(settings.key, sizeof settings.key, "%s", key);
    snprintf(target, sizeof target, "%s\nhello", name);
    assert_ok(fp_site_read(address, &settings, contact));
    return dial(from, contact, target);
}

pair enter(site *from, const char *address, const char *key, const char *name)
{
    size_t index = channels_site->ends.count;
    end *caller = visit(from, address, key, name);

    RUN_UNTIL((channels_site->ends.count > index && cm_stream_ready(caller->stream)) ||
              caller->ending);
    assert_string_equal(caller->why, "");
    return (pair){caller, await_end(channels_site, index)};
}

void allow_descriptors(size_t count)
{
    struct rlimit limit;

    assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = CM_MIN(count, limit.rlim_max);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

int knock(uint16_t port)
{
    struct sockaddr_in to = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    assert_true(fd >= 0);
    assert_true(connect(fd, (struct sockaddr *)&to, sizeof to) == 0 || errno == EINPROGRESS);
    return fd;
}
