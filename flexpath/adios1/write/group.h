/* What a program defines, in XML or by calls: groups, with their variables, attributes and method.
 * Nothing here uses MPI or a channel. A call that returns an int gives 0 or a reported failure. */
#ifndef FLEXPATH_ADIOS1_WRITE_GROUP_H
#define FLEXPATH_ADIOS1_WRITE_GROUP_H

#include "flexpath/adios1/common.h"
#include "flexpath/adios1/error.h"

#include <cairn/channel.h>

#define A1_TRY(call)                                                                               \
    do {                                                                                           \
        int failure = (call);                                                                      \
        if (failure)                                                                               \
            return failure;                                                                        \
    } while (0)

typedef struct a1_group a1_group;
typedef struct a1_variable a1_variable;

/* A count, a global size or an offset. */
typedef struct a1_extent {
    const a1_variable *scalar; /* that holds it, or else NULL */
    size_t number;
} a1_extent;

typedef struct a1_dimension {
    a1_extent count, shape, start;
} a1_dimension;

typedef enum a1_form {
    A1_SCALAR,
    A1_LOCAL,
    A1_GLOBAL,
    A1_JOINED,
} a1_form;

/* Memory that only grows, so that a step like the last allocates none. */
typedef struct a1_bytes {
    void *data;
    size_t size, capacity;
} a1_bytes;

/* Variables and attributes are in trees of <search.h>, by the `key` that they start with. */
struct a1_variable {
    char *key;        /* path and name, as it was defined */
    const char *name; /* the end of `key` */
    char *moved;      /* what adios_set_path has made of `key`, or NULL */
    char *spelling;   /* of its data in the program, if the XML gives that */
    a1_variable *next;
    a1_group *group;
    cairn_kind kind;
    a1_form form;
    a1_bytes value;   /* a scalar's latest */
    uint64_t written; /* the group's `round` when that was written */
    uint64_t marked;  /* the tick of the last step that has listed it */
    a1_bytes lent;    /* by adios_get_write_buffer */
    size_t ndims;
    a1_dimension dimensions[]; /* row-major, and without time */
};

typedef struct a1_attribute {
    char *key;
    const char *name;
    char *moved;
    struct a1_attribute *next;
    char *variable; /* the key of the scalar that it stands for, or else NULL */
    cairn_kind kind;
    bool texts; /* a string array, as DIALECT_TEXTS has it */
    size_t count;
    a1_bytes value;
    uint64_t changed;
} a1_attribute;

/* All of a group's methods together. With neither `streams` nor `keeps`, nothing is written. */
typedef struct a1_method {
    bool streams, keeps;
    bool chosen;   /* or the program has been told that none is */
    bool refused;  /* so the group cannot be opened */
    bool releases; /* a file is ended by each adios_close */
    char *settings;
    char *base_path;
} a1_method;

struct a1_group {
    char *name;
    char *time_index;
    a1_group *next;
    bool fortran;
    a1_method method;
    a1_variable *variables, **variables_end;
    a1_attribute *attributes, **attributes_end;
    void *variable_tree, *attribute_tree;
    uint64_t id;    /* no other group ever has it */
    uint64_t round; /* rises at each adios_close, which ends the life of dimensions' values */
    int open_files;
};

/* group.c */

/* A number above all that it gave before, to tell which of two things came first. */
uint64_t a1_tick(void);
int a1_no_memory(void);
int a1_bytes_reserve(a1_bytes *bytes, size_t size);
int a1_bytes_set(a1_bytes *bytes, const void *data, size_t size);
int a1_compare_keys(const void *one, const void *other);
void *a1_tree_find(void *const *tree, const char *key);
/* As that, but it also tries with or without a leading slash. */
void *a1_tree_find_path(void *const *tree, const char *key);
/* Frees the tree, and not what is in it. */
void a1_tree_forget(void **tree);
/* From malloc. `path` may be NULL. */
char *a1_join_path(const char *path, const char *name);

int a1_group_create(const char *name, const char *time_index, a1_group **group);
/* The first with that name in any letter case, or NULL. */
a1_group *a1_group_named(const char *name);
/* Clears adios_errno. NULL, with the failure reported, if `handle` is not a group's. */
a1_group *a1_group_of(int64_t handle, const char *call);
void a1_groups_free(void);
/* Gives a variable or an attribute a new path in `*moved`. */
int a1_move(const char *path, const char *name, char **moved);

/* variable.c */

typedef struct a1_definition {
    const char *name, *path;
    enum ADIOS_DATATYPES type;
    const char *counts, *shape, *starts; /* lists, or NULL */
} a1_definition;

typedef struct a1_block {
    size_t count[CAIRN_MAX_DIMS], shape[CAIRN_MAX_DIMS], start[CAIRN_MAX_DIMS];
} a1_block;

int a1_variable_define(a1_group *group, const a1_definition *definition, a1_variable **variable);
/* Clears adios_errno. NULL, with the failure reported, for 0. */
a1_variable *a1_variable_by_id(int64_t handle, const char *call);
void a1_variables_free(a1_group *group);
const char *a1_variable_path(const a1_variable *variable);
bool a1_variable_is_written(const a1_variable *scalar);
size_t a1_value_size(cairn_kind kind, const void *value);
/* Works out an array's block from the scalars that have been written. */
int a1_variable_locate(const a1_variable *variable, a1_block *block);

/* attribute.c */

/* It has the value that `text` spells, or if that is NULL the value of `variable`. */
int a1_attribute_define(a1_group *group, const char *name, const char *path,
                        enum ADIOS_DATATYPES type, const char *text, const char *variable);
void a1_attributes_free(a1_group *group);

/* method.c */

int a1_method_select(a1_group *group, const char *name, const char *parameters,
                     const char *base_path);
int a1_transform_accept(const char *transform);

#endif
