/* The nodes that channels share. */
#include "flexpath/member.h"

#include "flexpath/ends/ends.h"
#include "flexpath/gateway/far.h"

typedef struct shared_node {
    cairn_node *node;
    pthread_t thread;
    size_t users;
    struct shared_node *next;
} shared_node;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static shared_node *nodes;
static _Thread_local cairn_node *imposed;

/* It is here because a static link takes only the files that something refers to. */
__attribute__((constructor)) static void register_makers(void)
{
    maker_register(&fp_subscribe_maker);
    maker_register(&fp_publish_maker);
    overlay_far_register(&fp_far_overlays);
}

static void hold(void)
{
    pthread_mutex_lock(&lock);
}

static void let_go(void)
{
    pthread_mutex_unlock(&lock);
}

static void watch_forks(void)
{
    pthread_atfork(hold, let_go, let_go);
}

static cairn_node *find(const cm_node_settings *settings)
{
    for (shared_node *at = nodes; at; at = at->next) {
        if (node_loop(at->node)->generation == cm_fork_generation &&
            pthread_equal(at->thread, pthread_self()) &&
            memcmp(&at->node->settings.node, settings, sizeof *settings) == 0) {
            at->users++;
            return at->node;
        }
    }
    return NULL;
}

static cm_settings for_channels(const cm_settings *settings)
{
    cm_settings own = *settings;

    /* A channel has no descriptor to poll, and its ranks serve each other while they open. */
    own.node.progress = CM_PROGRESS_THREAD;
    own.budget = INT64_MAX;
    return own;
}

cairn_status fp_node_open(const cm_settings *settings, cairn_node **node)
{
    cm_settings own = for_channels(settings);

    CM_TRY(node_open(&own, node));
    cm_loop_lock(node_loop(*node));
    (*node)->quiet = true;
    cm_loop_unlock(node_loop(*node));
    return CAIRN_OK;
}

void fp_node_impose(cairn_node *node)
{
    imposed = node;
}

cairn_status fp_node_acquire(const cm_settings *settings, cairn_node **node)
{
    cm_settings own = for_channels(settings);

    *node = imposed;
    if (*node)
        return CAIRN_OK;
    pthread_once(&once, watch_forks);
    hold();
    *node = find(&own.node);
    let_go();
    if (*node)
        return CAIRN_OK;

    shared_node *added = malloc(sizeof *added);
    cairn_status status = added ? fp_node_open(settings, node) : cm_fail_memory();

    if (status != CAIRN_OK) {
        free(added);
        return status;
    }
    hold();
    *added = (shared_node){*node, pthread_self(), 1, nodes};
    nodes = added;
    let_go();
    return CAIRN_OK;
}

void fp_node_release(cairn_node *node)
{
    shared_node **at = &nodes, *unused = NULL;

    if (node == imposed)
        return;
    hold();
    while ((*at)->node != node)
        at = &(*at)->next;
    if (--(*at)->users == 0) {
        unused = *at;
        *at = unused->next;
    }
    let_go();
    if (unused)
        node_close(node);
    free(unused);
}
