/* Converts a field dimension by dimension, where its shape or its lengths may differ. */
#include "ffs/convert/run.h"

#define misfit(...) cm_fail(CAIRN_WRONG_TYPE, __VA_ARGS__)

/* A length costs a sender nothing. This limits the arrays of one record that are made from lengths
 * alone, where the sender has no array that is as long. */
enum {
    MOST_INVENTED = 64 << 20
};

/* One field in one record. */
typedef struct grid {
    const cairn_shape *shape;
    size_t extents[FFS_MAX_RANK];
    size_t strides[FFS_MAX_RANK];
} grid;

typedef struct transfer {
    cairn_converter *c;
    const ffs_step *step;
    const ffs_cell *sender;
    const char *structure; /* the sender's */
    grid from, to;
    size_t rank;  /* without a text's */
    size_t dense; /* from this dimension on, the cells of each side are one row */
    bool hollow;  /* the sender's field has no elements */
} transfer;

/* False if a length is negative. */
static bool measure(grid *g, const ffs_member *member, const char *structure, ffs_machine machine)
{
    size_t stride = member->shape.pointer ? machine.word : member->element->size;
    bool valid = true;

    g->shape = &member->shape;
    for (size_t i = g->shape->rank; i-- > 0;) {
        g->extents[i] = ffs_extent_of(&g->shape->dimensions[i], structure, machine.swapped);
        g->strides[i] = stride;
        stride = g->shape->dimensions[i].indirect ? machine.word : ffs_times(stride, g->extents[i]);
        valid &= g->extents[i] != SIZE_MAX;
    }
    return valid;
}

static bool is_indirect(const grid *g, size_t d)
{
    return d < g->shape->rank && g->shape->dimensions[d].indirect;
}

static size_t bytes_of(const grid *g, size_t d)
{
    return ffs_times(g->extents[d], g->strides[d]);
}

static cairn_status refuse_length(const ffs_member *array)
{
    return cm_fail(CAIRN_INVALID,
                   "is impossible: array '%s' has a length that is negative or too large",
                   array->element->name);
}

cairn_status ffs_derive_length(const cairn_converter *c, const ffs_step *step, const char *from,
                               char *to)
{
    const cairn_shape *shape = &step->from->shape;
    cairn_kind kind = step->to->element->kind;
    size_t length;

    if (step->dimension < shape->rank) {
        length = ffs_extent_of(&shape->dimensions[step->dimension], from,
                               c->rules.from->machine.swapped);
    } else {
        const char *text = ffs_follow(c, from + step->from->offset);

        length = text ? strlen(text) : 0;
    }
    if (length == SIZE_MAX)
        return refuse_length(step->from);
    if (!ffs_store_number(kind, ffs_integer(CAIRN_UINT64, length), to + step->to->offset))
        return misfit("would be %zu, the length of '%s', which does not fit in %s", length,
                      step->from->element->name, cairn_kind_name(kind));
    return CAIRN_OK;
}

/* The most cells that any run of one of the sender's fields really has. */
static size_t cells_sent(const transfer *t, const ffs_member *member)
{
    size_t most = 0, cells = 1;
    grid g;

    if (!measure(&g, member, t->structure, t->c->rules.from->machine))
        return 0;
    for (size_t d = 0; d < g.shape->rank; d++) {
        cells = ffs_times(cells, g.extents[d]);
        if (d + 1 == g.shape->rank || is_indirect(&g, d + 1))
            most = CM_MAX(most, cells);
    }
    return most;
}

static bool is_backed(const transfer *t, size_t cells)
{
    if (t->step->from && cells <= cells_sent(t, t->step->from))
        return true;
    for (size_t i = 0; t->sender && i < t->sender->type->field_count; i++) {
        if (cells <= cells_sent(t, &t->sender->type->members[i]))
            return true;
    }
    return false;
}

