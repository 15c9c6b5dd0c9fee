/* Output that is safe whatever bytes a name holds, for terminals, as JSON and as CSV.
 * When memory runs out, these functions and Jansson's say so and exit. */
#ifndef TOOL_TEXT_H
#define TOOL_TEXT_H

#include <jansson.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

void text_setup(void);
/* Returns `status`, or EXIT_FAILURE if standard output could not be written. */
int finish_output(int status);

_Noreturn void out_of_memory(void);

/* The caller frees what these return. */
void *allocate(size_t size);
void *reallocate(void *memory, size_t count, size_t size);
char *format_text(const char *format, ...) PRINTF_LIKE;
char *format_list(const char *format, va_list args) __attribute__((format(printf, 1, 0)));
/* In double quotes, with a backslash before those and itself, and \xNN as below. */
char *quote(const char *text, size_t size);
/* The same, but only if the name could be taken for something else. */
char *quote_name(const char *name);
/* With \xNN as below, and no quotes. */
char *printable(const char *text);
/* Up to 4 MiB from a file, or from standard input for "-". NULL, and why, if it fails. */
char *read_text_file(const char *path, const char **error);

/* What is written between these two becomes `*text`, which the caller frees. */
FILE *begin_text(char **text, size_t *size);
void end_text(FILE *out);

/* These write one line, with \xNN for each byte of what is not a printable character. */
void print_line(const char *format, ...) PRINTF_LIKE;
/* To stderr. Returns EXIT_FAILURE. */
int complain(const char *format, ...) PRINTF_LIKE;
/* To stderr, keeping the lines of a message that quotes its source. */
void print_mistake(const char *message);
/* Writes a quoted CSV cell that a spreadsheet takes for text. */
void print_cell(const char *text, size_t size);

/* A JSON string, with \xNN for NUL and each byte that is not UTF-8. */
json_t *string_of_bytes(const char *text, size_t size);
json_t *string_of(const char *format, ...) PRINTF_LIKE;
/* The local date and time, for seconds since 1970. */
json_t *time_text(int64_t seconds);
/* A JSON integer or, from 2^63, a string of digits. */
json_t *count_of(uint64_t count);

/* These release their argument. A table is a list of rows, and a row a list of strings. */
void write_json(FILE *out, json_t *value, size_t flags);
void print_json(json_t *value, size_t flags);
void print_table(const char *indent, json_t *rows);

#endif
