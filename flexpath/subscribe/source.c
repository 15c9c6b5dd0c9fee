/* Sources: the publisher ranks that this rank reads from, each over a bridge while that lasts and
 * from the log after that. A derivation has sources of its own, which end with their bridges.
 *
 * A gateway has no log that we can read. It is dialled again, when something is next needed. */
#include "flexpath/subscribe/finder.h"
#include "flexpath/subscribe/habits.h"
#include "flexpath/subscribe/subscriber.h"

#include <inttypes.h>
#include <stdio.h>

struct fp_source {
    cairn_subscriber *subscriber;
    cm_list in_active;
    int rank;
    cairn_stone *bridge;
    unsigned bridges; /* how many it has had */
    cm_fault lost;    /* why there is no bridge */
    fp_redial redial;
    uint64_t first_held;          /* by a gateway, which has lost earlier turns */
    bool streaming;               /* every part comes whole, unasked */
    cm_queue pushed;              /* parcels, by turn */
    cairn_event *answer, *logged; /* for the current step: the last parcel asked for; the part */
    fp_finder in_pushed, in_answer;
    spool_cursor cursor;
    fp_habits habits;
    fp_words asking;
    fp_heard_calm calm;

    bool derives, refused;
    uint64_t awaited; /* one more than the last turn that its tap has been told of */
};

const uint64_t fp_no_piece[FP_KEY_LEAD] = {[FP_KEY_BLOCK] = FP_NO_BLOCK};

static const fp_parcel *parcel_of(const cairn_event *event)
{
    return event->record;
}

/* The contacts may lie in a peer's memory, so nothing is taken to end them. */
static cairn_status dial(fp_source *source)
{
    cairn_subscriber *subscriber = source->subscriber;
    const fp_welcome *welcome = subscriber->welcome;
    const char *line = subscriber->contacts.at[source->rank];
    size_t left = welcome->contacts_size - (size_t)(line - welcome->contacts);
    char contact[CM_CONTACT_MAX] = "";

    if (subscriber->member.gateway)
        return fp_member_dial_gateway(&subscriber->member, "tap", welcome->stone, &source->bridge);
    memcpy(contact, line, CM_MIN(left, sizeof contact - 1));
    return fp_member_dial(&subscriber->member, contact, welcome->stone, source->rank,
                          &source->bridge);
}

static void leave_to_log(fp_source *source)
{
    cm_fault_keep(&source->lost, cm_fail(CAIRN_PEER_LOST, "its log is gone or cut short"));
    fp_drop(&source->bridge);
}

static bool redials(const fp_source *source)
{
    return source->subscriber->member.gateway && !source->refused;
}

/* `order` is NULL unless it is for a derivation. */
static cairn_status open_bridge(fp_source *source, const fp_order *order)
{
    cairn_status status = dial(source);

    source->bridges++;
    if (status != CAIRN_OK && redials(source))
        fp_redial_later(source->subscriber, &source->redial, status);
    else
        cm_fault_keep(&source->lost, status);
    if (source->bridge)
        source->bridge->context = source;
    return order ? fp_send(source->bridge, fp_types.order, order, NULL, 0) : CAIRN_OK;
}

static cairn_status open_source(cairn_subscriber *subscriber, fp_source **table,
                                const fp_order *order, int rank)
{
    fp_source *source = table[rank];

    if (source)
        return CAIRN_OK;
    source = table[rank] = calloc(1, sizeof *source);
    if (!source)
        return cm_fail_memory();
    source->subscriber = subscriber;
    source->rank = rank;
    source->derives = order;
    cm_list_append(&subscriber->active, &source->in_active);
    if (!subscriber->welcome->contacts || subscriber->in_log) {
        leave_to_log(source);
        return CAIRN_OK;
    }
    return open_bridge(source, order);
}

static cairn_status request(fp_source *source, uint64_t turn, uint64_t standing,
                            const fp_words *keys)
{
    fp_request asked = {source->subscriber->welcome->subscriber, turn, standing, keys->count,
                        keys->at};

    CM_TRY(fp_send(source->bridge, fp_types.request, &asked, NULL, 0));
    if (bridge_stream(source->bridge))
        cm_stream_hurry(bridge_stream(source->bridge));
    return CAIRN_OK;
}

