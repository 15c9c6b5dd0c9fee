/* Attribute lists as bytes and as text. A list is a mark, the size of the rest, and then for each
 * attribute its type in a byte, its name with a NUL, the size of its value, and that value. Sizes
 * have 32 bits, and all numbers are little-endian. */
#include "stones/evpath/attributes/attributes.h"

#include <endian.h>

static const char mark[2] = {'A', 1};

enum {
    SIZE = sizeof(uint32_t),
    LEAD = sizeof mark + SIZE
};

struct Attr_tmp_buffer {
    ev_bytes bytes;
};

static size_t begin_sized(ev_bytes *out)
{
    ev_append(out, &(uint32_t){0}, SIZE);
    return out->count;
}

static void end_sized(ev_bytes *out, size_t start)
{
    if (!out->failed)
        memcpy(out->at + start - SIZE, &(uint32_t){htole32((uint32_t)(out->count - start))}, SIZE);
}

static size_t size_at(const char *bytes)
{
    uint32_t size;

    memcpy(&size, bytes, SIZE);
    return le32toh(size);
}

static void pack(ev_bytes *out, attr_list list, unsigned depth)
{
    char spare[EV_ATOM_TEXT];

    if (depth == EV_LIST_DEPTH && !out->failed)
        out->failed = !ev_say("attribute lists lie more than %d deep", EV_LIST_DEPTH);
    ev_append(out, mark, sizeof mark);

    size_t start = begin_sized(out);

    for (int i = 0; i < attr_count(list) && !out->failed; i++) {
        const ev_attribute *next = &list->items.at[i];
        const char *name = ev_atom_name(next->atom, spare);

        ev_append(out, &(char){(char)next->type}, 1);
        ev_append(out, name, strlen(name) + 1);

        size_t value = begin_sized(out);

        ev_pack_value(out, next, depth);
        end_sized(out, value);
    }
    end_sized(out, start);
}

void ev_pack_value(ev_bytes *out, const ev_attribute *attribute, unsigned depth)
{
    if (attribute->type == Attr_List)
        pack(out, attribute->list, depth + 1);
    else if (attribute->type == Attr_Opaque)
        ev_append(out, attribute->opaque.buffer, (size_t)attribute->opaque.length);
    else if (attribute->type != Attr_String)
        ev_append(out, &(uint64_t){htole64((uint64_t)attribute->integer)}, sizeof(uint64_t));
    else if (attribute->text)
        ev_append(out, attribute->text, strlen(attribute->text) + 1);
}

/* Returns where the next starts, or NULL. */
static const char *unpack_entry(attr_list list, const char *at, const char *end, unsigned depth)
{
    const char *name = at + 1, *nul = memchr(name, 0, (size_t)(end - name));

    if (!nul || end - nul <= SIZE || size_at(nul + 1) > (size_t)(end - nul) - 1 - SIZE)
        return NULL;

    ev_attribute made = {ev_atom_named(name), (attr_value_type)(uint8_t)*at, {0}};
    const char *value = nul + 1 + SIZE;
    size_t size = size_at(nul + 1);

    if (!ev_unpack_value(&made, value, size, depth) || !ev_put_attribute(list, made))
        return NULL;
    return value + size;
}

static attr_list unpack(const char *bytes, size_t size, unsigned depth)
{
    if (size < LEAD || memcmp(bytes, mark, sizeof mark) != 0 || depth == EV_LIST_DEPTH ||
        size_at(bytes + sizeof mark) > size - LEAD)
        return NULL;

    const char *at = bytes + LEAD, *end = at + size_at(bytes + sizeof mark);
    attr_list list = create_attr_list();

    while (at && at < end)
        at = unpack_entry(list, at, end, depth);
    if (at)
        return list;
    free_attr_list(list);
    return NULL;
}

bool ev_unpack_value(ev_attribute *attribute, const char *bytes, size_t size, unsigned depth)
{
    uint64_t bits;

    switch (attribute->type) {
    case Attr_List:
        return (attribute->list = unpack(bytes, size, depth + 1)) != NULL;
    case Attr_Opaque:
        attribute->opaque =
            (attr_opaque){(int)size, size <= INT32_MAX ? ev_copy(bytes, size) : NULL};
        return attribute->opaque.buffer != NULL;
    case Attr_String:
        attribute->text = NULL;
        return size == 0 || (bytes[size - 1] == 0 && (attribute->text = ev_copy(bytes, size)));
    default:
        if (size != sizeof bits || !(ev_is_integer(attribute->type) || ev_is_real(attribute->type)))
            return false;
        memcpy(&bits, bytes, sizeof bits);
        attribute->integer = (int64_t)le64toh(bits);
        return true;
    }
}

AttrBuffer create_AttrBuffer(void)
{
    return ev_allocate(sizeof(struct Attr_tmp_buffer));
}

void free_AttrBuffer(AttrBuffer buffer)
{
    if (buffer)
        free(buffer->bytes.at);
    free(buffer);
}

void *encode_attr_for_xmit(attr_list list, AttrBuffer buffer, int *length)
{
    buffer->bytes.count = 0;
    buffer->bytes.failed = false;
    pack(&buffer->bytes, list, 0);
    *length = buffer->bytes.failed ? 0 : (int)buffer->bytes.count;
    return buffer->bytes.failed ? NULL : buffer->bytes.at;
}

attr_list decode_attr_from_xmit(void *bytes)
{
    attr_list list = bytes ? unpack(bytes, SIZE_MAX, 0) : NULL;

    if (bytes && !list)
        ev_say("decode_attr_from_xmit was given bytes that are no attribute list of Cairn's");
    return list;
}

char *attr_list_to_string(attr_list list)
{
    ev_bytes packed = {0}, text = {0};

    if (!list)
        return NULL;
    pack(&packed, list, 0);
    text.failed = packed.failed;
    ev_append_base64(&text, packed.at, packed.count);
    free(packed.at);
    return ev_finish_text(&text);
}

/* The text is not repeated, since it may be most of a key. */
attr_list attr_list_from_string(const char *text)
{
    char *bytes = text ? ev_copy_text(text + strspn(text, " \t\n")) : NULL;
    attr_list list = bytes ? unpack(bytes, ev_decode_base64(bytes, bytes), 0) : NULL;

    if (bytes && !list)
        ev_say("a text of %zu characters is no attribute list; it may be cut short, or be from a "
               "program that does not run on Cairn",
               strlen(text));
    free(bytes);
    return list;
}

char *atl_base64_encode(char *bytes, unsigned int length)
{
    ev_bytes text = {0};

    ev_append_base64(&text, bytes, length);
    return ev_finish_text(&text);
}

int atl_base64_decode(unsigned char *text, unsigned char *bytes)
{
    return (int)ev_decode_base64((const char *)text, bytes ? bytes : text);
}
