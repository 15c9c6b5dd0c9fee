/* An outlet's life, and its choice of a reservoir for each subscriber.
 *
 * Beside the channel, each subscriber has a reservoir of its own, and so counts as it would if it
 * were there itself. At a far site, those that get every step share one, so that steps cross once.
 */
#include "cm/base/log.h"
#include "flexpath/gateway/keys.h"
#include "flexpath/gateway/reservoir.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* These hold for the gateway's own ends, whatever its environment says. */
#define OWN_SETTINGS "keep=off append=off unwatched=keep reserve=auto first_step=0"

enum {
    MAX_SEATS = 1024,
    MAX_RESERVOIRS = 256,
    KEY_IN_NAME = 8, /* characters of its id, which keep one site's names from another's */
    MAX_NAME = sizeof(cm_setting_text) - KEY_IN_NAME - 2,
};

static fp_reservoir *reservoir_at(cm_list *link)
{
    return CM_OWNER(link, fp_reservoir, in_outlet);
}

/* What is there of the channel now. */
typedef struct survey {
    char run[32]; /* empty if nothing is, or it is at another site */
    bool kept;
} survey;

static survey look_at_channel(const fp_outlet *outlet)
{
    survey found = {0};
    fp_log *log = NULL;
    fp_card card;

    if (outlet->contact)
        return found;
    if (fp_log_open(outlet->source, NULL, &log) == CAIRN_OK) {
        memcpy(found.run, log->card.run, sizeof found.run);
        found.kept = fp_log_is_kept(log);
    }
    fp_log_close(log);
    if (fp_contact_read(outlet->source, &card) == CAIRN_OK)
        memcpy(found.run, card.run, sizeof found.run);
    return found;
}

/* A caller, and what it asks for. */
typedef struct wish {
    fp_seat *seat;
    const fp_call *call;
    fp_terms terms;
    survey channel;
} wish;

static bool is_of_another_run(const fp_reservoir *reservoir, const wish *asked)
{
    const char *run = asked->call->run ? asked->call->run : asked->channel.run;

    return run[0] && (reservoir->run[0] || asked->call->run) && strcmp(run, reservoir->run) != 0;
}

static fp_seat *find_namesake(const fp_reservoir *reservoir, const fp_seat *seat)
{
    cm_list_each (at, &reservoir->seats) {
        if (fp_seats_share_a_name(seat, fp_seat_at(at)))
            return fp_seat_at(at);
    }
    return NULL;
}

static bool has_same_wants(const fp_reservoir *reservoir, const fp_join *join)
{
    return reservoir->wants.count == join->wants_size &&
           (!join->wants_size || memcmp(reservoir->wants.at, join->wants, join->wants_size) == 0);
}

/* Whether the subscribers that had it, with the caller's key and no name, have all gone. */
static bool is_deserted(const fp_reservoir *reservoir, const fp_seat *seat)
{
    cm_list_each (at, &reservoir->seats) {
        const fp_seat *other = fp_seat_at(at);

        if (other->root || (other->name[0] && !other->vacant) || !fp_seat_may_follow(seat, other))
            return false;
    }
    return !cm_list_empty(&reservoir->seats) && reservoir->anonymous;
}

/* A newcomer to a run that keeps its steps starts at the first of them. */
static bool is_at_its_start(const fp_reservoir *reservoir)
{
    return reservoir->ready && !reservoir->starts_midway &&
           reservoir->publisher->store->consumed == reservoir->first;
}

static bool can_share(const fp_reservoir *reservoir, const wish *asked)
{
    const fp_call *call = asked->call;

    if (call->choice != reservoir->choice && (!reservoir->ready || reservoir->ended))
        return false;
    if (!reservoir->outlet->contact)
        return !asked->seat->name[0] && has_same_wants(reservoir, &call->join) &&
               reservoir->uncontrolled == !!call->join.uncontrolled &&
               is_deserted(reservoir, asked->seat);
    return (!reservoir->wants.count || has_same_wants(reservoir, &call->join)) &&
           (!reservoir->kept || is_at_its_start(reservoir));
}

static bool can_serve(const fp_reservoir *reservoir, const wish *asked)
{
    return !fp_is_dealt(&asked->terms) && !asked->terms.look && !asked->call->join.sought &&
           !asked->call->again && !fp_is_stateless(reservoir) && !reservoir->is_past &&
           !is_of_another_run(reservoir, asked) &&
           !(asked->seat->wants_new_run && reservoir->ended);
}

