/* The value after a member's =, as the text that a field table would have for it. */
#include "ffs/text/parser.h"

#include <stdio.h>

typedef CM_ARRAY(char) text_buffer;

static cairn_status append(text_buffer *out, const char *text, size_t size)
{
    CM_TRY(CM_RESERVE(out, size + 1));
    memcpy(out->at + out->count, text, size);
    out->count += size;
    return CAIRN_OK;
}

static bool is_real(const ffs_token *token)
{
    return token->form == FFS_TOKEN_NUMBER && token->kind > CAIRN_UINT64;
}

static bool ends_value(const ffs_token *token)
{
    return token->form != FFS_TOKEN_SYMBOL || ffs_among(token->text, " ; , } ");
}

/* What stands for a token that keeps its spelling, or else NULL. */
static const char *literal(const ffs_parser *p, const ffs_ctype *element, const ffs_token *token)
{
    if (token->form == FFS_TOKEN_NUMBER)
        return is_real(token) || strcmp(token->text, "0") == 0 ? token->text : NULL;
    if (token->form != FFS_TOKEN_NAME)
        return NULL;

    const ffs_named_constant *constant = cm_map_get_name(&p->constants, token->text);

    if (constant)
        return constant->of && constant->of == element->definition && token == p->next
                   ? constant->name
                   : NULL;
    if (ffs_among(token->text, " INFINITY NAN "))
        return token->text[0] == 'I' ? "inf" : "nan";
    return element->kind == CAIRN_BOOL && ffs_among(token->text, " true false ") ? token->text
                                                                                 : NULL;
}

static cairn_status parse_number(ffs_parser *p, const ffs_ctype *element, text_buffer *out)
{
    bool negative = ffs_spells(p->next, "-");
    const ffs_token *token = p->next + (negative || ffs_spells(p->next, "+"));
    const char *text = literal(p, element, token);
    ffs_constant value;
    char digits[24];

    if (text && ends_value(token + 1)) {
        bool has_suffix = is_real(token) && token->kind != CAIRN_FLOAT64;

        p->next = token + 1;
        CM_TRY(append(out, "-", negative));
        return append(out, text, strlen(text) - has_suffix);
    }
    for (; token->form != FFS_TOKEN_END && !ffs_among(token->text, " ; , } "); token++) {
        if (is_real(token))
            return ffs_refuse(
                p, token,
                "a default can compute only with integers; write the result as one number");
    }
    CM_TRY(ffs_parse_constant(p, &value));
    sprintf(digits, ffs_is_negative(value) ? "%jd" : "%ju", (uintmax_t)value.bits);
    return append(out, digits, strlen(digits));
}

static cairn_status parse_list(ffs_parser *p, const ffs_ctype *element, text_buffer *out)
{
    CM_TRY(append(out, "{", 1));
    for (bool first = true; !ffs_accept(p, "}"); first = false) {
        if (ffs_spells(p->next, "{"))
            return ffs_refuse(p, p->next, "write a default's rows in one pair of braces");
        CM_TRY(append(out, ", ", first ? 0 : 2));
        CM_TRY(parse_number(p, element, out));
        if (!ffs_spells(p->next, "}"))
            CM_TRY(ffs_expect(p, ","));
    }
    return append(out, "}", 1);
}

static cairn_status parse_character(ffs_parser *p, text_buffer *out)
{
    const ffs_token *first = p->next;
    ffs_constant value;

    CM_TRY(ffs_parse_constant(p, &value));
    if (!ffs_constant_fits(value, CAIRN_INT8) && !ffs_constant_fits(value, CAIRN_UINT8))
        return ffs_refuse(p, first, "this does not fit in a char");
    return append(out, &(char){(char)value.bits}, 1);
}

static cairn_status parse_value(ffs_parser *p, const ffs_ctype *ctype, text_buffer *out)
{
    const ffs_token *first = p->next;
    const ffs_ctype *element = ctype;

    while (element->of)
        element = element->of;
    if (first->form == FFS_TOKEN_STRING && strlen(first->text) != first->size)
        return ffs_refuse(p, first, "a default cannot hold a NUL");
    if (first->form == FFS_TOKEN_STRING)
        return append(out, p->next++->text, first->size);
    if (ctype->kind == CAIRN_CHAR)
        return parse_character(p, out);
    if (element->kind == CAIRN_CHAR || element->kind == CAIRN_STRING)
        return ffs_unexpected(p, "a string");
    return ffs_accept(p, "{") ? parse_list(p, element, out) : parse_number(p, element, out);
}

cairn_status ffs_parse_fallback(ffs_parser *p, ffs_cmember *member)
{
    text_buffer text = {0};

    /* A pointer falls back to NULL anyway. */
    if ((member->ctype->of || member->ctype->kind == CAIRN_STRING) &&
        (ffs_accept(p, "NULL") || ffs_accept(p, "nullptr")))
        return CAIRN_OK;

    cairn_status status = parse_value(p, member->ctype, &text);

    if (status == CAIRN_OK &&
        !(member->field.fallback = cm_arena_text(&p->arena, text.at, text.count)))
        status = cm_fail_memory();
    free(text.at);
    return status;
}
