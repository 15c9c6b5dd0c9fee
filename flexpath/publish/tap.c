/* Taps: how one subscriber rank gets this rank's blocks.
 *
 * Where it can map our memory, it is lent every part whole, and slices for itself. Otherwise we
 * send the pieces that it asks for, and push those for which it has a standing request. When that
 * changes, a long link may hold thousands of steps that lack the new pieces. They are pushed again,
 * once asking for those pieces has cost as much as that would.
 *
 * A tap for a derivation does the same with derived parts, as they are done. It has them made a few
 * turns ahead only while its subscriber reads them in every turn. */
#include "flexpath/derive/workshop.h"
#include "flexpath/piece.h"
#include "flexpath/publish/publisher.h"
#include "flexpath/reduce/grain.h"
#include "flexpath/wants/sift.h"

enum {
    SMALL_PART = 8 << 10,   /* it costs less to send this much whole than to be asked again */
    ROUND_TRIP = 32 << 10,  /* and each further request for one step is worth this much more */
    LARGE_RUN = 32 << 10,   /* a piece of this size that is one run of memory is not packed */
    MOST_AHEAD = 8,         /* turns, on a short link */
    LEAST_RESULT = 2 << 10, /* bytes that a derived part is taken to cost */
    MAX_RUNS = CM_MAX_BULK - FFS_MAX_DETACHED - 1,
};

typedef struct piece {
    const uint64_t *key;
    fp_piece named;
    cm_slice data; /* the block's, or for a run just the piece's */
    size_t bytes;
    bool is_run, attached;
} piece;

typedef struct tap {
    fp_feed *feed;
    cm_list in_feed;
    cairn_stone *bridge;
    bool streaming;
    bool reduces; /* its link may compress, so each large piece goes by itself, with its grain */
    fp_words standing, asked;
    uint64_t next; /* the first turn that has not been pushed */
    uint64_t end;  /* and the first that is not to be, yet */
    uint64_t asked_turn;
    size_t repeats;     /* requests for that turn, after the first */
    uint64_t stale_end; /* the turns before this were pushed for an earlier standing request, */
    uint64_t wasted;    /* and the link could have carried this much while they were asked for */
    size_t pushed_size, answer_size; /* of the last of each */

    /* For a derivation. */
    fp_lens lens;
    const fp_job *job;  /* whose part is being sent */
    uint64_t awaited;   /* the turn that the subscriber is at */
    uint64_t begun;     /* if it is inline: the first turn that has not been */
    size_t result_size; /* of the last */
    bool overran;       /* the last result was that it ran out of time */
    bool owed;          /* what it has asked for is not done yet */

    /* The entries of the layout that was last used, which is held, by index. */
    cm_buffer *layout;
    CM_ARRAY(const fp_entry *) entries;
    bool all_wanted; /* the subscriber has declared all of its blocks, whole */
    CM_ARRAY(piece) pieces;
    CM_ARRAY(fp_listed) listing;
} tap;

static cairn_status index_layout(tap *self, const cairn_event *part)
{
    cm_slice layout = event_attachments(part)[FP_PART_LAYOUT];
    size_t at = 0;

    if (self->layout == layout.buffer)
        return CAIRN_OK;
    cm_buffer_release(self->layout);
    self->layout = NULL;
    self->entries.count = 0;
    for (const fp_entry *entry; (entry = fp_next_entry(cm_slice_data(layout), layout.size, &at));)
        CM_TRY(CM_PUSH(&self->entries, entry));
    self->all_wanted =
        self->job || fp_interest_holds_layout(&self->feed->joiner.interest,
                                              fp_part_attachment(part, FP_PART_LAYOUT));
    self->layout = cm_buffer_hold(layout.buffer);
    return CAIRN_OK;
}

