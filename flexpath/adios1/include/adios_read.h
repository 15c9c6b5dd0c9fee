/* ADIOS 1.13's read API, on Cairn's channels and logs.
 *
 * A call that fails sets adios_errno, and returns that or NULL; adios_errmsg says why. A file is
 * for one thread at a time. Dimensions are in C's order, whatever language wrote them. */
#ifndef CAIRN_ADIOS_READ_H
#define CAIRN_ADIOS_READ_H

#ifdef ADIOS_USE_READ_API_1
#include "adios_read_v1.h"
#endif

#include "adios_link.h"
#include "adios_mpi.h"
#include "adios_schema.h"
#include "adios_selection.h"
#include "adios_types.h"
#include "adios_version.h"

#include <inttypes.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* In a stream, the lists are those of the current step, and last until the next is entered. */
typedef struct _ADIOS_FILE {
    uint64_t fh;
    int nvars;
    char **var_namelist;
    int nattrs;
    char **attr_namelist;
    int nmeshes; /* always 0 */
    char **mesh_namelist;
    int nlinks; /* always 0 */
    char **link_namelist;
    int current_step; /* 0 in a file */
    int last_step;    /* the newest that is known of */
    int is_streaming;
    char *path;
    int endianness; /* 1 for big */
    int version;
    uint64_t file_size; /* of the log */
    void *internal_data;
} ADIOS_FILE;

struct ADIOS_STAT_STEP {
    void **mins;
    void **maxs;
    double **avgs;
    double **std_devs;
};

struct ADIOS_STAT_BLOCK {
    void **mins;
    void **maxs;
    double **avgs;
    double **std_devs;
};

struct ADIOS_HIST {
    uint32_t num_breaks;
    double max;
    double min;
    double *breaks;
    uint32_t **frequencies;
    uint32_t *gfrequencies;
};

/* Minima and maxima have the variable's type. For complex numbers, each statistic is three doubles:
 * of the magnitude, the real part and the imaginary part. Only finite numbers count, and where
 * there are none a minimum or maximum is NULL. */
typedef struct _ADIOS_VARSTAT {
    void *min;
    void *max;
    double *avg;
    double *std_dev;
    struct ADIOS_STAT_STEP *steps;   /* lists of `nsteps`, if they were asked for */
    struct ADIOS_STAT_BLOCK *blocks; /* lists of `sum_nblocks`, likewise */
    struct ADIOS_HIST *histogram;    /* always NULL */
} ADIOS_VARSTAT;

typedef struct _ADIOS_VARBLOCK {
    uint64_t *start;
    uint64_t *count;
    uint32_t process_id; /* the writer's rank */
    uint32_t time_index; /* the step, counted from 1 */
} ADIOS_VARBLOCK;

enum var_centering {
    point = 1,
    cell = 2
};

typedef struct _ADIOS_VARMESH {
    int meshid;
    enum var_centering centering;
} ADIOS_VARMESH;

/* In a file, the type, dimensions and value are those of the first step that has the variable. */
typedef struct _ADIOS_VARINFO {
    int varid;
    enum ADIOS_DATATYPES type;
    int ndim;
    uint64_t *dims; /* those of the first block, unless it is global */
    int nsteps;     /* that have the variable; 1 in a stream */
    void *value;    /* NULL for an array */
    int global;
    int *nblocks; /* in each step */
    int sum_nblocks;
    int nattrs; /* whose names are the variable's, a slash and one more part */
    int *attr_ids;
    ADIOS_VARSTAT *statistics; /* from adios_inq_var_stat */
    ADIOS_VARBLOCK *blockinfo; /* from adios_inq_var_blockinfo */
    ADIOS_VARMESH *meshinfo;   /* always NULL */
} ADIOS_VARINFO;

typedef struct _ADIOS_VARCHUNK {
    int varid;
    enum ADIOS_DATATYPES type;
    int from_steps;
    int nsteps;
    ADIOS_SELECTION *sel;
    void *data; /* unless it is the caller's, valid until the next adios_check_reads */
} ADIOS_VARCHUNK;

/* Each of them reads any channel or log. The first two are for files, and the rest for staging. */
enum ADIOS_READ_METHOD {
    ADIOS_READ_METHOD_BP = 0,
    ADIOS_READ_METHOD_BP_AGGREGATE = 1,
    ADIOS_READ_METHOD_DATASPACES = 3,
    ADIOS_READ_METHOD_DIMES = 4,
    ADIOS_READ_METHOD_FLEXPATH = 5,
    ADIOS_READ_METHOD_ICEE = 6
};

