/* Field lists themselves: copying them, measuring them and laying them out. */
#include "stones/evpath/formats/formats.h"

enum {
    DEEPEST = 32 /* structures within structures */
};

int count_FMfield(FMFieldList fields)
{
    int count = 0;

    while (fields && fields[count].field_name)
        count++;
    return count;
}

void free_FMfield_list(FMFieldList fields)
{
    for (FMField *next = fields; next && next->field_name; next++) {
        free((char *)next->field_name);
        free((char *)next->field_type);
    }
    free(fields);
}

FMFieldList copy_field_list(FMFieldList fields)
{
    size_t count = (size_t)count_FMfield(fields);
    FMFieldList copy = ev_allocate((count + 1) * sizeof *copy);

    for (size_t i = 0; copy && i < count; i++) {
        copy[i] = fields[i];
        if (!(copy[i].field_name = ev_copy_text(fields[i].field_name)) ||
            !(copy[i].field_type = ev_copy_text(fields[i].field_type))) {
            free_FMfield_list(copy);
            return NULL;
        }
    }
    return copy;
}

void FMfree_struct_list(FMStructDescList list)
{
    for (FMStructDescRec *next = list; next && next->format_name; next++) {
        free((char *)next->format_name);
        free_FMfield_list(next->field_list);
    }
    free(list);
}

FMStructDescList FMcopy_struct_list(FMStructDescList list)
{
    size_t count = 0;

    while (list && list[count].format_name)
        count++;

    FMStructDescList copy = list ? ev_allocate((count + 1) * sizeof *copy) : NULL;

    for (size_t i = 0; copy && i < count; i++) {
        copy[i].struct_size = list[i].struct_size;
        if (!(copy[i].format_name = ev_copy_text(list[i].format_name)) ||
            !(copy[i].field_list = copy_field_list(list[i].field_list))) {
            FMfree_struct_list(copy);
            return NULL;
        }
    }
    return copy;
}

static bool is_pointer(const ev_field_type *type)
{
    return type->indirect || ev_kind_of(type->base, 0) == CAIRN_STRING;
}

int FMstruct_size_field_list(FMFieldList fields, int pointer_size)
{
    ev_field_type type;
    int size = 0;

    for (const FMField *next = fields; next && next->field_name; next++) {
        if (!ev_read_field_type(next->field_type, &type))
            continue;

        int end = next->field_offset +
                  (int)type.count * (is_pointer(&type) ? pointer_size : next->field_size);

        size = end > size ? end : size;
    }
    return size;
}

static FMStructDescRec *find_structure(FMStructDescList list, const char *name)
{
    while (list->format_name && strcmp(list->format_name, name) != 0)
        list++;
    return list->format_name ? list : NULL;
}

static int round_up(int size, int alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

/* Returns its alignment. */
static int lay_out(FMStructDescList list, FMStructDescRec *structure, int depth)
{
    int size = 0, strictest = 1;
    ev_field_type type;

    for (FMField *next = structure->field_list; next && next->field_name; next++) {
        if (!ev_read_field_type(next->field_type, &type))
            continue;

        FMStructDescRec *inner = find_structure(list, type.base);
        int alignment = is_pointer(&type)      ? (int)sizeof(void *)
                        : inner && depth > 0   ? lay_out(list, inner, depth - 1)
                        : next->field_size > 0 ? next->field_size
                                               : 1;

        if (inner)
            next->field_size = inner->struct_size;
        next->field_offset = round_up(size, alignment);
        size = next->field_offset +
               (int)type.count * (is_pointer(&type) ? alignment : next->field_size);
        strictest = alignment > strictest ? alignment : strictest;
    }
    structure->struct_size = round_up(size, strictest);
    return strictest;
}

/* The second pass gives pointers the sizes of structures that came later in the first. */
void FMlocalize_structs(FMStructDescList list)
{
    for (int pass = 0; pass < 2; pass++) {
        for (FMStructDescRec *next = list; next && next->format_name; next++)
            lay_out(list, next, DEEPEST);
    }
}

static const FMField *find_field(FMFieldList fields, const char *name)
{
    for (; fields && fields->field_name; fields++) {
        if (strcmp(fields->field_name, name) == 0)
            return fields;
    }
    return NULL;
}

void *get_FMfieldAddr_by_name(FMFieldList fields, const char *name, void *record)
{
    const FMField *field = find_field(fields, name);

    return field ? (char *)record + field->field_offset : NULL;
}

size_t get_FMfieldLong_by_name(FMFieldList fields, const char *name, void *record)
{
    const FMField *field = find_field(fields, name);
    const void *at = get_FMfieldAddr_by_name(fields, name, record);

    switch (field ? ev_kind_of(field->field_type, field->field_size) : 0) {
    case CAIRN_CHAR:
    case CAIRN_INT8:
        return (size_t)(int64_t)(*(const int8_t *)at);
    case CAIRN_INT16:
        return (size_t)(int64_t)(*(const int16_t *)at);
    case CAIRN_INT32:
        return (size_t)(int64_t)(*(const int32_t *)at);
    case CAIRN_UINT8:
        return *(const uint8_t *)at;
    case CAIRN_UINT16:
        return *(const uint16_t *)at;
    case CAIRN_UINT32:
        return *(const uint32_t *)at;
    case CAIRN_INT64:
    case CAIRN_UINT64:
        return *(const uint64_t *)at;
    default:
        return ev_say("there is no integer field \"%s\"", name);
    }
}

int get_FMfieldInt_by_name(FMFieldList fields, const char *name, void *record)
{
    return (int)get_FMfieldLong_by_name(fields, name, record);
}
