/* The bodies of structures and enums. */
#include "ffs/text/parser.h"

/* A definition with no tag and no typedef takes the name of the first member that has its type. */
static void lend_name(const ffs_ctype *base, const ffs_cmember *member)
{
    ffs_definition *definition = base->definition;

    if (definition && !definition->tag && !definition->name)
        definition->name = member->field.name;
}

static cairn_status parse_member(ffs_parser *p, const ffs_ctype *base, ffs_cmember *member)
{
    size_t size, alignment;

    CM_TRY(ffs_parse_declarator(p, base, &member->token, &member->ctype));
    member->field.name = member->token->text;
    CM_TRY(ffs_accept_name(p, &member->field.name));
    CM_TRY(ffs_skip_qualifiers(p));
    lend_name(base, member);
    /* As in C, what a member holds must be complete here, and not only by the closing brace. */
    CM_TRY(ffs_measure_ctype(p, member->token, member->ctype, &size, &alignment));
    return ffs_accept(p, "=") ? ffs_parse_fallback(p, member) : CAIRN_OK;
}

static cairn_status parse_member_line(ffs_parser *p, ffs_definition *structure)
{
    const ffs_token *first = p->next;
    bool single = !cm_map_get_name(&p->typedefs, "single") && ffs_accept(p, "single");
    const ffs_ctype *base;

    CM_TRY(ffs_parse_specifier(p, &base));
    if (base->definition && ffs_accept(p, ";")) {
        if (base->kind == CAIRN_RECORD && !base->definition->tag)
            return ffs_refuse(p, first, "this structure needs a member's name after its '}'");
        return CAIRN_OK;
    }
    do {
        ffs_cmember member = {.single = single};

        CM_TRY(parse_member(p, base, &member));
        CM_TRY(CM_PUSH(&structure->members, member));
    } while (ffs_accept(p, ","));
    return ffs_expect(p, ";");
}

static cairn_status parse_members(ffs_parser *p, ffs_definition *structure)
{
    while (!ffs_accept(p, "}")) {
        if (p->next->form == FFS_TOKEN_END)
            return ffs_unexpected(p, "'}'");
        if (!ffs_accept(p, ";"))
            CM_TRY(parse_member_line(p, structure));
    }
    if (structure->members.count == 0)
        return ffs_refuse(p, p->next - 1, "a structure needs at least one member");
    p->last = structure;
    return ffs_lay_out(p, structure);
}

cairn_kind ffs_enum_kind(int64_t least, uint64_t most)
{
    if (least >= 0)
        return most <= UINT32_MAX ? CAIRN_UINT32 : CAIRN_UINT64;
    return least >= INT32_MIN && most <= INT32_MAX ? CAIRN_INT32 : CAIRN_INT64;
}

/* `*value` is that of the enumerator before, and becomes this one's. */
static cairn_status parse_enumerator(ffs_parser *p, ffs_definition *enumeration,
                                     ffs_constant *value)
{
    const ffs_token *token = ffs_accept_identifier(p);

    if (!token)
        return ffs_unexpected(p, "an enumerator");

    const char *name = token->text;

    if (cm_map_get_name(&p->constants, name))
        return ffs_refuse(p, token, "'%.60s' is declared twice", name);
    CM_TRY(ffs_accept_name(p, &name));
    if (ffs_accept(p, "="))
        CM_TRY(ffs_parse_constant(p, value));
    else if (value->kind == CAIRN_UINT64 && value->bits == UINT64_MAX)
        return ffs_refuse(p, token, "'%.60s' is too large for any integer", token->text);
    else if (value->bits++ == INT64_MAX || value->kind != CAIRN_UINT64)
        value->kind = value->bits == (uint64_t)INT64_MIN ? CAIRN_UINT64 : CAIRN_INT64;
    if (enumeration->kind && !ffs_constant_fits(*value, enumeration->kind))
        return ffs_refuse(p, token, "the value of '%.60s' does not fit in %s", token->text,
                          cairn_kind_name(enumeration->kind));
    if (ffs_constant_fits(*value, CAIRN_INT32))
        value->kind = CAIRN_INT32;

    ffs_named_constant *kept =
        ffs_keep(p, &(ffs_named_constant){*value, name, enumeration}, sizeof *kept);

    CM_TRY(kept ? cm_map_put_name(&p->constants, token->text, kept) : CAIRN_NO_MEMORY);
    return CM_PUSH(&enumeration->enumerators, (cairn_enumerator){name, (int64_t)value->bits});
}