/* Returns false if the part has no such piece, as when a standing request outlives a layout. */
static bool find_piece(const tap *self, const cairn_event *part, const uint64_t *key, piece *found)
{
    const fp_entry *block =
        key[FP_KEY_BLOCK] < self->entries.count ? self->entries.at[key[FP_KEY_BLOCK]] : NULL;
    size_t count, first;
    const cm_slice *chunks = fp_part_chunks(part, &count);

    if (!block || !fp_key_fits(key, block))
        return false;
    *found = (piece){.key = key, .named = fp_piece_of(key, block)};
    found->bytes = fp_piece_bytes(&found->named);
    if (found->bytes > CM_MAX_BUFFER ||
        !fp_locate(chunks, count, block->offset, block->bytes, &found->data))
        return false;
    found->is_run = found->bytes >= LARGE_RUN && fp_piece_is_run(&found->named, &first);
    if (found->is_run)
        found->data = (cm_slice){found->data.buffer, found->data.offset + first, found->bytes};
    return true;
}

/* Finds the pieces, and the room that those to be packed need. */
static cairn_status plan(tap *self, const cairn_event *part, const fp_words *keys, size_t *packed)
{
    size_t runs = 0, words;
    piece found;

    self->pieces.count = *packed = 0;
    for (size_t at = 0; at < keys->count; at += words) {
        words = fp_key_words(keys->at + at, keys->count - at);
        if (words == 0)
            return cm_fail(CAIRN_CORRUPT, "a request is malformed");
        if (!find_piece(self, part, keys->at + at, &found))
            continue;
        found.attached =
            (found.is_run || (self->reduces && found.bytes >= LARGE_RUN)) && runs++ < MAX_RUNS;
        *packed += found.attached ? 0 : cm_round_up(found.bytes, FP_ALIGNMENT);
        if (*packed > CM_MAX_BUFFER)
            return cm_fail(CAIRN_LIMIT, "a request is for more than 1 TiB");
        CM_TRY(CM_PUSH(&self->pieces, found));
    }
    return CAIRN_OK;
}

static void pack(const piece *from, char *to)
{
    memset(to + cm_round_up(from->bytes, FP_ALIGNMENT) - FP_ALIGNMENT, 0, FP_ALIGNMENT);
    if (from->is_run)
        memcpy(to, cm_slice_data(from->data), from->bytes);
    else
        fp_piece_pack(&from->named, cm_slice_data(from->data), to);
}

static cairn_status send_to(tap *self, const fp_parcel *parcel, const cm_slice *attachments,
                            size_t count)
{
    const fp_job *job = self->job;

    if (!job)
        return fp_send(self->bridge, fp_types.parcel, parcel, attachments, count);

    bool sized = (parcel->flags & FP_PARCEL_PUSHED) ||
                 (self->asked.count > 0 && self->asked.at[FP_KEY_BLOCK] == FP_NO_BLOCK);
    fp_result result = {
        *parcel,       job->failure.status, job->failure.text,    sized ? job->sizes.count : 0,
        job->sizes.at, (uint64_t)job->took, (uint64_t)job->worked};

    self->overran = job->overran;
    self->result_size = job->bytes;
    return fp_send(self->bridge, fp_types.result, &result, attachments, count);
}

static void count_sent(tap *self, const fp_parcel *parcel, size_t bytes)
{
    self->feed->bytes += bytes;
    *(parcel->flags & FP_PARCEL_PUSHED ? &self->pushed_size : &self->answer_size) = bytes;
}

static cairn_status attach(const tap *self, const piece *from, cm_slice *attachment)
{
    cm_slice data = from->data;

    if (from->is_run) {
        cm_buffer_hold(data.buffer);
    } else {
        CM_TRY(cm_buffer_alloc(self->feed->publisher->pool, from->bytes, &data));
        fp_piece_pack(&from->named, cm_slice_data(from->data), cm_slice_data(data));
    }
    if (!self->reduces) {
        *attachment = data;
        return CAIRN_OK;
    }

    cm_grain grain = fp_grain_of(from->key, &from->named, cm_slice_data(data));
    cairn_status status = cm_grain_attach(data, &grain, attachment);

    cm_buffer_release(data.buffer);
    return status;
}

