#include "stones/define/parcel.h"

#include "cod/state.h"
#include "stones/event.h"

/* What stands for a type; a greater number is of one that has been described before. */
enum {
    NO_TYPE,
    NEW_TYPE,
    FIRST_KNOWN_TYPE
};

void parcel_clear(parcel *self)
{
    for (size_t i = 0; i < self->types.count; i++)
        cairn_type_release(self->types.at[i]);
    free(self->types.at);
    free(self->bytes.at);
    cm_fault_clear(&self->fault);
    *self = (parcel){0};
}

bool parcel_keep(parcel *self, cairn_status status)
{
    cm_fault_keep(&self->fault, status);
    return self->fault.status == CAIRN_OK;
}

static void *malformed(parcel *in)
{
    parcel_keep(in, cm_fail(CAIRN_CORRUPT, "a message between nodes is malformed"));
    return NULL;
}

/* Zeroed room, or NULL. */
static char *extend(parcel *out, size_t size, size_t alignment)
{
    size_t start = cm_round_up(out->bytes.count, alignment), more = start - out->bytes.count + size;

    if (out->fault.status || !parcel_keep(out, CM_RESERVE(&out->bytes, more + 1)))
        return NULL;
    out->bytes.count += more;
    return out->bytes.at + start;
}

static char *advance(parcel *in, uint64_t size, size_t alignment)
{
    size_t start = cm_round_up(in->taken, alignment);

    if (in->fault.status || start > in->bytes.count || size > in->bytes.count - start)
        return malformed(in);
    in->taken = start + size;
    return in->bytes.at + start;
}

void parcel_put_number(parcel *out, uint64_t number)
{
    char *room = extend(out, sizeof number, 1);

    if (room)
        memcpy(room, &number, sizeof number);
}

uint64_t parcel_take_number(parcel *in)
{
    const char *at = advance(in, sizeof(uint64_t), 1);
    uint64_t number = 0;

    if (at)
        memcpy(&number, at, sizeof number);
    return number;
}

size_t parcel_take_count(parcel *in)
{
    uint64_t count = parcel_take_number(in);

    if (count <= (in->bytes.count - in->taken) / sizeof count)
        return (size_t)count;
    malformed(in);
    return 0;
}

static char *put_sized(parcel *out, size_t size, size_t alignment)
{
    parcel_put_number(out, size);
    return extend(out, size, alignment);
}

static char *take_sized(parcel *in, size_t *size, size_t alignment)
{
    uint64_t given = parcel_take_number(in);
    char *at = advance(in, given, alignment);

    *size = at ? (size_t)given : 0;
    return at;
}

void parcel_put_bytes(parcel *out, const void *bytes, size_t size)
{
    char *room = put_sized(out, size, 1);

    if (room && size)
        memcpy(room, bytes, size);
}

const void *parcel_take_bytes(parcel *in, size_t *size)
{
    return take_sized(in, size, 1);
}

void parcel_take_exactly(parcel *in, void *bytes, size_t size)
{
    size_t given;
    const void *at = parcel_take_bytes(in, &given);

    if (given != size)
        at = malformed(in);
    if (size && at)
        memcpy(bytes, at, size);
    else if (size)
        memset(bytes, 0, size);
}

void parcel_put_text(parcel *out, const char *text)
{
    parcel_put_bytes(out, text, text ? strlen(text) + 1 : 0);
}

const char *parcel_take_text(parcel *in)
{
    size_t size;
    const char *text = parcel_take_bytes(in, &size);

    if (size == 0)
        return NULL;
    return text[size - 1] ? malformed(in) : text;
}

