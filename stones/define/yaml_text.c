#include "stones/define/yaml_text.h"

#include "ffs/text/tokens.h"

#include <ctype.h>
#include <iconv.h>
#include <stdio.h>

#define BREAKS "\r\n"
#define BLANKS " \t"
#define COMMENT_CUTS "YAML takes \" #\" as the start of a comment, which cuts this text short; "
#define USE_A_BLOCK "put code in a block: \"|\" after the key, then the code on indented lines"
#define OUTSIDE_BRACES USE_A_BLOCK ", with the stone's keys on lines of their own and not in { }"

static void rewind_text(yaml_text *self)
{
    self->next = self->start;
    self->at = (outline_place){self->at.file, 1, 1, self->start};
}

static void step(yaml_text *self)
{
    if (!strchr(BREAKS, *self->next)) {
        self->next = ffs_next_character(self->next);
        self->at.column++;
        return;
    }
    self->next += strncmp(self->next, "\r\n", 2) == 0 ? 2 : 1;
    self->at = (outline_place){self->at.file, self->at.line + 1, 1, self->next};
}

static const outline_place *seek_byte(yaml_text *self, const char *byte)
{
    if (byte < self->next)
        rewind_text(self);
    while (*self->next && self->next < byte)
        step(self);
    return &self->at;
}

static bool is_before(const outline_place *at, yaml_mark_t mark)
{
    return at->line <= mark.line || (at->line == mark.line + 1 && at->column <= mark.column);
}

outline_place yaml_text_seek(yaml_text *self, yaml_mark_t mark)
{
    while (*self->next && is_before(&self->at, mark))
        step(self);
    return self->at;
}

/* Lines are shown in messages, so UTF-16 cannot be left for libyaml to decode. */
static cairn_status decode_utf16(yaml_text *self, const char *bytes, size_t size)
{
    size_t room = 2 * size;
    char *in = (char *)bytes, *text = cm_arena_take(self->arena, room + 1), *out = text;

    if (!text)
        return cm_fail_memory();

    iconv_t decoder = iconv_open("UTF-8", "UTF-16");
    bool opened = (intptr_t)decoder != -1;
    bool decoded = opened && iconv(decoder, &in, &size, &out, &room) != (size_t)-1;

    if (opened)
        iconv_close(decoder);
    if (!decoded)
        return outline_fail(
            &self->at, "it starts as UTF-16 does, but cannot be read as that; save it as UTF-8");
    *out = '\0';
    self->start = text;
    self->size = (size_t)(out - text);
    return CAIRN_OK;
}

static cairn_status refuse_hidden_characters(yaml_text *self)
{
    /* libyaml ends a line at these, though editors do not. */
    static const char *const breaks[] = {"\xc2\x85", "\xe2\x80\xa8", "\xe2\x80\xa9"};
    const char *found = self->start + strlen(self->start);

    if (found < self->start + self->size)
        return outline_fail(seek_byte(self, found),
                            "here is a NUL byte; save the file as UTF-8 text");
    for (size_t i = 0; i < CM_COUNT(breaks); i++) {
        if ((found = strstr(self->start, breaks[i])))
            return outline_fail(seek_byte(self, found),
                                "here is a Unicode line separator; use an ordinary line break");
    }
    return CAIRN_OK;
}

cairn_status yaml_text_open(yaml_text *self, const char *bytes, size_t size, const char *name,
                            cm_arena *arena)
{
    *self = (yaml_text){
        .arena = arena, .size = size, .at.file = cm_arena_text(arena, name, strlen(name))};
    if (size > OUTLINE_MAX_SIZE)
        return cm_fail(CAIRN_LIMIT, "%s is longer than %d MiB", name, OUTLINE_MAX_SIZE >> 20);
    if (size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0))
        CM_TRY(decode_utf16(self, bytes, size));
    else
        self->start = cm_arena_text(arena, bytes, size);
    if (!self->start || !self->at.file)
        return cm_fail_memory();
    while (ffs_bom_size(self->start)) {
        self->size -= ffs_bom_size(self->start);
        self->start += ffs_bom_size(self->start);
    }
    rewind_text(self);
    return refuse_hidden_characters(self);
}

