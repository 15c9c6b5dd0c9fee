/* The read API, for Fortran. The C library is row-major, so dimensions are reversed here. */
#include "fortran.h"

#include "flexpath/adios1/binding.h"

#include <stdlib.h>

static void give_names(char *to, size_t room, char *const *names, int count)
{
    for (int i = 0; i < count; i++)
        pad(to + i * room, room, names[i], strlen(names[i]));
}

/* A string comes with its NUL, as from ADIOS, but never past the end of the program's variable. */
static void give_value(void *to, size_t room, enum ADIOS_DATATYPES type, const void *value)
{
    if (type == adios_string)
        pad(to, room, value, strlen(value) + 1);
    else
        memcpy(to, value, adios_type_size(type, value));
}

static void free_attribute(enum ADIOS_DATATYPES type, int size, void *data)
{
    for (size_t i = 0; type == adios_string_array && i < size / sizeof(char *); i++)
        free(((char **)data)[i]);
    free(data);
}

SUBROUTINE adios_errmsg_(char *msg, size_t msg_size)
{
    pad(msg, msg_size, adios_errmsg(), strlen(adios_errmsg()));
}

/* Files and steps */

SUBROUTINE adios_read_init_method_(const int *method, const int *comm, const char *parameters,
                                   int *err, size_t parameters_size)
{
    *err = adios_read_init_method(*method, MPI_Comm_f2c(*comm), TEXT(parameters));
}

SUBROUTINE adios_read_finalize_method_(const int *method, int *err)
{
    *err = adios_read_finalize_method(*method);
}

SUBROUTINE adios_read_open_(int64_t *fp, const char *fname, const int *method, const int *comm,
                            const int *lockmode, const float *timeout_sec, int *err,
                            size_t fname_size)
{
    *fp = (intptr_t)adios_read_open(TEXT(fname), *method, MPI_Comm_f2c(*comm), *lockmode,
                                    *timeout_sec);
    *err = adios_errno;
}

SUBROUTINE adios_read_open_stream_(int64_t *fp, const char *fname, const int *method,
                                   const int *comm, const int *lockmode, const float *timeout_sec,
                                   int *err, size_t fname_size)
{
    adios_read_open_(fp, fname, method, comm, lockmode, timeout_sec, err, fname_size);
}

SUBROUTINE adios_read_open_file_(int64_t *fp, const char *fname, const int *method, const int *comm,
                                 int *err, size_t fname_size)
{
    *fp = (intptr_t)adios_read_open_file(TEXT(fname), *method, MPI_Comm_f2c(*comm));
    *err = adios_errno;
}

SUBROUTINE adios_advance_step_(const int64_t *fp, const int *last, const float *timeout_sec,
                               int *err)
{
    *err = adios_advance_step(pointer(fp), *last, *timeout_sec);
}

SUBROUTINE adios_release_step_(const int64_t *fp, int *err)
{
    adios_errno = err_no_error;
    adios_release_step(pointer(fp));
    *err = adios_errno;
}

SUBROUTINE adios_reset_dimension_order_(const int64_t *fp, const int *flag)
{
    adios_reset_dimension_order(pointer(fp), *flag);
}

SUBROUTINE adios_read_close_(const int64_t *fp, int *err)
{
    *err = adios_read_close(pointer(fp));
}

/* What is there */

/* A file that is not open is an error, and is given as one with nothing in it. */
static const ADIOS_FILE *contents(const int64_t *fp, int *err)
{
    static const ADIOS_FILE empty;

    if (!*fp)
        adios_error(err_invalid_file_pointer, "the file that is asked about is not open");
    *err = *fp ? err_no_error : adios_errno;
    return *fp ? pointer(fp) : &empty;
}

SUBROUTINE adios_inq_file_(const int64_t *fp, int *vars_count, int *attrs_count, int *current_step,
                           int *last_step, int *err)
{
    const ADIOS_FILE *file = contents(fp, err);

    *vars_count = file->nvars;
    *attrs_count = file->nattrs;
    *current_step = file->current_step;
    *last_step = file->last_step;
}

SUBROUTINE adios_inq_varnames_(const int64_t *fp, char vnamelist[], int *err, size_t vnamelist_size)
{
    const ADIOS_FILE *file = contents(fp, err);

    give_names(vnamelist, vnamelist_size, file->var_namelist, file->nvars);
}

SUBROUTINE adios_inq_attrnames_(const int64_t *fp, char anamelist[], int *err,
                                size_t anamelist_size)
{
    const ADIOS_FILE *file = contents(fp, err);

    give_names(anamelist, anamelist_size, file->attr_namelist, file->nattrs);
}

SUBROUTINE adios_inq_ngroups_(const int64_t *fp, int *groups_count, int *err)
{
    char **names;
    int count = adios_get_grouplist(pointer(fp), &names);

    *groups_count = count < 0 ? 0 : count;
    *err = count < 0 ? count : err_no_error;
}

SUBROUTINE adios_inq_groupnames_(const int64_t *fp, char gnamelist[], int *err,
                                 size_t gnamelist_size)
{
    char **names = NULL;
    int count = adios_get_grouplist(pointer(fp), &names);

    give_names(gnamelist, gnamelist_size, names, count);
    *err = count < 0 ? count : err_no_error;
}