void parcel_put_type(parcel *out, const cairn_type *type)
{
    size_t index = 0;

    while (type && index < out->types.count && out->types.at[index]->id != type->id)
        index++;
    if (!type || index < out->types.count) {
        parcel_put_number(out, type ? FIRST_KNOWN_TYPE + index : NO_TYPE);
    } else if (parcel_keep(out, CM_RESERVE(&out->types, 1))) {
        out->types.at[out->types.count++] = ffs_type_hold(type);
        parcel_put_number(out, NEW_TYPE);
        parcel_put_bytes(out, type->description.data, type->description.size);
    }
}

const cairn_type *parcel_take_type(parcel *in)
{
    uint64_t number = parcel_take_number(in);
    ffs_span description;
    cairn_type *type;

    if (number == NO_TYPE)
        return NULL;
    if (number != NEW_TYPE)
        return number - FIRST_KNOWN_TYPE < in->types.count ? in->types.at[number - FIRST_KNOWN_TYPE]
                                                           : malformed(in);
    description.data = parcel_take_bytes(in, &description.size);
    if (!parcel_keep(in, CM_RESERVE(&in->types, 1)) ||
        !parcel_keep(in, ffs_type_parse(description, &type)))
        return NULL;
    in->types.at[in->types.count++] = type;
    if (ffs_type_is_foreign(type))
        parcel_keep(in, cm_fail(CAIRN_UNSUPPORTED, "the other node has another word size"));
    return in->fault.status ? NULL : type;
}

void parcel_put_record(parcel *out, const cairn_type *type, const void *record)
{
    ffs_extent extent;

    if (!parcel_keep(out, ffs_measure(type, record, SIZE_MAX, &extent)))
        return;
    parcel_put_type(out, type);

    char *room = put_sized(out, extent.size, FFS_ALIGNMENT);

    if (room)
        parcel_keep(out, ffs_encode(type, record, &extent, room));
}

const void *parcel_take_record(parcel *in, const cairn_type *type)
{
    const cairn_type *sent = parcel_take_type(in);
    size_t size;
    char *record = take_sized(in, &size, FFS_ALIGNMENT);

    if (!record || !sent || sent->id != type->id)
        return malformed(in);
    return parcel_keep(in, ffs_decode(type, record, size, NULL, 0)) ? record : NULL;
}

void parcel_put_event(parcel *out, const cairn_event *event)
{
    const cairn_event *sent = event->converted ? event->source : event;
    ffs_span attributes = ffs_attributes_encoding(sent->attributes);

    parcel_put_number(out, event->number);
    parcel_put_number(out, event->from);
    parcel_put_bytes(out, attributes.data, attributes.size);
    parcel_put_record(out, sent->type, sent->record);
}

cairn_event *parcel_take_event(parcel *in, cairn_node *node)
{
    uint64_t number = parcel_take_number(in), from = parcel_take_number(in);
    cairn_attributes attributes = {0};
    cairn_event encoded, *event;
    size_t size;

    attributes.bytes = take_sized(in, &attributes.size, 1);

    const cairn_type *type = parcel_take_type(in);
    const char *record = take_sized(in, &size, FFS_ALIGNMENT);

    if (!record || !type || type->kind != CAIRN_RECORD)
        return malformed(in);
    if (!parcel_keep(in, node_intern(node, type, &type)))
        return NULL;
    event_init(&encoded, node, type, record, ffs_attributes_if_any(&attributes));
    if (!parcel_keep(in, event_decode(&encoded, size, NULL, &event)))
        return NULL;
    event->number = number;
    event->from = from;
    return event;
}

void parcel_put_snippet(parcel *out, const cairn_snippet *snippet)
{
    void *bytes = NULL;
    size_t size;

    if (snippet && parcel_keep(out, cod_snippet_save(snippet, &bytes, &size)))
        parcel_put_bytes(out, bytes, size);
    free(bytes);
}

void parcel_take_snippet(parcel *in, cairn_snippet *snippet)
{
    size_t size;
    const void *bytes = snippet ? parcel_take_bytes(in, &size) : NULL;

    if (bytes)
        parcel_keep(in, cod_snippet_load(snippet, bytes, size));
}
