/* Blocks, and the arrays that grow and shrink in them. */
#include "cod/run/block.h"

enum {
    MAX_KEPT_DEPTH = 8, /* within a variable, of the arrays whose blocks it reuses */
    READY_AHEAD = 4096, /* bytes, for an array that is being appended to */
};

cod_block *cod_new_block(cod_machine *m, size_t capacity, const char *from, size_t size)
{
    cod_block *block = cod_take(m, 1, cod_with_header(capacity));

    *block = (cod_block){.capacity = capacity, .ready = size};
    if (size)
        memcpy(block->data, from, size);
    return block;
}

static void make_ready(cod_block *block, size_t bytes)
{
    memset(block->data + block->ready, 0, bytes - block->ready);
    block->ready = bytes;
}

static cod_block *zeroed_block(cod_machine *m, size_t bytes)
{
    cod_block *block = cod_new_block(m, bytes, NULL, 0);

    make_ready(block, bytes);
    return block;
}

void cod_run_frame(cod_machine *m, const cod_site *site)
{
    (void)site;
    m->context.result.at = zeroed_block(m, (size_t)ARGUMENT(0).integer)->data;
}

char *cod_allocate_block(cod_machine *m, size_t count, size_t size)
{
    cod_block *block = zeroed_block(m, cod_product(count, size));

    block->from_malloc = true;
    block->earlier = m->newest_allocation;
    m->newest_allocation = block;
    return block->data;
}

cod_block *cod_take_allocation(cod_machine *m, const char *data, size_t bytes)
{
    cod_block *block = m->newest_allocation;

    for (; block && block->data != data; block = m->newest_allocation = block->earlier) {
        cod_count_memory(m, COD_BYTES_PER_ENTRY);
        cod_insist(m, cm_map_put(&m->allocations, (uintptr_t)block->data, block));
    }
    block = block ? block : cm_map_get(&m->allocations, (uintptr_t)data);
    if (!block || block->capacity != bytes || block->taken)
        return NULL;
    block->taken = true;
    block->widest = bytes;
    return block;
}

static size_t extent(cod_machine *m, const cod_type *array, const cod_lengths *l)
{
    const cod_member *length = array->length;

    if (!length)
        return array->count;

    long value = length == l->changing
                     ? l->value
                     : cod_read_number(length->type, l->record + length->offset).integer;
    bool is_signed = cod_minimum(length->type) < 0;

    if (value < 0)
        cod_fault(m, "the length '%s' cannot be %s%lu", length->name, is_signed ? "-" : "",
                  is_signed ? -(unsigned long)value : (unsigned long)value);
    return (size_t)value;
}

size_t cod_element_count(cod_machine *m, const cod_type *array, const cod_lengths *lengths)
{
    size_t count = 1;

    for (const cod_type *leaf = cod_leaf(array); array != leaf; array = array->element)
        count = cod_product(count, extent(m, array, lengths));
    return count;
}

/* The lengths of a record before and after an assignment to one of them. */
typedef struct change {
    cod_machine *m;
    cod_lengths before, after;
} change;

/* A block of at least `bytes` to follow `old`, which may be NULL. Doubling keeps appending linear.
 */
static cod_block *successor(cod_machine *m, const cod_block *old, size_t bytes, size_t kept)
{
    if (!old)
        return cod_new_block(m, bytes, NULL, 0);

    uint64_t budget = m->settings.snippet_memory;
    size_t room = (budget - CM_MIN(budget, m->arena.used)) / 4;
    size_t capacity = CM_MAX(bytes, CM_MIN(2 * CM_MIN(old->capacity, bytes), room));
    cod_block *block = cod_new_block(m, capacity, old->data, kept);

    block->from_malloc = block->taken = old->from_malloc;
    block->ahead = old->ahead;
    block->widest = old->widest;
    return block;
}

static void grow(cod_machine *m, char **data, size_t bytes, size_t size)
{
    cod_block *old = cod_block_of(*data), *block = old;

    if (size == 0 || bytes <= (old ? old->ready : 0))
        return;
    if (!old || bytes > old->capacity) {
        block = successor(m, old, bytes, old ? old->ready : 0);
        if (old)
            cod_note_move(m, old->data, old->capacity, block->data);
        *data = block->data;
    }
    cod_spend_bytes(m, bytes - block->ready);
    make_ready(block, CM_MIN(block->capacity, bytes + block->ahead) / size * size);
    block->ahead = CM_MIN(2 * block->ahead + 16, READY_AHEAD);
}

/* What is dropped is cleared only when it comes back. */
static void shrink(cod_block *block, size_t bytes)
{
    block->ready = bytes;
    block->ahead = 0;
}

static size_t row_size(cod_machine *m, const cod_type *row, const cod_lengths *l)
{
    return row->size ? row->size : cod_element_count(m, row, l) * cod_leaf(row)->size;
}

