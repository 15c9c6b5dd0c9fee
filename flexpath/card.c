#include "flexpath/card.h"

#include "cm/base/fd.h"
#include "ffs/file.h"
#include "stones/overlay/claim.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

cairn_status fp_card_init(fp_card *card, uint64_t ranks)
{
    time_t now = time(NULL);
    struct tm utc;
    uint32_t salt;

    CM_TRY(cm_random(&salt, sizeof salt));
    *card = (fp_card){.pid = getpid(), .started = now, .ranks = ranks};
    gethostname(card->host, sizeof card->host - 1);

    size_t length = strftime(card->run, sizeof card->run, "%Y%m%dT%H%M%S", gmtime_r(&now, &utc));

    snprintf(card->run + length, sizeof card->run - length, "-%08" PRIx32, salt);
    return CAIRN_OK;
}

static bool is_sound(const fp_card *card)
{
    return memchr(card->run, 0, sizeof card->run) && !strchr(card->run, '/') &&
           memchr(card->host, 0, sizeof card->host) && memchr(card->stone, 0, sizeof card->stone) &&
           memchr(card->contact, 0, sizeof card->contact) && card->ranks > 0 &&
           card->ranks <= 1 << 24 && card->first <= card->end;
}

cairn_status fp_card_read(int dir, const char *path, fp_card *card)
{
    cairn_record_reader *reader;
    const cairn_type *type;
    const void *record;

    CM_TRY(fp_types_init());
    CM_TRY(ffs_file_open_at(dir, path, &reader));

    cairn_status status = cairn_record_read(reader, &type, &record);

    if (status == CAIRN_OK && ffs_file_is_foreign(reader))
        status = cm_fail(CAIRN_UNSUPPORTED,
                         "%s is from a machine with another byte order or word size, and channels "
                         "do not cross between such machines",
                         path);
    if (status == CAIRN_OK && type->id != fp_types.card->id)
        status = cm_fail(CAIRN_UNSUPPORTED, "%s is from a later release of Cairn, or no channel's",
                         path);
    if (status == CAIRN_OK && !is_sound(memcpy(card, record, sizeof *card)))
        status = cm_fail(CAIRN_CORRUPT, "%s is malformed", path);
    cairn_record_reader_close(reader);
    return status;
}

cairn_status fp_card_write(const char *path, const fp_card *card, bool sync)
{
    cairn_record_writer *writer;

    CM_TRY(cairn_record_writer_open(path, &writer));

    cairn_status status = cairn_record_write(writer, fp_types.card, card);

    if (status == CAIRN_OK && sync)
        status = cairn_record_writer_close(writer);
    else
        ffs_file_abandon(writer);
    if (status != CAIRN_OK)
        unlink(path);
    return status;
}

cairn_status fp_contact_read(const char *channel, fp_card *card)
{
    char path[PATH_MAX];

    CM_TRY(cm_path(path, "%s" FP_CONTACT_SUFFIX, channel));
    return fp_card_read(AT_FDCWD, path, card);
}

bool fp_contact_is_locked(const char *channel)
{
    char path[PATH_MAX];

    return cm_path(path, "%s" FP_CONTACT_SUFFIX, channel) == CAIRN_OK && claim_is_locked(path);
}

typedef struct publisher_judge {
    claim_judge base;
    const cm_settings *settings;
    fp_card card;
} publisher_judge;

static cairn_status read_holder(claim_judge *base, const char *path, int fd)
{
    fp_card *card = &((publisher_judge *)base)->card;
    cairn_status status = fp_card_read(AT_FDCWD, path, card);

    (void)fd;
    if (status == CAIRN_OK) {
        snprintf(base->holder.id, sizeof base->holder.id, "%s", card->run);
        snprintf(base->holder.host, sizeof base->holder.host, "%s", card->host);
        base->holder.pid = card->pid;
    }
    return status == CAIRN_END ? CAIRN_OK : status;
}

static cairn_status ask_holder(claim_judge *base)
{
    const publisher_judge *judge = (publisher_judge *)base;
    fp_welcome unused;

    return fp_contact_probe(&judge->card, judge->settings, &unused);
}

cairn_status fp_contact_claim(const char *channel, const fp_card *card, const cm_settings *settings,
                              int *claim)
{
    publisher_judge judge = {.base = {.read = read_holder, .ask = ask_holder},
                             .settings = settings};
    const claim_holder *holder = &judge.base.holder;
    char path[PATH_MAX], draft[PATH_MAX];

    CM_TRY(cm_path(path, "%s" FP_CONTACT_SUFFIX, channel));
    CM_TRY(cm_path(draft, "%s.%s", path, card->run));
    CM_TRY(fp_card_write(draft, card, false));

    cairn_status status = claim_take(&judge.base, path, draft, claim);

    if (status == CAIRN_IN_USE && holder->lives)
        cm_set_error("process %" PRId64 " on %s is publishing it, as run %s", holder->pid,
                     holder->host, holder->id);
    else if (status == CAIRN_IN_USE)
        cm_set_error("%s; remove it if nothing is publishing", cairn_last_error());
    return status;
}

void fp_contact_give_up(const char *channel, int claim)
{
    char path[PATH_MAX];

    if (cm_path(path, "%s" FP_CONTACT_SUFFIX, channel) == CAIRN_OK)
        claim_give_up(path, claim);
    else
        cm_fd_close(claim);
}
