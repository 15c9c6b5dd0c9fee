/* ADIOS 1's write API, on Cairn's channels. doc/adios1.md says what differs.
 *
 * The calls are for one thread at a time. One that returns an int gives 0, or else the code that it
 * has left in adios_errno. */
#ifndef CAIRN_ADIOS_H
#define CAIRN_ADIOS_H

#include "adios_error.h"
#include "adios_mpi.h"
#include "adios_types.h"
#include "adios_version.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Collective: rank 0 reads the XML file for all. */
int adios_init(const char *config, MPI_Comm comm);
int adios_init_noxml(MPI_Comm comm);
int adios_is_initialized(void);
/* Ends every stream and file, and forgets every group. */
int adios_finalize(int rank);

/* Steps */

/* Collective. `mode` is "w", "a", "u" or "r". */
int adios_open(int64_t *file, const char *group, const char *name, const char *mode, MPI_Comm comm);
/* It may be left out. */
int adios_group_size(int64_t file, uint64_t data_size, uint64_t *total_size);
/* They copy the data. An array's dimensions are written before it. */
int adios_write(int64_t file, const char *name, const void *data);
int adios_write_byid(int64_t file, int64_t variable, const void *data);
/* Gives memory for `*size` bytes of a variable, to fill and pass to adios_write. It is valid until
 * adios_close. */
int adios_get_write_buffer(int64_t file, const char *name, uint64_t *size, void **buffer);
/* For mode "r": what the writer of this rank's number wrote. */
int adios_read(int64_t file, const char *name, void *buffer, uint64_t buffer_size);
/* They change where readers find variables, but not the names that adios_write takes. */
int adios_set_path(int64_t file, const char *path);
int adios_set_path_var(int64_t file, const char *path, const char *name);
/* Collective. It publishes the step. */
int adios_close(int64_t file);

/* Definitions */

int adios_declare_group(int64_t *group, const char *name, const char *time_index,
                        enum ADIOS_STATISTICS_FLAG statistics);
int adios_free_group(int64_t group);
int adios_select_method(int64_t group, const char *method, const char *parameters,
                        const char *base_path);

/* Gives the variable's id, or 0. Each of the three lists is numbers and names, apart by commas. */
int64_t adios_define_var(int64_t group, const char *name, const char *path,
                         enum ADIOS_DATATYPES type, const char *dimensions,
                         const char *global_dimensions, const char *offsets);
int adios_delete_vardefs(int64_t group);
/* In bytes, or 0 if a dimension has yet to be written. */
uint64_t adios_expected_var_size(int64_t variable);
int adios_set_transform(int64_t variable, const char *transform);

/* Its value is spelt in `value`, or else is that of the variable `var`. */
int adios_define_attribute(int64_t group, const char *name, const char *path,
                           enum ADIOS_DATATYPES type, const char *value, const char *var);
int adios_define_attribute_byvalue(int64_t group, const char *name, const char *path,
                                   enum ADIOS_DATATYPES type, int count, const void *values);
int adios_delete_attrdefs(int64_t group);

typedef struct {
    int nmethods;
    char **name;
} ADIOS_AVAILABLE_WRITE_METHODS;

ADIOS_AVAILABLE_WRITE_METHODS *adios_available_write_methods(void);
void adios_available_write_methods_free(ADIOS_AVAILABLE_WRITE_METHODS *available);

/* Hints on buffering and pacing, which a channel has no need of. They succeed. */

int adios_allocate_buffer(enum ADIOS_BUFFER_ALLOC_WHEN when, uint64_t megabytes);
void adios_set_max_buffer_size(uint64_t megabytes);
int adios_set_time_aggregation(int64_t group, uint64_t buffer_size, int64_t sync_group);
int adios_set_application_id(int id);
int adios_end_iteration(void);
int adios_start_calculation(void);
int adios_stop_calculation(void);

/* Not supported: they fail with err_operation_not_supported. */

void adios_timing_write_xml(int64_t file, const char *name);
int adios_define_schema_version(int64_t group, const char *version);
int adios_define_var_mesh(int64_t group, const char *var, const char *mesh);
int adios_define_var_centering(int64_t group, const char *var, const char *centering);
int adios_define_var_timesteps(const char *steps, int64_t group, const char *var);
int adios_define_var_timescale(const char *scale, int64_t group, const char *var);
int adios_define_var_timeseriesformat(const char *format, int64_t group, const char *var);
int adios_define_var_hyperslab(const char *hyperslab, int64_t group, const char *var);
int adios_define_mesh_file(int64_t group, const char *mesh, const char *file);
int adios_define_mesh_timevarying(const char *varying, int64_t group, const char *mesh);
int adios_define_mesh_timesteps(const char *steps, int64_t group, const char *mesh);
int adios_define_mesh_timescale(const char *scale, int64_t group, const char *mesh);
int adios_define_mesh_timeseriesformat(const char *format, int64_t group, const char *mesh);
int adios_define_mesh_group(const char *other, int64_t group, const char *mesh);
int adios_define_mesh_uniform(const char *dimensions, const char *origin, const char *spacing,
                              const char *maximum, const char *nspace, int64_t group,
                              const char *mesh);
int adios_define_mesh_rectilinear(const char *dimensions, const char *coordinates,
                                  const char *nspace, int64_t group, const char *mesh);
int adios_define_mesh_structured(const char *dimensions, const char *points, const char *nspace,
                                 int64_t group, const char *mesh);
int adios_define_mesh_unstructured(const char *points, const char *data, const char *count,
                                   const char *cell_type, const char *npoints, const char *nspace,
                                   int64_t group, const char *mesh);

/* For the Fortran binding. After adios_declare_group, it says that the group's dimensions are
 * listed with the one that varies fastest first. */
int cairn_adios_set_fortran_order(int64_t group);
/* The type of what adios_write would write under `name`, or adios_unknown. It sets no error. */
enum ADIOS_DATATYPES cairn_adios_type_of(int64_t file, const char *name);
/* The same for adios_write_byid. */
enum ADIOS_DATATYPES cairn_adios_type_of_id(int64_t variable);

#ifdef __cplusplus
}
#endif
#endif
