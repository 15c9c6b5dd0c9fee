/* The calls that copy or view arrays. */
#include "flexpath/derive/derived.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    UNLOCKED_COPY = 16 << 10, /* bytes; a shorter copy is not worth letting go of the lock */
    SMALL_PIECE = 16 << 10,   /* it costs less to copy this much than to fetch it by itself */
};

struct cairn_view {
    cairn_node *node;
    cm_slice data;
};

void fp_drop_needs(fp_needs *needs)
{
    for (size_t i = 0; i < needs->count; i++) {
        fp_need *need = &needs->at[i];

        if (need->get)
            (void)cm_get_finish(need->get);
        cm_buffer_release(need->data.buffer);
        *need = (fp_need){.block = need->block, .key = need->key, .where = need->where};
    }
}

/* Starts fetching lent data: straight to its place if that is one run, or else to a buffer, which
 * the need then holds in place of the loan. */
static cairn_status start_fetch(cairn_subscriber *subscriber, const fp_selection *selection,
                                fp_need *need, char *out)
{
    cm_slice lent = need->data;
    size_t first, in_held;

    need->data.buffer = NULL;

    bool direct = selection && !selection->overlapping && !need->whole &&
                  fp_need_is_run(selection, need, &first, &in_held);
    cairn_status status =
        direct ? CAIRN_OK
               : cm_buffer_alloc(subscriber->member.node->manager.pool, lent.size, &need->data);

    if (status == CAIRN_OK)
        status = direct ? cm_get_start(lent, out + first, &need->get)
                        : cm_get_start_into(lent, need->data, &need->get);
    cm_buffer_release(lent.buffer);
    return status;
}

static bool is_lent(const fp_need *need)
{
    return need->data.buffer && !need->data.buffer->data;
}

/* How many of these needs, from the first, are for small pieces that lie end to end. */
static size_t count_neighbours(const fp_need *needs, size_t most)
{
    size_t count = 0, offset = needs->data.offset;

    for (; count < most; offset += cm_round_up(needs[count++].data.size, FP_ALIGNMENT)) {
        cm_slice next = needs[count].data;

        if (next.buffer != needs->data.buffer || next.offset != offset || next.size > SMALL_PIECE)
            break;
    }
    return count;
}

/* Starts fetching neighbours to one buffer, which they then hold in place of the loan. */
static cairn_status start_joint_fetch(cairn_subscriber *subscriber, fp_need *needs, size_t count)
{
    cm_slice lent = needs->data, last = needs[count - 1].data, joint;

    lent.size = last.offset + last.size - lent.offset;
    CM_TRY(cm_buffer_alloc(subscriber->member.node->manager.pool, lent.size, &joint));

    cairn_status status = cm_get_start_into(lent, joint, &needs->get);

    for (fp_need *need = needs; need < needs + count; need++) {
        cm_buffer_release(need->data.buffer);
        need->data = (cm_slice){cm_buffer_hold(joint.buffer),
                                joint.offset + need->data.offset - lent.offset, need->data.size};
    }
    cm_buffer_release(joint.buffer);
    return status;
}

/* `selection` and `out` are NULL for needs that are no part of a read. */
typedef struct fetch {
    cairn_subscriber *subscriber;
    fp_needs *needs;
    const fp_selection *selection;
    char *out;
    size_t arrived; /* the needs before this one wait for nothing */
} fetch;

static cairn_status gather(const fetch *self)
{
    fp_derived *derived = self->selection ? self->selection->array->derived : NULL;

    return derived ? fp_derived_gather(derived, self->selection, self->out)
                   : fp_sources_gather(self->subscriber, self->needs->at, self->needs->count);
}

static const fp_need *unfetched(fetch *self)
{
    for (; self->arrived < self->needs->count; self->arrived++) {
        const fp_need *need = &self->needs->at[self->arrived];

        if (need->get && !need->get->complete)
            return need;
    }
    return NULL;
}

static bool all_fetched(void *arg)
{
    return !unfetched(arg);
}

