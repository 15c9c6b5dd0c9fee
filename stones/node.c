#include "stones/node.h"

#include "cm/base/thread.h"
#include "stones/bridge.h"
#include "stones/codec/codec.h"
#include "stones/control.h"
#include "stones/remote/session.h"

#include <stdio.h>

enum {
    MAX_TYPES = 1 << 20
};

cairn_status node_open(const cm_settings *settings, cairn_node **node)
{
    cairn_node *made = calloc(1, sizeof *made);

    if (!made)
        return cm_fail_memory();
    made->settings = *settings;
    made->references = 1;
    made->notify.run = node_notify;
    cm_list_init(&made->stones);
    cm_list_init(&made->sessions);
    cm_list_init(&made->changed);
    cm_list_init(&made->serving.callers);
    cm_list_init(&made->serving.servers);
    cm_list_init(&made->serving.held);

    cairn_status status = cm_random(&made->last_identity, sizeof made->last_identity);

    if (status == CAIRN_OK)
        status = cm_manager_init(&made->manager, &settings->node, bridge_accept);

    if (status != CAIRN_OK) {
        free(made);
        return status;
    }
    made->manager.press.packer = &codec_packer;
    *node = made;
    return CAIRN_OK;
}

void node_unlock_and_release(cairn_node *node)
{
    bool last = --node->references == 0;
    size_t cursor = 0;

    for (size_t i = 0; last && i < node->retired.count; i++)
        stone_release(node->retired.at[i]);
    cm_loop_unlock(node_loop(node));
    if (!last)
        return;
    free(node->retired.at);
    for (cairn_type *type; (type = cm_map_next(&node->types, &cursor));)
        cairn_type_release(type);
    cm_map_free(&node->types);
    cm_map_free(&node->names);
    cm_map_free(&node->identities);
    cm_map_free(&node->user_buffers);
    cm_fault_clear(&node->trouble);
    cm_manager_destroy(&node->manager);
    free(node);
}

typedef struct errand {
    cairn_node *node;
    void (*run)(void *arg);
    void *arg;
} errand;

static void *run_errand(void *arg)
{
    errand task = *(errand *)arg;

    free(arg);
    task.run(task.arg);
    cm_loop_lock(node_loop(task.node));
    task.node->threads--;
    node_unlock_and_release(task.node);
    return NULL;
}

cairn_status node_spawn(cairn_node *node, void (*run)(void *arg), void *arg)
{
    errand *task = malloc(sizeof *task);
    pthread_t thread;

    if (!task)
        return cm_fail_memory();
    *task = (errand){node, run, arg};
    if (!cm_thread_start(&thread, run_errand, task)) {
        free(task);
        return cm_fail_errno("cannot start a thread");
    }
    pthread_detach(thread);
    node->threads++;
    node->references++;
    return CAIRN_OK;
}

static cm_wait wait_on(cairn_node *node, double timeout)
{
    return (cm_wait){.timeout = cm_timeout(timeout, node->settings.timeout),
                     .patience = node->settings.patience,
                     .interruptible = true};
}

cairn_status node_wait(cairn_node *node, bool (*done)(void *arg),
                       void (*describe)(void *arg, char *out, size_t size), void *arg,
                       double timeout)
{
    cm_wait wait = wait_on(node, timeout);

    wait.done = done;
    wait.describe = describe;
    wait.arg = arg;
    return cm_loop_wait(node_loop(node), &wait);
}

static bool has_no_threads(void *node)
{
    return ((const cairn_node *)node)->threads == 0;
}

static void describe_threads(void *node, char *out, size_t size)
{
    snprintf(out, size, "%u threads of the node's stones to end", ((cairn_node *)node)->threads);
}

/* An action on a worker may yet submit to any stone, and must then get an error. */
static void retire_stones(cairn_node *node)
{
    cm_list_each (at, &node->stones) {
        cairn_stone *stone = stone_hold(CM_OWNER(at, cairn_stone, in_node));

        /* With no memory to note it in, it is never freed. */
        (void)CM_PUSH(&node->retired, stone);
    }
}

cairn_status node_close(cairn_node *node)
{
    cm_loop *loop = node_loop(node);
    cm_fault outcome = {0};
    size_t cursor = 0;

    cm_loop_stop(loop);
    cm_loop_lock(loop);
    if (node->threads > 0)
        retire_stones(node);
    while (!cm_list_empty(&node->stones))
        cm_fault_keep(&outcome, stone_destroy(CM_OWNER(node->stones.next, cairn_stone, in_node)));
    cm_fault_keep(&outcome, node_wait(node, has_no_threads, describe_threads, node, CAIRN_WAIT));
    cm_fault_keep(&outcome, node->broken ? cm_fault_raise(&node->trouble) : CAIRN_OK);
    node_clear_notices(node);
    node_clear_tickets(node);
    for (cm_buffer *buffer; (buffer = cm_map_next(&node->user_buffers, &cursor));)
        cm_buffer_release(buffer);
    cm_loop_unlock(loop);
    cm_manager_close(&node->manager);
    cm_loop_lock(loop);
    node_unlock_and_release(node);
    return cm_fault_hand_over(&outcome);
}

cairn_status node_intern(cairn_node *node, const cairn_type *type, const cairn_type **interned)
{
    *interned = node_find_type(node, type->id);
    if (*interned)
        return CAIRN_OK;
    if (node->types.count == MAX_TYPES)
        return cm_fail(CAIRN_LIMIT, "a node can know at most %d types", MAX_TYPES);
    CM_TRY(cm_map_put(&node->types, type->id, (cairn_type *)type));
    *interned = ffs_type_hold(type);
    return CAIRN_OK;
}

