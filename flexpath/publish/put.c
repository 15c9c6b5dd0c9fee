/* The calls that put variables into a step. They need no lock. */
#include "flexpath/publish/publisher.h"

#include "cm/base/copy.h"
#include "ffs/codec.h"
#include "ffs/codec/general.h"
#include "flexpath/memory.h"
#include "flexpath/publish/parcel.h"

cairn_status fp_publisher_check_in_step(const cairn_publisher *publisher)
{
    if (!publisher->in_step)
        return cm_fail(CAIRN_INVALID,
                       "channel \"%s\" has no step open; call cairn_begin_step first",
                       publisher->member.name);
    return cm_loop_check_owner(fp_loop(&publisher->member));
}

static size_t size_of(cairn_kind kind)
{
    return kind == CAIRN_BOOL ? sizeof(bool) : cairn_kind_size(kind);
}

static cairn_status check_numeric(const char *name, cairn_kind kind)
{
    if (size_of(kind) == 0)
        return cm_fail(CAIRN_WRONG_TYPE, "\"%s\" needs a kind of number, such as CAIRN_FLOAT64",
                       name);
    return CAIRN_OK;
}

static cairn_status describe_elements(const cairn_array *array, fp_description *block)
{
    if (!array->type) {
        block->element = size_of(array->kind);
        return check_numeric(block->name, array->kind);
    }
    if (array->kind && array->kind != CAIRN_RECORD)
        return cm_fail(CAIRN_INVALID, "\"%s\" takes a kind or a type, not both", block->name);
    CM_TRY(ffs_check_record_type(array->type));
    if (!array->type->flat)
        return cm_fail(CAIRN_WRONG_TYPE,
                       "the type '%s' has strings or pointers, so \"%s\" cannot be an array of it; "
                       "use cairn_put_record",
                       array->type->name, block->name);
    block->kind = CAIRN_RECORD;
    block->element = array->type->size;
    return CAIRN_OK;
}

static cairn_status describe(const cairn_publisher *publisher, const char *name,
                             const cairn_array *array, fp_description *block)
{
    const size_t *shape = array->joined ? array->count : array->shape;

    *block = (fp_description){.name = name,
                              .form = shape ? CAIRN_GLOBAL_ARRAY : CAIRN_RANK_ARRAY,
                              .kind = array->kind,
                              .ndims = array->ndims,
                              .shape = shape,
                              .start = array->start,
                              .count = array->count ? array->count : shape,
                              .flags = array->joined ? FP_JOINED : 0,
                              .type = array->type};
    CM_TRY(fp_publisher_check_in_step(publisher));
    CM_TRY(describe_elements(array, block));
    CM_TRY(fp_check_ndims(name, array->ndims));
    if (array->joined && (array->ndims == 0 || array->shape || array->start || !array->count))
        return cm_fail(CAIRN_INVALID,
                       "\"%s\" is joined, so it needs a dimension at least, and a count alone",
                       name);
    if (array->ndims > 0 &&
        (array->shape ? !array->start != !array->count : array->start || !array->count))
        return cm_fail(CAIRN_INVALID,
                       "\"%s\" needs a shape with both a start and a count, a shape alone, or a "
                       "count alone",
                       name);
    return CAIRN_OK;
}

static void pack(void *to, const char *from, const fp_description *block,
                 const fp_placement *placement)
{
    size_t packed[FFS_MAX_DIMS];
    ffs_grid grid;

    ffs_pitches(block->ndims, block->count, block->element, false, packed);
    ffs_grid_between(&grid, block->ndims, block->count, packed, placement->pitches);
    ffs_grid_copy(to, from + placement->offset, &grid, block->element);
}

/* Every put that copies an array comes here. */
cairn_status cairn_put_array(cairn_publisher *publisher, const char *name, const cairn_array *array,
                             const void *data)
{
    fp_description block;
    fp_placement placement;
    size_t bytes;
    void *place;

    CM_NEED(publisher && name && array);
    CM_TRY(describe(publisher, name, array, &block));
    CM_NEED(data || ffs_box_is_empty((ffs_box){block.ndims, NULL, block.count}));
    if (fp_is_cropped(&publisher->audience, &block))
        return fp_crop_put(&publisher->audience, &publisher->draft, &block, &array->memory, data);

    bool plain = fp_memory_is_plain(&array->memory);

    if (!plain)
        CM_TRY(fp_memory_place(&array->memory, name, block.ndims, block.count, block.element,
                               &placement));
    CM_TRY(fp_draft_add_block(&publisher->draft, &block, &place, &bytes));
    if (!data || bytes == 0)
        return CAIRN_OK;
    if (plain)
        cm_copy_out(place, data, bytes);
    else
        pack(place, data, &block, &placement);
    return CAIRN_OK;
}

