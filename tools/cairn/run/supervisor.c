#include "supervisor.h"

#include "../overlays.h"
#include "../text.h"
#include "crew.h"
#include "signals.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* In seconds: how often the overlay's directory is checked for a deployment, and how often the
 * overlay is asked, in case that did not show one. */
#define GLANCE 0.2
#define LOOK 5.0

typedef struct supervisor {
    const run_spec *spec;
    int signals; /* -1 after the first */
    bool stopping, stop_sent;
    bool failed;
    bool took_part;
    char *last_to_end; /* the last of our nodes that left in good order */

    bool running;
    cairn_report *seen; /* NULL until the first look */
    double next_look;
    struct timespec changed;
} supervisor;

static void write_shell_word(FILE *out, const char *before, const char *word)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-./+:,@";
    bool quoted = !*word || word[strspn(word, plain)];

    fprintf(out, "%s%s", before, quoted ? "'" : "");
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\''", out);
        else
            fputc(*word, out);
    }
    fputs(quoted ? "'" : "", out);
}

static char *replacing_command(const run_spec *spec, const char *node)
{
    char *text;
    size_t size;
    FILE *out = begin_text(&text, &size);

    write_shell_word(out, spec->file[0] == '-' ? "cairn run ./" : "cairn run ", spec->file);
    write_shell_word(out, " --node ", node);
    if (strcmp(spec->overlay, spec->file) != 0)
        write_shell_word(out, " --name ", spec->overlay);
    end_text(out);
    return text;
}

static const cairn_report *latest_report(const supervisor *s)
{
    return s->seen ? s->seen : s->spec->report;
}

/* A run that has not even begun is not worth keeping for a replacement. */
static bool is_essential(const supervisor *s, const member *m)
{
    return s->spec->all_or_none && !m->added && m->restarts == 0;
}

static void start_node(supervisor *s, const cairn_node_report *node, member how)
{
    how.task.file = s->spec->file;
    how.task.overlay = s->spec->overlay;
    how.task.node = node->name;
    how.reads_stdin = node->reads_stdin;
    if (!crew_start(how)) {
        s->failed = true;
        s->stopping |= is_essential(s, &how);
    }
}

static char *cause_of(int wait_status)
{
    if (WIFSIGNALED(wait_status))
        return format_text("was killed by signal %d (%s)", WTERMSIG(wait_status),
                           strsignal(WTERMSIG(wait_status)));
    return format_text("exited with status %d", WEXITSTATUS(wait_status));
}

static void on_death(supervisor *s, const member *dead, int wait_status)
{
    const cairn_node_report *node = find_node(latest_report(s), dead->task.node);
    char *cause = cause_of(wait_status), *command = replacing_command(s->spec, dead->task.node);

    if (s->stopping || !node) {
        complain("node %s %s", dead->task.node, cause);
        /* Stopping again gives it up. */
        s->stop_sent = false;
    } else if (dead->restarts < s->spec->restarts) {
        complain("node %s %s; starting it again (%u of %u)", node->name, cause, dead->restarts + 1,
                 s->spec->restarts);
        bool late = dead->task.late || dead->news == NODE_JOINED;

        start_node(s, node, (member){.task.late = late, .restarts = dead->restarts + 1});
    } else {
        complain("node %s %s; to replace it: %s", node->name, cause, command);
    }
    free(cause);
    free(command);
}

static void on_gone(const member *m, int wait_status, void *arg)
{
    supervisor *s = arg;
    bool harmless =
        m->news == NODE_ENDED || (m->added && (m->news == NODE_TAKEN || m->news == NODE_TOO_LATE));

    s->failed |= !harmless || wait_status != 0;
    s->took_part |= m->news != NODE_REFUSED && m->news != NODE_TAKEN && m->news != NODE_TOO_LATE;
    s->next_look = 0;
    if (m->news == NODE_STARTING || m->news == NODE_JOINED) {
        on_death(s, m, wait_status);
    } else if (m->news == NODE_ENDED || m->news == NODE_ENDED_BADLY) {
        free(s->last_to_end);
        s->last_to_end = format_text("%s", m->task.node);
    } else if (m->news == NODE_TAKEN && !harmless) {
        complain("node %s is running already", m->task.node);
    } else if (m->news == NODE_TOO_LATE && !harmless) {
        complain("node %s cannot join, since the overlay is no longer running", m->task.node);
    } else if (m->news == NODE_REFUSED) {
        s->stopping |= is_essential(s, m);
    }
}

