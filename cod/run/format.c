/* printf and its like. The checker has matched the arguments to the format. */
#include "cm/base/log.h"
#include "cod/run/machine.h"

#include <stdio.h>

#define DIGITS "0123456789"

enum {
    LONGEST_LINE = 512
};

/* Takes as much as fits, with room for a NUL, and counts it all. */
typedef struct sink {
    char *text;
    size_t size, length;
} sink;

const char *cod_read_conversion(const char *format, cod_conversion *conversion)
{
    size_t flags = strspn(format, "-+ #0"), width = strspn(format + flags, DIGITS);
    const char *at = format + flags + width;
    size_t precision = *at == '.' ? 1 + strspn(at + 1, DIGITS) : 0;
    size_t modifier = strspn(at += precision, "hlzjtL");

    if (flags > 5 || width > 3 || precision > 4 || modifier > 2 || !at[modifier] ||
        !strchr("diouxXcsfFeEgGaA%", at[modifier]))
        return NULL;
    *conversion = (cod_conversion){"%", at[modifier],
                                   .bytes = !modifier    ? 0
                                            : *at == 'h' ? 3 - modifier
                                                         : 8};
    memcpy(conversion->flags + 1, format, (size_t)(at - format));
    return at + modifier + 1;
}

static __attribute__((format(printf, 3, 0))) void put(cod_machine *m, sink *s, const char *format,
                                                      ...)
{
    size_t used = CM_MIN(s->length, s->size);
    locale_t hosts = uselocale(m->locale);
    va_list arguments;

    va_start(arguments, format);

    int length = vsnprintf(s->text + used, s->size - used, format, arguments);

    va_end(arguments);
    uselocale(hosts);
    if (length < 0)
        cod_fault(m, "the text is too long");
    s->length += (size_t)length;
    cod_spend(m, 100 + 10 * (size_t)length);
}

/* Without a modifier, an integer keeps the width of its own type, so %d shows all of a long. */
static long shown_integer(const cod_conversion *conversion, const cod_node *argument, long value)
{
    size_t bytes = conversion->bytes ? conversion->bytes : argument->type->size;
    cairn_kind first = strchr("di", conversion->letter) ? CAIRN_INT8 : CAIRN_UINT8;

    return (long)cod_wrap(cod_number(first + __builtin_ctzl(bytes)), (uint64_t)value);
}

static void put_converted(cod_machine *m, sink *s, const cod_conversion *conversion,
                          const cod_node *argument, cod_word value)
{
    char letter = conversion->letter, format[sizeof conversion->flags + 2];
    bool whole = strchr("diouxX", letter);

    snprintf(format, sizeof format, "%s%s%c", conversion->flags, whole ? "l" : "", letter);
    if (whole)
        put(m, s, format, shown_integer(conversion, argument, value.integer));
    else if (letter == 'c')
        put(m, s, format, (int)value.integer);
    else if (letter == 's')
        put(m, s, format, value.at ? cod_terminated(m, value) : "(null)");
    else
        put(m, s, format, value.real);
}

static size_t format_into(cod_machine *m, const cod_site *site, char *text, size_t size)
{
    size_t index = strcspn(site->node->builtin->signature + 1, ".");
    const cod_node *argument = site->node->a;
    sink s = {text, size, 0};
    cod_conversion conversion;

    for (size_t i = 0; i < index; i++)
        argument = argument->next;
    for (const char *at = argument->token->text;;) {
        int plain = (int)strcspn(at, "%");

        put(m, &s, "%.*s", plain, at);
        if (!at[plain] || !(at = cod_read_conversion(at + plain + 1, &conversion)))
            return s.length;
        if (conversion.letter == '%') {
            put(m, &s, "%%");
        } else {
            argument = argument->next;
            put_converted(m, &s, &conversion, argument, ARGUMENT(++index));
        }
    }
}

/* The host's stdout is not ours, so this is one of Cairn's messages. */
void cod_run_printf(cod_machine *m, const cod_site *site)
{
    char line[LONGEST_LINE];
    size_t length = format_into(m, site, line, sizeof line);
    cm_time start = cm_now();

    m->context.result.integer = (long)length;
    length = strlen(line);
    cm_say("%s: %.*s", m->unit->source.name, (int)(length - (length && line[length - 1] == '\n')),
           line);
    cod_count_waiting(m, cm_now() - start);
}

/* The text is made elsewhere first, since the buffer may be one of the arguments. */
void cod_run_sprintf(cod_machine *m, const cod_site *site)
{
    bool bounded = site->node->builtin->signature[2] == 'z';
    char usual[LONGEST_LINE], *text = usual;
    size_t length = format_into(m, site, usual, sizeof usual);
    size_t size = bounded ? CM_MIN((size_t)ARGUMENT(1).integer, length + 1) : length + 1;
    cod_word buffer = ARGUMENT(0);

    cod_need_elements(m, buffer, (long)size, true);
    if (size > sizeof usual)
        format_into(m, site, text = cod_take(m, 1, size), size);
    if (size) {
        memcpy(buffer.at, text, size - 1);
        buffer.at[size - 1] = '\0';
    }
    m->context.result.integer = (long)length;
}
