/* Keeps pointers true when what they lead to is copied or moves.
 *
 * An array that grows may move. Each move is noted, and generated code follows the notes before it
 * uses a pointer. Those in a record that leaves the snippet are all put right first. */
#include "cod/run/block.h"

#include <cairn/codec.h>

#include <search.h>

typedef struct move {
    char *from;
    size_t size;
    char *to;
} move;

static int compare_moves(const void *a, const void *b)
{
    const move *first = a, *second = b;

    return ((uintptr_t)first->from >= (uintptr_t)second->from + second->size) -
           ((uintptr_t)second->from >= (uintptr_t)first->from + first->size);
}

void cod_note_move(cod_machine *m, char *from, size_t size, char *to)
{
    if (!cod_follows_moves(m->unit) || size == 0)
        return;

    move *note = cod_take(m, 1, sizeof *note);

    *note = (move){from, size, to};
    cod_count_memory(m, COD_BYTES_PER_ENTRY);
    if (!tsearch(note, &m->moves, compare_moves))
        cod_insist(m, cm_fail_memory());
    m->context.moves++;
}

char *cod_follow(cod_context *context, char *address)
{
    cod_machine *m = (cod_machine *)context;

    for (move **found; (found = tfind(&(move){address, .size = 1}, &m->moves, compare_moves));)
        address = (*found)->to + (address - (*found)->from);
    return address;
}

static void leave_in_arena(void *note)
{
    (void)note;
}

void cod_forget_moves(cod_machine *m)
{
    tdestroy(m->moves, leave_in_arena);
    m->moves = NULL;
    m->context.moves = 0;
    cm_map_free(&m->visited);
}

/* Elements that are still to be visited. Graphs are too deep for recursion. */
typedef struct pending {
    const cod_type *type;
    char *at;
    size_t count;
    const char *record;
    struct pending *next;
} pending;

typedef struct walk {
    cod_machine *m;
    pending *first;
} walk;

static void put_off(walk *w, pending elements)
{
    cod_machine *m = w->m;
    uint64_t key = (uintptr_t)elements.at + (uintptr_t)elements.type * 0x9e3779b97f4a7c15;

    if (!elements.type->has_pointers || !m->context.owns(&m->context, elements.at) ||
        (uintptr_t)cm_map_get(&m->visited, key) >= elements.count)
        return;
    cod_count_memory(m, COD_BYTES_PER_ENTRY);
    cod_insist(m, cm_map_put(&m->visited, key, CM_AS_POINTER(elements.count)));
    elements.next = w->first;
    w->first = cod_take(m, 1, sizeof elements);
    *w->first = elements;
}

static void visit(walk *w, const cod_type *type, char *at, const char *record)
{
    char **pointer = (char **)at;

    if (!type->has_pointers)
        return;
    cod_spend(w->m, 16);
    if (type->form == COD_REFERENCE) {
        *pointer = cod_follow(&w->m->context, *pointer);
        put_off(w, (pending){type->element, *pointer, .count = 1});
    } else if (type->form == COD_ARRAY) {
        const cod_type *leaf = cod_leaf(type);
        size_t count = cod_element_count(w->m, type, &(cod_lengths){.record = record});

        if (type->indirect)
            put_off(w, (pending){leaf, *pointer, count, .record = record});
        for (size_t i = 0; !type->indirect && i < count; i++)
            visit(w, leaf, at + i * leaf->size, record);
    }
    for (size_t i = 0; i < type->member_count; i++)
        visit(w, type->members[i].type, at + type->members[i].offset, at);
}

void cod_follow_all(cod_machine *m, const cod_type *type, char *records, size_t count)
{
    walk w = {.m = m};

    if (!m->context.moves || !cod_holds_references(type))
        return;
    cm_map_free(&m->visited);
    put_off(&w, (pending){type, records, .count = count});
    while (w.first) {
        pending next = *w.first;

        w.first = next.next;
        for (size_t i = 0; i < next.count; i++)
            visit(&w, next.type, next.at + i * next.type->size, next.record);
    }
}

static char *take_from(cod_machine *m, cm_arena *arena, size_t size)
{
    if (arena == &m->arena)
        return cod_take(m, 1, size);
    cod_count_memory(m, size);

    char *memory = cm_arena_take(arena, size);

    cod_insist(m, memory ? CAIRN_OK : cm_fail_memory());
    return memory;
}

char *cod_copy_whole(cod_machine *m, cm_arena *arena, const cod_type *type, const char *record)
{
    size_t guess = type->size + (type->has_pointers ? 256 : 0), size = 0;
    char *copy = take_from(m, arena, guess);
    cairn_status status = cairn_encode(type->described, record, copy, guess, &size);

    if (status == CAIRN_LIMIT && size > guess) {
        copy = take_from(m, arena, size);
        status = cairn_encode(type->described, record, copy, size, &size);
    }
    cod_insist(m, status);
    cod_insist(m, cairn_decode(type->described, copy, size));
    cod_spend(m, size);
    return copy;
}

void cod_run_copy_graph(cod_machine *m, const cod_site *site)
{
    cod_follow_all(m, site->type, ARGUMENT(1).at, 1);

    char *copy = cod_copy_whole(m, &m->graphs, site->type, ARGUMENT(1).at);

    memcpy(ARGUMENT(0).at, copy, site->type->size);
    cod_note_move(m, copy, site->type->size, ARGUMENT(0).at);
}
