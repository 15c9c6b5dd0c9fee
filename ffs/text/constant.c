/* Integer constant expressions, with C's conversions. */
#include "ffs/kind.h"
#include "ffs/text/parser.h"

bool ffs_is_negative(ffs_constant value)
{
    return ffs_kind_is_signed(value.kind) && (int64_t)value.bits < 0;
}

bool ffs_constant_fits(ffs_constant value, cairn_kind kind)
{
    if (ffs_is_negative(value))
        return ffs_kind_is_signed(kind) && ~value.bits <= ffs_kind_maximum(kind);
    return value.bits <= ffs_kind_maximum(kind);
}

ffs_constant ffs_wrap(uint64_t bits, cairn_kind kind)
{
    uint64_t most = ffs_kind_maximum(kind);

    bits = ffs_kind_is_signed(kind) && (bits & (most + 1)) ? bits | ~most : bits & most;
    return (ffs_constant){bits, most < INT32_MAX ? CAIRN_INT32 : kind};
}

static ffs_constant truth(bool value)
{
    return (ffs_constant){value, CAIRN_INT32};
}

static cairn_kind common_kind(ffs_constant a, ffs_constant b)
{
    return ffs_kind_maximum(a.kind) > ffs_kind_maximum(b.kind) ? a.kind : b.kind;
}

/* From 1, which binds least; 0 for what is no binary operator. */
static size_t precedence(const ffs_token *token)
{
    static const char *const levels[] = {" || ",    " && ",        " | ",     " ^ ",   " & ",
                                         " == != ", " < <= > >= ", " << >> ", " + - ", " * / % "};

    for (size_t i = 0; token->form == FFS_TOKEN_SYMBOL && i < CM_COUNT(levels); i++) {
        if (ffs_among(token->text, levels[i]))
            return i + 1;
    }
    return 0;
}

static cairn_status shift(ffs_parser *p, const ffs_token *sign, ffs_constant *a, ffs_constant b)
{
    if (b.bits >= 8 * cairn_kind_size(a->kind))
        return p->unevaluated ? CAIRN_OK
                              : ffs_refuse(p, sign, "a value of %zu bits cannot be shifted so far",
                                           8 * cairn_kind_size(a->kind));
    if (sign->text[0] == '<')
        *a = ffs_wrap(a->bits << b.bits, a->kind);
    else
        a->bits = ffs_is_negative(*a) ? ~(~a->bits >> b.bits) : a->bits >> b.bits;
    return CAIRN_OK;
}

static uint64_t divide(bool remainder, ffs_constant a, ffs_constant b)
{
    uint64_t top = ffs_is_negative(a) ? -a.bits : a.bits;
    uint64_t bottom = ffs_is_negative(b) ? -b.bits : b.bits;

    if (bottom == 0)
        return 0;
    if (remainder)
        return ffs_is_negative(a) ? -(top % bottom) : top % bottom;
    return ffs_is_negative(a) != ffs_is_negative(b) ? -(top / bottom) : top / bottom;
}

/* Both operands have one kind. */
static ffs_constant combine(const char *sign, ffs_constant a, ffs_constant b)
{
    bool less = ffs_kind_is_signed(a.kind) ? (int64_t)a.bits < (int64_t)b.bits : a.bits < b.bits;
    bool equal = a.bits == b.bits;

    switch (sign[0]) {
    case '|':
        return sign[1] ? truth(a.bits || b.bits) : ffs_wrap(a.bits | b.bits, a.kind);
    case '&':
        return sign[1] ? truth(a.bits && b.bits) : ffs_wrap(a.bits & b.bits, a.kind);
    case '^':
        return ffs_wrap(a.bits ^ b.bits, a.kind);
    case '=':
        return truth(equal);
    case '!':
        return truth(!equal);
    case '<':
        return truth(less || (sign[1] && equal));
    case '>':
        return truth(!less && (sign[1] || !equal));
    case '+':
        return ffs_wrap(a.bits + b.bits, a.kind);
    case '-':
        return ffs_wrap(a.bits - b.bits, a.kind);
    case '*':
        return ffs_wrap(a.bits * b.bits, a.kind);
    default:
        return ffs_wrap(divide(sign[0] == '%', a, b), a.kind);
    }
}

static cairn_status apply(ffs_parser *p, const ffs_token *sign, ffs_constant *a, ffs_constant b)
{
    cairn_kind kind = common_kind(*a, b);

    if (ffs_among(sign->text, " << >> "))
        return shift(p, sign, a, b);
    if (ffs_among(sign->text, " / % ") && b.bits == 0 && !p->unevaluated)
        return ffs_refuse(p, sign, "this divides by zero");
    *a = combine(sign->text, ffs_wrap(a->bits, kind), ffs_wrap(b.bits, kind));
    return CAIRN_OK;
}

