/* The write API's descriptions of meshes, for Fortran. */
#include "fortran.h"

#include <adios.h>

SUBROUTINE adios_define_schema_version_(const int64_t *group_id, const char *schema_version,
                                        size_t schema_version_size)
{
    adios_define_schema_version(*group_id, TEXT(schema_version));
}

SUBROUTINE adios_define_var_mesh_(const int64_t *group_id, const char *varname,
                                  const char *meshname, size_t varname_size, size_t meshname_size)
{
    adios_define_var_mesh(*group_id, TEXT(varname), TEXT(meshname));
}

SUBROUTINE adios_define_var_centering_(const int64_t *group_id, const char *varname,
                                       const char *centering, size_t varname_size,
                                       size_t centering_size)
{
    adios_define_var_centering(*group_id, TEXT(varname), TEXT(centering));
}

SUBROUTINE adios_define_var_timesteps_(const char *timesteps, const int64_t *group_id,
                                       const char *name, size_t timesteps_size, size_t name_size)
{
    adios_define_var_timesteps(TEXT(timesteps), *group_id, TEXT(name));
}

SUBROUTINE adios_define_var_timescale_(const char *timescale, const int64_t *group_id,
                                       const char *name, size_t timescale_size, size_t name_size)
{
    adios_define_var_timescale(TEXT(timescale), *group_id, TEXT(name));
}

SUBROUTINE adios_define_var_timeseriesformat_(const char *timeseries, const int64_t *group_id,
                                              const char *name, size_t timeseries_size,
                                              size_t name_size)
{
    adios_define_var_timeseriesformat(TEXT(timeseries), *group_id, TEXT(name));
}

SUBROUTINE adios_define_var_hyperslab_(const char *hyperslab, const int64_t *group_id,
                                       const char *name, size_t hyperslab_size, size_t name_size)
{
    adios_define_var_hyperslab(TEXT(hyperslab), *group_id, TEXT(name));
}

SUBROUTINE adios_define_mesh_file_(const int64_t *group_id, const char *name, const char *file,
                                   size_t name_size, size_t file_size)
{
    adios_define_mesh_file(*group_id, TEXT(name), TEXT(file));
}

SUBROUTINE adios_define_mesh_timevarying_(const char *timevarying, const int64_t *group_id,
                                          const char *name, size_t timevarying_size,
                                          size_t name_size)
{
    adios_define_mesh_timevarying(TEXT(timevarying), *group_id, TEXT(name));
}

SUBROUTINE adios_define_mesh_timesteps_(const char *timesteps, const int64_t *group_id,
                                        const char *name, size_t timesteps_size, size_t name_size)
{
    adios_define_mesh_timesteps(TEXT(timesteps), *group_id, TEXT(name));
}

SUBROUTINE adios_define_mesh_timescale_(const char *timescale, const int64_t *group_id,
                                        const char *name, size_t timescale_size, size_t name_size)
{
    adios_define_mesh_timescale(TEXT(timescale), *group_id, TEXT(name));
}

SUBROUTINE adios_define_mesh_timeseriesformat_(const char *timeseries, const int64_t *group_id,
                                               const char *name, size_t timeseries_size,
                                               size_t name_size)
{
    adios_define_mesh_timeseriesformat(TEXT(timeseries), *group_id, TEXT(name));
}

SUBROUTINE adios_define_mesh_group_(const char *group, const int64_t *group_id, const char *name,
                                    size_t group_size, size_t name_size)
{
    adios_define_mesh_group(TEXT(group), *group_id, TEXT(name));
}

SUBROUTINE adios_define_mesh_uniform_(const char *dimensions, const char *origin,
                                      const char *spacing, const char *maximum, const char *nspace,
                                      const int64_t *group_id, const char *name,
                                      size_t dimensions_size, size_t origin_size,
                                      size_t spacing_size, size_t maximum_size, size_t nspace_size,
                                      size_t name_size)
{
    adios_define_mesh_uniform(TEXT(dimensions), TEXT(origin), TEXT(spacing), TEXT(maximum),
                              TEXT(nspace), *group_id, TEXT(name));
}

SUBROUTINE adios_define_mesh_rectilinear_(const char *dimensions, const char *coordinates,
                                          const char *nspace, const int64_t *group_id,
                                          const char *name, size_t dimensions_size,
                                          size_t coordinates_size, size_t nspace_size,
                                          size_t name_size)
{
    adios_define_mesh_rectilinear(TEXT(dimensions), TEXT(coordinates), TEXT(nspace), *group_id,
                                  TEXT(name));
}

SUBROUTINE adios_define_mesh_structured_(const char *dimensions, const char *points,
                                         const char *nspace, const int64_t *group_id,
                                         const char *name, size_t dimensions_size,
                                         size_t points_size, size_t nspace_size, size_t name_size)
{
    adios_define_mesh_structured(TEXT(dimensions), TEXT(points), TEXT(nspace), *group_id,
                                 TEXT(name));
}

SUBROUTINE adios_define_mesh_unstructured_(const char *points, const char *data, const char *count,
                                           const char *cell_type, const char *npoints,
                                           const char *nspace, const int64_t *group_id,
                                           const char *name, size_t points_size, size_t data_size,
                                           size_t count_size, size_t cell_type_size,
                                           size_t npoints_size, size_t nspace_size,
                                           size_t name_size)
{
    adios_define_mesh_unstructured(TEXT(points), TEXT(data), TEXT(count), TEXT(cell_type),
                                   TEXT(npoints), TEXT(nspace), *group_id, TEXT(name));
}
