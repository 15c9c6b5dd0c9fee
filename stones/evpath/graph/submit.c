/* Sources, and the ways in which events enter stones. */
#include "stones/evpath/graph/graph.h"

/* Seconds after which a stone that had no room is worth trying again. */
#define RETRY_DELAY 0.001

typedef struct ev_retry {
    struct ev_retry *next;
    EVstone stone;
    EVSubmitCallbackFunc run;
    void *data;
} ev_retry;

static __attribute__((cold)) void fail(ev_stone *stone, const ev_parcel *parcel,
                                       cairn_status status)
{
    if (status == CAIRN_INVALID || !stone->bridge || !ev_await_repair(stone) ||
        ev_give(stone->cm, stone->front, parcel) != CAIRN_OK)
        ev_undeliverable(stone, cairn_last_error());
}

static inline cairn_stone *entry_of(ev_stone *stone)
{
    cairn_stone *entry = atomic_load_explicit(&stone->entry, memory_order_acquire);

    return entry ? entry : ev_dial(stone);
}

inline void ev_send_to(ev_stone *stone, const ev_parcel *parcel)
{
    cairn_stone *entry = entry_of(stone);
    cairn_status status = entry ? ev_give(stone->cm, entry, parcel) : CAIRN_OK;

    if (status != CAIRN_OK)
        fail(stone, parcel, status);
}

static ev_stone *hold_target(CManager cm, EVstone number)
{
    ev_stone *stone = ev_stone_hold(cm, number);

    if (!stone && !atomic_exchange(&cm->graph->complained, true))
        ev_say("events are undeliverable: there is no stone %d", number);
    return stone;
}

inline void ev_send(CManager cm, EVstone number, const ev_parcel *parcel)
{
    ev_stone *stone = hold_target(cm, number);

    if (stone) {
        ev_send_to(stone, parcel);
        ev_stone_release(stone);
    }
}

inline void ev_send_offer(CManager cm, EVstone number, const cairn_type *type, ev_offer *offer)
{
    ev_begin_offer(offer);
    if (number != -1)
        ev_send(cm, number, &(ev_parcel){type, offer->record, NULL, offer->attributes});
    ev_end_offer(offer);
}

static inline void submit(CManager cm, EVstone number, const cairn_type *type, ev_offer *offer)
{
    offer->attributes = ev_translate(offer->list);
    ev_send_offer(cm, number, type, offer);
    ev_catch_up(cm);
    if (atomic_load_explicit(&cm->close_pending, memory_order_relaxed))
        ev_close_if_idle(cm);
}

EVsource EVcreate_submit_handle_free(CManager cm, EVstone stone, FMStructDescList list,
                                     EVFreeFunction release, void *data)
{
    FMFormat format = register_data_format(cm->formats, list);
    EVsource source = format ? ev_allocate(sizeof *source) : NULL;

    if (source)
        *source = (struct _EVSource){cm, stone, 1, format, release, data};
    return source;
}

EVsource EVcreate_submit_handle(CManager cm, EVstone stone, FMStructDescList list)
{
    return EVcreate_submit_handle_free(cm, stone, list, NULL, NULL);
}

void EVfree_source(EVsource source)
{
    if (source && --source->references == 0)
        free(source);
}

FMFormat EVget_src_ref_format(EVsource source)
{
    return source->format;
}

static bool is_usable(EVsource source)
{
    return source || ev_say("an event is submitted to a source that could not be made");
}

void EVsubmit(EVsource source, void *event, attr_list attrs)
{
    if (is_usable(source))
        submit(
            source->cm, source->stone, source->format->type,
            &(ev_offer){
                .record = event, .list = attrs, .release = source->release, .data = source->data});
}

void EVsubmit_general(EVsource source, void *event, EVFreeFunction release, attr_list attrs)
{
    if (is_usable(source))
        submit(source->cm, source->stone, source->format->type,
               &(ev_offer){.record = event, .list = attrs, .release = release});
}

static void free_copy(void *record, void *unused)
{
    (void)unused;
    free(record);
}

