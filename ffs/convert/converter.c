/* The calls that make and use converters. */
#include "ffs/convert.h"
#include "ffs/convert/run.h"
#include "ffs/type/description.h"

enum {
    POINTERS_KEPT = 1 << 18, /* the tables of a larger graph are given back */
};

cairn_status cairn_converter_create(const cairn_type *from, const cairn_type *to,
                                    cairn_converter **converter)
{
    CM_NEED(converter);
    *converter = NULL;
    CM_NEED(from && to);
    CM_TRY(ffs_check_record_type(ffs_type_native(from)));
    CM_TRY(ffs_check_record_type(to));

    cairn_converter *c = calloc(1, sizeof *c);

    if (!c)
        return cm_fail_memory();
    c->rules.from = ffs_type_hold(from);
    c->rules.to = ffs_type_hold(to);
    c->identical = ffs_same_description(from->description, to->description);
    c->is_graph = from->graph || to->graph;

    cairn_status status = c->identical ? CAIRN_OK : ffs_rules_build(&c->rules);

    if (status != CAIRN_OK) {
        cm_set_error("type '%s' cannot be converted to '%s': %s", from->name, to->name,
                     cairn_last_error());
        cairn_converter_free(c);
        return status;
    }
    *converter = c;
    return CAIRN_OK;
}

void cairn_converter_free(cairn_converter *converter)
{
    if (!converter)
        return;
    ffs_graph_free(&converter->graph);
    cm_arena_free(&converter->memory);
    ffs_rules_free(&converter->rules);
    cairn_type_release((cairn_type *)converter->rules.from);
    cairn_type_release((cairn_type *)converter->rules.to);
    free(converter->record);
    free(converter);
}

/* Not before a record has come, since a description alone can claim any size. */
static cairn_status make_record(cairn_converter *c)
{
    const ffs_rule *root = c->rules.root;
    size_t size = cm_round_up(root->to->size, FFS_CACHE_LINE);

    c->record = aligned_alloc(FFS_CACHE_LINE, size);
    if (!c->record)
        return cm_fail_memory();
    memset(c->record, 0, size);
    c->moves = root->moves;
    if (root->step_count == 0 && c->rules.from->inert)
        c->quick_size = root->from->size;
    return CAIRN_OK;
}

static __attribute__((cold)) cairn_status explain(cairn_converter *c, cairn_status status)
{
    if (status != CAIRN_NO_MEMORY)
        cm_set_error("a record of type '%s' cannot be converted: field '%s' %s",
                     c->rules.from->name, c->path, cairn_last_error());
    else
        cm_set_error("there is not enough memory to convert a record of type '%s'",
                     c->rules.from->name);
    c->path[0] = '\0';
    return status;
}

static void start_afresh(cairn_converter *c)
{
    if (c->memory.used)
        cm_arena_reset(&c->memory);
    c->invented = 0;
}

static cairn_status convert(cairn_converter *c, const char *record, const void **converted)
{
    cairn_status status;

    if (c->identical) {
        *converted = record;
        return CAIRN_OK;
    }
    if (!c->record)
        CM_TRY(make_record(c));
    start_afresh(c);
    if (c->is_graph) {
        status = ffs_convert_graph(c, record);
        if (c->graph.pointers.capacity + c->graph.copies.count > POINTERS_KEPT)
            ffs_graph_free(&c->graph);
    } else {
        status = ffs_convert_record(c, c->rules.root, record, c->record);
    }
    if (status != CAIRN_OK)
        return explain(c, status);
    *converted = c->record;
    return CAIRN_OK;
}

cairn_status cairn_convert(cairn_converter *converter, const void *record, const void **converted)
{
    CM_NEED(converter && record && converted);
    *converted = NULL;
    if (converter->rules.from->foreign)
        return ffs_check_record_type(converter->rules.from);
    return convert(converter, record, converted);
}

cairn_status ffs_convert_decoding(cairn_converter *converter, void *encoded, size_t size,
                                  const ffs_span *detached, size_t count, const void **converted)
{
    const cairn_type *from = converter->rules.from;

    *converted = NULL;
    CM_TRY((from->foreign ? ffs_general_decode : ffs_decode)(from, encoded, size, detached, count));
    converter->encoded = encoded;
    converter->detached = detached;
    return convert(converter, encoded, converted);
}

cairn_status ffs_convert_flat(cairn_converter *converter, char *to, const char *from, ffs_axis row)
{
    size_t size = converter->rules.to->size;

    if (converter->identical) {
        ffs_row_copy(to, from, row, size);
        return CAIRN_OK;
    }
    start_afresh(converter);
    if (row.to == size)
        memset(to, 0, row.count * size);
    for (size_t i = 0; row.to != size && i < row.count; i++)
        memset(to + i * row.to, 0, size);
    if (row.count > 1 && ffs_convert_columns(converter, converter->rules.root, to, from, row))
        return CAIRN_OK;
    converter->path[0] = '\0';
    for (size_t i = 0; i < row.count; i++) {
        cairn_status status = ffs_convert_record(converter, converter->rules.root,
                                                 from + i * row.from, to + i * row.to);

        if (status != CAIRN_OK)
            return explain(converter, status);
    }
    return CAIRN_OK;
}

cairn_status cairn_convert_encoded(cairn_converter *converter, void *buffer, size_t size,
                                   const void **converted)
{
    CM_NEED(converter && buffer && converted);
    if (size != converter->quick_size || size == 0 || !ffs_is_aligned(buffer))
        return ffs_convert_decoding(converter, buffer, size, NULL, 0, converted);
    *converted = converter->record;
    ffs_run_moves(&converter->moves, buffer, converter->record);
    return CAIRN_OK;
}