static cairn_status await_derivation(fp_source *source)
{
    source->awaited = source->subscriber->turn + 1;
    return request(source, source->subscriber->turn, FP_AWAITED, &(fp_words){0});
}

/* What has been pushed in full is not sent again. */
static cairn_status dial_again(fp_source *source, const fp_order *order)
{
    const cairn_event *last = cm_queue_at(&source->pushed, source->pushed.count - 1);

    CM_TRY(open_bridge(source, order));
    CM_TRY(request(source, last ? parcel_of(last)->turn + 1 : source->subscriber->turn, true,
                   &source->habits.standing));
    return order ? await_derivation(source) : CAIRN_OK;
}

cairn_status fp_source_prime(cairn_subscriber *subscriber, int rank)
{
    CM_TRY(open_source(subscriber, subscriber->sources, NULL, rank));
    return request(subscriber->sources[rank], subscriber->finished, true, &(fp_words){0});
}

/* A turn that is pushed again takes the place of what came for it before. */
static cairn_status keep_pushed(fp_source *source, cairn_event *parcel)
{
    cm_queue *pushed = &source->pushed;
    uint64_t turn = parcel_of(parcel)->turn;
    size_t low = 0, high = pushed->count;

    if (high == 0 || parcel_of(cm_queue_at(pushed, high - 1))->turn < turn)
        return cm_queue_push(pushed, parcel);
    while (low < high) {
        size_t middle = (low + high) / 2;

        if (parcel_of(cm_queue_at(pushed, middle))->turn < turn)
            low = middle + 1;
        else
            high = middle;
    }

    cairn_event *earlier = cm_queue_at(pushed, low);
    bool replaces = parcel_of(earlier)->turn == turn;

    if (replaces)
        *cm_queue_slot(pushed, low) = parcel;
    if (replaces && low == 0)
        fp_finder_reset(&source->in_pushed);
    event_release(replaces ? earlier : parcel);
    return CAIRN_OK;
}

cairn_status fp_source_parcel(cairn_subscriber *subscriber, cairn_event *event)
{
    fp_source *source = event->origin->context;
    const fp_parcel *parcel = parcel_of(event);
    cairn_event *kept;

    if (event->type->id != (source->derives ? fp_types.result : fp_types.parcel)->id)
        return CAIRN_OK;
    fp_redial_stop(&source->redial);
    source->streaming |= parcel->flags & FP_PARCEL_STREAMING;
    if (parcel->turn < subscriber->finished)
        return CAIRN_OK;
    CM_TRY(event_retain(event, &kept));
    if (!(parcel->flags & FP_PARCEL_PUSHED)) {
        event_release(source->answer);
        source->answer = kept;
        fp_finder_reset(&source->in_answer);
    } else if (keep_pushed(source, kept) != CAIRN_OK) {
        event_release(kept);
        return CAIRN_NO_MEMORY;
    }
    return CAIRN_OK;
}

static bool is_in_hand(const cairn_event *parcel)
{
    for (size_t i = 0; i < event_attachment_count(parcel); i++) {
        if (!event_attachments(parcel)[i].buffer->data)
            return false;
    }
    return true;
}

static void drop_parcels(fp_source *source, uint64_t before)
{
    while (source->pushed.count && parcel_of(cm_queue_at(&source->pushed, 0))->turn < before)
        event_release(cm_queue_pop(&source->pushed));
    event_release(source->answer);
    event_release(source->logged);
    source->answer = source->logged = NULL;
    fp_finder_reset(&source->in_pushed);
    fp_finder_reset(&source->in_answer);
}

static bool has_loans(const fp_source *source)
{
    for (size_t i = 0; i < source->pushed.count; i++) {
        if (!is_in_hand(cm_queue_at(&source->pushed, i)))
            return true;
    }
    return source->answer && !is_in_hand(source->answer);
}

void fp_source_hangup(cairn_stone *bridge, cairn_status status)
{
    fp_source *source = bridge->context;

    if (redials(source))
        fp_redial_later(source->subscriber, &source->redial, status);
    else
        cm_fault_keep(&source->lost, status == CAIRN_END ? CAIRN_PEER_LOST : status);
    fp_drop(&source->bridge);
    if (redials(source) && has_loans(source))
        drop_parcels(source, FP_NO_END);
}

