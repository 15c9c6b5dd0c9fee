#include "stones/topics/note.h"

#include "stones/bridge.h"
#include "stones/topics/member.h"

#include <cairn/fields.h>

cairn_status note_type_create(cairn_type **type)
{
    static const cairn_field fields[] = {
        CAIRN_FIELD(note, kind),   CAIRN_FIELD(note, flag),    CAIRN_FIELD(note, id),
        CAIRN_FIELD(note, number), CAIRN_FIELD(note, count),   CAIRN_FIELD(note, name),
        CAIRN_FIELD(note, filter), CAIRN_FIELD(note, contact),
    };

    return cairn_type_create("cairn_topic_note", sizeof(note), fields, CM_COUNT(fields), type);
}

void note_send(const cairn_topics *member, cairn_stone *bridge, note said)
{
    if (!bridge)
        return;
    (void)stone_send(bridge, member->note_type, &said, NULL, 0);
    if (bridge_stream(bridge) && bridge_transport(bridge))
        cm_stream_hurry(bridge_stream(bridge));
}

note note_of(const cairn_topics *member, const cairn_event *event)
{
    note said = {NOTE_NONE};

    if (event->type->id == member->note_type->id && event->origin)
        said = *(const note *)event->record;
    said.name = said.name ? said.name : "";
    said.filter = said.filter ? said.filter : "";
    said.contact = said.contact ? said.contact : "";
    return said;
}

cairn_status note_desk_create(cairn_node *node, const char *name, cairn_action *action,
                              cairn_hangup_action *on_hangup, void *arg, cairn_stone **desk)
{
    CM_TRY(terminal_create(node, name, NULL, action, arg, desk));
    (*desk)->trusted = true;
    (*desk)->on_hangup = on_hangup;
    (*desk)->hangup_arg = arg;
    return CAIRN_OK;
}

cairn_status note_bridge_create(cairn_stone *desk, const char *contact, const char *target,
                                cairn_stone **bridge)
{
    cairn_stone *made;

    CM_TRY(bridge_create(desk->node, contact, target, &made));
    if (stone_link(made, desk) != CAIRN_OK) {
        stone_destroy(made);
        return cm_fail_memory();
    }
    *bridge = made;
    return CAIRN_OK;
}
