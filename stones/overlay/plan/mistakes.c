/* Reporting each mistake once, with the line that it is in. */
#include "stones/overlay/plan/checker.h"

#include "ffs/text/tokens.h"

#include <stdio.h>
#include <string.h>

#define MARK ": error: "

bool placed_error_read(const char *error, placed_error *parts)
{
    const char *mark = strstr(error, MARK), *at = mark;
    size_t *numbers[] = {&parts->column, &parts->line};

    for (size_t i = 0; i < CM_COUNT(numbers); i++) {
        at = at ? memrchr(error, ':', (size_t)(at - error)) : NULL;
        if (!at || !(*numbers[i] = strtoul(at + 1, NULL, 10)))
            return false;
    }

    const char *message = mark + strlen(MARK);
    size_t length = strcspn(message, "\n");

    parts->has_caret = message[length] && message[strlen(message) - 1] == '^';
    snprintf(parts->name, sizeof parts->name, "%.*s", (int)(at - error), error);
    snprintf(parts->message, sizeof parts->message, "%.*s",
             (int)(parts->has_caret ? length : strlen(message)), message);
    return true;
}

/* Recipes know the places of their parts, but only the plan has the text. */
static void show_line(const cairn_plan *plan)
{
    placed_error error;

    if (!placed_error_read(cairn_last_error(), &error) || error.has_caret)
        return;

    const outline_place *start = cm_map_get_name(&plan->sources, error.name);

    if (start && error.line >= start->line)
        outline_error(&(outline_place){start->file, (uint32_t)error.line, (uint32_t)error.column,
                                       ffs_skip_lines(start->shown, error.line - start->line)},
                      "%s", error.message);
}

cairn_status mistakes_note(mistakes *self, cairn_status status)
{
    if (status == CAIRN_OK || status == CAIRN_NO_MEMORY)
        return status;

    /* Stones that share a snippet or an anchor share its mistakes. */
    for (size_t i = 0; i < self->texts.count; i++) {
        if (strcmp(self->texts.at[i], cairn_last_error()) == 0)
            return CAIRN_OK;
    }
    CM_TRY(CM_RESERVE(&self->texts, 1));
    if (!(self->texts.at[self->texts.count++] = strdup(cairn_last_error())))
        return cm_fail_memory();
    show_line(self->plan);
    cm_fault_keep(&self->first, CAIRN_INVALID);
    if (!self->found)
        return CAIRN_INVALID;

    bool too_many = self->texts.count > PLAN_MAX_MISTAKES;
    char text[CM_ERROR_MAX];

    if (too_many)
        outline_error(&(outline_place){.file = self->plan->name},
                      "the check stops after %d mistakes", PLAN_MAX_MISTAKES);
    /* The visitor may make calls that set the last error. */
    snprintf(text, sizeof text, "%s", cairn_last_error());
    self->found(text, self->arg);
    return too_many ? CAIRN_INVALID : CAIRN_OK;
}

cairn_status mistakes_finish(mistakes *self, cairn_status status)
{
    for (size_t i = 0; i < self->texts.count; i++)
        free(self->texts.at[i]);
    free(self->texts.at);
    return self->first.status != CAIRN_OK ? cm_fault_hand_over(&self->first) : status;
}
