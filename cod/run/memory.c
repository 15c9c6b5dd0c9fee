/* Dynamic arrays, and copies of the records that hold them.
 *
 * Nothing is freed during a call, so no pointer ever dangles. An array that the snippet may change
 * lies in a block, and always has at least as many elements ready as its lengths say. A length is
 * stored only once that is so. */
#include "cod/run/machine.h"

enum {
    MAX_DEPTH = 100,      /* of records within the arrays of records, in a copy */
    READY_AHEAD = 4096,   /* bytes, for an array that is being appended to */
    BYTES_PER_ENTRY = 64, /* of a map, about */
    LEAST_COMPACTED = 64 << 10,
};

typedef struct cod_block {
    struct cod_block *earlier; /* of those that malloc has given */
    size_t unused;
    size_t capacity;
    size_t ready; /* bytes that are zeros or elements; generated code reads this too */
    char data[];
} cod_block;

_Static_assert(sizeof(cod_block) % CM_ARENA_ALIGNMENT == 0, "elements are aligned");

/* The lengths of a record's arrays, one of which may be about to change. */
typedef struct lengths {
    const char *record;
    const cod_member *changing;
    long value;
} lengths;

static cod_block *block_of(char *data)
{
    return data ? (cod_block *)data - 1 : NULL;
}

static size_t product(size_t a, size_t b)
{
    size_t result;

    return __builtin_mul_overflow(a, b, &result) ? SIZE_MAX : result;
}

static size_t with_header(size_t bytes)
{
    return bytes > SIZE_MAX / 2 ? bytes : sizeof(cod_block) + bytes;
}

static cod_block *new_block(cod_machine *m, size_t capacity)
{
    cod_block *block = cod_take(m, 1, with_header(capacity));

    *block = (cod_block){.capacity = capacity};
    return block;
}

static void make_ready(cod_block *block, size_t bytes)
{
    memset(block->data + block->ready, 0, bytes - block->ready);
    block->ready = bytes;
}

char *cod_allocate_block(cod_machine *m, size_t count, size_t size)
{
    cod_block *block = new_block(m, product(count, size));

    make_ready(block, block->capacity);
    block->earlier = m->newest_allocation;
    m->newest_allocation = block;
    return block->data;
}

/* How many contiguous elements the array has. */
static size_t element_count(cod_machine *m, const cod_type *array, const lengths *l)
{
    size_t count = 1;

    for (const cod_type *leaf = cod_leaf(array); array != leaf; array = array->element) {
        const cod_member *length = array->length;
        long extent = !length ? (long)array->count
                      : length == l->changing
                          ? l->value
                          : cod_read_number(length->type, l->record + length->offset).integer;

        if (length && extent < 0)
            cod_fault(m, "the length '%s' cannot be %s%lu", length->name,
                      cod_minimum(length->type) ? "-" : "",
                      cod_minimum(length->type) ? -(unsigned long)extent : (unsigned long)extent);
        count = product(count, (size_t)extent);
    }
    return count;
}

static void grow(cod_machine *m, char **data, size_t bytes)
{
    cod_block *block = block_of(*data);

    if (bytes <= (block ? block->ready : 0))
        return;
    if (!block || bytes > block->capacity) {
        size_t ready = block ? block->ready : 0, doubled = block ? 2 * block->capacity : 0;
        size_t room =
            (m->settings.snippet_memory - CM_MIN(m->settings.snippet_memory, m->arena.used)) / 2;

        block = new_block(m, CM_MAX(bytes, CM_MIN(doubled, room)));
        if (ready)
            memcpy(block->data, *data, ready);
        block->ready = ready;
        *data = block->data;
    }
    cod_spend_bytes(m, bytes - block->ready);
    make_ready(block, CM_MIN(block->capacity, bytes + READY_AHEAD));
}

/* Where rows lie apart, those before `first` already fit. */
static void fit(cod_machine *m, const cod_type *array, char *at, const lengths *l, size_t first)
{
    const cod_type *leaf = cod_leaf(array);
    size_t count = element_count(m, array, l);

    if (array->indirect) {
        grow(m, (char **)at, product(count, leaf->size));
        at = *(char **)at;
    }
    for (size_t i = first; leaf->form == COD_ARRAY && i < count; i++) {
        cod_spend(m, 16);
        fit(m, leaf, at + i * leaf->size, l, 0);
    }
}