static void hear_of_calm(fp_heard_calm *calm, cm_time left)
{
    calm->is_hinted = true;
    calm->until = left ? cm_after(cm_now(), left) : CM_MIN(calm->until, cm_now());
}

fp_heard_calm fp_source_calm(const cairn_subscriber *subscriber, int rank)
{
    const fp_source *source = subscriber->sources[rank];

    return source && source->bridge ? source->calm : (fp_heard_calm){0};
}

void fp_source_drop_logged(cairn_subscriber *subscriber, int rank)
{
    event_release(subscriber->sources[rank]->logged);
    subscriber->sources[rank]->logged = NULL;
}

void fp_source_signal(cairn_stone *bridge, const fp_signal *signal)
{
    fp_source *source = bridge->context;

    if (signal->kind == FP_CALM)
        hear_of_calm(&source->calm, (cm_time)CM_MIN(signal->count, CM_FOREVER));
    if (signal->kind == FP_GONE)
        source->first_held = signal->step;
    source->refused =
        source->derives && signal->kind == FP_DISMISSED && fp_raise(signal) != CAIRN_OK;
    if (source->refused)
        fp_source_hangup(bridge, fp_raise(signal));
}

cairn_status fp_source_refusal(const fp_source *source)
{
    return source->refused ? cm_fault_raise(&source->lost) : CAIRN_OK;
}

static const cairn_event *if_current(const fp_source *source, const cairn_event *parcel)
{
    return parcel && parcel_of(parcel)->turn == source->subscriber->turn ? parcel : NULL;
}

const fp_result *fp_source_result(const fp_source *source)
{
    const cairn_event *pushed = if_current(source, cm_queue_at(&source->pushed, 0));
    const cairn_event *any = pushed ? pushed : if_current(source, source->answer);

    return any ? any->record : NULL;
}

/* Data that was lent over a bridge that has ended can no longer be fetched. */
static bool take_data(const fp_source *source, fp_need *need, const cm_slice *slices, size_t count,
                      uint64_t offset, bool whole)
{
    fp_piece piece = fp_piece_of(need->key, need->block->entry);
    size_t bytes = whole ? piece.block->bytes : fp_piece_bytes(&piece);
    cm_slice found;

    if (!fp_locate(slices, count, offset, bytes, &found) ||
        (!found.buffer->data && !source->bridge))
        return false;
    cm_buffer_hold(found.buffer);
    need->data = found;
    need->whole = whole;
    return true;
}

static bool find_in_parcel(const fp_source *source, const cairn_event *event, fp_finder *finder,
                           fp_need *need)
{
    const fp_parcel *parcel = parcel_of(event);
    const cm_slice *slices = event_attachments(event);
    size_t count = event_attachment_count(event);
    const fp_entry *entry = need->block->entry;
    uint64_t offset;

    if (parcel->flags & FP_PARCEL_WHOLE)
        return take_data(source, need, slices, count, entry->offset, true);
    return fp_finder_find(finder, parcel, need->key, &offset) &&
           take_data(source, need, slices, count, offset, false);
}

/* A heritage may have changed since the step was announced, and so have moved its blocks. Those
 * that are alike are still in the same order. */
static const fp_entry *find_moved(const fp_bytes *known, const fp_entry *entry, ffs_span layout)
{
    size_t at = 0, before = 0;
    const fp_entry *other;

    while ((other = fp_next_entry(known->at, known->count, &at)) && other != entry)
        before += fp_entry_is_stored_as(entry, other);
    for (at = 0; (other = fp_next_entry(layout.data, layout.size, &at));) {
        if (fp_entry_is_stored_as(entry, other) && before-- == 0)
            return other;
    }
    return NULL;
}