/* The packed pieces are in the first attachment, and each that is attached is another. */
static cairn_status send_planned(tap *self, fp_parcel parcel, cm_slice *attachments)
{
    cm_slice packed = attachments[0];
    uint64_t packed_at = 0, run_at = packed.size;
    size_t count = 1;

    self->listing.count = 0;
    for (const piece *next = self->pieces.at; next < self->pieces.at + self->pieces.count; next++) {
        fp_listed listed = {fp_digest_of(next->key, fp_key_size(next->key)),
                            next->attached ? run_at : packed_at};

        CM_TRY(CM_PUSH(&self->listing, listed));
        if (next->attached) {
            CM_TRY(attach(self, next, &attachments[count++]));
            run_at += next->bytes;
        } else {
            pack(next, cm_slice_data(packed) + packed_at);
            packed_at += cm_round_up(next->bytes, FP_ALIGNMENT);
        }
    }
    count_sent(self, &parcel, run_at);
    parcel.pieces = (const uint64_t *)(void *)self->listing.at;
    parcel.piece_words = self->listing.count * sizeof(fp_listed) / sizeof(uint64_t);
    return send_to(self, &parcel, attachments, count);
}

static size_t worth_of_round_trip(const tap *self)
{
    return CM_MAX(ROUND_TRIP, fp_round_trip_worth(self->bridge));
}

/* It is of use whole only if it is pushed, since what is lent costs a round trip for each get. */
static size_t worth_sending_whole(const tap *self, uint64_t flags)
{
    size_t repeats = flags & FP_PARCEL_PUSHED ? 0 : self->repeats;

    return CM_MIN(SMALL_PART + repeats * worth_of_round_trip(self),
                  bridge_transport(self->bridge)->push_limit);
}

static cairn_status send_part(tap *self, const cairn_event *part, fp_parcel parcel,
                              const fp_words *keys)
{
    size_t count, total = 0;
    const cm_slice *chunks = fp_part_chunks(part, &count);

    for (size_t i = 0; i < count; i++)
        total += chunks[i].size;
    if (!self->streaming)
        CM_TRY(index_layout(self, part));
    if (self->streaming || (self->all_wanted && total <= worth_sending_whole(self, parcel.flags))) {
        parcel.flags |= FP_PARCEL_WHOLE | (self->streaming ? FP_PARCEL_STREAMING : 0);
        count_sent(self, &parcel, total);
        return send_to(self, &parcel, chunks, count);
    }
    CM_TRY(plan(self, part, keys, &total));

    cm_slice attachments[1 + MAX_RUNS] = {0};

    CM_TRY(cm_buffer_alloc(self->feed->publisher->pool, total, attachments));

    cairn_status status = send_planned(self, parcel, attachments);

    for (size_t i = 0; i < CM_COUNT(attachments) && attachments[i].buffer; i++)
        cm_buffer_release(attachments[i].buffer);
    return status;
}

/* `*later` says that the turn's derivation is not done. */
static cairn_status send_parcel(tap *self, fp_parcel parcel, const fp_words *keys, bool *later)
{
    cairn_event *part = fp_feed_part(self->feed, parcel.turn);

    *later = false;
    if (part && self->lens.bench) {
        CM_TRY(fp_lens_look(&self->lens, part, parcel.turn <= self->awaited, &self->job));
        part = self->job ? self->job->part : NULL;
        *later = !part;
    }
    return part ? send_part(self, part, parcel, keys) : CAIRN_OK;
}

static cairn_status answer(tap *self)
{
    return send_parcel(self, (fp_parcel){.turn = self->asked_turn}, &self->asked, &self->owed);
}

static cairn_status push(tap *self)
{
    const fp_feed *feed = self->feed;

    if (!self->streaming && !self->standing.count)
        return CAIRN_OK;
    self->next = CM_MAX(self->next, fp_feed_finished(feed));
    for (bool later = false; !later && self->next < CM_MIN(fp_feed_announced(feed), self->end);
         self->next += !later)
        CM_TRY(send_parcel(self, (fp_parcel){self->next, .flags = FP_PARCEL_PUSHED},
                           &self->standing, &later));
    return CAIRN_OK;
}

