/* The directory's seat is a claim on the file NAME.topics, which has one line:
 * "cairn-topics-1 CONTACT PID". A holder that leaves others behind leaves the file too, so that its
 * successor knows to wait for them. */
#include "cm/base/log.h"
#include "stones/overlay/claim.h"
#include "stones/topics/member.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC "cairn-topics-1 "
#define VIGIL CM_SECOND

typedef struct seat_judge {
    claim_judge judge;
    const cairn_topics *member;
    char contact[CM_CONTACT_MAX];
} seat_judge;

static cairn_status read_holder(claim_judge *judge, const char *path, int fd)
{
    seat_judge *self = (seat_judge *)judge;
    char line[sizeof MAGIC + CM_CONTACT_MAX + 32] = "", *rest = line + strlen(MAGIC);
    struct stat file;
    cm_contact contact;

    if (fstat(fd, &file) != 0 || read(fd, line, sizeof line - 1) < 0)
        return cm_fail_errno("cannot read %s", path);
    if (file.st_uid != geteuid())
        return cm_fail(CAIRN_DENIED, "%s belongs to another user", path);
    if (!line[0])
        return CAIRN_OK;
    if (strncmp(line, MAGIC, strlen(MAGIC)) == 0)
        snprintf(self->contact, sizeof self->contact, "%s", strsep(&rest, " "));
    if (!rest || rest == line + strlen(MAGIC) ||
        cm_contact_parse(self->contact, &contact) != CAIRN_OK)
        return cm_fail(CAIRN_CORRUPT, "%s is not the file of a topic service of this release",
                       path);
    snprintf(judge->holder.id, sizeof judge->holder.id, "%016" PRIx64, contact.id);
    snprintf(judge->holder.host, sizeof judge->holder.host, "%s", contact.host);
    judge->holder.pid = strtoll(rest, NULL, 10);
    return CAIRN_OK;
}

/* Dialling it is the question. */
static cairn_status ask_holder(claim_judge *judge)
{
    const cairn_topics *member = ((seat_judge *)judge)->member;

    return strcmp(judge->holder.id, member->failed) == 0 ? CAIRN_UNREACHABLE : CAIRN_OK;
}

static cairn_status write_draft(const cairn_topics *member, char draft[PATH_MAX])
{
    CM_TRY(cm_path(draft, "%s.%016" PRIx64, member->path, member->id));

    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (fd < 0)
        return cm_fail_errno("cannot create %s", member->path);

    bool is_written = dprintf(fd, MAGIC "%s %d\n", member->node->manager.contact, getpid()) > 0;

    if (close(fd) == 0 && is_written)
        return CAIRN_OK;
    cm_set_errno_error("cannot write %s", member->path);
    unlink(draft);
    return CAIRN_SYSTEM;
}

/* Someone may have removed the file, or taken this holder for dead. */
static void keep_vigil(cm_timer *timer)
{
    cairn_topics *member = CM_OWNER(timer, cairn_topics, vigil);

    if (claim_is_at(member->path, member->claim)) {
        cm_timer_start(member_loop(member), timer, cm_now() + VIGIL);
        return;
    }
    cm_say("%s has been removed or replaced, so its members look for the directory anew",
           member->path);
    seat_give_up(member);
}

static cairn_status take_seat(cairn_topics *member, seat_judge *judge, bool has_predecessor)
{
    char draft[PATH_MAX];

    CM_TRY(write_draft(member, draft));
    CM_TRY(claim_take(&judge->judge, member->path, draft, &member->claim));

    cairn_status status = directory_create(member, has_predecessor, &member->directory);

    if (status != CAIRN_OK) {
        seat_give_up(member);
        return status;
    }
    member->vigil.fire = keep_vigil;
    cm_timer_start(member_loop(member), &member->vigil, cm_now() + VIGIL);
    return CAIRN_OK;
}

cairn_status seat_find(cairn_topics *member, char contact[CM_CONTACT_MAX])
{
    seat_judge judge = {{read_holder, .ask = ask_holder}, .member = member};
    const claim_holder *holder = &judge.judge.holder;
    cairn_status status = member->directory ? CAIRN_OK : claim_inspect(&judge.judge, member->path);

    if (status != CAIRN_OK && status != CAIRN_NOT_FOUND)
        return status;
    if (!member->directory && !holder->lives) {
        if (!member->node->settings.directory)
            return cm_fail(CAIRN_NOT_FOUND, "no member holds it, and this one has directory=off");
        CM_TRY(take_seat(member, &judge, status == CAIRN_OK || member->dialled[0]));
    }
    snprintf(member->dialled, sizeof member->dialled, "%s", member->directory ? "-" : holder->id);
    if (member->directory)
        member_who(member, member->holder);
    else
        snprintf(member->holder, sizeof member->holder, "process %d on %.100s", (int)holder->pid,
                 holder->host);
    snprintf(contact, CM_CONTACT_MAX, "%s",
             member->directory ? member->node->manager.contact : judge.contact);
    return CAIRN_OK;
}

void seat_give_up(cairn_topics *member)
{
    cm_timer_stop(&member->vigil);
    if (member->directory && directory_destroy(member->directory))
        cm_fd_close(member->claim);
    else
        claim_give_up(member->path, member->claim);
    member->directory = NULL;
    member->claim = -1;
}
