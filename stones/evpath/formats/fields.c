/* From FFS's field lists to Cairn's types, and back. */
#include "stones/evpath/formats/formats.h"

#include <ctype.h>
#include <stdio.h>

/* The first row of a kind is how it is spelt on the way back. */
static const struct {
    const char *name;
    int size;
    cairn_kind kind;
} kinds[] = {
#define WHOLE(name, family)                                                                        \
    {name, 1, CAIRN_##family##8}, {name, 2, CAIRN_##family##16}, {name, 4, CAIRN_##family##32},    \
    {                                                                                              \
        name, 8, CAIRN_##family##64                                                                \
    }
#define REAL(name)                                                                                 \
    {name, sizeof(float), CAIRN_FLOAT32}, {name, sizeof(double), CAIRN_FLOAT64},                   \
    {                                                                                              \
        name, sizeof(long double), CAIRN_LONG_DOUBLE                                               \
    }
    WHOLE("integer", INT),
    WHOLE("unsigned integer", UINT),
    REAL("float"),
    {"char", 1, CAIRN_CHAR},
    {"string", sizeof(char *), CAIRN_STRING},
    WHOLE("unsigned", UINT),
    WHOLE("enumeration", INT),
    WHOLE("boolean", INT),
    WHOLE("char", INT),
    REAL("double"),
    {"boolean", 1, CAIRN_BOOL},
};

cairn_kind ev_kind_of(const char *base, int size)
{
    for (size_t i = 0; i < EV_COUNT(kinds); i++) {
        if (strcasecmp(kinds[i].name, base) == 0 &&
            (kinds[i].size == size || kinds[i].kind == CAIRN_STRING))
            return kinds[i].kind;
    }
    return 0;
}

static const char *skip_spaces(const char *at)
{
    return at + strspn(at, " \t");
}

/* Copies the text up to any of `ends`, without the spaces around it. NULL if it does not fit. */
static const char *read_until(const char *at, const char *ends, char *out, size_t room)
{
    at = skip_spaces(at);

    size_t length = strcspn(at, ends), kept = length;

    while (kept > 0 && isspace((unsigned char)at[kept - 1]))
        kept--;
    if (kept == 0 || kept >= room)
        return NULL;
    memcpy(out, at, kept);
    out[kept] = 0;
    return at + length;
}

static bool read_dimensions(const char *at, ev_field_type *type)
{
    for (at = skip_spaces(at); *at; at = skip_spaces(at + 1)) {
        size_t used = strlen(type->shape);
        char extent[256], *end;

        if (*at != '[' || !(at = read_until(at + 1, "]", extent, sizeof extent)) || *at != ']' ||
            used + strlen(extent) + sizeof "[]*" > sizeof type->shape)
            return false;
        memcpy(stpcpy(stpcpy(type->shape + used, "["), extent), "]", 2);

        size_t count = strtoul(extent, &end, 10);

        type->indirect |= *end != 0;
        type->count = type->indirect ? 1 : type->count * count;
    }
    return true;
}

bool ev_read_field_type(const char *text, ev_field_type *type)
{
    const char *at = skip_spaces(text ? text : "");
    bool outer = *at == '*', bracketed = *skip_spaces(at + outer) == '(';

    at = skip_spaces(skip_spaces(at + outer) + bracketed);

    bool inner = bracketed && *at == '*';

    type->shape[0] = 0;
    type->count = 1;
    type->indirect = false;
    at = read_until(at + inner, "[]()*", type->base, sizeof type->base);
    if (!at || (bracketed && *at++ != ')') || !read_dimensions(at, type) ||
        (outer && (inner || type->shape[0])))
        return false;
    if (outer || inner)
        memcpy(type->shape + strlen(type->shape), "*", 2);
    type->indirect |= outer || inner;
    return true;
}

/* What a cairn_field points to. */
typedef struct spelling {
    ev_field_type type;
    char name[256], fallback[256];
} spelling;

static bool has_structure(FMStructDescList list, const char *name)
{
    while (list->format_name && strcmp(list->format_name, name) != 0)
        list++;
    return list->format_name != NULL;
}

/* A name may be followed by a default, in brackets. */
static bool translate(FMStructDescList list, const char *owner, const FMField *field,
                      spelling *text, cairn_field *out)
{
    const char *rest = read_until(field->field_name, "(", text->name, sizeof text->name);

    if (!rest || field->field_offset < 0 ||
        (*rest && !read_until(rest + 1, ")", text->fallback, sizeof text->fallback)))
        return ev_say("the field \"%s\" of \"%s\" has a wrong name or offset", field->field_name,
                      owner);
    if (!ev_read_field_type(field->field_type, &text->type))
        return ev_say("the field \"%s\" of \"%s\" has the type \"%s\", which cannot be read",
                      text->name, owner, field->field_type ? field->field_type : "");
    *out = (cairn_field){text->name, ev_kind_of(text->type.base, field->field_size),
                         (size_t)field->field_offset,
                         .shape = text->type.shape[0] ? text->type.shape : NULL,
                         .fallback = text->fallback[0] ? text->fallback : NULL};
    if (out->kind)
        return true;
    out->kind = CAIRN_RECORD;
    out->type_name = text->type.base;
    return has_structure(list, text->type.base) ||
           ev_say("the field \"%s\" of \"%s\" is a \"%s\" of %d bytes, which is neither a basic "
                  "type nor a structure in its list",
                  text->name, owner, text->type.base, field->field_size);
}

static bool translate_all(FMStructDescList list, cairn_structure *structures, cairn_field *fields,
                          spelling *texts)
{
    for (const FMStructDescRec *next = list; next->format_name; next++) {
        size_t count = (size_t)count_FMfield(next->field_list);

        *structures++ =
            (cairn_structure){next->format_name,
                              next->struct_size > 0 ? (size_t)next->struct_size : 0, fields, count};
        for (size_t i = 0; i < count; i++) {
            if (!translate(list, next->format_name, &next->field_list[i], texts++, fields++))
                return false;
        }
    }
    return true;
}

cairn_type *ev_type_of(FMStructDescList list)
{
    size_t count = 0, field_count = 0;

    for (; list && list[count].format_name; count++)
        field_count += (size_t)count_FMfield(list[count].field_list);
    if (count == 0) {
        ev_say("a format's list of structures is empty");
        return NULL;
    }

    cairn_structure *structures = ev_allocate(count * sizeof *structures);
    cairn_field *fields = ev_allocate(field_count * sizeof *fields);
    spelling *texts = ev_allocate(field_count * sizeof *texts);
    cairn_type **types = ev_allocate(count * sizeof *types), *type = NULL;

    if (structures && fields && texts && types && translate_all(list, structures, fields, texts) &&
        ev_check(cairn_types_create(structures, count, types), "register a format")) {
        type = types[0];
        while (--count)
            cairn_type_release(types[count]);
    }
    free(structures);
    free(fields);
    free(texts);
    free(types);
    return type;
}

static const char *base_of(const cairn_field *field)
{
    cairn_kind kind = field->kind == CAIRN_ENUM ? cairn_type_kind(field->type) : field->kind;

    for (size_t i = 0; i < EV_COUNT(kinds); i++) {
        if (kinds[i].kind == kind)
            return kinds[i].name;
    }
    return kind == CAIRN_RECORD ? cairn_type_name(field->type) : cairn_kind_name(kind);
}

static char *spell_type(const cairn_type *owner, const cairn_field *field)
{
    const cairn_shape *shape = cairn_field_shape(owner, field);
    ev_bytes out = {0};
    char count[24];

    ev_append_text(&out, !shape->pointer ? "" : shape->rank ? "(*" : "*");
    ev_append_text(&out, base_of(field));
    ev_append_text(&out, shape->pointer && shape->rank ? ")" : "");
    for (const cairn_dimension *next = shape->dimensions; next < shape->dimensions + shape->rank;
         next++) {
        snprintf(count, sizeof count, "%zu", next->count);
        ev_append_text(&out, "[");
        ev_append_text(&out, next->length ? next->length->name : count);
        ev_append_text(&out, "]");
    }
    return ev_finish_text(&out);
}

typedef EV_ARRAY(const cairn_type *) type_list;

static bool note_type(type_list *met, const cairn_type *type)
{
    for (size_t i = 0; i < met->count; i++) {
        if (cairn_type_id(met->at[i]) == cairn_type_id(type))
            return true;
    }
    return EV_PUSH(met, type);
}

static bool describe(const cairn_type *type, FMStructDescRec *out)
{
    size_t count;
    const cairn_field *fields = cairn_type_fields(type, &count);

    out->struct_size = (int)cairn_type_size(type);
    if (!(out->format_name = ev_copy_text(cairn_type_name(type))) ||
        !(out->field_list = ev_allocate((count + 1) * sizeof(FMField))))
        return false;
    for (size_t i = 0; i < count; i++) {
        FMField *made = &out->field_list[i];

        made->field_size = (int)cairn_element_size(&fields[i]);
        made->field_offset = (int)fields[i].offset;
        if (!(made->field_name = ev_copy_text(fields[i].name)) ||
            !(made->field_type = spell_type(type, &fields[i])))
            return false;
    }
    return true;
}

FMStructDescList ev_list_of_type(const cairn_type *type)
{
    type_list met = {0};
    bool good = note_type(&met, type);

    for (size_t i = 0, count; good && i < met.count; i++) {
        for (const cairn_field *next = cairn_type_fields(met.at[i], &count); count--; next++)
            good = good && (next->kind != CAIRN_RECORD || note_type(&met, next->type));
    }

    FMStructDescList list = good ? ev_allocate((met.count + 1) * sizeof *list) : NULL;

    for (size_t i = 0; list && i < met.count; i++) {
        if (!describe(met.at[i], &list[i])) {
            FMfree_struct_list(list);
            list = NULL;
        }
    }
    free(met.at);
    return list;
}

/* Of two that share as many fields, the one that lacks fewer is better. */
size_t ev_fitness(const cairn_type *sent, const cairn_type *wanted)
{
    enum {
        MOST_FIELDS = 1 << 16
    };
    size_t count, shared = 0;
    const cairn_field *fields = cairn_type_fields(wanted, &count);

    if (cairn_type_id(sent) == cairn_type_id(wanted))
        return SIZE_MAX;
    if (strcmp(cairn_type_name(sent), cairn_type_name(wanted)) != 0)
        return 0;
    for (size_t i = 0; i < count; i++)
        shared += cairn_type_field(sent, fields[i].name) != NULL;
    return (shared + 2) * MOST_FIELDS - (count - shared);
}
