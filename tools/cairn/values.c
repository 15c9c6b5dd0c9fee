#include "values.h"

#include "text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A record's numbers need not be aligned. */
#define LOAD(type, address) (*(type *)memcpy(&(type){0}, address, sizeof(type)))

static json_t *real_of(long double number)
{
    if (isnan(number))
        return json_string("NaN");
    if (isinf(number))
        return json_string(number > 0 ? "Infinity" : "-Infinity");
    if (fabsl(number) > DBL_MAX || (double)number != number)
        return string_of("%.*Lg", LDBL_DECIMAL_DIG, number);
    return json_real((double)number);
}

/* The float nearest to 0.1 becomes the double nearest to 0.1, so that it prints as that. */
static json_t *float_of(float number)
{
    char text[32];

    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtof(text, NULL) == number && (float)strtod(text, NULL) == number)
            break;
    }
    return real_of(strtod(text, NULL));
}

json_t *number_of(cairn_kind kind, const void *number)
{
    const char *second_half = (const char *)number + cairn_kind_size(kind) / 2;

    switch (kind) {
    case CAIRN_INT8:
        return json_integer(LOAD(int8_t, number));
    case CAIRN_INT16:
        return json_integer(LOAD(int16_t, number));
    case CAIRN_INT32:
        return json_integer(LOAD(int32_t, number));
    case CAIRN_INT64:
        return json_integer(LOAD(int64_t, number));
    case CAIRN_UINT8:
        return count_of(LOAD(uint8_t, number));
    case CAIRN_UINT16:
        return count_of(LOAD(uint16_t, number));
    case CAIRN_UINT32:
        return count_of(LOAD(uint32_t, number));
    case CAIRN_UINT64:
        return count_of(LOAD(uint64_t, number));
    case CAIRN_FLOAT32:
        return float_of(LOAD(float, number));
    case CAIRN_FLOAT64:
        return real_of(LOAD(double, number));
    case CAIRN_LONG_DOUBLE:
        return real_of(LOAD(long double, number));
    case CAIRN_COMPLEX64:
        return json_pack("[oo]", float_of(LOAD(float, number)), float_of(LOAD(float, second_half)));
    case CAIRN_COMPLEX128:
        return json_pack("[oo]", real_of(LOAD(double, number)), real_of(LOAD(double, second_half)));
    case CAIRN_BOOL:
        return json_boolean(LOAD(uint8_t, number));
    default:
        return json_null();
    }
}

json_t *text_of(const style *how, const char *text, size_t size)
{
    if (!text)
        return json_null();
    if (how->json)
        return string_of_bytes(text, size);
    char *quoted = quote(text, size);
    json_t *string = json_string(quoted);

    free(quoted);
    return string;
}

size_t shown_of(const style *how, size_t total)
{
    return total < how->limit ? total : how->limit;
}

json_t *list_of(const style *how, json_t *values, size_t total)
{
    if (how->json)
        return json_pack("{so so}", "elements", count_of(total), "values", values);
    if (json_array_size(values) < total)
        json_array_append_new(values, string_of("... %zu more", total - json_array_size(values)));
    return values;
}

json_t *numbers_of(const style *how, cairn_kind kind, const void *numbers, size_t total)
{
    json_t *values = json_array();

    for (size_t i = 0; i < shown_of(how, total); i++)
        json_array_append_new(values,
                              number_of(kind, (const char *)numbers + i * cairn_kind_size(kind)));
    return list_of(how, values, total);
}

/* With no more digits than it takes to read back the same number. JSON's has a point or an
 * exponent, without which -0 would be read as 0. */
static void write_real(FILE *out, double number, bool json)
{
    char text[32];

    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtod(text, NULL) == number)
            break;
    }
    fputs(text, out);
    if (json && !strpbrk(text, ".e"))
        fputs(".0", out);
}

void write_value(FILE *out, json_t *value, bool json)
{
    json_t *member;
    size_t i;

    if (json_is_array(value)) {
        fputc('[', out);
        json_array_foreach (value, i, member) {
            fputs(i ? ", " : "", out);
            write_value(out, member, json);
        }
        fputc(']', out);
    } else if (json_is_real(value)) {
        write_real(out, json_real_value(value), json);
    } else if (json_is_integer(value)) {
        fprintf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else if (json_is_string(value) && !json) {
        fputs(json_string_value(value), out);
    } else {
        write_json(out, json_incref(value), 0);
    }
}

char *render(json_t *value)
{
    char *text;
    size_t size;
    FILE *out = begin_text(&text, &size);

    write_value(out, value, false);
    end_text(out);
    return text;
}
