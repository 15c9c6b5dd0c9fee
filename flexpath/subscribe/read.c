/* The calls that copy or view arrays. */
#include "flexpath/subscribe/select.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    UNLOCKED_COPY = 16 << 10, /* bytes; a shorter copy is not worth letting go of the lock */
};

struct cairn_view {
    cairn_node *node;
    cm_slice data;
};

static void drop_needs(cairn_subscriber *subscriber)
{
    for (size_t i = 0; i < subscriber->needs.count; i++) {
        fp_need *need = &subscriber->needs.at[i];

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

    bool direct = !selection->overlapping && !need->whole &&
                  fp_need_is_run(selection, need, &first, &in_held);
    cairn_status status =
        direct ? CAIRN_OK
               : cm_buffer_alloc(subscriber->member.node->manager.pool, lent.size, &need->data);

    if (status == CAIRN_OK)
        status = cm_get_start(lent, direct ? out + first : cm_slice_data(need->data), &need->get);
    cm_buffer_release(lent.buffer);
    return status;
}

static const fp_need *unfetched(const cairn_subscriber *subscriber)
{
    for (size_t i = 0; i < subscriber->needs.count; i++) {
        if (subscriber->needs.at[i].get && !subscriber->needs.at[i].get->complete)
            return &subscriber->needs.at[i];
    }
    return NULL;
}

static bool all_fetched(void *arg)
{
    return !unfetched(arg);
}

static void describe_fetch(void *arg, char *out, size_t size)
{
    const cairn_subscriber *subscriber = arg;
    const fp_block *block = unfetched(subscriber)->block;

    snprintf(out, size,
             "\"%s\" of step %" PRIu64 " to arrive from publisher rank %d of channel \"%s\"",
             fp_entry_name(block->entry), subscriber->step, block->rank, subscriber->member.name);
}

static cairn_status fetch_lent(cairn_subscriber *subscriber, const fp_selection *selection,
                               char *out)
{
    fp_need *needs = subscriber->needs.at, *end = needs + subscriber->needs.count;
    bool any = false;

    for (fp_need *need = needs; need < end; need++) {
        if (!need->data.buffer->data) {
            CM_TRY(start_fetch(subscriber, selection, need, out));
            any = true;
        }
    }
    if (!any)
        return CAIRN_OK;
    CM_TRY(
        fp_member_wait(&subscriber->member, all_fetched, describe_fetch, subscriber, CAIRN_WAIT));
    for (const fp_need *need = needs; need < end; need++) {
        if (need->get)
            CM_TRY(cm_fault_raise(&need->get->outcome));
    }
    return CAIRN_OK;
}

/* The needs have been gathered. A lender that goes in the middle may have left a log. */
static cairn_status assemble(cairn_subscriber *subscriber, const fp_selection *selection, void *out)
{
    cm_loop *loop = fp_loop(&subscriber->member);
    cairn_status status;

    while ((status = fetch_lent(subscriber, selection, out)) == CAIRN_PEER_LOST) {
        drop_needs(subscriber);
        cm_loop_run_tasks(loop);
        CM_TRY(fp_sources_gather(subscriber, subscriber->needs.at, subscriber->needs.count));
    }
    CM_TRY(status);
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

    cairn_status status =
        fp_sources_gather(subscriber, subscriber->needs.at, subscriber->needs.count);

    if (status == CAIRN_OK)
        status = assemble(subscriber, selection, data);
    if (status != CAIRN_OK)
        cm_fault_keep(&outcome, status);
    drop_needs(subscriber);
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

    CM_TRY(fp_sources_gather(subscriber, subscriber->needs.at, subscriber->needs.count));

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
    drop_needs(subscriber);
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
