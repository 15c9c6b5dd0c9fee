/* Opening a channel's log, and finding which steps its runs have. */
#include "flexpath/log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

cairn_status fp_log_blame(const fp_log *log, cairn_status status)
{
    return status == CAIRN_OK ? status
                              : cm_fail(status, "in %s: %s", log->path, cairn_last_error());
}

/* Files */

typedef cairn_status file_visitor(int dir, const char *name, void *arg);

static cairn_status each_file(int parent, const char *folder, file_visitor *visit, void *arg)
{
    int fd = openat(parent, folder[0] ? folder : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    cairn_status status = listing ? CAIRN_OK : cm_fail_errno("cannot list ./%s", folder);

    for (const struct dirent *entry; listing && status == CAIRN_OK && (entry = readdir(listing));)
        status = visit(fd, entry->d_name, arg);
    if (listing)
        closedir(listing);
    else if (fd >= 0)
        close(fd);
    return status;
}

static cairn_status add_size(int dir, const char *name, void *bytes)
{
    struct stat file;

    if (fstatat(dir, name, &file, 0) == 0 && S_ISREG(file.st_mode))
        *(uint64_t *)bytes += (uint64_t)file.st_size;
    return CAIRN_OK;
}

cairn_status fp_log_size(const fp_log *log, uint64_t *bytes)
{
    *bytes = 0;
    for (size_t i = 0; i < log->runs.count; i++)
        CM_TRY(fp_log_blame(log, each_file(log->dir, log->runs.at[i].folder, add_size, bytes)));
    return CAIRN_OK;
}

static cairn_status add_to_spool(int dir, const char *name, void *arg)
{
    fp_run *run = arg;
    uint64_t first;
    size_t length;
    char *rest, path[PATH_MAX];
    uint64_t rank = strtoull(name, &rest, 10);

    (void)dir;
    if (!spool_parse_name(name, &length, &first) || length == 0 || rest != name + length ||
        rank >= run->card.ranks)
        return CAIRN_OK;

    spool *into = &run->spools[rank];
    size_t at = into->files.count;

    CM_TRY(cm_path(path, "%s%.*s", run->folder, (int)length, name));
    if (!into->path && !(into->path = strdup(path)))
        return cm_fail_memory();
    CM_TRY(CM_PUSH(&into->files, (spool_file){0}));
    for (; at > 0 && into->files.at[at - 1].first > first; at--)
        into->files.at[at] = into->files.at[at - 1];
    into->files.at[at] = (spool_file){.first = first};
    return CAIRN_OK;
}

static void forget_files(fp_run *run)
{
    for (uint64_t rank = 0; run->spools && rank < run->card.ranks; rank++)
        spool_close(&run->spools[rank]);
    free(run->spools);
    run->spools = NULL;
}

cairn_status fp_run_list(const fp_log *log, fp_run *run)
{
    forget_files(run);
    run->spools = calloc(run->card.ranks, sizeof *run->spools);
    if (!run->spools)
        return cm_fail_memory();
    for (uint64_t rank = 0; rank < run->card.ranks; rank++)
        run->spools[rank].dir = log->dir;
    return each_file(log->dir, run->folder, add_to_spool, run);
}

void fp_run_close_cursors(fp_run *run)
{
    for (uint64_t rank = 0; run->cursors && rank < run->card.ranks; rank++)
        spool_cursor_close(&run->cursors[rank]);
    free(run->cursors);
    run->cursors = NULL;
}

/* Runs */

static void name_folder(size_t number, char folder[32])
{
    snprintf(folder, 32, "%zu" FP_LOG_SUFFIX "/", number);
}

/* A run that kept nothing removed its files as they were read, and its card says how far that went
 * only if it closed. */
static cairn_status find_first(const fp_log *log, fp_run *run)
{
    if (run->card.closed || run->card.readers == FP_KEPT)
        return CAIRN_OK;
    CM_TRY(fp_log_blame(log, fp_run_list(log, run)));
    for (const spool *files = run->spools; files < run->spools + run->card.ranks; files++)
        run->card.first =
            CM_MAX(run->card.first, files->files.count ? files->files.at[0].first : 0);
    return CAIRN_OK;
}

cairn_status fp_log_add_run(fp_log *log, const fp_card *card)
{
    fp_run run = {.card = *card};
    uint64_t first = card->first;

    if (log->runs.count == 1) {
        CM_TRY(find_first(log, log->runs.at));
        log->card.first = log->runs.at->card.first;
    }
    if (log->runs.count > 0) {
        name_folder(log->runs.count, run.folder);
        first = CM_MIN(first, log->card.first);
    }
    CM_TRY(CM_PUSH(&log->runs, run));
    log->card = *card;
    log->card.first = first;
    return CAIRN_OK;
}

fp_run *fp_log_run_of(const fp_log *log, uint64_t step, uint64_t *until)
{
    fp_run *run = fp_log_last_run(log);

    for (*until = FP_NO_END; run > log->runs.at && run->card.first > step; run--)
        *until = CM_MIN(*until, run->card.first);
    return run;
}

static cairn_status note_last_folder(int dir, const char *name, void *last)
{
    char *rest;
    uint64_t number = strtoull(name, &rest, 10);

    (void)dir;
    if (strcmp(rest, FP_LOG_SUFFIX) == 0)
        *(uint64_t *)last = CM_MAX(*(uint64_t *)last, number);
    return CAIRN_OK;
}

static cairn_status read_next_card(fp_log *log)
{
    char folder[32] = "", path[PATH_MAX];
    fp_card card;

    if (log->runs.count > 0)
        name_folder(log->runs.count, folder);
    CM_TRY(cm_path(path, "%srun", folder));
    CM_TRY(fp_card_read(log->dir, path, &card));
    return fp_log_add_run(log, &card);
}

static bool ends_with(const fp_log *log, const char *run)
{
    return run && strcmp(run, log->card.run) == 0;
}

/* The last folder may lack its card, because its run is being added, or died just then. */
static cairn_status read_cards(fp_log *log, const char *run)
{
    uint64_t last = 0;

    CM_TRY(read_next_card(log));
    if (!ends_with(log, run))
        CM_TRY(each_file(log->dir, "", note_last_folder, &last));
    while (log->runs.count <= last && !ends_with(log, run)) {
        cairn_status status = read_next_card(log);

        if (status == CAIRN_NOT_FOUND && log->runs.count == last)
            break;
        if (status == CAIRN_NOT_FOUND || status == CAIRN_END)
            return cm_fail(CAIRN_CORRUPT,
                           "the card %zu" FP_LOG_SUFFIX "/run is missing or cut short",
                           log->runs.count);
        CM_TRY(status);
    }
    return CAIRN_OK;
}

void fp_log_close(fp_log *log)
{
    if (!log)
        return;
    for (size_t i = 0; i < log->runs.count; i++) {
        fp_run_close_cursors(&log->runs.at[i]);
        forget_files(&log->runs.at[i]);
    }
    free(log->runs.at);
    cm_fd_close(log->position);
    cm_fd_close(log->dir);
    free(log->path);
    free(log);
}

static cairn_status open_at(const char *path, const char *run, fp_log **opened)
{
    fp_log *log = calloc(1, sizeof *log);
    cairn_status status;

    if (!log)
        return cm_fail_memory();
    log->position = -1;
    log->path = strdup(path);
    log->dir = CM_FD_OPEN(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (log->dir < 0)
        status = errno == ENOENT ? cm_fail(CAIRN_NOT_FOUND, "there is no log %s", path)
                                 : cm_fail_errno("cannot open the log %s", path);
    else
        status = log->path ? fp_log_blame(log, read_cards(log, run)) : cm_fail_memory();
    if (status == CAIRN_END || (status == CAIRN_OK && run && !ends_with(log, run)))
        status = cm_fail(CAIRN_NOT_FOUND, "%s is not the log of that run", path);
    if (status == CAIRN_OK)
        *opened = log;
    else
        fp_log_close(log);
    return status;
}

cairn_status fp_log_open(const char *channel, const char *run, fp_log **log)
{
    char path[PATH_MAX];

    CM_TRY(cm_path(path, "%s" FP_LOG_SUFFIX, channel));

    cairn_status status = open_at(path, run, log);

    if (status != CAIRN_NOT_FOUND || !run)
        return status;
    CM_TRY(cm_path(path, "%s.%s" FP_LOG_SUFFIX, channel, run));
    return open_at(path, run, log);
}

/* Steps */

/* The first step from `step` on that the rank's files do not have whole. */
static uint64_t first_lacking(const spool *files, uint64_t step)
{
    spool so_far = *files;

    for (size_t i = 0; i < files->files.count && files->files.at[i].first <= step; i++) {
        if (i + 1 < files->files.count && files->files.at[i + 1].first <= step)
            continue;
        so_far.files.count = i + 1;

        uint64_t end = spool_find_end(&so_far);

        step = CM_MAX(step, end);
    }
    return step;
}

cairn_status fp_log_extent_from(fp_log *log, uint64_t step, uint64_t *end)
{
    for (uint64_t until = step; step == until; step = *end) {
        fp_run *run = fp_log_run_of(log, step, &until);

        CM_TRY(fp_log_blame(log, fp_run_list(log, run)));
        *end = run->card.closed ? CM_MIN(until, run->card.end) : until;
        for (uint64_t rank = 0; rank < run->card.ranks && step < *end; rank++) {
            uint64_t own_end = first_lacking(&run->spools[rank], step);

            *end = CM_MIN(*end, own_end);
        }
        *end = CM_MAX(*end, step);
        if (until == FP_NO_END)
            break;
    }
    return CAIRN_OK;
}

cairn_status fp_log_extent(fp_log *log, uint64_t *first, uint64_t *end)
{
    *first = log->card.first;
    if (log->runs.count == 1) {
        CM_TRY(find_first(log, log->runs.at));
        *first = log->runs.at->card.first;
    }
    return fp_log_extent_from(log, *first, end);
}

cairn_status fp_log_range(fp_log *log, uint64_t *first, uint64_t *end)
{
    *first = log->card.first;
    *end = log->card.end;
    return log->card.closed ? CAIRN_OK : fp_log_extent(log, first, end);
}

uint64_t fp_log_rank_end(fp_log *log, int rank)
{
    fp_run *run = fp_log_last_run(log);

    if (log->card.closed)
        return log->card.end;

    uint64_t end = fp_run_list(log, run) == CAIRN_OK ? spool_find_end(&run->spools[rank]) : 0;

    return CM_MAX(end, run->card.first);
}

uint64_t fp_log_reach(fp_log *log)
{
    fp_run *run = fp_log_last_run(log);
    uint64_t reach = CM_MAX(run->card.first, run->card.end);

    if (fp_run_list(log, run) != CAIRN_OK)
        return reach;
    for (uint64_t rank = 0; rank < run->card.ranks; rank++) {
        uint64_t end = spool_find_end(&run->spools[rank]);

        reach = CM_MAX(reach, end);
    }
    return reach;
}
