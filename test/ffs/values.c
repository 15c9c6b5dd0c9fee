#include "test/ffs/values.h"

enum {
    MOST_FIELDS = 7
};

static size_t element_size(const cairn_field *field)
{
    if (field->kind == CAIRN_STRING)
        return sizeof(char *);
    return field->type ? cairn_type_size(field->type) : cairn_kind_size(field->kind);
}

static size_t element_alignment(const cairn_field *field)
{
    bool complex = field->kind == CAIRN_COMPLEX64 || field->kind == CAIRN_COMPLEX128;
    size_t natural = element_size(field) / (complex ? 2 : 1);

    return field->type ? field->type->alignment : natural & -natural;
}

static bool is_single_integer(const cairn_field *field)
{
    return field->kind <= CAIRN_UINT64 && !field->count && !field->length;
}

static cairn_field random_field(size_t index, int depth)
{
    static const char *const names[MOST_FIELDS] = {"a", "b", "c", "d", "e", "f", "g"};
    cairn_field field = {.name = names[index], .kind = 1 + random_below(CAIRN_STRING)};
    size_t choice = random_below(8);

    if (choice < 2)
        field.kind = 1 + random_below(CAIRN_UINT64);
    else if (choice < 3)
        field.kind = CAIRN_STRING;
    else if (choice < 5 && depth > 0)
        field = (cairn_field){field.name, CAIRN_RECORD, .type = random_type(depth - 1)};
    field.count = random_below(4) ? 0 : 1 + random_below(3);
    return field;
}

/* Places the fields in a random order, with random holes. */
static size_t lay_out(cairn_field *fields, size_t count)
{
    size_t size = 0, most = 1, first = random_below(count);

    for (size_t i = 0; i < count; i++) {
        cairn_field *field = &fields[(first + i) % count];
        size_t alignment = field->length ? sizeof(void *) : element_alignment(field);

        field->offset = (size + random_below(3) + alignment - 1) / alignment * alignment;
        size = field->offset +
               (field->length ? sizeof(void *) : element_size(field) * CM_MAX(field->count, 1));
        most = CM_MAX(most, alignment);
    }
    return (size + most - 1) / most * most;
}

cairn_type *random_type(int depth)
{
    cairn_field fields[MOST_FIELDS];
    bool is_length[MOST_FIELDS] = {false};
    size_t count = 1 + random_below(MOST_FIELDS);

    for (size_t i = 0; i < count; i++)
        fields[i] = random_field(i, depth);
    for (size_t i = 0; i < count; i++) {
        size_t length = random_below(count);

        if (length != i && !is_length[i] && is_single_integer(&fields[length])) {
            fields[i].count = 0;
            fields[i].length = fields[length].name;
            is_length[length] = true;
        }
    }
    return make_type("random", lay_out(fields, count), fields, count);
}

typedef union integer {
    uint8_t bits8;
    uint16_t bits16;
    uint32_t bits32;
    uint64_t bits64;
} integer;

static const cairn_field *length_field(const cairn_type *type, const cairn_field *array)
{
    const cairn_field *field = cairn_type_fields(type, NULL);

    while (strcmp(field->name, array->length) != 0)
        field++;
    return field;
}

static void set_integer(const cairn_field *field, char *record, uint8_t value)
{
    size_t size = cairn_kind_size(field->kind);
    integer number = size == 1   ? (integer){.bits8 = value}
                     : size == 2 ? (integer){.bits16 = value}
                     : size == 4 ? (integer){.bits32 = value}
                                 : (integer){.bits64 = value};

    memcpy(record + field->offset, &number, size);
}

static size_t element_count(const cairn_type *type, const cairn_field *field, const char *record)
{
    if (!field->length)
        return CM_MAX(field->count, 1);

    const cairn_field *length = length_field(type, field);
    size_t size = cairn_kind_size(length->kind);
    integer n;

    memcpy(&n, record + length->offset, size);
    return size == 1 ? n.bits8 : size == 2 ? n.bits16 : size == 4 ? n.bits32 : n.bits64;
}

static char *elements_of(const cairn_field *field, const char *record)
{
    return field->length ? *(char **)(record + field->offset) : (char *)record + field->offset;
}

static char *random_string(void)
{
    size_t length = random_below(20);
    char *text = make_memory(length + 1);

    for (size_t i = 0; i < length; i++)
        text[i] = (char)(1 + random_below(255));
    return random_below(5) ? text : NULL;
}

/* `record` is noise already. An empty array keeps that for its pointer. */
static void fill(const cairn_type *type, char *record)
{
    size_t field_count;
    const cairn_field *fields = cairn_type_fields(type, &field_count);

    for (const cairn_field *field = fields; field != fields + field_count; field++) {
        if (field->length)
            set_integer(length_field(type, field), record, (uint8_t)random_below(6));
    }
    for (const cairn_field *field = fields; field != fields + field_count; field++) {
        size_t count = element_count(type, field, record), size = element_size(field);

        if (field->length && count)
            *(char **)(record + field->offset) = make_noise(count * size);
        for (size_t i = 0; i < count; i++) {
            char *element = elements_of(field, record) + i * size;

            if (field->kind == CAIRN_STRING)
                *(char **)element = random_string();
            else if (field->type)
                fill(field->type, element);
        }
    }
}

void *random_record(const cairn_type *type)
{
    char *record = make_noise(cairn_type_size(type));

    fill(type, record);
    return record;
}

static void assert_same_element(const cairn_field *field, const char *a, const char *b)
{
    assert_int_equal(((uintptr_t)a | (uintptr_t)b) % element_alignment(field), 0);
    if (field->type)
        assert_same_record(field->type, a, b);
    else if (field->kind == CAIRN_STRING && *(char **)a && *(char **)b)
        assert_string_equal(*(char **)a, *(char **)b);
    else
        assert_memory_equal(a, b, element_size(field));
}

void assert_same_record(const cairn_type *type, const void *a, const void *b)
{
    size_t field_count;
    const cairn_field *fields = cairn_type_fields(type, &field_count);

    for (const cairn_field *field = fields; field != fields + field_count; field++) {
        size_t count = element_count(type, field, a), size = element_size(field);

        assert_int_equal(count, element_count(type, field, b));
        for (size_t i = 0; i < count; i++)
            assert_same_element(field, elements_of(field, a) + i * size,
                                elements_of(field, b) + i * size);
    }
}
