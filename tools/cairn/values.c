#include "values.h"

#include "text.h"

#include <cairn/values.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

json_t *number_of(cairn_kind kind, const void *number)
{
    char text[CAIRN_NUMBER_JSON];

    return json_loadb(text, cairn_number_json(kind, number, text), JSON_DECODE_ANY, NULL);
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

/* People need no ".0" after a whole number. */
static void write_real(FILE *out, double number, bool json)
{
    char text[CAIRN_NUMBER_JSON];
    size_t length = cairn_number_json(CAIRN_FLOAT64, &number, text);

    fwrite(text, 1, !json && strcmp(text + length - 2, ".0") == 0 ? length - 2 : length, out);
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