void cod_run_resize(cod_machine *m, const cod_site *site)
{
    char *record = ARGUMENT(0).at;
    lengths l = {record, site->node->member, ARGUMENT(1).integer};

    cod_spend(m, site->type->member_count);
    for (size_t i = 0; i < site->type->member_count; i++) {
        const cod_member *member = &site->type->members[i];

        if (!cod_sized_by(member->type, l.changing))
            continue;

        bool rows_change = cod_sized_by(cod_leaf(member->type), l.changing);

        fit(m, member->type, record + member->offset, &l,
            rows_change ? 0 : element_count(m, member->type, &(lengths){.record = record}));
    }
}

/* Gives a value, which has been copied byte for byte, its own arrays. */
typedef struct copier {
    cod_machine *m;
    bool lasting; /* strings too, and outside the memory of the call */
    size_t depth, kept;
} copier;

static void *keep(copier *k, size_t bytes)
{
    k->kept += bytes;

    void *memory =
        k->kept <= k->m->settings.snippet_memory ? cm_arena_take(&k->m->lasting, bytes) : NULL;

    if (!memory)
        cod_fault(k->m, "what static variables point to takes more than snippet_memory, so those "
                        "variables are now zero");
    return memory;
}

static void own_string(copier *k, char **text)
{
    if (k->lasting && *text && !cm_arena_holds(&k->m->lasting, *text)) {
        size_t size = strlen(*text) + 1;

        *text = memcpy(keep(k, size), *text, size);
    }
}

/* Generated code trusts the lengths in a copy, though they may come from the host. */
static void need_array(cod_machine *m, const char *data, size_t size)
{
    if (size && !data)
        cod_fault(m, "an array is NULL, but its length is not 0");
}

static void own_block(copier *k, char **data, size_t bytes)
{
    /* What lies past the last element may point to memory that is about to end. */
    if (k->lasting && cm_arena_holds(&k->m->lasting, *data)) {
        block_of(*data)->ready = bytes;
        return;
    }
    if (bytes == 0) {
        *data = NULL;
        return;
    }
    need_array(k->m, *data, bytes);

    size_t capacity = bytes + (k->lasting ? bytes / 2 : 0);
    cod_block *block = k->lasting ? keep(k, with_header(capacity)) : new_block(k->m, capacity);

    *block = (cod_block){.capacity = capacity, .ready = bytes};
    *data = memcpy(block->data, *data, bytes);
}

static void own(copier *k, const cod_type *type, char *at, const char *record);

static void own_elements(copier *k, const cod_type *type, char *at, size_t count,
                         const char *record)
{
    if (!type->has_pointers || (!k->lasting && !cod_is_aggregate(type)))
        return;
    for (size_t i = 0; i < count; i++)
        own(k, type, at + i * type->size, record);
}

static void own_members(copier *k, const cod_type *type, char *at)
{
    if (++k->depth > MAX_DEPTH)
        cod_fault(k->m, "records nest more than %d deep in what is copied", MAX_DEPTH);
    if (!k->lasting)
        cod_spend(k->m, 4 * type->member_count);
    for (const cod_member *next = type->members; next < type->members + type->member_count;
         next++) {
        if (next->type->has_pointers && (k->lasting || next->altered || !next->type->indirect))
            own(k, next->type, at + next->offset, at);
        else if (next->type->indirect)
            need_array(k->m, *(char **)(at + next->offset),
                       element_count(k->m, next->type, &(lengths){.record = at}));
    }
    k->depth--;
}

static void own(copier *k, const cod_type *type, char *at, const char *record)
{
    if (type->form == COD_STRING) {
        own_string(k, (char **)at);
    } else if (type->form == COD_RECORD) {
        own_members(k, type, at);
    } else if (type->form == COD_ARRAY) {
        const cod_type *leaf = cod_leaf(type);
        size_t count = element_count(k->m, type, &(lengths){.record = record});

        if (type->indirect) {
            own_block(k, (char **)at, product(count, leaf->size));
            at = *(char **)at;
        }
        own_elements(k, leaf, at, count, record);
    }
}

/* The copy is finished before it is put in place, since the place may be within what is copied. */
static cod_block *copy_elements(cod_machine *m, const cod_type *type, const char *from,
                                size_t count)
{
    cod_block *block = new_block(m, product(count, type->size));

    if (count)
        memcpy(block->data, from, block->capacity);
    block->ready = block->capacity;
    own_elements(&(copier){.m = m}, type, block->data, count, NULL);
    return block;
}

