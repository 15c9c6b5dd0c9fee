/* Opening a side: the only use of the program's group, and the growing of its tree. */
#include "flexpath/tree.h"

#include "cm/base/path.h"

#include <inttypes.h>

typedef struct report {
    uint32_t status;
    char text[CM_ERROR_MAX]; /* why it failed; or, when contacts are gathered, its contact */
} report;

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

/* Finds the first failure among the reports, and otherwise makes lines of their texts. */
static void digest(report *all, int size, fp_bytes *lines, report *outcome)
{
    for (int rank = 0; rank < size && outcome->status == CAIRN_OK; rank++) {
        if (all[rank].status != CAIRN_OK)
            *outcome = all[rank];
        else if (lines && (fp_append(lines, all[rank].text, strlen(all[rank].text)) != CAIRN_OK ||
                           fp_append(lines, "\n", 1) != CAIRN_OK))
            *outcome = (report){CAIRN_NO_MEMORY, "out of memory"};
    }
    if (lines && outcome->status == CAIRN_OK && fp_append(lines, "", 1) != CAIRN_OK)
        *outcome = (report){CAIRN_NO_MEMORY, "out of memory"};
}

/* Agrees on a status. On success the root's `lines`, unless NULL, has every rank's `text`. */
static cairn_status confer(const cairn_group *group, cairn_status status, const char *text,
                           fp_bytes *lines)
{
    report mine = {status, ""}, outcome = {CAIRN_OK, ""};

    snprintf(mine.text, sizeof mine.text, "%s", status == CAIRN_OK ? text : cairn_last_error());
    if (is_alone(group)) {
        digest(&mine, 1, lines, &outcome);
    } else {
        report *all = group->rank == 0 ? calloc((size_t)group->size, sizeof *all) : NULL;

        if (group->rank == 0 && !all)
            return cm_fail_memory();
        if (group->gather(group->context, &mine, sizeof mine, all) != 0)
            outcome = (report){CAIRN_SYSTEM, "the group's gather failed"};
        if (all)
            digest(all, group->size, lines, &outcome);
        free(all);
        CM_TRY(fp_broadcast(group, &outcome, sizeof outcome));
    }
    return outcome.status == CAIRN_OK ? CAIRN_OK : cm_fail(outcome.status, "%s", outcome.text);
}

cairn_status fp_agree(const cairn_group *group, cairn_status status)
{
    return confer(group, status, "", NULL);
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
    if (strncmp(name, "cairn://", strlen("cairn://")) == 0)
        return cm_fail(CAIRN_UNSUPPORTED,
                       "\"%s\" is a remote channel, which this release cannot open", name);
    /* The names of its files add up to this much, and must fit a directory. */
    if (strlen(base) > NAME_MAX - 55)
        return cm_fail(CAIRN_LIMIT, "the last part of a channel's name takes at most %d bytes",
                       NAME_MAX - 55);
    return CAIRN_OK;
}

static cairn_status prepare(fp_member *member, const char *name, const char *settings, bool listen)
{
    const char *contact;
    uint64_t id;

    CM_TRY(check_name(name));
    CM_TRY(fp_types_init());
    CM_TRY(cm_settings_read(settings, &member->settings));
    CM_TRY(cm_path_absolute(name, &member->path));
    member->name = strdup(name);
    if (!member->name)
        return cm_fail_memory();
    CM_TRY(cm_random(&id, sizeof id));
    snprintf(member->stone, sizeof member->stone, "%.3s-%016" PRIx64, member->role->name, id);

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

static bool parent_knows_us(void *arg)
{
    fp_member *member = arg;

    return member->fault.status != CAIRN_OK ||
           (bridge_stream(member->parent) && stone_settle(member->parent));
}

static void describe_parent(void *arg, char *out, size_t size)
{
    const fp_member *member = arg;

    snprintf(out, size, "%s rank %d of channel \"%s\" to answer rank %d", member->role->name,
             member->parent_rank, member->name, member->rank);
}

static cairn_status call_parent(fp_member *member)
{
    const char *contact = member->contacts.at;

    for (int rank = 0; rank < member->parent_rank; rank++)
        contact = strchr(contact, '\n') + 1;
    CM_TRY(fp_member_dial(member, contact, member->stone, member->parent_rank, &member->parent));
    CM_TRY(fp_signal_to(member->parent, (fp_signal){.kind = FP_HELLO, .rank = member->rank}));
    CM_TRY(fp_member_wait(member, parent_knows_us, describe_parent, member, CAIRN_WAIT));
    free(member->contacts.at);
    member->contacts = (fp_bytes){0};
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

    fp_bytes *contacts = &member->contacts;
    cairn_status status = prepare(member, name, settings, listen || member->child_count > 0);

    CM_TRY(
        confer(group, status, status == CAIRN_OK ? member->node->manager.contact : "", contacts));
    CM_TRY(fp_broadcast(group, member->stone, sizeof member->stone));

    size_t size = contacts->count;

    CM_TRY(fp_broadcast(group, &size, sizeof size));
    status = CM_RESERVE(contacts, size - contacts->count);
    if (status == CAIRN_OK) {
        cm_loop_lock(fp_loop(member));
        status = cm_loop_return(fp_loop(member), start_coordinator(member, start));
    }
    CM_TRY(fp_agree(group, status));
    CM_TRY(fp_broadcast(group, contacts->at, size));
    if (member->rank > 0) {
        cm_loop_lock(fp_loop(member));
        status = cm_loop_return(fp_loop(member), call_parent(member));
    }
    return fp_agree(group, status);
}
