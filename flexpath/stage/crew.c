#include "flexpath/stage/crew.h"

#include "flexpath/card.h"
#include "flexpath/tree.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define BETWEEN_CALLS (20 * CM_MILLISECOND)

typedef struct fp_mate {
    cairn_stone *bridge;
    cm_queue words; /* events that it has sent, and that have not been taken */
    bool has_left;
} mate;

typedef struct word {
    uint64_t rank, ranks, size;
    const char *bytes;
} word;

static bool is_root(const fp_crew *self)
{
    return self->group.rank == 0;
}

static int mate_count(const fp_crew *self)
{
    return is_root(self) ? self->group.size : 1;
}

static cairn_status hear(fp_crew *self, cairn_event *event)
{
    const word *said = event->record;
    cairn_event *kept;

    if (event->type->id != self->type->id)
        return CAIRN_OK;
    if (said->ranks != (uint64_t)self->group.size || said->rank >= (uint64_t)mate_count(self) ||
        (self->mates[said->rank].bridge && self->mates[said->rank].bridge != event->origin))
        return cm_fail(CAIRN_IN_USE, "another stager is starting on it at the same time");

    mate *from = &self->mates[said->rank];

    if (!from->bridge) {
        from->bridge = stone_hold(event->origin);
        self->present++;
        return CAIRN_OK;
    }
    CM_TRY(event_retain(event, &kept));

    cairn_status status = cm_queue_push(&from->words, kept);

    if (status != CAIRN_OK)
        event_release(kept);
    return status;
}

static void on_word(cairn_event *event, void *arg)
{
    fp_crew *self = arg;

    cm_fault_keep(&self->member.fault, hear(self, event));
}

static void on_hangup(cairn_stone *bridge, cairn_status status, const char *why, void *arg)
{
    fp_crew *self = arg;

    (void)status, (void)why;
    for (int i = 0; i < mate_count(self); i++)
        self->mates[i].has_left |= self->mates[i].bridge == bridge;
}

static cairn_status say(const fp_crew *self, int to, const void *bytes, size_t size)
{
    word said = {(uint64_t)self->group.rank, (uint64_t)self->group.size, size, bytes};

    return fp_send(self->mates[to].bridge, self->type, &said, NULL, 0);
}

typedef struct listening {
    fp_crew *crew;
    int rank;
} listening;

static bool has_spoken(void *arg)
{
    const listening *self = arg;
    const mate *from = &self->crew->mates[self->rank];

    return from->words.count || from->has_left || self->crew->member.fault.status != CAIRN_OK;
}

static void describe_listening(void *arg, char *out, size_t size)
{
    const listening *self = arg;

    snprintf(out, size, "rank %d of the stager of channel \"%s\"", self->rank, self->crew->channel);
}

static cairn_status take_word(fp_crew *self, int rank, void *bytes, size_t size)
{
    cairn_event *event = cm_queue_pop(&self->mates[rank].words);
    const word *said = event ? event->record : NULL;
    bool fits = said && said->size == size;

    if (fits && size)
        memcpy(bytes, said->bytes, size);
    event_release(event);
    return fits ? CAIRN_OK : cm_fail(CAIRN_PEER_LOST, "rank %d of the stager has gone", rank);
}

static cairn_status listen_to(fp_crew *self, int rank, void *bytes, size_t size)
{
    CM_TRY(fp_member_wait(&self->member, has_spoken, describe_listening, &(listening){self, rank},
                          CAIRN_WAIT));
    CM_TRY(cm_fault_raise(&self->member.fault));
    return take_word(self, rank, bytes, size);
}

static int gather(void *context, const void *mine, size_t size, void *all)
{
    fp_crew *self = context;
    cairn_status status = CAIRN_OK;

    cm_loop_lock(fp_loop(&self->member));
    if (is_root(self))
        memcpy(all, mine, size);
    else
        status = say(self, 0, mine, size);
    for (int rank = 1; status == CAIRN_OK && rank < mate_count(self); rank++)
        status = listen_to(self, rank, (char *)all + (size_t)rank * size, size);
    return (int)cm_loop_return(fp_loop(&self->member), status);
}

static int broadcast(void *context, void *data, size_t size)
{
    fp_crew *self = context;
    cairn_status status = CAIRN_OK;

    cm_loop_lock(fp_loop(&self->member));
    if (!is_root(self))
        status = listen_to(self, 0, data, size);
    for (int rank = 1; status == CAIRN_OK && rank < mate_count(self); rank++)
        status = say(self, rank, data, size);
    return (int)cm_loop_return(fp_loop(&self->member), status);
}

static bool all_are_present(void *arg)
{
    const fp_crew *self = arg;

    return self->present == self->group.size - 1 || self->member.fault.status != CAIRN_OK;
}

static void describe_absent(void *arg, char *out, size_t size)
{
    const fp_crew *self = arg;

    snprintf(out, size, "the other ranks of the stager of channel \"%s\"; %d of %d have called",
             self->channel, self->present + 1, self->group.size);
}

