/* Most fields of most records are copied or widened. Those become moves of a constant size, and
 * neighbours that stay neighbours are moved together. */
#include "ffs/convert/rule.h"

enum {
    MOST_BYTES = 256, /* in a field that is moved; memcpy is better for more */
    MOST_WIDENED = 4,
};

typedef struct mover {
    CM_ARRAY(ffs_move) sorted[FFS_MOVE_SORTS];
    ffs_move run; /* bytes that are to be copied, and that the next field may add to */
    size_t run_size;
} mover;

/* The last move of a run may overlap the one before it. */
static cairn_status end_run(mover *m)
{
    size_t size = m->run_size, width = size >= 16 ? 16 : size >= 8 ? 8 : size >= 4 ? 4 : 1;
    ffs_move_sort sort = width == 16  ? FFS_MOVE_16
                         : width == 8 ? FFS_MOVE_8
                         : width == 4 ? FFS_MOVE_4
                                      : FFS_MOVE_1;

    for (size_t done = 0; done < size; done += width) {
        size_t at = CM_MIN(done, size - width);

        CM_TRY(CM_PUSH(&m->sorted[sort], (ffs_move){m->run.from + at, m->run.to + at}));
    }
    m->run_size = 0;
    return CAIRN_OK;
}

static cairn_status copy(mover *m, const ffs_step *step)
{
    ffs_move move = {step->from->offset, step->to->offset};

    if (m->run_size == 0 || move.from != m->run.from + m->run_size ||
        move.to != m->run.to + m->run_size) {
        CM_TRY(end_run(m));
        m->run = move;
    }
    m->run_size += step->to->count * step->to->cell->size;
    return CAIRN_OK;
}

static cairn_status widen(mover *m, const ffs_step *step, ffs_move_sort sort)
{
    for (size_t i = 0; i < step->to->count; i++)
        CM_TRY(CM_PUSH(&m->sorted[sort],
                       (ffs_move){step->from->offset + 4 * i, step->to->offset + 8 * i}));
    return CAIRN_OK;
}

static bool same_dimensions(const cairn_shape *a, const cairn_shape *b)
{
    for (size_t i = 0; i < a->rank; i++) {
        const cairn_dimension *x = &a->dimensions[i], *y = &b->dimensions[i];

        if (x->count != y->count || x->indirect != y->indirect ||
            (x->length && strcmp(x->length->name, y->length->name) != 0))
            return false;
    }
    return true;
}

/* Records and long doubles that lie in the structure are not, since they may have padding. */
static bool is_copied(const ffs_rules *rules, const ffs_step *step)
{
    const ffs_cell *cell = step->to->cell;

    if (!step->rule->same || step->to->count * cell->size > MOST_BYTES)
        return false;
    if (step->action == FFS_STEP_ARRAY)
        return cell->form == FFS_ARRAY && !rules->from->foreign &&
               same_dimensions(&step->from->shape, &step->to->shape);
    return !step->rule->tracked && cell->form != FFS_RECORD && cell->kind != CAIRN_LONG_DOUBLE;
}

static bool is_widened(const ffs_rules *rules, const ffs_step *step, cairn_kind from, cairn_kind to)
{
    return step->action == FFS_STEP_CELLS && step->rule->from->kind == from &&
           step->rule->to->kind == to && step->to->count <= MOST_WIDENED && !step->rule->tracked &&
           !rules->from->machine.swapped;
}

static cairn_status sort_steps(mover *m, const ffs_rules *rules, ffs_step *steps, size_t *count)
{
    size_t kept = 0;

    for (const ffs_step *step = steps; step < steps + *count; step++) {
        bool plain = step->from && step->rule && !step->to->shape.pointer;

        if (plain && is_copied(rules, step))
            CM_TRY(copy(m, step));
        else if (plain && is_widened(rules, step, CAIRN_INT32, CAIRN_INT64))
            CM_TRY(widen(m, step, FFS_MOVE_INT32_TO_64));
        else if (plain && is_widened(rules, step, CAIRN_FLOAT32, CAIRN_FLOAT64))
            CM_TRY(widen(m, step, FFS_MOVE_FLOAT_TO_DOUBLE));
        else
            steps[kept++] = *step;
    }
    *count = kept;
    return end_run(m);
}

static cairn_status keep_moves(const mover *m, ffs_rules *rules, ffs_moves *moves)
{
    size_t count = 0;

    for (size_t sort = 0; sort < FFS_MOVE_SORTS; sort++)
        count += m->sorted[sort].count;

    ffs_move *next = ffs_rules_take(rules, count, sizeof *next);

    if (!next)
        return CAIRN_NO_MEMORY;
    moves->first = next;
    for (size_t sort = 0; sort < FFS_MOVE_SORTS; sort++) {
        for (size_t i = 0; i < m->sorted[sort].count; i++)
            *next++ = m->sorted[sort].at[i];
        moves->ends[sort] = next;
    }
    return CAIRN_OK;
}

cairn_status ffs_extract_moves(ffs_rules *rules, ffs_rule *rule, ffs_step *steps, size_t *count)
{
    mover m = {0};
    cairn_status status = sort_steps(&m, rules, steps, count);

    if (status == CAIRN_OK)
        status = keep_moves(&m, rules, &rule->moves);
    for (size_t sort = 0; sort < FFS_MOVE_SORTS; sort++)
        free(m.sorted[sort].at);
    return status;
}
