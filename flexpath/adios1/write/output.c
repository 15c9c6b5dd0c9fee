/* Opening and ending outputs. Closing a channel waits for all its ranks, so each choice to close
 * one here rests only on what all of them know alike. */
#include "flexpath/adios1/write/output.h"

#include "flexpath/adios1/link.h"
#include "flexpath/adios1/replace.h"

#include <cairn/mpi.h>

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_IDLE_FILES = 16 /* of one set of ranks */
};

static a1_output *outputs; /* oldest first, which is the order in which all ranks close them */

static void free_output(a1_output *output)
{
    a1_output **link = &outputs;

    while (*link && *link != output)
        link = &(*link)->next;
    if (*link)
        *link = output->next;
    if (output->comm != MPI_COMM_NULL && a1_mpi_is_running())
        MPI_Comm_free(&output->comm);
    a1_put_forget(output);
    free(output->path);
    free(output);
}

/* Of what the name leads to, or else of the log itself; 0 if there is none. */
static ino_t inode_of(const a1_output *output, const char *suffix)
{
    char path[PATH_MAX];
    struct stat found;

    snprintf(path, sizeof path, "%s%s", output->path, suffix);
    return stat(path, &found) == 0 && S_ISDIR(found.st_mode) ? found.st_ino : 0;
}

/* Closing writes to the log by its name, so one that has lost that is left as if by a crash. */
static int close_output(a1_output *output)
{
    int code = 0;

    if (output->in_step)
        (void)cairn_cancel_step(output->publisher);
    if (output->log && output->log != inode_of(output, ".cairnlog"))
        (void)cairn_publisher_abort(output->publisher, "its log has been removed or renamed");
    else if (cairn_publisher_close(output->publisher) != CAIRN_OK)
        code = a1_fail_cairn(err_write_error, output->path);
    if (output->replaces)
        a1_bring_back(output->path, true);
    free_output(output);
    return code;
}

/* Other programs know a log by its own name, so none is left behind its link. */
int a1_outputs_close(void)
{
    if (!outputs)
        return 0;

    char *file = outputs->is_file && outputs->rank == 0 ? strdup(outputs->path) : NULL;
    int code = close_output(outputs), later = a1_outputs_close();

    if (file && !code && !later)
        code = a1_link_settle(file);
    free(file);
    return later ? later : code;
}

/* A rank that exits before MPI_Finalize may be the only one, so it must not wait for the others. */
static void save_at_exit(void)
{
    for (a1_output *output = outputs, *next; output; output = next) {
        next = output->next;
        if (output->owner != getpid())
            continue;
        if (output->in_step || (output->ranks > 1 && a1_mpi_is_running())) {
            if (cairn_publisher_abort(output->publisher, "it exited without adios_finalize"))
                a1_fail_cairn(err_write_error, output->path);
            output->publisher = NULL;
            output->in_step = false;
        }
        output->comm = MPI_COMM_NULL;
        close_output(output);
    }
}

char *a1_output_path(const a1_group *group, const char *name)
{
    char here[PATH_MAX], *based = a1_join_path(group->method.base_path, name), *path = based;

    if (based && based[0] != '/') {
        if (!getcwd(here, sizeof here)) {
            a1_fail(err_file_open_error, "cannot tell where %s is: %s", based, strerror(errno));
            free(based);
            return NULL;
        }
        path = a1_join_path(here, strncmp(based, "./", 2) == 0 ? based + 2 : based);
        free(based);
    }
    if (!path)
        a1_no_memory();
    return path;
}

/* One that a group has written once, and has now moved on from, is a file for each step. */
static int close_idle_files(const a1_group *group, MPI_Comm comm)
{
    a1_output *stalest = NULL;
    int idle = 0;

    for (a1_output *output = outputs, *next; output; output = next) {
        next = output->next;
        if (!output->is_file || output->in_step || !a1_ranks_are_same(output->comm, comm))
            continue;
        if (!output->has_appended && (output->group == group->id || idle >= MAX_IDLE_FILES)) {
            A1_TRY(close_output(output));
            continue;
        }
        idle++;
        stalest = !stalest || output->opened < stalest->opened ? output : stalest;
    }
    return idle >= MAX_IDLE_FILES ? close_output(stalest) : 0;
}

static int make_way(const a1_group *group, a1_output *earlier, MPI_Comm comm)
{
    if (earlier && earlier->in_step)
        return a1_fail(err_file_open_error, "%s is open already", earlier->path);
    if (earlier && !a1_ranks_include(comm, earlier->comm))
        return a1_fail(err_file_open_error,
                       "%s is still held by ranks that are not opening it now; give its method the "
                       "parameter release=on",
                       earlier->path);
    if (earlier)
        A1_TRY(close_output(earlier));
    return group->method.streams ? 0 : close_idle_files(group, comm);
}

/* For rank 0. */
static int prepare_file(a1_output *output, char mode)
{
    static bool said;

    a1_bring_back(output->path, true);
    A1_TRY(a1_link_settle(output->path));
    if (mode != 'w' && a1_bp_file_is_latest(output->path))
        return a1_fail(err_file_open_error,
                       "%s is a BP file, which Cairn cannot add to; write under another name",
                       output->path);
    if (!said)
        a1_warn("files are kept as Cairn's logs, and not in BP: %s is %s.cairnlog", output->path,
                output->path);
    said = true;
    if (mode != 'w')
        return 0;
    if (a1_is_bp_file(output->path))
        a1_warn("the BP file %s is left as it is, and is now stale: the new steps are in "
                "%s.cairnlog",
                output->path, output->path);
    return a1_set_aside(output->path, &output->replaces);
}

