#include "ffs/text/scanner.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <strings.h>

#define DIGITS "0123456789"
#define LINE_ENDS "\r\n"

#define refuse(s, place, ...)                                                                      \
    ffs_source_fail(CAIRN_INVALID, (s)->source, (size_t)((place) - (s)->source->text), __VA_ARGS__)

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool in_name(char c)
{
    return is_digit(c) || c == '_' || ((c | ' ') >= 'a' && (c | ' ') <= 'z');
}

static bool among(char c, const char *set)
{
    return c && strchr(set, c);
}

static cairn_status skip_blanks(ffs_scanner *s, bool within_line)
{
    for (;;) {
        const char *at = s->at;

        if (*at == ' ' || among(*at, within_line ? "\t\f\v" : "\t\f\v" LINE_ENDS)) {
            s->at++;
        } else if (*at == '\\' && among(at[1], LINE_ENDS)) {
            s->at += at[1] == '\r' && at[2] == '\n' ? 3 : 2;
        } else if (*at == '/' && at[1] == '/') {
            s->at += strcspn(at, LINE_ENDS);
        } else if (*at == '/' && at[1] == '*') {
            for (s->at += 2; s->at[0] != '*' || s->at[1] != '/'; s->at++) {
                if (!*s->at)
                    return refuse(s, at, "this comment has no end");
            }
            s->at += 2;
        } else {
            return CAIRN_OK;
        }
    }
}

static cairn_status keep_spelling(ffs_scanner *s, const char *start, ffs_token *token)
{
    token->size = (uint32_t)(s->at - start);
    token->text = cm_arena_text(s->arena, start, token->size);
    return token->text ? CAIRN_OK : cm_fail_memory();
}

static cairn_status read_real(ffs_scanner *s, const char *start, ffs_token *token)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    char suffix = (char)(token->text[token->size - 1] | ' '), *end;

    if (!plain)
        return cm_fail_memory();
    token->kind = suffix == 'f' ? CAIRN_FLOAT32 : suffix == 'l' ? CAIRN_LONG_DOUBLE : CAIRN_FLOAT64;
    token->real = suffix == 'f'   ? strtof_l(token->text, &end, plain)
                  : suffix == 'l' ? strtold_l(token->text, &end, plain)
                                  : strtod_l(token->text, &end, plain);
    freelocale(plain);
    if (strlen(end) != (token->kind != CAIRN_FLOAT64))
        return refuse(s, start, "'%.40s' is not a number", token->text);
    if (isinf(token->real))
        return refuse(s, start, "'%.40s' is too large for its type", token->text);
    return CAIRN_OK;
}

static cairn_status read_integer(ffs_scanner *s, const char *start, ffs_token *token)
{
    static const char *const suffixes[] = {"", "u", "l", "ul", "lu", "ll", "ull", "llu"};
    bool binary = !strncasecmp(start, "0b", 2) && among(start[2], "01"), known = false;
    char *suffix;

    errno = 0;
    token->integer = strtoull(token->text + (binary ? 2 : 0), &suffix, binary ? 2 : 0);
    if (errno == ERANGE)
        return refuse(s, start, "'%.40s' is too large for any integer", token->text);
    for (size_t i = 0; i < CM_COUNT(suffixes); i++)
        known |= strcasecmp(suffix, suffixes[i]) == 0;
    if (!known)
        return refuse(s, start, "'%.40s' is not a number", token->text);

    bool is_unsigned = strpbrk(suffix, "uU"), is_long = strpbrk(suffix, "lL");

    if (!is_long && !is_unsigned && token->integer <= INT32_MAX)
        token->kind = CAIRN_INT32;
    else if (!is_long && (is_unsigned || *start == '0') && token->integer <= UINT32_MAX)
        token->kind = CAIRN_UINT32;
    else
        token->kind = is_unsigned || token->integer > INT64_MAX ? CAIRN_UINT64 : CAIRN_INT64;
    return CAIRN_OK;
}

static cairn_status scan_number(ffs_scanner *s, ffs_token *token)
{
    const char *start = s->at, *exponent = strncasecmp(start, "0x", 2) ? "eE" : "pP";

    while (in_name(*s->at) || *s->at == '.' || (among(*s->at, "+-") && among(s->at[-1], exponent)))
        s->at++;
    token->form = FFS_TOKEN_NUMBER;
    CM_TRY(keep_spelling(s, start, token));
    if (strchr(token->text, '.') || strpbrk(token->text, exponent))
        return read_real(s, start, token);
    return read_integer(s, start, token);
}