/* A scalar's mark is at its anchor or tag, if it has one. */
static void skip_properties(yaml_text *self, yaml_mark_t end)
{
    while (*self->next && strchr("&!#", *self->next) && is_before(&self->at, end)) {
        const char *after =
            self->next + strcspn(self->next, *self->next == '#' ? BREAKS : BLANKS BREAKS ",]}");

        seek_byte(self, after + strspn(after, BLANKS BREAKS));
    }
}

/* How far a block is indented: the file's first line of it has that many more spaces. */
static uint32_t indent_of_block(const char *lines, const char *text)
{
    const char *first = text + strspn(text, "\n");

    lines = ffs_skip_lines(lines, (size_t)(first - text));
    return *first ? (uint32_t)(strspn(lines, " ") - CM_MIN(strspn(lines, " "), strspn(first, " ")))
                  : 0;
}

static bool has_several_lines(const char *from, const char *to)
{
    from += strspn(from, BLANKS BREAKS);
    while (from < to && !strchr(BREAKS, *from))
        from++;
    return from < to && from + strspn(from, BLANKS BREAKS) < to;
}

/* Whether it ends inside brackets or a string, as no whole piece of C does. */
static bool is_unfinished(const char *text)
{
    long depth = 0;
    char quote = '\0';

    for (; *text; text++) {
        if (quote && *text == '\\' && text[1])
            text++;
        else if (quote ? *text == quote : *text == '"' || *text == '\'')
            quote = (char)(quote ? '\0' : *text);
        else if (!quote)
            depth += (strchr("([{", *text) != NULL) - (strchr(")]}", *text) != NULL);
    }
    return quote == '"' || (quote && text[-1] == quote) || depth > 0;
}

/* As in "run #2.jsonl". */
static bool is_end_of_path(const char *text, const char *comment)
{
    size_t digits = strspn(comment + 1, "0123456789");
    const char *rest = comment + 1 + digits;

    return digits && !strpbrk(text, ".;") && *rest && strchr("./", *rest) &&
           isalpha((unsigned char)rest[1]);
}

static cairn_status refuse_cut(yaml_text *self, const char *text)
{
    const char *after = self->next + strspn(self->next, BLANKS);

    if (*after == '#' && is_end_of_path(text, after))
        return outline_fail(seek_byte(self, after), COMMENT_CUTS "put it in quotes");
    if ((*after != '#' && *after != ',') || !is_unfinished(text))
        return CAIRN_OK;
    if (*after == '#')
        return outline_fail(seek_byte(self, after), COMMENT_CUTS USE_A_BLOCK);
    return outline_fail(seek_byte(self, after), "inside { } or [ ], YAML ends a text at a comma; "
                                                "put the text in quotes, or " OUTSIDE_BRACES);
}

/* Lines that "\n" makes are not the file's, so they count from 1, in a text with its own name. */
static cairn_status count_lines_apart(outline *item, cm_arena *arena)
{
    size_t size = strlen(item->at.file) + 64;
    char *name = cm_arena_take(arena, size);

    if (!name)
        return cm_fail_memory();
    snprintf(name, size, "%s (the text on line %u)", item->at.file, item->at.line);
    item->at = (outline_place){name, 1, 1, item->text};
    return CAIRN_OK;
}

