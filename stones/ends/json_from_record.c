/* Writing a record as a line. Jansson is asked only for strings that need escapes: its reals have
 * needless digits, and building its tree takes several times as long as all that is done here. */
#include "stones/ends/fill.h"
#include "stones/ends/json.h"

#include <cairn/values.h>

#include <jansson.h>
#include <math.h>
#include <stdio.h>

/* The first failure is kept. */
typedef struct writing {
    line_bytes *out;
    size_t start;
    const cairn_type *type;
    int depth;
    bool escaping;  /* backslashes, and bytes that are NUL or not UTF-8, are written as \xNN */
    bool has_bytes; /* it has met such a byte */
    cairn_status status;
} writing;

/* A field of a structure, whose other fields have its lengths. */
typedef struct field_of {
    const ffs_member *member;
    const char *structure;
} field_of;

static void put_fields(writing *w, const cairn_type *type, const char *record);

static void refuse_size(writing *w)
{
    w->status = cm_fail(CAIRN_WRONG_TYPE,
                        "a record of type \"%s\" is over the limit of %d MiB for "
                        "a line of JSON",
                        w->type->name, LINE_MOST_BYTES >> 20);
}

static inline void put_bytes(writing *w, const char *bytes, size_t size)
{
    if (w->status == CAIRN_OK && w->out->count - w->start + size > LINE_MOST_BYTES)
        refuse_size(w);
    if (w->status == CAIRN_OK)
        w->status = line_append(w->out, bytes, size);
}

static inline void put(writing *w, const char *text)
{
    put_bytes(w, text, strlen(text));
}

static void enter(writing *w, const char *bracket)
{
    if (++w->depth > LINE_MOST_DEPTH && w->status == CAIRN_OK)
        w->status = cm_fail(CAIRN_WRONG_TYPE,
                            "a record of type \"%s\" has a cycle, or is more than %d levels deep, "
                            "so JSON cannot hold it",
                            w->type->name, LINE_MOST_DEPTH);
    put(w, bracket);
}

static void leave(writing *w, const char *bracket)
{
    w->depth--;
    put(w, bracket);
}

static int put_piece(const char *bytes, size_t size, void *w)
{
    put_bytes(w, bytes, size);
    return 0;
}

/* Returns false, having written nothing, if the text is not UTF-8. */
static bool put_unicode(writing *w, const char *text, size_t size)
{
    json_t *string = memchr(text, '\0', size) ? NULL : json_stringn(text, size);

    if (string)
        json_dump_callback(string, put_piece, w, JSON_ENCODE_ANY);
    json_decref(string);
    return string != NULL;
}

/* The bytes of the character that starts a text, or 0 if that must be escaped. */
static size_t character_size(const char *text, size_t left)
{
    unsigned char first = (unsigned char)*text;
    size_t size = first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : 2;

    if (first < 0x80)
        return first != '\0' && first != '\\';

    json_t *valid = size <= left ? json_stringn(text, size) : NULL;

    json_decref(valid);
    return valid ? size : 0;
}

static void put_escaped(writing *w, const char *text, size_t size)
{
    char *escaped = malloc(4 * size + 1), *end = escaped;

    for (size_t at = 0, length; escaped && at < size; at += CM_MAX(length, 1)) {
        length = character_size(text + at, size - at);
        end = length ? mempcpy(end, text + at, length)
                     : end + sprintf(end, "\\x%02x", (unsigned char)text[at]);
    }
    if (!escaped || !put_unicode(w, escaped, (size_t)(end - escaped)))
        w->status = cm_fail_memory();
    free(escaped);
}

static bool is_plain(const char *text, size_t size)
{
    for (const unsigned char *at = (const void *)text; size > 0; at++, size--) {
        if (*at < ' ' || *at > '~' || *at == '"' || *at == '\\')
            return false;
    }
    return true;
}

static void put_text(writing *w, const char *text, size_t size)
{
    if (size > LINE_MOST_BYTES) {
        refuse_size(w);
    } else if (is_plain(text, size)) {
        put(w, "\"");
        put_bytes(w, text, size);
        put(w, "\"");
    } else if (w->escaping) {
        put_escaped(w, text, size);
    } else if (!put_unicode(w, text, size)) {
        w->has_bytes = true;
    }
}

static void put_string(writing *w, const char *text)
{
    if (text)
        put_text(w, text, strlen(text));
    else
        put(w, "null");
}

static void put_key(writing *w, size_t index, const char *name)
{
    if (index > 0)
        put(w, ", ");
    put_string(w, name);
    put(w, ": ");
}

static void put_number(writing *w, cairn_kind kind, const void *at)
{
    char text[CAIRN_NUMBER_JSON];

    put_bytes(w, text, cairn_number_json(kind, at, text));
}

