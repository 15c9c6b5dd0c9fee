/* FFS's encoding and decoding. A buffer or an FFSContext is for one thread at a time. */
#ifndef __FFS_H__
#define __FFS_H__

#include "atl.h"
#include "fm.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct _FFSBuffer *FFSBuffer;
typedef struct _IOContextStruct *FFSContext;
typedef struct _FFSTypeHandle *FFSTypeHandle;

typedef struct FFSEncodeVec {
    void *iov_base;
    size_t iov_len;
} * FFSEncodeVector;

FFSBuffer create_FFSBuffer(void);
/* Encodes into the caller's memory, and fails if that is too small. */
FFSBuffer create_fixed_FFSBuffer(char *memory, size_t size);
void free_FFSBuffer(FFSBuffer buffer);

/* The result lies in `buffer` until its next use. NULL, with a message, if it fails. The vector
 * ends with an entry whose base is NULL. */
char *FFSencode(FFSBuffer buffer, FMFormat format, void *record, size_t *size);
FFSEncodeVector FFSencode_vector(FFSBuffer buffer, FMFormat format, void *record);

#define create_FFSContext() create_FFSContext_FM(NULL)
FFSContext create_FFSContext_FM(FMContext formats);
void free_FFSContext(FFSContext context);
FMContext FMContext_from_FFS(FFSContext context);

/* A handle stands for the format in which records were encoded. NULL if that is not known. */
FFSTypeHandle FFSTypeHandle_from_encode(FFSContext context, char *encoded);
FFSTypeHandle FFSTypeHandle_by_index(FFSContext context, int index);
char *FFSTypeHandle_name(FFSTypeHandle handle);
FMFormat FMFormat_of_original(FFSTypeHandle handle);
/* The caller frees it with FMfree_struct_list. */
FMStructDescList get_localized_formats(FMFormat format);

/* Says as what structure such records are to be decoded. Fields are matched by name. */
void establish_conversion(FFSContext context, FFSTypeHandle handle, FMStructDescList list);
int FFShas_conversion(FFSTypeHandle handle);
/* Or else: a record is decoded as the target of its name that has the most of its fields. */
FFSTypeHandle FFSset_fixed_target(FFSContext context, FMStructDescList list);
FFSTypeHandle FFS_target_from_encode(FFSContext context, char *encoded);

/* These return 1, or 0 with a message. They trust the length that the encoding starts with, and
 * check all else. `memory` has FFS_est_decode_length bytes, and gets the record with all that it
 * points to. After FFSdecode, that lies in the context until it next decodes. So does the record
 * of FFSdecode_in_place, unless that is possible and `encoded` is aligned as malloc's memory is. */
size_t FFS_est_decode_length(FFSContext context, char *encoded, size_t length);
int FFSdecode_to_buffer(FFSContext context, char *encoded, void *memory);
int FFSdecode(FFSContext context, char *encoded, char *record);
int FFSdecode_in_place(FFSContext context, char *encoded, void **record);
int FFSdecode_in_place_possible(FFSTypeHandle handle);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
