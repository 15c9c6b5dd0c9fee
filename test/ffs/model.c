#include "test/ffs/model.h"

#include "cm/base/array.h"

#include <float.h>

#define ONE_OF(...)                                                                                \
    ((const cairn_kind[]){__VA_ARGS__})[random_below(CM_COUNT(((cairn_kind[]){__VA_ARGS__})))]
#define SIGNED CAIRN_INT8, CAIRN_INT16, CAIRN_INT32, CAIRN_INT64
#define INTEGERS SIGNED, CAIRN_UINT8, CAIRN_UINT16, CAIRN_UINT32, CAIRN_UINT64
#define REALS CAIRN_FLOAT32, CAIRN_FLOAT64, CAIRN_LONG_DOUBLE, CAIRN_COMPLEX64, CAIRN_COMPLEX128

static bool one_in(size_t count)
{
    return random_below(count) == 0;
}

const char *structure_name(size_t index)
{
    static const char *const names[MOST_STRUCTURES] = {"oak", "ash", "yew", "elm"};

    return names[index];
}

static bool is_dynamic(const model_field *field)
{
    for (size_t d = 0; d < field->rank; d++) {
        if (field->extents[d] < 0)
            return true;
    }
    return false;
}

static void choose_field(const model *m, size_t owner, bool pointers, model_field *field)
{
    size_t inner = random_below(m->count);

    field->rank = one_in(2) ? 0 : one_in(3) ? 1 + random_below(MOST_DIMENSIONS) : 1;
    field->pointer = pointers && one_in(3);
    for (size_t d = 0; d < field->rank; d++)
        field->extents[d] = (one_in(2) ? 1 : -1) * (1 + (int)random_below(LENGTHS));
    field->sort = SORT_SMALL + (int)random_below(SORT_STRUCTURE - SORT_SMALL);

    /* Only later structures may lie within this one, or within its rows. */
    if (one_in(2) &&
        (inner > owner || field->pointer || (pointers && field->rank == 1 && is_dynamic(field))))
        field->sort = SORT_STRUCTURE + (int)inner;
}

model *random_model(void)
{
    model *m = make_memory(sizeof *m);
    bool pointers = !one_in(3);

    m->count = 1 + random_below(MOST_STRUCTURES);
    for (size_t s = 0; s < m->count; s++) {
        m->field_counts[s] = LENGTHS + 1 + random_below(MOST_FIELDS - LENGTHS);
        for (size_t f = 0; f < m->field_counts[s]; f++) {
            snprintf(m->fields[s][f].name, sizeof m->fields[s][f].name, "f%c", (int)('0' + f));
            if (f >= LENGTHS)
                choose_field(m, s, pointers, &m->fields[s][f]);
        }
    }
    return m;
}

/* Values */

typedef struct grower {
    const model *model;
    value *last;
    size_t count;
} grower;

size_t extent_of(const value *structure, int extent)
{
    return extent > 0 ? (size_t)extent : (size_t)structure->cells[-1 - extent][0]->number;
}

static size_t cell_count(const value *structure, const model_field *field)
{
    size_t count = 1;

    for (size_t d = 0; d < field->rank; d++)
        count *= extent_of(structure, field->extents[d]);
    return count;
}

static double random_number(int sort, bool roomy)
{
    switch (sort) {
    case SORT_LENGTH:
        return roomy ? (double)random_below(4) : 0;
    case SORT_SMALL:
        return (double)random_below(256) - 128;
    case SORT_LARGE:
        return (double)random_below(UINT32_MAX);
    case SORT_REAL:
        return ((double)random_below(1 << 20) - (1 << 19)) / 64;
    default:
        return (double)random_below(sort == SORT_FLAG ? 2 : sort == SORT_COLOUR ? 3 : 128);
    }
}

static value *grow(grower *g, int sort)
{
    static const char *const texts[] = {NULL,      "",         "a",
                                        "seven..", "eight...", "more than two words"};
    value *v = make_memory(sizeof *v);

    v->sort = sort;
    v->number = random_number(sort, g->count++ < 300);
    v->text = texts[random_below(CM_COUNT(texts))];
    if (g->last)
        g->last->next = v;
    g->last = v;
    for (size_t f = 0; sort >= SORT_STRUCTURE && f < g->model->field_counts[sort - SORT_STRUCTURE];
         f++) {
        const model_field *field = &g->model->fields[sort - SORT_STRUCTURE][f];
        size_t count = cell_count(v, field);

        v->cells[f] = make_memory((count + 1) * sizeof(value *));
        for (size_t i = 0; i < count && !field->pointer; i++)
            v->cells[f][i] = grow(g, field->sort);
    }
    return v;
}

