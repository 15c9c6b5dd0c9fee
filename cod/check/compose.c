/* Types that are made of other types. */
#include "cod/check/checker.h"

static cod_type *derived(cod_checker *k, cod_form form, const cod_type *element)
{
    cod_type *type = cod_allocate(k->unit, sizeof *type);

    *type = cod_text;
    type->form = form;
    type->element = element;
    return type;
}

const cod_type *cod_pointer_to(cod_checker *k, const cod_type *element, bool read_only)
{
    cod_type *type = derived(k, COD_POINTER, element);

    type->read_only = read_only;
    return type;
}

const cod_type *cod_reference_to(cod_checker *k, const cod_type *element)
{
    return derived(k, COD_REFERENCE, element);
}

const cod_type *cod_array_of(cod_checker *k, const cod_type *element, size_t count,
                             cod_member *length, bool indirect)
{
    cod_type *type = derived(k, COD_ARRAY, element);

    if (element->size && count > COD_MAX_OBJECT / element->size)
        return NULL;
    type->count = count;
    type->length = length;
    type->indirect = indirect;
    if (length)
        length->is_length = true;
    if (!indirect) {
        type->size = count * element->size;
        type->alignment = element->alignment;
        type->has_pointers = element->has_pointers;
    }
    return type;
}

void cod_need_size(cod_checker *k, const cod_type *type, const cod_node *where)
{
    if (type->form == COD_RECORD && !type->size)
        refuse(k, where, "struct %s has not been defined", type->name);
    if (!type->size)
        refuse(k, where, "the size of '%s' is not known", named(k, type));
}

const cod_type *cod_stored(cod_checker *k, const cod_type *type, const cod_node *where)
{
    if (type->form == COD_ATTRIBUTES || type->form == COD_UNTYPED)
        refuse(k, where, "'%s' can only be the type of a plain local variable", named(k, type));
    if (type->form != COD_POINTER)
        return type;
    if (cod_is_character(type->element))
        return &cod_string;
    if (type->element->form != COD_RECORD)
        refuse(k, where,
               "'%s' can only be the type of a plain local variable; a structure can hold an array "
               "as 'int n; double x[n];'",
               named(k, type));
    return cod_reference_to(k, type->element);
}

cod_member *cod_find_member(const cod_type *record, const char *name)
{
    if (record->described) {
        const cairn_field *field = cairn_type_field(record->described, name);

        return field ? &record->members[field - cairn_type_fields(record->described, NULL)] : NULL;
    }
    for (size_t i = 0; i < record->member_count; i++) {
        if (strcmp(record->members[i].name, name) == 0)
            return &record->members[i];
    }
    return NULL;
}

const char *cod_type_name(cod_unit *unit, const cod_type *type)
{
    const char *dimensions = "";

    for (; type->form == COD_ARRAY; type = type->element) {
        dimensions = type->length ? cod_format(unit, "%.60s[%s]", dimensions, type->length->name)
                                  : cod_format(unit, "%.60s[%zu]", dimensions, type->count);
    }
    if (type->element)
        return cod_format(unit, "%.60s *%s", cod_type_name(unit, type->element), dimensions);
    if (type->form == COD_NUMBER && (type->kind == CAIRN_BOOL || type->kind == CAIRN_CHAR))
        return cod_format(unit, "%s%s", type->kind == CAIRN_BOOL ? "bool" : "char", dimensions);
    return cod_format(unit, "%.60s%s", type->name, dimensions);
}
