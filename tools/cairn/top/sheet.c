#include "sheet.h"

#include "../text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum {
    GAP = 2,
    USERS_NAMED = 4,
};

size_t fitting_bytes(const char *text, size_t width, size_t *taken)
{
    size_t size = 0;

    *taken = 0;
    for (size_t left = strlen(text); size < left;) {
        wchar_t character;
        size_t length = mbrtowc(&character, text + size, left - size, &(mbstate_t){0});
        int cells = length <= left - size ? wcwidth(character) : -1;

        if (cells < 0 || *taken + (size_t)cells > width)
            break;
        *taken += (size_t)cells;
        size += length;
    }
    return size;
}

static size_t width_of(const char *text)
{
    size_t width;

    fitting_bytes(text, SIZE_MAX, &width);
    return width;
}

static void add_line(sheet *s, line_style style, char *text)
{
    if (s->count == s->capacity) {
        s->capacity = 2 * s->capacity + 32;
        s->lines = reallocate(s->lines, s->capacity, sizeof *s->lines);
    }
    s->lines[s->count++] = (line){text, style};
}

static char *make_printable(char *text)
{
    char *safe = printable(text);

    free(text);
    return safe;
}

void sheet_add_text(sheet *s, line_style style, char *text)
{
    const char *at = text = make_printable(text);
    size_t indent = 0, taken;

    do {
        size_t size = s->width > 2 * GAP ? fitting_bytes(at, s->width - indent, &taken) : 0;
        const char *space = size > 0 && at[size] ? memrchr(at + 1, ' ', size) : NULL;

        size = space ? (size_t)(space - at) : size > 0 ? size : strlen(at);
        add_line(s, style, format_text("%*s%.*s", (int)indent, "", (int)size, at));
        at += size + (space != NULL);
        indent = GAP;
    } while (*at);
    free(text);
}

typedef struct layout {
    const column *columns;
    size_t count;
    size_t widths[SHEET_COLUMNS]; /* 0 for one that is left out */
} layout;

static size_t needed_width(const layout *l)
{
    size_t total = 0;

    for (size_t c = 0; c < l->count; c++)
        total += l->widths[c] > 0 ? l->widths[c] + GAP : 0;
    return total - GAP;
}

static void fit(layout *l, size_t width)
{
    /* One long name must not push every number out of sight. */
    for (size_t c = 0; c + 1 < l->count; c++) {
        if (!l->columns[c].is_number && l->widths[c] > width / 4 + 1)
            l->widths[c] = width / 4 + 1;
    }
    for (int spare = SHEET_COLUMNS; spare > 0 && needed_width(l) > width; spare--) {
        for (size_t c = 0; c < l->count; c++) {
            if (l->columns[c].spare == spare)
                l->widths[c] = 0;
        }
    }
}

static void write_cell(FILE *out, const char *text, size_t width, bool is_number)
{
    bool cut = width_of(text) > width;
    size_t taken, size = fitting_bytes(text, width - cut, &taken);
    int padding = (int)(width - cut - taken);

    fprintf(out, "%*s%.*s%s%*s", is_number ? padding : 0, "", (int)size, text, cut ? "~" : "",
            (is_number ? 0 : padding) + GAP, "");
}

static void add_row(sheet *s, const layout *l, row *r)
{
    char *text;
    size_t size;
    FILE *out = begin_text(&text, &size);

    for (size_t c = 0; c < l->count; c++) {
        if (l->widths[c] > 0)
            write_cell(out, r->cells[c], l->widths[c], l->columns[c].is_number);
        free(r->cells[c]);
    }
    end_text(out);
    while (size > 0 && text[size - 1] == ' ')
        text[--size] = '\0';
    add_line(s, r->style, text);
}

void sheet_add_table(sheet *s, const column *columns, size_t column_count, row *rows,
                     size_t row_count)
{
    layout l = {.columns = columns, .count = column_count};
    row heading = {.style = HEADING};

    for (size_t c = 0; c < column_count; c++) {
        heading.cells[c] = format_text("%s", columns[c].heading);
        l.widths[c] = width_of(heading.cells[c]);
        for (row *r = rows; r < rows + row_count; r++) {
            r->cells[c] = make_printable(r->cells[c]);
            if (width_of(r->cells[c]) > l.widths[c])
                l.widths[c] = width_of(r->cells[c]);
        }
    }
    if (s->width > 0)
        fit(&l, s->width);
    add_row(s, &l, &heading);
    for (size_t i = 0; i < row_count; i++)
        add_row(s, &l, &rows[i]);
}

void note_transport(json_t *uses, const char *transport, const char *why, char *user)
{
    char *key = format_text("%s%s%s", transport, *why ? ", because " : "", why);

    if (*transport && !json_object_get(uses, key))
        json_object_set_new_nocheck(uses, key, json_array());
    if (*transport)
        json_array_append_new(json_object_get(uses, key), json_string_nocheck(user));
    free(key);
    free(user);
}

void sheet_add_transports(sheet *s, json_t *uses)
{
    const char *key;
    json_t *users;

    if (json_object_size(uses) > 0) {
        sheet_add_text(s, PLAIN, format_text("%s", ""));
        sheet_add_text(s, HEADING, format_text("TRANSPORTS"));
    }
    json_object_foreach (uses, key, users) {
        size_t count = json_array_size(users), size;
        char *text;
        FILE *out = begin_text(&text, &size);

        for (size_t i = 0; i < count && i < USERS_NAMED; i++)
            fprintf(out, "%s%s", i ? ", " : "", json_string_value(json_array_get(users, i)));
        if (count > USERS_NAMED)
            fprintf(out, " and %zu more", count - USERS_NAMED);
        fprintf(out, ": %s", key);
        end_text(out);
        sheet_add_text(s, PLAIN, text);
    }
    json_decref(uses);
}

void sheet_clear(sheet *s)
{
    for (size_t i = 0; i < s->count; i++)
        free(s->lines[i].text);
    free(s->lines);
    *s = (sheet){0};
}

void sheet_add_title(sheet *s, line_style style, char *text)
{
    size_t width = s->width;

    s->width = 0;
    sheet_add_text(s, style, text);
    s->width = width;
}

char *short_number(double number)
{
    const char *prefix = "kMGTPE";

    if (number < 99999.5)
        return format_text("%.*f", number > 0 && number < 9.95, number);
    number /= 1000;
    for (; number >= 999.5 && prefix[1]; prefix++)
        number /= 1000;
    return format_text("%.3g%c", number, *prefix);
}

char *count_cell(const sheet *s, uint64_t count)
{
    return s->width > 0 && count >= 10 ? short_number((double)count)
                                       : format_text("%" PRIu64, count);
}

char *no_cell(void)
{
    return format_text("-");
}
