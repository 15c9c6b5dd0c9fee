#include "ffs/hash.h"
#include "test/ffs/model.h"

#include <math.h>

#define model_of(l, v) ((l)->model->fields[(v)->sort - SORT_STRUCTURE])
#define placed_of(l, v) ((l)->fields[(v)->sort - SORT_STRUCTURE])

enum {
    SORTS = SORT_STRUCTURE + MOST_STRUCTURES,
    MOST_DESCRIPTION = 1 << 13,
};

/* Descriptions */

typedef struct text {
    uint8_t bytes[MOST_DESCRIPTION];
    size_t size;
} text;

static void say_bytes(text *t, const void *data, size_t size)
{
    assert_true(t->size + size <= sizeof t->bytes);
    memcpy(t->bytes + t->size, data, size);
    t->size += size;
}

static void say(text *t, uint64_t number)
{
    do {
        say_bytes(t, &(uint8_t){(uint8_t)(number % 128 + (number > 127 ? 128 : 0))}, 1);
        number /= 128;
    } while (number);
}

static void say_name(text *t, const char *name)
{
    say_bytes(t, name, strlen(name) + 1);
}

static void say_heading(text *t, const layout *l, unsigned form, const char *name)
{
    say(t, form);
    say(t, l->machine.big_endian ? 2 : 1);
    say(t, l->machine.word);
    say_name(t, name);
}

/* The sorts that a structure leads to through one field or more, as bits. */
static unsigned reach(const layout *l, int sort, bool through_pointers_only)
{
    unsigned found = 0, pointed = 0;

    for (int round = 0; round < MOST_STRUCTURES; round++) {
        for (size_t s = 0; s < l->model->count; s++) {
            for (size_t f = 0;
                 (found | 1U << sort) >> (SORT_STRUCTURE + s) & 1 && f < l->model->field_counts[s];
                 f++) {
                unsigned bit = l->fields[s][f].absent ? 0 : 1U << l->model->fields[s][f].sort;

                found |= bit;
                pointed |= l->model->fields[s][f].pointer ? bit : 0;
            }
        }
    }
    return through_pointers_only ? pointed : found;
}

static bool related(const layout *l, int a, int b)
{
    return b >= SORT_STRUCTURE && (reach(l, a, false) >> b & 1) && (reach(l, b, false) >> a & 1);
}

static const text *describe(const layout *l, int sort);

static uint64_t id_of(const layout *l, int sort)
{
    const text *t = describe(l, sort);

    return ffs_hash(t->bytes, t->size);
}

/* Sorts `sorts` by their keys. */
static void arrange(int *sorts, size_t count, const uint64_t keys[SORTS])
{
    for (size_t i = 1; i < count; i++) {
        for (size_t j = i; j > 0 && keys[sorts[j]] < keys[sorts[j - 1]]; j--) {
            int moved = sorts[j];

            sorts[j] = sorts[j - 1];
            sorts[j - 1] = moved;
        }
    }
}

static void say_field(text *t, const layout *l, int owner, size_t f, const int *nested)
{
    const model_field *field = &l->model->fields[owner - SORT_STRUCTURE][f];
    const placed_field *placed = &l->fields[owner - SORT_STRUCTURE][f];
    cairn_kind kind = field->sort >= SORT_STRUCTURE ? CAIRN_RECORD : l->kinds[field->sort];
    unsigned shape = field->pointer || field->rank > 1 ? 3
                     : field->rank == 0                ? 0
                     : field->extents[0] > 0           ? 1
                                                       : 2;
    size_t index = 0;

    say_name(t, field->name);
    say(t, placed->offset);
    say(t, related(l, owner, field->sort) ? 64 : kind);
    if (related(l, owner, field->sort)) {
        say_name(t, structure_name((size_t)field->sort - SORT_STRUCTURE));
    } else if (kind == CAIRN_RECORD || kind == CAIRN_ENUM) {
        while (index < SORTS && nested[index] != field->sort)
            index++;
        say(t, index);
    } else if (kind == CAIRN_LONG_DOUBLE) {
        say(t, l->machine.long_double_size);
        say(t, l->machine.long_double_digits);
    }
    say(t, shape + 4 * placed->has_fallback);
    if (shape == 1)
        say(t, (uint64_t)field->extents[0]);
    else if (shape)
        say_name(t, shape == 3 ? shape_text(field, placed) : field->extents[0] == -1 ? "f0" : "f1");
    if (placed->has_fallback)
        say_name(t, "7");
}