/* The one that has its name, or else the newest that it can share. */
static fp_reservoir *find_reservoir(const wish *asked)
{
    fp_reservoir *found = NULL;

    cm_list_each (at, &asked->seat->outlet->reservoirs) {
        if (!can_serve(reservoir_at(at), asked))
            continue;
        if (find_namesake(reservoir_at(at), asked->seat))
            return reservoir_at(at);
        if (can_share(reservoir_at(at), asked))
            found = reservoir_at(at);
    }
    return found;
}

/* Gives up the seats that have the caller's name where it cannot go, and the dormant reservoirs
 * that nobody can come back to. Workers share their name. */
static void make_way(const wish *asked)
{
    fp_outlet *outlet = asked->seat->outlet;

    cm_list_each (at, &outlet->reservoirs) {
        fp_reservoir *reservoir = reservoir_at(at);
        fp_seat *namesake = find_namesake(reservoir, asked->seat);
        bool is_past = !asked->call->run && is_of_another_run(reservoir, asked);

        if (is_past && reservoir->running && !reservoir->is_past) {
            reservoir->is_past = true;
            (void)fp_state_save(reservoir);
        }
        if (!reservoir->running && (is_past || (outlet->reservoir_count >= MAX_RESERVOIRS &&
                                                !fp_state_has_steps(reservoir)))) {
            fp_state_set_aside(reservoir);
            fp_reservoir_destroy(reservoir);
        } else if (namesake && !fp_is_shared(&asked->terms) && !can_serve(reservoir, asked) &&
                   !(is_past && namesake->root)) {
            fp_seat_dismiss(namesake,
                            cm_fail(CAIRN_EVICTED, "%s has taken over the subscription \"%s\"",
                                    asked->seat->peer, namesake->name));
        }
    }
}

/* Whoever may read the channel may take up the places of a key that has been revoked. */
static void free_places_of_revoked_keys(const fp_seat *caller)
{
    fp_rights rights;

    cm_list_each (at, &caller->outlet->seats) {
        fp_seat *seat = CM_OWNER(at, fp_seat, in_outlet);

        if (!seat->root && !fp_seat_may_follow(caller, seat) &&
            fp_rights_read(caller->outlet->state, strtoull(seat->key, NULL, 16), &rights) ==
                CAIRN_OK &&
            rights.revoked)
            seat->key[0] = '\0';
    }
}

/* The channel keeps the place of a subscription with a name while the gateway is down. One that
 * keeps its steps needs none, and may not be writable. */
static void name_subscription(fp_reservoir *reservoir, const wish *asked)
{
    const fp_call *call = asked->call;
    const fp_seat *seat = asked->seat;
    char *name = reservoir->terms.name;
    size_t size = sizeof reservoir->terms.name;
    bool is_kept = asked->channel.kept && call->choice != CM_RUN_NEXT;

    if (seat->name[0] && (!seat->outlet->contact || fp_is_shared(&asked->terms))) {
        snprintf(name, size, "%.*s.%.*s", KEY_IN_NAME, seat->key, MAX_NAME, seat->name);
    } else if (!fp_is_lossy(&asked->terms) && !asked->terms.look && !is_kept) {
        snprintf(name, size, FP_OWN_NAME "%s", reservoir->id);
        reservoir->anonymous = true;
    }
}

static cairn_status make_reservoir(const wish *asked, fp_reservoir **made)
{
    const fp_call *call = asked->call;
    fp_outlet *outlet = asked->seat->outlet;
    bool dealt = fp_is_dealt(&asked->terms);
    char id[FP_ID_SIZE];
    uint64_t number;

    if (outlet->reservoir_count >= MAX_RESERVOIRS)
        return cm_fail(CAIRN_LIMIT, "a gateway serves at most %d subscriptions to one channel",
                       MAX_RESERVOIRS);
    CM_TRY(cm_random(&number, sizeof number));
    snprintf(id, sizeof id, "%016" PRIx64, number);
    CM_TRY(fp_reservoir_create(outlet, id, made));

    fp_reservoir *self = *made;

    fp_seat_join(asked->seat, self);
    self->terms = asked->terms;
    name_subscription(self, asked);
    self->uncontrolled = call->join.uncontrolled && !outlet->contact;
    self->look_next = call->join.look_next;
    self->choice = call->choice;
    self->sought = call->again && !dealt ? call->finished + 1 : call->join.sought;
    self->starts_midway = self->sought;
    snprintf(self->run, sizeof self->run, "%s", call->run ? call->run : "");
    self->is_known = call->again && dealt;
    self->first = call->announced;
    self->seen = fp_is_lossy(&asked->terms) ? call->join.not_before : 0;
    return fp_append(&self->wants, call->join.wants, call->join.wants_size);
}

