#include "script.h"

#include "../job/job.h"
#include "words.h"

#include <errno.h>
#include <lammps/library.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum {
    MAX_BYTES = 1 << 30,
    MAX_NESTING = 64, /* of include and if */
};

struct script {
    char *text;
    const char *cursor;
    char *label; /* that a jump is looking for, or NULL */
};

typedef struct interpreter {
    void *lammps;
    script_handler *handler;
    void *arg;
    script *file; /* the innermost one */
    int nesting;
    bool skip_jump; /* `next` has used up a variable */
    bool quit;
    int status;
} interpreter;

static void execute(interpreter *in, const char *command);

/* Files */

/* Returns NULL, or why the file is no script. */
static const char *read_text(const char *path, char **text, int *length)
{
    FILE *stream = fopen(path, "r");
    size_t capacity = 0;

    if (!stream)
        return strerror(errno);
    ssize_t size = getdelim(text, &capacity, '\0', stream);
    int error = ferror(stream) ? errno : 0;

    fclose(stream);
    if (error)
        return strerror(error);
    if (size > MAX_BYTES)
        return "it is larger than 1 GiB";
    if (size > 0 && (*text)[size - 1] == '\0')
        return "it holds a zero byte; save it as ASCII or UTF-8";
    *length = size > 0 ? (int)size : 0;
    return NULL;
}

