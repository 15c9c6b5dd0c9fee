#include "flexpath/gateway/query.h"

#include "flexpath/gateway/url.h"
#include "flexpath/member.h"
#include "stones/remote/session.h"

#include <stdio.h>

#define SHORTEST_PAUSE (5 * CM_MILLISECOND)
#define LONGEST_PAUSE CM_SECOND
#define CROSSING 5.0 /* seconds that an answer may take beyond those that the gateway has */

enum {
    ATTEMPTS = 3 /* for one that does not persist, where the link is cut under it */
};

struct fp_query {
    cairn_node *node;
    char contact[CM_CONTACT_MAX], target[CM_MAX_TARGET];
    fp_query_spec spec;
    parcel request, answer;

    cm_stream *stream;
    bool sent;
    int attempts;
    cm_timer redial;
    cm_time pause;

    bool over;
    cm_fault fault; /* its outcome; or, until it is over, why the last attempt failed */
};

static void hang_up(fp_query *self)
{
    if (self->stream)
        cm_stream_close(self->stream);
    self->stream = NULL;
}

static void end_attempt(fp_query *self, cairn_status status)
{
    cm_fault_clear(&self->fault);
    cm_fault_keep(&self->fault, status);
    hang_up(self);
}

static void settle(fp_query *self, cairn_status status)
{
    end_attempt(self, status);
    self->over = true;
    if (self->spec.then)
        cm_loop_defer(node_loop(self->node), self->spec.then);
}

static cairn_status on_message(void *owner, const cm_message *message)
{
    fp_query *self = owner;
    heading lead;
    cairn_status status = message_read(message, &lead, &self->answer);

    if (status == CAIRN_OK && lead.what != CAIRN_OK)
        status = fp_raise(&(fp_signal){.status = (uint32_t)CM_MIN(lead.what, UINT32_MAX),
                                       .text = parcel_take_text(&self->answer)});
    settle(self, status);
    return CAIRN_OK;
}

static void on_ready(void *owner)
{
    fp_query *self = owner;

    if (self->sent || !cm_stream_has_credit(self->stream))
        return;
    self->sent = true;

    cairn_status status = message_send(
        self->stream, (heading){1, self->spec.kind, self->spec.timeout}, &self->request);

    /* A link that has failed ends the stream. */
    if (status != CAIRN_OK && status != CAIRN_PEER_LOST)
        settle(self, status);
}

/* A change is never asked for twice: another may have come between. */
static void on_ended(void *owner, cairn_status status)
{
    fp_query *self = owner;
    bool is_cut = status == CAIRN_PEER_LOST || status == CAIRN_END;
    bool changes = self->spec.kind == FP_ASK_ORDER || self->spec.kind == FP_ASK_DEPLOY;

    if (is_cut && self->sent && changes) {
        settle(self, cm_fail(CAIRN_PEER_LOST,
                             "the link to the gateway was cut before it had answered, so this may "
                             "or may not have taken effect (%s)",
                             cairn_last_error()));
    } else if (self->spec.persists ? is_cut || status == CAIRN_UNREACHABLE
                                   : is_cut && self->attempts < ATTEMPTS) {
        end_attempt(self, status);
        self->pause = CM_MIN(CM_MAX(2 * self->pause, SHORTEST_PAUSE), LONGEST_PAUSE);
        cm_timer_start(node_loop(self->node), &self->redial, cm_now() + self->pause);
    } else {
        settle(self, is_cut ? CAIRN_UNREACHABLE : status);
    }
}

static void dial(cm_timer *timer)
{
    static const cm_stream_handlers handlers = {on_message, on_ready, on_ended};
    fp_query *self = CM_OWNER(timer, fp_query, redial);
    cm_stream *stream;

    self->sent = false;
    self->attempts += self->attempts < ATTEMPTS;

    cairn_status status =
        cm_stream_open(&self->node->manager, self->contact, self->target, &handlers, self, &stream);

    if (status != CAIRN_OK) {
        on_ended(self, status);
        return;
    }
    self->stream = stream;
    on_ready(self);
}