/* Steps that it has already keep only what was wanted then. */
static cairn_status widen(fp_reservoir *reservoir, const fp_join *join)
{
    if (has_same_wants(reservoir, join) || (reservoir->outlet->contact && !reservoir->wants.count))
        return CAIRN_OK;
    fp_reservoir_interrupt(reservoir);
    reservoir->wants.count = 0;
    return reservoir->outlet->contact ? CAIRN_OK
                                      : fp_append(&reservoir->wants, join->wants, join->wants_size);
}

static cairn_status fail_without_place(const fp_seat *seat)
{
    const fp_outlet *outlet = seat->outlet;

    for (size_t i = 0; i < CM_COUNT(outlet->dismissals); i++) {
        const fp_dismissal *noted = &outlet->dismissals[i];

        if (noted->status != CAIRN_OK && strcmp(noted->ticket, seat->ticket) == 0 &&
            strcmp(noted->key, seat->key) == 0)
            return cm_fail(noted->status, "%s", noted->text);
    }
    return cm_fail(CAIRN_EVICTED,
                   "the gateway no longer has its place: it was away for too long, or was "
                   "taken over, or the gateway has lost its state");
}

static cairn_status check_call(wish *asked)
{
    const fp_call *call = asked->call;
    const fp_join *join = &call->join;
    fp_interest interest = {0};

    CM_TRY(fp_terms_make((fp_terms){join->flow, join->share, join->every, join->look, ""},
                         join->subscription, &asked->terms));
    CM_TRY(fp_interest_read(&interest, join->wants, join->wants_size));
    fp_interest_free(&interest);
    if (strlen(asked->terms.name) > MAX_NAME)
        return cm_fail(CAIRN_LIMIT, "at a gateway, a subscription's name takes at most %d bytes",
                       MAX_NAME);
    if (call->choice > CM_RUN_LAST || ((call->again || join->sought) && !call->run) ||
        (call->run && (!call->run[0] || strlen(call->run) >= sizeof asked->channel.run ||
                       strchr(call->run, '/'))))
        return cm_fail(CAIRN_CORRUPT, "its call is malformed");
    if (call->again && (asked->terms.look || (!call->kept && !fp_is_dealt(&asked->terms))))
        return fail_without_place(asked->seat);
    return CAIRN_OK;
}

cairn_status fp_outlet_place(fp_seat *seat)
{
    wish asked = {seat, seat->call->record, .channel = look_at_channel(seat->outlet)};

    CM_TRY(check_call(&asked));
    memcpy(seat->name, asked.terms.name, sizeof seat->name);
    free_places_of_revoked_keys(seat);
    make_way(&asked);

    fp_reservoir *reservoir = find_reservoir(&asked);

    if (!reservoir)
        return make_reservoir(&asked, &reservoir);
    fp_seat_join(seat, reservoir);
    if (reservoir->ready)
        fp_seat_tend(seat);
    return widen(reservoir, &asked.call->join);
}

static fp_seat *find_seat(const fp_outlet *outlet, const char *ticket, const char *key)
{
    cm_list_each (at, &outlet->seats) {
        fp_seat *seat = CM_OWNER(at, fp_seat, in_outlet);

        if (strcmp(seat->ticket, ticket) == 0 && strcmp(seat->key, key) == 0)
            return seat;
    }
    return NULL;
}

/* NULL unless `rest` is that word, a space and a ticket. */
static const char *ticket_after(const char *rest, const char *word)
{
    size_t length = strlen(word);

    if (strncmp(rest, word, length) != 0 || rest[length] != ' ')
        return NULL;
    rest += length + 1;
    return fp_is_id(rest, "") ? rest : NULL;
}