static void assign_elements(cod_machine *m, const cod_type *type, char *to, const char *from,
                            size_t count)
{
    _Alignas(CM_ARENA_ALIGNMENT) char small[512];
    size_t bytes = count * type->size;

    if (type->has_pointers && bytes <= sizeof small) {
        from = memcpy(small, from, bytes);
        own_elements(&(copier){.m = m}, type, small, count, NULL);
    } else if (type->has_pointers) {
        from = copy_elements(m, type, from, count)->data;
    }
    cod_spend_bytes(m, bytes);
    memmove(to, from, bytes);
}

void cod_run_copy(cod_machine *m, const cod_site *site)
{
    assign_elements(m, site->type, ARGUMENT(0).at, ARGUMENT(1).at, 1);
}

/* NULL unless these are all the bytes that one call of malloc gave. */
static cod_block *find_allocation(cod_machine *m, const char *data, size_t bytes)
{
    cod_block *block = m->newest_allocation;

    for (; block && block->data != data; block = m->newest_allocation = block->earlier) {
        cod_count_memory(m, BYTES_PER_ENTRY);
        cod_insist(m, cm_map_put(&m->allocations, (uintptr_t)block->data, block));
    }
    block = block ? block : cm_map_get(&m->allocations, (uintptr_t)data);
    return block && block->capacity == bytes ? block : NULL;
}

static void fill_with_text(cod_machine *m, char *to, size_t count, cod_word text)
{
    size_t length = text.count ? strnlen(text.at, (size_t)text.count) : 0;

    if (length > count)
        cod_fault(m, "a text of %zu characters does not fit in %zu", length, count);
    cod_spend_bytes(m, count);
    if (length)
        memmove(to, text.at, length);
    memset(to + length, 0, count - length);
}

/* As in C, an array may be given its elements before its length. */
void cod_run_fill(cod_machine *m, const cod_site *site)
{
    const cod_type *array = site->type, *leaf = cod_leaf(array);
    char *at = ARGUMENT(0).at;
    cod_word from = ARGUMENT(1);
    size_t given = (size_t)from.count;
    size_t count = element_count(m, array, &(lengths){.record = ARGUMENT(2).at});

    if (!array->indirect && cod_is_character(leaf)) {
        fill_with_text(m, at, count, from);
    } else if (given < count || (given > count && !array->indirect)) {
        cod_fault(m, "an array of %zu elements is assigned %zu", count, given);
    } else if (array->indirect) {
        cod_block *block = from.writable ? find_allocation(m, from.at, given * leaf->size) : NULL;

        *(char **)at = (block ? block : copy_elements(m, leaf, from.at, given))->data;
    } else if (count) {
        assign_elements(m, leaf, at, from.at, count);
    }
}

void cod_run_zero(cod_machine *m, const cod_site *site)
{
    cod_spend_bytes(m, site->type->size);
    memset(ARGUMENT(0).at, 0, site->type->size);
}

void cod_run_frame(cod_machine *m, const cod_site *site)
{
    cod_block *block = new_block(m, (size_t)ARGUMENT(0).integer);

    (void)site;
    make_ready(block, block->capacity);
    m->context.result.at = block->data;
}

void cod_run_allocate(cod_machine *m, const cod_site *site)
{
    char **data = (char **)ARGUMENT(0).at;
    long count = ARGUMENT(1).integer;
    size_t bytes = product((size_t)count, site->type->size);

    if (count < 0)
        cod_fault(m, "an array cannot have %ld elements", count);
    if (*data)
        block_of(*data)->ready = 0;
    grow(m, data, bytes);
    m->context.result = (cod_word){.at = *data, .count = count, .writable = true};
}

void cod_keep_statics(cod_machine *m)
{
    bool compacting = m->lasting.used > m->compact_at;
    copier k = {m, .lasting = true};

    if (compacting) {
        m->retired = m->lasting;
        m->lasting = (cm_arena){0};
    }
    for (const cod_variable *next = m->unit->statics; next; next = next->next) {
        if (next->type->has_pointers && !next->is_param)
            own(&k, next->type, m->context.state + next->offset, NULL);
    }
    if (compacting)
        m->compact_at = CM_MIN(2 * m->lasting.used + LEAST_COMPACTED, m->settings.snippet_memory);
}

void cod_forget_statics(cod_machine *m)
{
    for (const cod_variable *next = m->unit->statics; next; next = next->next) {
        if (next->type->has_pointers && !next->is_param)
            memset(m->context.state + next->offset, 0, next->type->size);
    }
    cm_arena_free(&m->lasting);
}