static cairn_status host(fp_crew *self, const char *path)
{
    char draft[PATH_MAX];
    fp_card card;

    CM_TRY(fp_card_init(&card, (uint64_t)self->group.size));
    memcpy(card.stone, self->member.stone, sizeof card.stone);
    memcpy(card.contact, self->member.node->manager.contact, CM_CONTACT_MAX);
    CM_TRY(cm_path(draft, "%s.%s", path, card.run));
    CM_TRY(fp_card_write(draft, &card, false));

    cairn_status status =
        rename(draft, path) == 0
            ? fp_member_wait(&self->member, all_are_present, describe_absent, self, CAIRN_WAIT)
            : cm_fail_errno("cannot write %s", path);

    unlink(draft);
    unlink(path);
    CM_TRY(status);
    CM_TRY(cm_fault_raise(&self->member.fault));
    for (int rank = 1; rank < self->group.size; rank++)
        CM_TRY(say(self, rank, NULL, 0));
    return CAIRN_OK;
}

typedef struct calling {
    listening listening;
    const char *path;
    char run[sizeof((fp_card *)0)->run]; /* on the card that it last called */
    cm_timer timer;
} calling;

/* A card may be left from a stager that was killed, until rank 0 replaces it. */
static void call(cm_timer *timer)
{
    calling *self = CM_OWNER(timer, calling, timer);
    fp_crew *crew = self->listening.crew;
    mate *root = crew->mates;
    fp_card card;

    if (fp_card_read(AT_FDCWD, self->path, &card) == CAIRN_OK && strcmp(card.run, self->run) != 0) {
        memcpy(self->run, card.run, sizeof self->run);
        fp_drop(&root->bridge);
        root->has_left = false;
        if (fp_member_dial(&crew->member, card.contact, card.stone, 0, &root->bridge) == CAIRN_OK)
            (void)say(crew, 0, NULL, 0);
    }
    cm_timer_start(fp_loop(&crew->member), timer, cm_now() + BETWEEN_CALLS);
}

static bool is_welcome(void *arg)
{
    return ((const listening *)arg)->crew->mates->words.count > 0;
}

static cairn_status visit(fp_crew *self, const char *path)
{
    calling caller = {{self, 0}, path, .timer.fire = call};

    call(&caller.timer);

    cairn_status status = fp_member_wait(&self->member, is_welcome, describe_listening,
                                         &caller.listening, CAIRN_WAIT);

    cm_timer_stop(&caller.timer);
    CM_TRY(status);
    return take_word(self, 0, NULL, 0);
}

static cairn_status convene(fp_crew *self, const char *path)
{
    fp_member *member = &self->member;
    char name[64];

    snprintf(member->stone, sizeof member->stone, "stage-%" PRIxPTR, (uintptr_t)self);
    CM_TRY(terminal_create(member->node, fp_stone_name(member->stone, 0, name), NULL, on_word, self,
                           &member->coordinator));
    member->coordinator->trusted = true;
    member->coordinator->on_hangup = on_hangup;
    member->coordinator->hangup_arg = self;
    return is_root(self) ? host(self, path) : visit(self, path);
}

cairn_status fp_crew_open(fp_crew *self, const char *channel, const cm_settings *settings, int rank,
                          int size)
{
    static const cairn_field fields[] = {FP_WORD(word, rank), FP_WORD(word, ranks),
                                         FP_WORD(word, size),
                                         FP_ARRAY(word, bytes, CAIRN_UINT8, size)};
    const char *contact;
    char path[PATH_MAX];

    *self = (fp_crew){{rank, size, gather, broadcast, self}, .channel = channel};
    self->member.settings = *settings;
    self->mates = calloc((size_t)mate_count(self), sizeof(mate));
    if (!self->mates)
        return cm_fail_memory();
    CM_TRY(fp_types_init());
    CM_TRY(cairn_type_create("stage_word", sizeof(word), fields, CM_COUNT(fields), &self->type));
    CM_TRY(fp_node_acquire(settings, &self->member.node));
    if (size == 1)
        return CAIRN_OK;
    CM_TRY(cm_path(path, "%s.stagers-%s", channel, settings->subscription));
    CM_TRY(cairn_node_contact(self->member.node, &contact));
    cm_loop_lock(fp_loop(&self->member));
    return cm_loop_return(fp_loop(&self->member), convene(self, path));
}

void fp_crew_close(fp_crew *self)
{
    if (self->member.node)
        cm_loop_lock(fp_loop(&self->member));
    for (int i = 0; self->mates && i < mate_count(self); i++) {
        while (self->mates[i].words.count)
            event_release(cm_queue_pop(&self->mates[i].words));
        cm_queue_free(&self->mates[i].words);
        fp_drop(&self->mates[i].bridge);
    }
    fp_member_close(&self->member);
    cairn_type_release(self->type);
    free(self->mates);
}
