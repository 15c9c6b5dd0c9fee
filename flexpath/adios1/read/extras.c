/* The read calls that need no channel: those about types, those that have a plain answer since
 * nothing is transformed, and those that are not supported. */
#include "flexpath/adios1/read/file.h"

#include <stdio.h>

const data_view_t LOGICAL_DATA_VIEW = (data_view_t)&LOGICAL_DATA_VIEW;
const data_view_t PHYSICAL_DATA_VIEW = (data_view_t)&PHYSICAL_DATA_VIEW;
const adios_transform_type_t NO_TRANSFORM = 0;

const char *adios_type_to_string(enum ADIOS_DATATYPES type)
{
    static const char *const names[] = {
        [adios_byte] = "byte",
        [adios_short] = "short",
        [adios_integer] = "integer",
        [adios_long] = "long long",
        [adios_real] = "real",
        [adios_double] = "double",
        [adios_long_double] = "long double",
        [adios_string] = "string",
        [adios_complex] = "complex",
        [adios_double_complex] = "double complex",
        [adios_string_array] = "char*[]",
        [adios_unsigned_byte] = "unsigned byte",
        [adios_unsigned_short] = "unsigned short",
        [adios_unsigned_integer] = "unsigned integer",
        [adios_unsigned_long] = "unsigned long long",
    };
    static _Thread_local char unknown[32];

    if ((unsigned)type < sizeof names / sizeof *names && names[type])
        return names[type];
    snprintf(unknown, sizeof unknown, "(unknown: %d)", (int)type);
    return unknown;
}

int adios_type_size(enum ADIOS_DATATYPES type, const void *data)
{
    if (type == adios_string)
        return data ? (int)strlen(data) + 1 : 1;
    if (type == adios_string_array)
        return sizeof(char *);
    return a1_kind_of(type) ? (int)cairn_kind_size(a1_kind_of(type)) : -1;
}

static void print_list(const char *what, char *const *names, int count)
{
    printf("  %s: %d\n", what, count);
    for (int i = 0; i < count; i++)
        printf("\t%d)\t%s\n", i, names[i]);
}

void adios_print_fileinfo(ADIOS_FILE *fp)
{
    const a1_file *file = a1_enter(fp, __func__);

    if (!file)
        return;
    printf("%s, at step %d of 0 to %d\n", fp->path, fp->current_step, fp->last_step);
    print_list("variables", fp->var_namelist, fp->nvars);
    print_list("attributes", fp->attr_namelist, fp->nattrs);
    print_list("groups", file->index.groups, (int)file->index.group_count);
}

data_view_t adios_read_set_data_view(ADIOS_FILE *fp, data_view_t view)
{
    a1_file *file = a1_enter(fp, __func__);
    data_view_t old = file ? file->data_view : NULL;

    if (file)
        file->data_view = view;
    return old;
}

ADIOS_VARTRANSFORM *adios_inq_var_transform(const ADIOS_FILE *fp, const ADIOS_VARINFO *varinfo)
{
    a1_file *file = a1_enter(fp, __func__);

    if (!file || !a1_variable_of(file, varinfo))
        return NULL;

    ADIOS_VARTRANSFORM *none =
        calloc(1, sizeof *none + (size_t)varinfo->sum_nblocks * sizeof(ADIOS_TRANSFORM_METADATA));

    if (none)
        *none = (ADIOS_VARTRANSFORM){varinfo->varid, varinfo->sum_nblocks, NO_TRANSFORM, 0,
                                     (ADIOS_TRANSFORM_METADATA *)(none + 1)};
    else
        a1_fail_memory();
    return none;
}

void adios_free_var_transform(ADIOS_VARTRANSFORM *vartransform)
{
    free(vartransform);
}

adios_transform_type_t adios_get_transform_type_by_uid(const char *transform_uid)
{
    return transform_uid && strcmp(transform_uid, "none") == 0 ? NO_TRANSFORM : -1;
}

int adios_get_absolute_writeblock_index(const ADIOS_VARINFO *varinfo, int timestep_relative_idx,
                                        int timestep)
{
    int index = timestep_relative_idx;

    if (!varinfo || timestep < 0 || timestep >= varinfo->nsteps) {
        a1_fail(err_invalid_timestep, "that variable has no step %d", timestep);
        return -1;
    }
    if (index < 0 || index >= varinfo->nblocks[timestep]) {
        a1_fail(err_invalid_argument, "that variable has no block %d in step %d", index, timestep);
        return -1;
    }
    for (int i = 0; i < timestep; i++)
        index += varinfo->nblocks[i];
    return index;
}

int adios_read_get_dimension_order(ADIOS_FILE *fp)
{
    return a1_enter(fp, __func__) ? 0 : adios_errno;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

ADIOS_PG_INTERSECTIONS *adios_find_intersecting_pgs(const ADIOS_FILE *fp, int varid,
                                                    const ADIOS_SELECTION *sel, int from_step,
                                                    int nsteps)
{
    a1_unsupported(__func__);
    return NULL;
}

void adios_reset_dimension_order(ADIOS_FILE *fp, int is_fortran)
{
    a1_unsupported(__func__);
}

ADIOS_LINK *adios_inq_link_byid(ADIOS_FILE *fp, int linkid)
{
    a1_unsupported(__func__);
    return NULL;
}

ADIOS_MESH *adios_inq_mesh_byid(ADIOS_FILE *fp, int meshid)
{
    a1_unsupported(__func__);
    return NULL;
}

int adios_complete_meshinfo(ADIOS_FILE *datafile, ADIOS_FILE *meshfile, ADIOS_MESH *meshinfo)
{
    return a1_unsupported(__func__);
}

int adios_inq_var_meshinfo(ADIOS_FILE *fp, ADIOS_VARINFO *varinfo)
{
    return a1_unsupported(__func__);
}

void adios_free_pg_intersections(ADIOS_PG_INTERSECTIONS **intersections)
{
}

void adios_free_linkinfo(ADIOS_LINK *linkinfo)
{
}

void adios_free_meshinfo(ADIOS_MESH *meshinfo)
{
}
