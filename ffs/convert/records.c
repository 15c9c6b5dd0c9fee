/* Converts records, field by field. */
#include "ffs/convert/run.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    WORTH_ALIGNING = 1024, /* bytes, for the sake of wide stores */
};

void ffs_blame(cairn_converter *c, const char *format, ...)
{
    char front[sizeof c->path];
    size_t old = strlen(c->path);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(front, sizeof front, format, arguments);
    va_end(arguments);

    /* A path that is too long loses its front. */
    size_t size = strlen(front), kept = CM_MIN(size, sizeof c->path - 1 - old);

    memmove(c->path + kept, c->path, old + 1);
    memcpy(c->path, front + size - kept, kept);
}

void ffs_blame_element(cairn_converter *c, const size_t *extents, size_t rank)
{
    for (size_t index = c->failed_at; rank-- > 0 && extents[rank]; index /= extents[rank])
        ffs_blame(c, "[%zu]", index % extents[rank]);
}

cairn_status ffs_convert_take(cairn_converter *c, size_t bytes, size_t skew, char **memory)
{
    size_t slack = bytes >= WORTH_ALIGNING ? FFS_CACHE_LINE - 1 : 0;
    char *piece = bytes <= FFS_MAX_SIZE ? cm_arena_take(&c->memory, bytes + slack) : NULL;

    if (!piece)
        return cm_fail(CAIRN_NO_MEMORY, "needs more memory than there is");
    *memory = piece + ((skew - (uintptr_t)piece) & slack);
    return CAIRN_OK;
}

static cairn_status convert_records(cairn_converter *c, const ffs_rule *rule, const char *from,
                                    char *to, size_t count)
{
    for (size_t i = 0; i < count; i++, to += rule->to->size) {
        memset(to, 0, rule->to->size);

        cairn_status status =
            ffs_convert_record(c, rule, from ? from + i * rule->from->size : NULL, to);

        if (status != CAIRN_OK) {
            c->failed_at = i;
            ffs_blame(c, ".");
            return status;
        }
    }
    return CAIRN_OK;
}

cairn_status ffs_convert_elements(cairn_converter *c, const ffs_rule *rule, const char *from,
                                  char *to, size_t count)
{
    if (rule->tracked && c->graph.standing.layers > 0)
        CM_TRY(CM_PUSH(&c->graph.placed,
                       (ffs_batch){rule, from, to, count, .standing = c->graph.standing}));
    if (rule->to->form == FFS_RECORD)
        return convert_records(c, rule, from, to, count);
    if (rule->to->form != FFS_STRING)
        return ffs_convert_values(c, rule, from, to, count);
    for (size_t i = 0; i < count; i++)
        ffs_put_pointer(to + i * sizeof(char *), ffs_follow(c, from + i * rule->from->size));
    return CAIRN_OK;
}

static void fall_back(const ffs_member *member, char *to, size_t count)
{
    const ffs_fallback *fallback = &member->fallback;
    size_t size = member->shape.pointer ? sizeof(void *) : member->element->size;

    if (fallback->count && !fallback->list) {
        for (size_t i = 0; i < count; i++)
            memcpy(to + i * size, fallback->values, size);
        return;
    }
    memset(to, 0, count * size);
    if (fallback->list)
        memcpy(to, fallback->values, fallback->count * size);
}

cairn_status ffs_convert_cells(cairn_converter *c, const ffs_step *step, const char *from, char *to,
                               size_t count)
{
    const ffs_member *member = step->to;
    bool records = member->element->form == FFS_RECORD && !member->shape.pointer;

    if (records && c->is_graph && member->cell != member->element)
        return ffs_postpone(c, step, from, to, count);
    if (!step->from && !records) {
        fall_back(member, to, count);
        return CAIRN_OK;
    }
    if (!member->shape.pointer)
        return ffs_convert_elements(c, step->rule, from, to, count);
    for (size_t i = 0; i < count; i++)
        CM_TRY(ffs_convert_pointer(c, step, from + i * c->rules.from->machine.word,
                                   to + i * sizeof(void *)));
    return CAIRN_OK;
}

static cairn_status convert_in_place(cairn_converter *c, const ffs_step *step, const char *from,
                                     char *to)
{
    const ffs_member *member = step->to;
    size_t extents[FFS_MAX_RANK];
    cairn_status status = ffs_convert_cells(c, step, step->from ? from + step->from->offset : NULL,
                                            to + member->offset, member->count);

    if (status != CAIRN_OK) {
        for (size_t i = 0; i < member->shape.rank; i++)
            extents[i] = member->shape.dimensions[i].count;
        ffs_blame_element(c, extents, member->shape.rank);
    }
    return status;
}

cairn_status ffs_convert_record(cairn_converter *c, const ffs_rule *rule, const char *from,
                                char *to)
{
    cairn_status status = CAIRN_OK;

    if (from)
        ffs_run_moves(&rule->moves, from, to);
    c->graph.standing.layers += 2;
    for (const ffs_step *step = rule->steps; step < rule->steps + rule->step_count; step++) {
        if (step->action == FFS_STEP_CELLS)
            status = convert_in_place(c, step, from, to);
        else if (step->action == FFS_STEP_LENGTH)
            status = ffs_derive_length(c, step, from, to);
        else
            status = ffs_convert_array(c, step, rule->from, from, to);
        if (status != CAIRN_OK) {
            ffs_blame(c, "%s", step->to->element->name);
            break;
        }
    }
    c->graph.standing.layers -= 2;
    return status;
}
