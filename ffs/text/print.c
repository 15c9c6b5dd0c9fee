/* Writes types as text that the parser reads. */
#include "ffs/text/identifiers.h"
#include "ffs/text/parser.h"
#include "ffs/text/schema.h"

#include <inttypes.h>
#include <stdio.h>

/* A type as the text has it, once it has been written. */
typedef struct declared {
    const char *tag;
    size_t size, alignment;
} declared;

typedef struct printer {
    FILE *out;
    cm_arena arena;
    cm_map declared; /* by id */
    cm_map plain;    /* the enum of each enumerator whose identifier is its name */
    ffs_scope tags, constants, members;
    const cairn_type *structure; /* the one being written */
    const char **identifiers;    /* of its fields */
    bool has_count;              /* one of them may be taken for a bare pointer's length */
} printer;

static const char *const spellings[] = {
    [CAIRN_INT8] = "int8_t",
    [CAIRN_INT16] = "int16_t",
    [CAIRN_INT32] = "int32_t",
    [CAIRN_INT64] = "int64_t",
    [CAIRN_UINT8] = "uint8_t",
    [CAIRN_UINT16] = "uint16_t",
    [CAIRN_UINT32] = "uint32_t",
    [CAIRN_UINT64] = "uint64_t",
    [CAIRN_FLOAT32] = "float",
    [CAIRN_FLOAT64] = "double",
    [CAIRN_LONG_DOUBLE] = "long double",
    [CAIRN_COMPLEX64] = "float complex",
    [CAIRN_COMPLEX128] = "double complex",
    [CAIRN_STRING] = "string",
    [CAIRN_RECORD] = "struct",
    [CAIRN_BOOL] = "bool",
    [CAIRN_CHAR] = "char",
    [CAIRN_ENUM] = "enum",
};

static declared *declaration_of(const printer *w, const cairn_type *type)
{
    return cm_map_get(&w->declared, cairn_type_id(type));
}

/* The text is ASCII, so nothing in it can act on a terminal. */
static void put_string(printer *w, const char *text)
{
    fputc('"', w->out);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at < ' ' || *at > '~')
            fprintf(w->out, "\\%03o", *at);
        else
            fprintf(w->out, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
    }
    fputc('"', w->out);
}

static void put_name(printer *w, const char *identifier, const char *name)
{
    if (strcmp(identifier, name) != 0) {
        fputs(" named ", w->out);
        put_string(w, name);
    }
}

static cairn_status put_enum(printer *w, const cairn_type *type, declared *self)
{
    size_t count;
    const cairn_enumerator *all = cairn_type_enumerators(type, &count);
    cairn_kind kind = cairn_type_kind(type);
    int64_t least = 0;
    uint64_t most = 0;

    for (size_t i = 0; i < count; i++) {
        if (all[i].value < 0 && kind != CAIRN_UINT64)
            least = CM_MIN(least, all[i].value);
        else
            most = CM_MAX(most, (uint64_t)all[i].value);
    }
    if (kind != ffs_enum_kind(least, most))
        fprintf(w->out, " : %s", spellings[kind]);
    fputs(" {\n", w->out);
    for (size_t i = 0; i < count; i++) {
        const char *identifier;

        CM_TRY(ffs_take_identifier(&w->constants, &w->arena, all[i].name, &identifier));
        if (strcmp(identifier, all[i].name) == 0)
            CM_TRY(cm_map_put_name(&w->plain, identifier, self));
        fprintf(w->out, "    %s", identifier);
        put_name(w, identifier, all[i].name);
        if (kind == CAIRN_UINT64)
            fprintf(w->out, " = %" PRIu64 "u,\n", (uint64_t)all[i].value);
        else if (all[i].value == INT64_MIN)
            fprintf(w->out, " = %" PRId64 " - 1,\n", all[i].value + 1);
        else
            fprintf(w->out, " = %" PRId64 ",\n", all[i].value);
    }
    fputs("};\n", w->out);
    ffs_measure_kind(kind, &self->size, &self->alignment);
    return CAIRN_OK;
}

static const char *identifier_of(const printer *w, const cairn_field *field)
{
    return w->identifiers[field - cairn_type_fields(w->structure, NULL)];
}

