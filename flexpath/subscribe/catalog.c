#include "flexpath/subscribe/catalog.h"

#include "cm/base/spelling.h"
#include "flexpath/part.h"
#include "flexpath/resize.h"
#include "flexpath/wants/sift.h"

enum {
    FEW_VALUES = 8,
    MOST_GUESSES = 256, /* a program may probe for many names in a large step */
};

static cairn_status take_layouts(fp_catalog *catalog, const fp_notice *notice)
{
    fp_layout_lead lead;

    for (size_t at = 0; at < notice->layouts_size; at += lead.size) {
        if (notice->layouts_size - at < sizeof lead)
            return cm_fail(CAIRN_CORRUPT, "a step's notice is cut short");
        memcpy(&lead, notice->layouts + at, sizeof lead);
        at += sizeof lead;

        uint64_t rank = lead.rank & ~FP_RESIZED;

        if (rank >= catalog->ranks || lead.size > notice->layouts_size - at)
            return cm_fail(CAIRN_CORRUPT, "a step's notice is malformed");

        fp_bytes *layout = &catalog->layouts[rank];

        if (lead.rank & FP_RESIZED) {
            CM_TRY(fp_layout_resize(layout, notice->layouts + at, lead.size));
        } else {
            layout->count = 0;
            CM_TRY(fp_append(layout, notice->layouts + at, lead.size));
        }
        CM_TRY(fp_entries_check(layout->at, layout->count, false));
    }
    return CAIRN_OK;
}

/* A joined array's shape is made of all that was put, so it lists what was discarded too. */
static bool is_listed(const fp_entry *entry)
{
    return fp_entry_is_block(entry) || (entry->flags & FP_JOINED);
}

/* An array is what its newest blocks say: a rank's heritage gives way to another rank's step. */
static cairn_status count_block(void *arg, fp_block block)
{
    fp_catalog *catalog = arg;
    const char *name = fp_entry_name(block.entry);
    fp_array *array = fp_catalog_array(catalog, name);

    if (!array || fp_entry_is_newer(block.entry, array->first.entry)) {
        if (!array) {
            CM_TRY(CM_RESERVE(&catalog->arrays, 1));
            CM_TRY(cm_map_put_name(&catalog->array_names, name,
                                   CM_AS_POINTER(catalog->arrays.count + 1)));
            array = &catalog->arrays.at[catalog->arrays.count++];
        }
        *array = (fp_array){.first = block, .plan = array->plan};
        array->plan.valid = false;
        array->limited =
            !fp_interest_is_whole(catalog->interest, name, fp_global_ndims(block.entry));
    }
    if (block.entry->written != array->first.entry->written)
        return CAIRN_OK;
    if (!fp_entries_agree(block.entry, array->first.entry))
        array->rival = block;
    array->discarded |= !fp_entry_is_block(block.entry);
    array->count += is_listed(block.entry);
    return CAIRN_OK;
}

static cairn_status place_block(void *catalog, fp_block block)
{
    fp_array *array = fp_catalog_array(catalog, fp_entry_name(block.entry));

    if (block.entry->written == array->first.entry->written && is_listed(block.entry))
        array->blocks[array->count++] = block;
    return CAIRN_OK;
}

cairn_status fp_catalog_each_block(const fp_catalog *catalog,
                                   cairn_status (*visit)(void *arg, fp_block block), void *arg)
{
    for (size_t rank = 0; rank < catalog->ranks; rank++) {
        const fp_bytes *layout = &catalog->layouts[rank];
        fp_block block = {.rank = (int)rank};

        for (size_t at = 0; (block.entry = fp_next_entry(layout->at, layout->count, &at));) {
            const fp_entry *entry = block.entry;

            block.writer = fp_entry_writer(entry, block.rank);
            if (fp_entry_is_array(entry) && fp_interest_takes(catalog->interest, entry))
                CM_TRY(visit(arg, block));
            block.index = entry->form == FP_GAP ? (uint32_t)entry->bytes : block.index + 1;
            block.place = entry->form == FP_GAP ? entry->offset : block.place + entry->size;
        }
    }
    return CAIRN_OK;
}

