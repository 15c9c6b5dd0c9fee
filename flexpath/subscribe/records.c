/* The calls that give types, and single records. A record is decoded in memory of our own, since
 * others can write to what was lent. */
#include "flexpath/derive/derived.h"

#include "ffs/codec.h"

cairn_status fp_fail_reading(cairn_status status, const char *name)
{
    return cm_fail(status, "\"%s\" cannot be read: %s", name, cairn_last_error());
}

cairn_status fp_find_type(const cairn_subscriber *subscriber, const fp_array *array,
                          const fp_entry *entry, const cairn_type **type)
{
    CM_TRY(fp_check_kind(entry, CAIRN_RECORD));

    const fp_typing *typing = fp_entry_typing(entry);

    *type = array->derived ? fp_derived_element(array->derived).type
                           : cm_map_get(&subscriber->catalog.types, typing->id);
    if (!*type || ((*type)->flat ? typing->element != (*type)->size : entry->ndims > 0))
        return cm_fail(CAIRN_CORRUPT, "\"%s\" has come without a type that fits it",
                       fp_entry_name(entry));
    if (ffs_type_is_foreign(*type))
        return cm_fail(CAIRN_UNSUPPORTED, "\"%s\" has a type from another kind of machine",
                       fp_entry_name(entry));
    return CAIRN_OK;
}

cairn_status fp_find_converter(cairn_subscriber *subscriber, const char *name,
                               const cairn_type *from, const cairn_type *to,
                               cairn_converter **converter)
{
    cairn_status status =
        ffs_converters_get_any(&subscriber->catalog.desk.converters, from, to, converter);

    return status == CAIRN_OK ? status : fp_fail_reading(status, name);
}

cairn_status cairn_inquire_type(cairn_subscriber *subscriber, const char *name,
                                const cairn_type **type)
{
    fp_array *array;

    CM_NEED(subscriber && name && type);
    CM_TRY(fp_find_array(subscriber, name, &array));
    return fp_find_type(subscriber, array, array->first.entry, type);
}

static cairn_status fetch(cairn_subscriber *subscriber, fp_array *array, const fp_block *block,
                          fp_bytes *memory)
{
    fp_selection selection;

    CM_TRY(fp_select_bytes(subscriber, array, block, &selection));
    CM_TRY(CM_RESERVE(memory, selection.bytes));
    return fp_read(subscriber, &selection, memory->at);
}

/* What a converter makes lasts only until its next call, so that is copied. */
static cairn_status convert(cairn_converter *converter, const cairn_type *type, void *encoded,
                            size_t size, fp_bytes *memory)
{
    const void *converted;
    ffs_extent extent;

    CM_TRY(cairn_convert_encoded(converter, encoded, size, &converted));
    CM_TRY(ffs_measure(type, converted, SIZE_MAX, &extent));
    CM_TRY(CM_RESERVE(memory, extent.size));
    CM_TRY(ffs_encode(type, converted, &extent, memory->at));
    return cairn_decode(type, memory->at, extent.size);
}

static cairn_status read_record(cairn_subscriber *subscriber, fp_array *array,
                                const fp_block *block, const cairn_type *sent,
                                const cairn_type *type, fp_bytes *memory)
{
    fp_bytes *encoded = type->id == sent->id ? memory : &subscriber->catalog.desk.scratch;
    const char *name = fp_entry_name(block->entry);
    size_t size = block->entry->bytes;
    cairn_converter *converter = NULL;

    if (encoded != memory)
        CM_TRY(fp_find_converter(subscriber, name, sent, type, &converter));
    CM_TRY(fetch(subscriber, array, block, encoded));

    cairn_status status = converter ? convert(converter, type, encoded->at, size, memory)
                                    : cairn_decode(type, memory->at, size);

    return status == CAIRN_OK ? status : fp_fail_reading(status, name);
}

cairn_status cairn_get_record(cairn_subscriber *subscriber, const char *name, size_t block,
                              const cairn_type *type, const void **record)
{
    const cairn_type *sent;
    const fp_block *found;
    fp_array *array;

    CM_NEED(subscriber && name && record);
    *record = NULL;
    CM_TRY(fp_find_array(subscriber, name, &array));
    CM_TRY(fp_block_at(subscriber, array, block, &found));
    CM_TRY(fp_find_type(subscriber, array, found->entry, &sent));
    if (found->entry->ndims > 0)
        return cm_fail(CAIRN_WRONG_TYPE,
                       "\"%s\" is an array of records, which is read by cairn_get_selection", name);
    type = type ? type : sent;

    fp_desk *desk = &subscriber->catalog.desk;
    uint64_t key = fp_digest_of((uint64_t[]){(uintptr_t)found, type->id}, 2).low;

    if ((*record = cm_map_get(&desk->given, key)))
        return CAIRN_OK;
    CM_TRY(CM_RESERVE(&desk->records, 1));

    fp_bytes *memory = &desk->records.at[desk->records.count];

    CM_TRY(read_record(subscriber, array, found, sent, type, memory));
    CM_TRY(cm_map_put(&desk->given, key, memory->at));
    desk->records.count++;
    *record = memory->at;
    return CAIRN_OK;
}
