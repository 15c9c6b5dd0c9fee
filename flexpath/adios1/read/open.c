/* Opening, advancing and closing. Whatever depends on the time has one outcome for all ranks. */
#include "flexpath/adios1/link.h"
#include "flexpath/adios1/read/file.h"
#include "flexpath/adios1/replace.h"

#include <cairn/manage.h>
#include <cairn/mpi.h>

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define ATTACHING                                                                                  \
    5.0 /* seconds in which to reach a step that is there, however short the timeout */

enum {
    BP_VERSION = 3, /* what ADIOS 1.13 writes */
    SUGGESTION_SIZE = 64,
};

a1_file *a1_enter(const ADIOS_FILE *fp, const char *call)
{
    adios_errno = err_no_error;
    if (!fp)
        a1_fail(err_invalid_file_pointer, "%s was given NULL for a file", call);
    return fp ? fp->internal_data : NULL;
}

static void join(a1_file *file, MPI_Comm comm)
{
    int ranks;

    if (a1_ranks_of(comm, &file->rank, &ranks) != MPI_COMM_NULL)
        MPI_Comm_dup(comm, &file->comm);
}

static int destroy(a1_file *file)
{
    if (file->live && file->in_step)
        (void)cairn_finish_step(file->in);

    cairn_status status = cairn_subscriber_close(file->in);
    int code =
        status == CAIRN_OK || adios_errno || file->is_broken ? 0 : a1_fail_reading(file, status);

    if (file->comm != MPI_COMM_NULL && a1_mpi_is_running())
        MPI_Comm_free(&file->comm);
    if (file->log >= 0)
        close(file->log);
    a1_drop_bookmarks(file);
    a1_drop_requests(file);
    a1_index_free(file);
    free(file->chunk);
    free(file->parameters.settings);
    free(file->channel);
    free(file->fp.path);
    free(file);
    return code;
}

static int name_channel(a1_file *file, const char *name)
{
    if (!name || !name[0])
        return a1_fail(err_invalid_argument, "a file or a stream needs a name to be opened");

    char *here = name[0] == '/' || strstr(name, "://") ? NULL : getcwd(NULL, 0);

    if (asprintf(&file->channel, "%s%s%s", here ? here : "", here ? "/" : "", name) < 0)
        file->channel = NULL;
    free(here);

    char renamed[PATH_MAX];

    if (file->channel && a1_link_is_renamed(file->channel, renamed)) {
        free(file->channel);
        file->channel = strdup(renamed);
    }
    file->fp.path = strdup(name);
    return file->channel && file->fp.path ? 0 : a1_fail_memory();
}

/* FLEXPATH always waits, so its programs give 0 and count on that. */
static double seconds_for(const a1_file *file, float timeout)
{
    bool waits = timeout == 0 && file->method == ADIOS_READ_METHOD_FLEXPATH;

    return timeout >= 0 && !waits ? timeout : INFINITY;
}

/* Whether the method's parameters or else the environment give a setting. */
static bool is_set(const a1_file *file, const char *parameter, const char *variable)
{
    return strstr(file->parameters.settings, parameter) || getenv(variable);
}

static bool is_indexed(const a1_file *file, const a1_survey *survey)
{
    return !file->fp.is_streaming || (survey->kept && !a1_is_staging(file->method));
}

static bool can_open(const a1_file *file, const a1_survey *survey)
{
    if (is_indexed(file, survey))
        return survey->end > survey->first;
    return survey->has_run || (survey->exists && is_set(file, " run=", "CAIRN_RUN"));
}

static bool has_more(const a1_file *file, const a1_survey *survey)
{
    return survey->end > file->end || a1_is_replaced(file);
}

static int survey_together(a1_file *file, a1_survey_test *suffices, double timeout,
                           a1_survey *survey)
{
    *survey = (a1_survey){0};
    A1_READ_TRY(a1_agree(file->comm, file->rank ? 0 : a1_await(file, suffices, timeout, survey)));
    a1_share(file, survey, sizeof *survey);
    return 0;
}

/* Once any rank has the step, or knows that there is none, the others soon will. */
static cairn_status next_together(a1_file *file, double timeout)
{
    cairn_status status = cairn_next_step(file->in, isinf(timeout) ? CAIRN_WAIT : timeout);
    int knows = status != CAIRN_TIMED_OUT;

    if (file->comm != MPI_COMM_NULL && !isinf(timeout))
        MPI_Allreduce(MPI_IN_PLACE, &knows, 1, MPI_INT, MPI_MAX, file->comm);
    if (knows && status == CAIRN_TIMED_OUT)
        status = cairn_next_step(file->in, INFINITY);
    return a1_note_step(file, status);
}