void EVsubmit_encoded(CManager cm, EVstone stone, void *encoded, size_t length, attr_list attrs)
{
    ev_header header;
    FMFormat format = ev_format_of_record(cm->formats, encoded, length, &header);
    void *record = format ? ev_copy((char *)encoded + sizeof header, header.record_size) : NULL;

    if (!format)
        ev_say("EVsubmit_encoded was given a record of no known format");
    if (record &&
        ev_check(cairn_decode(format->type, record, header.record_size), "submit a record"))
        submit(cm, stone, format->type,
               &(ev_offer){.record = record, .list = attrs, .release = free_copy});
    else
        free(record);
}

static void run_retry(CManager cm, void *arg)
{
    const ev_retry *retry = arg;

    retry->run(cm, retry->stone, retry->data);
}

/* Gives 1 if the stone has room, and else sees to the retry. */
static int admit(CManager cm, EVstone number, EVSubmitCallbackFunc run, void *data)
{
    ev_stone *stone = ev_stone_need(cm, number);
    cairn_stone *entry = stone ? entry_of(stone) : NULL;

    if (!entry) {
        ev_stone_release(stone);
        return -1;
    }

    bool room = cairn_stone_has_room(entry);

    ev_lock(cm);

    bool stalled = stone->stalled;
    ev_retry *retry = run && (stalled || !room)
                          ? ev_copy(&(ev_retry){stone->retries, number, run, data}, sizeof *retry)
                          : NULL;

    if (retry && stalled)
        stone->retries = retry;
    ev_unlock(cm);
    if (retry && !stalled)
        ev_schedule(cm, RETRY_DELAY, -1, run_retry, retry, free);
    ev_stone_release(stone);
    return room && !stalled;
}

int EVsubmit_or_wait(EVsource source, void *event, attr_list attrs, EVSubmitCallbackFunc retry,
                     void *data)
{
    int admitted = is_usable(source) ? admit(source->cm, source->stone, retry, data) : -1;

    if (admitted == 1)
        EVsubmit(source, event, attrs);
    return admitted;
}

int EVsubmit_encoded_or_wait(CManager cm, EVstone stone, void *encoded, int length, attr_list attrs,
                             EVSubmitCallbackFunc retry, void *data)
{
    int admitted = admit(cm, stone, retry, data);

    if (admitted == 1)
        EVsubmit_encoded(cm, stone, encoded, length > 0 ? (size_t)length : 0, attrs);
    return admitted;
}

void EVstall_stone(CManager cm, EVstone stone_id)
{
    ev_stone *stone = ev_stone_need(cm, stone_id);

    if (stone)
        stone->stalled = true;
    ev_stone_release(stone);
}

void ev_clear_retries(ev_stone *stone)
{
    ev_lock(stone->cm);

    ev_retry *retry = stone->retries;

    stone->stalled = false;
    stone->retries = NULL;
    ev_unlock(stone->cm);
    for (ev_retry *next; retry; retry = next) {
        next = retry->next;
        ev_post(stone->cm, run_retry, retry, free);
    }
}

void EVunstall_stone(CManager cm, EVstone stone_id)
{
    ev_stone *stone = ev_stone_need(cm, stone_id);

    if (stone)
        ev_clear_retries(stone);
    ev_stone_release(stone);
}

/* A stone that has no room misses the tick, so that the server is not held up. */
static void tick(CManager cm, void *arg)
{
    ev_stone *stone = ev_stone_hold(cm, ((ev_stone *)arg)->number);

    if (stone)
        cairn_submit(stone->front, cm->graph->tick, &(int){0}, 0);
    ev_stone_release(stone);
}

void EVenable_auto_stone(CManager cm, EVstone stone_id, int seconds, int microseconds)
{
    ev_stone *stone = ev_stone_need(cm, stone_id);
    double period = ev_seconds(seconds, microseconds);

    if (!stone)
        return;

    uint64_t ticker = ev_schedule(cm, period, period, tick, stone, NULL);

    ev_lock(cm);

    uint64_t old = stone->ticker;

    stone->ticker = ticker;
    ev_unlock(cm);
    ev_cancel(cm, old);
    ev_stone_release(stone);
}