/* Whether the run of dimensions that starts at `first` is all fixed. */
static bool is_fixed_run(const cairn_shape *shape, size_t first)
{
    for (size_t d = first; d < shape->rank && (d == first || !shape->dimensions[d].indirect); d++) {
        if (shape->dimensions[d].length)
            return false;
    }
    return true;
}

/* A first run with a dynamic dimension is behind a pointer without saying so. */
static bool has_star(const cairn_shape *shape, size_t d)
{
    return d > 0 && shape->dimensions[d].indirect;
}

static bool has_length(const cairn_shape *shape)
{
    for (size_t d = 0; d < shape->rank; d++) {
        if (shape->dimensions[d].length)
            return true;
    }
    return false;
}

static bool needs_single(const printer *w, const cairn_field *field, const cairn_shape *shape)
{
    for (size_t d = 0; d < shape->rank; d++) {
        if (shape->dimensions[d].indirect && is_fixed_run(shape, d))
            return true;
    }
    if (field->kind != CAIRN_RECORD)
        return shape->pointer;
    return shape->pointer && !has_length(shape) && (field->type != w->structure || w->has_count);
}

static void put_declarator(printer *w, const cairn_field *field, const cairn_shape *shape)
{
    if (shape->pointer)
        fputc('*', w->out);
    for (size_t d = 0; d < shape->rank; d++)
        fputs(has_star(shape, d) ? "(*" : "", w->out);
    fputs(identifier_of(w, field), w->out);
    for (size_t d = 0; d < shape->rank; d++) {
        const cairn_dimension *dimension = &shape->dimensions[d];

        fputs(has_star(shape, d) ? ")[" : "[", w->out);
        if (dimension->length)
            fprintf(w->out, "%s]", identifier_of(w, dimension->length));
        else
            fprintf(w->out, "%zu]", dimension->count);
    }
}

/* Whether a default reads back as the same text without quotes. */
static bool is_plain(const printer *w, const cairn_field *field)
{
    const char *text = field->fallback, *digits = text + (*text == '-');
    size_t whole = strspn(digits, "0123456789"), length = strlen(digits);

    if (field->kind == CAIRN_STRING || field->kind == CAIRN_CHAR)
        return false;
    if (field->kind == CAIRN_ENUM &&
        cm_map_get_name(&w->plain, text) == declaration_of(w, field->type))
        return true;
    if (field->kind == CAIRN_BOOL && ffs_among(text, " true false "))
        return true;
    if (whole == 0 || length > 18 || (*digits == '0' && whole > 1))
        return false;
    return whole == length ||
           (digits[whole] == '.' && whole + 1 + strspn(digits + whole + 1, "0123456789") == length);
}

/* Places a field as the parser will, after those before it, and returns its offset. */
static size_t place(const printer *w, const cairn_field *field, const cairn_shape *shape,
                    declared *self)
{
    size_t size, alignment;

    if (field->type && ffs_is_inline(shape)) {
        size = cairn_type_size(field->type);
        alignment = declaration_of(w, field->type)->alignment;
    } else {
        ffs_measure_kind(ffs_is_inline(shape) ? field->kind : CAIRN_STRING, &size, &alignment);
    }
    for (size_t d = 0; d < shape->rank && !shape->dimensions[d].indirect; d++)
        size *= shape->dimensions[d].count;

    size_t offset = cm_round_up(self->size, alignment);

    self->size = offset + size;
    self->alignment = CM_MAX(self->alignment, alignment);
    return offset;
}

static void put_member(printer *w, const cairn_field *field, declared *self)
{
    const cairn_shape *shape = cairn_field_shape(w->structure, field);
    bool single = needs_single(w, field, shape);

    fputs(single ? "    single " : "    ", w->out);
    if (field->type)
        fprintf(w->out, "%s %s ", spellings[field->kind], declaration_of(w, field->type)->tag);
    else if (field->kind == CAIRN_STRING && !single && (has_length(shape) || !w->has_count))
        fputs("char *", w->out);
    else
        fprintf(w->out, "%s ", spellings[field->kind]);
    put_declarator(w, field, shape);
    put_name(w, identifier_of(w, field), field->name);
    if (field->fallback) {
        fputs(" = ", w->out);
        if (is_plain(w, field))
            fputs(field->fallback, w->out);
        else
            put_string(w, field->fallback);
    }
    fputc(';', w->out);
    if (place(w, field, shape, self) != field->offset)
        fprintf(w->out, " /* at offset %zu */", field->offset);
    fputc('\n', w->out);
}

