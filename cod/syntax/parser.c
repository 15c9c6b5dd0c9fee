#include "cod/syntax/parser.h"

bool cod_is_among(const ffs_token *token, const char *words)
{
    if (token->form != FFS_TOKEN_NAME && token->form != FFS_TOKEN_SYMBOL)
        return false;
    for (const char *at = words; (at = strstr(at, token->text)); at++) {
        if (at[-1] == ' ' && at[token->size] == ' ')
            return true;
    }
    return false;
}

#define QUALIFIERS " const static extern typedef inline register volatile restrict auto "

/* In type_names, this marks those that a variable or a member has too. */
static const char shared;

static bool is_name(const ffs_token *token)
{
    return token->form == FFS_TOKEN_NAME && !cod_keyword(token->text) &&
           !cod_is_among(token, COD_TYPE_WORDS QUALIFIERS);
}

/* Whether a declaration may begin here, as it may not in `sqrt(mass * speed)`. */
static bool may_declare(const cod_parser *parser, const ffs_token *token)
{
    if (parser->in_parameters || cod_is_among(token - 1, QUALIFIERS))
        return true;
    if (cod_is_among(token - 1, " ( "))
        return cod_is_among(token - 2, " for ");
    return !parser->initialisers && cod_is_among(token - 1, " ; { } ");
}

/* Whether a name that both a type and a variable have stands where the type could. */
static bool starts_declaration(const cod_parser *parser, const ffs_token *token)
{
    const ffs_token *next = token + 1;

    while (cod_is_among(next, " * const "))
        next++;
    if (cod_is_among(next, " ) "))
        return next > token + 1 || cod_is_among(token - 2, " sizeof ");
    return is_name(next) && (next == token + 1 || may_declare(parser, token));
}

/* Whether the name is a variable's, as in `double x, mass = 1;`, whatever else has it. */
static bool is_declared(const cod_parser *parser, const ffs_token *token)
{
    return parser->after_type || cod_is_among(token + 1, " = ; : ") ||
           (!parser->parentheses && cod_is_among(token + 1, " , [ "));
}

static bool names_type(const cod_parser *parser, const ffs_token *token)
{
    cod_unit *unit = parser->unit;
    const void *known = cm_map_get_name(&unit->type_names, token->text);
    bool first = token == unit->tokens.at, declared = is_declared(parser, token);
    bool called = cod_is_among(token + 1, " ( ") && !cod_is_among(token + 2, " * ");

    if (!first && cod_is_among(token - 1, " . -> struct enum goto "))
        return false;
    if (known && declared)
        cod_require(unit, cm_map_put_name(&unit->type_names, token->text, (void *)&shared));
    if (declared || called)
        return false;
    if (known)
        return known != &shared || starts_declaration(parser, token);

    /* What stands where only a type could is taken for one, for the checker to call unknown. */
    bool pointer = cod_is_among(token + 1, " * ") && is_name(token + 2) &&
                   (parser->in_parameters || cod_is_among(token + 3, " = "));

    return (pointer || is_name(token + 1)) &&
           (first || cod_is_among(token - 1, " ; { } ( , param" QUALIFIERS));
}

static void follow_brackets(cod_parser *parser, const ffs_token *token)
{
    if (ffs_spells(token, "(")) {
        parser->in_parameters |= parser->after_declared && !parser->parentheses;
        parser->parentheses++;
    } else if (ffs_spells(token, ")") && parser->parentheses) {
        parser->in_parameters &= --parser->parentheses > 0;
    } else if (ffs_spells(token, "{") && token > parser->unit->tokens.at) {
        parser->initialisers += parser->initialisers || ffs_spells(token - 1, "=");
    } else if (ffs_spells(token, "}") && parser->initialisers) {
        parser->initialisers--;
    }
    parser->after_declared = parser->after_type && token->form == FFS_TOKEN_NAME;
}

const ffs_token *cod_take_token(cod_parser *parser, cod_role *role)
{
    const ffs_token *token = parser->next++;
    bool first = token == parser->unit->tokens.at, is_type;

    *role = COD_ROLE_OTHER;
    follow_brackets(parser, token);
    if (token->form != FFS_TOKEN_NAME || cod_keyword(token->text)) {
        parser->after_type &= cod_is_among(token, " * ");
        return token;
    }
    if (cod_is_among(token, " complex ") && !first && cod_is_among(token - 1, " float double ") &&
        is_name(token + 1))
        cod_mistake(
            parser->unit, token->at,
            "snippets have no complex arithmetic; a complex field is a record of 're' and 'im'");
    if (cod_is_among(token, " union _Complex asm __asm__ __attribute__ "))
        cod_mistake(parser->unit, token->at, "snippets do not have '%s'", token->text);
    if (cod_is_among(token, QUALIFIERS) ||
        (cod_is_among(token, " param ") && token[1].form == FFS_TOKEN_NAME)) {
        *role = COD_ROLE_SPECIFIER;
        return token;
    }
    is_type = cod_is_among(token, COD_TYPE_WORDS) || names_type(parser, token);
    *role = is_type ? COD_ROLE_SPECIFIER : COD_ROLE_NAME;
    parser->after_type = is_type || (!first && cod_is_among(token - 1, " struct enum "));
    return token;
}

cod_node *cod_note_declaration(cod_parser *parser, cod_node *declaration)
{
    cod_unit *unit = parser->unit;
    bool defines = false;

    for (const cod_node *word = declaration->a; word; word = word->next)
        defines |= word->kind == COD_WORD && strcmp(word->token->text, "typedef") == 0;
    for (const cod_node *next = declaration->b; defines && next; next = next->next) {
        const cod_node *name = next;

        while (name->a)
            name = name->a;
        cod_require(unit, cm_map_put_name(&unit->type_names, name->token->text, unit));
    }
    return declaration;
}

static const char *missing_closer(const char *const *expected, size_t count)
{
    static const char *const closers[] = {"';'", "')'", "']'", "':'", "'}'", "'('"};

    for (size_t i = 0; i < CM_COUNT(closers); i++) {
        for (size_t j = 0; j < count; j++) {
            if (strcmp(closers[i], expected[j]) == 0)
                return closers[i];
        }
    }
    return NULL;
}

void cod_syntax_mistake(cod_parser *parser, const char *const *expected, size_t count)
{
    cod_unit *unit = parser->unit;
    const ffs_token *token = parser->next - 1;
    const char *closer = missing_closer(expected, count);
    const char *found = token->form == FFS_TOKEN_END ? "the end of the text"
                        : token->form == FFS_TOKEN_STRING
                            ? "a string"
                            : cod_format(unit, "'%.64s'", token->text);
    size_t after_last = token > unit->tokens.at ? token[-1].end : token->at;

    if (closer)
        cod_mistake(unit, after_last, "expected %s before %s", closer, found);
    if (count == 1 && strcmp(expected[0], "end of file") != 0)
        cod_mistake(unit, token->at, "expected %s before %s", expected[0], found);
    if (token->form == FFS_TOKEN_END)
        cod_mistake(unit, after_last, "the text ends too soon; is a '}' missing?");
    cod_mistake(unit, token->at, "%s was not expected here", found);
}

cod_node *cod_parse(cod_unit *unit)
{
    cod_require(unit, ffs_tokenize(&unit->source, &unit->arena, &unit->tokens));
    if (unit->frame)
        cod_frame_tokens(unit);

    cod_parser parser = {.unit = unit, .next = unit->tokens.at};

    cod_yyparse(&parser);
    return parser.tree;
}
