/* Turns the types that a program has described into those of the language. */
#include "cod/check/checker.h"
#include "ffs/type.h"

typedef struct cod_unread {
    cod_type *record;
    struct cod_unread *next;
} cod_unread;

/* TinyCC has no complex numbers, so one is a record of its two parts. */
static const cod_type *complex_type(cod_checker *k, cairn_kind kind)
{
    const char *name = cairn_kind_name(kind);
    cod_type *type = cm_map_get(&k->unit->imported, kind);
    const cod_type *part = cod_number(kind == CAIRN_COMPLEX64 ? CAIRN_FLOAT32 : CAIRN_FLOAT64);

    if (type)
        return type;
    type = cod_allocate(k->unit, sizeof *type);
    *type = (cod_type){COD_RECORD, .size = 2 * part->size, .alignment = part->alignment,
                       .name = name, .member_count = 2};
    type->members = cod_allocate(k->unit, 2 * sizeof *type->members);
    type->members[0] = (cod_member){"re", .type = part};
    type->members[1] = (cod_member){"im", .offset = part->size, .type = part};
    cod_require(k->unit, cm_map_put(&k->unit->imported, kind, type));
    cod_define(k, name, NULL)->type = type;
    return type;
}

static const cod_type *import_enum(cod_checker *k, const cairn_type *described)
{
    const cod_type *type = cod_number(cairn_type_kind(described));
    size_t count;
    const cairn_enumerator *enumerators = cairn_type_enumerators(described, &count);

    for (size_t i = 0; i < count; i++) {
        int64_t value = enumerators[i].value;

        cod_define(k, enumerators[i].name, NULL)->value = cod_integer(
            k, 0, value == (int32_t)value ? COD_INT : cod_promoted(type), (uint64_t)value);
    }
    return type;
}

static const cod_type *import_record(cod_checker *k, const cairn_type *described)
{
    cod_type *record = cod_allocate(k->unit, sizeof *record);
    cod_unread *unread = cod_allocate(k->unit, sizeof *unread);

    if (described->size > COD_MAX_OBJECT)
        cod_require(k->unit,
                    cm_fail(CAIRN_LIMIT, "type '%s' is too large for a snippet", described->name));
    *record = (cod_type){COD_RECORD,
                         .size = described->size,
                         .alignment = described->alignment,
                         .has_pointers = !described->flat,
                         .name = described->name,
                         .described = described};
    *unread = (cod_unread){record, k->unread};
    k->unread = unread;
    return record;
}

const cod_type *cod_import(cod_checker *k, const cairn_type *type)
{
    cod_unit *unit = k->unit;
    const cod_type *imported = cm_map_get(&unit->imported, type->id);

    if (imported)
        return imported;
    cod_require(unit, CM_RESERVE(&unit->held, 1));
    unit->held.at[unit->held.count++] = ffs_type_hold(type);
    imported =
        cairn_type_kind(type) == CAIRN_RECORD ? import_record(k, type) : import_enum(k, type);
    cod_require(unit, cm_map_put(&unit->imported, type->id, (void *)imported));
    cod_define(k, type->name, NULL)->type = imported;
    cod_define(k, cod_tag(k, type->name), NULL)->type = imported;
    return imported;
}

static const cod_type *import_element(cod_checker *k, const cairn_field *field)
{
    if (field->type)
        return cod_import(k, field->type);
    if (field->kind == CAIRN_COMPLEX64 || field->kind == CAIRN_COMPLEX128)
        return complex_type(k, field->kind);
    return field->kind == CAIRN_STRING ? &cod_string : cod_number(field->kind);
}

static const cod_type *import_field(cod_checker *k, cod_type *record, const cairn_field *field)
{
    const cairn_shape *shape = cairn_field_shape(record->described, field);
    const cod_type *type = import_element(k, field);

    if (shape->pointer)
        type = cod_reference_to(k, type);
    for (size_t i = shape->rank; type && i-- > 0;) {
        const cairn_dimension *dimension = &shape->dimensions[i];
        cod_member *length = NULL;

        if (dimension->length)
            length = &record->members[dimension->length - record->described->fields];
        type = cod_array_of(k, type, dimension->count, length, dimension->indirect);
    }
    if (!type)
        cod_require(k->unit, cm_fail(CAIRN_LIMIT, "field '%s' of '%s' is too large for a snippet",
                                     field->name, record->name));
    return type;
}

/* Types may lead to each other, so this goes on until it finds no more. */
static void find_references(const cod_unread *first)
{
    for (bool found = true; found;) {
        found = false;
        for (const cod_unread *next = first; next; next = next->next) {
            cod_type *record = next->record;

            for (size_t i = 0; !record->has_references && i < record->member_count; i++)
                found |= record->has_references = cod_holds_references(record->members[i].type);
        }
    }
}

void cod_finish_imports(cod_checker *k)
{
    cod_unread *read = NULL;

    while (k->unread) {
        cod_unread *next = k->unread;
        cod_type *record = next->record;
        const cairn_field *fields = cairn_type_fields(record->described, &record->member_count);

        k->unread = next->next;
        next->next = read;
        read = next;
        record->members = cod_allocate(k->unit, record->member_count * sizeof *record->members);
        for (size_t i = 0; i < record->member_count; i++) {
            record->members[i].name = fields[i].name;
            record->members[i].offset = fields[i].offset;
            record->members[i].type = import_field(k, record, &fields[i]);
        }
    }
    find_references(read);
}
