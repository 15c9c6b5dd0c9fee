/* The calls from adios_init to adios_finalize that are not definitions. */
#include "flexpath/adios1/write/output.h"
#include "flexpath/adios1/write/xml.h"

#include <adios.h>

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* It has neither an output nor an input if its method is NULL. */
typedef struct open_file {
    struct open_file *next;
    int64_t handle; /* never used again, so a stale one is noticed */
    a1_group *group;
    char mode;
    a1_output *output;
    cairn_subscriber *input;
    int rank;
} open_file;

static open_file *files;
static bool is_initialized;

int adios_init_noxml(MPI_Comm comm)
{
    (void)comm;
    is_initialized = true;
    return adios_errno = 0;
}

static int share_text(a1_xml *xml, int rank, MPI_Comm comm)
{
    uint64_t size = xml->text.size;

    MPI_Bcast(&size, 1, MPI_UINT64_T, 0, comm);
    A1_TRY(a1_agree(comm, rank > 0 ? a1_bytes_reserve(&xml->text, size) : 0));
    MPI_Bcast(xml->text.data, (int)size, MPI_BYTE, 0, comm);
    return 0;
}

int adios_init(const char *config, MPI_Comm comm)
{
    int rank, ranks;

    adios_init_noxml(comm);
    comm = a1_ranks_of(comm, &rank, &ranks);

    a1_xml xml = {.path = config ? config : "", .warns = rank == 0};
    int code = a1_agree(comm, rank == 0 ? a1_xml_load(&xml) : 0);

    if (!code && ranks > 1)
        code = share_text(&xml, rank, comm);
    if (!code)
        code = a1_xml_define(&xml);
    free(xml.text.data);
    return code;
}

int adios_is_initialized(void)
{
    return is_initialized;
}

static void forget(open_file *file)
{
    open_file **link = &files;

    while (*link != file)
        link = &(*link)->next;
    *link = file->next;
    file->group->open_files--;
    file->group->round++;
    (void)cairn_subscriber_close(file->input);
    free(file);
}

int adios_finalize(int rank)
{
    int code = 0;

    (void)rank;
    while (files) {
        if (files->output)
            code = a1_fail(err_write_error,
                           "%s has had no adios_close, so its last step is not published",
                           files->output->path);
        forget(files);
    }

    int closed = a1_outputs_close();

    a1_groups_free();
    is_initialized = false;
    return adios_errno = closed ? closed : code;
}

static int open_input(open_file *file, const char *name, MPI_Comm comm)
{
    uint64_t step;
    int ranks;

    if (!file->group->method.keeps)
        return a1_unsupported("adios_open in mode \"r\" with a staging method");
    a1_ranks_of(comm, &file->rank, &ranks);

    char *path = a1_output_path(file->group, name);
    int code = path ? a1_read_back_open(path, &file->input, &step) : adios_errno;

    if (!code && !file->input)
        code = a1_fail(err_file_not_found, "there is no file %s, or it has no step", path);
    free(path);
    return code;
}

static int attach(open_file *file, const char *name, MPI_Comm comm)
{
    a1_method *method = &file->group->method;

    if (method->refused)
        return a1_fail(err_invalid_write_method, "the method of the group \"%s\" was refused",
                       file->group->name);
    if (!method->chosen)
        a1_warn("the group \"%s\" has no method, so nothing is written", file->group->name);
    method->chosen = true;
    if (!method->streams && !method->keeps)
        return 0;
    if (file->mode == 'r')
        return open_input(file, name, comm);
    return a1_output_begin(file->group, name, file->mode, comm, &file->output);
}

int adios_open(int64_t *file, const char *group, const char *name, const char *mode, MPI_Comm comm)
{
    adios_errno = 0;
    if (file)
        *file = 0;
    if (!file || !group || !name || !name[0] || !mode)
        return a1_fail(err_invalid_argument, "%s needs a handle, a group, a name and a mode",
                       __func__);

    open_file draft = {.next = files,
                       .handle = (int64_t)a1_tick(),
                       .group = a1_group_named(group),
                       .mode = (char)tolower((unsigned char)mode[0])};

    if (!draft.group)
        return a1_fail(err_invalid_group, "cannot open %s: there is no group \"%s\"", name, group);
    if (strlen(mode) != 1 || !strchr("rwau", draft.mode))
        return a1_fail(err_invalid_file_mode, "cannot open %s: the mode \"%s\" is not r, w, a or u",
                       name, mode);

    open_file *made = malloc(sizeof *made);
    int code = made ? attach(&draft, name, comm) : a1_no_memory();

    if (code || !made) {
        free(made);
        return code;
    }
    *made = draft;
    files = made;
    made->group->open_files++;
    *file = made->handle;
    return 0;
}

