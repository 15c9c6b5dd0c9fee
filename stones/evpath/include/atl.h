/* EVPath's attribute lists. Any number of threads may read or submit a list that none changes. */
#ifndef ATL_H
#define ATL_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* An atom is a hash of its name, and so the same in every process. There is no server. */
typedef int atom_t;

#define ATL_CHAR_CONS(a, b, c, d)                                                                  \
    ((atom_t)((unsigned)(unsigned char)(a) << 24 | (unsigned)(unsigned char)(b) << 16 |            \
              (unsigned)(unsigned char)(c) << 8 | (unsigned)(unsigned char)(d)))

atom_t attr_atom_from_string(const char *name);
/* The caller frees it. NULL if this process has never met the name. */
char *attr_string_from_atom(atom_t atom);

typedef enum _attr_value_type {
    Attr_Undefined,
    Attr_Int4,
    Attr_Int8,
    Attr_String,
    Attr_Opaque,
    Attr_Atom,
    Attr_List,
    Attr_Float16,
    Attr_Float8,
    Attr_Float4,
} attr_value_type;

typedef struct _attr_list_struct *attr_list;
/* An integer, a pointer, or the bits of a floating-point number. */
typedef int64_t attr_value;

typedef struct attr_opaque {
    int length;
    void *buffer;
} attr_opaque, *attr_opaque_p;

/* Lists count references. To the calls that read, NULL is an empty list. */
attr_list create_attr_list(void);
attr_list add_ref_attr_list(attr_list list);
void free_attr_list(attr_list list);
int attr_list_ref_count(attr_list list);

/* These three give new lists. Where both have an attribute, that of `first` counts. */
attr_list attr_copy_list(attr_list list);
attr_list attr_join_lists(attr_list first, attr_list second);
attr_list attr_add_list(attr_list first, attr_list second);
void attr_merge_lists(attr_list into, attr_list from);
/* Whether `whole` has every attribute of `part`, with the same value. */
int attr_list_subset(attr_list part, attr_list whole);

/* These return 1, or 0 if they have changed nothing. `add` and `set` are the same, and `replace`
 * needs the attribute to be there. The list takes over strings, buffers and lists. */
int add_attr(attr_list list, atom_t name, attr_value_type type, attr_value value);
int add_int_attr(attr_list list, atom_t name, int value);
int add_long_attr(attr_list list, atom_t name, long value);
int add_float_attr(attr_list list, atom_t name, double value);
int add_double_attr(attr_list list, atom_t name, double value);
int add_string_attr(attr_list list, atom_t name, char *value);
int add_opaque_attr(attr_list list, atom_t name, int length, char *buffer);

int set_attr(attr_list list, atom_t name, attr_value_type type, attr_value value);
int set_int_attr(attr_list list, atom_t name, int value);
int set_long_attr(attr_list list, atom_t name, ssize_t value);
int set_float_attr(attr_list list, atom_t name, double value);
int set_double_attr(attr_list list, atom_t name, double value);
int set_string_attr(attr_list list, atom_t name, char *value);
int set_opaque_attr(attr_list list, atom_t name, int length, char *buffer);

int replace_attr(attr_list list, atom_t name, attr_value_type type, attr_value value);
int replace_int_attr(attr_list list, atom_t name, int value);
int replace_long_attr(attr_list list, atom_t name, long value);
int replace_float_attr(attr_list list, atom_t name, double value);
int replace_double_attr(attr_list list, atom_t name, double value);
int replace_string_attr(attr_list list, atom_t name, char *value);
int replace_opaque_attr(attr_list list, atom_t name, int length, char *buffer);

/* These return whether there is such an attribute. Any number can be read as any other. What they
 * point to stays the list's. Of an Attr_Int4, query_attr writes only an int. */
int query_attr(attr_list list, atom_t name, attr_value_type *type, attr_value *value);
int get_int_attr(attr_list list, atom_t name, int *value);
int get_long_attr(attr_list list, atom_t name, ssize_t *value);
int get_float_attr(attr_list list, atom_t name, float *value);
int get_double_attr(attr_list list, atom_t name, double *value);
int get_string_attr(attr_list list, atom_t name, char **value);
int get_opaque_attr(attr_list list, atom_t name, int *length, char **buffer);

int attr_count(attr_list list);
int get_attr_id(attr_list list, int index, atom_t *name);
int get_attr(attr_list list, int index, atom_t *name, attr_value_type *type, attr_value *value);

/* To stdout, or to a FILE. */
void dump_attr_list(attr_list list);
void fdump_attr_list(void *file, attr_list list);

/* One word of base 64, which the caller frees. Text that is not such a word gives NULL. */
char *attr_list_to_string(attr_list list);
attr_list attr_list_from_string(const char *text);

/* The bytes lie in `buffer`, until its next use. */
typedef struct Attr_tmp_buffer *AttrBuffer;
AttrBuffer create_AttrBuffer(void);
void free_AttrBuffer(AttrBuffer buffer);
void *encode_attr_for_xmit(attr_list list, AttrBuffer buffer, int *length);
attr_list decode_attr_from_xmit(void *bytes);

char *atl_base64_encode(char *bytes, unsigned int length);
/* Returns the length. With a NULL `bytes` it decodes in place. */
int atl_base64_decode(unsigned char *text, unsigned char *bytes);

void atl_free(void *memory);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
