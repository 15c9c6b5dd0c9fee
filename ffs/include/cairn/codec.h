/* Records as bytes, and as records of another type. */
#ifndef CAIRN_CODEC_H
#define CAIRN_CODEC_H

#include <cairn/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Writes a record and all that it points to into `buffer`, which is aligned as malloc's memory is.
 * `*size` is what it takes; CAIRN_LIMIT if that is more than `capacity`. */
CAIRN_API cairn_status cairn_encode(const cairn_type *type, const void *record, void *buffer,
                                    size_t capacity, size_t *size);
/* Checks an encoding that need not be trusted, and turns it in place into the record. */
CAIRN_API cairn_status cairn_decode(const cairn_type *type, void *buffer, size_t size);

/* The bytes from which any process can make the type again, valid as long as it is. */
CAIRN_API const void *cairn_type_description(const cairn_type *type, size_t *size);
CAIRN_API cairn_status cairn_type_from_description(const void *description, size_t size,
                                                   cairn_type **type);

/* Converts records by field name. A converter is for one thread at a time. */
typedef struct cairn_converter cairn_converter;

/* CAIRN_WRONG_TYPE, naming the field, if no record of `from` could become one of `to`. */
CAIRN_API cairn_status cairn_converter_create(const cairn_type *from, const cairn_type *to,
                                              cairn_converter **converter);
CAIRN_API void cairn_converter_free(cairn_converter *converter);

/* `*converted` may point into `record`, and is valid until the converter's next call.
 * CAIRN_WRONG_TYPE, naming the field and the value, if a value does not fit. */
CAIRN_API cairn_status cairn_convert(cairn_converter *converter, const void *record,
                                     const void **converted);
/* The same for an encoding, which it may overwrite, and which may be from any machine. */
CAIRN_API cairn_status cairn_convert_encoded(cairn_converter *converter, void *buffer, size_t size,
                                             const void **converted);

#ifdef __cplusplus
}
#endif
#endif