cairn_status fp_query_start(cairn_node *node, const fp_query_spec *spec, parcel *asked,
                            fp_query **query)
{
    fp_query *self = *query = malloc(sizeof *self);

    if (!self) {
        parcel_clear(asked);
        return cm_fail_memory();
    }
    *self = (fp_query){.node = node, .spec = *spec, .request = *asked, .redial.fire = dial};
    *asked = (parcel){0};
    snprintf(self->contact, sizeof self->contact, "%s", spec->contact);
    snprintf(self->target, sizeof self->target, "%s\n%s", spec->served,
             fp_query_deploys(spec->kind) ? FP_DEPLOY_WORD : FP_ASK_WORD);
    dial(&self->redial);
    return CAIRN_OK;
}

bool fp_query_is_over(const fp_query *query)
{
    return query->over;
}

void fp_query_describe(const fp_query *query, const char *name, char *out, size_t size)
{
    if (query->fault.text && !query->sent)
        snprintf(out, size, "the gateway of \"%s\", which is being dialled again (%s)", name,
                 query->fault.text);
    else
        snprintf(out, size, "an answer from the gateway of \"%s\"", name);
}

void fp_query_drop(fp_query **query)
{
    fp_query *self = *query;

    if (!self)
        return;
    *query = NULL;
    hang_up(self);
    cm_timer_stop(&self->redial);
    parcel_clear(&self->request);
    parcel_clear(&self->answer);
    cm_fault_clear(&self->fault);
    free(self);
}

cairn_status fp_query_finish(fp_query **query, parcel *answer)
{
    fp_query *self = *query;
    cm_fault outcome = self->fault;

    self->fault = (cm_fault){0};
    if (answer) {
        *answer = self->answer;
        self->answer = (parcel){0};
    }
    fp_query_drop(query);
    return cm_fault_hand_over(&outcome);
}

cairn_status fp_query_conclude(parcel *answer, cairn_status status)
{
    if (status == CAIRN_OK)
        status = parcel_status(answer);
    parcel_clear(answer);
    return status;
}

/* Asking and waiting */

typedef struct asker {
    const char *url;
    fp_query *query;
} asker;

static bool is_over(void *arg)
{
    return ((const asker *)arg)->query->over;
}

static void describe(void *arg, char *out, size_t size)
{
    const asker *self = arg;

    fp_query_describe(self->query, self->url, out, size);
}

static cairn_status ask(cairn_node *node, const char *url, const cm_settings *settings,
                        const fp_query_spec *spec, parcel *asked, parcel *answer)
{
    asker self = {url, NULL};
    cm_wait wait = {.done = is_over,
                    .describe = describe,
                    .arg = &self,
                    .timeout = cm_timeout(spec->timeout + CROSSING, 0),
                    .patience = settings->patience,
                    .unhurried = true,
                    .interruptible = true};
    cm_fault outcome = {0};

    cm_loop_lock(node_loop(node));
    cm_fault_keep(&outcome, fp_query_start(node, spec, asked, &self.query));
    if (self.query)
        cm_fault_keep(&outcome, cm_loop_wait(node_loop(node), &wait));
    if (self.query && outcome.status == CAIRN_OK)
        cm_fault_keep(&outcome, fp_query_finish(&self.query, answer));
    fp_query_drop(&self.query);
    cm_loop_unlock(node_loop(node));
    fp_node_release(node);
    return cm_fault_hand_over(&outcome);
}

cairn_status fp_ask_gateway(const char *url, const cm_settings *settings, fp_query_kind kind,
                            double timeout, parcel *asked, parcel *answer)
{
    char contact[CM_CONTACT_MAX], served[FP_MAX_SERVED];
    fp_query_spec spec = {.contact = contact, .served = served, .kind = kind};
    cm_settings usual;
    cairn_node *node;
    cairn_status status = settings ? CAIRN_OK : cm_settings_read(NULL, &usual);

    *answer = (parcel){0};
    settings = settings ? settings : &usual;
    if (status == CAIRN_OK)
        status = fp_url_read(url, settings, contact, served);
    if (status == CAIRN_OK)
        status = fp_node_acquire(settings, &node);
    if (status == CAIRN_OK) {
        spec.timeout = CM_MIN(cm_seconds(cm_timeout(timeout, settings->timeout)), FP_ERRAND_LIMIT);
        status = ask(node, url, settings, &spec, asked, answer);
    }
    parcel_clear(asked);
    return status;
}