/* NULL, a new node, or any value of the sort wherever it lies. */
static value *choose_target(grower *g, value *root, int sort)
{
    value *chosen = NULL;
    size_t seen = 0;

    if (one_in(5))
        return NULL;
    if (g->count < 400 && one_in(2)) {
        chosen = grow(g, sort);
        chosen->is_node = true;
        return chosen;
    }
    for (value *v = root; v && seen < 50; v = v->next) {
        if (v->sort == sort && one_in(++seen))
            chosen = v;
    }
    return chosen;
}

value *random_value(const model *m)
{
    grower g = {.model = m};
    value *root = grow(&g, SORT_STRUCTURE);

    for (value *v = root; v; v = v->next) {
        for (size_t f = 0;
             v->sort >= SORT_STRUCTURE && f < m->field_counts[v->sort - SORT_STRUCTURE]; f++) {
            const model_field *field = &m->fields[v->sort - SORT_STRUCTURE][f];

            for (size_t i = 0; field->pointer && i < cell_count(v, field); i++)
                v->cells[f][i] = choose_target(&g, root, field->sort);
        }
    }
    return root;
}

/* Layouts */

machine this_machine(void)
{
    return (machine){__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, sizeof(void *), sizeof(long double),
                     LDBL_MANT_DIG, _Alignof(long double)};
}

machine random_machine(void)
{
    static const machine machines[] = {
        {false, 8, 16, 64, 16},  /* x86-64 */
        {false, 4, 12, 64, 4},   /* i386 */
        {false, 8, 16, 113, 16}, /* AArch64 */
        {false, 4, 8, 53, 8},    /* 32-bit Arm */
        {true, 4, 16, 106, 16},  /* 32-bit PowerPC */
        {false, 8, 16, 106, 16}, /* little-endian POWER */
        {true, 8, 16, 113, 8},   /* s390x */
    };

    return machines[random_below(CM_COUNT(machines))];
}

size_t element_size(const layout *l, int sort)
{
    cairn_kind kind = sort == SORT_COLOUR ? l->colour_kind : l->kinds[CM_MIN(sort, SORT_TEXT)];

    if (sort >= SORT_STRUCTURE)
        return l->sizes[sort - SORT_STRUCTURE];
    if (kind == CAIRN_STRING)
        return l->machine.word;
    return kind == CAIRN_LONG_DOUBLE ? l->machine.long_double_size
                                     : CM_MAX(cairn_kind_size(kind), 1);
}

static size_t element_alignment(const layout *l, int sort)
{
    size_t size = element_size(l, sort);

    if (sort >= SORT_STRUCTURE)
        return l->alignments[sort - SORT_STRUCTURE];
    if (l->kinds[sort] == CAIRN_COMPLEX64 || l->kinds[sort] == CAIRN_COMPLEX128)
        size /= 2;
    return CM_MIN(size, l->machine.widest_alignment);
}

/* Splits the dimensions into runs, each of which has a length in it or before it. */
static void choose_runs(const model_field *field, placed_field *placed)
{
    size_t first = 0;

    memset(placed->indirect, 0, sizeof placed->indirect);
    while (first < field->rank && field->extents[first] > 0)
        first++;
    if (first == field->rank)
        return;
    placed->indirect[random_below(first + 1)] = true;
    for (size_t d = first + 1; d < field->rank; d++)
        placed->indirect[d] = one_in(2);
}

static void shuffle(size_t *order, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t j = random_below(i + 1);

        order[i] = order[j];
        order[j] = i;
    }
}

static void place_fields(layout *l, size_t s, const size_t *sequence, bool padded)
{
    size_t end = 0, widest = 1;

    for (size_t i = 0; i < l->model->field_counts[s]; i++) {
        const model_field *field = &l->model->fields[s][sequence[i]];
        placed_field *placed = &l->fields[s][sequence[i]];
        bool word = field->pointer || is_dynamic(field);
        size_t size = word ? l->machine.word : element_size(l, field->sort);
        size_t alignment = word ? size : element_alignment(l, field->sort);

        if (placed->absent)
            continue;
        for (size_t d = 0; d < field->rank && !placed->indirect[d]; d++)
            size *= (size_t)field->extents[d];
        end += padded && one_in(3) ? random_below(9) : 0;
        placed->offset = cm_round_up(end, alignment);
        end = placed->offset + size;
        widest = CM_MAX(widest, alignment);
    }
    l->sizes[s] = cm_round_up(end, widest);
    l->alignments[s] = widest;
}

