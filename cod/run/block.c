/* Blocks, and the arrays that grow and shrink in them. */
#include "cod/run/block.h"

enum {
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

cod_block *cod_find_allocation(cod_machine *m, const char *data, size_t bytes)
{
    cod_block *block = m->newest_allocation;

    for (; block && block->data != data; block = m->newest_allocation = block->earlier) {
        cod_count_memory(m, COD_BYTES_PER_ENTRY);
        cod_insist(m, cm_map_put(&m->allocations, (uintptr_t)block->data, block));
    }
    block = block ? block : cm_map_get(&m->allocations, (uintptr_t)data);
    return block && block->capacity == bytes ? block : NULL;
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

static void move_to(cod_machine *m, char **data, size_t size, cod_block *block)
{
    if (*data)
        cod_note_move(m, *data, size, block->data);
    *data = block->data;
}

static void grow(cod_machine *m, char **data, size_t bytes)
{
    cod_block *block = cod_block_of(*data);
    size_t ready = block ? block->ready : 0, capacity = block ? block->capacity : 0;

    if (bytes <= ready)
        return;
    if (!block || bytes > capacity) {
        uint64_t budget = m->settings.snippet_memory;
        size_t room = (budget - CM_MIN(budget, m->arena.used)) / 2;

        block = cod_new_block(m, CM_MAX(bytes, CM_MIN(2 * capacity, room)), *data, ready);
        move_to(m, data, capacity, block);
    }
    cod_spend_bytes(m, bytes - ready);
    make_ready(block, CM_MIN(block->capacity, bytes + READY_AHEAD));
}

/* What is dropped must be zeros if it comes back. Much of it is cleared only then. */
static void shrink(cod_block *block, size_t had, size_t bytes)
{
    if (block->from_malloc)
        return;
    if (had - bytes <= READY_AHEAD)
        memset(block->data + bytes, 0, had - bytes);
    else
        block->ready = bytes;
}

static size_t row_size(cod_machine *m, const cod_type *row, const cod_lengths *l)
{
    return row->size ? row->size : cod_element_count(m, row, l) * cod_leaf(row)->size;
}

static void copy_overlap(const change *c, const cod_type *array, char *to, const char *from)
{
    const cod_type *row = array->element;
    size_t count = CM_MIN(extent(c->m, array, &c->before), extent(c->m, array, &c->after));
    size_t had = row_size(c->m, row, &c->before), has = row_size(c->m, row, &c->after);

    cod_spend(c->m, 16);
    if (had == has)
        memcpy(to, from, count * has);
    for (size_t i = 0; had != has && i < count; i++)
        copy_overlap(c, row, to + i * has, from + i * had);
}

static void resize(const change *c, const cod_type *array, char **data)
{
    cod_machine *m = c->m;
    size_t size = cod_leaf(array)->size;
    size_t bytes = cod_product(cod_element_count(m, array, &c->after), size);
    size_t had = *data ? cod_element_count(m, array, &c->before) * size : 0;

    if (*data && m->graphs.chunks && cm_arena_holds(&m->graphs, *data))
        move_to(m, data, had, cod_new_block(m, had, *data, had));
    if (had && bytes && had != bytes && !array->element->size &&
        row_size(m, array->element, &c->before) != row_size(m, array->element, &c->after)) {
        /* Rows have a new length, and each element keeps its indexes. */
        size_t capacity = cod_block_of(*data)->capacity;
        cod_block *block = zeroed_block(m, CM_MAX(bytes, capacity));

        copy_overlap(c, array, block->data, *data);
        move_to(m, data, capacity, block);
    } else if (bytes < had) {
        shrink(cod_block_of(*data), had, bytes);
    } else {
        grow(m, data, bytes);
    }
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

    cod_spend(m, site->type->member_count);
    for (size_t i = 0; i < site->type->member_count; i++) {
        const cod_member *member = &site->type->members[i];

        if (cod_sized_by(member->type, c.after.changing))
            fit(&c, member->type, record + member->offset);
    }
}

/* A variable that is declared again, in a loop or a function, keeps the blocks of its arrays. */
void cod_run_zero(cod_machine *m, const cod_site *site)
{
    const cod_type *type = site->type;
    char *at = ARGUMENT(0).at;

    cod_spend_bytes(m, type->size);
    if (!type->member_count)
        memset(at, 0, type->size);
    for (size_t i = 0; i < type->member_count; i++) {
        const cod_member *next = &type->members[i];
        cod_block *block = next->altered && next->type->indirect
                               ? cod_block_of(*(char **)(at + next->offset))
                               : NULL;

        if (block && !block->from_malloc)
            block->ready = 0;
        else
            memset(at + next->offset, 0, next->type->size);
    }
}
