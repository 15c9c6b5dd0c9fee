#include "stones/ends/json_parse.h"

#include "ffs/kind.h"
#include "stones/ends/json.h"

#include <cairn/values.h>

#include <errno.h>
#include <math.h>
#include <stdio.h>

#define DIGITS "0123456789"
#define NUMERALS DIGITS "+-.eE"
#define FLAGS (JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_ANY)

enum {
    SAFE_DIGITS = 18 /* so many always fit in Jansson's integers */
};

static size_t span(const char *text, size_t size, const char *set)
{
    size_t length = 0;

    while (length < size && text[length] && strchr(set, text[length]))
        length++;
    return length;
}

static bool is_not_finite(const char *word, size_t size)
{
    static const char *const words[] = {"NaN", "Infinity", "-Infinity"};

    for (size_t i = 0; i < CM_COUNT(words); i++) {
        if (size == strlen(words[i]) && memcmp(word, words[i], size) == 0)
            return true;
    }
    return false;
}

static bool may_overflow(const char *word, size_t size)
{
    return span(word, size, DIGITS "-") > 0 && span(word, size, NUMERALS) == size &&
           (size > SAFE_DIGITS || span(word, size, DIGITS "-.") < size);
}

/* The size of the string or word that starts a text; 1 for any other character. */
static size_t token_size(const char *text, size_t size)
{
    size_t length = 1;

    if (*text != '"')
        return CM_MAX(span(text, size, NUMERALS "NaInfity"), 1);
    while (length < size && text[length] != '"')
        length += text[length] == '\\' ? 2 : 1;
    return CM_MIN(length + 1, size);
}

/* Jansson refuses integers from 2^63, reals beyond a double, and the NaN and Infinity that Python
 * writes. This makes an object of each, with its text. */
static cairn_status respell(const char *line, size_t size, line_bytes *out)
{
    static const char before[] = "{\"" LINE_NUMBER "\":\"", after[] = "\"}";

    for (size_t length; size > 0; line += length, size -= length) {
        length = token_size(line, size);

        bool wrap = is_not_finite(line, length) || may_overflow(line, length);

        CM_TRY(line_append(out, before, wrap ? sizeof before - 1 : 0));
        CM_TRY(line_append(out, line, length));
        CM_TRY(line_append(out, after, wrap ? sizeof after - 1 : 0));
    }
    return CAIRN_OK;
}

/* What is likely to be wrong, where Jansson has stopped after `size` bytes of `text`. */
static const char *advice(const json_error_t *error, const char *text, size_t size)
{
    size_t last = size - 1;

    if (size == 0)
        return "";
    if (json_error_code(error) == json_error_end_of_input_expected)
        return memmem(text, size, "}\r", 2) ? "; a line ends in LF or CRLF, and not in CR alone"
                                            : "; a line holds one object, and nothing after it";
    if (text[last] == '/' || text[last] == '#')
        return "; JSON has no comments";
    if (text[last] == '\'')
        return "; JSON's strings are in double quotes";
    if (text[last] != '}' && text[last] != ']')
        return "";
    while (last > 0 && text[last - 1] == ' ')
        last--;
    return last > 0 && text[last - 1] == ',' ? "; JSON has no comma before a closing bracket" : "";
}

/* A column is given only if `text` is the line as it was written. */
static cairn_status refuse_syntax(const json_error_t *error, const char *text, bool respelt)
{
    char column[32] = "";

    if (json_error_code(error) == json_error_out_of_memory)
        return cm_fail_memory();
    if (json_error_code(error) == json_error_premature_end_of_input)
        return cm_fail(CAIRN_WRONG_TYPE, "the line ends before its JSON does; each record must be "
                                         "one object on one line");
    if (json_error_code(error) == json_error_invalid_utf8)
        return cm_fail(CAIRN_WRONG_TYPE, "the line is not UTF-8: %s", error->text);
    if (!respelt)
        snprintf(column, sizeof column, " at column %d", error->column);
    return cm_fail(CAIRN_WRONG_TYPE, "the line is not JSON%s: %s%s", column, error->text,
                   advice(error, text, (size_t)error->position));
}

