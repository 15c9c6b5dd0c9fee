/* The write calls that fail by name: timers, and the visualisation schema. */
#include "flexpath/adios1/error.h"

#include <adios.h>

void adios_timing_write_xml(int64_t file, const char *name)
{
    (void)file, (void)name;
    a1_unsupported(__func__);
}

int adios_define_schema_version(int64_t group, const char *version)
{
    (void)group, (void)version;
    return a1_unsupported(__func__);
}

int adios_define_var_mesh(int64_t group, const char *var, const char *mesh)
{
    (void)group, (void)var, (void)mesh;
    return a1_unsupported(__func__);
}

int adios_define_var_centering(int64_t group, const char *var, const char *centering)
{
    (void)group, (void)var, (void)centering;
    return a1_unsupported(__func__);
}

int adios_define_var_timesteps(const char *steps, int64_t group, const char *var)
{
    (void)steps, (void)group, (void)var;
    return a1_unsupported(__func__);
}

int adios_define_var_timescale(const char *scale, int64_t group, const char *var)
{
    (void)scale, (void)group, (void)var;
    return a1_unsupported(__func__);
}

int adios_define_var_timeseriesformat(const char *format, int64_t group, const char *var)
{
    (void)format, (void)group, (void)var;
    return a1_unsupported(__func__);
}

int adios_define_var_hyperslab(const char *hyperslab, int64_t group, const char *var)
{
    (void)hyperslab, (void)group, (void)var;
    return a1_unsupported(__func__);
}

int adios_define_mesh_file(int64_t group, const char *mesh, const char *file)
{
    (void)group, (void)mesh, (void)file;
    return a1_unsupported(__func__);
}

int adios_define_mesh_timevarying(const char *varying, int64_t group, const char *mesh)
{
    (void)varying, (void)group, (void)mesh;
    return a1_unsupported(__func__);
}

int adios_define_mesh_timesteps(const char *steps, int64_t group, const char *mesh)
{
    (void)steps, (void)group, (void)mesh;
    return a1_unsupported(__func__);
}

int adios_define_mesh_timescale(const char *scale, int64_t group, const char *mesh)
{
    (void)scale, (void)group, (void)mesh;
    return a1_unsupported(__func__);
}

int adios_define_mesh_timeseriesformat(const char *format, int64_t group, const char *mesh)
{
    (void)format, (void)group, (void)mesh;
    return a1_unsupported(__func__);
}

int adios_define_mesh_group(const char *other, int64_t group, const char *mesh)
{
    (void)other, (void)group, (void)mesh;
    return a1_unsupported(__func__);
}

int adios_define_mesh_uniform(const char *dimensions, const char *origin, const char *spacing,
                              const char *maximum, const char *nspace, int64_t group,
                              const char *mesh)
{
    (void)dimensions, (void)origin, (void)spacing, (void)maximum, (void)nspace, (void)group,
        (void)mesh;
    return a1_unsupported(__func__);
}

int adios_define_mesh_rectilinear(const char *dimensions, const char *coordinates,
                                  const char *nspace, int64_t group, const char *mesh)
{
    (void)dimensions, (void)coordinates, (void)nspace, (void)group, (void)mesh;
    return a1_unsupported(__func__);
}

int adios_define_mesh_structured(const char *dimensions, const char *points, const char *nspace,
                                 int64_t group, const char *mesh)
{
    (void)dimensions, (void)points, (void)nspace, (void)group, (void)mesh;
    return a1_unsupported(__func__);
}

int adios_define_mesh_unstructured(const char *points, const char *data, const char *count,
                                   const char *cell_type, const char *npoints, const char *nspace,
                                   int64_t group, const char *mesh)
{
    (void)points, (void)data, (void)count, (void)cell_type, (void)npoints, (void)nspace,
        (void)group, (void)mesh;
    return a1_unsupported(__func__);
}
