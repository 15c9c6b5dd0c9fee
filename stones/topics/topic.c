/* Topics, and publishing on them. Each knows its audiences, so publishing matches no names. */
#include "stones/topics/audience.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    USUAL_ENTRIES = 16,
    PUBLISHES_PER_VISIT = 16, /* a stream of small events looks for credit this often */
    LARGE = 256 << 10,        /* bytes, which are copied with the lock let go */
};

static void add_audience(cairn_topic *topic, audience *listeners)
{
    if (!topic->audiences.capacity && topic->audiences.count == 0) {
        topic->sole = listeners;
        topic->audiences.at = &topic->sole;
        topic->audiences.count = 1;
        return;
    }
    if (!topic->audiences.capacity) {
        topic->audiences.at = NULL;
        topic->audiences.count = 0;
        topic->lacks_audience |= CM_PUSH(&topic->audiences, topic->sole) != CAIRN_OK;
    }
    topic->lacks_audience |= CM_PUSH(&topic->audiences, listeners) != CAIRN_OK;
}

static void attach_topic(name_item *item, void *listeners)
{
    add_audience(CM_OWNER(item, cairn_topic, item), listeners);
}

static void attach_audience(name_item *item, void *topic)
{
    add_audience(topic, CM_OWNER(item, audience, item));
}

static void detach_topic(name_item *item, void *listeners)
{
    cairn_topic *topic = CM_OWNER(item, cairn_topic, item);

    for (size_t i = 0; i < topic->audiences.count; i++) {
        if (topic->audiences.at[i] == listeners)
            topic->audiences.at[i] = topic->audiences.at[--topic->audiences.count];
    }
}

void topics_attach(audience *listeners)
{
    names_matching_pattern(&listeners->member->topic_tree, listeners->pattern, attach_topic,
                           listeners);
}

void topics_detach(audience *listeners)
{
    names_matching_pattern(&listeners->member->topic_tree, listeners->pattern, detach_topic,
                           listeners);
}

void topics_register(cairn_topics *member)
{
    size_t cursor = 0;

    for (const cairn_topic *topic; (topic = cm_map_next(&member->topics, &cursor));)
        note_send(member, member->registry, (note){NOTE_ADD, .name = topic->name});
}

static void free_topic(cairn_topic *topic)
{
    names_remove(&topic->item);
    if (topic->audiences.capacity)
        free(topic->audiences.at);
    free(topic);
}

void topics_free(cairn_topics *member)
{
    size_t cursor = 0;

    for (cairn_topic *topic; (topic = cm_map_next(&member->topics, &cursor));)
        free_topic(topic);
    cm_map_free(&member->topics);
}

static void remove_topic(cairn_topic *topic)
{
    cairn_topics *member = topic->member;

    note_send(member, member->registry, (note){NOTE_REMOVE, .name = topic->name});
    cm_map_remove_name(&member->topics, topic->name);
    free_topic(topic);
}

static bool all_have_answered(void *arg)
{
    const cairn_topic *topic = arg;

    for (size_t i = 0; i < topic->audiences.count; i++) {
        if (!audience_has_answered(topic->audiences.at[i]))
            return false;
    }
    return true;
}

static void await_answers(cairn_topic *topic, double timeout)
{
    cm_loop_pause(member_loop(topic->member), all_have_answered, topic,
                  CM_MIN(cm_timeout(timeout, ANSWER_TIME), ANSWER_TIME));
}

static cairn_status enlist(cairn_topic *topic, double timeout)
{
    cairn_topics *member = topic->member;
    uint64_t publishers;

    CM_TRY(cm_map_put_name(&member->topics, topic->name, topic));
    CM_TRY(names_add(&member->topic_tree, topic->name, &topic->item));
    patterns_matching_name(&member->audience_tree, topic->name, attach_audience, topic);
    note_send(member, member->registry, (note){NOTE_ADD, .name = topic->name});
    CM_TRY(registry_count(member, topic->name, timeout, &publishers));
    await_answers(topic, timeout);
    return CAIRN_OK;
}

static cairn_status add_topic(cairn_topics *member, const char *name, double ttl, double timeout,
                              cairn_topic **topic)
{
    size_t size = strlen(name) + 1;
    cm_fault outcome = {0};

    if (cm_map_get_name(&member->topics, name))
        return cm_fail(CAIRN_IN_USE, "this member has the topic \"%s\" already", name);

    cairn_topic *made = malloc(sizeof *made + size);

    if (!made)
        return cm_fail_memory();
    *made = (cairn_topic){.member = member, .ttl = ttl > 0 ? cm_timeout(ttl, 0) : CM_FOREVER};
    memcpy(made->name, name, size);
    cm_fault_keep(&outcome, enlist(made, timeout));
    if (outcome.status == CAIRN_OK)
        *topic = made;
    else
        remove_topic(made);
    return cm_fault_hand_over(&outcome);
}

cairn_status cairn_topic_add(cairn_topics *topics, const char *name, double ttl, double timeout,
                             cairn_topic **topic)
{
    CM_NEED(topics && name && topic);
    *topic = NULL;
    CM_TRY(names_check(name, false));
    if (isnan(ttl) || ttl < 0)
        return cm_fail(CAIRN_INVALID, "a time to live is 0 or more seconds, and not %g", ttl);
    CM_TRY(member_enter_to_wait(topics, __func__));
    return cm_loop_return(member_loop(topics), add_topic(topics, name, ttl, timeout, topic));
}

void cairn_topic_remove(cairn_topic *topic)
{
    cm_loop *loop = topic ? member_loop(topic->member) : NULL;

    if (!loop || cm_loop_enter(loop) != CAIRN_OK)
        return;
    remove_topic(topic);
    cm_loop_unlock(loop);
}

