#include "stones/overlay/roll.h"

#include "cm/contact.h"

#define ANSWER_LIFE (3 * CM_SECOND)
/* A node that lives refuses a stream to a stone that it does not have. */
#define NO_STONE "(roll call)"

typedef struct question {
    cm_stream *stream; /* while it is open */
    cm_time asked, answered;
    cairn_status answer;
} question;

void roll_init(roll *self, const cm_settings *settings)
{
    *self = (roll){.settings = *settings, .opening = PTHREAD_MUTEX_INITIALIZER};
    self->settings.node.transport = CM_TRANSPORT_AUTO;
    self->settings.node.progress = CM_PROGRESS_THREAD;
    self->settings.node.verbose = false;
}

void roll_close(roll *self)
{
    size_t cursor = 0;

    if (!self->node || cm_loop_enter(node_loop(self->node)) != CAIRN_OK)
        return;
    for (question *asked; (asked = cm_map_next(&self->questions, &cursor));) {
        if (asked->stream)
            cm_stream_close(asked->stream);
        free(asked);
    }
    cm_map_free(&self->questions);
    cm_loop_unlock(node_loop(self->node));
    node_close(self->node);
}

/* A want of descriptors or memory here says nothing about the other end. */
static void conclude(question *asked, cairn_status status)
{
    if (status == CAIRN_NOT_FOUND)
        asked->answer = CAIRN_OK;
    else if (status == CAIRN_UNREACHABLE || status == CAIRN_PEER_LOST || status == CAIRN_DENIED ||
             status == CAIRN_UNSUPPORTED)
        asked->answer = CAIRN_UNREACHABLE;
    asked->stream = NULL;
    asked->answered = cm_now();
}

static cairn_status on_message(void *owner, const cm_message *message)
{
    (void)owner;
    (void)message;
    return cm_fail(CAIRN_CORRUPT, "it sent an event in answer to a roll call");
}

static void on_ready(void *owner)
{
    (void)owner;
}

static void on_ended(void *owner, cairn_status status)
{
    question *asked = owner;

    cm_stream_close(asked->stream);
    conclude(asked, status);
}

/* One that was dead stays so until it answers, so that nobody waits for it twice. */
static void put(roll *self, question *asked, const char *contact)
{
    static const cm_stream_handlers handlers = {on_message, on_ready, on_ended};

    if (asked->answer != CAIRN_UNREACHABLE)
        asked->answer = CAIRN_TIMED_OUT;
    asked->asked = cm_now();

    cairn_status status =
        cm_stream_open(&self->node->manager, contact, NO_STONE, &handlers, asked, &asked->stream);

    if (status != CAIRN_OK)
        conclude(asked, status);
}

static question *find(roll *self, uint64_t id)
{
    question *asked = cm_map_get(&self->questions, id);

    if (!asked && (asked = calloc(1, sizeof *asked)) &&
        cm_map_put(&self->questions, id, asked) != CAIRN_OK) {
        free(asked);
        return NULL;
    }
    return asked;
}

static bool has_answer(void *arg)
{
    const question *asked = arg;

    return !asked->stream || asked->answer != CAIRN_TIMED_OUT;
}

static cairn_status enter(roll *self)
{
    pthread_mutex_lock(&self->opening);

    cairn_status status = self->node ? CAIRN_OK : node_open(&self->settings, &self->node);

    pthread_mutex_unlock(&self->opening);
    return status == CAIRN_OK ? cm_loop_enter(node_loop(self->node)) : status;
}

cairn_status roll_ask(roll *self, const char *contact, cm_time patience)
{
    cm_contact peer;

    if (cm_contact_parse(contact, &peer) != CAIRN_OK || enter(self) != CAIRN_OK)
        return CAIRN_TIMED_OUT;

    cm_loop *loop = node_loop(self->node);
    question *asked = find(self, peer.id);
    cairn_status answer = CAIRN_TIMED_OUT;

    if (asked) {
        if (!asked->stream && (!asked->asked || cm_now() - asked->answered >= ANSWER_LIFE))
            put(self, asked, contact);

        cm_time left = asked->asked + patience - cm_now();

        if (left > 0)
            cm_loop_pause(loop, has_answer, asked, left);
        answer = asked->answer;
    }
    cm_loop_unlock(loop);
    return answer;
}
