/* Reading a channel's log, and recording how far it has been read. */
#include "flexpath/log.h"

#include "flexpath/place.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define POSITION_PREFIX "cairn-position-1 "

enum {
    OPEN_RANKS = 32 /* whose files stay open between steps; a run may have thousands */
};

static void forget_files(fp_log *log)
{
    for (uint64_t rank = 0; log->spools && rank < log->card.ranks; rank++)
        spool_close(&log->spools[rank]);
    free(log->spools);
    log->spools = NULL;
    log->bytes = 0;
}

void fp_log_close(fp_log *log)
{
    if (!log)
        return;
    forget_files(log);
    cm_fd_close(log->position);
    cm_fd_close(log->dir);
    free(log->path);
    free(log);
}

static cairn_status in_log(const fp_log *log, cairn_status status)
{
    return status == CAIRN_OK ? status
                              : cm_fail(status, "in %s: %s", log->path, cairn_last_error());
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
        status =
            log->path ? in_log(log, fp_card_read(log->dir, "run", &log->card)) : cm_fail_memory();
    if (status == CAIRN_END || (status == CAIRN_OK && run && strcmp(run, log->card.run) != 0))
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

static cairn_status add_file(fp_log *log, const char *name)
{
    struct stat file = {0};
    uint64_t first;
    size_t length;
    char *rest;
    uint64_t rank = strtoull(name, &rest, 10);

    if (fstatat(log->dir, name, &file, 0) == 0 && S_ISREG(file.st_mode))
        log->bytes += (uint64_t)file.st_size;
    if (!spool_parse_name(name, &length, &first) || length == 0 || rest != name + length ||
        rank >= log->card.ranks)
        return CAIRN_OK;

    spool *into = &log->spools[rank];
    size_t at = into->files.count;

    if (!into->path && !(into->path = strndup(name, length)))
        return cm_fail_memory();
    into->dir = log->dir;
    CM_TRY(CM_PUSH(&into->files, (spool_file){0}));
    for (; at > 0 && into->files.at[at - 1].first > first; at--)
        into->files.at[at] = into->files.at[at - 1];
    into->files.at[at] = (spool_file){first, (uint64_t)file.st_size};
    return CAIRN_OK;
}

cairn_status fp_log_list(fp_log *log)
{
    forget_files(log);
    log->spools = calloc(log->card.ranks, sizeof *log->spools);
    if (!log->spools)
        return cm_fail_memory();

    int fd = openat(log->dir, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    cairn_status status = listing ? CAIRN_OK : cm_fail_errno("cannot list the log %s", log->path);

    for (const struct dirent *entry; listing && status == CAIRN_OK && (entry = readdir(listing));)
        status = add_file(log, entry->d_name);
    if (listing)
        closedir(listing);
    else if (fd >= 0)
        close(fd);
    return status;
}

uint64_t fp_log_rank_end(fp_log *log, int rank)
{
    if (log->card.closed)
        return log->card.end;
    return fp_log_list(log) == CAIRN_OK ? spool_find_end(&log->spools[rank]) : 0;
}

cairn_status fp_log_extent(fp_log *log, uint64_t *first, uint64_t *end)
{
    CM_TRY(fp_log_list(log));
    *first = log->card.first;
    *end = log->card.closed ? log->card.end : UINT64_MAX;
    for (uint64_t rank = 0; !log->card.closed && rank < log->card.ranks; rank++) {
        const spool *files = &log->spools[rank];
        uint64_t own_end = spool_find_end(files);

        *first = CM_MAX(*first, files->files.count ? files->files.at[0].first : 0);
        *end = CM_MIN(*end, own_end);
    }
    *end = CM_MAX(*end, *first);
    return CAIRN_OK;
}

static cairn_status check_part(const cairn_event *part)
{
    if (part->type->id != fp_types.part->id || event_attachment_count(part) < FP_PART_CHUNKS)
        return cm_fail(CAIRN_CORRUPT, "a record is not the part of a step");

    ffs_span attributes = fp_part_attachment(part, FP_PART_ATTRIBUTES);

    return fp_entries_check(attributes.data, attributes.size, true);
}

static cairn_status check_entries(const cairn_event *part)
{
    CM_TRY(check_part(part));

    ffs_span layout = fp_part_attachment(part, FP_PART_LAYOUT);

    CM_TRY(fp_entries_check(layout.data, layout.size, false));
    return fp_entries_check(fp_part_of(part)->values, fp_part_of(part)->values_size, true);
}

/* Replaces `*part` with one that has the rank's heritage too, if it left one. */
static cairn_status inherit_from_file(fp_log *log, int rank, uint64_t since, cairn_event **part)
{
    cairn_node *node = (*part)->node;
    cairn_event *heritage = NULL, *merged;
    cairn_record_reader *reader;
    char name[32];

    CM_TRY(check_entries(*part));
    snprintf(name, sizeof name, "%d.once", rank);

    cairn_status status = ffs_file_open_at(log->dir, name, &reader);

    if (status != CAIRN_OK)
        return status == CAIRN_NOT_FOUND ? CAIRN_OK : status;
    status = spool_read_event(reader, node, node->manager.pool, SIZE_MAX, &heritage);
    cairn_record_reader_close(reader);
    if (status == CAIRN_OK && (status = check_entries(heritage)) == CAIRN_OK)
        status = fp_part_inherit(*part, heritage, since, node->manager.pool, &merged);
    event_release(heritage);
    CM_TRY(status);
    event_release(*part);
    *part = merged;
    return CAIRN_OK;
}

static cairn_status read_part(fp_log *log, spool_cursor *cursor, int rank, uint64_t step,
                              bool blocks, cairn_node *node, cairn_event **part)
{
    if (!log->spools || !log->spools[rank].path)
        return cm_fail(CAIRN_END, "rank %d has no file", rank);
    cairn_status status = spool_read(cursor, &log->spools[rank], step, node, node->manager.pool,
                                     blocks ? SIZE_MAX : FP_PART_CHUNKS, part);

    if (cursor->reader && rank >= OPEN_RANKS)
        ffs_file_rest(cursor->reader);
    return status;
}

cairn_status fp_log_read(fp_log *log, spool_cursor *cursor, int rank, uint64_t step, uint64_t since,
                         bool blocks, cairn_node *node, cairn_event **part)
{
    *part = NULL;

    cairn_status status = read_part(log, cursor, rank, step, blocks, node, part);

    /* Ranks that outlive a crash may have added files. */
    if (status == CAIRN_END && (status = fp_log_list(log)) == CAIRN_OK)
        status = read_part(log, cursor, rank, step, blocks, node, part);
    if (status == CAIRN_OK && (status = check_part(*part)) == CAIRN_OK &&
        fp_part_of(*part)->step != step)
        status = cm_fail(CAIRN_CORRUPT, "another step is in the place of step %" PRIu64, step);
    if (status == CAIRN_OK && since < step)
        status = inherit_from_file(log, rank, since, part);
    if (status == CAIRN_END && log->card.closed)
        status = cm_fail(CAIRN_CORRUPT,
                         "rank %d's part of step %" PRIu64 " is missing or cut short", rank, step);
    if (status != CAIRN_OK) {
        event_release(*part);
        *part = NULL;
    }
    return in_log(log, status);
}

static const char *mark_name(uint64_t index, char out[32])
{
    snprintf(out, 32, "read.%" PRIu64, index);
    return out;
}

/* A log that is being removed loses its card and then its marks, and must not seem unread then. */
bool fp_log_is_read(const fp_log *log)
{
    char name[32];

    return log->card.closed && !fp_log_is_kept(log) &&
           (((log->card.readers == 0 ||
              faccessat(log->dir, mark_name(log->card.readers, name), F_OK, 0) == 0) &&
             fp_places_reach(log->dir, log->card.end)) ||
            faccessat(log->dir, "run", F_OK, 0) < 0);
}

uint64_t fp_log_resume(fp_log *log, uint64_t first)
{
    if (fp_log_is_kept(log))
        return first;

    char text[64] = "";
    int fd =
        CM_FD_OPEN(openat(log->dir, "position", O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));

    if (fd < 0 || (fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) < 0 &&
                   (errno == EAGAIN || errno == EACCES))) {
        cm_fd_close(fd);
        return first;
    }
    log->position = fd;
    if (read(fd, text, sizeof text - 1) <= 0 ||
        strncmp(text, POSITION_PREFIX, strlen(POSITION_PREFIX)) != 0)
        return first;

    uint64_t step = strtoull(text + strlen(POSITION_PREFIX), NULL, 10);

    return step > first && step < log->card.end ? step : first;
}

/* A log that cannot be written to is just read again from its start, so failures are let pass. */
void fp_log_record_progress(fp_log *log, uint64_t step)
{
    char text[64];
    int length = snprintf(text, sizeof text, POSITION_PREFIX "%020" PRIu64 "\n", step);

    if (fp_log_is_kept(log))
        return;
    if (log->position >= 0 && pwrite(log->position, text, (size_t)length, 0) != length) {
        cm_fd_close(log->position);
        log->position = -1;
    }
    for (uint64_t index = 1;
         log->card.closed && step == log->card.end && index <= log->card.readers; index++) {
        int fd = openat(log->dir, mark_name(index, text), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                        S_IRUSR | S_IWUSR);

        if (fd >= 0)
            close(fd);
        if (fd >= 0 || errno != EEXIST)
            break;
    }
}
