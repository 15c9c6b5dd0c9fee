/* The directory: what each member has registered, for as long as its bridge lasts. */
#include "cm/base/log.h"
#include "stones/topics/member.h"

#include <string.h>

/* Several times the longest that a member pauses between two looks for a directory. */
#define GRACE CM_SECOND

typedef struct peer {
    cm_list link;
    cairn_stone *bridge;
    char *contact, *who;
    cm_map topics; /* by name */
    cm_list subscriptions;
    uint64_t search; /* the last that met it */
} peer;

/* A topic of one member, or a subscription. */
typedef struct listing {
    name_item item;
    peer *owner;
    cm_list in_owner;
    uint64_t id;
    bool pulls;
    const char *filter;
    char name[];
} listing;

struct directory {
    cairn_topics *holder;
    cairn_stone *desk;
    cm_list peers;
    name_tree topics, patterns;
    cm_map subscriptions; /* by id */
    uint64_t searches;
    cm_timer grace;
    cm_queue deferred; /* events with questions, until that has fired */
};

typedef struct search {
    directory *self;
    const listing *subscription;
    peer *member;
    uint64_t number, count;
} search;

static listing *listing_of(name_item *item)
{
    return CM_OWNER(item, listing, item);
}

static void introduce(const directory *self, const listing *subscription, const peer *to)
{
    note_send(self->holder, to->bridge,
              (note){NOTE_INTRODUCE, subscription->pulls, subscription->id,
                     .name = subscription->name, .filter = subscription->filter,
                     .contact = subscription->owner->contact});
}

static void meet_subscription(name_item *item, void *arg)
{
    search *all = arg;

    all->count++;
    if (all->member)
        introduce(all->self, listing_of(item), all->member);
}

static void meet_publisher(name_item *item, void *arg)
{
    search *all = arg;
    peer *owner = listing_of(item)->owner;

    if (owner->search == all->self->searches)
        return;
    owner->search = all->self->searches;
    all->count++;
    if (all->subscription)
        introduce(all->self, all->subscription, owner);
}

/* Counts the members that have a topic for a pattern, and introduces `subscription` unless NULL. */
static uint64_t find_publishers(directory *self, const char *pattern, const listing *subscription)
{
    search all = {self, .subscription = subscription};

    self->searches++;
    names_matching_pattern(&self->topics, pattern, meet_publisher, &all);
    return all.count;
}

static void drop_listing(listing *old)
{
    if (old)
        names_remove(&old->item);
    free(old);
}

static cairn_status make_listing(name_tree *tree, peer *owner, const note *said, listing **made)
{
    listing *new = malloc(sizeof *new + strlen(said->name) + strlen(said->filter) + 2);

    if (!new)
        return cm_fail_memory();
    *new = (listing){.owner = owner, .id = said->id, .pulls = said->flag};

    char *filter = stpcpy(new->name, said->name) + 1;

    new->filter = memcpy(filter, said->filter, strlen(said->filter) + 1);
    if (names_add(tree, new->name, &new->item) != CAIRN_OK) {
        free(new);
        return CAIRN_NO_MEMORY;
    }
    *made = new;
    return CAIRN_OK;
}

static cairn_status add_topic(directory *self, peer *from, const note *said)
{
    listing *topic;

    CM_TRY(names_check(said->name, false));
    if (cm_map_get_name(&from->topics, said->name))
        return CAIRN_OK;
    CM_TRY(make_listing(&self->topics, from, said, &topic));
    if (cm_map_put_name(&from->topics, topic->name, topic) != CAIRN_OK) {
        drop_listing(topic);
        return CAIRN_NO_MEMORY;
    }
    patterns_matching_name(&self->patterns, topic->name, meet_subscription,
                           &(search){self, .member = from});
    return CAIRN_OK;
}

static void drop_subscription(directory *self, uint64_t id)
{
    listing *old = cm_map_remove(&self->subscriptions, id);

    if (old)
        cm_list_remove(&old->in_owner);
    drop_listing(old);
}

/* A member may come back before its old bridge is known to have ended. */
static cairn_status add_subscription(directory *self, peer *from, const note *said)
{
    listing *subscription;

    CM_TRY(names_check(said->name, true));
    drop_subscription(self, said->id);
    CM_TRY(make_listing(&self->patterns, from, said, &subscription));
    if (cm_map_put(&self->subscriptions, said->id, subscription) != CAIRN_OK) {
        drop_listing(subscription);
        return CAIRN_NO_MEMORY;
    }
    cm_list_append(&from->subscriptions, &subscription->in_owner);
    find_publishers(self, subscription->name, subscription);
    return CAIRN_OK;
}

static void send_row(name_item *item, void *arg)
{
    const search *all = arg;
    const listing *topic = listing_of(item);
    search matches = {.self = all->self};

    patterns_matching_name(&all->self->patterns, topic->name, meet_subscription, &matches);
    note_send(all->self->holder, all->member->bridge,
              (note){NOTE_ROW, .number = all->number, .count = matches.count, .name = topic->name,
                     .contact = topic->owner->who});
}

