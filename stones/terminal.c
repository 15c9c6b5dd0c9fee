/* The terminal stone, where events end in a C function. */
#include "stones/stone.h"

#include <string.h>

typedef struct terminal {
    cairn_stone stone;
    const cairn_type *type;
    cairn_action *action;
    void *arg;
} terminal;

static cairn_status take(cairn_stone *stone, cairn_event *event)
{
    const terminal *self = (terminal *)stone;
    char label[128];

    if (self->type && self->type->id != event->type->id)
        return cm_fail(CAIRN_WRONG_TYPE, "%s takes the type \"%s\", not %s\"%s\"",
                       stone_label(stone, label), self->type->name,
                       strcmp(self->type->name, event->type->name) ? "" : "another layout of ",
                       event->type->name);

    cairn_stone *outer = stone_begin_action(stone);

    self->action(event, self->arg);
    stone_end_action(stone, outer);
    return CAIRN_OK;
}

static const stone_kind kind = {
    .name = "terminal",
    .size = sizeof(terminal),
    .buffers = true,
    .take = take,
};

cairn_status terminal_create(cairn_node *node, const char *name, const cairn_type *type,
                             cairn_action *action, void *arg, cairn_stone **stone)
{
    if (type)
        CM_TRY(node_intern(node, type, &type));
    CM_TRY(stone_create(node, &kind, name, stone));

    terminal *self = (terminal *)*stone;

    self->type = type;
    self->action = action;
    self->arg = arg;
    return CAIRN_OK;
}

cairn_status cairn_terminal_create(cairn_node *node, const char *name, const cairn_type *type,
                                   cairn_action *action, void *arg, cairn_stone **stone)
{
    CM_NEED(node && action && stone);
    CM_TRY(cm_loop_enter(node_loop(node)));
    return cm_loop_return(node_loop(node), terminal_create(node, name, type, action, arg, stone));
}
