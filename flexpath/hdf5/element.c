#include "flexpath/hdf5/element.h"

#include <stdlib.h>
#include <string.h>

/* Closes the type. */
static bool part_is_flat(hid_t part)
{
    bool flat = part > 0 && vol_type_is_flat(part);

    vol_close(part);
    return flat;
}

/* H5Tdetect_class overlooks most variable-length strings. */
bool vol_type_is_flat(hid_t type)
{
    H5T_class_t class = H5Tget_class(type);
    bool flat = class != H5T_VLEN && class != H5T_REFERENCE && H5Tis_variable_str(type) == 0;

    for (int i = class == H5T_COMPOUND ? H5Tget_nmembers(type) : 0; flat && i-- > 0;)
        flat = part_is_flat(H5Tget_member_type(type, (unsigned)i));
    return class == H5T_ARRAY ? part_is_flat(H5Tget_super(type)) : flat;
}

/* 0 unless the type is one of this machine's numbers, in either byte order. */
static cairn_kind kind_of_number(hid_t type)
{
    const hid_t natives[] = {
        [CAIRN_INT8] = H5T_NATIVE_INT8,
        [CAIRN_INT16] = H5T_NATIVE_INT16,
        [CAIRN_INT32] = H5T_NATIVE_INT32,
        [CAIRN_INT64] = H5T_NATIVE_INT64,
        [CAIRN_UINT8] = H5T_NATIVE_UINT8,
        [CAIRN_UINT16] = H5T_NATIVE_UINT16,
        [CAIRN_UINT32] = H5T_NATIVE_UINT32,
        [CAIRN_UINT64] = H5T_NATIVE_UINT64,
        [CAIRN_FLOAT32] = H5T_NATIVE_FLOAT,
        [CAIRN_FLOAT64] = H5T_NATIVE_DOUBLE,
        [CAIRN_LONG_DOUBLE] = H5T_NATIVE_LDOUBLE,
#ifdef H5_HAVE_COMPLEX_NUMBERS
        [CAIRN_COMPLEX64] = H5T_NATIVE_FLOAT_COMPLEX,
        [CAIRN_COMPLEX128] = H5T_NATIVE_DOUBLE_COMPLEX,
#endif
    };
    H5T_class_t class = H5Tget_class(type);
    size_t size = H5Tget_size(type);
    hid_t turned = H5Tcopy(type);
    cairn_kind found = 0;

    if (class == H5T_INTEGER || class == H5T_FLOAT)
        H5Tset_order(turned, H5Tget_order(H5T_NATIVE_INT));
    for (size_t kind = CAIRN_INT8; kind < CM_COUNT(natives) && !found; kind++)
        if (cairn_kind_size((cairn_kind)kind) == size && H5Tequal(turned, natives[kind]) > 0)
            found = (cairn_kind)kind;
    vol_close(turned);
    return found;
}

static bool describe_field(hid_t type, cairn_field *field);

/* h5py writes a complex number as a compound of r and i. */
static cairn_kind kind_of_pair(const cairn_field *fields, size_t count)
{
    if (count != 2 || strcmp(fields[0].name, "r") != 0 || strcmp(fields[1].name, "i") != 0 ||
        fields[0].kind != fields[1].kind || fields[0].count || fields[1].count || fields[0].offset)
        return 0;
    return fields[0].kind == CAIRN_FLOAT32   ? CAIRN_COMPLEX64
           : fields[0].kind == CAIRN_FLOAT64 ? CAIRN_COMPLEX128
                                             : 0;
}

/* Offsets are those of the type's native form. */
static bool describe_record(hid_t type, cairn_field *record)
{
    size_t count = (size_t)CM_MAX(H5Tget_nmembers(type), 0);
    cairn_field *fields = calloc(count + 1, sizeof *fields);
    cairn_type *made = NULL;
    bool fits = fields && count > 0;

    for (unsigned i = 0; fits && i < count; i++) {
        hid_t member = H5Tget_member_type(type, i);

        fields[i].name = H5Tget_member_name(type, i);
        fits = fields[i].name && describe_field(member, &fields[i]);
        vol_close(member);
    }

    hid_t native = fits ? H5Tget_native_type(type, H5T_DIR_DEFAULT) : -1;

    for (unsigned i = 0; native > 0 && i < count; i++)
        fields[i].offset = H5Tget_member_offset(native, i);
    record->kind = native > 0 ? kind_of_pair(fields, count) : 0;
    if (native > 0 && !record->kind &&
        cairn_type_create("compound", H5Tget_size(native), fields, count, &made) == CAIRN_OK)
        record->kind = CAIRN_RECORD;
    record->type = made;
    for (size_t i = 0; fields && i < count; i++) {
        H5free_memory((char *)fields[i].name);
        cairn_type_release((cairn_type *)fields[i].type);
    }
    free(fields);
    vol_close(native);
    return record->kind;
}

/* Sets the kind, type and count. False if a channel has nothing like it. */
static bool describe_field(hid_t type, cairn_field *field)
{
    H5T_class_t class = H5Tget_class(type);

    if (class == H5T_COMPOUND)
        return describe_record(type, field);
    if (class == H5T_STRING) {
        field->kind = CAIRN_CHAR;
        field->count = H5Tget_size(type);
        return true;
    }
    if (class != H5T_ARRAY && class != H5T_ENUM)
        return (field->kind = kind_of_number(type));

    hid_t base = H5Tget_super(type);
    /* Another byte order would make an enum's values without names into errors. */
    bool fits = (class == H5T_ARRAY || H5Tget_order(base) == H5Tget_order(H5T_NATIVE_INT)) &&
                describe_field(base, field);

    if (fits && class == H5T_ARRAY)
        field->count = CM_MAX(field->count, 1) * (H5Tget_size(type) / H5Tget_size(base));
    vol_close(base);
    return fits;
}

cairn_status vol_element_describe(hid_t type, vol_element *element)
{
    cairn_field field = {0};
    bool known = describe_field(type, &field) && field.kind != CAIRN_CHAR;

    *element = (vol_element){.type = (cairn_type *)field.type};
    VOL_HDF5(element->stored = known ? H5Tget_native_type(type, H5T_DIR_DEFAULT) : H5Tcopy(type));
    element->size = H5Tget_size(element->stored);
    element->kind = known ? field.kind : CAIRN_UINT8;
    element->parts = known ? field.count : element->size;
    return CAIRN_OK;
}

void vol_element_free(vol_element *element)
{
    vol_close(element->stored);
    cairn_type_release(element->type);
    *element = (vol_element){0};
}

cairn_array vol_element_array(const vol_element *element, size_t ndims, vol_bounds *bounds)
{
    bounds->start[ndims] = 0;
    bounds->shape[ndims] = bounds->count[ndims] = element->parts;
    return (cairn_array){.kind = element->kind,
                         .type = element->type,
                         .ndims = ndims + (element->parts > 0),
                         .shape = bounds->shape,
                         .start = bounds->start,
                         .count = bounds->count};
}
