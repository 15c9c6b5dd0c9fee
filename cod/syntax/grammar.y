/* The grammar of snippets. cod/tree.h says what the children of each kind of node are. */
%require "3.6"
%define api.prefix {cod_yy}
%define api.pure full
%define api.value.type union
%define parse.error custom
%param {cod_parser *parser}
%expect 0

%code requires {
#include "cod/syntax/parser.h"
}

%code {
/* A mistake jumps out of the parser, so its stack belongs to the unit. */
#define YYMALLOC(size) cod_allocate(parser->unit, size)
#define YYFREE(stack) (void)(stack)
#define YYMAXDEPTH (8 * COD_MAX_DEPTH)

#define NONE ((cod_list){NULL, NULL})
#define NODE(kind, token, a, b) node(parser, COD_##kind, token, a, b)

static int cod_yylex(COD_YYSTYPE *value, cod_parser *parser);
static void cod_yyerror(cod_parser *parser, const char *message);

static cod_node *node(cod_parser *parser, cod_kind kind, const ffs_token *token, cod_node *a,
                      cod_node *b)
{
    cod_node *made = cod_make(parser->unit, kind, token->at, a, b);

    made->token = token;
    made->operator = token->text;
    return made;
}

static cod_node *with(cod_parser *parser, cod_node *made, cod_node *c, cod_node *d)
{
    made->c = cod_adopt(parser->unit, made, c);
    made->d = cod_adopt(parser->unit, made, d);
    return made;
}

static cod_node *declaration(cod_parser *parser, cod_list specifiers, cod_node *declarators)
{
    return NODE(DECLARATION, specifiers.first->token, specifiers.first, declarators);
}
}

%token <const ffs_token *>
    NAME "a name" SPECIFIER "a type" NUMBER "a number" STRING "a string"
    IF "'if'" ELSE "'else'" FOR "'for'" WHILE "'while'" DO "'do'" SWITCH "'switch'" CASE "'case'"
    DEFAULT "'default'" BREAK "'break'" CONTINUE "'continue'" GOTO "'goto'" RETURN "'return'"
    SIZEOF "'sizeof'" STRUCT "'struct'" ENUM "'enum'"
    UPDATE STEP EQUALITY ORDER SHIFT AND OR
    '=' '?' ':' '|' '^' '&' '+' '-' '*' '/' '!' '.' ',' ';' '(' ')' '[' ']' '{' '}'

%type <cod_list> items specifiers declarators members enumerators parameters arguments initialisers
%type <cod_node *> item statement block declaration specifier declarator initialised direct abstract
%type <cod_node *> parameter enumerator initialiser designated type_name
%type <cod_node *> expression maybe_expression assignment operation unary postfix
%type <const ffs_token *> prefix tag

%precedence THEN
%precedence ELSE
%right '?' ':'
%left OR
%left AND
%left '|'
%left '^'
%left '&'
%left EQUALITY
%left ORDER
%left SHIFT
%left '+' '-'
%left '*' '/'

%%

unit: items { parser->tree = cod_make(parser->unit, COD_BLOCK, 0, $1.first, NULL); };

items: %empty { $$ = NONE; } | items item { $$ = cod_append($1, $2); };

item:
    statement
|   declaration
|   specifiers declarator block
    { $$ = with(parser, NODE(DEFINITION, $2->token, $1.first, $2), $3, NULL); }
|   NAME ':' { $$ = NODE(LABEL, $1, NULL, NULL); }
|   CASE operation ':' { $$ = NODE(CASE, $1, $2, NULL); }
|   DEFAULT ':' { $$ = NODE(CASE, $1, NULL, NULL); }
;

block: '{' items '}' { $$ = NODE(BLOCK, $1, $2.first, NULL); };

statement:
    block
|   ';' { $$ = NODE(BLOCK, $1, NULL, NULL); }
|   expression ';'
|   IF '(' expression ')' statement %prec THEN { $$ = NODE(IF, $1, $3, $5); }
|   IF '(' expression ')' statement ELSE statement
    { $$ = with(parser, NODE(IF, $1, $3, $5), $7, NULL); }
|   SWITCH '(' expression ')' statement { $$ = NODE(SWITCH, $1, $3, $5); }
|   WHILE '(' expression ')' statement { $$ = with(parser, NODE(FOR, $1, NULL, $3), NULL, $5); }
|   DO statement WHILE '(' expression ')' ';'
    { $$ = with(parser, NODE(DO, $1, NULL, $5), NULL, $2); }
|   FOR '(' maybe_expression ';' maybe_expression ';' maybe_expression ')' statement
    { $$ = with(parser, NODE(FOR, $1, $3, $5), $7, $9); }
|   FOR '(' declaration maybe_expression ';' maybe_expression ')' statement
    { $$ = with(parser, NODE(FOR, $1, $3, $4), $6, $8); }
|   GOTO NAME ';' { $$ = NODE(GOTO, $2, NULL, NULL); }
|   BREAK ';' { $$ = NODE(BREAK, $1, NULL, NULL); }
|   CONTINUE ';' { $$ = NODE(CONTINUE, $1, NULL, NULL); }
|   RETURN maybe_expression ';' { $$ = NODE(RETURN, $1, $2, NULL); }
;