/* Lays a joined array's blocks end to end. The entries are our own copies. */
static cairn_status join_blocks(const fp_array *array)
{
    const fp_block *blocks = array->blocks;
    size_t rows = 0;

    for (size_t i = 0; i < array->count; i++) {
        ffs_box box = fp_entry_box(blocks[i].entry);

        *(size_t *)box.start = rows;
        if (__builtin_add_overflow(rows, box.count[0], &rows))
            return cm_fail(CAIRN_LIMIT, "\"%s\" has more rows than can be counted",
                           fp_entry_name(blocks[i].entry));
    }
    for (size_t i = 0; i < array->count; i++)
        *(size_t *)fp_entry_shape(blocks[i].entry) = rows;
    return CAIRN_OK;
}

cairn_status fp_array_plant_tree(fp_array *array)
{
    if (array->tree.boxes)
        return CAIRN_OK;

    ffs_box *boxes = calloc(array->count, sizeof *boxes);

    if (!boxes)
        return cm_fail_memory();
    for (size_t i = 0; i < array->count; i++)
        boxes[i] = fp_entry_box(array->blocks[i].entry);
    return ffs_box_tree_build(&array->tree, boxes, array->count);
}

static void forget_trees(fp_catalog *catalog)
{
    for (size_t i = 0; i < catalog->arrays.count; i++) {
        ffs_box_tree_free(&catalog->arrays.at[i].tree);
        ffs_box_tree_free(&catalog->arrays.at[i].wanted);
    }
}

static cairn_status index_arrays(fp_catalog *catalog)
{
    size_t total = 0;

    forget_trees(catalog);
    cm_map_clear(&catalog->array_names);
    catalog->arrays.count = 0;
    CM_TRY(fp_catalog_each_block(catalog, count_block, catalog));
    for (size_t i = 0; i < catalog->arrays.count; i++)
        total += catalog->arrays.at[i].count;
    CM_TRY(CM_RESERVE(&catalog->blocks, total + 1));
    for (size_t i = catalog->arrays.count; i-- > 0;) {
        total -= catalog->arrays.at[i].count;
        catalog->arrays.at[i].blocks = catalog->blocks.at + total;
        catalog->arrays.at[i].count = 0;
    }
    CM_TRY(fp_catalog_each_block(catalog, place_block, catalog));
    for (size_t i = 0; i < catalog->arrays.count; i++) {
        fp_array *array = &catalog->arrays.at[i];

        if (!(array->first.entry->flags & FP_JOINED) && !array->rival.entry)
            continue;
        if (!array->rival.entry)
            CM_TRY(join_blocks(array));
        if (array->discarded)
            array->count = 0;
    }
    return CAIRN_OK;
}

static fp_entry **find_attribute(const fp_catalog *catalog, const char *name)
{
    uintptr_t place = (uintptr_t)cm_map_get_name(&catalog->attribute_names, name);

    return place ? &catalog->attributes.at[place - 1] : NULL;
}

static cairn_status keep_attribute(fp_catalog *catalog, const fp_entry *entry)
{
    CM_TRY(CM_RESERVE(&catalog->attributes, 1));

    fp_entry **slot = find_attribute(catalog, fp_entry_name(entry));

    if (slot && !fp_entry_is_newer(entry, *slot))
        return CAIRN_OK;

    fp_entry *copy = malloc(entry->size);
    uintptr_t place = slot ? (uintptr_t)(slot - catalog->attributes.at) : catalog->attributes.count;

    if (!copy)
        return cm_fail_memory();
    memcpy(copy, entry, entry->size);
    if (cm_map_put_name(&catalog->attribute_names, fp_entry_name(copy), CM_AS_POINTER(place + 1)) !=
        CAIRN_OK) {
        free(copy);
        return CAIRN_NO_MEMORY;
    }
    if (slot)
        free(*slot);
    else
        catalog->attributes.count++;
    catalog->attributes.at[place] = copy;
    catalog->changes++;
    return CAIRN_OK;
}

static cairn_status keep_type(fp_catalog *catalog, const fp_entry *entry)
{
    cairn_type *type;

    CM_TRY(ffs_type_parse((ffs_span){fp_entry_value(entry), entry->bytes}, &type));

    bool known = cm_map_get(&catalog->types, type->id);
    cairn_status status = known ? CAIRN_OK : cm_map_put(&catalog->types, type->id, type);

    if (known || status != CAIRN_OK) {
        cairn_type_release(type);
        return status;
    }
    catalog->changes++;
    return fp_append(&catalog->type_entries, entry, entry->size);
}

