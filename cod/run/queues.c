/* Builtins on a stone's queues and outputs; see cairn_surroundings. */
#include "cod/run/machine.h"
#include "ffs/type.h"

/* What is left of a queue: `count` events from `first` on, of the stone's queue or, once one has
 * been taken from the middle, of those that `positions` lists. */
typedef struct cod_queue {
    size_t first, count;
    size_t *positions;
} cod_queue;

typedef struct spot {
    size_t queue, index;
} spot;

static void measure_queues(cod_machine *m)
{
    m->queues = cod_take(m, m->unit->queue_count, sizeof *m->queues);
    for (size_t i = 0; i < m->unit->queue_count; i++)
        m->queues[i] = (cod_queue){.count = m->stone ? m->stone->length(m->stone->arg, i) : 0};
}

static inline cod_queue *queues_of(cod_machine *m)
{
    if (!m->queues)
        measure_queues(m);
    return m->queues;
}

/* A builtin has its queue first, or after a port. The index, if it takes one, comes next. */
static size_t queue_argument(const cod_site *site)
{
    return site->node->builtin->signature[1] != 'q';
}

static size_t count_all(cod_machine *m)
{
    size_t count = 0;

    cod_spend(m, m->unit->queue_count);
    for (size_t i = 0; i < m->unit->queue_count; i++)
        count += queues_of(m)[i].count;
    return count;
}

static inline size_t count_of(cod_machine *m, long queue)
{
    if ((size_t)queue < m->unit->queue_count)
        return queues_of(m)[queue].count;
    if (queue != COD_ALL_QUEUES)
        cod_fault(m, "there is no queue %ld; the snippet has %zu", queue, m->unit->queue_count);
    return count_all(m);
}

static size_t position_of(const cod_machine *m, spot at)
{
    const cod_queue *queue = &m->queues[at.queue];
    size_t index = queue->first + at.index;

    return queue->positions ? queue->positions[index] : index;
}

static cairn_queued_event event_at(cod_machine *m, spot at)
{
    return m->stone->peek(m->stone->arg, at.queue, position_of(m, at));
}

