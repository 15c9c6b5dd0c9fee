/* FFS's field lists and formats. */
#ifndef __FM__
#define __FM__

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define FMOffset(pointer_type, field) ((int)offsetof(__typeof__(*(pointer_type)0), field))
#define FMstr(text) #text
/* NOLINTBEGIN(bugprone-macro-parentheses): these become text. */
#define FMArrayDecl(type, size) FMstr(type[size])
#define FMArrayDecl2(type, rows, columns) FMstr(type[rows][columns])
#define FMDefaultDecl(name, value) FMstr(name(value))
/* NOLINTEND(bugprone-macro-parentheses) */

/* A list ends with an entry whose name is NULL. The size is that of one element. */
typedef struct _FMField {
    const char *field_name;
    const char *field_type;
    int field_size;
    int field_offset;
} FMField, *FMFieldList;

typedef struct _FMOptInfo {
    int info_type;
    int info_len;
    const char *info_block;
} FMOptInfo;

/* The first of a list is the record, and the others are the structures within it. `opt_info` is
 * not read. */
typedef struct _FMformat_list {
    const char *format_name;
    FMFieldList field_list;
    int struct_size;
    FMOptInfo *opt_info;
} FMFormatRec, *FMFormatList, FMStructDescRec, *FMStructDescList;

typedef struct _FMContextStruct *FMContext;
typedef struct _FMFormatBody *FMFormatBodyPtr;
typedef FMFormatBodyPtr FMFormat;

/* Records that are encoded with a context's formats carry their description, so any process can
 * decode them. Those of a local context carry only its ID. Any thread may use a context. */
FMContext create_FMcontext(void);
FMContext create_local_FMcontext(void);
void add_ref_FMcontext(FMContext context);
void free_FMcontext(FMContext context);

/* A format lasts as long as its context. A list with a mistake gives NULL, and a message. */
FMFormat register_data_format(FMContext context, FMStructDescList list);
FMFormat FMregister_data_format(FMContext context, FMStructDescList list);
FMFormat FMregister_simple_format(FMContext context, char *name, FMFieldList fields, int size);
/* Finds the format that was registered with this very pointer. */
FMFormat FMlookup_format(FMContext context, FMStructDescList list);
FMFormat FMformat_by_index(FMContext context, int index);
int FMformat_index(FMFormat format);
FMContext FMContext_from_FMformat(FMFormat format);
/* These two stay the format's. */
char *name_of_FMformat(FMFormat format);
FMStructDescList format_list_of_FMFormat(FMFormat format);

/* For a program that passes formats between local contexts itself. An encoded record starts with
 * its format's ID. Loading takes over `description`, which is from malloc. */
char *get_server_ID_FMformat(FMFormat format, int *length);
char *get_server_rep_FMformat(FMFormat format, int *length);
FMFormat load_external_format_FMcontext(FMContext context, char *id, int id_length,
                                        char *description);
FMFormat FMformat_from_ID(FMContext context, char *id);
int FMformatID_len(char *id);

int count_FMfield(FMFieldList fields);
int FMstruct_size_field_list(FMFieldList fields, int pointer_size);
FMFieldList copy_field_list(FMFieldList fields);
void free_FMfield_list(FMFieldList fields);
FMStructDescList FMcopy_struct_list(FMStructDescList list);
void FMfree_struct_list(FMStructDescList list);
/* Gives the structures the offsets and sizes that the C compiler would. */
void FMlocalize_structs(FMStructDescList list);

/* NULL or 0 if there is no such field. */
void *get_FMfieldAddr_by_name(FMFieldList fields, const char *name, void *record);
int get_FMfieldInt_by_name(FMFieldList fields, const char *name, void *record);
size_t get_FMfieldLong_by_name(FMFieldList fields, const char *name, void *record);

/* Frees every string, array and structure that the record leads to, but not the record. */
void FMfree_var_rec_elements(FMFormat format, void *record);

/* These print to stdout or a FILE, and return 0 if they stopped at about `limit` characters. A
 * limit of -1 is none. */
int FMdump_data(FMFormat format, void *record, int limit);
int FMfdump_data(void *file, FMFormat format, void *record, int limit);

void ffs_free(void *memory);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