cairn_status fp_outlet_accept(fp_outlet *outlet, cm_stream *stream, const char *rest,
                              const fp_guest *guest)
{
    const char *caller = ticket_after(rest, "call");
    const char *ticket = caller ? caller : ticket_after(rest, "tap");

    if (fp_is_errand(rest) && !outlet->closing)
        return fp_errands_accept(&outlet->errands, stream, rest, guest);
    if (!ticket && !outlet->closing)
        return cm_fail(CAIRN_UNSUPPORTED, "the gateway does not know what is asked of it");

    fp_seat *seat = ticket ? find_seat(outlet, ticket, guest->key) : NULL;

    if (outlet->closing || (!seat && !caller))
        return cm_fail(CAIRN_UNREACHABLE, "the gateway %s",
                       outlet->closing ? "is stopping" : "has yet to hear from subscriber rank 0");
    if (!seat && outlet->seat_count >= MAX_SEATS)
        return cm_fail(CAIRN_LIMIT, "a gateway serves at most %d subscribers of one channel",
                       MAX_SEATS);
    if (!seat) {
        CM_TRY(fp_seat_create(outlet, ticket, guest->key, &seat));
        fp_seat_tend(seat);
    }
    seat->may_deploy = guest->may_deploy;
    return fp_seat_accept(seat, stream, caller);
}

static cairn_status prepare(fp_outlet *self, const char *source, const char *contact,
                            const char *directory, const char *settings)
{
    CM_TRY(fp_types_init());
    CM_TRY(cm_settings_read(settings, &self->settings));
    CM_TRY(cm_path_absolute(directory, &self->directory));
    if (contact) {
        self->source = strdup(source);
        self->contact = strdup(contact);
    } else {
        char parent[PATH_MAX];

        CM_TRY(cm_path_absolute(source, &self->source));
        if (access(cm_path_parent(self->source, parent), F_OK) < 0)
            cm_say("the directory of channel \"%s\" does not exist; the gateway serves it once it "
                   "does",
                   self->source);
    }
    if (asprintf(&self->settings_text, "%s " OWN_SETTINGS, settings ? settings : "") < 0)
        self->settings_text = NULL;
    if (!self->source || !self->settings_text || (contact && !self->contact))
        return cm_fail_memory();
    cm_loop_lock(fp_outlet_loop(self));
    fp_errands_init(&self->errands, self->node, self->source, self->contact, false);

    cairn_status status = fp_state_load(self);

    cm_list_each (at, &self->reservoirs) {
        if (status == CAIRN_OK)
            status = fp_reservoir_review(reservoir_at(at));
    }
    return cm_loop_return(fp_outlet_loop(self), status);
}

cairn_status fp_outlet_open(cairn_node *node, const char *source, const char *contact,
                            const char *state, const char *directory, const char *settings,
                            fp_outlet **outlet)
{
    fp_outlet *self = *outlet = calloc(1, sizeof *self);
    cm_fault outcome = {0};

    if (!self)
        return cm_fail_memory();
    self->node = node;
    self->state = state;
    cm_list_init(&self->seats);
    cm_list_init(&self->reservoirs);
    cm_fault_keep(&outcome, prepare(self, source, contact, directory, settings));
    if (outcome.status != CAIRN_OK) {
        fp_outlet_close(self);
        *outlet = NULL;
    }
    return cm_fault_hand_over(&outcome);
}

static bool has_no_threads(void *arg)
{
    return ((const fp_outlet *)arg)->threads == 0;
}

void fp_outlet_close(fp_outlet *outlet)
{
    if (!outlet)
        return;

    cm_loop *loop = fp_outlet_loop(outlet);

    cm_loop_lock(loop);
    outlet->closing = true;
    cm_list_each (at, &outlet->reservoirs)
        fp_reservoir_interrupt(reservoir_at(at));
    fp_errands_close(&outlet->errands);
    cm_loop_pause(loop, has_no_threads, outlet, CM_FOREVER);
    cm_list_each (at, &outlet->reservoirs) {
        if (fp_is_stateless(reservoir_at(at)))
            fp_state_remove(reservoir_at(at));
        fp_reservoir_destroy(reservoir_at(at));
    }
    cm_list_each (at, &outlet->seats)
        fp_seat_destroy(CM_OWNER(at, fp_seat, in_outlet));
    cm_loop_unlock(loop);
    if (outlet->has_last)
        pthread_join(outlet->last, NULL);
    free(outlet->source);
    free(outlet->contact);
    free(outlet->directory);
    free(outlet->settings_text);
    free(outlet);
}
