/* An input is a sender's description, a receiver's, and an encoding; each description follows its
 * size in two bytes. What is accepted must be sound: it is walked, sent on, and converted.
 * Links with: test/ffs/model.c test/ffs/model_bytes.c test/ffs/support.c */
#include "cm/base/map.h"
#include "ffs/convert.h"
#include "ffs/kind.h"
#include "ffs/number.h"
#include "test/ffs/model.h"
#include "test/fuzz/fuzz.h"

enum {
    SEEDS = 400,
    LARGEST_SEED = 3000,
    MOST_STEPS = 20000, /* of one walk, which does not look out for cycles */
    MOST_DEPTH = 100,
    LARGEST_PART = 512, /* of a receiver's type, which multiplies the memory that it asks for */
};

static size_t steps;
static volatile char sink;

static void walk_record(const cairn_type *type, const char *record, int depth);

static void walk_element(const cairn_field *field, const char *at, int depth)
{
    if (field->kind == CAIRN_RECORD) {
        walk_record(field->type, at, depth + 1);
    } else if (field->kind == CAIRN_STRING) {
        sink = (char)(*(char *const *)at ? strlen(*(char *const *)at) : 0);
    } else {
        FUZZ_CHECK((uintptr_t)at % ffs_element_alignment(field) == 0);
        FUZZ_CHECK(field->kind != CAIRN_BOOL || *at == 0 || *at == 1);
        sink = (char)(at[0] ^ at[cairn_element_size(field) - 1]);
    }
}

/* Goes through the run of dimensions that starts at `d`. */
static void walk_run(const cairn_field *field, const cairn_shape *shape, size_t d,
                     const char *record, const char *at, int depth)
{
    size_t first = d, count = 1;

    for (; d < shape->rank && (d == first || !shape->dimensions[d].indirect); d++) {
        const cairn_field *length = shape->dimensions[d].length;

        count *= length
                     ? ffs_load_bits(record + length->offset, cairn_kind_size(length->kind), false)
                     : shape->dimensions[d].count;
    }
    if (first < shape->rank && shape->dimensions[first].indirect)
        at = *(char *const *)at;
    for (size_t i = 0; i < count && steps++ < MOST_STEPS; i++) {
        if (d < shape->rank)
            walk_run(field, shape, d, record, at + i * sizeof(void *), depth);
        else if (!shape->pointer)
            walk_element(field, at + i * cairn_element_size(field), depth);
        else if (((char *const *)at)[i])
            walk_element(field, ((char *const *)at)[i], depth);
    }
}

static void walk_record(const cairn_type *type, const char *record, int depth)
{
    for (size_t i = 0; i < type->field_count && depth < MOST_DEPTH; i++) {
        const cairn_field *field = &type->fields[i];

        walk_run(field, cairn_field_shape(type, field), 0, record, record + field->offset, depth);
    }
}

static void *aligned_copy(const void *data, size_t size)
{
    void *copy = NULL;

    FUZZ_CHECK(posix_memalign(&copy, 16, size) == 0);
    return data ? memcpy(copy, data, size) : copy;
}

/* Returns the size of its encoding. */
static size_t check_sound(const cairn_type *type, const void *record)
{
    size_t size;

    steps = 0;
    walk_record(type, record, 0);
    FUZZ_CHECK(cairn_encode(type, record, NULL, 0, &size) == CAIRN_LIMIT);

    void *again = aligned_copy(NULL, size);

    FUZZ_CHECK(cairn_encode(type, record, again, size, &size) == CAIRN_OK);
    FUZZ_CHECK(cairn_decode(type, again, size) == CAIRN_OK);
    free(again);
    return size;
}

static void try_converting(const cairn_type *from, const cairn_type *to, ffs_span encoding)
{
    cairn_converter *converter;
    cairn_status status = cairn_converter_create(from, to, &converter);
    const void *converted;

    FUZZ_CHECK(status == CAIRN_OK || to != ffs_type_native(from));

    /* The second time may take a shorter way, and reuses memory. */
    for (int turn = 0; turn < 2 && status == CAIRN_OK; turn++) {
        void *bytes = aligned_copy(encoding.data, encoding.size);

        status = cairn_convert_encoded(converter, bytes, encoding.size, &converted);
        FUZZ_CHECK(status == CAIRN_OK || turn == 0);
        if (status == CAIRN_OK) {
            size_t size = check_sound(to, converted);

            FUZZ_CHECK(from != to || size <= 2 * encoding.size);
        }
        free(bytes);
    }
    cairn_converter_free(converter);
}

static bool is_modest(const cairn_type *type, cm_map *seen)
{
    if (cm_map_get(seen, type->id))
        return true;
    FUZZ_CHECK(cm_map_put(seen, type->id, (void *)type) == CAIRN_OK);
    for (size_t i = 0; i < type->field_count; i++) {
        const cairn_shape *shape = &type->members[i].shape;
        size_t count = 1;

        for (size_t d = 0; d < shape->rank; d++)
            count = ffs_times(count, CM_MAX(shape->dimensions[d].count, 1));
        if (count > LARGEST_PART ||
            (type->fields[i].type && !is_modest(type->fields[i].type, seen)))
            return false;
    }
    return type->size <= LARGEST_PART;
}

static cairn_type *take_type(ffs_span *input)
{
    const uint8_t *bytes = input->data;
    size_t size = input->size < 2 ? SIZE_MAX : (size_t)bytes[0] | (size_t)bytes[1] << 8;
    cairn_type *type;

    if (size == SIZE_MAX || size > input->size - 2)
        return NULL;
    *input = (ffs_span){bytes + 2 + size, input->size - 2 - size};
    if (cairn_type_from_description(bytes + 2, size, &type) != CAIRN_OK)
        return NULL;
    FUZZ_CHECK(type->description.size == size && !memcmp(type->description.data, bytes + 2, size));
    return type;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ffs_span input = {data, size};
    cairn_type *from = take_type(&input), *to = take_type(&input);
    cm_map seen = {0};

    if (from && from->kind == CAIRN_RECORD)
        try_converting(from, ffs_type_native(from), input);
    if (from && to && is_modest(to, &seen))
        try_converting(from, to, input);
    cm_map_free(&seen);
    cairn_type_release(from);
    cairn_type_release(to);
    return 0;
}

static char *put_sized(char *at, ffs_span description)
{
    *at++ = (char)description.size;
    *at++ = (char)(description.size >> 8);
    return mempcpy(at, description.data, description.size);
}

void fuzz_make_seeds(void)
{
    for (int i = 0; i < SEEDS; i++, free_kept(NULL)) {
        const model *m = random_model();
        const layout *sent =
            random_layout(m, i % 2 ? random_machine() : this_machine(), true, NULL);
        ffs_span from = description_of(sent), encoding = encoding_of(sent, random_value(m));
        ffs_span to = description_of(random_layout(m, this_machine(), false, i % 3 ? sent : NULL));
        size_t size = 4 + from.size + to.size + encoding.size;
        char *seed = make_memory(size);

        memcpy(put_sized(put_sized(seed, from), to), encoding.data, encoding.size);
        if (size <= LARGEST_SEED)
            fuzz_seed(seed, size);
    }
}