static void copy_overlap(const change *c, const cod_type *array, char *to, char *from)
{
    const cod_type *row = array->element;
    size_t count = CM_MIN(extent(c->m, array, &c->before), extent(c->m, array, &c->after));
    size_t had = row_size(c->m, row, &c->before), has = row_size(c->m, row, &c->after);

    cod_spend(c->m, 16);
    if (had == has) {
        memcpy(to, from, count * has);
        cod_note_move(c->m, from, count * has, to);
    }
    for (size_t i = 0; had != has && i < count; i++)
        copy_overlap(c, row, to + i * has, from + i * had);
}

static bool rows_change(const change *c, const cod_type *array)
{
    return cod_sized_by(array->element, c->after.changing) && !array->element->size &&
           cod_element_count(c->m, array, &c->before) &&
           row_size(c->m, array->element, &c->before) != row_size(c->m, array->element, &c->after);
}

/* Rows get a new length, and each element keeps its indexes. Pointers into them need a new block to
 * follow them to, where each still has all that it reached. */
static void lay_out_again(const change *c, const cod_type *array, char **data, size_t had,
                          size_t bytes)
{
    cod_machine *m = c->m;
    cod_block *old = cod_block_of(*data), *block = old;
    char *from = old->data;

    if (cod_follows_moves(m->unit)) {
        block = successor(m, old, CM_MAX(bytes, bytes + old->widest), 0);
        make_ready(block, bytes + old->widest);
    } else if (bytes > old->capacity) {
        block = successor(m, old, bytes, 0);
    } else {
        cod_insist(m, CM_RESERVE(&m->scratch, had));
        from = memcpy(m->scratch.at, from, had);
    }
    block->ready = 0;
    make_ready(block, bytes);
    copy_overlap(c, array, block->data, from);
    *data = block->data;
    cod_spend_bytes(m, bytes);
}

static void resize(const change *c, const cod_type *array, char **data)
{
    cod_machine *m = c->m;
    size_t size = cod_leaf(array)->size;
    size_t bytes = cod_product(cod_element_count(m, array, &c->after), size);
    size_t had = *data ? cod_element_count(m, array, &c->before) * size : 0;

    if (*data && m->graphs.chunks && cm_arena_holds(&m->graphs, *data)) {
        char *moved = cod_new_block(m, had, *data, had)->data;

        cod_note_move(m, *data, had, moved);
        *data = moved;
    }
    if (had)
        cod_block_of(*data)->widest = CM_MAX(cod_block_of(*data)->widest, had);
    if (had && bytes && rows_change(c, array))
        lay_out_again(c, array, data, had, bytes);
    else if (bytes < had)
        shrink(cod_block_of(*data), bytes);
    else
        grow(m, data, bytes, size);
}

static void fit(const change *c, const cod_type *array, char *at)
{
    const cod_type *leaf = cod_leaf(array);

    if (array->indirect) {
        resize(c, array, (char **)at);
        at = *(char **)at;
    }
    if (leaf->form != COD_ARRAY)
        return;

    /* Rows that lie apart. Those that were there fit already, unless their own length changes. */
    bool all = cod_sized_by(leaf, c->after.changing) || !array->element->size;
    size_t count = cod_element_count(c->m, array, &c->after);

    for (size_t i = all ? 0 : cod_element_count(c->m, array, &c->before); i < count; i++) {
        cod_spend(c->m, 16);
        fit(c, leaf, at + i * leaf->size);
    }
}

void cod_run_resize(cod_machine *m, const cod_site *site)
{
    char *record = ARGUMENT(0).at;
    change c = {m, {.record = record}, {record, site->node->member, ARGUMENT(1).integer}};
    size_t relaid = 0;

    /* Rows cannot be put back, so there must be memory for all before any is laid out again. */
    cod_spend(m, site->type->member_count);
    for (size_t i = 0; i < site->type->member_count; i++) {
        const cod_type *array = site->type->members[i].type;

        if (array->indirect && rows_change(&c, array))
            relaid +=
                CM_MIN(cod_product(cod_element_count(m, array, &c.after), cod_leaf(array)->size),
                       COD_MAX_OBJECT);
    }
    if (relaid)
        cod_need_room(m, 1, relaid);
    for (size_t i = 0; i < site->type->member_count; i++) {
        const cod_member *member = &site->type->members[i];

        if (cod_sized_by(member->type, c.after.changing))
            fit(&c, member->type, record + member->offset);
    }
}

/* A variable that is declared again, in a loop or a function, keeps the blocks of its arrays. */
static void clear(const cod_type *type, char *at, size_t depth)
{
    if (!cod_is_aggregate(type) || !type->has_pointers || type->indirect ||
        depth == MAX_KEPT_DEPTH) {
        memset(at, 0, type->size);
        return;
    }
    for (size_t i = 0; i < type->count; i++)
        clear(type->element, at + i * type->element->size, depth + 1);
    for (size_t i = 0; i < type->member_count; i++) {
        const cod_member *next = &type->members[i];
        char *member = at + next->offset;
        cod_block *block =
            next->altered && next->type->indirect ? cod_block_of(*(char **)member) : NULL;

        if (block && !block->from_malloc)
            shrink(block, 0);
        else
            clear(next->type, member, depth + 1);
    }
}

void cod_run_zero(cod_machine *m, const cod_site *site)
{
    cod_spend_bytes(m, site->type->size);
    clear(site->type, ARGUMENT(0).at, 0);
}
