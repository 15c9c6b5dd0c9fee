/* Output that is safe whatever bytes a name holds, for terminals and as JSON.
 * When memory runs out, these functions and Jansson's say so and exit. */
#ifndef TOOL_TEXT_H
#define TOOL_TEXT_H

#include <jansson.h>
#include <stdarg.h>
#include <stdint.h>

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

void text_setup(void);
/* Returns `status`, or EXIT_FAILURE if standard output could not be written. */
int finish_output(int status);

/* The caller frees what these return. */
void *allocate(size_t size);
char *format_text(const char *format, ...) PRINTF_LIKE;
char *format_list(const char *format, va_list args) __attribute__((format(printf, 1, 0)));

/* These write one line, with \xNN for each byte of what is not a printable character. */
void print_line(const char *format, ...) PRINTF_LIKE;
/* To stderr. Returns EXIT_FAILURE. */
int complain(const char *format, ...) PRINTF_LIKE;

/* A JSON string, with \xNN for each byte that is not UTF-8. */
json_t *string_of(const char *format, ...) PRINTF_LIKE;
/* A JSON integer or, from 2^63, a string of digits. */
json_t *count_of(uint64_t count);

/* These two release their argument. A table is a list of rows, and a row a list of strings. */
void print_json(json_t *value, size_t flags);
void print_table(const char *indent, json_t *rows);

#endif
