/* Looking at channels from outside, and tidying up after them. */
#include "flexpath/gateway/far.h"
#include "flexpath/log.h"

#include <cairn/manage.h>

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

static void copy_card(const fp_card *card, cairn_channel_info *info)
{
    memcpy(info->run, card->run, sizeof info->run);
    memcpy(info->host, card->host, sizeof info->host);
    info->pid = card->pid;
    info->started = card->started;
    info->ranks = (int)card->ranks;
}

static cairn_status inspect_contact(const char *path, cairn_channel_info *info)
{
    cm_settings settings;
    fp_welcome answer;
    fp_card card;

    CM_TRY(cm_settings_read(NULL, &settings));

    cairn_status status = fp_contact_read(path, &card);

    info->state = CAIRN_CHANNEL_STALE;
    if (status != CAIRN_OK)
        return status == CAIRN_END ? CAIRN_OK : status;
    copy_card(&card, info);
    if (fp_contact_probe(&card, &settings, &answer) == CAIRN_OK) {
        info->state = CAIRN_CHANNEL_LIVE;
        info->subscribers = (int)answer.subscribers;
        info->first_step = answer.first;
        info->end_step = answer.end;
    } else if (fp_contact_is_locked(path)) {
        info->state = CAIRN_CHANNEL_UNREACHABLE;
    }
    return CAIRN_OK;
}

static cairn_status inspect_log(const char *path, bool live, cairn_channel_info *info)
{
    fp_log *log;

    CM_TRY(fp_log_open(path, NULL, &log));

    cairn_status status = fp_log_size(log, &info->log_bytes);

    if (status == CAIRN_OK && !live) {
        status = fp_log_extent(log, &info->first_step, &info->end_step);
        copy_card(&log->card, info);
        info->state = !log->card.closed     ? CAIRN_CHANNEL_CRASHED
                      : fp_log_is_kept(log) ? CAIRN_CHANNEL_KEPT
                      : fp_log_is_read(log) ? CAIRN_CHANNEL_READ
                                            : CAIRN_CHANNEL_UNREAD;
    }
    fp_log_close(log);
    return status;
}

static cairn_status inspect(const char *name, const char *path, cairn_channel_info *info)
{
    cairn_status contact = inspect_contact(path, info);

    if (contact != CAIRN_NOT_FOUND)
        CM_TRY(contact);

    cairn_status log = inspect_log(path, info->state != CAIRN_CHANNEL_STALE, info);

    if (log != CAIRN_NOT_FOUND)
        return log;
    if (contact == CAIRN_NOT_FOUND)
        return cm_fail(CAIRN_NOT_FOUND, "there is no channel \"%s\": no contact record, and no log",
                       name);
    return CAIRN_OK;
}

cairn_status cairn_channel_inspect(const char *name, cairn_channel_info *info)
{
    char *path;

    CM_NEED(name && info);
    *info = (cairn_channel_info){0};
    if (cm_is_url(name))
        return fp_far_inspect(name, info);
    CM_TRY(cm_path_absolute(name, &path));

    cairn_status status = inspect(name, path, info);

    free(path);
    return status;
}

static cairn_status take_suggestion(const void *record, void *arg)
{
    static const char *const texts[] = {"", "flow=drop-oldest", "share=round-robin",
                                        "share=on-demand"};
    uint64_t choice = ((const fp_welcome *)record)->suggest;

    *(const char **)arg = texts[choice < CM_COUNT(texts) ? choice : 0];
    return CAIRN_OK;
}

cairn_status cairn_channel_suggestion(const char *name, const char **settings)
{
    fp_card card;

    CM_NEED(name && settings);
    *settings = "";
    if (cm_is_url(name))
        return CAIRN_OK;
    CM_TRY(fp_types_init());

    cairn_status status =
        fp_channel_ask(name, &card,
                       &(fp_question){fp_types.signal, &(fp_signal){.kind = FP_QUERY},
                                      fp_types.welcome, take_suggestion, (void *)settings, NULL});

    return status == CAIRN_NOT_FOUND ? CAIRN_OK : status;
}

/* The length of the channel's name in a file's name, or 0. */
static size_t channel_length(const char *file)
{
    const char *suffix = strrchr(file, '.');
    bool ours =
        suffix && (strcmp(suffix, FP_CONTACT_SUFFIX) == 0 || strcmp(suffix, FP_LOG_SUFFIX) == 0);

    return ours ? (size_t)(suffix - file) : 0;
}

