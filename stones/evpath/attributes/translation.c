/* Cairn's attributes are integers, reals and texts. Where the value does not show EVPath's type, a
 * second attribute has that. Buffers and lists travel as base 64. */
#include "stones/evpath/attributes/attributes.h"

#include <pthread.h>
#include <stdio.h>

enum {
    NOTE_NAME = sizeof EV_PRIVATE + EV_ATOM_TEXT
};

/* Threads may submit one list at once. */
static pthread_mutex_t translating = PTHREAD_MUTEX_INITIALIZER;

static const char *note_name(atom_t atom, char out[NOTE_NAME])
{
    snprintf(out, NOTE_NAME, EV_PRIVATE "%x", (unsigned)atom);
    return out;
}

static attr_value_type plain_type(cairn_kind kind, int64_t integer)
{
    if (kind == CAIRN_INT64)
        return integer == (int)integer ? Attr_Int4 : Attr_Int8;
    return kind == CAIRN_FLOAT64 ? Attr_Float8 : Attr_String;
}

static cairn_kind kind_of(attr_value_type type)
{
    return ev_is_integer(type) ? CAIRN_INT64 : ev_is_real(type) ? CAIRN_FLOAT64 : CAIRN_STRING;
}

static cairn_status set_packed(cairn_attributes *out, const char *name, const ev_attribute *item)
{
    ev_bytes packed = {0}, encoded = {0};

    ev_pack_value(&packed, item, 0);
    ev_append_base64(&encoded, packed.at, packed.count);

    char *text = ev_finish_text(&encoded);
    cairn_status status = cairn_attributes_set_text(out, name, packed.failed ? NULL : text);

    free(packed.at);
    free(text);
    return status;
}

static cairn_status translate(cairn_attributes *out, const ev_attribute *item)
{
    char spare[EV_ATOM_TEXT], note[NOTE_NAME];
    const char *name = ev_atom_name(item->atom, spare);
    cairn_kind kind = kind_of(item->type);
    cairn_status status;

    if (kind == CAIRN_INT64)
        status = cairn_attributes_set_integer(out, name, item->integer);
    else if (kind == CAIRN_FLOAT64)
        status = cairn_attributes_set_real(out, name, item->real);
    else if (item->type == Attr_String)
        status = cairn_attributes_set_text(out, name, item->text ? item->text : "");
    else
        status = set_packed(out, name, item);
    if (status != CAIRN_OK || item->type == plain_type(kind, item->integer))
        return status;
    return cairn_attributes_set_integer(out, note_name(item->atom, note), item->type);
}

const cairn_attributes *ev_translate_anew(attr_list list)
{
    pthread_mutex_lock(&translating);
    if (!list->translated &&
        ev_check(list->translation ? cairn_attributes_assign(list->translation, NULL)
                                   : cairn_attributes_create(NULL, &list->translation),
                 "send attributes")) {
        for (size_t i = 0; i < list->items.count; i++)
            ev_check(translate(list->translation, &list->items.at[i]), "send an attribute");
        list->translated = true;
    }
    pthread_mutex_unlock(&translating);
    return list->translation;
}

static bool is_private(const char *name)
{
    return strncmp(name, EV_PRIVATE, sizeof EV_PRIVATE - 1) == 0;
}

static bool has_notes(const cairn_attributes *attributes)
{
    cairn_attribute next;

    for (size_t i = 0; cairn_attributes_at(attributes, i, &next); i++) {
        if (is_private(next.name))
            return true;
    }
    return false;
}

/* A snippet may have changed the value since the note was made. */
static attr_value_type type_of(const cairn_attribute *item, atom_t atom,
                               const cairn_attributes *notes)
{
    attr_value_type plain = plain_type(item->kind, item->integer);
    char name[NOTE_NAME];
    cairn_attribute note;

    if (!notes || plain == Attr_Int8 ||
        !cairn_attributes_find(notes, note_name(atom, name), &note) ||
        note.integer <= Attr_Undefined || note.integer > Attr_Float4)
        return plain;
    return kind_of((attr_value_type)note.integer) == item->kind ? (attr_value_type)note.integer
                                                                : plain;
}

static void merge_text(attr_list list, ev_attribute made, const char *text)
{
    const ev_attribute *old = ev_find_attribute(list, made.atom);

    if (old && old->type == Attr_String && old->text && strcmp(old->text, text) == 0)
        return;

    char *copy = ev_copy_text(text);

    if (made.type == Attr_String) {
        set_string_attr(list, made.atom, copy);
        return;
    }
    if (copy && ev_unpack_value(&made, copy, ev_decode_base64(copy, copy), 0))
        ev_put_attribute(list, made);
    free(copy);
}

void ev_merge_translation(attr_list list, const cairn_attributes *attributes)
{
    const cairn_attributes *notes = has_notes(attributes) ? attributes : NULL;
    cairn_attribute next;

    for (size_t i = 0; cairn_attributes_at(attributes, i, &next); i++) {
        if (is_private(next.name))
            continue;

        atom_t atom = ev_atom_named(next.name);
        ev_attribute made = {atom, type_of(&next, atom, notes), .integer = next.integer};
        const ev_attribute *old = ev_find_attribute(list, atom);

        if (next.kind == CAIRN_FLOAT64)
            made.real = next.real;
        if (next.kind == CAIRN_STRING)
            merge_text(list, made, next.text);
        else if (!old || old->type != made.type || old->integer != made.integer)
            ev_put_attribute(list, made);
    }
}

attr_list ev_list_of(const cairn_attributes *attributes)
{
    attr_list list = attributes ? create_attr_list() : NULL;

    if (list)
        ev_merge_translation(list, attributes);
    return list;
}