static int show_live_step(a1_file *file)
{
    file->fp.current_step = file->fp.last_step = (int)(file->step & INT_MAX);
    A1_READ_TRY(a1_index_step(file));
    return a1_list(file);
}

/* The reader's own choice of steps goes before the writer's. */
static cairn_status subscribe(a1_file *file)
{
    char suggestion[SUGGESTION_SIZE] = "", *settings;
    const char *given;

    file->is_dealt =
        is_set(file, " share=", "CAIRN_SHARE") || is_set(file, " every=", "CAIRN_EVERY");
    if (file->rank == 0 && !file->is_dealt && !is_set(file, " flow=", "CAIRN_FLOW") &&
        cairn_channel_suggestion(file->channel, &given) == CAIRN_OK)
        snprintf(suggestion, sizeof suggestion, "%s", given);
    a1_share(file, suggestion, sizeof suggestion);
    file->is_dealt |= strstr(suggestion, "share=") != NULL;
    if (asprintf(&settings, "%s %s", suggestion, file->parameters.settings) < 0)
        return CAIRN_NO_MEMORY;

    cairn_status status = file->comm == MPI_COMM_NULL
                              ? cairn_subscribe(file->channel, NULL, settings, &file->in)
                              : cairn_mpi_subscribe(file->channel, file->comm, settings, &file->in);

    free(settings);
    return status;
}

/* ADIOS's file methods give another code than its manual does. */
static int fail_not_found(const a1_file *file, const a1_survey *survey)
{
    const char *why = survey->has_died  ? "its writer died with its steps in memory"
                      : !survey->exists ? "it has no writer and no log"
                      : survey->has_run ? "it has no step"
                      : file->fp.is_streaming
                          ? "its last run has been read or died, and run=last would read that"
                          : "its log has no whole step";
    int code = a1_is_staging(file->method) ? err_file_not_found : err_file_open_error;

    return (file->rank ? a1_fail_quietly : a1_fail)(code, "cannot open \"%s\": %s", file->fp.path,
                                                    why);
}

static int open_live(a1_file *file, const a1_survey *survey, double timeout)
{
    bool is_there = !survey->live || survey->end > survey->first;
    cairn_step_info info;
    cairn_status status = subscribe(file);

    file->live = true;
    if (status == CAIRN_OK)
        status = next_together(file, is_there ? MAX(timeout, ATTACHING) : timeout);
    if (status == CAIRN_TIMED_OUT)
        return fail_not_found(file, survey);
    if (status == CAIRN_END)
        return a1_fail(err_end_of_stream, "\"%s\" has ended, with no step to read", file->fp.path);
    if (status != CAIRN_OK || (status = cairn_inquire_step(file->in, &info)) != CAIRN_OK)
        return a1_fail_reading(file, status);
    file->is_over = strcmp(info.transport, "log") == 0;
    return show_live_step(file);
}

static int open_channel(a1_file *file, double timeout)
{
    double start = a1_now();
    a1_survey survey;

    if (file->rank == 0)
        a1_bring_back(file->channel, false);
    A1_READ_TRY(survey_together(file, can_open, timeout, &survey));
    if (!can_open(file, &survey))
        return fail_not_found(file, &survey);
    if (!is_indexed(file, &survey))
        return a1_agree(file->comm, open_live(file, &survey, MAX(timeout - (a1_now() - start), 0)));

    int code = a1_extend(file, &survey);

    return a1_agree(file->comm, code ? code : a1_list(file));
}

static ADIOS_FILE *open_file(const char *name, enum ADIOS_READ_METHOD method, MPI_Comm comm,
                             bool is_streaming, float timeout)
{
    a1_file *file = malloc(sizeof *file);

    if (!file) {
        a1_fail_memory();
        return NULL;
    }
    *file = (a1_file){.fp = {.fh = (uintptr_t)file,
                             .is_streaming = is_streaming,
                             .endianness = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
                             .version = BP_VERSION,
                             .internal_data = file},
                      .method = method,
                      .comm = MPI_COMM_NULL,
                      .log = -1,
                      .group_in_view = -1,
                      .data_view = LOGICAL_DATA_VIEW};
    join(file, comm);

    int code = a1_method_parameters(method, &file->parameters);

    if (a1_agree(file->comm, code ? code : name_channel(file, name)) ||
        open_channel(file, is_streaming ? seconds_for(file, timeout) : 0)) {
        destroy(file);
        return NULL;
    }
    return &file->fp;
}