/* Reads a type and the parenthesis that closes it. */
static cairn_status parse_type_name(ffs_parser *p, const ffs_ctype **ctype)
{
    CM_TRY(ffs_parse_specifier(p, ctype));
    CM_TRY(ffs_parse_declarator(p, *ctype, NULL, ctype));
    return ffs_expect(p, ")");
}

static cairn_status parse_size(ffs_parser *p, ffs_constant *value)
{
    const ffs_token *where = p->next;
    const ffs_ctype *ctype;
    size_t size, alignment;

    CM_TRY(ffs_expect(p, "("));
    CM_TRY(parse_type_name(p, &ctype));
    CM_TRY(ffs_measure_ctype(p, where, ctype, &size, &alignment));
    *value = (ffs_constant){size, sizeof size == 8 ? CAIRN_UINT64 : CAIRN_UINT32};
    return CAIRN_OK;
}

static cairn_status parse_operand(ffs_parser *p, ffs_constant *value);

static cairn_status parse_cast(ffs_parser *p, ffs_constant *value)
{
    const ffs_token *where = p->next;
    const ffs_ctype *to;

    CM_TRY(parse_type_name(p, &to));
    if (to->form != FFS_CTYPE_ELEMENT || to->kind < CAIRN_INT8 || to->kind > CAIRN_UINT64)
        return ffs_refuse(p, where, "a constant can be cast only to an integer type");
    CM_TRY(parse_operand(p, value));
    *value = ffs_wrap(value->bits, to->kind);
    return CAIRN_OK;
}

static cairn_status parse_named(ffs_parser *p, ffs_constant *value)
{
    const ffs_named_constant *found = cm_map_get_name(&p->constants, p->next->text);
    cm_guess guess = {.typed = p->next->text};

    if (!found && !ffs_among(guess.typed, " true false ")) {
        ffs_guess_among(&guess, &p->constants);
        return ffs_refuse(p, p->next, "'%.60s' is not a constant%s", guess.typed,
                          guess.best[0] ? cm_guess_source_hint(&guess)
                                        : "; a member can be a length only by itself, as in x[n]");
    }
    *value = found ? found->value : truth(guess.typed[0] == 't');
    p->next++;
    return CAIRN_OK;
}

static cairn_status parse_unary(ffs_parser *p, ffs_constant *value)
{
    const ffs_token *first = p->next;

    if (first->form == FFS_TOKEN_NUMBER && first->kind <= CAIRN_UINT64) {
        *value = (ffs_constant){p->next++->integer, first->kind};
        return CAIRN_OK;
    }
    if (ffs_accept(p, "sizeof"))
        return parse_size(p, value);
    if (first->form == FFS_TOKEN_NAME)
        return parse_named(p, value);
    if (ffs_accept(p, "(")) {
        if (ffs_starts_type(p))
            return parse_cast(p, value);
        CM_TRY(ffs_parse_constant(p, value));
        return ffs_expect(p, ")");
    }
    if (first->form != FFS_TOKEN_SYMBOL || !ffs_among(first->text, " + - ~ ! "))
        return ffs_unexpected(p, "an integer");
    p->next++;
    CM_TRY(parse_operand(p, value));
    if (first->text[0] == '!')
        *value = truth(!value->bits);
    else if (first->text[0] != '+')
        *value = ffs_wrap(first->text[0] == '-' ? -value->bits : ~value->bits, value->kind);
    return CAIRN_OK;
}

static cairn_status parse_operand(ffs_parser *p, ffs_constant *value)
{
    CM_TRY(ffs_descend(p));
    CM_TRY(parse_unary(p, value));
    p->nesting--;
    return CAIRN_OK;
}

static cairn_status parse_binary(ffs_parser *p, size_t weakest, ffs_constant *value)
{
    CM_TRY(parse_operand(p, value));
    for (size_t level; (level = precedence(p->next)) >= weakest;) {
        const ffs_token *sign = p->next++;
        bool decided = ffs_spells(sign, value->bits ? "||" : "&&");
        ffs_constant right;

        p->unevaluated += decided;
        CM_TRY(parse_binary(p, level + 1, &right));
        p->unevaluated -= decided;
        CM_TRY(apply(p, sign, value, right));
    }
    return CAIRN_OK;
}

cairn_status ffs_parse_constant(ffs_parser *p, ffs_constant *value)
{
    ffs_constant choices[2];

    CM_TRY(parse_binary(p, 1, value));
    if (!ffs_accept(p, "?"))
        return CAIRN_OK;

    size_t chosen = value->bits == 0;

    CM_TRY(ffs_descend(p));
    for (size_t i = 0; i < 2; i++) {
        p->unevaluated += i != chosen;
        CM_TRY(ffs_parse_constant(p, &choices[i]));
        p->unevaluated -= i != chosen;
        CM_TRY(i == 0 ? ffs_expect(p, ":") : CAIRN_OK);
    }
    p->nesting--;
    *value = ffs_wrap(choices[chosen].bits, common_kind(choices[0], choices[1]));
    return CAIRN_OK;
}