static void rewind_script(script *file)
{
    file->cursor = file->text + (strncmp(file->text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0);
}

static void load(script *file, const char *path)
{
    char *text = NULL;
    int length = -1;
    const char *problem = job_rank() == 0 ? read_text(path, &text, &length) : NULL;

    MPI_Bcast(&length, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (length < 0)
        job_fail(1, "cannot read the script %s: %s", path, problem ? problem : "");
    free(file->text);
    file->text = allocate((size_t)length + 1, 1);
    if (text)
        memcpy(file->text, text, (size_t)length);
    free(text);
    MPI_Bcast(file->text, length, MPI_CHAR, 0, MPI_COMM_WORLD);
    rewind_script(file);
}

script *script_open(const char *path)
{
    script *file = allocate(1, sizeof *file);

    load(file, path);
    return file;
}

void script_close(script *file)
{
    free(file->text);
    free(file);
}

static void run_file(interpreter *in, script *file)
{
    script *outer = in->file;

    in->file = file;
    for (char *command; !in->quit && (command = next_command(&file->cursor)); free(command))
        execute(in, command);
    if (file->label)
        job_fail(1, "the script jumps to the label %s, which it does not have", file->label);
    in->file = outer;
}

/* Questions for LAMMPS, which answers in a variable */

void script_command(void *lammps, const char *command)
{
    char message[512];

    lammps_command(lammps, command);
    /* A LAMMPS built without exceptions has already said this, and ended the job. */
    if (lammps_get_last_error_message(lammps, message, sizeof message))
        job_abort("%s", message);
}

/* Frees `question`. Returns a copy of the answer, or NULL if none was given. */
static char *ask(interpreter *in, char *question)
{
    script_command(in->lammps, question);
    free(question);
    if (!lammps_has_id(in->lammps, "variable", "cairn_answer"))
        return NULL;
    const char *value = lammps_extract_variable(in->lammps, "cairn_answer", NULL);
    char *answer = format_text("%s", value);

    script_command(in->lammps, "variable cairn_answer delete");
    return answer;
}

/* A copy of `command` with no comment, and with the values of the variables that are not quoted. */
static char *substitute(interpreter *in, const char *command)
{
    char *result = NULL;
    size_t size;
    FILE *out = open_memstream(&result, &size);

    for (char *word; out && (word = next_word(&command)); free(word)) {
        char *value = NULL;

        if (!is_quoted(word) && strchr(word, '$'))
            value = ask(in, format_text("variable cairn_answer string \"%s\"", word));
        fprintf(out, "%s ", value ? value : word);
        free(value);
    }
    if (!out || fclose(out) != 0)
        job_abort("out of memory");
    return result;
}

/* The commands that choose the next command */

static char *argument(const char **rest, const char *command)
{
    char *word = next_word(rest);

    if (!word)
        job_fail(1, "the script's %s command lacks an argument", command);
    return word;
}

static bool next_condition_holds(interpreter *in, const char **rest)
{
    char *condition = argument(rest, "if");
    char *answer = ask(in, format_text("if %s then 'variable cairn_answer string 1'", condition));
    bool holds = answer != NULL;

    free(condition);
    free(answer);
    return holds;
}

static void follow_if(interpreter *in, const char *rest)
{
    bool chosen = next_condition_holds(in, &rest);
    char *word = argument(&rest, "if");

    if (strcmp(word, "then") != 0)
        job_fail(1, "the script's if command has \"%s\" in place of \"then\"", word);
    free(word);
    for (; (word = unquote(next_word(&rest))); free(word)) {
        bool otherwise = strcmp(word, "else") == 0;

        if (!otherwise && strcmp(word, "elif") != 0) {
            if (chosen && !in->quit)
                execute(in, word);
        } else if (chosen) {
            break;
        } else {
            chosen = otherwise || next_condition_holds(in, &rest);
        }
    }
    free(word);
}

static void follow_include(interpreter *in, const char *rest)
{
    char *path = unquote(argument(&rest, "include"));
    script *file = script_open(path);

    run_file(in, file);
    script_close(file);
    free(path);
}

static void follow_jump(interpreter *in, const char *rest)
{
    char *path = unquote(argument(&rest, "jump"));

    if (!in->skip_jump) {
        if (strcmp(path, "SELF") == 0)
            rewind_script(in->file);
        else
            load(in->file, path);
        in->file->label = unquote(next_word(&rest));
    }
    in->skip_jump = false;
    free(path);
}

static void follow_label(interpreter *in, const char *rest)
{
    char *label = unquote(argument(&rest, "label"));

    if (in->file->label && strcmp(label, in->file->label) == 0) {
        free(in->file->label);
        in->file->label = NULL;
    }
    free(label);
}

/* LAMMPS deletes a variable that has no next value. */
static void follow_next(interpreter *in, const char *rest)
{
    int before = lammps_id_count(in->lammps, "variable");
    char *command = format_text("next %s", rest);

    script_command(in->lammps, command);
    in->skip_jump |= lammps_id_count(in->lammps, "variable") < before;
    free(command);
}

static void follow_quit(interpreter *in, const char *rest)
{
    in->quit = true;
    in->status = (int)strtol(rest, NULL, 10);
}

typedef void follower(interpreter *in, const char *rest);

static follower *find_follower(const char *name)
{
    static const struct {
        const char *name;
        follower *follow;
    } table[] = {{"if", follow_if},       {"include", follow_include}, {"jump", follow_jump},
                 {"label", follow_label}, {"next", follow_next},       {"quit", follow_quit}};

    for (size_t i = 0; i < sizeof table / sizeof *table; i++)
        if (strcmp(name, table[i].name) == 0)
            return table[i].follow;
    return NULL;
}

/* `run ... every` and `partition` execute other commands inside LAMMPS, out of our sight. */
static void refuse_hidden_jump(const char *name, const char *rest)
{
    if (strcmp(name, "run") != 0 && strcmp(name, "partition") != 0)
        return;
    for (char *word; (word = next_word(&rest)); free(word))
        if (strcmp(word, "jump") == 0 || strstr(word, "jump "))
            job_fail(1,
                     "a jump inside a %s command cannot be followed; write the loop with label, "
                     "if and jump",
                     name);
}

static void dispatch(interpreter *in, const char *command)
{
    const char *rest = command;
    char *name = unquote(next_word(&rest));
    follower *follow = name ? find_follower(name) : NULL;

    if (follow) {
        follow(in, rest);
    } else if (name) {
        refuse_hidden_jump(name, rest);
        in->handler(name, command, in->arg);
    }
    free(name);
}

static void execute(interpreter *in, const char *command)
{
    const char *rest = command;
    char *name = next_word(&rest);

    if (++in->nesting > MAX_NESTING)
        job_fail(1, "the script nests include and if more than %d deep", MAX_NESTING);
    if (!name || in->file->label) {
        if (name && strcmp(name, "label") == 0)
            follow_label(in, rest);
    } else if (strchr(name, '$') || find_follower(name)) {
        char *plain = substitute(in, command);

        dispatch(in, plain);
        free(plain);
    } else {
        dispatch(in, command);
    }
    in->nesting--;
    free(name);
}

int script_run(script *file, void *lammps, script_handler *handler, void *arg)
{
    interpreter in = {.lammps = lammps, .handler = handler, .arg = arg};

    run_file(&in, file);
    return in.status;
}
