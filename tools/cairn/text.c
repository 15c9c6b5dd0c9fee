#include "text.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

enum {
    MAX_COLUMNS = 16
};

static _Noreturn void out_of_memory(void)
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

/* Frees `text`, and returns a copy with \xNN for whatever is not a character to `keep`. */
static char *escape(char *text, bool (*keep)(wchar_t))
{
    size_t left = strlen(text);
    char *escaped = allocate(4 * left + 1), *out = escaped;

    for (const char *at = text; left > 0;) {
        wchar_t character;
        size_t length = mbrtowc(&character, at, left, &(mbstate_t){0});

        if (length <= left && keep(character)) {
            out = mempcpy(out, at, length);
        } else {
            length = 1;
            out += sprintf(out, "\\x%02x", (unsigned char)*at);
        }
        at += length;
        left -= length;
    }
    *out = '\0';
    free(text);
    return escaped;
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

json_t *string_of(const char *format, ...)
{
    char *text;

    FORMAT_ARGUMENTS(text, format);
    text = escape(text, is_unicode);
    json_t *string = json_string(text);

    free(text);
    return string;
}

json_t *count_of(uint64_t count)
{
    return count <= INT64_MAX ? json_integer((json_int_t)count) : string_of("%" PRIu64, count);
}

/* DEL is the one control character that Jansson does not escape. */
static int write_json(const char *text, size_t size, void *arg)
{
    (void)arg;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\x7F')
            fputs("\\u007F", stdout);
        else
            putchar_unlocked(text[i]);
    }
    return 0;
}

void print_json(json_t *value, size_t flags)
{
    json_dump_callback(value, write_json, NULL, flags | JSON_ENSURE_ASCII);
    putchar('\n');
    json_decref(value);
}

static char *printable_cell(const json_t *cell)
{
    return escape(format_text("%s", json_string_value(cell)), is_printable);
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
            char *text = printable_cell(cell);

            if (width_of(text) > widths[c])
                widths[c] = width_of(text);
            free(text);
        }
    }
    json_array_foreach (rows, r, row) {
        size_t gap = 0;

        fputs(indent, stdout);
        json_array_foreach (row, c, cell) {
            char *text = printable_cell(cell);

            printf("%*s%s", (int)gap, "", text);
            gap = widths[c] - width_of(text) + 2;
            free(text);
        }
        putchar('\n');
    }
    json_decref(rows);
}
