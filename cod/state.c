/* Saving and loading are one walk over the static variables, which moves numbers and text and never
 * an address. A record's lengths come ahead of its arrays, so a block is made to fit them. */
#include "cod/state.h"

#include "cod/run/block.h"
#include "cod/snippet.h"
#include "ffs/attributes.h"
#include "ffs/hash.h"

typedef struct walk {
    cairn_snippet *snippet;
    cod_machine *m;
    bool loading;
    ffs_span unread;
    CM_ARRAY(char) saved;
    size_t depth;
} walk;

static void insist(const walk *w, bool holds, const char *otherwise)
{
    if (!holds)
        cod_fault(w->m, "the saved state %s", otherwise);
}

static const char *read_bytes(walk *w, size_t size)
{
    const char *bytes = w->unread.data;

    insist(w, size <= w->unread.size, "is cut short");
    w->unread = (ffs_span){bytes + size, w->unread.size - size};
    return bytes;
}

static void move_bytes(walk *w, void *at, size_t size)
{
    if (size && w->loading) {
        memcpy(at, read_bytes(w, size), size);
    } else if (size) {
        cod_insist(w->m, CM_RESERVE(&w->saved, size));
        memcpy(w->saved.at + w->saved.count, at, size);
        w->saved.count += size;
    }
}

/* Gives the span that was saved. */
static ffs_span move_span(walk *w, ffs_span span)
{
    move_bytes(w, &span.size, sizeof span.size);
    if (w->loading)
        span.data = read_bytes(w, span.size);
    else
        move_bytes(w, (void *)span.data, span.size);
    return span;
}

/* Gives the text that was saved, which may be NULL. */
static const char *move_text(walk *w, const char *text)
{
    ffs_span span = move_span(w, (ffs_span){text, text && !w->loading ? strlen(text) + 1 : 0});

    insist(w, !span.size || strnlen(span.data, span.size) == span.size - 1, "has a broken string");
    return span.size ? span.data : NULL;
}

static void *lasting(walk *w, size_t size)
{
    uint64_t budget = w->m->settings.snippet_memory;

    insist(w, size <= budget - CM_MIN(budget, w->m->lasting.used), "is over snippet_memory");

    void *memory = cm_arena_take(&w->m->lasting, size);

    if (!memory)
        cod_fault(w->m, "out of memory");
    return memset(memory, 0, size);
}

static void move_string(walk *w, const char **at)
{
    const char *text = move_text(w, *at);

    if (w->loading)
        *at = text ? memcpy(lasting(w, strlen(text) + 1), text, strlen(text) + 1) : NULL;
}

static char *new_array(walk *w, size_t bytes)
{
    if (bytes == 0)
        return NULL;

    cod_block *block = lasting(w, cod_with_header(bytes));

    block->capacity = block->ready = bytes;
    return block->data;
}

static void move_value(walk *w, const cod_type *type, char *at, const char *record);

static void move_array(walk *w, const cod_type *type, char *at, const char *record)
{
    const cod_type *leaf = cod_leaf(type);
    size_t count = cod_element_count(w->m, type, &(cod_lengths){.record = record});

    if (type->indirect && w->loading)
        *(char **)at = new_array(w, cod_product(count, leaf->size));
    if (type->indirect)
        at = *(char **)at;
    if (!leaf->has_pointers)
        move_bytes(w, at, count * leaf->size);
    for (size_t i = 0; leaf->has_pointers && i < count; i++)
        move_value(w, leaf, at + i * leaf->size, record);
}

static void move_record(walk *w, const cod_type *type, char *at)
{
    const cod_member *end = type->members + type->member_count;

    insist(w, ++w->depth <= COD_MAX_COPY_DEPTH, "nests too deep");
    for (const cod_member *next = type->members; next < end; next++) {
        if (!next->is_length)
            continue;
        move_bytes(w, at + next->offset, next->type->size);
        insist(w, next->type->kind != CAIRN_BOOL || (uint8_t)at[next->offset] <= 1,
               "has a broken length");
    }
    for (const cod_member *next = type->members; next < end; next++) {
        if (!next->is_length)
            move_value(w, next->type, at + next->offset, at);
    }
    w->depth--;
}