static void describe_fetch(void *arg, char *out, size_t size)
{
    const cairn_subscriber *subscriber = ((const fetch *)arg)->subscriber;
    const fp_block *block = unfetched(arg)->block;

    snprintf(out, size,
             "\"%s\" of step %" PRIu64 " to arrive from publisher rank %d of channel \"%s\"",
             fp_entry_name(block->entry), subscriber->step, block->rank, subscriber->member.name);
}

static cairn_status fetch_lent(fetch *self)
{
    fp_need *needs = self->needs->at;
    bool any = false;

    self->arrived = 0;
    for (size_t i = 0; i < self->needs->count; i++) {
        if (!is_lent(&needs[i]))
            continue;

        size_t count = count_neighbours(&needs[i], self->needs->count - i);

        CM_TRY(count > 1 ? start_joint_fetch(self->subscriber, &needs[i], count)
                         : start_fetch(self->subscriber, self->selection, &needs[i], self->out));
        any = true;
    }
    if (!any)
        return CAIRN_OK;
    CM_TRY(
        fp_member_wait(&self->subscriber->member, all_fetched, describe_fetch, self, CAIRN_WAIT));
    for (size_t i = 0; i < self->needs->count; i++) {
        if (needs[i].get)
            CM_TRY(cm_fault_raise(&needs[i].get->outcome));
    }
    return CAIRN_OK;
}

/* The needs have been gathered. A lender that goes in the middle may have left a log. */
static cairn_status fetch_all(fetch *self)
{
    cairn_status status;

    while ((status = fetch_lent(self)) == CAIRN_PEER_LOST || status == CAIRN_UNREACHABLE) {
        fp_drop_needs(self->needs);
        cm_loop_run_tasks(fp_loop(&self->subscriber->member));
        CM_TRY(gather(self));
    }
    return status;
}

cairn_status fp_fetch_needs(cairn_subscriber *subscriber, fp_needs *needs)
{
    fetch all = {subscriber, .needs = needs};

    if (needs->count == 0)
        return CAIRN_OK;
    CM_TRY(gather(&all));
    return fetch_all(&all);
}

static cairn_status assemble(cairn_subscriber *subscriber, const fp_selection *selection, void *out)
{
    cm_loop *loop = fp_loop(&subscriber->member);
    cairn_status status = CAIRN_OK;

    CM_TRY(fetch_all(&(fetch){subscriber, &subscriber->needs, selection, .out = out}));
    if (selection->bytes >= UNLOCKED_COPY)
        cm_loop_unlock(loop);
    for (size_t i = 0; status == CAIRN_OK && i < subscriber->needs.count; i++) {
        const fp_need *need = &subscriber->needs.at[i];

        if (need->data.buffer)
            status = fp_need_deliver(subscriber, selection, need, out);
    }
    if (selection->bytes >= UNLOCKED_COPY)
        cm_loop_lock(loop);
    return status;
}

cairn_status fp_read(cairn_subscriber *subscriber, const fp_selection *selection, void *data)
{
    cm_fault outcome = {0};

    if (selection->bytes == 0)
        return CAIRN_OK;
    if (!data)
        return cm_fail(CAIRN_INVALID, "a get needs somewhere to put its data, and was given NULL");
    CM_TRY(cm_loop_enter(fp_loop(&subscriber->member)));

    cairn_status status = gather(&(fetch){subscriber, &subscriber->needs, selection, .out = data});

    if (status == CAIRN_OK)
        status = assemble(subscriber, selection, data);
    if (status != CAIRN_OK)
        cm_fault_keep(&outcome, status);
    fp_drop_needs(&subscriber->needs);
    cm_loop_unlock(fp_loop(&subscriber->member));
    return status == CAIRN_OK ? status : cm_fault_hand_over(&outcome);
}

cairn_status cairn_get_selection(cairn_subscriber *subscriber, const char *name,
                                 const cairn_selection *selection, void *data)
{
    fp_selection selected;

    CM_NEED(subscriber && name && selection);
    CM_TRY(fp_select(subscriber, name, selection, &selected));
    return fp_read(subscriber, &selected, data);
}