cairn_status cairn_borrow_array(cairn_publisher *publisher, const char *name,
                                const cairn_array *array, void **data)
{
    fp_description block;
    size_t bytes;

    CM_NEED(publisher && name && array && data);
    CM_TRY(describe(publisher, name, array, &block));
    if (!fp_memory_is_plain(&array->memory))
        return cm_fail(CAIRN_INVALID,
                       "the memory that is borrowed for \"%s\" is packed and row-major", name);
    if (fp_is_cropped(&publisher->audience, &block))
        return fp_crop_borrow(&publisher->audience, &publisher->draft, &block, data);
    return fp_draft_add_block(&publisher->draft, &block, data, &bytes);
}

cairn_status cairn_put_parcel(cairn_publisher *publisher, const char *name,
                              const cairn_array *array, const cairn_parcel *parcel)
{
    fp_description block;
    size_t bytes;

    CM_NEED(publisher && name && array && parcel);
    CM_TRY(describe(publisher, name, array, &block));
    if (!fp_memory_is_plain(&array->memory) ||
        !ffs_box_bytes((ffs_box){block.ndims, NULL, block.count}, block.element, &bytes) ||
        bytes != parcel->size)
        return cm_fail(CAIRN_INVALID, "this block of \"%s\" is not its parcel's %zu bytes, packed",
                       name, parcel->size);
    if (parcel->pool != publisher->pool || fp_is_cropped(&publisher->audience, &block))
        return cairn_put_array(publisher, name, array, cairn_parcel_data(parcel));
    return fp_draft_adopt_block(&publisher->draft, &block, parcel->memory);
}

cairn_status cairn_put(cairn_publisher *publisher, const char *name, cairn_kind kind, size_t ndims,
                       const size_t *shape, const size_t *start, const size_t *count,
                       const void *data)
{
    cairn_array array = {
        .kind = kind, .ndims = ndims, .shape = shape, .start = start, .count = count};

    return cairn_put_array(publisher, name, &array, data);
}

cairn_status cairn_borrow(cairn_publisher *publisher, const char *name, cairn_kind kind,
                          size_t ndims, const size_t *shape, const size_t *start,
                          const size_t *count, void **data)
{
    cairn_array array = {
        .kind = kind, .ndims = ndims, .shape = shape, .start = start, .count = count};

    return cairn_borrow_array(publisher, name, &array, data);
}

cairn_status cairn_put_record(cairn_publisher *publisher, const char *name, const cairn_type *type,
                              const void *record)
{
    fp_description block = {
        .name = name, .form = CAIRN_RANK_ARRAY, .kind = CAIRN_RECORD, .type = type};
    ffs_extent extent;
    size_t bytes;
    void *place;

    CM_NEED(publisher && name && type && record);
    CM_TRY(fp_publisher_check_in_step(publisher));
    CM_TRY(ffs_check_record_type(type));
    block.element = type->size;
    if (fp_is_cropped(&publisher->audience, &block))
        return fp_draft_add_discarded(&publisher->draft, &block, 0, 0);
    CM_TRY(ffs_measure(type, record, SIZE_MAX, &extent));
    block.element = extent.size;
    CM_TRY(fp_draft_add_block(&publisher->draft, &block, &place, &bytes));
    return ffs_encode(type, record, &extent, place);
}

cairn_status cairn_put_value(cairn_publisher *publisher, const char *name, cairn_kind kind,
                             const void *value)
{
    CM_NEED(publisher && name && value);
    CM_TRY(fp_publisher_check_in_step(publisher));
    CM_TRY(check_numeric(name, kind));
    return fp_draft_add_value(&publisher->draft,
                              &(fp_description){.name = name, .form = CAIRN_VALUE, .kind = kind},
                              value, size_of(kind));
}

cairn_status cairn_put_string(cairn_publisher *publisher, const char *name, const char *text)
{
    fp_description string = {.name = name, .form = CAIRN_VALUE, .kind = CAIRN_STRING};

    CM_NEED(publisher && name && text);
    CM_TRY(fp_publisher_check_in_step(publisher));
    return fp_draft_add_value(&publisher->draft, &string, text, strlen(text) + 1);
}

cairn_status cairn_put_attribute(cairn_publisher *publisher, const char *name, cairn_kind kind,
                                 size_t count, const void *data)
{
    fp_description attribute = {.name = name,
                                .form = CAIRN_ATTRIBUTE,
                                .kind = kind,
                                .ndims = 1,
                                .shape = &count,
                                .count = &count};
    size_t bytes;

    CM_NEED(publisher && name && data);
    if (kind == CAIRN_STRING) {
        if (count != 1)
            return cm_fail(CAIRN_INVALID, "the attribute \"%s\" is text, so its count is 1", name);
        attribute.ndims = 0;
        bytes = strlen(data) + 1;
    } else {
        CM_TRY(check_numeric(name, kind));
        bytes = CM_MIN(count, 2 * FP_MAX_VALUE) * size_of(kind);
    }
    return fp_draft_set_attribute(&publisher->draft, &attribute, data, bytes, publisher->step);
}
