/* The stars, brackets and parentheses around a name, and the room that they make a member take. */
#include "ffs/text/parser.h"

#include "ffs/kind.h"

#include <stdio.h>

/* A chain that grows from the name outwards. */
typedef struct chain {
    const ffs_ctype **end;
    const ffs_token **name;
} chain;

static cairn_status extend(ffs_parser *p, chain *c, ffs_ctype link)
{
    ffs_ctype *kept = ffs_keep(p, &link, sizeof link);

    if (!kept)
        return CAIRN_NO_MEMORY;
    *c->end = kept;
    c->end = &kept->of;
    return CAIRN_OK;
}

static bool is_length(const ffs_parser *p, const ffs_token *token)
{
    return token->form == FFS_TOKEN_NAME && !cm_map_get_name(&p->constants, token->text);
}

/* A product with a member in it, such as 3 * n, is written as dimensions: [n][3]. */
static cairn_status check_product(ffs_parser *p, const char *name)
{
    char lengths[128] = "", numbers[128] = "";
    const ffs_token *factor = p->next;

    for (; factor->form == FFS_TOKEN_NAME || factor->form == FFS_TOKEN_NUMBER; factor += 2) {
        char *list = is_length(p, factor) ? lengths : numbers;

        snprintf(list + strlen(list), sizeof lengths - strlen(list), "[%s]", factor->text);
        if (*lengths && ffs_spells(factor + 1, "]"))
            return ffs_refuse(p, p->next,
                              "a member can be a length only by itself; write '%.60s%s%s', which "
                              "is also one block",
                              name, lengths, numbers);
        if (!ffs_spells(factor + 1, "*"))
            break;
    }
    return CAIRN_OK;
}

static cairn_status parse_dimension(ffs_parser *p, const chain *c, ffs_ctype *array)
{
    const ffs_token *first = p->next;
    bool is_name = first->form == FFS_TOKEN_NAME && ffs_spells(first + 1, "]");
    ffs_constant count;

    if (is_name && is_length(p, first)) {
        array->length = p->next++;
    } else if (!ffs_spells(first, "]")) {
        array->constant = is_name ? first : NULL;
        CM_TRY(check_product(p, c->name ? (*c->name)->text : ""));
        CM_TRY(ffs_parse_constant(p, &count));
        if (count.bits == 0 || count.bits > PTRDIFF_MAX)
            return ffs_refuse(p, first, "an array cannot have %s%ju elements",
                              ffs_is_negative(count) ? "-" : "",
                              (uintmax_t)(ffs_is_negative(count) ? -count.bits : count.bits));
        array->count = (size_t)count.bits;
    }
    return ffs_expect(p, "]");
}

static cairn_status parse_suffixes(ffs_parser *p, chain *c)
{
    while (ffs_spells(p->next, "[") || ffs_spells(p->next, "(")) {
        ffs_ctype link = {.form = ffs_accept(p, "[") ? FFS_CTYPE_ARRAY : FFS_CTYPE_FUNCTION};

        CM_TRY(link.form == FFS_CTYPE_ARRAY ? parse_dimension(p, c, &link) : ffs_skip_brackets(p));
        CM_TRY(extend(p, c, link));
    }
    return CAIRN_OK;
}

static cairn_status parse_level(ffs_parser *p, chain *c)
{
    size_t stars = 0;

    CM_TRY(ffs_descend(p));
    for (; ffs_accept(p, "*"); stars++)
        CM_TRY(ffs_skip_qualifiers(p));
    if (ffs_accept(p, "(")) {
        CM_TRY(parse_level(p, c));
        CM_TRY(ffs_expect(p, ")"));
    } else if (c->name && !(*c->name = ffs_accept_identifier(p)) && !ffs_spells(p->next, ":")) {
        return ffs_unexpected(p, "a name");
    }
    if (c->name && ffs_spells(p->next, ":"))
        return ffs_refuse(p, p->next, "a bit field cannot be described; use a whole integer");
    CM_TRY(parse_suffixes(p, c));
    while (stars-- > 0)
        CM_TRY(extend(p, c, (ffs_ctype){.form = FFS_CTYPE_POINTER}));
    p->nesting--;
    return CAIRN_OK;
}

cairn_status ffs_parse_declarator(ffs_parser *p, const ffs_ctype *base, const ffs_token **name,
                                  const ffs_ctype **ctype)
{
    const ffs_token *first = p->next;
    chain c = {ctype, name};
    size_t derivations = 0;

    CM_TRY(parse_level(p, &c));
    *c.end = base;
    for (const ffs_ctype *link = *ctype; link->of; link = link->of)
        derivations++;
    if (derivations > FFS_MAX_DERIVATIONS)
        return ffs_source_fail(CAIRN_LIMIT, &p->source, first->at,
                               "this has more than %d dimensions and stars", FFS_MAX_DERIVATIONS);
    return CAIRN_OK;
}

void ffs_measure_kind(cairn_kind kind, size_t *size, size_t *alignment)
{
    *size = ffs_kind_bytes(kind);
    *alignment = ffs_element_alignment(&(cairn_field){.kind = kind});
}

static cairn_status measure_element(ffs_parser *p, const ffs_token *where, const ffs_ctype *element,
                                    size_t *size, size_t *alignment)
{
    const ffs_definition *definition = element->definition;

    if (element->form != FFS_CTYPE_ELEMENT)
        return ffs_refuse(p, where, "%s has no size",
                          element->form == FFS_CTYPE_VOID ? "void" : "a function");
    if (!definition) {
        ffs_measure_kind(element->kind, size, alignment);
        return CAIRN_OK;
    }
    if (!definition->complete)
        return ffs_refuse(p, where,
                          definition->begun
                              ? "'%.60s' cannot contain itself, but it can point to its own type"
                              : "'%.60s' is not defined yet, so it can only be pointed to",
                          definition->token->text);
    *size = definition->size;
    *alignment = definition->alignment;
    return CAIRN_OK;
}

/* A run of dimensions with a dynamic one among them is one pointer. */
cairn_status ffs_measure_ctype(ffs_parser *p, const ffs_token *where, const ffs_ctype *ctype,
                               size_t *size, size_t *alignment)
{
    const ffs_ctype *inner = ctype;

    while (inner->form == FFS_CTYPE_ARRAY && inner->count > 0)
        inner = inner->of;
    if (inner->form == FFS_CTYPE_ARRAY || inner->form == FFS_CTYPE_POINTER)
        ffs_measure_kind(CAIRN_STRING, size, alignment);
    else
        CM_TRY(measure_element(p, where, inner, size, alignment));
    for (; inner->form != FFS_CTYPE_ARRAY && ctype != inner; ctype = ctype->of) {
        if (__builtin_mul_overflow(*size, ctype->count, size) || *size > PTRDIFF_MAX)
            return ffs_refuse(p, where, "this array is larger than any memory");
    }
    return CAIRN_OK;
}