static void say_structure(text *t, const layout *l, int sort)
{
    size_t s = (size_t)sort - SORT_STRUCTURE, count = 0, fields = 0;
    uint64_t ids[SORTS] = {0};
    int nested[SORTS] = {0};

    for (size_t f = 0; f < l->model->field_counts[s]; f++) {
        int inner = l->model->fields[s][f].sort;

        fields += !l->fields[s][f].absent;
        if (l->fields[s][f].absent || ids[inner] || related(l, sort, inner))
            continue;
        if (inner >= SORT_STRUCTURE || inner == SORT_COLOUR)
            ids[nested[count++] = inner] = id_of(l, inner);
    }
    arrange(nested, count, ids);
    say_heading(t, l, 1, structure_name(s));
    say(t, l->sizes[s]);
    say(t, count);
    for (size_t i = 0; i < count; i++) {
        const text *inner = describe(l, nested[i]);

        say(t, inner->size);
        say_bytes(t, inner->bytes, inner->size);
    }
    say(t, fields);
    for (size_t i = 0; i < l->model->field_counts[s]; i++) {
        if (!l->fields[s][l->order[s][i]].absent)
            say_field(t, l, sort, l->order[s][i], nested);
    }
}

static const text *describe(const layout *l, int sort)
{
    /* The structure whose name comes next in the alphabet, or else first. */
    static const int next_by_name[MOST_STRUCTURES] = {2, 3, 1, 0};
    text *t = make_memory(sizeof *t);
    int member = sort;

    if (sort == SORT_COLOUR) {
        say_heading(t, l, 2, "colour");
        say(t, l->colour_kind);
        say(t, 3);
        for (size_t i = 0; i < 3; i++) {
            say_name(t, l->colours[i].name);
            say(t, (uint64_t)l->colours[i].value);
        }
        return t;
    }
    do {
        if (member == sort || related(l, sort, member))
            say_structure(t, l, member);
        member = SORT_STRUCTURE + next_by_name[member - SORT_STRUCTURE];
    } while (member != sort);
    return t;
}

ffs_span description_of(const layout *l)
{
    const text *t = describe(l, SORT_STRUCTURE);

    return (ffs_span){t->bytes, t->size};
}

/* Numbers */

static void put_bits(const layout *l, char *at, size_t size, uint64_t bits)
{
    for (size_t i = 0; i < size; i++, bits >>= 8)
        at[l->machine.big_endian ? size - 1 - i : i] = (char)bits;
}

static void put_real(const layout *l, char *at, size_t size, double number)
{
    union {
        double wide;
        float narrow;
        uint64_t bits64;
        uint32_t bits32;
    } as = {.wide = number};

    if (size == 4)
        as.narrow = (float)number;
    put_bits(l, at, size, size == 4 ? as.bits32 : as.bits64);
}

static void put_long_double(const layout *l, char *at, double number)
{
    int exponent;
    uint64_t significand = (uint64_t)ldexp(fabs(frexp(number, &exponent)), 64);
    uint64_t top = number == 0 ? 0 : (uint64_t)(exponent + 16382) | (number < 0 ? 0x8000 : 0);

    if (l->machine.long_double_digits == 64) {
        put_bits(l, at, 8, significand);
        put_bits(l, at + 8, 2, top);
    } else if (l->machine.long_double_digits == 113) {
        put_bits(l, at + (l->machine.big_endian ? 0 : 8), 8, top << 48 | significand << 1 >> 16);
        put_bits(l, at + (l->machine.big_endian ? 8 : 0), 8, significand << 49);
    } else {
        put_real(l, at, 8, number);
    }
}

/* Into zeroed memory. */
static void put_number(const layout *l, char *at, int sort, double number)
{
    cairn_kind kind = l->kinds[sort];
    size_t size = element_size(l, sort);

    if (kind == CAIRN_LONG_DOUBLE)
        put_long_double(l, at, number);
    else if (kind >= CAIRN_FLOAT32 && kind <= CAIRN_COMPLEX128)
        put_real(l, at, kind >= CAIRN_COMPLEX64 ? size / 2 : size, number);
    else
        put_bits(l, at, size,
                 (uint64_t)(sort == SORT_COLOUR ? l->colours[(int)number].value : (int64_t)number));
}

/* Records */

typedef struct pass pass;

/* Writing and checking go the same way through a record. */
struct pass {
    const layout *layout, *sent;
    char *(*array)(pass *p, char *at, size_t count, size_t size);
    void (*cell)(pass *p, char *at, const value *owner, size_t f, size_t index);
    char *base, *end; /* of an encoding; NULL for a record in memory */
    bool linking;     /* every value has its address, and pointers can be written */
};

