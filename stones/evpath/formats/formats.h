/* FFS's formats, which are Cairn's types, and its encoded records. */
#ifndef EVPATH_FORMATS_H
#define EVPATH_FORMATS_H

#include "stones/evpath/common.h"

#include <cairn/codec.h>
#include <ffs.h>

/* What starts an encoded record. Cairn's encoding follows, and then the description, if it has one.
 * An ID is a mark and the type's id. */
enum {
    EV_ID_SIZE = 12,
    EV_ALIGNMENT = 16
};

typedef struct ev_header {
    char id[EV_ID_SIZE];
    uint32_t description_size;
    uint64_t record_size;
    uint64_t unused;
} ev_header;

struct _FMFormatBody {
    FMContext context;
    int index;
    cairn_type *type;
    bool local; /* its records carry no description */
    char id[EV_ID_SIZE];
    FMStructDescList given; /* only to be compared */
    FMStructDescList list;  /* these two are made when they are first asked for */
    char *sized_description;
};

#define EV_FIELD(S, member, type, size)                                                            \
    {                                                                                              \
#member, type, size, offsetof(S, member)                                                   \
    }
#define EV_INT_FIELD(S, member) EV_FIELD(S, member, "integer", sizeof(int))
#define EV_TEXT_FIELD(S, member) EV_FIELD(S, member, "string", sizeof(char *))

/* fields.c. Those that fail say why. */

/* The caller releases the type. */
cairn_type *ev_type_of(FMStructDescList list);
/* The caller frees it with FMfree_struct_list. */
FMStructDescList ev_list_of_type(const cairn_type *type);
/* How well an event of `sent` suits an action that takes `wanted`: 0 if they have different names,
 * and more the more fields they share. */
size_t ev_fitness(const cairn_type *sent, const cairn_type *wanted);

/* A field's type, such as "(*node)[degree]", taken apart. */
typedef struct ev_field_type {
    char base[256];
    char shape[512]; /* as Cairn spells it */
    size_t count;    /* of the elements that lie in the structure itself */
    bool indirect;   /* those are pointers */
} ev_field_type;

bool ev_read_field_type(const char *text, ev_field_type *type);
/* 0 if it is none of FFS's own types, in that size. */
cairn_kind ev_kind_of(const char *base, int size);

/* contexts.c */

void ev_write_id(const cairn_type *type, char id[EV_ID_SIZE]);
/* Gives the context's format for a type, which it takes over. NULL gives NULL. */
FMFormat ev_adopt_type(FMContext context, cairn_type *type);
/* The format of an encoded record of at most `length` bytes, whose header it checks and copies. */
FMFormat ev_format_of_record(FMContext context, const char *encoded, size_t length,
                             ev_header *header);

/* encode.c */

/* Puts an encoded record in `out`, in place of what that held. */
bool ev_encode(const cairn_type *type, const void *record, bool described, ev_bytes *out);

/* records.c */

void ev_free_elements(const cairn_type *type, void *record);

#endif
