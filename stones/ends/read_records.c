/* The source that reads a record file. */
#include "cm/base/log.h"
#include "stones/ends/fill.h"
#include "stones/ends/source.h"

#include <cairn/records.h>

#include <inttypes.h>

enum {
    LARGEST_COPY = 16 << 10 /* bytes; a larger record ends its batch, and is given where it lies */
};

typedef struct record_source {
    source source;
    cairn_record_reader *reader;
    ffs_converters *converters;
} record_source;

static cairn_status open_input(source *base)
{
    return cairn_record_reader_open(base->end.path, &((record_source *)base)->reader);
}

static void close_input(source *base)
{
    record_source *self = (record_source *)base;

    ffs_converters_free(self->converters);
    cairn_record_reader_close(self->reader);
}

static cairn_status convert(record_source *self, offer *event)
{
    const cairn_type *wanted = self->source.type;
    cairn_converter *converter;
    const void *converted;

    if (!wanted || wanted->id == event->type->id)
        return CAIRN_OK;
    CM_TRY(ffs_converters_get(&self->converters, event->type, wanted, &converter));
    CM_TRY(cairn_convert(converter, event->record, &converted));
    event->type = wanted;
    event->record = converted;
    return CAIRN_OK;
}

/* The reader's next record takes the place of this one. */
static cairn_status keep_if_small(cm_arena *arena, offer *event, bool *kept)
{
    ffs_extent extent;

    CM_TRY(ffs_measure(event->type, event->record, SIZE_MAX, &extent));
    *kept = extent.size <= LARGEST_COPY;
    if (!*kept)
        return CAIRN_OK;

    void *copy = cm_arena_take(arena, extent.size);

    if (!copy)
        return cm_fail_memory();
    CM_TRY(ffs_encode(event->type, event->record, &extent, copy));
    event->record = copy;
    CM_TRY(ffs_decode(event->type, copy, extent.size, NULL, 0));
    return fill_keep_attributes(arena, event->attributes, &event->attributes);
}

static cairn_status read_one(record_source *self, bool *kept)
{
    source *base = &self->source;
    uint64_t number = cairn_record_position(self->reader);
    offer event = {0};

    CM_TRY(cairn_record_read(self->reader, &event.type, &event.record));
    event.attributes = cairn_record_attributes(self->reader);

    cairn_status status = convert(self, &event);

    if (status != CAIRN_OK)
        cm_set_error("%s, record %" PRIu64 ": %s", base->end.shown, number, cairn_last_error());
    CM_TRY(keep_if_small(&base->arena, &event, kept));
    return source_offer(base, event, status);
}

static cairn_status read_records(source *base, bool stopping)
{
    record_source *self = (record_source *)base;
    cairn_status status = CAIRN_OK;

    if (stopping)
        return CAIRN_END;
    for (bool kept = true; kept && status == CAIRN_OK && !source_is_full(base);)
        status = read_one(self, &kept);
    if (status == CAIRN_END && cairn_record_torn(self->reader) > 0)
        cm_say("%s ends in %" PRIu64 " bytes of an unfinished record, which are passed over",
               base->end.shown, cairn_record_torn(self->reader));
    return status;
}

static cairn_status make(recipe *from, void **body)
{
    static const source_ops ops = {open_input, read_records, close_input};
    cairn_record_reader *reader;

    CM_TRY(source_create(from, sizeof(record_source), NULL, false, &ops, body));
    CM_TRY(source_check_file(*body, from));
    if (from->checking)
        return CAIRN_OK;
    if (cairn_record_reader_open(((end_body *)*body)->path, &reader) != CAIRN_OK)
        return outline_fail(&from->main->at, "%s", cairn_last_error());
    cairn_record_reader_close(reader);
    return CAIRN_OK;
}

const stone_maker read_records_maker = {
    .keys = (const recipe_key[]){{"read_records", RECIPE_PATH}, {"output", RECIPE_PLAIN}, {0}},
    .source = true,
    .outside = true,
    .make = make,
    .free = end_release,
    .kind = &(const stone_kind)SOURCE_KIND("read_records"),
};