/* What is inline is derived as it is published, so it cannot wait to be asked for. */
static cairn_status derive_inline(tap *self)
{
    const fp_job *done;

    if (!(self->lens.place & FP_ORDER_INLINE) || self->end == 0)
        return CAIRN_OK;
    self->begun = CM_MAX(self->begun, CM_MAX(self->awaited, fp_feed_finished(self->feed)));
    for (; self->begun < fp_feed_announced(self->feed); self->begun++) {
        cairn_event *part = fp_feed_part(self->feed, self->begun);

        if (part)
            CM_TRY(fp_lens_look(&self->lens, part, false, &done));
    }
    return CAIRN_OK;
}

void fp_taps_push(fp_feed *feed)
{
    cm_list_each (at, &feed->taps) {
        tap *self = CM_OWNER(at, tap, in_feed);

        if (derive_inline(self) != CAIRN_OK || push(self) != CAIRN_OK)
            fp_tap_close(self->bridge);
    }
}

void fp_taps_tell(fp_feed *feed, fp_signal signal)
{
    cm_list_each (at, &feed->taps) {
        cairn_stone *bridge = CM_OWNER(at, tap, in_feed)->bridge;

        if (fp_signal_to(bridge, signal) == CAIRN_OK && bridge_stream(bridge))
            cm_stream_hurry(bridge_stream(bridge));
    }
}

static cairn_status open_tap(fp_feed *feed, cairn_stone *bridge, uint64_t turn)
{
    tap *self = malloc(sizeof *self);

    if (!self)
        return cm_fail_memory();
    *self = (tap){.feed = feed,
                  .bridge = stone_hold(bridge),
                  .streaming = feed->staged || (bridge_transport(bridge)->capabilities & CM_MAPS),
                  .next = turn,
                  .end = FP_NO_END,
                  .asked_turn = FP_NO_END};
    bridge->context = self;
    cm_list_append(&feed->taps, &self->in_feed);
    if (!bridge_stream(bridge))
        return CAIRN_OK;
    cm_stream_set_pool(bridge_stream(bridge), feed->publisher->pool);
    self->reduces = cm_stream_reduces(bridge_stream(bridge));
    if (feed->staged) {
        cm_stream_lend_only(bridge_stream(bridge));
        fp_herald_look(feed, true);
    }
    return CAIRN_OK;
}

static void on_ready(fp_lens *lens)
{
    tap *self = CM_OWNER(lens, tap, lens);

    if ((self->owed && answer(self) != CAIRN_OK) || push(self) != CAIRN_OK)
        fp_tap_close(self->bridge);
}

static cairn_status open_lens(tap *self, const fp_order *order)
{
    const fp_member *member = &self->feed->publisher->member;
    fp_workshop **workshop = &self->feed->publisher->workshop;
    fp_recipe *recipe;

    if (!*workshop)
        CM_TRY(fp_workshop_create(member->node, &member->settings, member->rank, workshop));
    CM_TRY(fp_order_recipe(order, &recipe));
    if (!recipe)
        return cm_fail(CAIRN_CORRUPT, "a derivation has no source");
    self->end = 0;
    self->lens.ready = on_ready;
    self->lens.place = order->flags & (FP_ORDER_INLINE | FP_ORDER_HELPER);
    return fp_lens_open(&self->lens, *workshop, recipe);
}

cairn_status fp_tap_derive(fp_feed *feed, cairn_stone *bridge, const fp_order *order)
{
    if (bridge->context)
        return cm_fail(CAIRN_CORRUPT, "a tap was opened twice");
    CM_TRY(open_tap(feed, bridge, 0));

    cairn_status status = open_lens(bridge->context, order);

    if (status != CAIRN_OK)
        (void)fp_dismiss(bridge, status);
    return status;
}

