/* What a test finds in its directories. */
#ifndef TEST_SUPPORT_DISK_H
#define TEST_SUPPORT_DISK_H

#include <stddef.h>

/* The names in a directory, in order and apart by spaces; valid until the next call. */
const char *listing(const char *directory);
int entry_count(const char *directory);
/* The size of the files in a directory; 0 if there is none. */
size_t directory_bytes(const char *directory);
unsigned mode_of(const char *path);
/* Creates `to`, or overwrites it in place. */
void copy_file(const char *from, const char *to);

#define assert_left(names) assert_string_equal(listing("."), names)

#endif