cairn_status cairn_node_open(const char *settings, cairn_node **node)
{
    cm_settings parsed;

    CM_NEED(node);
    *node = NULL;
    CM_TRY(cm_settings_read(settings, &parsed));
    return node_open(&parsed, node);
}

cairn_status cairn_node_close(cairn_node *node)
{
    cm_fault outcome = {0};

    if (!node || cm_loop_check_owner(node_loop(node)) != CAIRN_OK)
        return CAIRN_OK;
    if (stone_acting(node))
        return cm_fail(CAIRN_INVALID, "a node cannot be closed by one of its own actions");
    cm_loop_lock(node_loop(node));
    node->closing = true;
    node->drainers++;
    sessions_end(node);
    node->deaf = node->keeper != NULL;
    cm_fault_keep(&outcome, node_run_dry(node));
    sessions_end(node);
    cm_fault_keep(&outcome, cm_fault_hand_over(&node->trouble));
    cm_loop_unlock(node_loop(node));
    cm_fault_keep(&outcome, node_close(node));
    return cm_fault_hand_over(&outcome);
}

cairn_status cairn_node_contact(cairn_node *node, const char **contact)
{
    CM_NEED(node && contact);
    CM_TRY(cm_loop_enter(node_loop(node)));

    cairn_status status = cm_manager_listen(&node->manager);

    cm_loop_unlock(node_loop(node));
    *contact = status == CAIRN_OK ? node->manager.contact : NULL;
    return status;
}

typedef struct user_wait {
    cairn_node *node;
    uint64_t actions;
} user_wait;

static bool actions_ran(void *arg)
{
    const user_wait *wait = arg;

    return wait->node->actions != wait->actions;
}

static void describe_user_wait(void *arg, char *out, size_t size)
{
    const user_wait *wait = arg;
    bool alone = cm_list_empty(&wait->node->manager.conns);

    snprintf(out, size, "the condition of cairn_node_wait%s",
             alone ? "; no other node is connected" : "");
}

cairn_status cairn_node_wait(cairn_node *node, cairn_condition *done, void *arg, double timeout)
{
    CM_NEED(node && done);
    CM_TRY(cm_loop_enter(node_loop(node)));

    cm_loop *loop = node_loop(node);
    user_wait state = {node, 0};
    cm_wait wait = wait_on(node, timeout);
    cairn_status status = CAIRN_OK;

    wait.done = actions_ran;
    wait.describe = describe_user_wait;
    wait.arg = &state;
    /* This thread is a waiter throughout, so that the progress thread is not roused to take over
     * each time that the condition is tested. */
    loop->waiters++;
    for (;;) {
        state.actions = node->actions;
        cm_loop_unlock(loop);

        bool met = done(arg);

        cm_loop_lock(loop);
        if (met || (status = cm_loop_wait(loop, &wait)) != CAIRN_OK)
            break;
        wait.quiet_since = loop->now;
        wait.said = 0;
    }
    loop->waiters--;
    cm_loop_unlock(loop);
    return status;
}

/* Every stone is asked, since asking is what makes a bridge's peer answer promptly. */
static cairn_stone *find_unsettled(cairn_node *node)
{
    cairn_stone *found = NULL;

    cm_list_each (at, &node->stones) {
        cairn_stone *stone = CM_OWNER(at, cairn_stone, in_node);

        if (!stone_settle(stone))
            found = stone;
    }
    return found;
}

bool node_is_drained(void *node)
{
    return !find_unsettled(node);
}

void node_describe_drain(void *node, char *out, size_t size)
{
    cairn_stone *stone = find_unsettled(node);

    if (stone)
        stone_describe_delay(stone, out, size);
    else
        snprintf(out, size, "the node to drain");
}

cairn_status cairn_node_drain(cairn_node *node, double timeout)
{
    CM_NEED(node);
    if (stone_acting(node))
        return cm_fail(CAIRN_INVALID, "a node cannot be drained by one of its own actions");
    CM_TRY(cm_loop_enter(node_loop(node)));

    node->drainers++;

    cairn_status status = node_wait(node, node_is_drained, node_describe_drain, node, timeout);

    node->drainers--;
    if (status == CAIRN_OK)
        status = cm_fault_hand_over(&node->trouble);
    return cm_loop_return(node_loop(node), status);
}

cairn_status cairn_node_set_host(cairn_node *node, const cairn_host *host)
{
    CM_NEED(node);
    atomic_store(&node->host, host);
    return CAIRN_OK;
}

int cairn_node_fd(cairn_node *node)
{
    return node_loop(node)->epoll;
}

cairn_status cairn_node_poll(cairn_node *node)
{
    CM_NEED(node);
    CM_TRY(cm_loop_enter(node_loop(node)));
    cm_loop_attend_manually(node_loop(node));
    cm_loop_unlock(node_loop(node));
    return CAIRN_OK;
}

cairn_status cairn_buffer_alloc(cairn_node *node, size_t size, void **data)
{
    cm_slice slice = {0};

    CM_NEED(node && data);
    CM_TRY(cm_loop_enter(node_loop(node)));

    cairn_status status = cm_buffer_alloc(node->manager.pool, size, &slice);

    if (status == CAIRN_OK)
        status = cm_map_put(&node->user_buffers, (uintptr_t)slice.buffer->data, slice.buffer);
    *data = status == CAIRN_OK ? slice.buffer->data : NULL;
    if (status != CAIRN_OK)
        cm_buffer_release(slice.buffer);
    return cm_loop_return(node_loop(node), status);
}

void cairn_buffer_free(cairn_node *node, void *data)
{
    if (cm_loop_enter(node_loop(node)) != CAIRN_OK)
        return;
    cm_buffer_release(cm_map_remove(&node->user_buffers, (uintptr_t)data));
    cm_loop_unlock(node_loop(node));
}
