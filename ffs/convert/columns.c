/* Converts many flat records a field at a time, so that what to do is decided once for them all. */
#include "ffs/convert/run.h"

enum {
    COLUMN_BYTES = 4 << 10
};

static void move_columns(const ffs_moves *moves, char *to, const char *from, ffs_axis row)
{
    static const size_t sizes[FFS_MOVE_SORTS] = {
        [FFS_MOVE_16] = 16, [FFS_MOVE_8] = 8, [FFS_MOVE_4] = 4, [FFS_MOVE_1] = 1};
    const ffs_move *move = moves->first;
    int32_t integer;
    float real;

    for (size_t sort = 0; sort < FFS_MOVE_SORTS; sort++) {
        for (; move != moves->ends[sort]; move++) {
            char *target = to + move->to;
            const char *source = from + move->from;

            ffs_row_copy(target, source, row, sizes[sort]);
            for (size_t i = 0; sort == FFS_MOVE_INT32_TO_64 && i < row.count; i++) {
                memcpy(&integer, source + i * row.from, 4);
                memcpy(target + i * row.to, &(int64_t){integer}, 8);
            }
            for (size_t i = 0; sort == FFS_MOVE_FLOAT_TO_DOUBLE && i < row.count; i++) {
                memcpy(&real, source + i * row.from, 4);
                memcpy(target + i * row.to, &(double){real}, 8);
            }
        }
    }
}

/* The values are gathered side by side, for the loops that convert arrays. */
static bool convert_values(cairn_converter *c, const ffs_step *step, char *to, const char *from,
                           ffs_axis row)
{
    _Alignas(FFS_CACHE_LINE) char sent[COLUMN_BYTES], made[COLUMN_BYTES];
    size_t cells = step->to->count;
    size_t sent_size = cells * step->rule->from->size, made_size = cells * step->rule->to->size;
    size_t most = COLUMN_BYTES / CM_MAX(sent_size, made_size);

    for (size_t done = 0; most > 0 && done < row.count; done += most) {
        size_t count = CM_MIN(most, row.count - done);

        ffs_row_copy(sent, from + done * row.from, (ffs_axis){count, sent_size, row.from},
                     sent_size);
        if (ffs_convert_values(c, step->rule, sent, made, count * cells) != CAIRN_OK)
            return false;
        ffs_row_copy(to + done * row.to, made, (ffs_axis){count, row.to, made_size}, made_size);
    }
    return most > 0;
}

static bool convert_column(cairn_converter *c, const ffs_step *step, char *to, const char *from,
                           ffs_axis row)
{
    const ffs_member *member = step->to;

    if (!step->from) {
        if (ffs_convert_cells(c, step, NULL, to, member->count) != CAIRN_OK)
            return false;
        ffs_row_copy(to + row.to, to, (ffs_axis){row.count - 1, row.to, 0},
                     member->count * member->cell->size);
        return true;
    }
    from += step->from->offset;
    if (member->cell->form != FFS_RECORD)
        return convert_values(c, step, to, from, row);
    for (size_t k = 0; k < member->count; k++) {
        if (!ffs_convert_columns(c, step->rule, to + k * step->rule->to->size,
                                 from + k * step->rule->from->size, row))
            return false;
    }
    return true;
}

bool ffs_convert_columns(cairn_converter *c, const ffs_rule *rule, char *to, const char *from,
                         ffs_axis row)
{
    move_columns(&rule->moves, to, from, row);
    for (size_t i = 0; i < rule->step_count; i++) {
        const ffs_step *step = &rule->steps[i];

        if (step->action != FFS_STEP_CELLS ||
            !convert_column(c, step, to + step->to->offset, from, row))
            return false;
    }
    return true;
}
