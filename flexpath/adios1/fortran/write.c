/* The write API, for Fortran. A group knows its language, so dimensions are passed as they are. */
#include "fortran.h"

#include <adios.h>
#include <stdbool.h>
#include <stdlib.h>

static char *copy_text(const char *text, size_t size)
{
    char *copy = strndup(text, without_blanks(text, size));

    if (!copy)
        adios_error(err_no_memory, "no memory for a string of %zu bytes", size);
    return copy;
}

SUBROUTINE adios_init_(const char *config, const int *comm, int *err, size_t config_size)
{
    *err = adios_init(TEXT(config), MPI_Comm_f2c(*comm));
}

SUBROUTINE adios_init_noxml_(const int *comm, int *err)
{
    *err = adios_init_noxml(MPI_Comm_f2c(*comm));
}

int adios_is_initialized_(void)
{
    return adios_is_initialized() != 0;
}

SUBROUTINE adios_finalize_(const int *mype, int *err)
{
    *err = adios_finalize(*mype);
}

void adios_set_application_id_(const int *id, int *err)
{
    adios_set_application_id(*id);
    *err = err_no_error;
}

SUBROUTINE adios_allocate_buffer_(const int *sizeMB, int *err)
{
    *err = adios_allocate_buffer(ADIOS_BUFFER_ALLOC_NOW, *sizeMB);
}

SUBROUTINE adios_set_max_buffer_size_(const int *sizeMB)
{
    if (*sizeMB > 0)
        adios_set_max_buffer_size(*sizeMB);
}

/* Steps */

SUBROUTINE adios_open_(int64_t *fd, const char *group_name, const char *filename, const char *mode,
                       const int *comm, int *err, size_t group_name_size, size_t filename_size,
                       size_t mode_size)
{
    *err = adios_open(fd, TEXT(group_name), TEXT(filename), TEXT(mode), MPI_Comm_f2c(*comm));
}

SUBROUTINE adios_group_size_(const int64_t *fd, const uint64_t *data_size, uint64_t *total_size,
                             int *err)
{
    *err = adios_group_size(*fd, *data_size, total_size);
}

/* The variable is known by its id if `name` is NULL. */
static int write_variable(int64_t fd, const char *name, int64_t id, const void *data, size_t size)
{
    char *text = NULL;

    if ((name ? cairn_adios_type_of(fd, name) : cairn_adios_type_of_id(id)) == adios_string) {
        data = text = copy_text(data, size);
        if (!text)
            return adios_errno;
    }
    int err = name ? adios_write(fd, name, data) : adios_write_byid(fd, id, data);
    free(text);
    return err;
}

SUBROUTINE adios_write_(const int64_t *fd, const char *varname, const void *data, int *err,
                        size_t varname_size, size_t data_size)
{
    *err = write_variable(*fd, TEXT(varname), 0, data, data_size);
}

SUBROUTINE adios_write_byid_(const int64_t *fd, const int64_t *varid, const void *data, int *err,
                             size_t data_size)
{
    *err = write_variable(*fd, NULL, *varid, data, data_size);
}

void adios_get_write_buffer_(const int64_t *fd, const char *varname, uint64_t *size, void **buffer,
                             int *err, size_t varname_size)
{
    *err = adios_get_write_buffer(*fd, TEXT(varname), size, buffer);
}

SUBROUTINE adios_read_(const int64_t *fd, const char *varname, void *buffer,
                       const uint64_t *buffer_size, int *err, size_t varname_size)
{
    *err = adios_read(*fd, TEXT(varname), buffer, *buffer_size);
}

SUBROUTINE adios_set_path_(const int64_t *fd, const char *path, int *err, size_t path_size)
{
    *err = adios_set_path(*fd, TEXT(path));
}

SUBROUTINE adios_set_path_var_(const int64_t *fd, const char *path, const char *varname, int *err,
                               size_t path_size, size_t varname_size)
{
    *err = adios_set_path_var(*fd, TEXT(path), TEXT(varname));
}

SUBROUTINE adios_close_(const int64_t *fd, int *err)
{
    *err = adios_close(*fd);
}

SUBROUTINE adios_end_iteration_(int *err)
{
    *err = adios_end_iteration();
}

SUBROUTINE adios_start_calculation_(int *err)
{
    *err = adios_start_calculation();
}

SUBROUTINE adios_stop_calculation_(int *err)
{
    *err = adios_stop_calculation();
}

SUBROUTINE adios_timing_write_xml_(const int64_t *fd, const char *filename, size_t filename_size)
{
    adios_timing_write_xml(*fd, TEXT(filename));
}