static void go_through(pass *p, char *at, const value *owner, size_t f, size_t d, size_t *index)
{
    const model_field *field = &model_of(p->layout, owner)[f];
    const placed_field *placed = &placed_of(p->layout, owner)[f];
    size_t first = d, count = 1, size = p->layout->machine.word;

    for (; d < field->rank && (d == first || !placed->indirect[d]); d++)
        count *= extent_of(owner, field->extents[d]);
    if (d == field->rank && !field->pointer)
        size = element_size(p->layout, field->sort);
    if (placed->indirect[first])
        at = p->array(p, at, count, size);
    for (size_t i = 0; i < count; i++) {
        if (d < field->rank)
            go_through(p, at + i * size, owner, f, d, index);
        else
            p->cell(p, at + i * size, owner, f, (*index)++);
    }
}

static void go_through_fields(pass *p, char *at, const value *v)
{
    size_t s = (size_t)v->sort - SORT_STRUCTURE;

    for (size_t i = 0; i < p->layout->model->field_counts[s]; i++) {
        size_t f = p->layout->order[s][i], index = 0;

        if (!p->layout->fields[s][f].absent)
            go_through(p, at + p->layout->fields[s][f].offset, v, f, 0, &index);
    }
}

static char *new_piece(pass *p, size_t bytes, bool wide)
{
    if (!p->base)
        return make_memory(bytes);

    char *piece = p->end + (wide ? (p->end - p->base) % 16 : 0);

    p->end = piece + (bytes + 7) / 8 * 8;
    return piece;
}

static char *pointer_in(const char *at)
{
    char *pointer;

    return memcpy(&pointer, at, sizeof pointer), pointer;
}

static char *write_array(pass *p, char *at, size_t count, size_t size)
{
    if (p->linking && !p->base)
        return pointer_in(at);

    char *cells = count ? new_piece(p, count * size, size % 16 == 0) : NULL;

    if (!p->base)
        memcpy(at, &cells, sizeof cells);
    return cells;
}

static void write_value(pass *p, char *at, value *v)
{
    if (!v)
        return;

    size_t bytes = v->text ? strlen(v->text) + 1 : 0;

    v->address = at;
    if (v->sort >= SORT_STRUCTURE) {
        go_through_fields(p, at, v);
    } else if (v->sort != SORT_TEXT) {
        put_number(p->layout, at, v->sort, v->number);
    } else if (!p->base) {
        memcpy(at, &v->text, sizeof v->text);
    } else if (v->text) {
        put_bits(p->layout, at, p->layout->machine.word, bytes);
        memcpy(new_piece(p, bytes, false), v->text, bytes);
    }
}

static void write_cell(pass *p, char *at, const value *owner, size_t f, size_t index)
{
    value *v = owner->cells[f][index];

    if (!model_of(p->layout, owner)[f].pointer)
        write_value(p, at, v);
    else if (v && p->linking)
        put_bits(p->layout, at, p->layout->machine.word,
                 (uintptr_t)v->address - (uintptr_t)p->base + (p->base != NULL));
}

/* The sorts that pointers lead to, in the order of their pools; sorts of one kind share a pool. */
static size_t list_pools(const layout *l, int *sorts, uint64_t *keys)
{
    size_t count = 0;

    for (int sort = 0; sort < SORTS; sort++) {
        bool record = sort >= SORT_STRUCTURE;

        keys[sort] = 0;
        if (reach(l, SORT_STRUCTURE, true) >> sort & 1)
            keys[sorts[count++] = sort] = (uint64_t)(record ? CAIRN_RECORD : l->kinds[sort]) << 56 |
                                          (record ? id_of(l, sort) >> 8 : 0);
    }
    arrange(sorts, count, keys);
    return count;
}

static void forget_addresses(value *root)
{
    for (value *v = root; v; v = v->next)
        v->address = NULL;
}

/* What lies in a field or a node that the sender lacks becomes a node, for pointers to it. */
static void orphan_absent(const layout *l, value *root)
{
    unsigned pointed = reach(l, SORT_STRUCTURE, true);

    for (value *v = root; v; v = v->next) {
        bool lacking = v->is_node && !(pointed >> v->sort & 1);

        for (size_t f = 0; f < MOST_FIELDS && v->cells[f]; f++) {
            if (model_of(l, v)[f].pointer || !(lacking || placed_of(l, v)[f].absent))
                continue;
            for (value **cell = v->cells[f]; *cell; cell++)
                (*cell)->is_node = true;
        }
    }
}