static const fp_entry *find_logged(const fp_source *source, const fp_block *block)
{
    const fp_entry *entry = block->entry;
    ffs_span layout = fp_part_attachment(source->logged, FP_PART_LAYOUT);
    size_t place = block->place;

    if (place % FP_ALIGNMENT == 0 && place <= layout.size && entry->size <= layout.size - place) {
        const fp_entry *stored = (const void *)((const char *)layout.data + place);

        if (stored->offset == entry->offset && fp_entry_is_stored_as(entry, stored))
            return stored;
    }
    if (!entry->written || fp_entries_check(layout.data, layout.size, false) != CAIRN_OK)
        return NULL;
    return find_moved(&source->subscriber->catalog.layouts[source->rank], entry, layout);
}

static cairn_status find_in_log(fp_source *source, fp_need *need)
{
    cairn_subscriber *subscriber = source->subscriber;
    const fp_entry *entry = need->block->entry;
    size_t count;
    fp_log *log = fp_subscriber_log(subscriber);

    if (!log || log->card.ranks != subscriber->welcome->ranks)
        return CAIRN_END;
    if (!source->logged)
        CM_TRY(fp_log_read(log, &source->cursor, source->rank, subscriber->step, subscriber->since,
                           true, subscriber->member.node, &source->logged));

    const fp_entry *stored = find_logged(source, need->block);
    const cm_slice *chunks = fp_part_chunks(source->logged, &count);

    /* A rank that was killed has not saved its heritage. */
    if (!stored && entry->written && !log->card.closed)
        return CAIRN_END;
    if (!stored || !take_data(source, need, chunks, count, stored->offset, true))
        return cm_fail(CAIRN_CORRUPT, "the log does not have \"%s\" as it was announced",
                       fp_entry_name(entry));
    return CAIRN_OK;
}

/* Whether a step that was only looked at has been consumed, or has gone with its publisher. */
static bool has_slipped_away(const cairn_subscriber *subscriber, cairn_status status)
{
    fp_card card;

    return (subscriber->log && subscriber->step < subscriber->log->card.first) ||
           (status == CAIRN_UNREACHABLE && !subscriber->member.gateway &&
            fp_contact_read(subscriber->member.path, &card) == CAIRN_NOT_FOUND);
}

/* Tells the other ranks, once, that this one can go no further. */
static cairn_status give_up(fp_source *source, cairn_status from_log)
{
    cairn_subscriber *subscriber = source->subscriber;
    cairn_status status = from_log == CAIRN_END ? cm_fault_raise(&source->lost) : from_log;
    bool died = from_log == CAIRN_END && (status == CAIRN_PEER_LOST || status == CAIRN_NOT_FOUND);

    subscriber->loss.stuck_at = subscriber->turn;
    if (subscriber->member.settings.look && subscriber->welcome->contacts &&
        (died || has_slipped_away(subscriber, status)))
        return fp_loss_report(
            subscriber,
            cm_fail(CAIRN_NOT_FOUND,
                    "step %" PRIu64
                    " of channel \"%s\" is no longer held, since looking keeps nothing back",
                    subscriber->step, subscriber->member.name),
            source->rank);
    cm_set_error("publisher rank %d of channel \"%s\" %s (%s)", source->rank,
                 subscriber->member.name,
                 from_log != CAIRN_END ? "left a log that cannot be read"
                 : died                ? "has died"
                                       : "has died, or cannot be reached",
                 cairn_last_error());
    return fp_loss_report(subscriber, died ? CAIRN_PEER_LOST : status, source->rank);
}

/* Finds the need, or asks for it, or leaves it to wait for what is on its way. */
static cairn_status pursue(fp_source *source, fp_need *need)
{
    const cairn_event *pushed = if_current(source, cm_queue_at(&source->pushed, 0));
    const fp_result *result = source->derives ? fp_source_result(source) : NULL;

    need->settled = result && (result->status != CAIRN_OK || need->key == fp_no_piece);
    if (need->settled || (pushed && find_in_parcel(source, pushed, &source->in_pushed, need)) ||
        (if_current(source, source->answer) &&
         find_in_parcel(source, source->answer, &source->in_answer, need)))
        return CAIRN_OK;
    if (source->subscriber->turn < source->first_held || (!source->bridge && redials(source)))
        return CAIRN_OK;
    if (!source->bridge && source->derives) {
        need->settled = true;
        return CAIRN_OK;
    }
    if (!source->bridge) {
        cairn_status status = find_in_log(source, need);

        return status == CAIRN_OK ? status : give_up(source, status);
    }
    if (pushed && (parcel_of(pushed)->flags & FP_PARCEL_WHOLE))
        return cm_fail(CAIRN_CORRUPT,
                       "publisher rank %d sent a step without a block that it announced",
                       source->rank);
    if (need->asked == source->bridges || source->streaming ||
        (!pushed && !source->pushed.count && source->habits.standing.count))
        return CAIRN_OK;
    need->asked = source->bridges;
    return fp_append_words(&source->asking, need->key, fp_key_size(need->key));
}