static cairn_status put_structure(printer *w, const cairn_type *type, declared *self)
{
    size_t count;
    const cairn_field *fields = cairn_type_fields(type, &count);

    w->structure = type;
    w->identifiers = cm_arena_take(&w->arena, (count + 1) * sizeof *w->identifiers);
    if (!w->identifiers)
        return cm_fail_memory();
    cm_map_free(&w->members.taken);
    w->members = (ffs_scope){.outer = &w->constants};
    w->has_count = false;
    for (size_t i = 0; i < count; i++) {
        CM_TRY(ffs_take_identifier(&w->members, &w->arena, fields[i].name, &w->identifiers[i]));
        w->has_count |= has_length(cairn_field_shape(type, &fields[i])) ||
                        (fields[i].kind >= CAIRN_INT8 && fields[i].kind <= CAIRN_UINT64 &&
                         ffs_names_count(w->identifiers[i]));
    }
    fputs(" {\n", w->out);
    for (size_t i = 0; i < count; i++)
        put_member(w, &fields[i], self);
    fputs("};", w->out);
    if (cm_round_up(self->size, self->alignment) != cairn_type_size(type))
        fprintf(w->out, " /* of %zu bytes */", cairn_type_size(type));
    fputc('\n', w->out);
    return CAIRN_OK;
}

static cairn_status declare(printer *w, const cairn_type *type)
{
    declared *self = cm_arena_take(&w->arena, sizeof *self);

    if (!self)
        return cm_fail_memory();
    *self = (declared){.alignment = 1};
    CM_TRY(ffs_take_identifier(&w->tags, &w->arena, cairn_type_name(type), &self->tag));
    return cm_map_put(&w->declared, cairn_type_id(type), self);
}

/* `chosen`, if any, is what cairn_type_parse must give. */
static cairn_status put_schema(printer *w, const cairn_schema *schema, const cairn_type *chosen)
{
    const cairn_type *type = NULL;

    for (size_t i = 0; i < schema->types.count; i++)
        CM_TRY(declare(w, schema->types.at[i]));
    for (size_t i = 0; i < schema->types.count; i++) {
        type = schema->types.at[i];

        bool is_structure = cairn_type_kind(type) == CAIRN_RECORD;
        declared *self = declaration_of(w, type);

        fprintf(w->out, "%s%s %s", i ? "\n" : "", is_structure ? "struct" : "enum", self->tag);
        put_name(w, self->tag, cairn_type_name(type));
        CM_TRY(is_structure ? put_structure(w, type, self) : put_enum(w, type, self));
    }
    if (chosen && type && cairn_type_id(chosen) != cairn_type_id(type))
        fprintf(w->out, "\nstruct %s;\n", declaration_of(w, chosen)->tag);
    return CAIRN_OK;
}

static cairn_status print(const cairn_schema *schema, const cairn_type *chosen, char **text)
{
    size_t size;
    printer w = {.out = open_memstream(text, &size)};

    if (!w.out)
        return cm_fail_memory();

    cairn_status status = put_schema(&w, schema, chosen);

    if (ferror(w.out) | fclose(w.out))
        status = cm_fail_memory();
    if (status != CAIRN_OK) {
        free(*text);
        *text = NULL;
    }
    cm_map_free(&w.declared);
    cm_map_free(&w.plain);
    cm_map_free(&w.tags.taken);
    cm_map_free(&w.constants.taken);
    cm_map_free(&w.members.taken);
    cm_arena_free(&w.arena);
    return status;
}

cairn_status cairn_schema_text(const cairn_schema *schema, char **text)
{
    CM_NEED(schema && text);
    *text = NULL;
    return print(schema, NULL, text);
}

cairn_status cairn_type_text(const cairn_type *type, char **text)
{
    CM_NEED(type && text);

    cairn_schema *schema;

    *text = NULL;
    CM_TRY(cairn_schema_create(&type, 1, &schema));

    cairn_status status = print(schema, type, text);

    cairn_schema_free(schema);
    return status;
}