static size_t count_before(cod_machine *m, size_t queue, uint64_t arrival)
{
    size_t low = 0, high = m->queues[queue].count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        cod_spend(m, 16);
        if (event_at(m, (spot){queue, middle}).arrival < arrival)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The event that has `index` others before it, in all the queues together. */
static spot find_in_all(cod_machine *m, size_t index)
{
    for (size_t queue = 0;; queue++) {
        for (size_t low = 0, high = m->queues[queue].count; low < high;) {
            spot middle = {queue, low + (high - low) / 2};
            size_t before = 0;

            for (size_t other = 0; other < m->unit->queue_count; other++)
                before += count_before(m, other, event_at(m, middle).arrival);
            if (before == index)
                return middle;
            if (before < index)
                low = middle.index + 1;
            else
                high = middle.index;
        }
    }
}

static inline spot given_spot(cod_machine *m, const cod_site *site)
{
    long queue = ARGUMENT(queue_argument(site)).integer,
         index = ARGUMENT(queue_argument(site) + 1).integer;
    size_t count = count_of(m, queue);

    if ((size_t)index >= count)
        cod_fault(m, "there is no event %ld in a queue of %zu", index, count);
    return queue == COD_ALL_QUEUES ? find_in_all(m, (size_t)index)
                                   : (spot){(size_t)queue, (size_t)index};
}

static size_t given_port(cod_machine *m)
{
    size_t ports = m->stone ? m->stone->ports : 0;

    if ((size_t)ARGUMENT(0).integer >= ports)
        cod_fault(m, "there is no port %ld; ports count from 0, and the stone has %zu",
                  ARGUMENT(0).integer, ports);
    return (size_t)ARGUMENT(0).integer;
}

/* It is filled in where it stays: copying what has just been written stalls the processor. */
static cairn_effect *add_effect(cod_machine *m, cairn_effect_kind kind, size_t port, spot at)
{
    cairn_effect *effect = cod_take(m, 1, sizeof *effect);

    *effect = (cairn_effect){kind, port, at.queue, .position = at.index};
    *m->last_effect = effect;
    m->last_effect = &effect->next;
    return effect;
}

static void run_count(cod_machine *m, const cod_site *site)
{
    (void)site;
    m->context.result.integer = (long)count_of(m, ARGUMENT(0).integer);
}

static void run_present(cod_machine *m, const cod_site *site)
{
    (void)site;
    m->context.result.integer = (size_t)ARGUMENT(1).integer < count_of(m, ARGUMENT(0).integer);
}

static void run_data(cod_machine *m, const cod_site *site)
{
    spot at = given_spot(m, site);

    m->context.result =
        (cod_word){.at = (char *)event_at(m, at).record,
                   .count = 1,
                   .writable = m->stone->editable && !m->unit->queues[at.queue]->has_pointers};
}

void cod_run_edit(cod_machine *m, const cod_site *site)
{
    for (size_t queue = 0; m->stone && m->stone->editable && queue < m->unit->queue_count;
         queue++) {
        for (size_t i = 0, count = m->stone->length(m->stone->arg, queue); i < count; i++) {
            cod_spend(m, 16);
            if (m->stone->peek(m->stone->arg, queue, i).record == ARGUMENT(0).at)
                return;
        }
    }
    cod_fail_read_only(m, site);
}

static void run_attributes(cod_machine *m, const cod_site *site)
{
    spot at = given_spot(m, site);
    cod_attribute_list *list = cod_show_attributes(m, event_at(m, at).attributes);

    m->context.result.at = (char *)list;
    if (!m->stone->own_attributes)
        return;

    cairn_attributes *own = m->stone->own_attributes(m->stone->arg, at.queue, position_of(m, at));

    cod_insist(m, own ? CAIRN_OK : cm_fail_memory());
    *list = (cod_attribute_list){own, .own = own};
}

static void run_discard(cod_machine *m, const cod_site *site)
{
    spot at = given_spot(m, site);
    cod_queue *queue = &m->queues[at.queue];

    add_effect(m, CAIRN_EFFECT_DISCARD, 0, at);
    if (at.index > 0 && at.index < queue->count - 1 && !queue->positions) {
        queue->positions = cod_take(m, queue->count, sizeof *queue->positions);
        for (size_t i = 0; i < queue->count; i++)
            queue->positions[i] = queue->first + i;
        queue->first = 0;
    }
    queue->count--;
    if (at.index == 0) {
        queue->first++;
    } else if (at.index < queue->count) {
        size_t *gap = queue->positions + queue->first + at.index;

        cod_spend(m, queue->count - at.index);
        memmove(gap, gap + 1, (queue->count - at.index) * sizeof *gap);
    }
}

static void run_forward(cod_machine *m, const cod_site *site)
{
    spot at = given_spot(m, site);
    cairn_effect *effect = add_effect(m, CAIRN_EFFECT_FORWARD, given_port(m), at);
    const cairn_attributes *now = m->stone->own_attributes ? event_at(m, at).attributes : NULL;

    if (now)
        effect->attributes = cod_copy_attributes(m, now);
}

static void run_move(cod_machine *m, const cod_site *site)
{
    run_forward(m, site);
    run_discard(m, site);
}

/* The snippet may go on to change the record, so the event is a copy. */
static void run_submit(cod_machine *m, const cod_site *site)
{
    const cod_word *arguments = m->context.arguments;
    const cod_type *type = site->node->a->next->type;
    cairn_effect *effect = add_effect(m, CAIRN_EFFECT_EMIT, given_port(m), (spot){0, 0});

    effect->type = type->described;
    if (type->described->inert) {
        effect->record = memcpy(cod_take(m, 1, type->size), arguments[1].at, type->size);
    } else {
        cod_follow_all(m, type, arguments[1].at, 1);
        effect->record = cod_copy_whole(m, &m->arena, type, arguments[1].at);
    }
    if (cod_argument_count(site) > 2)
        effect->attributes = cod_keep_attributes(m, (cod_attribute_list *)arguments[2].at);
}

static void run_ports(cod_machine *m, const cod_site *site)
{
    (void)site;
    m->context.result.integer = m->stone ? (long)m->stone->ports : 0;
}

const cod_builtin cod_queue_builtins[] = {
    {"EVcount", "iq", .run = run_count},
    {"EVpresent", "iql", .run = run_present},
    {"EVdata", "eql", .run = run_data},
    {"EVget_attrs", "aql", .run = run_attributes},
    {"EVdiscard", "vql", .run = run_discard},
    {"EVdiscard_and_submit", "vlql", .run = run_move},
    {"EVsubmit", "vlr", .run = run_submit},
    {"EVsubmit", "vlql", .run = run_forward}, /* only with a type's name after it */
    {"EVsubmit_attr", "vlra", .run = run_submit},
    {"EVmax_output", "i", .run = run_ports},
    {0},
};