static void answer(directory *self, const cairn_event *event)
{
    note asked = note_of(self->holder, event);
    peer *from = event->origin->context;

    if (!from)
        return;
    if (asked.kind == NOTE_LIST)
        names_matching_pattern(&self->topics, asked.name, send_row,
                               &(search){self, .member = from, .number = asked.number});
    note_send(self->holder, from->bridge,
              (note){NOTE_ANSWER, .number = asked.number,
                     .count = find_publishers(self, asked.name, NULL)});
}

static void end_grace(cm_timer *timer)
{
    directory *self = CM_OWNER(timer, directory, grace);

    for (cairn_event *event; (event = cm_queue_pop(&self->deferred)); event_release(event))
        answer(self, event);
}

static cairn_status take_question(directory *self, cairn_event *event, const char *pattern)
{
    cairn_event *owned;

    CM_TRY(names_check(pattern, true));
    if (!cm_listed(&self->grace.link)) {
        answer(self, event);
        return CAIRN_OK;
    }
    CM_TRY(event_retain(event, &owned));
    if (cm_queue_push(&self->deferred, owned) == CAIRN_OK)
        return CAIRN_OK;
    event_release(owned);
    return CAIRN_NO_MEMORY;
}

static void drop_peer(directory *self, peer *old)
{
    size_t cursor = 0;

    if (!old)
        return;
    for (listing *topic; (topic = cm_map_next(&old->topics, &cursor));)
        drop_listing(topic);
    cm_map_free(&old->topics);
    while (!cm_list_empty(&old->subscriptions))
        drop_subscription(self, CM_OWNER(old->subscriptions.next, listing, in_owner)->id);
    cm_list_remove(&old->link);
    old->bridge->context = NULL;
    free(old->contact);
    free(old->who);
    free(old);
}

static cairn_status add_peer(directory *self, cairn_stone *bridge, const note *said)
{
    peer *new = bridge->context = malloc(sizeof *new);

    if (!new)
        return cm_fail_memory();
    *new = (peer){.bridge = bridge, .contact = strdup(said->contact), .who = strdup(said->name)};
    if (said->flag && !cm_listed(&self->grace.link))
        cm_say("%s has been out of touch with the topics \"%s\"; topics and subscriptions that "
               "were made meanwhile meet it only now",
               said->name, self->holder->name);
    cm_list_init(&new->subscriptions);
    cm_list_append(&self->peers, &new->link);
    return new->contact &&new->who ? CAIRN_OK : cm_fail_memory();
}

static cairn_status hear(directory *self, cairn_event *event, const note *said)
{
    peer *from = event->origin->context;
    const listing *known = cm_map_get(&self->subscriptions, said->id);

    if (!from)
        return said->kind == NOTE_JOIN ? add_peer(self, event->origin, said) : CAIRN_CORRUPT;
    switch (said->kind) {
    case NOTE_ADD:
        return add_topic(self, from, said);
    case NOTE_REMOVE:
        drop_listing(cm_map_remove_name(&from->topics, said->name));
        return CAIRN_OK;
    case NOTE_SUBSCRIBE:
        return add_subscription(self, from, said);
    case NOTE_UNSUBSCRIBE:
        drop_subscription(self, said->id);
        return CAIRN_OK;
    case NOTE_RECHECK:
        if (known)
            introduce(self, known, from);
        return CAIRN_OK;
    case NOTE_COUNT:
    case NOTE_LIST:
        return take_question(self, event, said->name);
    default:
        return CAIRN_CORRUPT;
    }
}

/* A member that is hung up on comes again, with all that it has. */
static void on_note(cairn_event *event, void *arg)
{
    directory *self = arg;
    note said = note_of(self->holder, event);

    if (event->origin && !event->origin->destroyed && hear(self, event, &said) != CAIRN_OK) {
        drop_peer(self, event->origin->context);
        stone_destroy(event->origin);
    }
}

static void on_hangup(cairn_stone *bridge, cairn_status status, const char *why, void *arg)
{
    (void)status, (void)why;
    drop_peer(arg, bridge->context);
}

cairn_status directory_create(cairn_topics *holder, bool has_predecessor, directory **made)
{
    directory *self = malloc(sizeof *self);

    if (!self)
        return cm_fail_memory();
    *self = (directory){holder, .grace.fire = end_grace};
    cm_list_init(&self->peers);

    cairn_status status =
        note_desk_create(holder->node, DIRECTORY_STONE, on_note, on_hangup, self, &self->desk);

    if (status != CAIRN_OK) {
        free(self);
        return status;
    }
    if (has_predecessor)
        cm_timer_start(member_loop(holder), &self->grace, cm_now() + GRACE);
    *made = self;
    return CAIRN_OK;
}

bool directory_destroy(directory *self)
{
    bool has_others = cm_listed(&self->grace.link);

    cm_list_each (at, &self->peers) {
        peer *old = CM_OWNER(at, peer, link);

        has_others |= strcmp(old->contact, self->holder->node->manager.contact) != 0;
        drop_peer(self, old);
    }
    while (self->deferred.count)
        event_release(cm_queue_pop(&self->deferred));
    cm_queue_free(&self->deferred);
    cm_map_free(&self->subscriptions);
    cm_timer_stop(&self->grace);
    stone_destroy(self->desk);
    free(self);
    return has_others;
}
