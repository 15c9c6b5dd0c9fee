/* The outermost level of a text. What declares no type, such as a prototype, is passed over. */
#include "ffs/text/parser.h"

static bool same_ctype(const ffs_ctype *a, const ffs_ctype *b)
{
    for (; a && b; a = a->of, b = b->of) {
        if (a->form != b->form || a->kind != b->kind || a->definition != b->definition ||
            a->count != b->count)
            return false;
    }
    return a == b;
}

static cairn_status add_typedef(ffs_parser *p, const ffs_token *name, const ffs_ctype *ctype)
{
    const ffs_ctype *earlier = cm_map_get_name(&p->typedefs, name->text);

    /* The word must go on saying that a pointer is text. */
    if (ffs_spells(name, "string") && ctype->of && ctype->form == FFS_CTYPE_POINTER &&
        ctype->of->kind == CAIRN_CHAR)
        return CAIRN_OK;
    if (earlier && !same_ctype(earlier, ctype))
        return ffs_refuse(p, name, "'%.60s' is already another type", name->text);
    for (const ffs_ctype *link = ctype; link; link = link->of) {
        if (link->length)
            return ffs_refuse(p, link->length,
                              "'%.60s' is not a constant, and only a member can have a length",
                              link->length->text);
    }
    return cm_map_put_name(&p->typedefs, name->text, (void *)ctype);
}

/* `typedef struct ... name` gives the type its name; `typedef name other` only adds a word. */
static cairn_status parse_typedef(ffs_parser *p)
{
    const ffs_ctype *base, *ctype;
    const ffs_token *name;

    CM_TRY(ffs_skip_qualifiers(p));

    bool names = ffs_spells(p->next, "struct") || ffs_spells(p->next, "enum");

    CM_TRY(ffs_parse_specifier(p, &base));
    do {
        CM_TRY(ffs_parse_declarator(p, base, &name, &ctype));
        CM_TRY(ffs_skip_qualifiers(p));
        if (names && ctype == base && !base->definition->name)
            base->definition->name = name->text;
        CM_TRY(add_typedef(p, name, ctype));
    } while (ffs_accept(p, ","));
    return ffs_expect(p, ";");
}

/* A function's body ends its definition, as a semicolon ends the rest. */
static cairn_status skip_declaration(ffs_parser *p)
{
    while (!ffs_accept(p, ";")) {
        bool is_body = ffs_spells(p->next, "{") && ffs_spells(p->next - 1, ")");

        if (p->next->form == FFS_TOKEN_END || ffs_spells(p->next, "typedef"))
            return ffs_expect(p, ";");
        if (ffs_spells(p->next, "{") || ffs_spells(p->next, "("))
            CM_TRY(ffs_skip_brackets(p));
        else
            p->next++;
        if (is_body)
            break;
    }
    return CAIRN_OK;
}

/* Whether what is next is `static const int N = 3;`, with no word in it that the text lacks. */
static bool starts_constant(ffs_parser *p)
{
    const ffs_token *first = p->next;
    bool is_const = false;

    for (;
         ffs_starts_type(p) &&
         !ffs_among(p->next->text, " struct enum union extern inline float double __attribute__ ");
         p->next++)
        is_const |= ffs_spells(p->next, "const");

    bool known = is_const && ffs_accept_identifier(p) && ffs_spells(p->next, "=");

    for (; known && !ffs_spells(p->next, ";"); p->next++) {
        if (p->next->form == FFS_TOKEN_NAME)
            known = cm_map_get_name(&p->constants, p->next->text) ||
                    ffs_is_keyword(p->next->text) || ffs_starts_type(p);
        else if (p->next->form == FFS_TOKEN_NUMBER)
            known = p->next->kind <= CAIRN_UINT64;
        else
            known = p->next->form == FFS_TOKEN_SYMBOL && !ffs_among(p->next->text, " { , ");
    }
    p->next = first;
    return known;
}

static cairn_status parse_named_constant(ffs_parser *p)
{
    ffs_named_constant constant = {0};
    const ffs_ctype *ctype;

    ffs_accept(p, "static");
    CM_TRY(ffs_parse_specifier(p, &ctype));
    if (ctype->kind < CAIRN_INT8 || ctype->kind > CAIRN_UINT64)
        return skip_declaration(p);
    constant.name = p->next++->text;
    CM_TRY(ffs_expect(p, "="));
    CM_TRY(ffs_parse_constant(p, &constant.value));
    constant.value = ffs_wrap(constant.value.bits, ctype->kind);

    ffs_named_constant *kept = ffs_keep(p, &constant, sizeof constant);

    CM_TRY(kept ? cm_map_put_name(&p->constants, constant.name, kept) : CAIRN_NO_MEMORY);
    return ffs_expect(p, ";");
}

static cairn_status parse_declaration(ffs_parser *p)
{
    const ffs_token *first = p->next, *name;
    const ffs_ctype *base, *ctype;

    if (ffs_accept(p, "typedef"))
        return parse_typedef(p);
    if (starts_constant(p))
        return parse_named_constant(p);
    if (first->form == FFS_TOKEN_NAME &&
        ffs_among(first->text, " extern static inline _Static_assert static_assert "))
        return skip_declaration(p);
    CM_TRY(ffs_parse_specifier(p, &base));
    if (ffs_accept(p, ";") || (base->definition && p->next->form == FFS_TOKEN_END)) {
        if (base->kind == CAIRN_RECORD && base->definition->complete)
            p->last = base->definition;
        return CAIRN_OK;
    }
    if (ffs_spells(p->next - 1, "}") && ffs_starts_type(p))
        return ffs_expect(p, ";");
    CM_TRY(ffs_parse_declarator(p, base, &name, &ctype));
    return skip_declaration(p);
}

cairn_status ffs_parse_declarations(ffs_parser *p)
{
    size_t linkages = 0; /* extern "C" blocks that are open */

    CM_TRY(ffs_tokenize(&p->source, &p->arena, &p->tokens));
    for (p->next = p->tokens.at; p->next->form != FFS_TOKEN_END;) {
        if (ffs_spells(p->next, "extern") && p->next[1].form == FFS_TOKEN_STRING) {
            p->next += 2;
            linkages += ffs_accept(p, "{");
        } else if (linkages > 0 && ffs_accept(p, "}")) {
            linkages--;
        } else if (!ffs_accept(p, ";")) {
            CM_TRY(parse_declaration(p));
        }
    }
    return CAIRN_OK;
}
