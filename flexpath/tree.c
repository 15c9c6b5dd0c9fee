/* Opening a side: the only use of the program's group, and the growing of its tree.
 *
 * The root gathers every rank's contact. Each rank is then called by its parent, with the contacts
 * of only the ranks that it leads, and answers once those have. */
#include "flexpath/tree.h"

#include "cm/base/path.h"
#include "flexpath/gateway/url.h"

#include <inttypes.h>

static bool is_alone(const cairn_group *group)
{
    return !group || group->size == 1;
}

cairn_status fp_broadcast(const cairn_group *group, void *data, size_t size)
{
    if (!is_alone(group) && group->broadcast(group->context, data, size) != 0)
        return cm_fail(CAIRN_SYSTEM, "the group's broadcast failed");
    return CAIRN_OK;
}

/* `*all` is NULL except on the root, and must be freed whatever the status. */
static cairn_status gather(const cairn_group *group, const void *mine, size_t size, void **all)
{
    bool is_root = is_alone(group) || group->rank == 0;

    *all = is_root ? calloc(group ? (size_t)group->size : 1, size) : NULL;
    if (is_root && !*all)
        return cm_fail_memory();
    if (is_alone(group))
        memcpy(*all, mine, size);
    else if (group->gather(group->context, mine, size, *all) != 0)
        return cm_fail(CAIRN_SYSTEM, "the group's gather failed");
    return CAIRN_OK;
}

/* Replaces each rank's `own` by the first that does not start with a 0 byte, if there is one. */
static cairn_status share_first(const cairn_group *group, char *own, size_t size)
{
    void *gathered;
    cairn_status status = gather(group, own, size, &gathered);
    const char *all = gathered;

    for (int rank = 0; all && status == CAIRN_OK && rank < group->size && !own[0]; rank++)
        memcpy(own, all + (size_t)rank * size, size);
    free(gathered);
    CM_TRY(status);
    return fp_broadcast(group, own, size);
}

/* Sentences are gathered only once some rank is known to have one. */
cairn_status fp_agree(const cairn_group *group, cairn_status status)
{
    char failed = (char)status, report[1 + CM_ERROR_MAX] = {failed};

    if (is_alone(group))
        return status;
    snprintf(report + 1, CM_ERROR_MAX, "%s", status == CAIRN_OK ? "" : cairn_last_error());
    CM_TRY(share_first(group, &failed, sizeof failed));
    if (!failed)
        return CAIRN_OK;
    CM_TRY(share_first(group, report, sizeof report));
    return cm_fail(report[0], "%s", report + 1);
}

static cairn_status list_contacts(fp_member *member, const char (*contacts)[CM_CONTACT_MAX])
{
    for (int rank = 0; rank < member->size; rank++) {
        CM_TRY(fp_append(&member->contacts, contacts[rank], strlen(contacts[rank])));
        CM_TRY(fp_append(&member->contacts, "\n", 1));
    }
    return fp_append(&member->contacts, "", 1);
}

static cairn_status gather_contacts(fp_member *member, const cairn_group *group)
{
    void *all;
    cairn_status status = gather(group, member->node->manager.contact, CM_CONTACT_MAX, &all);

    if (status == CAIRN_OK && all)
        status = list_contacts(member, all);
    free(all);
    return status;
}

/* Walks down from the root to this rank, splitting ranges as every rank does. */
static void find_place(fp_member *member)
{
    int leader = 0, end = member->size;

    for (;;) {
        int share = (end - leader - 1 + FP_FANOUT - 1) / FP_FANOUT;

        if (leader == member->rank) {
            for (int rank = leader + 1; rank < end; rank += share)
                member->children[member->child_count++].rank = rank;
            return;
        }
        member->parent_rank = leader;
        leader += 1 + (member->rank - leader - 1) / share * share;
        end = CM_MIN(leader + share, end);
    }
}

static cairn_status check_name(const char *name)
{
    const char *base = name ? strrchr(name, '/') : NULL;

    base = base ? base + 1 : name;
    if (!name || !base[0] || strcmp(base, ".") == 0 || strcmp(base, "..") == 0)
        return cm_fail(CAIRN_INVALID, "a channel's name is a path like a file's, not \"%s\"",
                       name ? name : "NULL");
    /* The names of its files add up to this much, and must fit a directory. */
    if (strlen(base) > NAME_MAX - 55)
        return cm_fail(CAIRN_LIMIT, "the last part of a channel's name takes at most %d bytes",
                       NAME_MAX - 55);
    return CAIRN_OK;
}

static cairn_status locate(fp_member *member, const char *name)
{
    char gateway[CM_CONTACT_MAX], served[FP_MAX_SERVED];

    if (!name || !fp_is_url(name)) {
        CM_TRY(check_name(name));
        return cm_path_absolute(name, &member->path);
    }
    if (!member->role->may_be_remote)
        return cm_fail(CAIRN_INVALID,
                       "\"%s\" is a remote channel, which can only be subscribed to; publish a "
                       "path, and serve that with \"cairn gateway\"",
                       name);
    CM_TRY(fp_url_read(name, &member->settings, gateway, served));
    return fp_member_aim(member, gateway, served);
}