/* They are all alike: no step is taken from under a reader. */
enum ADIOS_LOCKMODE {
    ADIOS_LOCKMODE_NONE = 0,
    ADIOS_LOCKMODE_CURRENT = 1,
    ADIOS_LOCKMODE_ALL = 2
};

typedef struct {
    int nmethods;
    char **name;
    enum ADIOS_READ_METHOD *methodID;
} ADIOS_AVAILABLE_READ_METHODS;

/* Programs use these two without adios_error.h, whose other names may clash with theirs. */
extern int adios_errno;         /* NOLINT(readability-redundant-declaration) */
const char *adios_errmsg(void); /* NOLINT(readability-redundant-declaration) */

/* Methods */

/* It is needed only to give parameters: "name=value;name=value", Cairn's settings among them. */
int adios_read_init_method(enum ADIOS_READ_METHOD method, MPI_Comm comm, const char *parameters);
int adios_read_finalize_method(enum ADIOS_READ_METHOD method);
ADIOS_AVAILABLE_READ_METHODS *adios_available_read_methods(void);
void adios_available_read_methods_free(ADIOS_AVAILABLE_READ_METHODS *list);

/* Opening and stepping. A negative timeout is for ever. */

/* Opens a stream at its first step, on every rank, with one outcome for all. With FLEXPATH,
 * a timeout of 0 waits too, here and in advancing. If the time runs out, err_file_not_found, or
 * with a file method err_file_open_error. */
ADIOS_FILE *adios_read_open(const char *fname, enum ADIOS_READ_METHOD method, MPI_Comm comm,
                            enum ADIOS_LOCKMODE lock_mode, float timeout_sec);
#define adios_read_open_stream adios_read_open
/* Opens all the steps that are kept now. */
ADIOS_FILE *adios_read_open_file(const char *fname, enum ADIOS_READ_METHOD method, MPI_Comm comm);
int adios_read_close(ADIOS_FILE *fp);
/* Goes to the next step, or with `last` to the newest, on every rank, with one outcome for all:
 * err_step_notready if the time runs out, and err_end_of_stream after the last. */
int adios_advance_step(ADIOS_FILE *fp, int last, float timeout_sec);
/* Lets a staging writer have the room of the current step, which can then be read no more. */
void adios_release_step(ADIOS_FILE *fp);

/* Inquiring. As in ADIOS, only an attribute is found with or without its leading slash. */

ADIOS_VARINFO *adios_inq_var(ADIOS_FILE *fp, const char *varname);
ADIOS_VARINFO *adios_inq_var_byid(ADIOS_FILE *fp, int varid);
int adios_inq_var_blockinfo(ADIOS_FILE *fp, ADIOS_VARINFO *varinfo);
/* It reads all of the variable's data. */
int adios_inq_var_stat(ADIOS_FILE *fp, ADIOS_VARINFO *varinfo, int per_step_stat,
                       int per_block_stat);
void adios_free_varinfo(ADIOS_VARINFO *varinfo);

/* The correlation or covariance of "min", "max", "avg" or "std_dev" over the steps from
 * `time_start` to `time_end`, against those of `viy` (or of `vix`, if that is NULL) `lag` steps
 * later; from 0 to 0 is all steps. Both need their statistics by step. A failure gives 0. */
double adios_stat_cor(ADIOS_VARINFO *vix, ADIOS_VARINFO *viy, char *characteristic,
                      uint32_t time_start, uint32_t time_end, uint32_t lag);
double adios_stat_cov(ADIOS_VARINFO *vix, ADIOS_VARINFO *viy, char *characteristic,
                      uint32_t time_start, uint32_t time_end, uint32_t lag);

/* The caller frees `*data`, and each string of an array of strings. `*size` is in bytes. */
int adios_get_attr(ADIOS_FILE *fp, const char *attrname, enum ADIOS_DATATYPES *type, int *size,
                   void **data);
int adios_get_attr_byid(ADIOS_FILE *fp, int attrid, enum ADIOS_DATATYPES *type, int *size,
                        void **data);

/* Gives the number of groups. The list stays the file's. */
int adios_get_grouplist(ADIOS_FILE *fp, char ***group_namelist);
/* Narrows the file's lists, and so its ids, to one group's; or with -1 widens them again. */
int adios_group_view(ADIOS_FILE *fp, int groupid);
/* Writes the file's lists to stdout. */
void adios_print_fileinfo(ADIOS_FILE *fp);

const char *adios_type_to_string(enum ADIOS_DATATYPES type);
/* For adios_string, the size of the text `data` with its NUL. -1 for what is no type. */
int adios_type_size(enum ADIOS_DATATYPES type, const void *data);