static cairn_status parse_enumerators(ffs_parser *p, ffs_definition *enumeration)
{
    ffs_constant value = {UINT64_MAX, CAIRN_INT32};
    int64_t least = 0;
    uint64_t most = 0;

    while (!ffs_accept(p, "}")) {
        CM_TRY(parse_enumerator(p, enumeration, &value));
        if (ffs_is_negative(value))
            least = CM_MIN(least, (int64_t)value.bits);
        else
            most = CM_MAX(most, value.bits);
        if (!ffs_spells(p->next, "}"))
            CM_TRY(ffs_expect(p, ","));
    }
    if (least < 0 && most > INT64_MAX)
        return ffs_refuse(p, enumeration->token, "no integer holds all of this enum's values");
    if (!enumeration->kind)
        enumeration->kind = ffs_enum_kind(least, most);
    ffs_measure_kind(enumeration->kind, &enumeration->size, &enumeration->alignment);
    return CAIRN_OK;
}

/* As in C23 and C++: `enum colour : uint8_t`. */
static cairn_status parse_storage(ffs_parser *p, ffs_definition *enumeration)
{
    const ffs_token *first = p->next;
    const ffs_ctype *storage;

    CM_TRY(ffs_parse_specifier(p, &storage));
    if (storage->kind < CAIRN_INT8 || storage->kind > CAIRN_UINT64)
        return ffs_refuse(p, first, "an enum is stored as a signed or unsigned integer");
    enumeration->kind = storage->kind;
    return CAIRN_OK;
}

static cairn_status parse_body(ffs_parser *p, const ffs_token *token, ffs_definition *definition)
{
    bool is_structure = definition->kind == CAIRN_RECORD;

    if (definition->begun)
        return ffs_refuse(p, token, "'%.60s' is defined twice", token->text);
    definition->begun = true;
    definition->token = token;
    CM_TRY(ffs_descend(p));
    CM_TRY(ffs_accept_name(p, &definition->name));
    if (!is_structure && ffs_accept(p, ":"))
        CM_TRY(parse_storage(p, definition));
    CM_TRY(ffs_expect(p, "{"));
    CM_TRY(is_structure ? parse_members(p, definition) : parse_enumerators(p, definition));
    p->nesting--;
    definition->complete = true;
    definition->index = p->completed.count;
    return CM_PUSH(&p->completed, definition);
}

static cairn_status mention(ffs_parser *p, ffs_definition first, ffs_definition **definition)
{
    *definition = ffs_keep(p, &first, sizeof first);
    CM_TRY(*definition ? CM_PUSH(&p->mentioned, *definition) : CAIRN_NO_MEMORY);
    return first.tag ? cm_map_put_name(&p->tags, first.tag, *definition) : CAIRN_OK;
}

cairn_status ffs_parse_tagged(ffs_parser *p, ffs_definition **definition)
{
    const ffs_token *keyword = p->next++;
    bool is_structure = ffs_spells(keyword, "struct");

    CM_TRY(ffs_skip_qualifiers(p));

    const ffs_token *tag = ffs_accept_identifier(p), *token = tag ? tag : keyword;
    bool has_body = !tag || ffs_spells(p->next, "{") || ffs_spells(p->next, ":") ||
                    (ffs_spells(p->next, "named") && p->next[1].form == FFS_TOKEN_STRING);

    *definition = tag ? cm_map_get_name(&p->tags, tag->text) : NULL;
    if (!*definition)
        CM_TRY(mention(p,
                       (ffs_definition){.kind = is_structure ? CAIRN_RECORD : 0,
                                        .token = token,
                                        .tag = tag ? tag->text : NULL},
                       definition));
    if (((*definition)->kind == CAIRN_RECORD) != is_structure)
        return ffs_refuse(p, token, "'%.60s' is %s", token->text,
                          is_structure ? "an enum, not a structure" : "a structure, not an enum");
    return has_body ? parse_body(p, token, *definition) : CAIRN_OK;
}
