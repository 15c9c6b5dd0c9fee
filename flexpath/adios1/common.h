/* What the write and the read calls of ADIOS 1 both need. */
#ifndef FLEXPATH_ADIOS1_COMMON_H
#define FLEXPATH_ADIOS1_COMMON_H

#include <adios_types.h>
#include <cairn/types.h>

/* 0 for adios_string_array, and for what is not a type. */
cairn_kind a1_kind_of(enum ADIOS_DATATYPES type);
/* adios_unknown for a kind that ADIOS lacks. */
enum ADIOS_DATATYPES a1_type_of(cairn_kind kind);

/* Whether `path` is a file that ADIOS itself wrote, by its footer. */
bool a1_is_bp_file(const char *path);
/* Whether it is one, and no channel or log of that name is newer. */
bool a1_bp_file_is_latest(const char *path);

/* Goes through a method's parameters, "name=value; name; ...", or NULL. It takes those about
 * messages, adds those that are Cairn's to `*settings` (as dialect_add_setting does), and gives the
 * rest to `other`, unless that is NULL, with "" for a missing value. It returns 0, or else the code
 * of the first failure, which has been reported. */
typedef int a1_parameter_visitor(const char *name, const char *value, void *arg);
int a1_read_parameters(const char *parameters, char **settings, a1_parameter_visitor *other,
                       void *arg);

/* Cuts the white space from both ends of `text`, in place. */
char *a1_trim(char *text);

#endif