static void lay_out(layout *l, size_t s, bool sender, const layout *like)
{
    size_t count = l->model->field_counts[s], sequence[MOST_FIELDS] = {0, 1, 2, 3, 4, 5, 6, 7};

    memcpy(l->order[s], sequence, sizeof sequence);
    if (like && !one_in(3)) {
        memcpy(l->order[s], like->order[s], sizeof l->order[s]);
        memcpy(l->fields[s], like->fields[s], sizeof l->fields[s]);
        place_fields(l, s, sequence, false);
        return;
    }
    for (size_t f = LENGTHS; f < count; f++) {
        const model_field *field = &l->model->fields[s][f];
        placed_field *placed = &l->fields[s][f];

        choose_runs(field, placed);
        placed->absent = one_in(8) && (!sender || field->pointer || field->sort < SORT_COLOUR);
        placed->has_fallback = !field->pointer && field->sort < SORT_FLAG && one_in(2);
    }

    bool plain = one_in(2);

    shuffle(l->order[s], count);
    if (!plain)
        shuffle(sequence, count);
    place_fields(l, s, sequence, !plain);
}

static void choose_kinds(layout *l)
{
    static const char *const colours[] = {"red", "green", "blue"};
    size_t shift = random_below(3);

    l->kinds[SORT_LENGTH] = ONE_OF(INTEGERS);
    l->kinds[SORT_SMALL] = ONE_OF(SIGNED, CAIRN_INT32, CAIRN_INT64, CAIRN_FLOAT32, CAIRN_COMPLEX64);
    l->kinds[SORT_LARGE] =
        ONE_OF(CAIRN_UINT32, CAIRN_UINT64, CAIRN_INT64, CAIRN_FLOAT64, CAIRN_LONG_DOUBLE);
    l->kinds[SORT_REAL] = ONE_OF(REALS);
    l->kinds[SORT_FLAG] = CAIRN_BOOL;
    l->kinds[SORT_COLOUR] = CAIRN_ENUM;
    l->kinds[SORT_LETTER] = CAIRN_CHAR;
    l->kinds[SORT_TEXT] = CAIRN_STRING;
    l->colour_kind = ONE_OF(SIGNED);
    for (size_t i = 0; i < 3; i++)
        l->colours[i] = (cairn_enumerator){colours[i], (int64_t)((i + shift) % 3 * 50) - 50};
}

layout *random_layout(const model *m, machine on, bool sender, const layout *like)
{
    layout *l = make_memory(sizeof *l);

    if (like)
        *l = *like;
    else
        choose_kinds(l);
    l->model = m;
    l->machine = on;
    for (size_t s = m->count; s-- > 0;)
        lay_out(l, s, sender, like);
    return l;
}

const char *shape_text(const model_field *field, const placed_field *placed)
{
    char *text = make_memory(32), *at = text;

    for (size_t d = 0; d < field->rank; d++) {
        int extent = field->extents[d];

        at += sprintf(at, "%s[%s%d]", d && placed->indirect[d] ? "*" : "", extent < 0 ? "f" : "",
                      extent < 0 ? -1 - extent : extent);
    }
    *at = field->pointer ? '*' : '\0';
    return text;
}

static cairn_structure table_of(const layout *l, size_t s, const cairn_type *colour)
{
    cairn_field *fields = make_memory(MOST_FIELDS * sizeof *fields);
    size_t count = 0;

    for (size_t i = 0; i < l->model->field_counts[s]; i++) {
        const model_field *field = &l->model->fields[s][l->order[s][i]];
        const placed_field *placed = &l->fields[s][l->order[s][i]];
        bool record = field->sort >= SORT_STRUCTURE;

        if (placed->absent)
            continue;
        fields[count++] = (cairn_field){
            field->name,
            record ? CAIRN_RECORD : l->kinds[field->sort],
            placed->offset,
            .type = field->sort == SORT_COLOUR ? colour : NULL,
            .shape = shape_text(field, placed),
            .type_name = record ? structure_name((size_t)field->sort - SORT_STRUCTURE) : NULL,
            .fallback = placed->has_fallback ? "7" : NULL,
        };
    }
    return (cairn_structure){structure_name(s), l->sizes[s], fields, count};
}

const cairn_type *type_of(const layout *l)
{
    const cairn_type *colour = make_enum("colour", l->colour_kind, l->colours, 3);
    cairn_structure structures[MOST_STRUCTURES];
    size_t order[MOST_STRUCTURES] = {0};

    shuffle(order, l->model->count);
    for (size_t s = 0; s < l->model->count; s++)
        structures[order[s]] = table_of(l, s, colour);
    return make_types(structures, l->model->count)[order[0]];
}