/* Groups without XML */

SUBROUTINE adios_declare_group_(int64_t *id, const char *groupname, const char *time_index,
                                const int *stats_flag, int *err, size_t groupname_size,
                                size_t time_index_size)
{
    adios_declare_group(id, TEXT(groupname), TEXT(time_index), *stats_flag);
    *err = adios_errno;
    if (*err == err_no_error)
        cairn_adios_set_fortran_order(*id);
}

SUBROUTINE adios_select_method_(const int64_t *group_id, const char *method, const char *parameters,
                                const char *base_path, int *err, size_t method_size,
                                size_t parameters_size, size_t base_path_size)
{
    adios_select_method(*group_id, TEXT(method), TEXT(parameters), TEXT(base_path));
    *err = adios_errno;
}

SUBROUTINE adios_set_time_aggregation_(const int64_t *group_id, const uint64_t *buffersize,
                                       const int64_t *sync_group_id, int *err)
{
    *err = adios_set_time_aggregation(*group_id, *buffersize, *sync_group_id);
}

SUBROUTINE adios_define_var_(const int64_t *group_id, const char *varname, const char *path,
                             const int *vartype, const char *dimensions,
                             const char *global_dimensions, const char *local_offsets, int64_t *id,
                             size_t varname_size, size_t path_size, size_t dimensions_size,
                             size_t global_dimensions_size, size_t local_offsets_size)
{
    *id = adios_define_var(*group_id, TEXT(varname), TEXT(path), *vartype, TEXT(dimensions),
                           TEXT(global_dimensions), TEXT(local_offsets));
}

SUBROUTINE adios_delete_vardefs_(const int64_t *group_id, int *err)
{
    *err = adios_delete_vardefs(*group_id);
}

SUBROUTINE adios_set_transform_(const int64_t *var_id, const char *transform_method, int *err,
                                size_t transform_method_size)
{
    *err = adios_set_transform(*var_id, TEXT(transform_method));
}

SUBROUTINE adios_define_attribute_(const int64_t *group_id, const char *attrname, const char *path,
                                   const int *attrtype, const char *value, const char *varname,
                                   int *err, size_t attrname_size, size_t path_size,
                                   size_t value_size, size_t varname_size)
{
    char *text = copy_text(value, value_size);

    if (text) {
        adios_define_attribute(*group_id, TEXT(attrname), TEXT(path), *attrtype, text,
                               TEXT(varname));
    }
    *err = adios_errno;
    free(text);
}

static void define_texts(int64_t group, const char *name, const char *path, bool is_array,
                         int count, const char *values, size_t size)
{
    char **texts = calloc(count, sizeof *texts);
    int copied = 0;

    if (!texts) {
        adios_error(err_no_memory, "no memory for the attribute \"%s\"", name);
        return;
    }
    while (copied < count && (texts[copied] = copy_text(values + copied * size, size)))
        copied++;
    if (copied == count && is_array)
        adios_define_attribute_byvalue(group, name, path, adios_string_array, count, texts);
    else if (copied == count)
        adios_define_attribute_byvalue(group, name, path, adios_string, 1, texts[0]);
    while (copied > 0)
        free(texts[--copied]);
    free(texts);
}

/* The module's procedure of this name has no `attrtype`. Its adios_string_array is adios_string. */
void adios_define_attribute_byvalue_(const int64_t *group_id, const char *attrname,
                                     const char *path, const int *attrtype, const int *nelems,
                                     const void *values, int *err, size_t attrname_size,
                                     size_t path_size, size_t values_size)
{
    if (*nelems > 0 && (*attrtype == adios_string || *attrtype == adios_string_array)) {
        define_texts(*group_id, TEXT(attrname), TEXT(path),
                     *nelems > 1 || *attrtype == adios_string_array, *nelems, values, values_size);
    } else {
        adios_define_attribute_byvalue(*group_id, TEXT(attrname), TEXT(path), *attrtype, *nelems,
                                       values);
    }
    *err = adios_errno;
}

/* For the module, which alone can see what is wrong with the values. */
void cairn_adios_refuse_attribute_(const char *attrname, const char *why, int *err,
                                   size_t attrname_size, size_t why_size)
{
    adios_error(err_invalid_value_attr, "adios_define_attribute_byvalue: \"%s\" %s", TEXT(attrname),
                TEXT(why));
    *err = adios_errno;
}

SUBROUTINE adios_delete_attrdefs_(const int64_t *group_id, int *err)
{
    *err = adios_delete_attrdefs(*group_id);
}
