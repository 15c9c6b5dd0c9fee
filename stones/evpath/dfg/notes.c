#include "stones/evpath/dfg/dfg.h"

CMFormat ev_note_format(CManager cm, bool to_master)
{
    static FMField link[] = {EV_INT_FIELD(ev_link, stone), EV_TEXT_FIELD(ev_link, contact), {0}};
    static FMField placed[] = {EV_INT_FIELD(ev_placed, stone),
                               EV_INT_FIELD(ev_placed, seconds),
                               EV_INT_FIELD(ev_placed, microseconds),
                               EV_INT_FIELD(ev_placed, attrs_version),
                               EV_INT_FIELD(ev_placed, action_count),
                               EV_INT_FIELD(ev_placed, link_count),
                               EV_TEXT_FIELD(ev_placed, attrs),
                               EV_FIELD(ev_placed, actions, "string[action_count]", sizeof(char *)),
                               EV_FIELD(ev_placed, links, "link[link_count]", sizeof(ev_link)),
                               {0}};
    static FMField note[] = {EV_INT_FIELD(ev_note, topic),
                             EV_INT_FIELD(ev_note, value),
                             EV_INT_FIELD(ev_note, count),
                             EV_TEXT_FIELD(ev_note, name),
                             EV_TEXT_FIELD(ev_note, contact),
                             EV_FIELD(ev_note, stones, "placed[count]", sizeof(ev_placed)),
                             {0}};
    static FMStructDescRec lists[2][4] = {
        {{EV_PRIVATE "order", note, sizeof(ev_note), NULL},
         {"placed", placed, sizeof(ev_placed), NULL},
         {"link", link, sizeof(ev_link), NULL}},
        {{EV_PRIVATE "news", note, sizeof(ev_note), NULL},
         {"placed", placed, sizeof(ev_placed), NULL},
         {"link", link, sizeof(ev_link), NULL}},
    };

    return CMregister_format(cm, lists[to_master]);
}

/* Actions and contacts are the master's own, and never change. */
void ev_clear_note(ev_note *note)
{
    for (int i = 0; i < note->count; i++) {
        free(note->stones[i].attrs);
        free(note->stones[i].actions);
        free(note->stones[i].links);
    }
    free(note->stones);
    *note = (ev_note){0};
}
