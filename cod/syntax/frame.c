/* Putting a frame's tokens around a user's. */
#include "cod/frame.h"

#include "cod/syntax/parser.h"

static bool is_selected(const cod_unit *unit, const ffs_token *token)
{
    return token > unit->tokens.at && cod_is_among(token - 1, " . -> ");
}

static bool declares_function(const ffs_token *token)
{
    while (token->form == FFS_TOKEN_NAME || ffs_spells(token, "*"))
        token++;
    return ffs_spells(token, "(") && !cod_is_among(token - 1, COD_TYPE_WORDS);
}

static void refuse_state(cod_unit *unit, const ffs_token *token)
{
    bool random =
        cod_is_among(token, " rand lrand48 drand48 srand srand48 ") && ffs_spells(token + 1, "(");
    bool lasting = ffs_spells(token, "stone_attrs") ||
                   (ffs_spells(token, "static") && !declares_function(token));

    if ((random || lasting) && !is_selected(unit, token))
        cod_mistake(unit, token->at,
                    "'%s' keeps state from call to call, so the result would depend on where this "
                    "runs",
                    token->text);
}

/* With its brackets matched and no statement in it, it cannot reach out of the frame's brackets. */
static void need_expression(cod_unit *unit)
{
    const ffs_token *token = unit->tokens.at;
    size_t depth = 0;

    if (token->form == FFS_TOKEN_END)
        cod_mistake(unit, 0, "the expression is empty");
    for (; token->form != FFS_TOKEN_END; token++) {
        if (cod_is_among(token, " ; { } ") || (cod_is_among(token, " ) ] ") && depth-- == 0))
            cod_mistake(unit, token->at, "'%s' was not expected here; this is one expression",
                        token->text);
        if (ffs_spells(token, "="))
            cod_mistake(unit, token->at, "'=' assigns; to compare, write '=='");
        depth += cod_is_among(token, " ( [ ");
    }
    if (depth > 0)
        cod_mistake(unit, token[-1].end, "a bracket is still open at the end of the expression");
}

/* Adds the tokens of the host's `text`, as if they stood where `place` does. */
static cairn_status add_text(cod_unit *unit, ffs_tokens *framed, const char *text,
                             const ffs_token *place)
{
    ffs_tokens own = {0};
    cairn_status status =
        ffs_tokenize(&(ffs_source){.name = "frame", .text = text ? text : ""}, &unit->arena, &own);

    for (size_t i = 0; status == CAIRN_OK && i + 1 < own.count; i++) {
        own.at[i].at = place->at;
        own.at[i].end = place->end;
        status = CM_PUSH(framed, own.at[i]);
    }
    free(own.at);
    return status;
}

static const char *alias_of(const cod_unit *unit, const ffs_token *token)
{
    for (size_t i = 0; i < unit->frame->alias_count; i++) {
        if (ffs_spells(token, unit->frame->aliases[i].name) && !is_selected(unit, token))
            return unit->frame->aliases[i].text;
    }
    return NULL;
}

static cairn_status splice(cod_unit *unit, ffs_tokens *framed)
{
    const ffs_token *token = unit->tokens.at;
    uint32_t end = unit->tokens.count > 1 ? token[unit->tokens.count - 2].end : token->at;

    CM_TRY(add_text(unit, framed, unit->frame->before,
                    &(ffs_token){.at = token->at, .end = token->at}));
    for (; token->form != FFS_TOKEN_END; token++) {
        const char *alias = alias_of(unit, token);

        CM_TRY(alias ? add_text(unit, framed, alias, token) : CM_PUSH(framed, *token));
        if (framed->count > FFS_MAX_TOKENS)
            return cm_fail(CAIRN_LIMIT, "%s has over %d tokens", unit->source.name, FFS_MAX_TOKENS);
    }
    CM_TRY(add_text(unit, framed, unit->frame->after, &(ffs_token){.at = end, .end = end}));
    return CM_PUSH(framed, *token);
}

/* A cast to a pointer cannot be parsed unless its name is known for a type's. */
static void presume_types(cod_unit *unit)
{
    for (size_t i = 0; i + 3 < unit->tokens.count; i++) {
        const ffs_token *token = &unit->tokens.at[i];

        if (ffs_spells(token, "(") && token[1].form == FFS_TOKEN_NAME &&
            ffs_spells(token + 2, "*") && ffs_spells(token + 3, ")"))
            cod_require(unit, cm_map_put_name(&unit->type_names, token[1].text, unit));
    }
}

void cod_frame_tokens(cod_unit *unit)
{
    ffs_tokens framed = {0};

    for (const ffs_token *token = unit->tokens.at; token->form != FFS_TOKEN_END; token++)
        refuse_state(unit, token);
    if (unit->frame->expression)
        need_expression(unit);
    else if (unit->tokens.count == 1)
        cod_mistake(unit, 0, "the snippet is empty");
    if (unit->lacks_types)
        presume_types(unit);

    cairn_status status = splice(unit, &framed);

    free(unit->tokens.at);
    unit->tokens = framed;
    cod_require(unit, status);
}
