#include "csv.h"

#include "text.h"

#include <stdlib.h>
#include <string.h>

/* JSON is printable ASCII that starts no formula, so a cell only has to double its quotes. */
static ssize_t write_doubled(void *started, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (!*(bool *)started || text[i] == '"')
            putchar_unlocked('"');
        if (!*(bool *)started && text[i] == '"')
            putchar_unlocked('"');
        putchar_unlocked(text[i]);
        *(bool *)started = true;
    }
    return (ssize_t)size;
}

static int end_cell(void *started)
{
    if (*(bool *)started)
        putchar('"');
    free(started);
    return 0;
}

void csv_begin_json(display *d)
{
    bool *started = allocate(sizeof *started);

    *started = false;
    putchar(',');
    d->out = fopencookie(started, "w",
                         (cookie_io_functions_t){.write = write_doubled, .close = end_cell});
    if (!d->out)
        out_of_memory();
}

void csv_end_json(display *d)
{
    fclose(d->out);
    d->out = stdout;
}

/* Only the dimensions that a path has left count. */
static bool is_dynamic(const cairn_value *value)
{
    for (size_t i = 0; i < value->rank && list_rank(value) > 0; i++) {
        if (value->inner.dimensions[i].indirect || value->inner.dimensions[i].length)
            return true;
    }
    return false;
}

static bool is_complex(const cairn_value *value)
{
    return value->kind == CAIRN_COMPLEX64 || value->kind == CAIRN_COMPLEX128;
}

static void add_heading(json_t *headings, const char *name, const char *ending)
{
    char *heading = format_text("%s%s", name, ending);

    json_array_append_new(headings, json_string_nocheck(heading));
    free(heading);
}

/* With a NULL value, the cell is empty. */
static void print_scalar(json_t *value, bool is_text)
{
    putchar(',');
    if (is_text && json_is_string(value))
        print_cell(json_string_value(value), json_string_length(value));
    else if (value && !is_text)
        write_value(stdout, value, false);
}

static void print_single(display *d, const cairn_value *value)
{
    bool is_text = false;
    json_t *scalar = value->pointer && !value->address ? NULL : scalar_of(&d->how, value, &is_text);

    if (is_complex(value)) {
        print_scalar(json_array_get(scalar, 0), false);
        print_scalar(json_array_get(scalar, 1), false);
    } else {
        print_scalar(scalar, is_text);
    }
    json_decref(scalar);
}

/* One walk lists the headings, where it has no display, and writes the cells, so that they agree.
 */
static void walk(display *d, json_t *headings, const char *name, const cairn_value *value);

static void walk_parts(display *d, json_t *headings, const char *name, const cairn_value *value)
{
    size_t count = cairn_value_extent(value, 0);
    const cairn_field *fields = value->rank ? NULL : cairn_type_fields(value->type, &count);
    cairn_value part;

    for (size_t i = 0; i < count; i++) {
        char *path = d        ? NULL
                     : fields ? format_text("%s.%s", name, fields[i].name)
                              : format_text("%s[%zu]", name, i);

        if ((fields ? cairn_value_field : cairn_value_element)(value, i, &part) == CAIRN_OK)
            walk(d, headings, path, &part);
        free(path);
    }
}

static void walk(display *d, json_t *headings, const char *name, const cairn_value *value)
{
    bool is_link = value->rank == 0 && value->pointer && value->kind == CAIRN_RECORD;
    bool is_json = is_link || is_dynamic(value);

    if (!is_json && (list_rank(value) > 0 || value->kind == CAIRN_RECORD)) {
        walk_parts(d, headings, name, value);
    } else if (!d && !is_json && is_complex(value)) {
        add_heading(headings, name, ".real");
        add_heading(headings, name, ".imaginary");
    } else if (!d) {
        add_heading(headings, name, "");
    } else if (is_json) {
        csv_begin_json(d);
        if (!is_link || value->address)
            show_value(d, value);
        csv_end_json(d);
    } else {
        print_single(d, value);
    }
}

json_t *csv_headings(const char *name, const cairn_value *value)
{
    json_t *headings = json_array();

    walk(NULL, headings, name, value);
    return headings;
}

void csv_cells(display *d, const cairn_value *value)
{
    walk(d, NULL, NULL, value);
}
