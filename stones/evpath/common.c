#include "stones/evpath/common.h"

#include <chr_time.h>
#include <evpath.h>

#include <stdarg.h>
#include <time.h>

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

bool ev_say(const char *format, ...)
{
    char message[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    message[strcspn(message, "\n")] = 0;
    cairn_log(message);
    return false;
}

bool ev_check(cairn_status status, const char *what)
{
    return status == CAIRN_OK || ev_say("cannot %s: %s", what, cairn_last_error());
}

static void *checked(void *memory)
{
    if (!memory)
        ev_say("out of memory");
    return memory;
}

void *ev_allocate(size_t size)
{
    return checked(calloc(1, size ? size : 1));
}

void *ev_copy(const void *bytes, size_t size)
{
    void *copy = bytes ? checked(malloc(size ? size : 1)) : NULL;

    return copy ? memcpy(copy, bytes, size) : NULL;
}

char *ev_copy_text(const char *text)
{
    return text ? ev_copy(text, strlen(text) + 1) : NULL;
}

char *ev_format(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);
    return checked(text);
}

bool ev_grow(void *at, size_t *capacity, size_t wanted, size_t element)
{
    size_t count = wanted > 2 * *capacity + 4 ? wanted : 2 * *capacity + 4;
    void *old, *grown;

    memcpy(&old, at, sizeof old);
    grown = checked(reallocarray(old, count, element));
    if (grown) {
        memcpy(at, &grown, sizeof grown);
        *capacity = count;
    }
    return grown != NULL;
}

void ev_append(ev_bytes *out, const void *bytes, size_t size)
{
    out->failed = out->failed || !EV_RESERVE(out, out->count + size);
    if (out->failed || size == 0)
        return;
    memcpy(out->at + out->count, bytes, size);
    out->count += size;
}

void ev_append_text(ev_bytes *out, const char *text)
{
    ev_append(out, text, strlen(text));
}

void ev_append_base64(ev_bytes *out, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += 3) {
        size_t taken = size - at < 3 ? size - at : 3;
        uint8_t in[3] = {0};
        char group[4] = {'=', '=', '=', '='};

        memcpy(in, (const char *)bytes + at, taken);
        for (size_t i = 0; i <= taken; i++)
            group[i] = digits[(in[0] << 16 | in[1] << 8 | in[2]) >> (18 - 6 * i) & 63];
        ev_append(out, group, sizeof group);
    }
}

char *ev_finish_text(ev_bytes *out)
{
    ev_append(out, "", 1);
    if (!out->failed)
        return out->at;
    free(out->at);
    return NULL;
}

size_t ev_decode_base64(const char *text, void *out)
{
    unsigned bits = 0, held = 0;
    size_t size = 0;

    for (const char *digit; *text && (digit = strchr(digits, *text)); text++) {
        bits = (bits << 6 | (unsigned)(digit - digits)) & 0xffff;
        held += 6;
        if (held >= 8)
            ((uint8_t *)out)[size++] = (uint8_t)(bits >> (held -= 8));
    }
    return size;
}

double ev_now(void)
{
    chr_time now;

    chr_get_time(&now);
    return chr_time_to_secs(&now);
}

void *CMmalloc(long size)
{
    return checked(malloc(size ? (size_t)size : 1));
}

void *CMrealloc(void *memory, long size)
{
    return checked(realloc(memory, size ? (size_t)size : 1));
}

void CMfree(void *memory)
{
    free(memory);
}

void atl_free(void *memory)
{
    free(memory);
}

void ffs_free(void *memory)
{
    free(memory);
}
