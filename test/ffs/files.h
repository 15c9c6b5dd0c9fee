/* Record files for tests. Each test runs in an empty directory of its own. */
#ifndef TEST_FFS_FILES_H
#define TEST_FFS_FILES_H

#include "test/ffs/values.h"

#include "ffs/attributes.h"
#include "ffs/file.h"

#define PATH "test.records"

int enter_directory(void **state);
int leave_directory(void **state);
#define FILE_TEST(function)                                                                        \
    cmocka_unit_test_setup_teardown(function, enter_directory, leave_directory)

/* A record as it is written, and as it should be read. */
typedef struct entry {
    const cairn_type *type;
    const void *record;
    size_t attachment_count;
    ffs_span attachments[FFS_MAX_ATTACHMENTS];
    const cairn_attributes *attributes;
} entry;

/* A record with one dynamic array of `size` random bytes. */
entry bytes_entry(size_t size);
/* Adds an attachment of `size` random bytes. */
entry with_attachment(entry e, size_t size);

cairn_record_writer *open_writer(void);
cairn_record_reader *open_reader(void);
cairn_status append(cairn_record_writer *writer, const entry *e);
/* Makes PATH anew, and returns its bytes. `ends` may be NULL, or gets its size after each entry. */
ffs_span write_entries(const entry *entries, size_t count, size_t *ends);

/* Reads a record and its attachments. Whatever of them is read must equal `e`. */
cairn_status read_entry(cairn_record_reader *reader, const entry *e);
cairn_status read_any(cairn_record_reader *reader);
/* PATH holds these entries and no more. */
void assert_file_holds(const entry *entries, size_t count);

ffs_span load_file(const char *path);
/* Overwrites or extends PATH, and makes it if need be. */
void patch_file(size_t offset, const void *data, size_t size);

#endif
