/* Opening and closing a member. */
#include "cm/base/path.h"
#include "stones/topics/subscription.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

cairn_status member_enter_to_wait(cairn_topics *member, const char *call)
{
    if (stone_acting(member->node))
        return cm_fail(CAIRN_INVALID, "%s waits, so a listener that runs on arrival cannot call it",
                       call);
    return cm_loop_enter(member_loop(member));
}

const char *member_who(const cairn_topics *member, char out[128])
{
    snprintf(out, 128, "process %d on %s", getpid(), member->node->manager.self.host);
    return out;
}

static void ignore_hangup(cairn_stone *bridge, cairn_status status, const char *why, void *arg)
{
    (void)bridge, (void)status, (void)why, (void)arg;
}

static cairn_status prepare(cairn_topics *member, const char *name, const char *settings)
{
    char path[PATH_MAX];
    cm_settings parsed;

    if (!name[0])
        return cm_fail(CAIRN_INVALID, "a topic service needs a name");
    CM_TRY(cm_path(path, "%s.topics", name));
    CM_TRY(cm_path_absolute(path, &member->path));
    CM_TRY(cm_settings_read(settings, &parsed));
    member->name = strdup(name);
    member->settings = strdup(settings ? settings : "");
    if (!member->name || !member->settings)
        return cm_fail_memory();
    CM_TRY(posting_type_create(&member->posting_type));
    CM_TRY(note_type_create(&member->note_type));
    CM_TRY(filter_host_create(&member->host));
    /* Others depend on it, as the directory or a relay, while its program computes. */
    parsed.node.progress = CM_PROGRESS_THREAD;
    return node_open(&parsed, &member->node);
}

static cairn_status start(cairn_topics *member)
{
    cairn_node *node = member->node;
    cairn_stone *relay_desk;

    node->quiet = node->deaf = true;
    member->id = node->manager.self.id;
    CM_TRY(cm_manager_listen(&node->manager));
    CM_TRY(note_desk_create(node, RELAY_STONE, intake_hear_publisher, ignore_hangup, member,
                            &relay_desk));
    CM_TRY(audiences_open(member));
    return registry_open(member);
}

static cairn_status stop(cairn_topics *member)
{
    cm_fault outcome = {0};

    cm_loop_lock(member_loop(member));
    member->closing = true;
    registry_close(member);
    subscriptions_free(member);
    cm_fault_keep(&outcome, audiences_drain(member));
    audiences_free(member);
    topics_free(member);
    cm_loop_unlock(member_loop(member));
    cm_fault_keep(&outcome, node_close(member->node));
    return cm_fault_hand_over(&outcome);
}

static void destroy(cairn_topics *member, cm_fault *outcome)
{
    if (member->node)
        cm_fault_keep(outcome, stop(member));
    cairn_host_free(member->host);
    cairn_type_release(member->note_type);
    cairn_type_release(member->posting_type);
    free(member->settings);
    free(member->path);
    free(member->name);
    free(member);
}

cairn_status cairn_topics_open(const char *name, const char *settings, cairn_topics **topics)
{
    CM_NEED(name && topics);

    cairn_topics *member = *topics = calloc(1, sizeof *member);
    cm_fault outcome = {0};

    if (!member)
        return cm_fail_memory();
    member->claim = -1;
    cm_list_init(&member->questions);
    cm_list_init(&member->ready);
    cm_list_init(&member->pulling);
    cm_fault_keep(&outcome, prepare(member, name, settings));
    if (outcome.status == CAIRN_OK) {
        cm_loop_lock(member_loop(member));
        cm_fault_keep(&outcome, start(member));
        cm_loop_unlock(member_loop(member));
    }
    if (outcome.status != CAIRN_OK) {
        destroy(member, &outcome);
        *topics = NULL;
    }
    return cm_fault_hand_over(&outcome);
}

cairn_status cairn_topics_close(cairn_topics *topics)
{
    cm_fault outcome = {0};

    if (!topics || cm_loop_check_owner(member_loop(topics)) != CAIRN_OK)
        return CAIRN_OK;
    if (subscription_is_listening(topics))
        return cm_fail(CAIRN_INVALID, "a member cannot be closed by one of its own listeners");
    destroy(topics, &outcome);
    return cm_fault_hand_over(&outcome);
}

void cairn_topics_count(cairn_topics *topics, cairn_topic_counts *counts)
{
    if (!counts)
        return;
    *counts = (cairn_topic_counts){0};
    if (!topics || cm_loop_enter(member_loop(topics)) != CAIRN_OK)
        return;
    *counts = topics->counts;
    counts->waiting = audiences_count_waiting(topics);
    counts->has_directory = topics->directory != NULL;
    cm_loop_unlock(member_loop(topics));
}
