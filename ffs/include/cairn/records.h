/* Record files: self-describing, checksummed sequences of records of any types, numbered from 0.
 * A reader or writer is for one thread at a time. */
#ifndef CAIRN_RECORDS_H
#define CAIRN_RECORDS_H

#include <cairn/attributes.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cairn_record_writer cairn_record_writer;
typedef struct cairn_record_reader cairn_record_reader;

/* Creates a file that only its owner can read. CAIRN_IN_USE if the path exists. */
CAIRN_API cairn_status cairn_record_writer_open(const char *path, cairn_record_writer **writer);
/* Goes on after a file's last whole record, or creates the file. It removes a torn end, and says
 * so. CAIRN_IN_USE if the file has a writer; CAIRN_CORRUPT, changing nothing, if it is damaged
 * after its last index. */
CAIRN_API cairn_status cairn_record_writer_append(const char *path, cairn_record_writer **writer);
/* Appends one record. If that fails, the file still holds every earlier one. */
CAIRN_API cairn_status cairn_record_write(cairn_record_writer *writer, const cairn_type *type,
                                          const void *record);
CAIRN_API cairn_status cairn_record_write_with(cairn_record_writer *writer, const cairn_type *type,
                                               const void *record,
                                               const cairn_attributes *attributes);
/* Returns once the records written so far would survive a power cut. */
CAIRN_API cairn_status cairn_record_writer_sync(cairn_record_writer *writer);
/* Syncs the file and frees the writer, whatever the status. NULL is ignored. */
CAIRN_API cairn_status cairn_record_writer_close(cairn_record_writer *writer);

CAIRN_API cairn_status cairn_record_reader_open(const char *path, cairn_record_reader **reader);
/* Reads the next record, which is valid until the next read or seek; its type is valid until the
 * reader closes. CAIRN_END after the last whole record. CAIRN_CORRUPT if a checksum does not match,
 * and then the reader stays where it is. */
CAIRN_API cairn_status cairn_record_read(cairn_record_reader *reader, const cairn_type **type,
                                         const void **record);
/* The same, but converts the record to `type` by field name. CAIRN_WRONG_TYPE if its type has
 * another name, or a value does not fit; the next read then gives the next record. */
CAIRN_API cairn_status cairn_record_read_as(cairn_record_reader *reader, const cairn_type *type,
                                            const void **record);
/* Those of the record last read, valid as long as it is; NULL if it has none. */
CAIRN_API const cairn_attributes *cairn_record_attributes(const cairn_record_reader *reader);

/* Counts the whole records that the file has now, and does not move the reader. If damage hides
 * where they end, the status is CAIRN_CORRUPT and `*count` has those that can be found. */
CAIRN_API cairn_status cairn_record_count(cairn_record_reader *reader, uint64_t *count);
/* Makes `number` the next record to be read. It may be the count; beyond that is CAIRN_END. If it
 * fails, the reader stays where it is. */
CAIRN_API cairn_status cairn_record_seek(cairn_record_reader *reader, uint64_t number);
/* The number of the next record to be read. */
CAIRN_API uint64_t cairn_record_position(const cairn_record_reader *reader);
/* After a count, or a read that gave CAIRN_END: the bytes of an unfinished write at the end of the
 * file, which a crash left or a live writer is still adding to. 0 if there is none. */
CAIRN_API uint64_t cairn_record_torn(const cairn_record_reader *reader);
CAIRN_API void cairn_record_reader_close(cairn_record_reader *reader);

#ifdef __cplusplus
}
#endif
#endif