typedef struct awaited {
    const cairn_topic *topic;
    size_t wanted, count;
    cairn_status status;
    audience *full;
} awaited;

static bool has_enough(void *arg)
{
    awaited *wait = arg;

    wait->count = 0;
    for (size_t i = 0; i < wait->topic->audiences.count; i++)
        wait->count += wait->topic->audiences.at[i]->feed_count;
    return wait->count >= wait->wanted;
}

static void describe_lack(void *arg, char *out, size_t size)
{
    const awaited *wait = arg;

    snprintf(out, size, "subscriptions to the topic \"%s\": it has %zu of %zu", wait->topic->name,
             wait->count, wait->wanted);
}

cairn_status cairn_topic_await(cairn_topic *topic, size_t count, double timeout)
{
    awaited wait = {topic, .wanted = count};

    CM_NEED(topic);
    CM_TRY(member_enter_to_wait(topic->member, __func__));

    cairn_status status = node_wait(topic->member->node, has_enough, describe_lack, &wait, timeout);

    if (status == CAIRN_OK)
        await_answers(topic, timeout);
    return cm_loop_return(member_loop(topic->member), status);
}

static bool room_is_decided(void *arg)
{
    awaited *wait = arg;

    wait->status = CAIRN_OK;
    for (size_t i = 0; i < wait->topic->audiences.count && wait->status == CAIRN_OK; i++) {
        wait->full = wait->topic->audiences.at[i];
        wait->status = stone_ready(&wait->full->store->stone);
    }
    return wait->status != CAIRN_TIMED_OUT;
}

static void describe_room(void *arg, char *out, size_t size)
{
    awaited *wait = arg;

    if (room_is_decided(wait))
        snprintf(out, size, "room for an event of the topic \"%s\"", wait->topic->name);
    else
        stone_describe_delay(&wait->full->store->stone, out, size);
}

static cairn_status await_room(cairn_topic *topic, double timeout)
{
    cairn_node *node = topic->member->node;
    awaited wait = {.topic = topic};

    for (size_t i = 0; i < topic->audiences.count; i++) {
        if (topic->audiences.at[i]->store->memory.count)
            store_keep_pace(topic->audiences.at[i]->store,
                            cm_timeout(timeout, node->settings.timeout));
    }
    if (!room_is_decided(&wait))
        CM_TRY(node_wait(node, room_is_decided, describe_room, &wait, timeout));
    return wait.status;
}

/* Once it has begun, it keeps the lock, so all audiences get threads' events in one order. A
 * listener that runs on arrival cannot wait, and so gets no more events until there is room. */
static cairn_status hand_out(cairn_topic *topic, cairn_event *event, cairn_stone *acting)
{
    cairn_topics *member = topic->member;
    posting *post = (posting *)(event->body ? event->body->record : event->record);

    if (topic->lacks_audience)
        return cm_fail(CAIRN_NO_MEMORY, "memory ran out for a subscription to the topic \"%s\"",
                       topic->name);
    post->message.number = topic->published++;
    if (topic->ttl != CM_FOREVER) {
        post->born = cm_now();
        post->expires = cm_after(post->born, topic->ttl);
    }
    event->record = post;
    event->may_unlock = false;
    member->counts.published++;
    member->counts.unheard += topic->audiences.count == 0;
    for (size_t i = 0; i < topic->audiences.count; i++) {
        CM_TRY(audience_take(topic->audiences.at[i], event));
        if (acting)
            stone_check_room(acting, &topic->audiences.at[i]->store->stone, event);
    }
    return CAIRN_OK;
}

static cairn_status publish(cairn_topic *topic, posting *post, size_t bytes, double timeout)
{
    cairn_topics *member = topic->member;
    cairn_stone *acting = stone_acting(member->node);
    cairn_status status = acting ? CAIRN_OK : await_room(topic, timeout);
    cairn_event event, *copy = NULL;

    event_init(&event, member->node, member->posting_type, post, NULL);
    event.may_unlock = true;
    if (status == CAIRN_OK && bytes >= LARGE && topic->audiences.count)
        status = event_retain(&event, &copy);
    if (status == CAIRN_OK)
        status = hand_out(topic, &event, acting);
    event_release(copy);
    event_return(&event);
    if (status != CAIRN_OK || acting)
        return status;
    if (bytes > CM_PRIVATE_LIMIT || member->counts.published % PUBLISHES_PER_VISIT == 0)
        cm_loop_attend(member_loop(member));
    else
        cm_loop_run_tasks(member_loop(member));
    return CAIRN_OK;
}

static cairn_status check_and_publish(cairn_topic *topic, posting *post, cairn_entry *entries,
                                      double timeout)
{
    cairn_message *message = &post->message;
    cm_loop *loop = member_loop(topic->member);
    size_t bytes = 0;

    CM_TRY(map_measure("header", &message->header, entries, &bytes));
    CM_TRY(map_measure("body", &message->body, entries + message->header.count, &bytes));
    CM_TRY(cm_loop_enter(loop));
    return cm_loop_return(loop, publish(topic, post, bytes, timeout));
}

cairn_status cairn_topic_publish(cairn_topic *topic, cairn_map header, cairn_map body,
                                 double timeout)
{
    CM_NEED(topic);

    posting post = {{topic->name, topic->member->id, 0, header, body}, .expires = CM_FOREVER};
    cairn_entry usual[USUAL_ENTRIES], *entries = usual;
    size_t count;

    if (__builtin_add_overflow(header.count, body.count, &count) ||
        (count > USUAL_ENTRIES && !(entries = reallocarray(NULL, count, sizeof *entries))))
        return cm_fail_memory();

    cairn_status status = check_and_publish(topic, &post, entries, timeout);

    if (entries != usual)
        free(entries);
    return status;
}
