/* Reading a channel's log, and recording how far it has been read. */
#include "flexpath/log.h"

#include "flexpath/merge.h"
#include "flexpath/place.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define POSITION_PREFIX "cairn-position-1 "

enum {
    OPEN_RANKS = 32, /* whose files stay open between steps; a run may have thousands */
    OPEN_RUNS = 4,
    RUN_SHIFT = 44,
};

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

/* What is asked of a log. */
typedef struct reading {
    fp_log *log;
    fp_run *run;
    uint64_t step, since;
    bool blocks;
    cairn_node *node;
} reading;

static cm_pool *pool_for(const reading *job)
{
    return job->log->pool ? job->log->pool : job->node->manager.pool;
}

/* `*heritage` is NULL if the rank left none. */
static cairn_status read_heritage(const reading *job, uint64_t rank, bool blocks,
                                  cairn_event **heritage)
{
    cairn_record_reader *reader;
    char name[64];

    event_release(*heritage);
    *heritage = NULL;
    snprintf(name, sizeof name, "%s%" PRIu64 ".once", job->run->folder, rank);

    cairn_status status = ffs_file_open_at(job->log->dir, name, &reader);

    if (status != CAIRN_OK)
        return status == CAIRN_NOT_FOUND ? CAIRN_OK : status;
    status = spool_read_event(reader, job->node, pool_for(job), blocks ? SIZE_MAX : FP_PART_CHUNKS,
                              heritage);
    cairn_record_reader_close(reader);
    return status == CAIRN_OK ? check_entries(*heritage) : status;
}

/* Replaces `*part` with one that has the rank's heritage too. A reader that skips steps comes here
 * for each, and must not read a mesh each time. */
static cairn_status inherit_from_file(const reading *job, uint64_t rank, cairn_event **part)
{
    cairn_event *heritage = NULL, *merged = NULL;
    cairn_status status = read_heritage(job, rank, false, &heritage);

    if (status == CAIRN_OK && heritage && fp_part_inherits(*part, heritage, job->since)) {
        status = check_entries(*part);
        if (status == CAIRN_OK && job->blocks)
            status = read_heritage(job, rank, true, &heritage);
        if (status == CAIRN_OK && heritage)
            status = fp_part_inherit(*part, heritage, job->since, pool_for(job), &merged);
    }
    event_release(heritage);
    if (merged) {
        event_release(*part);
        *part = merged;
    }
    return status;
}

static cairn_status read_listed(const reading *job, spool_cursor *cursor, uint64_t rank,
                                cairn_event **part)
{
    const spool *spools = job->run->spools;

    if (!spools || !spools[rank].path)
        return CAIRN_END;

    cairn_status status = spool_read(cursor, &spools[rank], job->step, job->node, pool_for(job),
                                     job->blocks ? SIZE_MAX : FP_PART_CHUNKS, part);

    if (cursor->reader && (rank >= OPEN_RANKS || job->run != fp_log_last_run(job->log)))
        ffs_file_rest(cursor->reader);
    return status;
}

/* `rank` is one of the run's own. */
static cairn_status read_part(const reading *job, spool_cursor *cursor, uint64_t rank,
                              cairn_event **part)
{
    *part = NULL;

    cairn_status status = read_listed(job, cursor, rank, part);

    /* Ranks that outlive a crash may have added files. */
    if (status == CAIRN_END && (status = fp_run_list(job->log, job->run)) == CAIRN_OK)
        status = read_listed(job, cursor, rank, part);
    if (status == CAIRN_END)
        cm_set_error("rank %" PRIu64 "'s part of step %" PRIu64 " is missing or cut short", rank,
                     job->step);
    if (status == CAIRN_OK && (status = check_part(*part)) == CAIRN_OK &&
        fp_part_of(*part)->step != job->step)
        status = cm_fail(CAIRN_CORRUPT, "another step is in the place of step %" PRIu64, job->step);
    if (status == CAIRN_OK && job->since < job->step)
        status = inherit_from_file(job, rank, part);
    if (status != CAIRN_OK) {
        event_release(*part);
        *part = NULL;
    }
    return status;
}

/* Only a few runs are being read at any time, and the others need no cursors. */
static cairn_status open_cursors(const reading *job)
{
    const fp_log *log = job->log;
    size_t open = 0;

    if (job->run->cursors)
        return CAIRN_OK;
    for (size_t i = 0; i < log->runs.count; i++)
        open += log->runs.at[i].cursors != NULL;
    for (size_t i = 0; open >= OPEN_RUNS && i < log->runs.count; i++)
        fp_run_close_cursors(&log->runs.at[i]);
    job->run->cursors = calloc(job->run->card.ranks, sizeof *job->run->cursors);
    return job->run->cursors ? CAIRN_OK : cm_fail_memory();
}

/* Adds the parts of those of the run's ranks that `rank` stands for. */
static cairn_status read_share(const reading *job, uint64_t rank, fp_merger *merger)
{
    uint64_t ranks = job->run->card.ranks, each = (ranks - 1) / job->log->card.ranks + 1;
    cairn_event *part;

    CM_TRY(open_cursors(job));
    for (uint64_t own = rank * each; own < CM_MIN((rank + 1) * each, ranks); own++) {
        CM_TRY(read_part(job, &job->run->cursors[own], own, &part));
        CM_TRY(fp_merger_add(merger, part));
        CM_TRY(check_entries(part));
    }
    return CAIRN_OK;
}

cairn_status fp_log_recall(fp_log *log, int rank, uint64_t step, uint64_t since, bool blocks,
                           cairn_node *node, cairn_event **part)
{
    uint64_t until;
    reading job = {log, fp_log_run_of(log, step, &until), step, since, blocks, node};
    /* Each run counted its layouts from 1, and one run's must not pass for another's. */
    uint64_t base = (uint64_t)(job.run - log->runs.at + 1) << RUN_SHIFT;
    fp_merger merger = {.lead = {.step = step, .layout_version = base}};
    cairn_status status = read_share(&job, (uint64_t)rank, &merger);

    *part = NULL;
    if (status == CAIRN_OK)
        status = fp_merger_finish(&merger, blocks, node, pool_for(&job), part);
    fp_merger_free(&merger);
    return fp_log_blame(log, status);
}

cairn_status fp_log_read(fp_log *log, spool_cursor *cursor, int rank, uint64_t step, uint64_t since,
                         bool blocks, cairn_node *node, cairn_event **part)
{
    reading job = {log, fp_log_last_run(log), step, since, blocks, node};
    bool earlier = log->runs.count > 1 && step < job.run->card.first;
    cairn_status status = earlier
                              ? fp_log_recall(log, rank, step, since, blocks, node, part)
                              : fp_log_blame(log, read_part(&job, cursor, (uint64_t)rank, part));

    return status == CAIRN_END && (earlier || log->card.closed) ? CAIRN_CORRUPT : status;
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