SUBROUTINE adios_group_view_(const int64_t *fp, const int *groupid, int *err)
{
    *err = adios_group_view(pointer(fp), *groupid);
}

SUBROUTINE adios_inq_var_(const int64_t *fp, const char *varname, int *vartype, int *nsteps,
                          int *ndim, uint64_t dims[], int *err, size_t varname_size)
{
    ADIOS_VARINFO *info = adios_inq_var(pointer(fp), TEXT(varname));

    *err = adios_errno;
    *vartype = info ? info->type : adios_unknown;
    *nsteps = info ? info->nsteps : 0;
    *ndim = info ? info->ndim : 0;
    if (info) {
        reverse(dims, info->dims, info->ndim);
        adios_free_varinfo(info);
    }
}

SUBROUTINE adios_inq_attr_(const int64_t *fp, const char *attrname, int *attrtype, int *attrsize,
                           int *err, size_t attrname_size)
{
    enum ADIOS_DATATYPES type = adios_unknown;
    void *data = NULL;

    *attrsize = 0;
    *err = adios_get_attr(pointer(fp), TEXT(attrname), &type, attrsize, &data);
    *attrtype = type;
    free_attribute(type, *attrsize, data);
}

/* Data */

SUBROUTINE adios_get_attr_(const int64_t *fp, const char *attrname, void *attr, int *err,
                           size_t attrname_size, size_t attr_size)
{
    const char *name = TEXT(attrname);
    enum ADIOS_DATATYPES type;
    void *data;
    int size;

    *err = adios_get_attr(pointer(fp), name, &type, &size, &data);
    if (*err != err_no_error)
        return;
    if (type == adios_string_array) {
        adios_error(err_operation_not_supported,
                    "adios_get_attr: Fortran cannot read \"%s\", an array of strings", name);
        *err = adios_errno;
    } else if (type == adios_string) {
        give_value(attr, attr_size, type, data);
    } else {
        memcpy(attr, data, size);
    }
    free_attribute(type, size, data);
}

SUBROUTINE adios_get_scalar_(const int64_t *fp, const char *varname, void *data, int *err,
                             size_t varname_size, size_t data_size)
{
    const char *name = TEXT(varname);
    ADIOS_VARINFO *info = adios_inq_var(pointer(fp), name);

    if (info && info->value)
        give_value(data, data_size, info->type, info->value);
    else if (info)
        adios_error(err_invalid_varname, "adios_get_scalar: \"%s\" is an array", name);
    *err = adios_errno;
    adios_free_varinfo(info);
}

/* Whatever the file does not have is left as it is. */
static void give_figure(void *to, int index, const void *figure, size_t size)
{
    if (figure)
        memcpy((char *)to + index * size, figure, size);
}

SUBROUTINE adios_get_statistics_(const int64_t *fp, const char *varname, void *value, void *gmin,
                                 void *gmax, double *gavg, double *gstd_dev, void *mins, void *maxs,
                                 double avgs[], double std_devs[], int *err, size_t varname_size,
                                 size_t value_size)
{
    const char *name = TEXT(varname);
    ADIOS_VARINFO *info = adios_inq_var(pointer(fp), name);

    if (info && info->value)
        give_value(value, value_size, info->type, info->value);
    if (info && (info->type == adios_complex || info->type == adios_double_complex)) {
        adios_error(err_operation_not_supported,
                    "adios_get_statistics: Fortran has no room for those of \"%s\", which is "
                    "complex",
                    name);
    } else if (info && info->type != adios_string &&
               adios_inq_var_stat(pointer(fp), info, 1, 0) == err_no_error && info->statistics) {
        const ADIOS_VARSTAT *all = info->statistics;
        size_t size = adios_type_size(info->type, NULL);

        give_figure(gmin, 0, all->min, size);
        give_figure(gmax, 0, all->max, size);
        give_figure(gavg, 0, all->avg, sizeof *gavg);
        give_figure(gstd_dev, 0, all->std_dev, sizeof *gstd_dev);
        for (int i = 0; all->steps && i < info->nsteps; i++) {
            const struct ADIOS_STAT_STEP *each = all->steps;

            give_figure(mins, i, each->mins ? each->mins[i] : NULL, size);
            give_figure(maxs, i, each->maxs ? each->maxs[i] : NULL, size);
            give_figure(avgs, i, each->avgs ? each->avgs[i] : NULL, sizeof *avgs);
            give_figure(std_devs, i, each->std_devs ? each->std_devs[i] : NULL, sizeof *std_devs);
        }
    }
    *err = adios_errno;
    adios_free_varinfo(info);
}

SUBROUTINE adios_schedule_read_(const int64_t *fp, const int64_t *sel, const char *varname,
                                const int *from_step, const int *nsteps, void *data, int *err,
                                size_t varname_size, size_t data_size)
{
    if (*sel == NO_SELECTION) {
        adios_error(err_invalid_selection,
                    "adios_schedule_read: the selection for \"%s\" could not be made",
                    TEXT(varname));
        *err = adios_errno;
        return;
    }
    *err = cairn_adios_schedule_read_within(pointer(fp), pointer(sel), TEXT(varname), *from_step,
                                            *nsteps, data, data_size);
}

SUBROUTINE adios_perform_reads_(const int64_t *fp, int *err)
{
    *err = adios_perform_reads(pointer(fp), 1);
}