cairn_status yaml_text_scalar(yaml_text *self, const yaml_event_t *scalar, outline *item)
{
    yaml_scalar_style_t style = scalar->data.scalar.style;
    bool block = style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE;

    item->at = yaml_text_seek(self, scalar->start_mark);
    if (!scalar->data.scalar.length)
        return CAIRN_OK;
    skip_properties(self, scalar->end_mark);
    if (block)
        seek_byte(self, ffs_skip_lines(self->next, 1));
    else if (style != YAML_PLAIN_SCALAR_STYLE && *self->next)
        step(self);
    item->at = self->at;
    if (block)
        item->at.column += indent_of_block(self->next, item->text);

    const char *first = self->next;

    yaml_text_seek(self, scalar->end_mark);
    item->folded = style != YAML_LITERAL_SCALAR_STYLE && has_several_lines(first, self->next);
    if (!block && !item->folded && *ffs_skip_lines(item->text, 1))
        return count_lines_apart(item, self->arena);
    return style == YAML_PLAIN_SCALAR_STYLE ? refuse_cut(self, item->text) : CAIRN_OK;
}

cairn_status yaml_text_check_key(const outline *item)
{
    if (item->form != OUTLINE_TEXT || item->text[0] || !strpbrk(item->key, ";=()"))
        return CAIRN_OK;
    return outline_fail(&item->key_at, "YAML takes this for a key, since it follows a comma or "
                                       "\"{\"; put the whole text in quotes, or " OUTSIDE_BRACES);
}

static const char *hint_for(const yaml_text *self, const yaml_parser_t *parser)
{
    const char *line = self->at.shown, *here = self->next;
    const char *context = parser->context ? parser->context : "";
    size_t before = (size_t)(here - line);

    if (*here == '\t' || memchr(line, '\t', strspn(line, BLANKS)))
        return "; indent with spaces, since YAML takes no tabs there";
    if (*here == '-' && strchr(BLANKS BREAKS, here[1]) && memchr(line, ':', before))
        return "; write \"-\" in quotes for standard input or output, and start a list on a new "
               "line";
    if (memmem(self->start, (size_t)(line - self->start), ":\xc2\xa0", 3))
        return "; a colon above is followed by a no-break space, so use an ordinary one there";
    if (strncmp(line, "```", 3) == 0)
        return "; remove the ``` lines, which are Markdown's";
    if (strstr(parser->problem, "unexpected ':'"))
        return "; put a space after the colon, as in {split: }";
    if (strncmp(here, "->", 2) == 0)
        return "; write the stones of a link without [ ], as in \"a, b -> c\"";
    if (strstr(context, "flow"))
        return "; close each { and [, and if this is code with a comma, a bracket or \": \" in "
               "it, " OUTSIDE_BRACES;
    if (*here == ':' && (memchr(line, ':', before) || memchr(line, '?', before)))
        return "; YAML takes \": \" as the end of a key, so " USE_A_BLOCK;
    if (strstr(context, "quoted"))
        return "; in double quotes YAML reads each \\ itself, and each quote must be closed";
    if (memchr(line, ':', before))
        return "; if this is code, " USE_A_BLOCK;
    return "; check that the line is indented as its neighbours are, and that each key has \": \" "
           "after it";
}

cairn_status yaml_text_explain(yaml_text *self, const yaml_parser_t *parser)
{
    char context[128] = "";

    if (parser->error == YAML_MEMORY_ERROR)
        return cm_fail_memory();
    if (parser->error == YAML_READER_ERROR)
        return outline_fail(
            seek_byte(self, self->start + CM_MIN(parser->problem_offset, self->size)),
            "%s; save the file as UTF-8 text", parser->problem);
    /* A key that lacks its colon, or a quote its end, is noticed only some lines later. */
    bool noticed_late = parser->context && (strstr(parser->context, "simple key") ||
                                            strstr(parser->problem, "end of stream"));

    rewind_text(self);
    yaml_text_seek(self, noticed_late ? parser->context_mark : parser->problem_mark);
    if (parser->context && parser->context_mark.line + 1 != self->at.line)
        snprintf(context, sizeof context, " (%s that starts on line %zu)", parser->context,
                 parser->context_mark.line + 1);
    return outline_fail(&self->at, "this is not YAML: %s%s%s", parser->problem, context,
                        hint_for(self, parser));
}
