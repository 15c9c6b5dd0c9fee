/* Starting and stopping a gateway. */
#include "flexpath/gateway/gateway.h"

#include "flexpath/member.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* A channel as the spec gives it. */
typedef struct origin {
    const char *path;
    char contact[CM_CONTACT_MAX], far_name[FP_MAX_SERVED]; /* or else these */
} origin;

static cairn_status check_spec(const cairn_gateway_spec *spec, const cm_settings *settings)
{
    if (!spec->listen && !spec->dial)
        return cm_fail(CAIRN_INVALID, "a gateway must listen, or dial another");
    if (spec->meet && spec->dial)
        return cm_fail(CAIRN_INVALID, "a gateway either dials or meets one that does");
    if (spec->channel_count == 0 && !spec->meet)
        return cm_fail(CAIRN_INVALID, "a gateway needs a channel to serve");
    if ((spec->meet || spec->dial) && !settings->key[0])
        return cm_fail(CAIRN_INVALID,
                       "a gateway that dials or meets needs the key that \"cairn key "
                       "create\" wrote at the source");
    return CAIRN_OK;
}

/* The lock ends with the process, so a gateway that was killed leaves nothing in the way. */
static cairn_status claim_state(cairn_gateway *gateway)
{
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    char path[PATH_MAX];

    CM_TRY(cm_path(path, "%s/lock", gateway->state));
    gateway->claim = CM_FD_OPEN(open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    if (gateway->claim < 0)
        return cm_fail_errno("cannot make %s", path);
    /* A file system that has no locks is no reason not to run. */
    if (fcntl(gateway->claim, F_OFD_SETLK, &whole) < 0 && (errno == EAGAIN || errno == EACCES))
        return cm_fail(CAIRN_IN_USE, "another gateway is running with the state %s",
                       gateway->state);
    return CAIRN_OK;
}

static cairn_status read_channel(const cairn_gateway *gateway, const char *text,
                                 const cm_settings *settings, fp_served *served, origin *from)
{
    size_t length = strcspn(text, "=/");
    bool named = text[length] == '=';
    const char *source = text + (named ? length + 1 : 0);
    char name[2 * FP_MAX_SERVED];

    *from = (origin){0};
    if (fp_is_url(source)) {
        CM_TRY(fp_url_read(source, settings, from->contact, from->far_name));
    } else if (gateway->meeting.contact[0] && !text[length]) {
        memcpy(from->contact, gateway->meeting.contact, sizeof from->contact);
        snprintf(from->far_name, sizeof from->far_name, "%s", source);
    } else if (source[0]) {
        from->path = source;
    } else {
        return cm_fail(CAIRN_INVALID, "\"%s\" names no channel", text);
    }
    snprintf(name, sizeof name, "%.*s", named ? (int)length : (int)sizeof name,
             named ? text : basename(source));
    CM_TRY(fp_check_served(name));
    memcpy(served->name, name, strlen(name) + 1);
    served->is_far = !from->path;
    return CAIRN_OK;
}

static cairn_status make_directory(const char *path)
{
    return mkdir(path, 0700) == 0 || errno == EEXIST
               ? CAIRN_OK
               : cm_fail_errno("cannot make the directory %s", path);
}

static cairn_status open_outlet(cairn_gateway *gateway, fp_served *served, const origin *from,
                                const char *settings)
{
    char outlets[PATH_MAX], directory[PATH_MAX];

    CM_TRY(cm_path(outlets, "%s/outlets", gateway->state));
    CM_TRY(cm_path(directory, "%s/%s", outlets, served->name));
    CM_TRY(make_directory(outlets));
    CM_TRY(make_directory(directory));
    gateway->admits_key |= served->is_far;
    return fp_outlet_open(gateway->node, from->path ? from->path : from->far_name,
                          from->path ? NULL : from->contact, gateway->state, directory, settings,
                          &served->outlet);
}

static cairn_status add_served(cairn_gateway *gateway, const char *text, origin *from,
                               fp_served **made)
{
    CM_NEED(text);
    CM_TRY(CM_RESERVE(&gateway->served, 1));

    fp_served *served = *made = calloc(1, sizeof *served);

    if (!served)
        return cm_fail_memory();
    gateway->served.at[gateway->served.count++] = served;
    CM_TRY(read_channel(gateway, text, &gateway->node->settings, served, from));
    for (size_t i = 0; i + 1 < gateway->served.count; i++) {
        if (strcmp(gateway->served.at[i]->name, served->name) == 0)
            return cm_fail(CAIRN_INVALID,
                           "two channels would be served as \"%s\"; give one as "
                           "NAME=%s",
                           served->name, from->path ? from->path : "...");
    }
    return from->path ? cm_path_absolute(from->path, &served->path) : CAIRN_OK;
}

/* One that is served already keeps the name that it was given. */
static cairn_status serve_published(cairn_gateway *gateway, const fp_served *overlay,
                                    const char *path, const char *settings)
{
    fp_served *served;
    origin from;

    for (size_t i = 0; i < gateway->served.count; i++) {
        served = gateway->served.at[i];
        if (served->outlet && served->path && fp_is_same_channel(served->path, path))
            return CAIRN_OK;
    }
    CM_TRY(add_served(gateway, path, &from, &served));
    CM_TRY(open_outlet(gateway, served, &from, settings));
    cm_loop_lock(node_loop(gateway->node));
    fp_report(&gateway->reporter, FP_SAY_SOURCE,
              "serving \"%s\", which the overlay \"%s\" publishes", served->name, overlay->name);
    return cm_loop_return(node_loop(gateway->node), CAIRN_OK);
}

/* `*graph` is NULL unless it is an overlay. */
static cairn_status serve(cairn_gateway *gateway, const char *text, const char *settings,
                          plan_graph **graph)
{
    fp_served *served;
    origin from;

    CM_TRY(add_served(gateway, text, &from, &served));
    if (from.path)
        CM_TRY(fp_find_overlay(from.path, graph));
    if (!*graph)
        return open_outlet(gateway, served, &from, settings);
    fp_errands_init(&served->overlay, gateway->node, served->path, NULL, true);
    return CAIRN_OK;
}

static cairn_status serve_all(cairn_gateway *gateway, const cairn_gateway_spec *spec)
{
    plan_graph **graphs = calloc(spec->channel_count + 1, sizeof(plan_graph *));
    cairn_status status = CAIRN_OK;

    if (!graphs)
        return cm_fail_memory();
    for (size_t i = 0; status == CAIRN_OK && i < spec->channel_count; i++)
        status = serve(gateway, spec->channels[i], spec->settings, &graphs[i]);
    for (size_t i = 0; i < spec->channel_count; i++) {
        for (size_t k = 0; status == CAIRN_OK && graphs[i] && k < graphs[i]->stone_count; k++) {
            const char *path = fp_published_by(&graphs[i]->stones[k]);

            if (path)
                status = serve_published(gateway, gateway->served.at[i], path, spec->settings);
        }
        plan_graph_free(graphs[i]);
    }
    free((void *)graphs);
    return status;
}

static void stop_serving(cairn_gateway *gateway, fp_served *served)
{
    cm_loop_lock(node_loop(gateway->node));
    fp_errands_close(&served->overlay);
    cm_loop_unlock(node_loop(gateway->node));
    if (served->outlet)
        fp_outlet_close(served->outlet);
    free(served->path);
    free(served);
}

static void count_key(const cairn_key_info *key, void *count)
{
    *(size_t *)count += !key->revoked;
}

static cairn_status open_gate(cairn_gateway *gateway, const cairn_gateway_spec *spec)
{
    size_t keys = gateway->admits_key;

    if (spec->listen)
        CM_TRY(cm_gate_listen(&gateway->gate, spec->port));
    if (spec->dial)
        CM_TRY(fp_outcall_start(gateway));
    if (cairn_key_list(gateway->state, count_key, &keys) != CAIRN_OK)
        fp_report(&gateway->reporter, FP_SAY_REFUSALS, "%s", cairn_last_error());
    if (keys == 0)
        fp_report(&gateway->reporter, FP_SAY_REFUSALS,
                  "nobody can come in until \"cairn key create\" has made a key in %s",
                  gateway->state);
    return CAIRN_OK;
}

static cairn_status start(cairn_gateway *gateway, const cairn_gateway_spec *spec,
                          const cm_settings *settings)
{
    if (spec->dial)
        CM_TRY(fp_site_read(spec->dial, settings, gateway->call.contact));
    CM_TRY(fp_state_find(spec->state, true, gateway->state));
    CM_TRY(claim_state(gateway));
    CM_TRY(fp_node_open(settings, &gateway->node));

    cm_loop *loop = gateway->reporter.loop = node_loop(gateway->node);

    cm_gate_init(&gateway->gate, &gateway->node->manager, &fp_gate_handlers);
    CM_TRY(serve_all(gateway, spec));
    if (gateway->admits_key || spec->dial)
        CM_TRY(fp_key_read(settings->key, &gateway->key));
    cm_loop_lock(loop);
    return cm_loop_return(loop, open_gate(gateway, spec));
}

static cairn_status prepare_to_meet(cairn_gateway *gateway, const cm_settings *settings)
{
    CM_TRY(fp_key_read(settings->key, &gateway->key));
    cm_contact_format(&(cm_contact){.reach = CM_BACK, .id = gateway->key.id},
                      gateway->meeting.contact);
    gateway->admits_key = true;
    return CAIRN_OK;
}

cairn_status cairn_gateway_open(const cairn_gateway_spec *spec, cairn_gateway **gateway)
{
    cm_fault outcome = {0};
    cm_settings settings;

    CM_NEED(spec && gateway && (spec->channels || !spec->channel_count));
    CM_TRY(cm_settings_read(spec->settings, &settings));
    if (spec->key && strlen(spec->key) >= sizeof settings.key)
        return cm_fail(CAIRN_INVALID, "the path \"%.64s...\" is too long", spec->key);
    if (spec->key)
        snprintf(settings.key, sizeof settings.key, "%s", spec->key);
    settings.node.port = 0;
    CM_TRY(check_spec(spec, &settings));

    cairn_gateway *made = malloc(sizeof *made);

    if (!made)
        return cm_fail_memory();
    *made = (cairn_gateway){.claim = -1, .reporter = {.report = spec->report, .arg = spec->arg}};
    cm_list_init(&made->meeting.relays);
    if (spec->meet)
        cm_fault_keep(&outcome, prepare_to_meet(made, &settings));
    if (outcome.status == CAIRN_OK)
        cm_fault_keep(&outcome, start(made, spec, &settings));
    if (outcome.status != CAIRN_OK)
        cairn_gateway_close(made);
    *gateway = outcome.status == CAIRN_OK ? made : NULL;
    return cm_fault_hand_over(&outcome);
}

uint16_t cairn_gateway_port(const cairn_gateway *gateway)
{
    return gateway ? gateway->gate.port : 0;
}

void cairn_gateway_close(cairn_gateway *gateway)
{
    if (!gateway || (gateway->node && cm_loop_enter(node_loop(gateway->node)) != CAIRN_OK))
        return;
    if (gateway->node) {
        /* Guests are told first, so that they take what follows for a cut, and not for an end. */
        cm_gate_stop_listening(&gateway->gate);
        cm_gate_close(&gateway->gate);
        fp_outcall_stop(gateway);
        fp_meeting_close(gateway);
        fp_report_sum_up(&gateway->reporter);
        cm_loop_unlock(node_loop(gateway->node));
        for (size_t i = 0; i < gateway->served.count; i++)
            stop_serving(gateway, gateway->served.at[i]);
        (void)node_close(gateway->node);
    }
    cm_fd_close(gateway->claim);
    free((void *)gateway->served.at);
    free(gateway);
}