/* Reads what follows a backslash. */
static cairn_status scan_escape(ffs_scanner *s, char *byte)
{
    static const char letters[] = "abfnrtv\\'\"?", meanings[] = "\a\b\f\n\r\t\v\\'\"?";
    const char *start = s->at - 1;
    bool hex = *s->at == 'x';
    char digits[9] = "";

    if (among(*s->at, letters)) {
        *byte = meanings[strchr(letters, *s->at++) - letters];
        return CAIRN_OK;
    }
    s->at += hex;
    for (int i = 0; i < (hex ? 8 : 3) && among(*s->at, hex ? DIGITS "abcdefABCDEF" : "01234567");)
        digits[i++] = *s->at++;

    unsigned long value = strtoul(digits, NULL, hex ? 16 : 8);

    *byte = (char)value;
    return digits[0] && value < 256 ? CAIRN_OK : refuse(s, start, "this escape stands for no byte");
}

static cairn_status scan_quoted(ffs_scanner *s, ffs_token *token)
{
    const char *start = s->at++, *end = s->at;

    for (; *end != *start; end += *end == '\\' && end[1] ? 2 : 1) {
        if (!*end || among(*end, LINE_ENDS))
            return refuse(s, start, "the closing %c is missing from this line", *start);
    }

    char *text = cm_arena_take(s->arena, (size_t)(end - start));

    if (!text)
        return cm_fail_memory();
    for (token->text = text; s->at < end; text++) {
        *text = *s->at++;
        if (*text == '\\')
            CM_TRY(scan_escape(s, text));
    }
    *text = '\0';
    s->at++;
    token->size = (uint32_t)(text - token->text);
    token->form = *start == '"' ? FFS_TOKEN_STRING : FFS_TOKEN_NUMBER;
    if (*start == '"')
        return CAIRN_OK;
    if (token->size != 1)
        return refuse(s, start, "single quotes hold one byte; a string takes double quotes");
    token->kind = CAIRN_INT32;
    token->integer = (uint64_t)(int64_t)(int8_t)token->text[0];
    return keep_spelling(s, start, token);
}

static cairn_status scan_symbol(ffs_scanner *s, ffs_token *token)
{
    /* Each comes before those that it starts with. */
    static const char symbols[][4] = {
        ";",  "(",  ")",  ",",  "[",  "]",   "{",  "}",  "...", ".",  "==", "=",
        "++", "+=", "+",  "->", "--", "-=",  "-",  "*=", "*",   "/=", "/",  "<<=",
        "<<", "<=", "<",  "%=", "%",  ">>=", ">>", ">=", ">",   "!=", "!",  "&&",
        "&=", "&",  "||", "|=", "|",  "^=",  "^",  "~",  "?",   ":",  "#"};

    for (size_t i = 0; i < CM_COUNT(symbols); i++) {
        if (symbols[i][0] == *s->at && strncmp(s->at, symbols[i], strlen(symbols[i])) == 0) {
            token->form = FFS_TOKEN_SYMBOL;
            token->text = symbols[i];
            token->size = (uint32_t)strlen(symbols[i]);
            s->at += token->size;
            return CAIRN_OK;
        }
    }
    if (s->at == s->source->text && (uint8_t)*s->at >= 0xfe)
        return refuse(s, s->at, "this text seems to be UTF-16; save it as UTF-8");
    if ((uint8_t)*s->at >= 0x80)
        return refuse(s, s->at,
                      "this character is not ASCII, and belongs in a string or a comment; is it a "
                      "typographic quote, dash or space?");
    if (*s->at < ' ' || *s->at == 0x7f)
        return refuse(s, s->at, "stray control character %#04x", *s->at);
    return refuse(s, s->at, "stray '%c'", *s->at);
}

cairn_status ffs_scan(ffs_scanner *scanner, bool within_line, ffs_token *token)
{
    CM_TRY(skip_blanks(scanner, within_line));

    const char *start = scanner->at;
    cairn_status status = CAIRN_OK;

    *token = (ffs_token){.at = (uint32_t)(start - scanner->source->text), .text = ""};
    if (is_digit(*start) || (*start == '.' && is_digit(start[1]))) {
        status = scan_number(scanner, token);
    } else if (in_name(*start)) {
        while (in_name(*scanner->at))
            scanner->at++;
        token->form = FFS_TOKEN_NAME;
        status = keep_spelling(scanner, start, token);
    } else if (*start == '"' || *start == '\'') {
        status = scan_quoted(scanner, token);
    } else if (*start && !among(*start, LINE_ENDS)) {
        status = scan_symbol(scanner, token);
    }
    token->end = (uint32_t)(scanner->at - scanner->source->text);
    return status;
}

cairn_status ffs_skip_line(ffs_scanner *scanner)
{
    char quote = '\0';

    for (;;) {
        if (!quote)
            CM_TRY(skip_blanks(scanner, true));

        const char *at = scanner->at;

        if (!*at || among(*at, LINE_ENDS))
            return CAIRN_OK;
        if (quote ? *at == quote : among(*at, "\"'"))
            quote = (char)(quote ? '\0' : *at);
        if (quote && *at == '\\' && at[1])
            scanner->at += at[1] == '\r' && at[2] == '\n' ? 2 : 1;
        scanner->at++;
    }
}