/* Declarations */

declaration:
    specifiers ';' { $$ = declaration(parser, $1, NULL); }
|   specifiers declarators ';'
    { $$ = cod_note_declaration(parser, declaration(parser, $1, $2.first)); }
;

specifiers:
    specifier { $$ = cod_append(NONE, $1); }
|   specifiers specifier { $$ = cod_append($1, $2); }
;

specifier:
    SPECIFIER { $$ = NODE(WORD, $1, NULL, NULL); }
|   STRUCT NAME { $$ = NODE(STRUCT, $2, NULL, NULL); }
|   ENUM NAME { $$ = NODE(ENUM, $2, NULL, NULL); }
|   STRUCT tag members '}' { $$ = NODE(STRUCT, $2, $3.first, NULL); $$->has_body = true; }
|   ENUM tag enumerators maybe_comma '}'
    { $$ = NODE(ENUM, $2, $3.first, NULL); $$->has_body = true; }
;

tag: NAME '{' | '{';
maybe_comma: %empty | ',';

members: %empty { $$ = NONE; } | members declaration { $$ = cod_append($1, $2); };

enumerators:
    enumerator { $$ = cod_append(NONE, $1); }
|   enumerators ',' enumerator { $$ = cod_append($1, $3); }
;

enumerator:
    NAME { $$ = NODE(NAME, $1, NULL, NULL); }
|   NAME '=' operation { $$ = NODE(NAME, $1, $3, NULL); }
;

declarators:
    initialised { $$ = cod_append(NONE, $1); }
|   declarators ',' initialised { $$ = cod_append($1, $3); }
;

initialised:
    declarator { $$ = NODE(DECLARATOR, $1->token, $1, NULL); }
|   declarator '=' initialiser { $$ = NODE(DECLARATOR, $1->token, $1, $3); }
;

declarator:
    direct
|   '*' declarator { $$ = NODE(POINTER_TO, $2->token, $2, NULL); }
|   '*' qualifiers declarator { $$ = NODE(POINTER_TO, $3->token, $3, NULL); }
;

qualifiers: SPECIFIER | qualifiers SPECIFIER;

direct:
    NAME { $$ = NODE(NAME, $1, NULL, NULL); }
|   '(' declarator ')' { $$ = $2; }
|   direct '[' maybe_expression ']' { $$ = NODE(ARRAY_OF, $1->token, $1, $3); }
|   direct '(' ')' { $$ = NODE(FUNCTION_OF, $1->token, $1, NULL); }
|   direct '(' parameters ')' { $$ = NODE(FUNCTION_OF, $1->token, $1, $3.first); }
;

abstract:
    %empty { $$ = NULL; }
|   '*' abstract { $$ = NODE(POINTER_TO, $1, $2, NULL); }
|   '[' maybe_expression ']' { $$ = NODE(ARRAY_OF, $1, NULL, $2); }
;

parameters:
    parameter { $$ = cod_append(NONE, $1); }
|   parameters ',' parameter { $$ = cod_append($1, $3); }
;

parameter: type_name | specifiers declarator { $$ = declaration(parser, $1, $2); };
type_name: specifiers abstract { $$ = declaration(parser, $1, $2); };

initialiser:
    assignment
|   '{' '}' { $$ = NODE(BRACES, $1, NULL, NULL); }
|   '{' initialisers maybe_comma '}' { $$ = NODE(BRACES, $1, $2.first, NULL); }
;

initialisers:
    designated { $$ = cod_append(NONE, $1); }
|   initialisers ',' designated { $$ = cod_append($1, $3); }
;

designated:
    initialiser
|   '.' NAME '=' initialiser { $$ = NODE(DESIGNATED, $2, $4, NULL); }
|   '[' operation ']' '=' initialiser { $$ = NODE(DESIGNATED, $1, $5, $2); }
;

/* Expressions */

maybe_expression: %empty { $$ = NULL; } | expression;

expression: assignment | expression ',' assignment { $$ = NODE(COMMA, $2, $1, $3); };

assignment:
    operation
|   unary '=' assignment { $$ = NODE(ASSIGN, $2, $1, $3); }
|   unary UPDATE assignment { $$ = NODE(UPDATE, $2, $1, $3); }
;

operation:
    unary
|   operation '?' expression ':' operation
    { $$ = with(parser, NODE(CHOICE, $2, $1, $3), $5, NULL); }
|   operation OR operation { $$ = NODE(OR, $2, $1, $3); }
|   operation AND operation { $$ = NODE(AND, $2, $1, $3); }
|   operation '|' operation { $$ = NODE(BINARY, $2, $1, $3); }
|   operation '^' operation { $$ = NODE(BINARY, $2, $1, $3); }
|   operation '&' operation { $$ = NODE(BINARY, $2, $1, $3); }
|   operation EQUALITY operation { $$ = NODE(BINARY, $2, $1, $3); }
|   operation ORDER operation { $$ = NODE(BINARY, $2, $1, $3); }
|   operation SHIFT operation { $$ = NODE(BINARY, $2, $1, $3); }
|   operation '+' operation { $$ = NODE(BINARY, $2, $1, $3); }
|   operation '-' operation { $$ = NODE(BINARY, $2, $1, $3); }
|   operation '*' operation { $$ = NODE(BINARY, $2, $1, $3); }
|   operation '/' operation { $$ = NODE(BINARY, $2, $1, $3); }
;

