/* Lines and tables that are laid out for a width. */
#ifndef TOOL_TOP_SHEET_H
#define TOOL_TOP_SHEET_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum line_style {
    PLAIN,
    HEADING,
    FAINT,
    WARNING,
    ALARM,
} line_style;

typedef struct line {
    char *text; /* it is printable, and may be too wide */
    line_style style;
} line;

typedef struct sheet {
    size_t width; /* 0 for any */
    line *lines;
    size_t count, capacity;
} sheet;

typedef struct column {
    const char *heading;
    bool is_number;
    int spare; /* where a table is too wide, the column with the highest is left out; 0 stays */
} column;

enum {
    SHEET_COLUMNS = 12
};

typedef struct row {
    char *cells[SHEET_COLUMNS];
    line_style style;
} row;

/* These two take any bytes, and free the texts. This one goes on in further lines if it must. */
void sheet_add_text(sheet *s, line_style style, char *text);
/* It adds a heading, and then a line for each row. */
void sheet_add_table(sheet *s, const column *columns, size_t column_count, row *rows,
                     size_t row_count);
/* As sheet_add_text, but it stays one line. */
void sheet_add_title(sheet *s, line_style style, char *text);
/* Transports get a line for each reason, which names a few of their users. The first takes the
 * text `user`, and adds to an object; the second adds the lines, and frees that. */
void note_transport(json_t *uses, const char *transport, const char *why, char *user);
void sheet_add_transports(sheet *s, json_t *uses);
void sheet_clear(sheet *s);

/* Texts for cells. The first has at most five characters, such as 99999 or 1.25M, and the second is
 * as short if the sheet has a width. */
char *short_number(double number);
char *count_cell(const sheet *s, uint64_t count);
char *no_cell(void);

/* The bytes of printable text that fit in `width` cells of a terminal, and how many they take. */
size_t fitting_bytes(const char *text, size_t width, size_t *taken);

#endif
