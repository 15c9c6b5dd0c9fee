/* Copies of records and arrays, with the arrays that they hold. */
#include "cod/run/block.h"

enum {
    LEAST_COMPACTED = 64 << 10
};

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
        cod_block_of(*data)->ready = bytes;
        return;
    }
    if (bytes == 0) {
        *data = NULL;
        return;
    }
    need_array(k->m, *data, bytes);

    if (!k->lasting) {
        *data = cod_new_block(k->m, bytes, *data, bytes)->data;
        return;
    }

    size_t capacity = bytes + bytes / 2;
    cod_block *block = keep(k, cod_with_header(capacity));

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

/* An array in a graph of the snippet's may be changed through any reference. */
static bool is_shared(const copier *k, const cod_member *member, const char *record)
{
    return !k->lasting && !member->altered && member->type->indirect &&
           !cm_arena_holds(&k->m->graphs, *(char *const *)(record + member->offset));
}

static void own_members(copier *k, const cod_type *type, char *at)
{
    if (++k->depth > COD_MAX_COPY_DEPTH)
        cod_fault(k->m, "records nest more than %d deep in what is copied", COD_MAX_COPY_DEPTH);
    if (!k->lasting)
        cod_spend(k->m, 4 * type->member_count);
    for (const cod_member *next = type->members; next < type->members + type->member_count;
         next++) {
        if (next->type->has_pointers && !is_shared(k, next, at))
            own(k, next->type, at + next->offset, at);
        else if (next->type->indirect)
            need_array(k->m, *(char **)(at + next->offset),
                       cod_element_count(k->m, next->type, &(cod_lengths){.record = at}));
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
        size_t count = cod_element_count(k->m, type, &(cod_lengths){.record = record});

        if (type->indirect) {
            own_block(k, (char **)at, cod_product(count, leaf->size));
            at = *(char **)at;
        }
        own_elements(k, leaf, at, count, record);
    }
}

/* The copy is finished before it is put in place, since the place may be within what is copied. */
static cod_block *copy_elements(cod_machine *m, const cod_type *type, const char *from,
                                size_t count)
{
    cod_block *block = cod_new_block(m, count * type->size, from, count * type->size);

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

void cod_run_hand_over(cod_machine *m, const cod_site *site)
{
    cod_spend_bytes(m, site->type->size);
    memmove(ARGUMENT(0).at, ARGUMENT(1).at, site->type->size);
    memset(ARGUMENT(1).at, 0, site->type->size);
}

void cod_run_copy(cod_machine *m, const cod_site *site)
{
    assign_elements(m, site->type, ARGUMENT(0).at, ARGUMENT(1).at, 1);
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
    size_t count = cod_element_count(m, array, &(cod_lengths){.record = ARGUMENT(2).at});
    bool in_place = !array->indirect || array->is_variable;

    if (array->is_variable)
        at = *(char **)at;
    if (in_place && cod_is_character(leaf) && count) {
        fill_with_text(m, at, count, from);
    } else if (given < count || (given > count && in_place)) {
        cod_fault(m, "an array of %zu elements is assigned %zu", count, given);
    } else if (!in_place) {
        cod_block *block =
            from.writable ? cod_take_allocation(m, from.at, given * leaf->size) : NULL;

        *(char **)at =
            (block ? block : copy_elements(m, leaf, from.at, count ? count : given))->data;
    } else if (count) {
        assign_elements(m, leaf, at, from.at, count);
    }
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