static void keep_from(tap *self, uint64_t turn)
{
    const cairn_event *part = fp_feed_part(self->feed, turn);

    self->lens.first = part ? part->number : FP_NO_END;
}

static uint64_t most_ahead(const tap *self)
{
    const cairn_store_reader *reader = self->feed->reader;
    uint64_t room = reader && reader->round_trip ? store_reach(reader) : 0;

    return CM_MAX(MOST_AHEAD, room / CM_MAX(self->result_size, LEAST_RESULT));
}

static cairn_status await(tap *self, uint64_t turn)
{
    bool steady = self->end > 0 && turn == self->awaited + 1;
    uint64_t ahead = steady ? CM_MIN(self->end - self->awaited, most_ahead(self)) : 0;

    if (!self->lens.bench || turn >= fp_feed_announced(self->feed))
        return cm_fail(CAIRN_CORRUPT, "a derivation is awaited out of turn");
    self->awaited = turn;
    self->next = CM_MAX(self->next, turn);
    self->end = turn + 1 + ahead;
    self->owed = false;
    keep_from(self, turn);
    return push(self);
}

/* A subscriber whose snippet is endless finishes a step each time that runs out, which would pass
 * for progress and hold the publisher to that pace. */
void fp_taps_progress(fp_feed *feed)
{
    bool overran = false;

    cm_list_each (at, &feed->taps) {
        tap *self = CM_OWNER(at, tap, in_feed);

        if (self->lens.bench && self->awaited < fp_feed_finished(feed))
            keep_from(self, fp_feed_finished(feed));
        overran |= self->overran && self->awaited + 1 >= fp_feed_finished(feed);
    }
    if (overran && feed->reader)
        store_count_stalled(feed->reader);
    fp_workshop_drop(feed->publisher->workshop, feed->publisher->store->consumed);
}

static cairn_status mend_if_worthwhile(tap *self)
{
    uint64_t first = self->asked_turn + 1;

    if (self->asked_turn >= self->stale_end)
        return CAIRN_OK;
    self->wasted += fp_round_trip_worth(self->bridge);
    if (self->wasted <= (self->next - first) * (self->pushed_size + self->answer_size))
        return CAIRN_OK;
    self->stale_end = 0;
    self->next = first;
    return push(self);
}

cairn_status fp_tap_request(fp_feed *feed, cairn_stone *bridge, const fp_request *request)
{
    if (!bridge->context)
        CM_TRY(open_tap(feed, bridge, request->turn));

    tap *self = bridge->context;
    fp_words *keys = request->standing ? &self->standing : &self->asked;

    if (self->feed != feed)
        return cm_fail(CAIRN_CORRUPT, "a request is for another subscriber");
    if (request->standing == FP_AWAITED)
        return await(self, request->turn);
    if (self->streaming)
        return push(self);
    keys->count = 0;
    CM_TRY(fp_append_words(keys, request->keys, request->key_words));
    if (!request->standing) {
        self->repeats = self->asked_turn == request->turn ? self->repeats + 1 : 0;
        self->asked_turn = request->turn;
        CM_TRY(answer(self));
        return mend_if_worthwhile(self);
    }
    self->stale_end = self->next;
    self->wasted = 0;
    self->next = CM_MAX(self->next, request->turn);
    return push(self);
}

void fp_tap_close(cairn_stone *bridge)
{
    tap *self = bridge->context;

    bridge->context = NULL;
    stone_destroy(bridge);
    if (!self)
        return;
    fp_lens_close(&self->lens);
    cm_list_remove(&self->in_feed);
    stone_release(bridge);
    cm_buffer_release(self->layout);
    free(self->standing.at);
    free(self->asked.at);
    free((void *)self->entries.at);
    free(self->pieces.at);
    free(self->listing.at);
    free(self);
}

void fp_taps_close(fp_feed *feed)
{
    cm_list_each (at, &feed->taps)
        fp_tap_close(CM_OWNER(at, tap, in_feed)->bridge);
}
