/* Rows are worked on in batches that fit the nearest cache, one field at a time, so that every
 * inner loop moves a constant size. */
#include "ffs/projection.h"

#include "ffs/convert/run.h"

enum {
    BATCH_BYTES = 8 << 10
};

static cairn_status add_stretch(ffs_stretches *stretches, size_t offset, size_t size)
{
    ffs_stretch *last = stretches->count ? &stretches->at[stretches->count - 1] : NULL;

    if (!last || last->offset + last->size != offset)
        return CM_PUSH(stretches, (ffs_stretch){offset, size});
    last->size += size;
    return CAIRN_OK;
}

static cairn_status project(const cairn_type *from, const cairn_type *to, size_t base,
                            ffs_stretches *stretches)
{
    for (size_t i = 0; i < from->field_count; i++) {
        const cairn_field *field = from->by_offset[i], *wanted = cairn_type_field(to, field->name);
        const ffs_member *member = ffs_member_of(from, field);
        size_t size = member->cell->size;

        if (!wanted)
            continue;
        if (field->kind != CAIRN_RECORD || wanted->kind != CAIRN_RECORD) {
            CM_TRY(add_stretch(stretches, base + field->offset, member->count * size));
            continue;
        }
        for (size_t k = 0; k < member->count; k++)
            CM_TRY(project(field->type, wanted->type, base + field->offset + k * size, stretches));
    }
    return CAIRN_OK;
}

cairn_status ffs_project(const cairn_type *from, const cairn_type *to, ffs_stretches *stretches)
{
    stretches->count = 0;
    if (from->id != to->id)
        CM_TRY(project(from, to, 0, stretches));
    if (stretches->count == 1 && stretches->at->size == from->size)
        stretches->count = 0;
    return CAIRN_OK;
}

size_t ffs_projected_size(ffs_projection projection, size_t size)
{
    size_t end = 0, packed = 0;

    for (size_t i = 0; i < projection.count; i++) {
        ffs_stretch next = projection.stretches[i];

        if (next.offset < end || next.offset > size || next.size > size - next.offset)
            return 0;
        end = next.offset + next.size;
        packed += next.size;
    }
    return projection.count ? packed : size;
}

static size_t batch_of(size_t size)
{
    return size < BATCH_BYTES ? BATCH_BYTES / CM_MAX(size, 1) : 1;
}

cairn_status ffs_pack_row(void *projection, char *to, const char *from, ffs_axis row)
{
    const ffs_projection *kept = projection;
    size_t most = batch_of(CM_MIN(row.from, (size_t)BATCH_BYTES / 16));

    for (size_t done = 0; done < row.count; done += most) {
        ffs_axis batch = {CM_MIN(most, row.count - done), row.to, row.from};
        char *next = to + done * row.to;

        for (size_t i = 0; i < kept->count; next += kept->stretches[i++].size)
            ffs_row_copy(next, from + done * row.from + kept->stretches[i].offset, batch,
                         kept->stretches[i].size);
    }
    return CAIRN_OK;
}

size_t ffs_conversion_scratch(const cairn_type *from)
{
    return CM_MAX(from->size, (size_t)BATCH_BYTES);
}

static void settle_bools(const cairn_type *type, char *records, size_t count)
{
    for (const ffs_member *const *active = type->active; *active; active++) {
        const ffs_member *member = *active;

        for (size_t i = 0; i < count; i++) {
            char *cells = records + i * type->size + member->offset;

            if (member->cell->form == FFS_RECORD)
                settle_bools(member->cell->type, cells, member->count);
            for (size_t k = 0; member->cell->form == FFS_BOOL && k < member->count; k++)
                cells[k] = (char)(cells[k] != 0);
        }
    }
}

/* Lays a batch out in the scratch memory as sound records of the sender's type. */
static void unpack(const ffs_row_conversion *conversion, const char *from, ffs_axis batch)
{
    const cairn_type *type = conversion->converter->rules.from;
    const ffs_projection *packed = &conversion->packed;

    batch.to = type->size;
    if (packed->count == 0)
        ffs_row_copy(conversion->scratch, from, batch, type->size);
    for (size_t i = 0; i < packed->count; from += packed->stretches[i++].size)
        ffs_row_copy(conversion->scratch + packed->stretches[i].offset, from, batch,
                     packed->stretches[i].size);
    if (!type->inert)
        settle_bools(type, conversion->scratch, batch.count);
}

cairn_status ffs_convert_row(void *conversion, char *to, const char *from, ffs_axis row)
{
    const ffs_row_conversion *how = conversion;
    const ffs_rules *rules = &how->converter->rules;
    size_t most = batch_of(CM_MAX(rules->from->size, rules->to->size));

    for (size_t done = 0; done < row.count; done += most) {
        ffs_axis batch = {CM_MIN(most, row.count - done), row.to, row.from};
        const char *records = from + done * row.from;

        if (how->packed.count || !rules->from->inert) {
            unpack(how, records, batch);
            records = how->scratch;
            batch.from = rules->from->size;
        }
        CM_TRY(ffs_convert_flat(how->converter, to + done * row.to, records, batch));
    }
    return CAIRN_OK;
}
