/* What the parts of the parser of C declarations share. */
#ifndef FFS_PARSER_H
#define FFS_PARSER_H

#include "cm/base/map.h"
#include "cm/base/spelling.h"
#include "ffs/text/tokens.h"

enum {
    FFS_MAX_NESTING = 64,     /* of braces, parentheses and operators */
    FFS_MAX_DERIVATIONS = 64, /* dimensions and stars in one declaration, with its typedefs' */
};

/* An integer constant. Its kind has 32 or 64 bits, and a signed value is extended to 64. */
typedef struct ffs_constant {
    uint64_t bits;
    cairn_kind kind;
} ffs_constant;

typedef struct ffs_named_constant {
    ffs_constant value;
    const char *name;
    const struct ffs_definition *of; /* its enum, if it has one */
} ffs_named_constant;

typedef enum ffs_ctype_form {
    FFS_CTYPE_ELEMENT,
    FFS_CTYPE_VOID,
    FFS_CTYPE_POINTER,
    FFS_CTYPE_ARRAY,
    FFS_CTYPE_FUNCTION,
} ffs_ctype_form;

/* A type as C sees it: a chain that reads from a declared name outwards. */
typedef struct ffs_ctype {
    ffs_ctype_form form;
    const struct ffs_ctype *of;
    cairn_kind kind;                   /* of an element */
    struct ffs_definition *definition; /* of a structure or an enum */
    size_t count;                      /* of a fixed array */
    const ffs_token *length;           /* of a dynamic one; an array declared `[]` has neither */
    const ffs_token *constant;         /* the name that gave `count`, if one did by itself */
} ffs_ctype;

typedef struct ffs_cmember {
    const ffs_token *token; /* its identifier */
    const ffs_ctype *ctype;
    bool single;
    struct ffs_definition *definition; /* of its elements */
    cairn_field field;
} ffs_cmember;

/* A structure or an enum. */
typedef struct ffs_definition {
    cairn_kind kind; /* CAIRN_RECORD, or the integer kind of an enum */
    const ffs_token *token;
    const char *tag;
    const char *name; /* of the type, once something other than its tag has given it one */
    bool begun, complete;
    size_t index; /* in the order of completion */
    size_t size, alignment;
    CM_ARRAY(ffs_cmember) members;
    CM_ARRAY(cairn_enumerator) enumerators;
    cairn_type *type;
} ffs_definition;

typedef CM_ARRAY(ffs_definition *) ffs_definitions;

typedef struct ffs_parser {
    ffs_source source;
    cm_arena arena;
    ffs_tokens tokens;
    const ffs_token *next;
    size_t nesting;
    size_t unevaluated; /* above 0 in an operand whose value C does not compute */
    cm_map tags, typedefs, constants;
    ffs_definitions mentioned, completed;
    ffs_definition *last; /* the structure that cairn_type_parse gives */
} ffs_parser;

#define ffs_refuse(p, token, ...)                                                                  \
    ffs_source_fail(CAIRN_INVALID, &(p)->source, (token)->at, __VA_ARGS__)

/* parser.c: reading tokens. */

/* Whether `word` is one of `words`, which each have a space before and after them. */
bool ffs_among(const char *word, const char *words);
/* A word of C, which cannot be an identifier. */
bool ffs_is_keyword(const char *word);

bool ffs_accept(ffs_parser *p, const char *text);
cairn_status ffs_expect(ffs_parser *p, const char *symbol);
void ffs_set_unexpected(ffs_parser *p, const char *wanted);
#define ffs_unexpected(p, wanted) (ffs_set_unexpected(p, wanted), CAIRN_INVALID)
/* The next token if it is an identifier, or else NULL. */
const ffs_token *ffs_accept_identifier(ffs_parser *p);
/* Reads `named "text"`, if that is next. */
cairn_status ffs_accept_name(ffs_parser *p, const char **name);
/* Passes over the opening bracket that is next, and all up to its partner. */
cairn_status ffs_skip_brackets(ffs_parser *p);

/* Counts a level of nesting, which the caller takes off again. */
cairn_status ffs_descend(ffs_parser *p);
/* A copy in the arena; NULL, with the error set, if there is no memory. */
void *ffs_keep(ffs_parser *p, const void *data, size_t size);
void ffs_guess_among(cm_guess *guess, const cm_map *names);

/* constant.c */

cairn_status ffs_parse_constant(ffs_parser *p, ffs_constant *value);
/* Wraps `bits` round to an integer kind, and then promotes a narrow one. */
ffs_constant ffs_wrap(uint64_t bits, cairn_kind kind);
bool ffs_is_negative(ffs_constant value);
bool ffs_constant_fits(ffs_constant value, cairn_kind kind);

/* specifier.c */

bool ffs_is_type_word(const char *word);
bool ffs_starts_type(const ffs_parser *p);
cairn_status ffs_skip_qualifiers(ffs_parser *p);
cairn_status ffs_parse_specifier(ffs_parser *p, const ffs_ctype **ctype);

/* declarator.c */

/* With a NULL `name`, it reads a declarator that has none. */
cairn_status ffs_parse_declarator(ffs_parser *p, const ffs_ctype *base, const ffs_token **name,
                                  const ffs_ctype **ctype);
/* What a member of this type takes. Errors point at `where`. */
cairn_status ffs_measure_ctype(ffs_parser *p, const ffs_token *where, const ffs_ctype *ctype,
                               size_t *size, size_t *alignment);
/* Of a member that is one element of any kind but CAIRN_RECORD and CAIRN_ENUM. */
void ffs_measure_kind(cairn_kind kind, size_t *size, size_t *alignment);

/* definition.c */

/* Reads from `struct` or `enum` to the end of the tag, or of the body if there is one. */
cairn_status ffs_parse_tagged(ffs_parser *p, ffs_definition **definition);
/* The kind that the C compiler gives an enum whose values reach down and up to these. */
cairn_kind ffs_enum_kind(int64_t least, uint64_t most);

/* member.c, default.c */

/* Makes a field of each member, once all have been read. */
cairn_status ffs_lay_out(ffs_parser *p, ffs_definition *structure);
/* An integer with such a name is suspected of being the length of a pointer beside it. */
bool ffs_names_count(const char *name);
/* Reads what follows the = after a member. */
cairn_status ffs_parse_fallback(ffs_parser *p, ffs_cmember *member);

/* declaration.c, build.c */

cairn_status ffs_parse_declarations(ffs_parser *p);
/* Sets the type of each completed definition that has a name. */
cairn_status ffs_build_types(ffs_parser *p);
void ffs_parser_clear(ffs_parser *p);

#endif
