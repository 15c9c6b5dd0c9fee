/* What the grammar needs beside its rules. */
#ifndef COD_PARSER_H
#define COD_PARSER_H

#include "cod/unit.h"

typedef struct cod_parser {
    cod_unit *unit;
    const ffs_token *next;
    bool after_type;     /* a name that comes next is being declared */
    bool after_declared; /* so a parenthesis that comes next opens a function's parameters */
    bool in_parameters;
    unsigned parentheses, initialisers; /* that are open; the second are braces */
    cod_node *tree;
} cod_parser;

typedef enum cod_role {
    COD_ROLE_OTHER,     /* a symbol, a statement's keyword, a number or a string */
    COD_ROLE_NAME,      /* of anything but a type */
    COD_ROLE_SPECIFIER, /* such as `static`, `int`, or the name of a type */
} cod_role;

#define COD_TYPE_WORDS " void char short int long float double signed unsigned _Bool "

/* `words` has a space before and after each. */
bool cod_is_among(const ffs_token *token, const char *words);

/* frame.c: checks the unit's tokens as its frame asks, and puts the frame's around them. */
void cod_frame_tokens(cod_unit *unit);

/* Takes the next token. C's grammar needs to be told whether a name is a type's. */
const ffs_token *cod_take_token(cod_parser *parser, cod_role *role);
/* Notes the names that a declaration defines, if it is a typedef. */
cod_node *cod_note_declaration(cod_parser *parser, cod_node *declaration);

/* Reports the last token taken. `expected` has up to `count` of those that would have fitted. */
_Noreturn void cod_syntax_mistake(cod_parser *parser, const char *const *expected, size_t count);

/* The grammar's number for a keyword or a symbol, or 0 if `text` is none. */
int cod_keyword(const char *text);
int cod_yyparse(cod_parser *parser);

#endif
