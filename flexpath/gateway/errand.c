#include "flexpath/gateway/errand.h"

#include "flexpath/gateway/gateway.h"
#include "flexpath/member.h"
#include "stones/remote/session.h"

#include <stdio.h>

/* For its request to come, and a thread to be free. */
#define LONGEST_WAIT (60 * CM_SECOND)

/* For each thing that is served. The gate bounds a key's streams, and so those that wait. */
enum {
    MAX_RUNNING = 16,
    MAX_RUNNING_OF_A_KEY = 4,
    MAX_DEPLOYMENTS_OF_A_KEY = 8,
    MAX_QUESTION = 4 << 10,
    MAX_DEPLOYMENT = 16 << 20,
};

static const struct {
    cairn_status (*answer)(fp_errand_job *job);
    bool of_overlay;
} kinds[FP_QUERY_KINDS] = {
    [FP_ASK_KEPT] = {fp_answer_kept, false},   [FP_ASK_STEP] = {fp_answer_step, false},
    [FP_ASK_INFO] = {fp_answer_info, false},   [FP_ASK_CENSUS] = {fp_answer_census, false},
    [FP_ASK_ORDER] = {fp_answer_order, false}, [FP_ASK_REPORT] = {fp_answer_report, true},
    [FP_ASK_PLAN] = {fp_answer_plan, true},    [FP_ASK_DEPLOY] = {fp_answer_deploy, true},
};

typedef struct errand {
    fp_errands *all;
    cm_list link;
    cm_stream *stream; /* NULL once its asker has gone */
    char key[CAIRN_KEY_ID_SIZE];
    bool deploys;
    cm_timer expiry;
    bool is_asked, is_running;
    heading asked;
    fp_errand_job job;
} errand;

static errand *errand_at(cm_list *link)
{
    return CM_OWNER(link, errand, link);
}

/* Its asker is told `status`, with this thread's last error. */
static void hang_up(errand *self, cairn_status status)
{
    if (self->stream)
        cm_stream_close_with(self->stream, status);
    self->stream = NULL;
    if (self->is_running)
        return;
    cm_timer_stop(&self->expiry);
    cm_list_remove(&self->link);
    parcel_clear(&self->job.in);
    parcel_clear(&self->job.out);
    free(self);
}

/* The asker knows nothing of this site's paths. */
static void put_error(const fp_errand_job *job, parcel *out)
{
    char text[CM_ERROR_MAX] = "";
    const char *rest = cairn_last_error();
    size_t size = 0;

    for (const char *found; job->name && size < sizeof text && (found = strstr(rest, job->path));
         rest = found + strlen(job->path))
        size += (size_t)snprintf(text + size, sizeof text - size, "%.*s%s", (int)(found - rest),
                                 rest, job->name);
    if (size < sizeof text)
        snprintf(text + size, sizeof text - size, "%s", rest);
    parcel_clear(out);
    parcel_put_text(out, text);
}

static cairn_status do_job(errand *self)
{
    fp_errand_job *job = &self->job;
    uint64_t kind = self->asked.what;
    bool is_overlay = self->all->is_overlay;

    job->name = parcel_take_text(&job->in);
    CM_TRY(parcel_status(&job->in));
    if (!job->name || kind >= FP_QUERY_KINDS || !kinds[kind].answer ||
        fp_query_deploys((fp_query_kind)kind) != self->deploys)
        return cm_fail(CAIRN_UNSUPPORTED, "the gateway does not know what is asked of it");
    if (kinds[kind].of_overlay != is_overlay)
        return cm_fail(CAIRN_WRONG_TYPE, "its gateway serves \"%s\" as %s", job->name,
                       is_overlay ? "an overlay, not a channel" : "a channel, not an overlay");
    CM_TRY(kinds[kind].answer(job));
    return parcel_status(&job->out);
}

static void start_waiting(fp_errands *all);

static void run(void *arg)
{
    errand *self = arg;
    fp_errands *all = self->all;
    cm_loop *loop = node_loop(all->node);

    fp_node_impose(all->node);

    cairn_status status = do_job(self);

    if (status != CAIRN_OK)
        put_error(&self->job, &self->job.out);
    cm_loop_lock(loop);
    if (self->stream)
        status =
            message_send(self->stream, (heading){self->asked.serial, status, 0}, &self->job.out);
    self->is_running = false;
    hang_up(self, status == CAIRN_OK ? cm_fail(CAIRN_END, "it has been answered") : status);
    start_waiting(all);
    cm_loop_unlock(loop);
}

static bool has_room_for(const fp_errands *all, const errand *next)
{
    size_t count = 0, of_its_key = 0;

    cm_list_each (at, &all->running) {
        count++;
        of_its_key += strcmp(errand_at(at)->key, next->key) == 0;
    }
    return count < MAX_RUNNING && of_its_key < MAX_RUNNING_OF_A_KEY;
}