typedef struct gathering {
    cairn_subscriber *subscriber;
    fp_source **table;
    const fp_order *order;
    fp_need *needs;
    size_t count;
    const fp_need *missing;
} gathering;

static cairn_status pursue_all(gathering *all)
{
    cairn_subscriber *subscriber = all->subscriber;
    fp_need *end = all->needs + all->count;

    all->missing = NULL;
    for (fp_need *need = all->needs; need < end && subscriber->loss.stuck_at == FP_NO_END; need++) {
        if (!need->data.buffer)
            CM_TRY(pursue(all->table[need->block->rank], need));
        if (!need->data.buffer && !need->settled && !all->missing)
            all->missing = need;
    }
    for (const fp_need *need = all->missing; need && need < end; need++) {
        fp_source *source = all->table[need->block->rank];

        if (!source->bridge && redials(source) && !cm_listed(&source->redial.timer.link)) {
            CM_TRY(dial_again(source, all->order));
            return source->bridge ? pursue_all(all) : CAIRN_OK;
        }
        if (source->asking.count)
            CM_TRY(request(source, subscriber->turn, false, &source->asking));
        source->asking.count = 0;
    }
    return CAIRN_OK;
}

static const fp_source *awaited_source(const gathering *all)
{
    return all->missing ? all->table[all->missing->block->rank] : NULL;
}

static bool is_gone(const gathering *all)
{
    return all->missing && all->subscriber->turn < awaited_source(all)->first_held;
}

static bool gathered(void *arg)
{
    gathering *all = arg;
    cairn_subscriber *subscriber = all->subscriber;

    if (subscriber->member.fault.status == CAIRN_OK)
        fp_member_break(&subscriber->member, pursue_all(all));
    if (subscriber->member.fault.status != CAIRN_OK || is_gone(all))
        return true;
    return subscriber->loss.stuck_at == FP_NO_END ? !all->missing : subscriber->loss.judged;
}

static void describe(void *arg, char *out, size_t size)
{
    const gathering *all = arg;
    const cairn_subscriber *subscriber = all->subscriber;

    if (all->missing && fp_redial_describe(subscriber, &awaited_source(all)->redial, out, size))
        return;
    if (all->missing && subscriber->member.gateway)
        snprintf(out, size, "the gateway of channel \"%s\" to send \"%s\" of step %" PRIu64,
                 subscriber->member.name, fp_entry_name(all->missing->block->entry),
                 subscriber->step);
    else if (all->missing && subscriber->loss.stuck_at == FP_NO_END)
        snprintf(out, size, "publisher rank %d of channel \"%s\" to send \"%s\" of step %" PRIu64,
                 all->missing->block->rank, subscriber->member.name,
                 fp_entry_name(all->missing->block->entry), subscriber->step);
    else
        snprintf(out, size,
                 "the other subscriber ranks of channel \"%s\" to agree on its last step",
                 subscriber->member.name);
}

static bool has_habits(const fp_source *source)
{
    return !source->streaming && (source->bridge || redials(source));
}

static cairn_status note_habit(fp_source *source, const fp_need *need)
{
    fp_habits *habits = &source->habits;

    if (!habits->worth)
        habits->worth = fp_round_trip_worth(source->bridge);
    if (!habits->worth || need->key == fp_no_piece)
        return fp_habits_note(habits, need->key, 0);

    fp_piece piece = fp_piece_of(need->key, need->block->entry);

    return fp_habits_note(habits, need->key, fp_piece_bytes(&piece));
}