static cairn_status charge(const transfer *t, size_t first)
{
    size_t cells = 1, bytes = bytes_of(&t->to, first);

    for (size_t d = 0; d < t->to.shape->rank && (d <= first || !is_indirect(&t->to, d)); d++) {
        if (t->to.shape->dimensions[d].length)
            cells = ffs_times(cells, t->to.extents[d]);
    }
    if (is_backed(t, cells))
        return CAIRN_OK;
    if (bytes > MOST_INVENTED - t->c->invented)
        return cm_fail(CAIRN_LIMIT,
                       "would have %zu elements that were not sent, and the limit is %d MiB of "
                       "those in a record",
                       cells, MOST_INVENTED >> 20);
    t->c->invented += bytes;
    return CAIRN_OK;
}

/* Moves `*from` to the cells of dimension `d`, or makes it NULL if there are none. */
static cairn_status open_source(const transfer *t, size_t d, const char **from)
{
    if (!*from || !is_indirect(&t->from, d))
        return CAIRN_OK;

    size_t bytes = bytes_of(&t->from, d);

    if (bytes > FFS_MAX_SIZE)
        return refuse_length(t->step->from);
    *from = bytes ? ffs_follow(t->c, *from) : NULL;
    if (bytes && !*from)
        return cm_fail(CAIRN_INVALID, "is NULL, but its length is %zu", t->from.extents[d]);
    return CAIRN_OK;
}

/* The same for `*to`, whose cells it makes. */
static cairn_status open_target(const transfer *t, size_t d, size_t skew, char **to)
{
    char *cells = NULL;

    if (!is_indirect(&t->to, d))
        return CAIRN_OK;
    if (bytes_of(&t->to, d) && t->hollow)
        CM_TRY(charge(t, d));
    if (bytes_of(&t->to, d))
        CM_TRY(ffs_convert_take(t->c, bytes_of(&t->to, d), skew, &cells));
    ffs_put_pointer(*to, cells);
    *to = cells;
    return CAIRN_OK;
}

static cairn_status put_string(const transfer *t, const char *text, size_t size, char *to)
{
    char *copy = NULL;

    if (text) {
        CM_TRY(ffs_convert_take(t->c, size + 1, 0, &copy));
        *(char *)mempcpy(copy, text, size) = '\0';
    }
    ffs_put_pointer(to, copy);
    return CAIRN_OK;
}

static cairn_status convert_text(const transfer *t, const char *from, char *to)
{
    size_t d = t->rank, size;
    bool given = from != NULL;

    CM_TRY(open_source(t, d, &from));
    if (d < t->from.shape->rank) {
        size = from ? strnlen(from, t->from.extents[d]) : 0;
    } else {
        from = from ? ffs_follow(t->c, from) : NULL;
        size = from ? strlen(from) : 0;
    }
    if (d == t->to.shape->rank)
        return put_string(t, given && !from ? "" : from, size, to);

    size_t room = t->to.extents[d];
    const cairn_field *length = t->to.shape->dimensions[d].length;

    if (length) {
        if (room != size && !(from && room == size + 1))
            return misfit("has %zu characters, but its length '%s' is %zu", size, length->name,
                          room);
        ffs_put_pointer(to, room ? from : NULL);
        return CAIRN_OK;
    }
    if (size >= room)
        return misfit("is \"%.*s%s\", whose %zu characters and NUL do not fit in %zu",
                      (int)CM_MIN(size, 40), from, size > 40 ? "..." : "", size, room);
    CM_TRY(open_target(t, d, 0, &to));
    if (to)
        memcpy(memset(to, 0, room), size ? from : "", size);
    return CAIRN_OK;
}

static cairn_status refuse_extent(const transfer *t, size_t d)
{
    const cairn_field *length = t->to.shape->dimensions[d].length;

    if (length)
        return misfit("has %zu elements, but its length '%s' is %zu", t->from.extents[d],
                      length->name, t->to.extents[d]);
    return misfit("has %zu elements, which do not fit in %zu", t->from.extents[d],
                  t->to.extents[d]);
}

/* A fixed array may be longer than its new length says, if the rest of it is zero. */
static cairn_status check_surplus(const transfer *t, size_t d, const char *from)
{
    if (!from || t->from.extents[d] <= t->to.extents[d])
        return CAIRN_OK;
    for (size_t i = t->to.extents[d] * t->from.strides[d]; i < bytes_of(&t->from, d); i++) {
        if (from[i])
            return refuse_extent(t, d);
    }
    return CAIRN_OK;
}