/* Later settings count, so the program's own override `budget`. A file's steps are on the disk, and
 * need not stay in memory too. */
static int publish(a1_output *output, const a1_method *method, char mode)
{
    char *settings;

    if (asprintf(&settings, "%s %s %s %s",
                 output->is_file && !getenv("CAIRN_BUDGET") ? "budget=0" : "",
                 method->settings ? method->settings : "", method->keeps ? "keep=on" : "",
                 method->keeps && mode != 'w' ? "append=on" : "") < 0)
        settings = NULL;

    int code = a1_agree(output->comm, settings ? 0 : a1_no_memory());

    cairn_status status = CAIRN_OK;

    if (!code && output->ranks > 1)
        status = cairn_mpi_publish(output->path, output->comm, settings, &output->publisher);
    else if (!code)
        status = cairn_publish(output->path, NULL, settings, &output->publisher);
    free(settings);
    if (status == CAIRN_OK)
        return code;
    output->publisher = NULL;
    return a1_fail(err_file_open_error, "adios_open: %s%s", cairn_last_error(),
                   status == CAIRN_IN_USE && output->is_file
                       ? "; with the method's parameter release=on, adios_close would let go of it"
                       : "");
}

/* A stream's ranks do not meet in each step. */
static int begin_step(a1_output *output, const a1_group *group, char mode)
{
    bool has_begun = cairn_begin_step(output->publisher, CAIRN_WAIT) == CAIRN_OK;
    int code = has_begun ? a1_put_begin(output, group, output->is_file && mode == 'u')
                         : a1_fail_cairn(err_file_open_error, "adios_open");

    if (output->is_file)
        code = a1_agree(output->comm, code);
    if (code && has_begun)
        (void)cairn_cancel_step(output->publisher);
    output->in_step = !code;
    output->group = group->id;
    output->opened = a1_tick();
    return code;
}

static int start(a1_output *output, const a1_group *group, char mode)
{
    A1_TRY(a1_agree(output->comm,
                    output->is_file && output->rank == 0 ? prepare_file(output, mode) : 0));
    A1_TRY(publish(output, &group->method, mode));
    output->log = output->is_file ? inode_of(output, ".cairnlog") : 0;
    return begin_step(output, group, mode);
}

/* The handler is registered after Cairn's libraries have theirs, so that it runs before those. */
static void enlist(a1_output *output)
{
    static bool is_registered;
    a1_output **end = &outputs;

    while (*end)
        end = &(*end)->next;
    *end = output;
    if (!is_registered)
        is_registered = atexit(save_at_exit) == 0;
}

/* It takes over `draft->path`. */
static int create(const a1_output *draft, const a1_group *group, char mode, a1_output *earlier,
                  a1_output **output)
{
    a1_output *made = malloc(sizeof *made);
    int code = a1_agree(draft->comm, made ? make_way(group, earlier, draft->comm) : a1_no_memory());

    if (code || !made) {
        free(draft->path);
        free(made);
        return code;
    }
    *made = *draft;
    made->owner = getpid();
    if (draft->comm != MPI_COMM_NULL)
        MPI_Comm_dup(draft->comm, &made->comm);
    code = start(made, group, mode);
    if (code) {
        close_output(made);
        return adios_errno = code;
    }
    enlist(made);
    *output = made;
    return 0;
}

/* Collective. Whether the program has removed or renamed the file, or renamed another to it. */
static bool is_displaced(const a1_output *output)
{
    if (output->rank == 0)
        a1_link_finish_move(output->path);

    int answer = output->rank == 0 && inode_of(output, "") != output->log &&
                 (output->is_linked || inode_of(output, ".cairnlog") != output->log);

    if (output->comm != MPI_COMM_NULL)
        MPI_Bcast(&answer, 1, MPI_INT, 0, output->comm);
    return answer;
}

int a1_output_begin(const a1_group *group, const char *name, char mode, MPI_Comm comm,
                    a1_output **output)
{
    a1_output draft = {.path = a1_output_path(group, name),
                       .is_file = !group->method.streams,
                       .has_appended = !group->method.streams && mode != 'w'};
    a1_output *earlier = outputs;

    if (!draft.path)
        return adios_errno;
    draft.comm = a1_ranks_of(comm, &draft.rank, &draft.ranks);
    while (earlier && strcmp(earlier->path, draft.path) != 0)
        earlier = earlier->next;
    if (!earlier || earlier->in_step || earlier->is_file != draft.is_file ||
        (draft.is_file && mode == 'w') || !a1_ranks_are_same(earlier->comm, draft.comm) ||
        (draft.is_file && is_displaced(earlier)))
        return create(&draft, group, mode, earlier, output);
    free(draft.path);
    earlier->has_appended = draft.has_appended;
    *output = earlier;
    return begin_step(earlier, group, mode);
}

/* A file's ranks meet, so that each of them may read the step as soon as this returns. */
int a1_output_end(a1_output *output, const a1_group *group)
{
    int described = a1_put_attributes(output, group);
    int code = cairn_end_step(output->publisher) == CAIRN_OK
                   ? 0
                   : a1_fail_cairn(err_write_error, "adios_close");

    output->in_step = false;
    if (output->is_file && output->rank == 0 && !output->has_step) {
        a1_link_make(output->path);
        output->is_linked = inode_of(output, "") == output->log;
    }
    output->has_step = true;
    if (output->is_file)
        code = a1_agree(output->comm, code);
    if (!code && output->replaces) {
        output->replaces = false;
        a1_drop_aside(output->path);
    }
    if (output->is_file && group->method.releases) {
        int closed = close_output(output);

        code = code ? code : closed;
    }
    return adios_errno = code ? code : described;
}