ADIOS_FILE *adios_read_open(const char *fname, enum ADIOS_READ_METHOD method, MPI_Comm comm,
                            enum ADIOS_LOCKMODE lock_mode, float timeout_sec)
{
    (void)lock_mode;
    return open_file(fname, method, comm, true, timeout_sec);
}

ADIOS_FILE *adios_read_open_file(const char *fname, enum ADIOS_READ_METHOD method, MPI_Comm comm)
{
    return open_file(fname, method, comm, false, 0);
}

int adios_read_close(ADIOS_FILE *fp)
{
    a1_file *file = a1_enter(fp, __func__);

    return file ? destroy(file) : adios_errno;
}

static int fail_not_ready(const a1_file *file)
{
    return a1_fail_quietly(err_step_notready, "\"%s\" has no step after step %d yet", file->fp.path,
                           file->fp.current_step);
}

static int fail_ended(const a1_file *file)
{
    return a1_fail_quietly(err_end_of_stream, "\"%s\" has ended, after step %d", file->fp.path,
                           file->fp.current_step);
}

/* Many programs go on until the end of the stream, whatever else fails. So a break is an error at
 * first, and the end from then on. */
static int advance_live(a1_file *file, bool to_newest, double timeout)
{
    a1_survey newest = {0};

    if (file->is_broken)
        return fail_ended(file);
    if (to_newest && !file->is_dealt)
        A1_READ_TRY(survey_together(file, NULL, 0, &newest));

    bool is_there = (file->is_over && !file->is_dealt) || newest.end > file->step + 1;
    cairn_status status = next_together(file, is_there ? INFINITY : timeout);

    while (status == CAIRN_OK && file->step + 1 < newest.end)
        status = next_together(file, INFINITY);
    if (status == CAIRN_OK)
        return show_live_step(file);
    if (status == CAIRN_TIMED_OUT)
        return fail_not_ready(file);
    file->is_broken = status != CAIRN_END;
    return file->is_broken ? a1_fail_reading(file, status) : fail_ended(file);
}

static bool has_more_or_no_writer(const a1_file *file, const a1_survey *survey)
{
    return has_more(file, survey) || !survey->live;
}

/* As in ADIOS, a file has no end, since any later program may add to it. But rather than wait for
 * ever for such a program, it ends with its writer. An update is not a new step. */
static int await_later_step(a1_file *file, double timeout)
{
    double start = a1_now();
    a1_survey survey;

    do {
        uint64_t end = file->end;

        A1_READ_TRY(survey_together(file, isinf(timeout) ? has_more_or_no_writer : has_more,
                                    timeout - (a1_now() - start), &survey));
        A1_READ_TRY(a1_agree(
            file->comm, a1_is_replaced(file)
                            ? a1_fail_quietly(err_end_of_stream,
                                              "\"%s\" has been replaced or removed", file->fp.path)
                            : a1_extend(file, &survey)));
        if (file->end == end)
            break;
    } while (file->fp.current_step == file->fp.last_step);
    if (file->fp.current_step < file->fp.last_step)
        return 0;
    return isinf(timeout) ? fail_ended(file) : fail_not_ready(file);
}

static int advance_indexed(a1_file *file, bool to_newest, double timeout)
{
    ADIOS_FILE *fp = &file->fp;
    bool is_last = fp->current_step == fp->last_step;
    int code = is_last || to_newest ? await_later_step(file, is_last ? timeout : 0) : 0;

    if (!code)
        fp->current_step = to_newest ? fp->last_step : fp->current_step + 1;

    /* Even a failure may have moved the index's memory. */
    int listed = a1_list(file);

    return listed ? listed : code;
}

int adios_advance_step(ADIOS_FILE *fp, int last, float timeout_sec)
{
    a1_file *file = a1_enter(fp, __func__);

    if (!file)
        return adios_errno;
    if (!fp->is_streaming)
        return a1_fail(err_end_of_stream, "\"%s\" is open as a file, so it has no next step",
                       fp->path);
    a1_drop_requests(file);
    return (file->live ? advance_live : advance_indexed)(file, last,
                                                         seconds_for(file, timeout_sec));
}

void adios_release_step(ADIOS_FILE *fp)
{
    a1_file *file = a1_enter(fp, __func__);

    if (!file || !file->live || !file->in_step)
        return;
    file->in_step = false;
    /* The next advance reports a failure. */
    (void)cairn_finish_step(file->in);
}