static void start_waiting(fp_errands *all)
{
    cm_list_each (at, &all->waiting) {
        errand *next = errand_at(at);

        if (!next->is_asked || !has_room_for(all, next))
            continue;

        cairn_status status = node_spawn(all->node, run, next);

        if (status != CAIRN_OK) {
            hang_up(next, status);
            continue;
        }
        next->is_running = true;
        cm_timer_stop(&next->expiry);
        cm_list_remove(&next->link);
        cm_list_append(&all->running, &next->link);
    }
}

static cairn_status take_request(errand *self, const cm_message *message)
{
    size_t most = self->deploys ? MAX_DEPLOYMENT : MAX_QUESTION;
    double longest = self->deploys ? FP_ERRAND_LIMIT : FP_LOOK_LIMIT;

    if (self->is_asked)
        return cm_fail(CAIRN_INVALID, "a stream carries one question");
    if (message->size > most)
        return cm_fail(CAIRN_LIMIT, "a gateway takes a %s of at most %zu KiB",
                       self->deploys ? "deployment" : "question", most >> 10);
    CM_TRY(message_read(message, &self->asked, &self->job.in));
    self->job.path = self->all->source;
    self->job.settings = self->all->node->settings;
    self->job.timeout = self->asked.timeout >= 0 ? CM_MIN(self->asked.timeout, longest) : longest;
    self->is_asked = true;
    return CAIRN_OK;
}

static cairn_status on_message(void *owner, const cm_message *message)
{
    errand *self = owner;
    cairn_status status = take_request(self, message);

    if (status == CAIRN_OK)
        start_waiting(self->all);
    else
        hang_up(self, status);
    return CAIRN_OK;
}

static void on_ready(void *owner)
{
    (void)owner;
}

static void on_ended(void *owner, cairn_status status)
{
    hang_up(owner, status);
}

static void expire(cm_timer *timer)
{
    hang_up(CM_OWNER(timer, errand, expiry),
            cm_fail(CAIRN_UNREACHABLE, "the gateway has not got round to the question"));
}

static size_t count_deployments(const cm_list *list, const char *key)
{
    size_t count = 0;

    cm_list_each (at, list)
        count += errand_at(at)->deploys && strcmp(errand_at(at)->key, key) == 0;
    return count;
}

bool fp_is_errand(const char *rest)
{
    return strcmp(rest, FP_ASK_WORD) == 0 || strcmp(rest, FP_DEPLOY_WORD) == 0;
}

static cairn_status pass_on(fp_errands *self, cm_stream *stream, const char *rest)
{
    char target[CM_MAX_TARGET];

    snprintf(target, sizeof target, "%s\n%s", self->source, rest);
    return fp_relay_start(&self->node->manager, &self->relays, stream, self->contact, target);
}

cairn_status fp_errands_accept(fp_errands *self, cm_stream *stream, const char *rest,
                               const fp_guest *guest)
{
    static const cm_stream_handlers handlers = {on_message, on_ready, on_ended};
    bool deploys = strcmp(rest, FP_DEPLOY_WORD) == 0;

    if (!fp_is_errand(rest))
        return cm_fail(CAIRN_INVALID, "its gateway serves it as an overlay, not a channel");
    if (deploys && !guest->may_deploy)
        return cm_fail(CAIRN_DENIED,
                       "this key may only read; to deploy, ask the gateway's site for "
                       "one from \"cairn key create FILE NAME --deploy\"");
    if (self->contact)
        return pass_on(self, stream, rest);
    if (deploys && count_deployments(&self->waiting, guest->key) +
                           count_deployments(&self->running, guest->key) >=
                       MAX_DEPLOYMENTS_OF_A_KEY)
        return cm_fail(CAIRN_LIMIT, "one key may have at most %d deployments under way",
                       MAX_DEPLOYMENTS_OF_A_KEY);

    errand *made = malloc(sizeof *made);

    if (!made)
        return cm_fail_memory();
    *made = (errand){.all = self, .stream = stream, .deploys = deploys, .expiry.fire = expire};
    snprintf(made->key, sizeof made->key, "%s", guest->key);
    cm_list_append(&self->waiting, &made->link);
    cm_timer_start(node_loop(self->node), &made->expiry, cm_now() + LONGEST_WAIT);
    cm_stream_accept(stream, &handlers, made);
    return CAIRN_OK;
}

void fp_errands_init(fp_errands *self, cairn_node *node, const char *source, const char *contact,
                     bool is_overlay)
{
    *self =
        (fp_errands){.node = node, .source = source, .contact = contact, .is_overlay = is_overlay};
    cm_list_init(&self->waiting);
    cm_list_init(&self->running);
    cm_list_init(&self->relays);
}

static bool is_idle(void *arg)
{
    return cm_list_empty(&((const fp_errands *)arg)->running);
}

void fp_errands_close(fp_errands *self)
{
    if (!self->node)
        return;
    fp_relays_close(&self->relays);
    cm_list_each (at, &self->waiting)
        hang_up(errand_at(at), cm_fail(CAIRN_PEER_LOST, "the gateway is stopping"));
    cm_loop_pause(node_loop(self->node), is_idle, self, CM_FOREVER);
}
