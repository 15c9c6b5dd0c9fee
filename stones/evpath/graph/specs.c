/* An action's spec is one line, and then its code. The line has a mark, a letter for the kind, and
 * each type's description in base 64, or "-" for none. A transform's last type is its output. */
#include "stones/evpath/graph/graph.h"

#define MARK "cairn-action-1 "

static void append_type(ev_bytes *out, FMStructDescList list)
{
    /* A queue for events of any other format is given as a structure with no fields. */
    bool any = !list || (list->format_name && !list->field_list);
    cairn_type *type = any ? NULL : ev_type_of(list);
    size_t size = 0;
    const void *description = type ? cairn_type_description(type, &size) : NULL;

    out->failed |= !any && !type;
    ev_append_text(out, any ? " -" : " ");
    ev_append_base64(out, description, size);
    cairn_type_release(type);
}

static char *write_spec(ev_kind kind, const FMStructDescList *lists, size_t count, const char *code)
{
    ev_bytes out = {.failed = !code && !ev_say("an action's spec needs code")};

    ev_append_text(&out, MARK);
    ev_append(&out, &(char){(char)kind}, 1);
    for (size_t i = 0; i < count; i++)
        append_type(&out, lists[i]);
    ev_append_text(&out, "\n");
    ev_append_text(&out, code ? code : "");
    return ev_finish_text(&out);
}

char *create_filter_action_spec(FMStructDescList list, char *code)
{
    return write_spec(EV_FILTER, &list, 1, code);
}

char *create_router_action_spec(FMStructDescList list, char *code)
{
    return write_spec(EV_ROUTER, &list, 1, code);
}

char *create_transform_action_spec(FMStructDescList input, FMStructDescList output, char *code)
{
    return write_spec(EV_TRANSFORM, (FMStructDescList[]){input, output}, 2, code);
}

char *create_multityped_action_spec(FMStructDescList *lists, char *code)
{
    size_t count = 0;

    while (lists && lists[count])
        count++;
    return write_spec(EV_MULTI, lists, count, code);
}

static bool read_type(ev_action *action, const char *text, size_t length)
{
    char *bytes = *text == '-' ? NULL : ev_allocate(length);
    cairn_type *type = NULL;
    bool good =
        *text == '-' ||
        (bytes && ev_check(cairn_type_from_description(bytes, ev_decode_base64(text, bytes), &type),
                           "read an action's spec"));

    free(bytes);
    if (good && EV_PUSH(&action->inputs, type))
        return true;
    cairn_type_release(type);
    return false;
}

static bool read_into(ev_action *action, const char *at)
{
    size_t untyped = 0;

    action->kind = (ev_kind)*at++;
    for (size_t length; *at == ' '; at += length) {
        length = strcspn(++at, " \n");
        untyped += *at == '-';
        if (untyped > 1 || !read_type(action, at, length))
            return false;
    }
    if (action->kind == EV_TRANSFORM && action->inputs.count == 2)
        action->output = action->inputs.at[--action->inputs.count];
    return *at == '\n' && (action->source = ev_copy_text(at + 1)) &&
           (action->kind == EV_MULTI ? action->inputs.count > 0 : action->inputs.count == 1) &&
           (action->kind != EV_TRANSFORM || action->output);
}

ev_action *ev_read_spec(const char *spec)
{
    const char *rest = spec && strncmp(spec, MARK, strlen(MARK)) == 0 ? spec + strlen(MARK) : "";
    ev_action *action = *rest && strchr("frtm", *rest) ? ev_allocate(sizeof *action) : NULL;

    if (action && read_into(action, rest))
        return action;
    ev_say("this is no spec that create_..._action_spec has made, or it lacks a format");
    ev_free_action(action);
    return NULL;
}
