/* The terminal stone, where events end in a C function. */
#include "stones/stone.h"

typedef struct terminal {
    cairn_stone stone;
    const cairn_type *type;
    cairn_action *action;
    void *arg;
} terminal;

static void run_action(terminal *self, cairn_event *event)
{
    cairn_stone *outer = stone_begin_action(&self->stone);

    self->action(event, self->arg);
    stone_end_action(&self->stone, outer);
}

static cairn_status take(cairn_stone *stone, cairn_event *event)
{
    terminal *self = (terminal *)stone;
    cairn_event converted;

    if (!self->type || self->type->id == event->type->id) {
        run_action(self, event);
        return CAIRN_OK;
    }
    CM_TRY(stone_convert(stone, event, self->type, &converted));
    run_action(self, &converted);
    event_return(&converted);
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