static cairn_status convert_row(const transfer *t, size_t d, const char *from, char *to)
{
    size_t rows = !t->step->from ? t->to.extents[d]
                  : from         ? CM_MIN(t->from.extents[d], t->to.extents[d])
                                 : 0;
    size_t bytes = rows * t->to.strides[d], count = bytes / t->to.strides[t->rank - 1];
    cairn_status status = count ? ffs_convert_cells(t->c, t->step, from, to, count) : CAIRN_OK;

    if (status != CAIRN_OK)
        ffs_blame_element(t->c, t->to.extents + d, t->rank - d);
    memset(to + bytes, 0, bytes_of(&t->to, d) - bytes);
    return status;
}

static bool is_shared(const transfer *t, size_t d, const char *from)
{
    return from && d >= t->dense && is_indirect(&t->to, d) && !t->to.shape->pointer &&
           t->from.extents[d] == t->to.extents[d] && ffs_can_share(t->step->rule, from);
}

/* `from` is NULL where the sender has nothing. */
static cairn_status convert_dimension(const transfer *t, size_t d, const char *from, char *to)
{
    if (d == t->rank)
        return convert_text(t, from, to);
    CM_TRY(open_source(t, d, &from));
    CM_TRY(check_surplus(t, d, from));
    if (is_shared(t, d, from)) {
        ffs_put_pointer(to, from);
        return CAIRN_OK;
    }

    bool values = from && d >= t->dense && !t->to.shape->pointer;

    CM_TRY(open_target(t, d, values ? ffs_skew(t->step->rule, from) : 0, &to));
    if (!to)
        return CAIRN_OK;
    if (d >= t->dense)
        return convert_row(t, d, from, to);
    for (size_t i = 0; i < t->to.extents[d]; i++) {
        const char *row = from && i < t->from.extents[d] ? from + i * t->from.strides[d] : NULL;
        cairn_status status = convert_dimension(t, d + 1, row, to + i * t->to.strides[d]);

        if (status != CAIRN_OK) {
            ffs_blame(t->c, "[%zu]", i);
            return status;
        }
    }
    return CAIRN_OK;
}

static cairn_status compare_extents(transfer *t)
{
    t->hollow = !t->step->from;
    t->dense = t->step->text ? t->rank : 0;
    for (size_t d = 0; d < t->from.shape->rank; d++)
        t->hollow |= t->from.extents[d] == 0;
    for (size_t d = 0; d < t->rank; d++) {
        size_t sent = t->from.extents[d], wanted = t->to.extents[d];
        bool fits = t->to.shape->dimensions[d].count     ? sent <= wanted
                    : t->from.shape->dimensions[d].count ? sent >= wanted
                                                         : sent == wanted;

        if (!fits)
            return refuse_extent(t, d);
        if (sent != wanted || is_indirect(&t->from, d) || is_indirect(&t->to, d))
            t->dense = CM_MAX(t->dense, d);
    }
    return CAIRN_OK;
}

cairn_status ffs_convert_array(cairn_converter *c, const ffs_step *step, const ffs_cell *sender,
                               const char *from, char *to)
{
    const ffs_member *member = step->to;
    char *field = to + member->offset, *first = field;
    transfer t = {c, step, sender, .structure = from};

    /* In a graph, the copies of one structure share their arrays, so each is converted once. */
    if (c->is_graph && from && member->cell->form == FFS_ARRAY)
        CM_TRY(ffs_first_copy(c, step, from, &first));
    if (first != field) {
        memcpy(field, first, member->count * member->cell->size);
        return CAIRN_OK;
    }
    if (step->from && !measure(&t.from, step->from, from, c->rules.from->machine))
        return refuse_length(step->from);
    if (!measure(&t.to, member, to, c->rules.to->machine))
        return misfit("would have a negative length");
    if (!step->from)
        t.from = t.to;
    t.rank = member->shape.rank - (step->text && member->element->kind == CAIRN_CHAR);
    CM_TRY(compare_extents(&t));
    return convert_dimension(&t, 0, step->from ? from + step->from->offset : NULL, field);
}