static void move_value(walk *w, const cod_type *type, char *at, const char *record)
{
    if (!type->has_pointers)
        move_bytes(w, at, type->size);
    else if (type->form == COD_STRING)
        move_string(w, (const char **)at);
    else if (type->form == COD_RECORD)
        move_record(w, type, at);
    else
        move_array(w, type, at, record);
}

static void move_param(walk *w, const cod_variable *variable)
{
    const char *given = move_text(w, variable->given);

    if (given && w->loading)
        cod_insist(w->m, cairn_snippet_set(w->snippet, variable->name, given));
}

static void move_attributes(walk *w)
{
    ffs_span encoding = move_span(w, ffs_attributes_encoding(w->m->stone_attrs.own));
    cairn_attributes view = {0};

    if (!w->loading)
        return;
    cod_insist(w->m, ffs_attributes_decode(encoding, &view));
    cod_insist(w->m, cairn_attributes_assign(w->m->stone_attrs.own, &view));
}

static bool move_all(walk *w)
{
    const cod_program *program = &w->snippet->program;
    uint64_t own = ffs_hash(program->text.at, program->text.count), fingerprint = own;

    w->m->site = NULL;
    if (_setjmp(w->m->escape))
        return false;
    move_bytes(w, &fingerprint, sizeof fingerprint);
    insist(w, fingerprint == own, "is that of another snippet");
    for (const cod_variable *next = w->snippet->unit.statics; next; next = next->next) {
        if (next->is_param)
            move_param(w, next);
        else
            move_value(w, next->type, w->m->context.state + next->offset, NULL);
    }
    move_attributes(w);
    move_bytes(w, &w->m->random, sizeof w->m->random);
    insist(w, w->unread.size == 0, "is too long");
    return true;
}

cairn_status cod_snippet_save(const cairn_snippet *snippet, void **bytes, size_t *size)
{
    /* Only the machine's way out is written to. */
    cairn_snippet *walked = (cairn_snippet *)snippet;
    walk w = {walked, &walked->machine, .loading = false};

    if (snippet->running)
        return cm_fail(CAIRN_IN_USE, "%s is saved while it is running", snippet->unit.source.name);
    if (!move_all(&w)) {
        free(w.saved.at);
        return CAIRN_NO_MEMORY;
    }
    *bytes = w.saved.at;
    *size = w.saved.count;
    return CAIRN_OK;
}

cairn_status cod_snippet_load(cairn_snippet *snippet, const void *bytes, size_t size)
{
    walk w = {snippet, &snippet->machine, .loading = true, .unread = {bytes, size}};

    if (snippet->running || snippet->calls)
        return cm_fail(CAIRN_IN_USE, "%s is given a saved state after it has been called",
                       snippet->unit.source.name);
    return move_all(&w) ? CAIRN_OK : CAIRN_CORRUPT;
}

static bool uses_stone_attrs(const cod_program *program)
{
    for (size_t i = 0; i < program->sites.count; i++) {
        const cod_node *node = program->sites.at[i].node;

        if (node->kind == COD_BUILTIN && node->builtin == &cod_stone_attrs)
            return true;
    }
    return false;
}

const char *cod_snippet_memory(const cairn_snippet *snippet)
{
    const cod_node *constants = snippet->unit.preamble;

    /* Both lists have the last first. A variable with no name says whether the next one has been
     * given its initial value, which even a `const` remembers unless that is a constant. */
    for (const cod_variable *next = snippet->unit.statics; next; next = next->next) {
        if (constants && constants->a->variable == next)
            constants = constants->next;
        else if (!next->read_only)
            return *next->name ? next->name : next->next->name;
    }
    return uses_stone_attrs(&snippet->program) ? cod_stone_attrs.name : NULL;
}
