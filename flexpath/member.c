/* A member's coordinator stone, and what travels in either side's tree. */
#include "flexpath/member.h"

#include "flexpath/tree.h"

#include <stdio.h>
#include <sys/epoll.h>

cairn_status fp_send(cairn_stone *bridge, const cairn_type *type, const void *record,
                     const cm_slice *attachments, size_t count)
{
    if (!bridge || !bridge_stream(bridge))
        return CAIRN_OK;

    cairn_status status = stone_send(bridge, type, record, attachments, count);

    return status == CAIRN_PEER_LOST ? CAIRN_OK : status;
}

cairn_status fp_send_down(fp_member *member, const cairn_type *type, const void *record)
{
    for (int i = 0; i < member->child_count; i++)
        CM_TRY(fp_send(member->children[i].bridge, type, record, NULL, 0));
    return CAIRN_OK;
}

int fp_child_at(const fp_member *member, const cairn_stone *bridge)
{
    for (int i = 0; i < member->child_count; i++) {
        if (member->children[i].bridge == bridge)
            return i;
    }
    return FP_NO_CHILD;
}

cairn_status fp_raise(const fp_signal *signal)
{
    cairn_status status = signal->status <= CAIRN_EVICTED ? signal->status : CAIRN_CORRUPT;

    if (status != CAIRN_OK)
        cm_set_error("%s", signal->text ? signal->text : cairn_status_text(status));
    return status;
}

static void break_for(fp_member *member, cairn_status status, int rank)
{
    if (member->fault.status != CAIRN_OK)
        return;
    cm_fault_keep(&member->fault, status);
    member->lost_rank = rank;

    fp_signal news = {
        .kind = FP_BROKEN, .status = status, .rank = rank, .text = member->fault.text};

    (void)fp_signal_to(member->parent, news);
    (void)fp_signal_down(member, news);
    member->role->broken(member);
}

void fp_member_fail(fp_member *member, cairn_status status)
{
    break_for(member, status, member->rank);
}

void fp_member_break(fp_member *member, cairn_status status)
{
    if (status == CAIRN_OK)
        return;
    cm_set_error("%s rank %d of channel \"%s\" has failed: %s", member->role->name, member->rank,
                 member->name, cairn_last_error());
    fp_member_fail(member, status);
}

static cairn_status on_signal(fp_member *member, const fp_signal *signal, cairn_stone *from)
{
    if (signal->kind == FP_HELLO)
        return fp_member_on_hello(member, signal, from);
    if (signal->kind == FP_BROKEN && fp_raise(signal) != CAIRN_OK &&
        (from == member->parent || fp_child_at(member, from) != FP_NO_CHILD))
        break_for(member, fp_raise(signal), (int)signal->rank);
    else
        return member->role->signal(member, signal, from);
    return CAIRN_OK;
}

void fp_member_on_event(cairn_event *event, void *arg)
{
    fp_member *member = arg;

    if (event->origin->destroyed)
        return;
    fp_member_break(member, event->type->id == fp_types.signal->id
                                ? on_signal(member, event->record, event->origin)
                                : member->role->event(member, event));
}

void fp_member_on_hangup(cairn_stone *bridge, cairn_status status, const char *why, void *arg)
{
    fp_member *member = arg;
    int child = fp_child_at(member, bridge);
    int rank = child == FP_NO_CHILD ? member->parent_rank : member->children[child].rank;

    if (bridge->destroyed)
        return;
    if (bridge != member->parent && child == FP_NO_CHILD) {
        member->role->hangup(member, bridge, cm_fail(status, "%s", why));
    } else if (child == FP_NO_CHILD ? !member->parent_may_leave
                                    : !member->children[child].may_leave) {
        bool lost = status == CAIRN_PEER_LOST || status == CAIRN_END;

        cm_set_error("%s rank %d of channel \"%s\" %s (%s)", member->role->name, rank, member->name,
                     lost ? "has died" : "cannot be reached", why);
        break_for(member, lost ? CAIRN_PEER_LOST : status, rank);
    }
}