/* Reading */

/* Copies the selection, with any points; NULL selects everything. A variable's steps are
 * counted from the first that has it. With `data` NULL, adios_check_reads gives it in chunks. */
int adios_schedule_read(const ADIOS_FILE *fp, const ADIOS_SELECTION *sel, const char *varname,
                        int from_steps, int nsteps, void *data);
int adios_schedule_read_byid(const ADIOS_FILE *fp, const ADIOS_SELECTION *sel, int varid,
                             int from_steps, int nsteps, void *data);
/* `param` is for transforms, and is not used. */
int adios_schedule_read_param(const ADIOS_FILE *fp, const ADIOS_SELECTION *sel, const char *varname,
                              int from_steps, int nsteps, const char *param, void *data);
int adios_schedule_read_byid_param(const ADIOS_FILE *fp, const ADIOS_SELECTION *sel, int varid,
                                   int from_steps, int nsteps, const char *param, void *data);
/* With `blocking`, does all the scheduled reads; otherwise it leaves them to adios_check_reads. */
int adios_perform_reads(const ADIOS_FILE *fp, int blocking);
/* Gives 1 and the next chunk, or 0 and NULL when none is left. */
int adios_check_reads(const ADIOS_FILE *fp, ADIOS_VARCHUNK **chunk);
/* Frees the chunk and its selection, but not its data. */
void adios_free_chunk(ADIOS_VARCHUNK *chunk);

/* Extensions. No variable is stored transformed, so the two views are the same. */

typedef const void *data_view_t;
typedef int adios_transform_type_t;
extern const data_view_t LOGICAL_DATA_VIEW;
extern const data_view_t PHYSICAL_DATA_VIEW;
extern const adios_transform_type_t NO_TRANSFORM;

typedef struct {
    const void *content;
    uint64_t length;
} ADIOS_TRANSFORM_METADATA;

typedef struct {
    int varid;
    int sum_nblocks;
    adios_transform_type_t transform_type;
    int should_free_transform_metadata;
    ADIOS_TRANSFORM_METADATA *transform_metadatas;
} ADIOS_VARTRANSFORM;

typedef struct {
    int timestep;
    int blockidx;
    int blockidx_in_timestep;
    ADIOS_SELECTION *pg_bounds_sel;
    ADIOS_SELECTION *intersection_sel;
} ADIOS_PG_INTERSECTION;

typedef struct {
    ADIOS_PG_INTERSECTION *intersections;
    int npg;
} ADIOS_PG_INTERSECTIONS;

/* Gives the view that it replaces. */
data_view_t adios_read_set_data_view(ADIOS_FILE *fp, data_view_t view);
ADIOS_VARTRANSFORM *adios_inq_var_transform(const ADIOS_FILE *fp, const ADIOS_VARINFO *varinfo);
void adios_free_var_transform(ADIOS_VARTRANSFORM *vartransform);
/* NO_TRANSFORM for "none", and otherwise -1. */
adios_transform_type_t adios_get_transform_type_by_uid(const char *transform_uid);
ADIOS_SELECTION *adios_selection_writeblock_bounded(int index, uint64_t start_elem,
                                                    uint64_t num_elems, int is_timestep_relative);
/* Gives -1 if there is no such block. */
int adios_get_absolute_writeblock_index(const ADIOS_VARINFO *varinfo, int timestep_relative_idx,
                                        int timestep);
/* Always 0, for C's order. */
int adios_read_get_dimension_order(ADIOS_FILE *fp);

/* These are not supported, and fail with err_operation_not_supported. */

ADIOS_PG_INTERSECTIONS *adios_find_intersecting_pgs(const ADIOS_FILE *fp, int varid,
                                                    const ADIOS_SELECTION *sel, int from_step,
                                                    int nsteps);
void adios_reset_dimension_order(ADIOS_FILE *fp, int is_fortran);
ADIOS_LINK *adios_inq_link_byid(ADIOS_FILE *fp, int linkid);
ADIOS_MESH *adios_inq_mesh_byid(ADIOS_FILE *fp, int meshid);
int adios_complete_meshinfo(ADIOS_FILE *datafile, ADIOS_FILE *meshfile, ADIOS_MESH *meshinfo);
int adios_inq_var_meshinfo(ADIOS_FILE *fp, ADIOS_VARINFO *varinfo);

/* So these have nothing to free. */

void adios_free_pg_intersections(ADIOS_PG_INTERSECTIONS **intersections);
void adios_free_linkinfo(ADIOS_LINK *linkinfo);
void adios_free_meshinfo(ADIOS_MESH *meshinfo);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
