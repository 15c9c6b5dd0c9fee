/* Encoding records. */
#include "stones/evpath/formats/formats.h"

struct _FFSBuffer {
    ev_bytes bytes;
    char *fixed;
    size_t fixed_size;
    struct FFSEncodeVec vector[2];
};

static cairn_status encode_after_header(const cairn_type *type, const void *record, ev_bytes *out,
                                        size_t *size)
{
    return cairn_encode(type, record, out->at + sizeof(ev_header),
                        out->capacity - sizeof(ev_header), size);
}

bool ev_encode(const cairn_type *type, const void *record, bool described, ev_bytes *out)
{
    size_t size = cairn_type_size(type), description_size = 0;
    const void *description = described ? cairn_type_description(type, &description_size) : NULL;
    size_t beside = sizeof(ev_header) + description_size;

    if (!EV_RESERVE(out, beside + size))
        return false;

    cairn_status status = encode_after_header(type, record, out, &size);

    if (status == CAIRN_LIMIT && EV_RESERVE(out, beside + size))
        status = encode_after_header(type, record, out, &size);
    if (!ev_check(status, "encode a record"))
        return false;

    ev_header *header = (ev_header *)out->at;

    *header = (ev_header){.description_size = (uint32_t)description_size, .record_size = size};
    ev_write_id(type, header->id);
    out->count = sizeof *header + size;
    out->failed = false;
    ev_append(out, description, description_size);
    return !out->failed;
}

FFSBuffer create_FFSBuffer(void)
{
    return ev_allocate(sizeof(struct _FFSBuffer));
}

FFSBuffer create_fixed_FFSBuffer(char *memory, size_t size)
{
    FFSBuffer buffer = create_FFSBuffer();

    if (buffer) {
        buffer->fixed = memory;
        buffer->fixed_size = size;
    }
    return buffer;
}

void free_FFSBuffer(FFSBuffer buffer)
{
    if (buffer)
        free(buffer->bytes.at);
    free(buffer);
}

char *FFSencode(FFSBuffer buffer, FMFormat format, void *record, size_t *size)
{
    *size = 0;
    if (!buffer || !format) {
        ev_say("FFSencode needs a buffer and a format");
        return NULL;
    }
    if (!ev_encode(format->type, record, !format->local, &buffer->bytes))
        return NULL;
    if (buffer->fixed && buffer->bytes.count > buffer->fixed_size) {
        ev_say("a record of %zu bytes does not fit a fixed buffer of %zu", buffer->bytes.count,
               buffer->fixed_size);
        return NULL;
    }
    *size = buffer->bytes.count;
    return buffer->fixed ? memcpy(buffer->fixed, buffer->bytes.at, *size) : buffer->bytes.at;
}

FFSEncodeVector FFSencode_vector(FFSBuffer buffer, FMFormat format, void *record)
{
    size_t size;
    char *encoded = FFSencode(buffer, format, record, &size);

    if (!encoded)
        return NULL;
    buffer->vector[0] = (struct FFSEncodeVec){encoded, size};
    return buffer->vector;
}
