/* What EVPath's snippets have and Cairn's lack is written in the language itself, ahead of the
 * snippet and on its first line, so that messages keep their line numbers. */
#include "stones/evpath/graph/graph.h"

#include <ctype.h>

static const char delay_prelude[] =
    "attr_list cairn_delayed(attr_list given, timeval *delay) {"
    "    attr_list list = copy_attr_list(given);"
    "    set_double_attr(list, \"" EV_DELAY "\", delay.tv_sec + delay.tv_usec / 1e6);"
    "    return list;"
    "}";

static const char named_stones_prelude[] =
    "attr_list EVget_stone_attrs(string stone) {"
    "    attr_list list = create_attr_list();"
    "    for (int i = 0, kind; (kind = cairn_attr_kind(stone, i)); i++) {"
    "        string name = cairn_attr_text(stone, i, 1);"
    "        if (kind == 'i') set_long_attr(list, name, cairn_attr_integer(stone, i));"
    "        if (kind == 'd') set_double_attr(list, name, cairn_attr_real(stone, i));"
    "        if (kind == 's') set_string_attr(list, name, cairn_attr_text(stone, i, 0));"
    "    }"
    "    return list;"
    "}";

static const char *skip_blanks(const char *at)
{
    for (const char *end;; at = end) {
        at += strspn(at, " \t\r\n\v\f");
        if (strncmp(at, "//", 2) == 0)
            end = at + strcspn(at, "\n");
        else if (strncmp(at, "/*", 2) == 0 && (end = strstr(at + 2, "*/")))
            end += 2;
        else
            return at;
    }
}

const char *ev_next_token(const char *at, size_t *length)
{
    const char *end = at = skip_blanks(at);

    if (*at == '"' || *at == '\'') {
        for (end++; *end && *end != *at; end++)
            end += *end == '\\' && end[1];
        end += *end != 0;
    } else {
        while (isalnum((unsigned char)*end) || *end == '_')
            end++;
        end += end == at && *at;
    }
    *length = (size_t)(end - at);
    return at;
}

bool ev_token_is(const char *token, size_t length, const char *word)
{
    return strlen(word) == length && memcmp(token, word, length) == 0;
}

static bool mentions(const char *at, const char *word)
{
    for (size_t length; at = ev_next_token(at, &length), length; at += length) {
        if (ev_token_is(at, length, word))
            return true;
    }
    return false;
}

/* EVsubmit_delayed(a, b, c, d) becomes EVsubmit_attr(a, b, cairn_delayed(c, d)). */
static void rewrite(ev_bytes *out, const char *at)
{
    int depth = 0, commas = -1;

    for (size_t length = 1; length;) {
        const char *token = ev_next_token(at, &length);

        ev_append(out, at, (size_t)(token - at));
        at = token + length;
        if (ev_token_is(token, length, "output_attrs")) {
            ev_append_text(out, " event_attrs");
        } else if (ev_token_is(token, length, "EVsubmit_delayed")) {
            ev_append_text(out, "   EVsubmit_attr");
            depth = commas = 0;
        } else {
            ev_append(out, token, length);
        }
        depth += (*token == '(') - (*token == ')');
        if (commas >= 0 && depth == 1 && *token == ',' && ++commas == 2)
            ev_append_text(out, "cairn_delayed(");
        if (commas >= 0 && depth == 0 && *token == ')') {
            ev_append_text(out, commas >= 2 ? ")" : "");
            commas = -1;
        }
    }
}

char *ev_translate_snippet(const char *source, ev_code *code)
{
    ev_bytes out = {0};

    code->uses_stone_attrs = mentions(source, "stone_attrs");
    code->uses_output_attrs = mentions(source, "output_attrs");
    code->delays = mentions(source, "EVsubmit_delayed");
    if (code->delays)
        ev_append_text(&out, delay_prelude);
    if (mentions(source, "EVget_stone_attrs"))
        ev_append_text(&out, named_stones_prelude);
    if (out.count && *skip_blanks(source) == '#')
        ev_append_text(&out, "\n");
    rewrite(&out, source);
    return ev_finish_text(&out);
}