static cairn_status take_values(fp_catalog *catalog, const fp_notice *notice)
{
    fp_bytes *bytes = &catalog->value_bytes;
    size_t at = 0;

    bytes->count = catalog->values.count = 0;
    cm_map_clear(&catalog->value_names);
    CM_TRY(fp_append(bytes, notice->values, notice->values_size));
    CM_TRY(fp_entries_check(bytes->at, bytes->count, true));
    for (const fp_entry *entry; (entry = fp_next_entry(bytes->at, bytes->count, &at));) {
        if (!fp_interest_takes(catalog->interest, entry))
            continue;
        if (entry->form == CAIRN_ATTRIBUTE)
            CM_TRY(keep_attribute(catalog, entry));
        else if (entry->form == FP_TYPE)
            CM_TRY(keep_type(catalog, entry));
        else
            CM_TRY(CM_PUSH(&catalog->values, entry));
    }
    for (size_t i = 0; catalog->values.count > FEW_VALUES && i < catalog->values.count; i++) {
        const fp_entry *entry = catalog->values.at[i];

        CM_TRY(cm_map_put_name(&catalog->value_names, fp_entry_name(entry), (fp_entry *)entry));
    }
    return CAIRN_OK;
}

cairn_status fp_catalog_apply(fp_catalog *catalog, size_t ranks, const fp_interest *interest,
                              const fp_notice *notice)
{
    if (!catalog->layouts) {
        catalog->layouts = calloc(ranks, sizeof *catalog->layouts);
        if (!catalog->layouts)
            return cm_fail_memory();
        catalog->ranks = ranks;
        catalog->interest = interest;
    }
    fp_desk_clear(&catalog->desk);
    if (notice->layouts_size) {
        CM_TRY(take_layouts(catalog, notice));
        CM_TRY(index_arrays(catalog));
    }
    return notice->values_size || catalog->values.count ? take_values(catalog, notice) : CAIRN_OK;
}

const fp_entry *fp_catalog_value(const fp_catalog *catalog, const char *name)
{
    const fp_entry *value = cm_map_get_name(&catalog->value_names, name);

    for (size_t i = 0; catalog->values.count <= FEW_VALUES && i < catalog->values.count; i++) {
        if (strcmp(fp_entry_name(catalog->values.at[i]), name) == 0)
            return catalog->values.at[i];
    }
    if (value)
        return value;

    fp_entry **attribute = find_attribute(catalog, name);

    return attribute ? *attribute : NULL;
}

const char *fp_catalog_hint(const fp_catalog *catalog, const char *name, char out[96])
{
    cm_guess guess = {.typed = name};
    const fp_entry *entry;

    for (size_t i = 0; i < MOST_GUESSES && (entry = fp_catalog_at(catalog, i)); i++)
        cm_guess_consider(&guess, fp_entry_name(entry), strlen(fp_entry_name(entry)));
    return cm_guess_hint(&guess, out);
}

size_t fp_catalog_count(const fp_catalog *catalog)
{
    return catalog->arrays.count + catalog->values.count + catalog->attributes.count;
}

const fp_entry *fp_catalog_at(const fp_catalog *catalog, size_t index)
{
    if (index < catalog->arrays.count)
        return catalog->arrays.at[index].first.entry;
    index -= catalog->arrays.count;
    if (index < catalog->values.count)
        return catalog->values.at[index];
    index -= catalog->values.count;
    return index < catalog->attributes.count ? catalog->attributes.at[index] : NULL;
}

void fp_catalog_free(fp_catalog *catalog)
{
    size_t cursor = 0;

    for (cairn_type *type; (type = cm_map_next(&catalog->types, &cursor));)
        cairn_type_release(type);
    cm_map_free(&catalog->types);
    fp_desk_free(&catalog->desk);
    forget_trees(catalog);
    for (size_t rank = 0; rank < catalog->ranks; rank++)
        free(catalog->layouts[rank].at);
    for (size_t i = 0; i < catalog->arrays.capacity; i++)
        fp_plan_free(&catalog->arrays.at[i].plan);
    for (size_t i = 0; i < catalog->attributes.count; i++)
        free(catalog->attributes.at[i]);
    free(catalog->layouts);
    free(catalog->arrays.at);
    free(catalog->blocks.at);
    free(catalog->value_bytes.at);
    free(catalog->type_entries.at);
    free((void *)catalog->values.at);
    free((void *)catalog->attributes.at);
    cm_map_free(&catalog->array_names);
    cm_map_free(&catalog->value_names);
    cm_map_free(&catalog->attribute_names);
}
