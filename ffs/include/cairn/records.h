/* Record files: self-describing, checksummed sequences of records of any types.
 * A reader or writer is for one thread at a time. */
#ifndef CAIRN_RECORDS_H
#define CAIRN_RECORDS_H

#include <cairn/types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cairn_record_writer cairn_record_writer;
typedef struct cairn_record_reader cairn_record_reader;

/* Creates a file that only its owner can read. CAIRN_IN_USE if the path exists. */
CAIRN_API cairn_status cairn_record_writer_open(const char *path, cairn_record_writer **writer);
/* Appends one record. If that fails, the file still holds every earlier one. */
CAIRN_API cairn_status cairn_record_write(cairn_record_writer *writer, const cairn_type *type,
                                          const void *record);
/* Syncs the file and frees the writer, whatever the status. NULL is ignored. */
CAIRN_API cairn_status cairn_record_writer_close(cairn_record_writer *writer);

CAIRN_API cairn_status cairn_record_reader_open(const char *path, cairn_record_reader **reader);
/* Reads the next record, which is valid until the next call; its type is valid until the reader
 * closes. CAIRN_END after the last whole record; CAIRN_CORRUPT if a checksum does not match. */
CAIRN_API cairn_status cairn_record_read(cairn_record_reader *reader, const cairn_type **type,
                                         const void **record);
CAIRN_API void cairn_record_reader_close(cairn_record_reader *reader);

#ifdef __cplusplus
}
#endif
#endif