static void place_pools(pass *p, value *root, value **nodes)
{
    const layout *l = p->layout;
    uint64_t keys[SORTS];
    int sorts[SORTS];
    size_t count = list_pools(l, sorts, keys), pools = 0;

    for (size_t i = 0; i < count; i++)
        pools += i == 0 || keys[sorts[i]] != keys[sorts[i - 1]];

    char *table = new_piece(p, pools * l->machine.word, false);

    for (size_t i = 0; i < count; i++) {
        size_t size = element_size(l, sorts[i]), members = 0;

        if (i > 0 && keys[sorts[i]] == keys[sorts[i - 1]])
            continue;
        for (value *v = root; v; v = v->next) {
            if (v->is_node && keys[v->sort] == keys[sorts[i]])
                nodes[members++] = v;
        }

        char *pool = members ? new_piece(p, members * size, size % 16 == 0) : NULL;

        for (size_t n = 0; n < members; n++)
            nodes[n]->address = pool + n * size;
        put_bits(l, table, l->machine.word, members);
        table += l->machine.word;
        nodes += members;
    }
}

/* Returns the record. */
static char *write_all(pass *p, value *root)
{
    size_t count = 1;

    for (value *v = root; v; v = v->next)
        count++;

    value **nodes = make_memory(count * sizeof *nodes);
    char *record = new_piece(p, p->layout->sizes[0], false);

    forget_addresses(root);
    orphan_absent(p->layout, root);
    place_pools(p, root, nodes);

    char *owned = p->end;

    for (int round = 0; round < 2; round++, p->linking = true) {
        p->end = owned;
        write_value(p, record, root);
        for (value **node = nodes; *node; node++)
            write_value(p, (*node)->address, *node);
    }
    return record;
}

const void *record_of(const layout *l, value *root)
{
    pass p = {l, .array = write_array, .cell = write_cell};

    return write_all(&p, root);
}

static bool is_flat(const layout *l, size_t s)
{
    for (size_t f = 0; f < l->model->field_counts[s]; f++) {
        const model_field *field = &l->model->fields[s][f];

        if (!l->fields[s][f].absent &&
            (field->pointer || strchr(shape_text(field, &l->fields[s][f]), 'f') ||
             field->sort == SORT_TEXT ||
             (field->sort >= SORT_STRUCTURE && !is_flat(l, (size_t)field->sort - SORT_STRUCTURE))))
            return false;
    }
    return true;
}

ffs_span encoding_of(const layout *l, value *root)
{
    size_t room = 256;

    for (value *v = root; v; v = v->next)
        room += element_size(l, v->sort) + (v->sort >= SORT_STRUCTURE ? 3072 : 64);

    char *base = make_memory(room);
    pass p = {l, NULL, write_array, write_cell, base, .end = base};

    write_all(&p, root);

    size_t size = is_flat(l, 0) ? l->sizes[0] : (size_t)(p.end - base);

    return (ffs_span){make_copy(base, size), size};
}

/* Checking */

static char *read_array(pass *p UNUSED, char *at, size_t count, size_t size UNUSED)
{
    assert_int_equal(pointer_in(at) != NULL, count > 0);
    return pointer_in(at);
}

static void check_number(const layout *l, const char *at, int sort, double number)
{
    char wanted[32] = {0};

    put_number(l, wanted, sort, number);
    assert_memory_equal(at, wanted, element_size(l, sort));
}

/* However a value is reached, it must be at one address. */
static void check_value(pass *p, char *at, value *v)
{
    if (!v || v->address) {
        assert_ptr_equal(at, v ? v->address : NULL);
        return;
    }
    assert_non_null(at);
    v->address = at;
    if (v->sort >= SORT_STRUCTURE)
        go_through_fields(p, at, v);
    else if (v->sort != SORT_TEXT)
        check_number(p->layout, at, v->sort, v->number);
    else if (v->text)
        assert_string_equal(pointer_in(at), v->text);
    else
        assert_null(pointer_in(at));
}

static void check_cell(pass *p, char *at, const value *owner, size_t f, size_t index)
{
    const model_field *field = &model_of(p->layout, owner)[f];

    if (!placed_of(p->sent, owner)[f].absent)
        check_value(p, field->pointer ? pointer_in(at) : at, owner->cells[f][index]);
    else if (field->pointer)
        assert_null(pointer_in(at));
    else
        check_number(p->layout, at, field->sort,
                     placed_of(p->layout, owner)[f].has_fallback ? FALLBACK : 0);
}

void assert_record_is(const layout *l, const layout *sent, const void *record, value *root)
{
    pass p = {l, sent, read_array, .cell = check_cell};

    forget_addresses(root);
    check_value(&p, (char *)record, root);
}
