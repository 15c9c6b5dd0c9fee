/* Messages on connections. A handler runs as a task, outside the inbox, so that it can wait for a
 * later message. */
#include "stones/evpath/manager/manager.h"

typedef struct letter {
    CMConnection conn;
    cairn_event *event;
} letter;

static CMFormat add_format(CManager cm, cairn_type *type, FMStructDescList given)
{
    CMFormat format = NULL;

    ev_lock(cm);
    for (size_t i = 0; type && !format && i < cm->message_formats.count; i++) {
        if (cairn_type_id(cm->message_formats.at[i]->type) == cairn_type_id(type))
            format = cm->message_formats.at[i];
    }
    if (format) {
        format->given = given ? given : format->given;
    } else if (type && EV_RESERVE(&cm->message_formats, cm->message_formats.count + 1) &&
               (format = ev_allocate(sizeof *format))) {
        *format = (struct _CMFormat){cm, type, .given = given};
        cm->message_formats.at[cm->message_formats.count++] = format;
        type = NULL;
    }
    ev_unlock(cm);
    cairn_type_release(type);
    return format;
}

CMFormat CMregister_format(CManager cm, FMStructDescList list)
{
    return add_format(cm, ev_type_of(list), list);
}

CMFormat CMregister_simple_format(CManager cm, char *name, FMFieldList fields, int size)
{
    return add_format(cm, ev_type_of((FMStructDescRec[]){{name, fields, size, NULL}, {0}}), NULL);
}

CMFormat CMlookup_format(CManager cm, FMStructDescList list)
{
    CMFormat found = NULL;

    ev_lock(cm);
    for (size_t i = 0; list && i < cm->message_formats.count; i++)
        found = cm->message_formats.at[i]->given == list ? cm->message_formats.at[i] : found;
    ev_unlock(cm);
    return found;
}

void CMregister_handler(CMFormat format, CMHandlerFunc handler, void *data)
{
    if (!format)
        return;
    ev_lock(format->cm);
    format->handler = handler;
    format->data = data;
    ev_unlock(format->cm);
}

void CMregister_invalid_message_handler(CManager cm, CMUnregCMHandler handler)
{
    ev_lock(cm);
    cm->on_unknown = handler;
    ev_unlock(cm);
}

int CMwrite_attr(CMConnection conn, CMFormat format, void *message, attr_list attrs)
{
    if (!conn || !format)
        return ev_say("CMwrite needs a connection and a format");
    return ev_write(conn, &(ev_parcel){format->type, message, NULL, ev_translate(attrs)}) ==
           CAIRN_OK;
}

int CMwrite(CMConnection conn, CMFormat format, void *message)
{
    return CMwrite_attr(conn, format, message, NULL);
}

static CMFormat choose(CManager cm, const cairn_type *sent)
{
    CMFormat chosen = NULL;
    size_t best = 0;

    for (size_t i = 0; best < SIZE_MAX && i < cm->message_formats.count; i++) {
        CMFormat next = cm->message_formats.at[i];
        size_t fitness = next->handler ? ev_fitness(sent, next->type) : 0;

        if (fitness > best) {
            best = fitness;
            chosen = next;
        }
    }
    return chosen;
}

/* The converter is out of the format meanwhile, since the handler may be entered again. */
static void handle(CMFormat format, CMHandlerFunc handler, void *data, const letter *mail)
{
    uint64_t sent = cairn_type_id(cairn_event_type(mail->event));
    bool converts = sent != cairn_type_id(format->type);
    cairn_converter *converter = format->spare_from == sent ? format->spare : NULL;
    ev_delivery delivery;

    format->spare = converter ? NULL : format->spare;
    if (ev_check(ev_begin_delivery(format->cm, &delivery, mail->event,
                                   converts ? format->type : NULL, &converter),
                 "convert a message")) {
        ev_innermost->delivery = &delivery;
        handler(format->cm, mail->conn, (void *)delivery.record, data, delivery.list);
        ev_innermost->delivery = NULL;
    }
    ev_end_delivery(format->cm, &delivery);
    if (converter) {
        cairn_converter_free(format->spare);
        format->spare = converter;
        format->spare_from = sent;
    }
}

static void deliver(CManager cm, void *arg)
{
    const letter *mail = arg;
    const cairn_type *sent = cairn_event_type(mail->event);

    ev_lock(cm);

    CMFormat format = choose(cm, sent);
    CMHandlerFunc handler = format ? format->handler : NULL;
    void *data = format ? format->data : NULL;
    CMUnregCMHandler on_unknown = cm->on_unknown;

    ev_unlock(cm);
    if (format)
        handle(format, handler, data, mail);
    else if (on_unknown)
        on_unknown(mail->conn, (char *)cairn_type_name(sent));
    else
        ev_say("a message of the format \"%s\" is dropped: it has no handler",
               cairn_type_name(sent));
}

static void discard(void *mail)
{
    cairn_event_release(((letter *)mail)->event);
    free(mail);
}

void ev_post_message(CMConnection conn, cairn_event *event)
{
    letter *mail = ev_allocate(sizeof *mail);

    if (mail && ev_check(cairn_event_keep(event, &mail->event), "receive a message")) {
        mail->conn = conn;
        ev_post(conn->cm, deliver, mail, discard);
    } else {
        free(mail);
    }
}

void ev_free_formats(CManager cm)
{
    for (size_t i = 0; i < cm->message_formats.count; i++) {
        cairn_converter_free(cm->message_formats.at[i]->spare);
        cairn_type_release(cm->message_formats.at[i]->type);
        free(cm->message_formats.at[i]);
    }
    free(cm->message_formats.at);
}
