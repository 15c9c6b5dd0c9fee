/* ADIOS 1's meshes. Programs that name these types compile, but a file never lists a mesh. */
#ifndef CAIRN_ADIOS_SCHEMA_H
#define CAIRN_ADIOS_SCHEMA_H

#include <stdint.h>

enum ADIOS_MESH_TYPE {
    ADIOS_MESH_UNIFORM = 1,
    ADIOS_MESH_STRUCTURED = 2,
    ADIOS_MESH_RECTILINEAR = 3,
    ADIOS_MESH_UNSTRUCTURED = 4
};

enum ADIOS_CELL_TYPE {
    ADIOS_CELL_PT = 1,
    ADIOS_CELL_LINE = 2,
    ADIOS_CELL_TRI = 3,
    ADIOS_CELL_QUAD = 4,
    ADIOS_CELL_HEX = 5,
    ADIOS_CELL_PRI = 6,
    ADIOS_CELL_TET = 7,
    ADIOS_CELL_PYR = 8
};

typedef struct {
    int num_dimensions;
    uint64_t *dimensions;
    double *origins;
    double *spacings;
    double *maximums;
} MESH_UNIFORM;

typedef struct {
    int use_single_var;
    int num_dimensions;
    uint64_t *dimensions;
    char **coordinates;
} MESH_RECTILINEAR;

typedef struct {
    int use_single_var;
    int num_dimensions;
    uint64_t *dimensions;
    int nspaces;
    char **points;
} MESH_STRUCTURED;

typedef struct {
    int nspaces;
    uint64_t npoints;
    int nvar_points;
    char **points;
    int ncsets;
    uint64_t *ccounts;
    char **cdata;
    enum ADIOS_CELL_TYPE *ctypes;
} MESH_UNSTRUCTURED;

typedef struct {
    int id;
    char *name;
    char *file_name;
    int time_varying;
    enum ADIOS_MESH_TYPE type;
    __extension__ union {
        MESH_UNIFORM *uniform;
        MESH_RECTILINEAR *rectilinear;
        MESH_STRUCTURED *structured;
        MESH_UNSTRUCTURED *unstructured;
    };
} ADIOS_MESH;

#endif