static cairn_status parse_any(const char *line, size_t size, json_t **value)
{
    line_bytes other = {0};
    json_error_t error;

    if ((*value = json_loadb(line, size, FLAGS, &error)))
        return CAIRN_OK;

    cairn_status status = respell(line, size, &other);

    if (status == CAIRN_OK && other.count > size)
        *value = json_loadb(other.at, other.count, FLAGS, &error);
    if (status == CAIRN_OK && !*value)
        status = refuse_syntax(&error, other.count > size ? other.at : line, other.count > size);
    free(other.at);
    return status;
}

cairn_status line_parse(const char *line, size_t size, json_t **object)
{
    char shown[LINE_SHOWN];

    CM_TRY(parse_any(line, size, object));
    if (json_is_object(*object))
        return CAIRN_OK;
    cm_set_error("the line is %s, and not one JSON object%s", line_show(*object, shown),
                 json_is_array(*object) ? "; jq -c '.[]' makes a line of each in a list" : "");
    json_decref(*object);
    return CAIRN_WRONG_TYPE;
}

static const json_t *unwrap(const json_t *value)
{
    const json_t *text = json_object_size(value) == 1 ? json_object_get(value, LINE_NUMBER) : NULL;

    return json_is_string(text) ? text : value;
}

static bool read_text(const char *text, size_t size, cairn_kind kind, ffs_number *number)
{
    size_t sign = *text == '-';

    if (size > sign && sign + strspn(text + sign, DIGITS) == size && ffs_kind_maximum(kind)) {
        errno = 0;
        *number = ffs_integer(CAIRN_UINT64, strtoull(text + sign, NULL, 10));
        number->negative = sign && number->magnitude;
        if (errno == 0)
            return true;
    }
    if (!is_not_finite(text, size) && strspn(text, NUMERALS) != size)
        return false;
    *number = (ffs_number){0};

    const char *rest = ffs_read_real(kind, text, &number->real);

    /* A number that overflows has been read as infinite. */
    number->too_large = number->rounded = !rest && isinf(number->real);
    return rest ? !*rest : number->too_large;
}

bool line_number(const json_t *value, cairn_kind kind, ffs_number *number)
{
    const json_t *text = unwrap(value);

    if (json_is_integer(value) && ffs_kind_maximum(kind))
        *number = ffs_integer(CAIRN_INT64, (uint64_t)json_integer_value(value));
    else if (json_is_integer(value))
        *number = (ffs_number){.real = (long double)json_integer_value(value)};
    else if (json_is_real(value))
        *number = (ffs_number){.real = json_real_value(value)};
    else if (!json_is_string(text) ||
             !read_text(json_string_value(text), json_string_length(text), kind, number))
        return false;
    /* From here on, a real may not be the integer that was written. */
    number->rounded |= !number->integer && isgreaterequal(fabsl(number->real), 0x1p53L);
    return true;
}

const char *line_show(const json_t *value, char out[LINE_SHOWN])
{
    char number[CAIRN_NUMBER_JSON];
    char *dumped = json_dumps(unwrap(value), JSON_ENCODE_ANY);
    const char *text = dumped ? dumped : "a value";
    size_t size = strlen(text);

    if (json_is_real(value)) {
        size = cairn_number_json(CAIRN_FLOAT64, &(double){json_real_value(value)}, number);
        text = number;
    } else if (dumped && unwrap(value) != value) {
        text++;
        size -= 2;
    }

    size_t cut = CM_MIN(size, LINE_SHOWN - 4);

    while (cut > 0 && cut < size && (text[cut] & 0xC0) == 0x80)
        cut--;
    snprintf(out, LINE_SHOWN, "%.*s%s", (int)cut, text, cut < size ? "..." : "");
    free(dumped);
    return out;
}
