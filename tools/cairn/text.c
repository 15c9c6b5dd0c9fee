#include "text.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>
#include <wctype.h>

enum {
    MAX_COLUMNS = 16,
    LARGEST_TEXT = 4 << 20
};

_Noreturn void out_of_memory(void)
{
    fputs("cairn: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

void *allocate(size_t size)
{
    void *memory = malloc(size ? size : 1);

    if (!memory)
        out_of_memory();
    return memory;
}

void *reallocate(void *memory, size_t count, size_t size)
{
    memory = reallocarray(memory, count, size);
    if (!memory)
        out_of_memory();
    return memory;
}

FILE *begin_text(char **text, size_t *size)
{
    FILE *out = open_memstream(text, size);

    if (!out)
        out_of_memory();
    return out;
}

void end_text(FILE *out)
{
    if (ferror(out) || fclose(out) != 0)
        out_of_memory();
}

char *read_text_file(const char *path, const char **error)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    char *text = allocate(LARGEST_TEXT + 2);
    size_t size = file ? fread(text, 1, LARGEST_TEXT + 1, file) : 0;

    *error = NULL;
    text[size] = '\0';
    if (!file || ferror(file))
        *error = strerror(errno);
    else if (strlen(text) < size)
        *error = "it has NUL bytes, so it is UTF-16 or no text at all; save it as UTF-8";
    else if (size > LARGEST_TEXT)
        *error = "it is longer than 4 MiB";
    if (file && file != stdin)
        fclose(file);
    if (!*error)
        return text;
    free(text);
    return NULL;
}

void text_setup(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    json_set_alloc_funcs(allocate, free);
}

int finish_output(int status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        return complain("cannot write the output: %s", strerror(errno));
    return status;
}

char *format_list(const char *format, va_list args)
{
    char *text;

    if (vasprintf(&text, format, args) < 0)
        out_of_memory();
    return text;
}

/* Sets `text` from the arguments of the function that it is in. */
#define FORMAT_ARGUMENTS(text, format)                                                             \
    do {                                                                                           \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        (text) = format_list(format, args);                                                        \
        va_end(args);                                                                              \
    } while (0)

char *format_text(const char *format, ...)
{
    char *text;

    FORMAT_ARGUMENTS(text, format);
    return text;
}

static bool is_unicode(wchar_t character)
{
    return character <= 0x10FFFF;
}

/* The characters that change the direction of writing can disguise the rest of a line. */
static bool is_printable(wchar_t character)
{
    return iswprint((wint_t)character) && !(character >= 0x202A && character <= 0x202E) &&
           !(character >= 0x2066 && character <= 0x2069);
}

static bool is_cell_text(wchar_t character)
{
    return is_printable(character) || character == '\t' || character == '\n' || character == '\r';
}

/* A copy with \xNN for whatever is not a character to `keep`, and `mark` before each `special`. */
static char *escape_bytes(const char *text, size_t left, bool (*keep)(wchar_t), const char *special,
                          char mark)
{
    char *escaped = allocate(4 * left + 1), *out = escaped;

    for (const char *at = text; left > 0;) {
        wchar_t character;
        size_t length = mbrtowc(&character, at, left, &(mbstate_t){0});

        if (length > 0 && length <= left && keep(character)) {
            if (strchr(special, *at))
                *out++ = mark;
            out = mempcpy(out, at, length);
        } else {
            length = 1;
            out += sprintf(out, "\\x%02x", (unsigned char)*at);
        }
        at += length;
        left -= length;
    }
    *out = '\0';
    return escaped;
}

/* Frees `text`. */
static char *escape(char *text, bool (*keep)(wchar_t))
{
    char *escaped = escape_bytes(text, strlen(text), keep, "", 0);

    free(text);
    return escaped;
}

char *quote(const char *text, size_t size)
{
    char *escaped = escape_bytes(text, size, is_printable, "\"\\", '\\');
    char *quoted = allocate(strlen(escaped) + 3);

    stpcpy(stpcpy(stpcpy(quoted, "\""), escaped), "\"");
    free(escaped);
    return quoted;
}

char *quote_name(const char *name)
{
    char *quoted = quote(name, strlen(name));

    if (strlen(quoted) > strlen(name) + 2 || strpbrk(name, " :=,#[]{}"))
        return quoted;
    free(quoted);
    return format_text("%s", name);
}

/* A spreadsheet runs a cell that begins with one of these signs, quoted or not. */
void print_cell(const char *text, size_t size)
{
    char *escaped = escape_bytes(text, size, is_cell_text, "\"", '"');
    char first = escaped[strspn(escaped, " \t\r\n")];

    fputs((first && strchr("=+-@", first)) || strspn(escaped, "\t\r") ? "\"'" : "\"", stdout);
    fputs(escaped, stdout);
    putchar('"');
    free(escaped);
}

static bool is_message_text(wchar_t character)
{
    return is_printable(character) || character == '\t' || character == '\n';
}

void print_mistake(const char *message)
{
    char *text = escape_bytes(message, strlen(message), is_message_text, "", 0);

    fflush(stdout);
    fprintf(stderr, "%s\n", text);
    free(text);
}

void print_line(const char *format, ...)
{
    char *text;

    FORMAT_ARGUMENTS(text, format);
    text = escape(text, is_printable);
    puts(text);
    free(text);
}

int complain(const char *format, ...)
{
    char *text;

    FORMAT_ARGUMENTS(text, format);
    text = escape(text, is_printable);
    fflush(stdout);
    fprintf(stderr, "cairn: %s\n", text);
    free(text);
    return EXIT_FAILURE;
}

json_t *string_of_bytes(const char *text, size_t size)
{
    char *escaped = escape_bytes(text, size, is_unicode, "", 0);
    json_t *string = json_string(escaped);

    free(escaped);
    return string;
}

json_t *string_of(const char *format, ...)
{
    char *text;

    FORMAT_ARGUMENTS(text, format);
    json_t *string = string_of_bytes(text, strlen(text));

    free(text);
    return string;
}

json_t *time_text(int64_t seconds)
{
    char text[64] = "-";
    struct tm local;

    if (localtime_r(&(time_t){seconds}, &local))
        strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", &local);
    return json_string(text);
}

json_t *count_of(uint64_t count)
{
    return count <= INT64_MAX ? json_integer((json_int_t)count) : string_of("%" PRIu64, count);
}

/* DEL is the one control character that Jansson does not escape. */
static int write_piece(const char *text, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\x7F')
            fputs("\\u007F", out);
        else
            putc_unlocked(text[i], out);
    }
    return 0;
}

void write_json(FILE *out, json_t *value, size_t flags)
{
    json_dump_callback(value, write_piece, out, flags | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
    json_decref(value);
}

void print_json(json_t *value, size_t flags)
{
    write_json(stdout, value, flags);
    putchar('\n');
}

char *printable(const char *text)
{
    return escape_bytes(text, strlen(text), is_printable, "", 0);
}

static size_t width_of(const char *text)
{
    return mbstowcs(NULL, text, 0);
}

void print_table(const char *indent, json_t *rows)
{
    size_t widths[MAX_COLUMNS] = {0}, r, c;
    json_t *row, *cell;

    json_array_foreach (rows, r, row) {
        json_array_foreach (row, c, cell) {
            char *text = printable(json_string_value(cell));

            if (width_of(text) > widths[c])
                widths[c] = width_of(text);
            free(text);
        }
    }
    json_array_foreach (rows, r, row) {
        size_t gap = 0;

        fputs(indent, stdout);
        json_array_foreach (row, c, cell) {
            char *text = printable(json_string_value(cell));

            printf("%*s%s", (int)gap, "", text);
            gap = widths[c] - width_of(text) + 2;
            free(text);
        }
        putchar('\n');
    }
    json_decref(rows);
}