prefix: '+' | '-' | '!';

unary:
    postfix
|   prefix unary { $$ = NODE(UNARY, $1, $2, NULL); }
|   STEP unary { $$ = NODE(UPDATE, $1, $2, NULL); }
|   '&' unary { $$ = NODE(ADDRESS, $1, $2, NULL); }
|   '*' unary { $$ = NODE(INDEX, $1, $2, NULL); }
|   '(' type_name ')' unary { $$ = NODE(CAST, $1, $4, $2); }
|   SIZEOF postfix { $$ = NODE(SIZEOF, $1, $2, NULL); }
|   SIZEOF '*' unary { $$ = NODE(SIZEOF, $1, NODE(INDEX, $2, $3, NULL), NULL); }
|   SIZEOF '(' type_name ')' { $$ = NODE(SIZEOF, $1, NULL, $3); }
;

postfix:
    NAME { $$ = NODE(NAME, $1, NULL, NULL); }
|   NUMBER { $$ = NODE(CONSTANT, $1, NULL, NULL); }
|   STRING { $$ = NODE(LITERAL, $1, NULL, NULL); }
|   '(' expression ')' { $$ = $2; $$->in_parentheses = true; }
|   NAME '(' ')' { $$ = NODE(CALL, $1, NULL, NULL); }
|   NAME '(' arguments ')' { $$ = NODE(CALL, $1, $3.first, NULL); }
|   postfix '[' expression ']' { $$ = NODE(INDEX, $2, $1, $3); }
|   postfix '.' NAME { $$ = NODE(MEMBER, $3, $1, NULL); }
|   postfix STEP { $$ = NODE(UPDATE, $2, $1, NULL); $$->postfix = true; }
;

arguments:
    assignment { $$ = cod_append(NONE, $1); }
|   arguments ',' assignment { $$ = cod_append($1, $3); }
;

%%

/* Symbols that the grammar treats alike are one token; nodes keep the spelling. */
int cod_keyword(const char *text)
{
    static const struct {
        char text[12];
        int token;
    } keywords[] = {
        {"if", IF},         {"else", ELSE},   {"for", FOR},           {"while", WHILE},
        {"do", DO},         {"case", CASE},   {"switch", SWITCH},     {"default", DEFAULT},
        {"break", BREAK},   {"goto", GOTO},   {"continue", CONTINUE}, {"return", RETURN},
        {"sizeof", SIZEOF}, {"enum", ENUM},   {"struct", STRUCT},     {"->", '.'},
        {"++", STEP},       {"--", STEP},     {"==", EQUALITY},       {"!=", EQUALITY},
        {"<", ORDER},       {">", ORDER},     {"<=", ORDER},          {">=", ORDER},
        {"<<", SHIFT},      {">>", SHIFT},    {"&&", AND},            {"||", OR},
        {"%", '/'},         {"~", '!'},       {"...", COD_YYUNDEF},
    };

    for (size_t i = 0; i < CM_COUNT(keywords); i++) {
        if (keywords[i].text[0] == text[0] && strcmp(keywords[i].text, text) == 0)
            return keywords[i].token;
    }
    return 0;
}

static int cod_yylex(COD_YYSTYPE *value, cod_parser *parser)
{
    cod_role role;
    const ffs_token *token = value->NAME = cod_take_token(parser, &role);

    if (role != COD_ROLE_OTHER)
        return role == COD_ROLE_NAME ? NAME : SPECIFIER;
    if (token->form == FFS_TOKEN_NUMBER || token->form == FFS_TOKEN_STRING)
        return token->form == FFS_TOKEN_NUMBER ? NUMBER : STRING;

    int keyword = cod_keyword(token->text);

    return keyword ? keyword : token->size > 1 ? UPDATE : token->text[0];
}

static int yyreport_syntax_error(const yypcontext_t *context, cod_parser *parser)
{
    yysymbol_kind_t kinds[8];
    const char *expected[CM_COUNT(kinds)];
    int count = yypcontext_expected_tokens(context, kinds, CM_COUNT(kinds));

    for (int i = 0; i < count; i++)
        expected[i] = yysymbol_name(kinds[i]);
    cod_syntax_mistake(parser, expected, count > 0 ? (size_t)count : 0);
}

/* Called only when the parser's stack is full. */
static void cod_yyerror(cod_parser *parser, const char *message)
{
    (void)message;
    cod_require(parser->unit,
                ffs_source_fail(CAIRN_LIMIT, &parser->unit->source, parser->next[-1].at,
                                "expressions and statements nest more than %d deep",
                                COD_MAX_DEPTH));
}