static cairn_status dial(fp_member *member, const char *contact, const char *target,
                         cairn_stone **bridge)
{
    CM_TRY(bridge_create(member->node, contact, target, bridge));
    stone_hold(*bridge);

    cairn_status status = stone_link(*bridge, member->coordinator);

    if (status != CAIRN_OK)
        fp_drop(bridge);
    return status;
}

cairn_status fp_member_dial(fp_member *member, const char *contact, const char *stone, int rank,
                            cairn_stone **bridge)
{
    char target[64];

    return dial(member, contact, fp_stone_name(stone, rank, target), bridge);
}

cairn_status fp_member_dial_gateway(fp_member *member, const char *purpose, const char *ticket,
                                    cairn_stone **bridge)
{
    char target[CM_MAX_TARGET];

    snprintf(target, sizeof target, "%s\n%s %.16s", member->path, purpose, ticket);
    return dial(member, member->gateway, target, bridge);
}

cairn_status fp_member_aim(fp_member *member, const char *gateway, const char *name)
{
    free(member->path);
    member->path = strdup(name);
    member->gateway = strdup(gateway);
    return member->path && member->gateway ? CAIRN_OK : cm_fail_memory();
}

void fp_drop(cairn_stone **stone)
{
    cairn_stone *dropped = *stone;

    *stone = NULL;
    stone_destroy(dropped);
    stone_release(dropped);
}

static void interrupt(cm_watch *bell, uint32_t events)
{
    fp_member *member = CM_OWNER(bell, fp_member, bell);

    (void)events;
    member->interrupted = true;
    (void)cm_loop_watch(fp_loop(member), bell, 0);
}

cairn_status fp_member_heed(fp_member *member, int bell)
{
    cm_loop_lock(fp_loop(member));
    (void)cm_loop_watch(fp_loop(member), &member->bell, 0);
    member->bell = (cm_watch){.ready = interrupt, .fd = bell};
    member->interrupted = false;
    return cm_loop_return(fp_loop(member),
                          cm_loop_watch(fp_loop(member), &member->bell, bell < 0 ? 0 : EPOLLIN));
}

typedef struct member_wait {
    const fp_member *member;
    bool (*done)(void *arg);
    void (*describe)(void *arg, char *out, size_t size);
    void *arg;
} member_wait;

static bool is_over(void *arg)
{
    const member_wait *wait = arg;

    return wait->done(wait->arg) || wait->member->interrupted;
}

static void describe_inner(void *arg, char *out, size_t size)
{
    const member_wait *wait = arg;

    wait->describe(wait->arg, out, size);
}

cairn_status fp_member_wait(fp_member *member, bool (*done)(void *arg),
                            void (*describe)(void *arg, char *out, size_t size), void *arg,
                            double timeout)
{
    member_wait inner = {member, done, describe, arg};
    cm_wait wait = {.done = is_over,
                    .describe = describe_inner,
                    .arg = &inner,
                    .timeout = cm_timeout(timeout, member->settings.timeout),
                    .patience = member->settings.patience,
                    .unhurried = true,
                    .interruptible = true};

    CM_TRY(cm_loop_wait(fp_loop(member), &wait));
    if (member->interrupted && !done(arg))
        return cm_fail(CAIRN_END, "it was closed while it waited for channel \"%s\"", member->name);
    return CAIRN_OK;
}

void fp_member_close(fp_member *member)
{
    if (member->node) {
        fp_drop(&member->parent);
        for (int i = 0; i < member->child_count; i++)
            fp_drop(&member->children[i].bridge);
        stone_destroy(member->coordinator);
        cm_loop_unlock(fp_loop(member));
        fp_node_release(member->node);
    }
    cm_fault_clear(&member->fault);
    free(member->contacts.at);
    free(member->name);
    free(member->path);
    free(member->gateway);
}
