/* EVPath's attribute lists, and their passage to and from Cairn's. */
#ifndef EVPATH_ATTRIBUTES_H
#define EVPATH_ATTRIBUTES_H

#include "stones/evpath/common.h"

#include <atl.h>
#include <cairn/attributes.h>

#include <stdatomic.h>

/* Attributes of Cairn's whose names start so are this library's own, and no handler sees them. */
#define EV_PRIVATE "cairn.evpath."

enum {
    EV_ATOM_TEXT = 16,  /* room for the name of an atom that has none */
    EV_LIST_DEPTH = 16, /* of lists within lists */
};

typedef struct ev_attribute {
    atom_t atom;
    attr_value_type type;
    union {
        int64_t integer;
        double real;
        char *text;
        attr_list list;
        attr_opaque opaque;
    };
} ev_attribute;

struct _attr_list_struct {
    atomic_int references;
    atomic_bool translated; /* `translation` is up to date */
    cairn_attributes *translation;
    EV_ARRAY(ev_attribute) items;
};

/* atoms.c */

/* An atom that has no name goes by its number, as "#12". The second undoes that. */
const char *ev_atom_name(atom_t atom, char spare[EV_ATOM_TEXT]);
atom_t ev_atom_named(const char *name);

/* lists.c */

ev_attribute *ev_find_attribute(attr_list list, atom_t atom);
/* It takes over what the attribute points to, even if it fails. */
bool ev_put_attribute(attr_list list, ev_attribute attribute);

static inline bool ev_is_integer(attr_value_type type)
{
    return type == Attr_Int4 || type == Attr_Int8 || type == Attr_Atom;
}

static inline bool ev_is_real(attr_value_type type)
{
    return type == Attr_Float4 || type == Attr_Float8 || type == Attr_Float16;
}

/* packing.c */

void ev_pack_value(ev_bytes *out, const ev_attribute *attribute, unsigned depth);
/* The attribute has its atom and type. Returns false if the bytes are not such a value. */
bool ev_unpack_value(ev_attribute *attribute, const char *bytes, size_t size, unsigned depth);

/* translation.c */

const cairn_attributes *ev_translate_anew(attr_list list);

/* Gives Cairn's list with the same attributes, which is valid as long as `list`. */
static inline const cairn_attributes *ev_translate(attr_list list)
{
    if (!list || !list->items.count)
        return NULL;
    return atomic_load_explicit(&list->translated, memory_order_acquire) ? list->translation
                                                                         : ev_translate_anew(list);
}

/* Sets in `list` what `attributes` has, and leaves alone what has that value already. */
void ev_merge_translation(attr_list list, const cairn_attributes *attributes);
/* A new list, or NULL for NULL. */
attr_list ev_list_of(const cairn_attributes *attributes);

#endif
