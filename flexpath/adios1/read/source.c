/* Finding a channel, agreeing among the ranks, and moving about in an indexed one. */
#include "flexpath/adios1/read/file.h"

#include <cairn/manage.h>

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define PATIENCE 5.0 /* seconds, after which a wait says what it is for */
#define SHORTEST_PAUSE 0.0005
#define LONGEST_PAUSE 0.05
#define PAUSE_SHARE 16 /* of the time waited so far */

enum {
    NEAR = 16,                  /* steps that cost less to go through than a seek does */
    MANY_VARIABLES = 256,       /* for which entering a step costs more than subscribing */
    MAX_BOOKMARKED_PARTS = 256, /* each of which may hold a descriptor */
};

double a1_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void a1_share(const a1_file *file, void *data, size_t size)
{
    if (file->comm != MPI_COMM_NULL)
        MPI_Bcast(data, (int)size, MPI_BYTE, 0, file->comm);
}

int a1_fail_reading(const a1_file *file, cairn_status status)
{
    int code = err_file_read_error;

    if (status == CAIRN_NO_MEMORY)
        code = err_no_memory;
    else if (status == CAIRN_TIMED_OUT)
        code = err_step_notready;
    else if (status == CAIRN_PEER_LOST || status == CAIRN_UNREACHABLE || status == CAIRN_EVICTED ||
             status == CAIRN_DENIED)
        code = err_connection_failed;
    return a1_fail(code, "cannot read \"%s\": %s", file->fp.path, cairn_last_error());
}

/* A subscriber that only looks consumes nothing, and never holds up the writer. */
static cairn_status look(const a1_file *file, cairn_subscriber **in)
{
    char *settings;

    if (asprintf(&settings, "%s look=on", file->parameters.settings) < 0)
        return CAIRN_NO_MEMORY;

    cairn_status status = cairn_subscribe(file->channel, NULL, settings, in);

    free(settings);
    return status;
}

static const char *with_suffix(const a1_file *file, const char *suffix, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s%s", file->channel, suffix);
    return path;
}

static int refuse_bp(const a1_file *file)
{
    if (!a1_bp_file_is_latest(file->channel))
        return 0;
    return a1_fail(err_file_open_error,
                   "\"%s\" is a BP file, which only ADIOS itself reads; Cairn reads its own "
                   "channels and logs, and has no newer one of that name",
                   file->fp.path);
}

/* The log itself says which steps are whole. A live writer's rank 0 may have yet to hear. */
static cairn_status survey_kept(const a1_file *file, a1_survey *survey)
{
    cairn_subscriber *in = NULL;
    uint64_t first, end;
    cairn_status status = look(file, &in);

    if (status == CAIRN_OK)
        status = cairn_kept_steps(in, CAIRN_WAIT, &first, &end);
    survey->kept = status == CAIRN_OK;
    if (survey->kept) {
        survey->first = first;
        survey->end = end;
    }
    (void)cairn_subscriber_close(in);
    return status == CAIRN_NOT_FOUND ? CAIRN_OK : status;
}

static int survey_once(const a1_file *file, a1_survey *survey)
{
    cairn_channel_info info;
    cairn_status status = cairn_channel_inspect(file->channel, &info);

    *survey = (a1_survey){0};
    if (!file->live && !file->in)
        A1_READ_TRY(refuse_bp(file));
    survey->has_died = status == CAIRN_OK && info.state == CAIRN_CHANNEL_STALE;
    if (status == CAIRN_NOT_FOUND || survey->has_died)
        return 0;
    if (status != CAIRN_OK)
        return a1_fail_reading(file, status);
    *survey = (a1_survey){.exists = true,
                          .live = info.state == CAIRN_CHANNEL_LIVE ||
                                  info.state == CAIRN_CHANNEL_UNREACHABLE,
                          .kept = info.state == CAIRN_CHANNEL_KEPT,
                          .first = info.first_step,
                          .end = info.end_step,
                          .bytes = info.log_bytes};
    if (info.state == CAIRN_CHANNEL_CRASHED ||
        (survey->live && !file->live && !(file->fp.is_streaming && a1_is_staging(file->method))))
        status = survey_kept(file, survey);
    survey->has_run = survey->live || survey->kept || info.state == CAIRN_CHANNEL_UNREAD;
    return status == CAIRN_OK ? 0 : a1_fail_reading(file, status);
}

int a1_await(a1_file *file, a1_survey_test *suffices, double timeout, a1_survey *survey)
{
    double start = a1_now();

    for (bool has_said = false;;) {
        A1_READ_TRY(survey_once(file, survey));

        double waited = a1_now() - start;
        double pause = MIN(MAX(waited / PAUSE_SHARE, SHORTEST_PAUSE), LONGEST_PAUSE);

        if (!suffices || suffices(file, survey) || waited >= timeout)
            return 0;
        if (waited >= PATIENCE && !has_said)
            a1_warn("waiting for a writer to give \"%s\" %s step%s", file->channel,
                    file->in ? "another" : "a",
                    survey->has_died ? "; the last died with its steps in memory"
                    : survey->exists && !survey->has_run
                        ? "; its last run has been read or died, and run=last would read that"
                        : "");
        has_said = waited >= PATIENCE;
        nanosleep(&(struct timespec){0, (long)(MIN(pause, timeout - waited) * 1e9)}, NULL);
    }
}