static int is_channel(const struct dirent *entry)
{
    return channel_length(entry->d_name) > 0;
}

static int by_channel(const struct dirent **a, const struct dirent **b)
{
    size_t a_length = channel_length((*a)->d_name), b_length = channel_length((*b)->d_name);
    int order = memcmp((*a)->d_name, (*b)->d_name, CM_MIN(a_length, b_length));

    return order ? order : (int)a_length - (int)b_length;
}

cairn_status cairn_channel_list(const char *directory, cairn_channel_visitor *visit, void *arg)
{
    CM_NEED(directory && visit);
    CM_TRY(cm_need_path(directory));

    struct dirent **entries;
    int count = scandir(directory, &entries, is_channel, by_channel);
    const char *prefix = strcmp(directory, ".") == 0 ? "" : directory;
    const char *slash = prefix[0] && prefix[strlen(prefix) - 1] != '/' ? "/" : "";
    char name[PATH_MAX], previous[PATH_MAX] = "";
    cairn_status status = CAIRN_OK;

    if (count < 0)
        return cm_fail_errno("cannot list %s", directory);
    for (int i = 0; i < count; i++) {
        const char *file = entries[i]->d_name;

        if (status == CAIRN_OK)
            status = cm_path(name, "%s%s%.*s", prefix, slash, (int)channel_length(file), file);
        if (status == CAIRN_OK && strcmp(name, previous) != 0)
            visit(memcpy(previous, name, sizeof name), arg);
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}

/* CAIRN_IN_USE if the log has steps to lose. Those that are damaged or superseded count. */
static cairn_status check_dispensable(const char *name, const char *path)
{
    uint64_t first = 0, end = 0;
    fp_log *log = NULL;
    cairn_status status = fp_log_open(path, NULL, &log);

    if (status != CAIRN_OK)
        return status == CAIRN_NOT_FOUND ? CAIRN_OK : status;
    status = fp_log_range(log, &first, &end);
    if (status == CAIRN_OK && end > first && !fp_log_is_read(log))
        status = cm_fail(CAIRN_IN_USE, "the log of channel \"%s\" has %" PRIu64 " %s steps", name,
                         end - first, fp_log_is_kept(log) ? "kept" : "unread");
    else if (status == CAIRN_OK && log->runs.count > 1)
        status = cm_fail(CAIRN_IN_USE, "the log of channel \"%s\" has superseded steps", name);
    fp_log_close(log);
    return status;
}

static cairn_status remove_log(const char *name, const char *path, bool even_unread)
{
    if (!even_unread)
        CM_TRY(check_dispensable(name, path));

    cairn_status status = fp_log_remove(path);

    return status == CAIRN_NOT_FOUND ? CAIRN_OK : status;
}

/* It holds the name while it works, so that no new run starts in the middle. */
static cairn_status clean(const char *name, const char *path, bool even_unread)
{
    cairn_channel_info info = {0};
    cm_settings settings;
    fp_card card;
    int claim;
    cairn_status status = inspect(name, path, &info);

    if (status != CAIRN_OK && (status == CAIRN_NOT_FOUND || !even_unread))
        return status;
    if (!even_unread && info.state != CAIRN_CHANNEL_LIVE && info.state != CAIRN_CHANNEL_UNREACHABLE)
        CM_TRY(check_dispensable(name, path));
    CM_TRY(cm_settings_read(NULL, &settings));
    CM_TRY(fp_card_init(&card, 1));
    status = fp_contact_claim(path, &card, &settings, &claim);
    if (status != CAIRN_OK)
        return cm_fail(status, "channel \"%s\" cannot be cleaned: %s", name, cairn_last_error());
    status = remove_log(name, path, even_unread);
    fp_contact_give_up(path, claim);
    return status;
}

cairn_status cairn_channel_clean(const char *name, bool even_unread)
{
    char *path;

    CM_NEED(name);
    if (cm_is_url(name))
        return cm_fail(CAIRN_DENIED, "no key can clean \"%s\"; do that at the channel's own site",
                       name);
    CM_TRY(cm_path_absolute(name, &path));

    cairn_status status = clean(name, path, even_unread);

    free(path);
    return status;
}
