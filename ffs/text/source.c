/* Errors that point into a text, as a compiler's do. */
#include "ffs/text/tokens.h"

#include <stdio.h>
#include <string.h>

enum {
    SHOWN_BEFORE = 70, /* bytes of a long line, around the place */
    SHOWN = 120,
};

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

const char *ffs_next_character(const char *at)
{
    while (continues_character(*++at))
        continue;
    return at;
}

size_t ffs_column_offset(const char *line, size_t column)
{
    const char *at = line;

    for (; column > 1 && *at && !strchr("\r\n", *at); column--)
        at = ffs_next_character(at);
    return (size_t)(at - line);
}

const char *ffs_skip_lines(const char *text, size_t count)
{
    for (; count > 0 && *text; count--) {
        text += strcspn(text, "\r\n");
        text += strncmp(text, "\r\n", 2) == 0 ? 2 : *text != '\0';
    }
    return text;
}

static const char *find_line(const char *text, const char *place, size_t *number)
{
    const char *line = text + ffs_bom_size(text);

    *number = 1;
    for (const char *at = line; at < place; at++) {
        if (*at == '\n' || (*at == '\r' && at[1] != '\n')) {
            line = at + 1;
            ++*number;
        }
    }
    return line;
}

void ffs_source_verror(const ffs_source *source, size_t at, const char *format, va_list arguments)
{
    const char *place = source->text + at;
    char message[400], shown[SHOWN + 1], margin[SHOWN + 1];
    size_t number, column = CM_MAX(source->column, 1), length = 0, indent = 0;
    const char *from = find_line(source->text, place, &number);

    number += CM_MAX(source->line, 1) - 1;
    vsnprintf(message, sizeof message, format, arguments);
    for (const char *byte = from; byte < place; byte++)
        column += !continues_character(*byte);
    while (place - from > SHOWN_BEFORE || (from < place && continues_character(*from)))
        from++;
    for (; length < SHOWN && from[length] && !strchr("\r\n", from[length]); length++) {
        char byte = from[length];

        shown[length] = (char)(byte != '\t' && ((uint8_t)byte < ' ' || byte == 0x7f) ? '?' : byte);
        if (from + length < place && !continues_character(byte))
            margin[indent++] = byte == '\t' ? '\t' : ' ';
    }
    while (length > 0 && continues_character(from[length]))
        length--;
    cm_set_error("%.255s:%zu:%zu: error: %s\n%5zu | %.*s\n      | %.*s^", source->name, number,
                 column, message, number, (int)length, shown, (int)indent, margin);
}

void ffs_source_error(const ffs_source *source, size_t at, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    ffs_source_verror(source, at, format, arguments);
    va_end(arguments);
}
