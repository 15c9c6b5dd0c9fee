#include "test/ffs/support.h"

#include "ffs/codec.h"

typedef struct kept {
    struct kept *next;
    cairn_type *type;
    void *memory;
    cairn_converter *converter;
} kept;

static kept *all_kept;

void check_status(cairn_status got, cairn_status wanted, const char *words, const char *file,
                  int line)
{
    if (got == wanted && (!words || strstr(cairn_last_error(), words)))
        return;
    print_error("wanted '%s' (%s), but got '%s' (%s)\n", cairn_status_text(wanted),
                words ? words : "", cairn_status_text(got), got ? cairn_last_error() : "");
    _fail(file, line);
}

static void keep(cairn_type *type, void *memory)
{
    kept *entry = calloc(1, sizeof *entry);

    assert_non_null(entry);
    *entry = (kept){all_kept, type, memory, NULL};
    all_kept = entry;
}

int free_kept(void **state UNUSED)
{
    while (all_kept) {
        kept *entry = all_kept;

        all_kept = entry->next;
        cairn_type_release(entry->type);
        cairn_converter_free(entry->converter);
        free(entry->memory);
        free(entry);
    }
    return 0;
}

cairn_type *make_type(const char *name, size_t size, const cairn_field *fields, size_t count)
{
    cairn_type *type;

    assert_ok(cairn_type_create(name, size, fields, count, &type));
    keep(type, NULL);
    return type;
}

cairn_type **make_types(const cairn_structure *structures, size_t count)
{
    cairn_type **types = make_memory(count * sizeof *types);

    assert_ok(cairn_types_create(structures, count, types));
    for (size_t i = 0; i < count; i++)
        keep(types[i], NULL);
    return types;
}

cairn_type *make_enum(const char *name, cairn_kind kind, const cairn_enumerator *enumerators,
                      size_t count)
{
    cairn_type *type;

    assert_ok(cairn_enum_create(name, kind, enumerators, count, &type));
    keep(type, NULL);
    return type;
}

cairn_type *make_parsed(ffs_span description)
{
    cairn_type *type;

    assert_ok(cairn_type_from_description(description.data, description.size, &type));
    keep(type, NULL);
    return type;
}

cairn_converter *make_converter(const cairn_type *from, const cairn_type *to)
{
    keep(NULL, NULL);
    assert_ok(cairn_converter_create(from, to, &all_kept->converter));
    return all_kept->converter;
}

ffs_span make_encoding(const cairn_type *type, const void *record)
{
    size_t size;

    assert_fails(cairn_encode(type, record, NULL, 0, &size), CAIRN_LIMIT, "there is room for 0");

    void *buffer = memset(make_memory(size), 0xa5, size);

    assert_ok(cairn_encode(type, record, buffer, size, &size));
    return (ffs_span){buffer, size};
}

void *make_decoded(const cairn_type *type, const void *record)
{
    ffs_span encoding = make_encoding(type, record);

    assert_ok(cairn_decode(type, (void *)encoding.data, encoding.size));
    return (void *)encoding.data;
}

void *make_memory(size_t size)
{
    void *memory = NULL;

    assert_int_equal(posix_memalign(&memory, FFS_ALIGNMENT, size), 0);
    keep(NULL, memory);
    return memset(memory, 0, size);
}

void *make_copy(const void *data, size_t size)
{
    return memcpy(make_memory(size), data, size);
}

void *make_noise(size_t size)
{
    unsigned char *bytes = make_memory(size);

    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)random_below(256);
    return bytes;
}

size_t random_below(size_t bound)
{
    static unsigned short seed[3] = {2, 3, 5};

    return (size_t)(erand48(seed) * (double)bound);
}

void mutate(void *data, size_t size)
{
    static const unsigned char edges[] = {0, 1, 2, 8, 0x7f, 0x80, 0xff};
    unsigned char *bytes = data;

    for (size_t changes = 1 + random_below(3); size && changes > 0; changes--) {
        size_t at = random_below(size), run = 1 + random_below(2) * random_below(8);

        if (random_below(2))
            bytes[at] ^= (unsigned char)(1 << random_below(8));
        else
            memset(bytes + at, edges[random_below(sizeof edges)], CM_MIN(run, size - at));
    }
}