static open_file *find_file(int64_t handle)
{
    open_file *file = files;

    while (file && file->handle != handle)
        file = file->next;
    return file;
}

/* Clears adios_errno. NULL, with the failure reported, if there is no such file. */
static open_file *file_of(int64_t handle, const char *call)
{
    open_file *file = find_file(handle);

    adios_errno = 0;
    if (!file)
        a1_fail(err_invalid_file_pointer, "%s was not given a file that is open", call);
    return file;
}

static a1_variable *variable_of(const open_file *file, const char *name, const char *call)
{
    a1_variable *variable = name ? a1_tree_find_path(&file->group->variable_tree, name) : NULL;

    if (!variable)
        a1_fail(err_invalid_varname, "%s: the group \"%s\" has no variable \"%s\"", call,
                file->group->name, name ? name : "");
    return variable;
}

static bool is_null(const open_file *file)
{
    return !file->output && !file->input;
}

int adios_close(int64_t file)
{
    open_file *found = file_of(file, __func__);

    if (!found)
        return adios_errno;

    int code = found->output ? a1_output_end(found->output, found->group) : 0;

    forget(found);
    return code;
}

int adios_group_size(int64_t file, uint64_t data_size, uint64_t *total_size)
{
    const open_file *found = file_of(file, __func__);

    if (total_size)
        *total_size = found && found->output ? data_size : 0;
    return adios_errno;
}

static int write_variable(const open_file *file, a1_variable *variable, const void *data)
{
    if (!variable)
        return adios_errno;
    if (file->output)
        return a1_put_variable(file->output, variable, data);
    /* Programs give an array's dimensions in this way before they read it. */
    if (variable->form == A1_SCALAR)
        return 0;
    return a1_fail(err_invalid_file_mode, "cannot write \"%s\" in mode \"r\"", variable->key);
}

int adios_write(int64_t file, const char *name, const void *data)
{
    const open_file *found = file_of(file, __func__);

    if (!found || is_null(found))
        return adios_errno;
    return write_variable(found, variable_of(found, name, __func__), data);
}

int adios_write_byid(int64_t file, int64_t variable, const void *data)
{
    const open_file *found = file_of(file, __func__);

    if (!found || is_null(found))
        return adios_errno;
    return write_variable(found, a1_variable_by_id(variable, __func__), data);
}

/* It is not the step's own memory, since the program may yet write something else, or nothing. */
int adios_get_write_buffer(int64_t file, const char *name, uint64_t *size, void **buffer)
{
    const open_file *found = file_of(file, __func__);
    a1_variable *variable = found ? variable_of(found, name, __func__) : NULL;

    if (!variable)
        return adios_errno;
    if (!size || !buffer)
        return a1_fail(err_invalid_argument, "%s needs a size, and a place for the buffer",
                       __func__);
    *buffer = NULL;
    A1_TRY(a1_bytes_reserve(&variable->lent, *size));
    *buffer = variable->lent.data;
    return 0;
}

int adios_read(int64_t file, const char *name, void *buffer, uint64_t buffer_size)
{
    const open_file *found = file_of(file, __func__);

    if (!found || is_null(found))
        return adios_errno;
    if (!found->input)
        return a1_fail(err_invalid_file_mode, "%s needs mode \"r\"", __func__);

    const a1_variable *variable = variable_of(found, name, __func__);

    if (!variable)
        return adios_errno;
    return a1_read_back(found->input, found->rank, variable, buffer, buffer ? buffer_size : 0);
}

int adios_set_path(int64_t file, const char *path)
{
    const open_file *found = file_of(file, __func__);

    if (!found)
        return adios_errno;
    for (a1_variable *at = found->group->variables; at; at = at->next)
        A1_TRY(a1_move(path, at->name, &at->moved));
    for (a1_attribute *at = found->group->attributes; at; at = at->next) {
        A1_TRY(a1_move(path, at->name, &at->moved));
        at->changed = a1_tick();
    }
    return 0;
}

int adios_set_path_var(int64_t file, const char *path, const char *name)
{
    const open_file *found = file_of(file, __func__);
    a1_variable *variable = found ? variable_of(found, name, __func__) : NULL;

    if (!variable)
        return adios_errno;
    return a1_move(path, variable->name, &variable->moved);
}

enum ADIOS_DATATYPES cairn_adios_type_of(int64_t file, const char *name)
{
    const open_file *found = find_file(file);
    const a1_variable *variable =
        found && name ? a1_tree_find_path(&found->group->variable_tree, name) : NULL;

    return variable ? a1_type_of(variable->kind) : adios_unknown;
}