static void put_enum(writing *w, const cairn_type *type, const char *at)
{
    uint64_t bits = ffs_integer_bits(ffs_load_integer(type->kind, at, false));

    for (size_t i = 0; i < type->enumerator_count; i++) {
        if ((uint64_t)type->enumerators[i].value == bits) {
            put_string(w, type->enumerators[i].name);
            return;
        }
    }
    put_number(w, type->kind, at);
}

static void put_element(writing *w, const ffs_cell *cell, const char *at)
{
    if (cell->form == FFS_POINTER && !pointer_in(at)) {
        put(w, "null");
    } else if (cell->form == FFS_POINTER) {
        put_element(w, cell->inner, pointer_in(at));
    } else if (cell->form == FFS_STRING) {
        put_string(w, pointer_in(at));
    } else if (cell->form == FFS_RECORD) {
        enter(w, "{");
        put_fields(w, cell->type, at);
        leave(w, "}");
    } else if (cell->kind == CAIRN_CHAR) {
        put_text(w, at, *at != '\0');
    } else if (cell->kind == CAIRN_ENUM) {
        put_enum(w, cell->type, at);
    } else {
        put_number(w, cell->kind, at);
    }
}

/* A fixed array ends at its first NUL, and a dynamic one at its last character that is no NUL. */
static void put_chars(writing *w, const char *chars, size_t count, bool fixed)
{
    if (fixed)
        count = strnlen(chars, count);
    while (count > 0 && chars[count - 1] == '\0')
        count--;
    put_text(w, chars, count);
}

static const char *put_cells(writing *w, field_of field, const ffs_cell *cell, size_t d,
                             const char *at);

/* Writes the list along dimension `d`, from cells that lie at `at`, and returns their end. */
static const char *put_list(writing *w, field_of field, const ffs_cell *cell, size_t d,
                            const char *at)
{
    const cairn_shape *shape = &field.member->shape;
    size_t count = extent_in(field.structure, &shape->dimensions[d]);

    if (d + 1 == shape->rank && cell->form == FFS_NUMBER && cell->kind == CAIRN_CHAR) {
        put_chars(w, at, count, !shape->dimensions[d].length);
        return at + count;
    }
    enter(w, "[");
    for (size_t i = 0; i < count && w->status == CAIRN_OK; i++) {
        if (i > 0)
            put(w, ", ");
        at = put_cells(w, field, cell, d + 1, at);
    }
    leave(w, "]");
    return at;
}

/* The same for what lies within the first `d` dimensions, which may be one element. */
static const char *put_cells(writing *w, field_of field, const ffs_cell *cell, size_t d,
                             const char *at)
{
    const cairn_shape *shape = &field.member->shape;

    if (d == shape->rank)
        put_element(w, cell, at);
    else if (shape->dimensions[d].indirect)
        put_list(w, field, cell->inner, d, pointer_in(at) ? pointer_in(at) : "");
    else
        return put_list(w, field, cell, d, at);
    return at + cell->size;
}

static void put_fields(writing *w, const cairn_type *type, const char *record)
{
    for (size_t i = 0; i < type->field_count && w->status == CAIRN_OK; i++) {
        const ffs_member *member = &type->members[i];

        put_key(w, i, type->fields[i].name);
        put_cells(w, (field_of){member, record}, member->cell, 0, record + member->offset);
    }
}

/* An attribute has no type to say that "NaN" is a number. */
static void put_attribute(writing *w, const cairn_attribute *attribute)
{
    bool finite = attribute->kind != CAIRN_FLOAT64 || isfinite(attribute->real);

    put(w, finite ? "" : "{\"" LINE_NUMBER "\": ");
    if (attribute->kind == CAIRN_STRING)
        put_string(w, attribute->text);
    else if (attribute->kind == CAIRN_INT64)
        put_number(w, CAIRN_INT64, &attribute->integer);
    else
        put_number(w, CAIRN_FLOAT64, &attribute->real);
    put(w, finite ? "" : "}");
}

static void put_line(writing *w, const void *record, const cairn_attributes *attributes)
{
    size_t keys = w->type->field_count;
    cairn_attribute next;

    w->out->count = w->start;
    enter(w, "{");
    put_fields(w, w->type, record);
    if (ffs_attributes_if_any(attributes)) {
        put_key(w, keys++, LINE_ATTRIBUTES);
        put(w, "{");
        for (size_t i = 0; cairn_attributes_at(attributes, i, &next); i++) {
            put_key(w, i, next.name);
            put_attribute(w, &next);
        }
        put(w, "}");
    }
    if (w->escaping) {
        put_key(w, keys, LINE_ESCAPED);
        put(w, "true");
    }
    leave(w, "}\n");
}

cairn_status line_from_record(const cairn_type *type, const void *record,
                              const cairn_attributes *attributes, line_bytes *out)
{
    writing w = {out, out->count, .type = type};

    put_line(&w, record, attributes);
    if (w.has_bytes && w.status == CAIRN_OK) {
        w.escaping = true;
        put_line(&w, record, attributes);
    }
    if (w.status != CAIRN_OK)
        out->count = w.start;
    return w.status;
}
