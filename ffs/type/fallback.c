/* Reads a field's fallback from text, in the same way in every locale. */
#include "ffs/kind.h"
#include "ffs/number.h"
#include "ffs/type/build.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define BLANKS " \t\r\n"
#define bad_fallback(field, format, ...)                                                           \
    ffs_refuse(field, "has the fallback \"%.80s\", " format, (field)->fallback, ##__VA_ARGS__)

static bool read_integer(const char *text, ffs_number *number)
{
    const char *digits = text + (*text == '-' || *text == '+');
    char *end;

    errno = 0;
    *number = ffs_integer(CAIRN_UINT64, strtoull(digits, &end, 0));
    number->negative = *text == '-' && number->magnitude;
    return *digits >= '0' && *digits <= '9' && errno == 0 && !*end;
}

/* "1.5", "2i" or "1.5-2i". */
static bool read_complex(cairn_kind kind, const char *text, ffs_number *number)
{
    const char *rest = ffs_read_real(kind, text, &number->real);

    if (!rest || !*rest)
        return rest;
    if (*rest == '+' || *rest == '-') {
        rest = ffs_read_real(kind, rest, &number->imaginary);
    } else {
        number->imaginary = number->real;
        number->real = 0;
    }
    return rest && strcmp(rest, "i") == 0;
}

static bool read_number(const cairn_field *field, const char *word, ffs_number *number)
{
    const cairn_enumerator *named = field->type ? ffs_enumerator_named(field->type, word) : NULL;

    if (named)
        *number = ffs_integer(field->type->kind, (uint64_t)named->value);
    else if (field->kind == CAIRN_BOOL && (!strcmp(word, "true") || !strcmp(word, "false")))
        *number = ffs_integer(CAIRN_UINT8, *word == 't');
    else if (field->kind >= CAIRN_FLOAT32 && field->kind <= CAIRN_COMPLEX128)
        return read_complex(field->kind, word, number);
    else
        return read_integer(word, number);
    return true;
}

static bool read_value(const cairn_field *field, const char *text, size_t size, void *out)
{
    char word[FFS_MAX_NAME + 1];
    ffs_number number = {0};

    for (; size && strchr(BLANKS, *text); size--)
        text++;
    while (size && strchr(BLANKS, text[size - 1]))
        size--;
    if (size > FFS_MAX_NAME)
        return false;
    *(char *)mempcpy(word, text, size) = '\0';
    return read_number(field, word, &number) &&
           ffs_store_number(field->type ? field->type->kind : field->kind, number, out);
}

/* One value, or "{1, 2, 3}". */
static cairn_status read_values(cairn_type *type, const cairn_field *field, ffs_fallback *fallback)
{
    const char *at = field->fallback + strspn(field->fallback, BLANKS), *end = at + strlen(at);
    size_t size = ffs_element_size(field);

    fallback->list = *at == '{';
    fallback->count = 1;
    if (fallback->list) {
        end = strchr(++at, '}');
        if (!end || end[1 + strspn(end + 1, BLANKS)])
            return bad_fallback(field, "which is not a list like \"{1, 2, 3}\"");
        for (const char *c = at; c < end; c++)
            fallback->count += *c == ',';
    }

    char *values = ffs_family_take(type->family, fallback->count, size);

    if (!values)
        return CAIRN_NO_MEMORY;
    fallback->values = values;
    for (size_t i = 0; i < fallback->count; i++) {
        size_t length = i + 1 < fallback->count ? strcspn(at, ",") : (size_t)(end - at);

        if (!read_value(field, at, length, values + i * size))
            return bad_fallback(field, "which is not a value of %s",
                                field->type ? field->type->name : cairn_kind_name(field->kind));
        at += length + 1;
    }
    return CAIRN_OK;
}

static cairn_status read_chars(const cairn_field *field, ffs_member *member)
{
    size_t length = strlen(field->fallback);
    bool text = member->shape.rank > 0;

    if (member->shape.rank > 1 || (!text && length > 1))
        return bad_fallback(field, "but it holds %s", text ? "several texts" : "one character");
    member->fallback = (ffs_fallback){field->fallback, text ? length + 1 : 1, text};
    return CAIRN_OK;
}

cairn_status ffs_read_fallback(cairn_type *type, cairn_field *field, ffs_member *member)
{
    const char *kept = ffs_family_text(type->family, field->fallback);

    if (!kept)
        return CAIRN_NO_MEMORY;
    field->fallback = kept;
    if (member->shape.pointer)
        return bad_fallback(field, "but a pointer falls back to NULL");
    if (field->kind == CAIRN_RECORD)
        return bad_fallback(field, "but a record takes those of its own fields");
    if (field->kind == CAIRN_STRING)
        member->fallback = (ffs_fallback){&field->fallback, 1, false};
    else if (field->kind == CAIRN_CHAR)
        CM_TRY(read_chars(field, member));
    else
        CM_TRY(read_values(type, field, &member->fallback));
    if (member->fallback.list && member->cell != member->element)
        return bad_fallback(field, "but only a fixed array can fall back to a list or a text");
    if (member->fallback.count > member->count)
        return bad_fallback(field, "which needs %zu elements, but it has %zu",
                            member->fallback.count, member->count);
    return CAIRN_OK;
}