cairn_status a1_note_step(a1_file *file, cairn_status status)
{
    cairn_step_info info;

    if (status == CAIRN_OK)
        status = cairn_inquire_step(file->in, &info);
    file->in_step = status == CAIRN_OK;
    if (file->in_step)
        file->step = info.number;
    return status;
}

/* A run that appends has another id, but the same log. */
bool a1_is_replaced(const a1_file *file)
{
    char path[PATH_MAX];
    struct stat ours, there;

    return file->log >= 0 &&
           (fstat(file->log, &ours) != 0 ||
            stat(with_suffix(file, ".cairnlog", path), &there) != 0 || ours.st_ino != there.st_ino);
}

static int fail_gone(a1_file *file, uint64_t step)
{
    file->in_step = false;
    return a1_fail(err_step_disappeared, "step %" PRIu64 " of \"%s\" is gone: %s", step,
                   file->fp.path,
                   file->live   ? "it was released, by adios_release_step or adios_advance_step"
                   : file->kept ? "the file has been replaced or removed since it was opened"
                                : "its writer keeps no steps, and has moved on");
}

/* Enters the first step that is held now. */
static int rewind_channel(a1_file *file, uint64_t for_step)
{
    cairn_step_info info;

    (void)cairn_subscriber_close(file->in);
    file->in = NULL;

    cairn_status status = look(file, &file->in);

    if (status == CAIRN_OK)
        status = cairn_next_step(file->in, CAIRN_WAIT);
    status = a1_note_step(file, status);
    if (status == CAIRN_END || status == CAIRN_NOT_FOUND)
        return fail_gone(file, for_step);
    if (status != CAIRN_OK || (status = cairn_inquire_step(file->in, &info)) != CAIRN_OK)
        return a1_fail_reading(file, status);
    if (!file->run[0])
        snprintf(file->run, sizeof file->run, "%s", info.run);
    if (file->log >= 0 ? a1_is_replaced(file) : strcmp(file->run, info.run) != 0) {
        (void)cairn_subscriber_close(file->in);
        file->in = NULL;
        return fail_gone(file, for_step);
    }
    return 0;
}

static cairn_status walk_to(a1_file *file, uint64_t step)
{
    cairn_status status = CAIRN_OK;

    while (status == CAIRN_OK && file->step < step)
        status = a1_note_step(file, cairn_next_step(file->in, CAIRN_WAIT));
    return status;
}

void a1_drop_bookmarks(a1_file *file)
{
    while (file->bookmark_count > 0)
        (void)cairn_subscriber_close(file->bookmarks[--file->bookmark_count].in);
}

/* Entering a step takes time for each of its variables, and many programs go through all steps for
 * each variable in turn. Returns whether the subscriber is now one that was left in `step`. */
static bool use_bookmarks(a1_file *file, uint64_t step)
{
    a1_bookmark here = {file->in, file->step};
    cairn_step_info info;

    for (int i = 0; i < file->bookmark_count; i++) {
        if (file->bookmarks[i].step == step) {
            file->in = file->bookmarks[i].in;
            file->step = step;
            file->bookmarks[i] = here;
            return true;
        }
    }
    file->goes_back |= step < file->step;
    if (file->goes_back && file->index.entry_count >= MANY_VARIABLES &&
        file->bookmark_count < A1_MAX_BOOKMARKS &&
        cairn_inquire_step(file->in, &info) == CAIRN_OK &&
        (file->bookmark_count + 1) * info.publisher_ranks <= MAX_BOOKMARKED_PARTS) {
        file->bookmarks[file->bookmark_count++] = here;
        file->in = NULL;
        file->in_step = false;
    }
    return false;
}

int a1_go_to(a1_file *file, uint64_t step)
{
    cairn_status status = CAIRN_END;

    if (file->in_step && file->step == step)
        return 0;
    if (file->live)
        return fail_gone(file, step);
    if (file->in_step && file->kept && use_bookmarks(file, step))
        return 0;
    if (!file->in_step || (!file->kept && step < file->step))
        A1_READ_TRY(rewind_channel(file, step));
    if (step >= file->step && (!file->kept || step - file->step <= NEAR))
        status = walk_to(file, step);
    if (status == CAIRN_END && file->kept)
        status = a1_note_step(file, cairn_seek_step(file->in, step, CAIRN_WAIT));
    if (status == CAIRN_OK && file->step == step)
        return 0;
    return status == CAIRN_OK || !file->kept || a1_is_replaced(file)
               ? fail_gone(file, step)
               : a1_fail_reading(file, status);
}

int a1_extend(a1_file *file, const a1_survey *survey)
{
    char path[PATH_MAX];

    if (file->index.time_count == 0) {
        file->end = survey->first;
        file->kept = survey->kept;
        if (file->kept)
            file->log = open(with_suffix(file, ".cairnlog", path), O_PATH | O_CLOEXEC);
    }
    file->fp.file_size = survey->bytes;
    /* A subscriber that looks has only the steps that were there when it came. */
    if (file->end < survey->end) {
        a1_drop_bookmarks(file);
        file->in_step = file->goes_back = false;
    }
    for (; file->end < survey->end; file->end++) {
        A1_READ_TRY(a1_go_to(file, file->end));
        A1_READ_TRY(a1_index_step(file));
        file->fp.last_step = (int)file->index.time_count - 1;
    }
    return 0;
}