cairn_status fp_sources_gather(cairn_subscriber *subscriber, fp_need *needs, size_t count)
{
    return fp_sources_gather_from(subscriber, subscriber->sources, NULL, needs, count);
}

cairn_status fp_sources_gather_from(cairn_subscriber *subscriber, fp_source **table,
                                    const fp_order *order, fp_need *needs, size_t count)
{
    gathering all = {subscriber, table, order, needs, count, NULL};

    for (size_t i = 0; i < count; i++) {
        CM_TRY(open_source(subscriber, table, order, needs[i].block->rank));

        fp_source *source = table[needs[i].block->rank];

        if (order && source->bridge && source->awaited <= subscriber->turn)
            CM_TRY(await_derivation(source));
        if (has_habits(source))
            CM_TRY(note_habit(source, &needs[i]));
    }
    CM_TRY(fp_member_wait(&subscriber->member, gathered, describe, &all, CAIRN_WAIT));
    CM_TRY(cm_fault_raise(&subscriber->member.fault));
    if (is_gone(&all))
        return cm_fail(CAIRN_NOT_FOUND,
                       "step %" PRIu64 " of channel \"%s\" was given up when its gateway was "
                       "restarted; the next step can be read",
                       subscriber->step, subscriber->member.name);
    return subscriber->loss.stuck_at == FP_NO_END ? CAIRN_OK : fp_loss_raise(subscriber);
}

void fp_sources_turn_to_log(cairn_subscriber *subscriber)
{
    subscriber->in_log = true;
    cm_list_each (at, &subscriber->active) {
        drop_parcels(CM_OWNER(at, fp_source, in_active), FP_NO_END);
        leave_to_log(CM_OWNER(at, fp_source, in_active));
    }
}

cairn_status fp_sources_finish_step(cairn_subscriber *subscriber)
{
    cm_list_each (at, &subscriber->active) {
        fp_source *source = CM_OWNER(at, fp_source, in_active);
        bool changed = false;

        drop_parcels(source, subscriber->finished);
        if (has_habits(source))
            CM_TRY(fp_habits_turn(&source->habits, &changed));
        if (changed)
            CM_TRY(request(source, subscriber->finished, true, &source->habits.standing));
    }
    return CAIRN_OK;
}

static uint64_t reach_of(cairn_subscriber *subscriber, const fp_source *source, int rank)
{
    uint64_t reach = fp_subscriber_logged_reach(subscriber, rank);

    if (source && source->answer && reach == subscriber->finished && is_in_hand(source->answer))
        reach++;
    for (size_t i = 0; source && i < source->pushed.count; i++) {
        const cairn_event *parcel = cm_queue_at(&source->pushed, i);

        reach += parcel_of(parcel)->turn == reach && is_in_hand(parcel);
    }
    return reach;
}

/* A rank is taken to need the sources that it has used; or, before it has got through a step, any.
 */
uint64_t fp_sources_reach(cairn_subscriber *subscriber, int rank)
{
    bool untried = subscriber->finished == subscriber->welcome->first;
    uint64_t reach = untried ? reach_of(subscriber, subscriber->sources[rank], rank) : FP_NO_END;

    cm_list_each (at, &subscriber->active) {
        const fp_source *source = CM_OWNER(at, fp_source, in_active);
        bool is_lost = !source->refused && (!source->bridge || source->rank == rank);
        uint64_t own = is_lost ? reach_of(subscriber, source, source->rank) : FP_NO_END;

        reach = CM_MIN(reach, own);
    }
    return reach;
}

void fp_source_close(fp_source *source)
{
    if (!source)
        return;
    cm_list_remove(&source->in_active);
    drop_parcels(source, FP_NO_END);
    fp_drop(&source->bridge);
    spool_cursor_close(&source->cursor);
    cm_queue_free(&source->pushed);
    cm_fault_clear(&source->lost);
    fp_redial_stop(&source->redial);
    fp_habits_free(&source->habits);
    free(source->asking.at);
    free(source);
}

void fp_sources_close(cairn_subscriber *subscriber)
{
    cm_list_each (at, &subscriber->active)
        fp_source_close(CM_OWNER(at, fp_source, in_active));
    free((void *)subscriber->sources);
}