cairn_status cairn_get(cairn_subscriber *subscriber, const char *name, cairn_kind kind,
                       size_t ndims, const size_t *start, const size_t *count, void *data)
{
    cairn_selection box = {.kind = kind, .ndims = ndims, .start = start, .count = count};

    return cairn_get_selection(subscriber, name, &box, data);
}

cairn_status cairn_get_block(cairn_subscriber *subscriber, const char *name, cairn_kind kind,
                             size_t index, void *data)
{
    cairn_selection block = {.kind = kind, .in_block = true, .block = index};

    return cairn_get_selection(subscriber, name, &block, data);
}

/* Gives a reference to memory that holds the selection, without a copy if there is some. */
static cairn_status find_memory(cairn_subscriber *subscriber, const fp_selection *selection,
                                cm_slice *memory)
{
    size_t in_out, first;

    CM_TRY(gather(&(fetch){subscriber, &subscriber->needs, .selection = selection}));

    const fp_need *only = subscriber->needs.at;

    if (subscriber->needs.count == 1 && only->data.buffer->data &&
        fp_need_is_run(selection, only, &in_out, &first)) {
        *memory = (cm_slice){cm_buffer_hold(only->data.buffer), only->data.offset + first,
                             selection->bytes};
        return CAIRN_OK;
    }
    CM_TRY(cm_buffer_alloc(subscriber->member.node->manager.pool, selection->bytes, memory));
    return assemble(subscriber, selection, cm_slice_data(*memory));
}

static cairn_status view_of(cairn_subscriber *subscriber, const fp_selection *selection,
                            cairn_view **view)
{
    cairn_node *node = subscriber->member.node;
    cm_fault outcome = {0};
    cm_slice memory = {0};

    CM_TRY(cm_loop_enter(node_loop(node)));
    cm_fault_keep(&outcome, find_memory(subscriber, selection, &memory));
    fp_drop_needs(&subscriber->needs);
    if (outcome.status == CAIRN_OK && !(*view = cm_heap_alloc(&node->manager.heap, sizeof **view)))
        cm_fault_keep(&outcome, cm_fail_memory());
    if (*view) {
        **view = (cairn_view){node, memory};
        node->references++;
    } else {
        cm_buffer_release(memory.buffer);
    }
    cm_loop_unlock(node_loop(node));
    return cm_fault_hand_over(&outcome);
}

cairn_status cairn_view_selection(cairn_subscriber *subscriber, const char *name,
                                  const cairn_selection *selection, cairn_view **view)
{
    fp_selection selected;

    CM_NEED(subscriber && name && selection && view);
    *view = NULL;
    if (selection->memory.shape)
        return cm_fail(CAIRN_INVALID, "a view of \"%s\" is packed, so its memory takes no shape",
                       name);
    CM_TRY(fp_select(subscriber, name, selection, &selected));
    return view_of(subscriber, &selected, view);
}

cairn_status cairn_view_box(cairn_subscriber *subscriber, const char *name, cairn_kind kind,
                            size_t ndims, const size_t *start, const size_t *count,
                            cairn_view **view)
{
    cairn_selection box = {.kind = kind, .ndims = ndims, .start = start, .count = count};

    return cairn_view_selection(subscriber, name, &box, view);
}

cairn_status cairn_view_block(cairn_subscriber *subscriber, const char *name, cairn_kind kind,
                              size_t index, cairn_view **view)
{
    cairn_selection block = {.kind = kind, .in_block = true, .block = index};

    return cairn_view_selection(subscriber, name, &block, view);
}

const void *cairn_view_data(const cairn_view *view)
{
    return cm_slice_data(view->data);
}

static void free_view(cairn_view *view)
{
    cm_buffer_release(view->data.buffer);
    cm_heap_free(&view->node->manager.heap, view, sizeof *view);
}

void fp_view_drop(cairn_view *view)
{
    view->node->references--;
    free_view(view);
}

void cairn_view_release(cairn_view *view)
{
    cairn_node *node = view ? view->node : NULL;

    if (!node || cm_loop_enter(node_loop(node)) != CAIRN_OK)
        return;
    free_view(view);
    node_unlock_and_release(node);
}
