/* A member's dealings with the directory: finding it, registering again, and asking. */
#include "stones/bridge.h"
#include "stones/topics/member.h"

#include <stdio.h>
#include <string.h>

#define SHORTEST_PAUSE (2 * CM_MILLISECOND)
#define LONGEST_PAUSE (200 * CM_MILLISECOND)

typedef struct question {
    cm_list link;
    const cairn_topics *member;
    note asked;
    bool answered, lacks_memory;
    uint64_t count;
    CM_ARRAY(cairn_topic_info) rows; /* each has its texts in one allocation */
} question;

static void forget_rows(question *asking)
{
    while (asking->rows.count)
        free((char *)asking->rows.at[--asking->rows.count].name);
}

static void try_later(cairn_topics *member, cairn_status status)
{
    cm_fault_clear(&member->why_no_directory);
    cm_fault_keep(&member->why_no_directory, status);
    member->pause = CM_MIN(2 * member->pause + SHORTEST_PAUSE, LONGEST_PAUSE);
    cm_timer_start(member_loop(member), &member->retry, cm_now() + member->pause);
}

static cairn_status join(cairn_topics *member)
{
    const cm_manager *manager = &member->node->manager;
    char contact[CM_CONTACT_MAX], who[128];

    CM_TRY(seat_find(member, contact));
    CM_TRY(note_bridge_create(member->registry_desk, contact, DIRECTORY_STONE, &member->registry));
    note_send(member, member->registry,
              (note){NOTE_JOIN, member->has_joined, .name = member_who(member, who),
                     .contact = manager->contact});
    subscriptions_register(member);
    topics_register(member);
    cm_list_each (at, &member->questions) {
        question *asking = CM_OWNER(at, question, link);

        forget_rows(asking);
        note_send(member, member->registry, asking->asked);
    }
    return CAIRN_OK;
}

static void seek(cm_task *task)
{
    cairn_topics *member = CM_OWNER(task, cairn_topics, seek);
    cairn_status status = join(member);

    if (status != CAIRN_OK)
        try_later(member, status);
}

static void on_retry(cm_timer *timer)
{
    cairn_topics *member = CM_OWNER(timer, cairn_topics, retry);

    cm_loop_defer(member_loop(member), &member->seek);
}

static void on_hangup(cairn_stone *bridge, cairn_status status, const char *why, void *arg)
{
    cairn_topics *member = arg;

    if (bridge != member->registry)
        return;
    /* A holder that has merely hung up may live. One that then cannot be reached does not. */
    snprintf(member->failed, sizeof member->failed, "%s",
             bridge_transport(bridge) && status != CAIRN_NOT_FOUND ? "" : member->dialled);
    stone_destroy(bridge);
    member->registry = NULL;
    try_later(member, cm_fail(CAIRN_PEER_LOST, "%s", why));
}

static void add_row(question *asking, const note *row)
{
    char *name = malloc(strlen(row->name) + strlen(row->contact) + 2);

    if (!name || CM_RESERVE(&asking->rows, 1) != CAIRN_OK) {
        asking->lacks_memory = true;
        free(name);
        return;
    }

    char *publisher = stpcpy(name, row->name) + 1;

    memcpy(publisher, row->contact, strlen(row->contact) + 1);
    asking->rows.at[asking->rows.count++] = (cairn_topic_info){name, publisher, row->count};
}

static void on_note(cairn_event *event, void *arg)
{
    cairn_topics *member = arg;
    note said = note_of(member, event);

    if (event->origin != member->registry)
        return;
    member->pause = 0;
    member->has_joined = true;
    if (said.kind == NOTE_INTRODUCE)
        audiences_introduce(member, &said);
    cm_list_each (at, &member->questions) {
        question *asking = CM_OWNER(at, question, link);

        if (asking->asked.number == said.number && said.kind == NOTE_ROW)
            add_row(asking, &said);
        if (asking->asked.number == said.number && said.kind == NOTE_ANSWER) {
            asking->count = said.count;
            asking->answered = true;
            cm_list_remove(at);
        }
    }
}

cairn_status registry_open(cairn_topics *member)
{
    member->seek.run = seek;
    member->retry.fire = on_retry;
    CM_TRY(
        note_desk_create(member->node, NULL, on_note, on_hangup, member, &member->registry_desk));

    cairn_status status = join(member);

    if (status != CAIRN_NOT_FOUND && status != CAIRN_IN_USE)
        return status;
    try_later(member, status);
    return CAIRN_OK;
}

void registry_close(cairn_topics *member)
{
    cm_timer_stop(&member->retry);
    cm_task_cancel(&member->seek);
    stone_destroy(member->registry);
    member->registry = NULL;
    seat_give_up(member);
    cm_fault_clear(&member->why_no_directory);
}

static bool is_answered(void *asking)
{
    return ((const question *)asking)->answered;
}

static void describe(void *arg, char *out, size_t size)
{
    const cairn_topics *member = ((const question *)arg)->member;

    if (bridge_stream(member->registry))
        snprintf(out, size, "%s, which holds the directory of the topics \"%s\", to answer",
                 member->holder, member->name);
    else
        snprintf(out, size, "a directory of the topics \"%s\": %s", member->name,
                 member->why_no_directory.text ? member->why_no_directory.text : "it has gone");
}

static cairn_status ask(cairn_topics *member, note_kind kind, const char *pattern, double timeout,
                        question *asking)
{
    *asking = (question){.member = member,
                         .asked = {kind, .number = ++member->questions_asked, .name = pattern}};
    cm_list_append(&member->questions, &asking->link);
    note_send(member, member->registry, asking->asked);

    cairn_status status = node_wait(member->node, is_answered, describe, asking, timeout);

    cm_list_remove(&asking->link);
    return status == CAIRN_OK && asking->lacks_memory ? cm_fail_memory() : status;
}

cairn_status registry_count(cairn_topics *member, const char *pattern, double timeout,
                            uint64_t *count)
{
    question asking;
    cairn_status status = ask(member, NOTE_COUNT, pattern, timeout, &asking);

    forget_rows(&asking);
    free(asking.rows.at);
    *count = asking.count;
    return status;
}

static int by_name(const void *one, const void *other)
{
    const cairn_topic_info *a = one, *b = other;
    int order = strcmp(a->name, b->name);

    return order ? order : strcmp(a->publisher, b->publisher);
}

cairn_status cairn_topics_list(cairn_topics *topics, const char *pattern,
                               cairn_topic_visitor *visit, void *arg, double timeout)
{
    question asking;

    CM_NEED(topics && pattern && visit);
    CM_TRY(names_check(pattern, true));
    CM_TRY(member_enter_to_wait(topics, __func__));

    cairn_status status =
        cm_loop_return(member_loop(topics), ask(topics, NOTE_LIST, pattern, timeout, &asking));

    if (asking.rows.count > 1)
        qsort(asking.rows.at, asking.rows.count, sizeof *asking.rows.at, by_name);
    for (size_t i = 0; status == CAIRN_OK && i < asking.rows.count; i++)
        visit(&asking.rows.at[i], arg);
    forget_rows(&asking);
    free(asking.rows.at);
    return status;
}