static void listen_for(supervisor *s, double seconds)
{
    if (crew_listen(s->signals, seconds, on_gone, s)) {
        s->signals = -1;
        s->stopping = true;
    }
}

static bool any_is_starting(void)
{
    const member *m = crew_first();

    while (m && m->news != NODE_STARTING)
        m = m->next;
    return m != NULL;
}

static void start_added_nodes(supervisor *s, const cairn_report *report)
{
    for (size_t i = 0; i < report->node_count; i++) {
        const cairn_node_report *node = &report->nodes[i];

        if (node_lives(node) || find_node(latest_report(s), node->name))
            continue;
        if (node->program)
            complain("leaving the new node %s to a program", node->name);
        else
            start_node(s, node, (member){.task.late = true, .added = true});
    }
}

static void look(supervisor *s)
{
    cairn_report *report = NULL;
    cairn_status status = cairn_report_overlay(s->spec->overlay, &report, PATIENCE);

    s->running = status == CAIRN_OK;
    s->next_look = seconds_now() + LOOK;
    if (!s->running)
        return;
    if (s->spec->in_charge && !s->stopping && report->version != latest_report(s)->version)
        start_added_nodes(s, report);
    cairn_report_free(s->seen);
    s->seen = report;
}

/* Asking every node is too dear to do often, and a deployment touches the directory. */
static bool directory_changed(supervisor *s)
{
    char *path = format_text("%s.run", s->spec->overlay);
    struct stat directory;
    struct timespec before = s->changed;

    s->changed = stat(path, &directory) == 0 ? directory.st_mtim : (struct timespec){0};
    free(path);
    return s->changed.tv_sec != before.tv_sec || s->changed.tv_nsec != before.tv_nsec;
}

/* Only one node may begin the run. If that is stopped at once, the others must not begin another.
 */
static void start_all(supervisor *s)
{
    const run_spec *spec = s->spec;
    member how = {.task.late = spec->late, .on_thread = spec->node_count == 1 && !spec->restarts};

    if (how.on_thread)
        sign_messages(spec->nodes[0]->name);
    for (size_t i = 0; i < spec->node_count && !(s->failed && s->stopping); i++) {
        start_node(s, spec->nodes[i], how);
        while (!how.task.late && crew_first() && crew_first()->news != NODE_JOINED)
            listen_for(s, GLANCE);
        how.task.late |= crew_first() || s->last_to_end;
    }
}

/* A node that is still joining would be given up, and so it is waited for. */
static void stop_if_wanted(supervisor *s)
{
    if (!s->stopping || s->stop_sent || any_is_starting())
        return;

    cairn_status status = cairn_overlay_stop(s->spec->overlay);

    s->stop_sent = true;
    if (status != CAIRN_OK && status != CAIRN_NOT_FOUND) {
        complain_of_library("cannot stop the overlay");
        s->failed = true;
    }
}

/* When none of our nodes is left, the overlay may go on if they died or were removed. */
static bool goes_on(supervisor *s)
{
    if (crew_first())
        return true;
    if (!s->spec->in_charge || !s->took_part)
        return false;
    if (directory_changed(s) || seconds_now() >= s->next_look)
        look(s);
    return crew_first() || (s->running && !(s->last_to_end && find_node(s->seen, s->last_to_end)));
}

int supervise(const run_spec *spec)
{
    supervisor s = {.spec = spec, .signals = count_signals(crew_kill)};

    start_all(&s);
    while (goes_on(&s)) {
        listen_for(&s, GLANCE);
        stop_if_wanted(&s);
        if (spec->in_charge && !any_is_starting() &&
            (directory_changed(&s) || seconds_now() >= s.next_look))
            look(&s);
    }
    cairn_report_free(s.seen);
    free(s.last_to_end);
    return s.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