static cairn_status prepare(fp_member *member, const char *name, const char *settings, bool listen)
{
    const char *contact;
    uint64_t id;

    CM_TRY(fp_types_init());
    CM_TRY(cm_settings_read(settings, &member->settings));
    CM_TRY(locate(member, name));
    member->name = strdup(name);
    if (!member->name)
        return cm_fail_memory();
    CM_TRY(cm_random(&id, sizeof id));
    snprintf(member->stone, sizeof member->stone, "%.3s-%016" PRIx64, member->role->name, id);

    if (member->settings.error_bound[0] && member->settings.node.reduce == CM_REDUCE_FAR)
        member->settings.node.reduce = CM_REDUCE_AUTO;

    /* One port cannot serve every rank on a host. */
    if (member->rank > 0)
        member->settings.node.port = 0;
    CM_TRY(fp_node_acquire(&member->settings, &member->node));
    return listen ? cairn_node_contact(member->node, &contact) : CAIRN_OK;
}

static cairn_status start_coordinator(fp_member *member, cairn_status (*start)(fp_member *member))
{
    char name[64];

    CM_TRY(terminal_create(member->node, fp_stone_name(member->stone, member->rank, name), NULL,
                           fp_member_on_event, member, &member->coordinator));
    member->coordinator->trusted = true;
    member->coordinator->on_hangup = fp_member_on_hangup;
    member->coordinator->hangup_arg = member;
    return start ? start(member) : CAIRN_OK;
}

/* The end of the first `count` lines, or NULL if there are fewer. */
static const char *skip_lines(const char *lines, int count)
{
    for (; lines && count > 0; count--) {
        lines = strchr(lines, '\n');
        lines = lines ? lines + 1 : NULL;
    }
    return lines;
}

static cairn_status call_child(fp_member *member, fp_child *child, const char *lines, size_t size)
{
    char *own = strndup(lines, size);
    cairn_status status =
        own ? fp_member_dial(member, own, member->stone, child->rank, &child->bridge)
            : cm_fail_memory();

    if (status == CAIRN_OK)
        status = fp_signal_to(child->bridge,
                              (fp_signal){.kind = FP_HELLO, .rank = child->rank, .text = own});
    free(own);
    return status;
}

static int silent_child(const fp_member *member)
{
    for (int i = 0; i < member->child_count; i++) {
        if (!member->children[i].answered)
            return member->children[i].rank;
    }
    return FP_NO_CHILD;
}

static cairn_status answer_if_grown(fp_member *member)
{
    if (silent_child(member) != FP_NO_CHILD)
        return CAIRN_OK;
    return fp_signal_to(member->parent, (fp_signal){.kind = FP_HELLO, .rank = member->rank});
}

/* `lines` has the contacts of this rank and of those that it leads. */
static cairn_status call_children(fp_member *member, const char *lines)
{
    fp_child *end = member->children + member->child_count;

    lines = skip_lines(lines, 1);
    for (fp_child *child = member->children; child < end; child++) {
        const char *rest = child + 1 < end ? skip_lines(lines, child[1].rank - child->rank) : NULL;

        if (!lines)
            return cm_fail(CAIRN_CORRUPT, "it was given too few contacts");
        CM_TRY(call_child(member, child, lines, rest ? (size_t)(rest - lines) : strlen(lines)));
        lines = rest;
    }
    return answer_if_grown(member);
}

cairn_status fp_member_on_hello(fp_member *member, const fp_signal *hello, cairn_stone *from)
{
    int child = fp_child_at(member, from);

    if (child != FP_NO_CHILD) {
        member->children[child].answered = true;
        return answer_if_grown(member);
    }
    if (member->rank == 0 || member->parent || hello->rank != member->rank)
        return CAIRN_OK;
    member->parent = stone_hold(from);
    return call_children(member, hello->text);
}

static bool has_grown(void *arg)
{
    const fp_member *member = arg;

    return member->fault.status != CAIRN_OK || silent_child(member) == FP_NO_CHILD;
}

static void describe_growth(void *arg, char *out, size_t size)
{
    const fp_member *member = arg;

    snprintf(out, size, "%s rank %d of channel \"%s\", or a rank that it leads, to answer",
             member->role->name, silent_child(member), member->name);
}

/* Only the root waits. The others grow their branches on their progress threads. */
static cairn_status grow(fp_member *member)
{
    CM_TRY(call_children(member, member->contacts.at));
    CM_TRY(fp_member_wait(member, has_grown, describe_growth, member, CAIRN_WAIT));
    return cm_fault_raise(&member->fault);
}

cairn_status fp_member_open(fp_member *member, const fp_role *role, const char *name,
                            const cairn_group *group, const char *settings, bool listen,
                            cairn_status (*start)(fp_member *member))
{
    if (group && group->size < 1)
        return cm_fail(CAIRN_INVALID,
                       "the group has no ranks; an MPI program needs a communicator, "
                       "between MPI_Init and MPI_Finalize");
    if (group && (group->size > FP_MAX_RANKS || group->rank < 0 || group->rank >= group->size ||
                  (group->size > 1 && (!group->gather || !group->broadcast))))
        return cm_fail(CAIRN_INVALID, "the group needs a rank below its size, and both functions");
    member->role = role;
    member->rank = group ? group->rank : 0;
    member->size = group ? group->size : 1;
    find_place(member);
    CM_TRY(fp_agree(group, prepare(member, name, settings, listen || member->rank > 0)));
    CM_TRY(fp_broadcast(group, member->stone, sizeof member->stone));

    cairn_status status = gather_contacts(member, group);

    if (status == CAIRN_OK) {
        cm_loop_lock(fp_loop(member));
        status = cm_loop_return(fp_loop(member), start_coordinator(member, start));
    }
    CM_TRY(fp_agree(group, status));
    if (member->rank == 0) {
        cm_loop_lock(fp_loop(member));
        status = cm_loop_return(fp_loop(member), grow(member));
    }
    return fp_agree(group, status);
}
