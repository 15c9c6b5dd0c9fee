/* A snippet as a tree. The parser builds it from the text, and the checker rebuilds it with types,
 * explicit conversions and fewer kinds of node. */
#ifndef COD_TREE_H
#define COD_TREE_H

#include "cod/type.h"
#include "ffs/text/tokens.h"

typedef enum cod_kind {
    /* Expressions. */
    COD_CONSTANT,
    COD_LITERAL, /* a string: token */
    COD_NULL,
    COD_VARIABLE,
    COD_MEMBER,   /* a.member */
    COD_INDEX,    /* a[b]; also *a */
    COD_ADDRESS,  /* &a */
    COD_CONVERT,  /* a, to the node's type */
    COD_UNARY,    /* operator a */
    COD_BINARY,   /* a operator b */
    COD_AND,      /* a && b */
    COD_OR,       /* a || b */
    COD_CHOICE,   /* a ? b : c */
    COD_COMMA,    /* a, b */
    COD_ASSIGN,   /* a = b; in an update, b is made of the operand c and of a's old value d */
    COD_STAND_IN, /* for a value that is worked out earlier, such as a */
    COD_CALL,     /* function(a...); a record comes back in the place b */
    COD_BUILTIN,  /* builtin(a...) */
    COD_ZERO,     /* clears the place a */

    /* Statements. Any expression is one too. */
    COD_BLOCK,  /* a... */
    COD_IF,     /* if (a) b else c */
    COD_FOR,    /* for (a; b; c) d; also while */
    COD_DO,     /* do d while (b) */
    COD_SWITCH, /* switch (a) b; c leads to its cases */
    COD_CASE,   /* case a, or default; c is the next case */
    COD_LABEL,
    COD_GOTO, /* c is the label */
    COD_BREAK,
    COD_CONTINUE,
    COD_RETURN, /* a */
    COD_ONCE,   /* b, unless the place a says that it has been done */

    /* Only in the parser's tree. */
    COD_NAME,
    COD_UPDATE,      /* a operator= b; also ++ and -- */
    COD_CAST,        /* (b)a */
    COD_SIZEOF,      /* of the expression a, or the type b */
    COD_BRACES,      /* {a...} */
    COD_DESIGNATED,  /* .token = a, or [b] = a */
    COD_DECLARATION, /* specifiers a..., declarators b... */
    COD_DEFINITION,  /* specifiers a..., declarator b, body c */
    COD_DECLARATOR,  /* a = b */
    COD_POINTER_TO,  /* *a */
    COD_ARRAY_OF,    /* a[b] */
    COD_FUNCTION_OF, /* a(b...) */
    COD_WORD,        /* of a type: token */
    COD_STRUCT,      /* struct token {a...} */
    COD_ENUM,        /* enum token {a...} */
} cod_kind;

typedef enum cod_storage {
    COD_IN_REGISTER, /* a variable of the generated C */
    COD_IN_FRAME,    /* an array, a record, or a number whose address is taken */
    COD_IN_STATE,    /* a static variable or a parameter */
    COD_IN_INPUT,
    COD_IN_OUTPUT,
} cod_storage;

typedef enum cod_copying {
    COD_WITH_ARRAYS,
    COD_WHOLE_GRAPH, /* with all that it leads to */
    COD_HANDED_OVER, /* it is about to end, so its arrays need no copy */
} cod_copying;

typedef struct cod_node cod_node;
typedef struct cod_function cod_function;

typedef struct cod_variable {
    const char *name;
    const cod_type *type;
    cod_storage storage;
    uint32_t number;
    size_t offset; /* if it is in memory */
    bool read_only;
    bool is_param;
    const cod_node *preset; /* the constant that a static holds before the first call */
    char *given;            /* the text that the host has set a parameter to */
    cod_function *owner;
    struct cod_variable *next;
    const char *unrolled; /* its value, while a loop that it counts is written out turn by turn */
    const cod_node *changed_in; /* the last loop that was found to assign to it */
} cod_variable;

struct cod_function {
    const char *name;
    const cod_node *syntax;
    uint32_t number;
    const cod_type *result;
    cod_variable **parameters;
    size_t parameter_count;
    const cod_node *body;
    cod_variable *variables;
    size_t frame_size;
    size_t weight; /* about how much work its text is, with each loop taken once */
    bool called;
    bool repeats;                    /* it has a loop, a goto or a call of a function */
    bool has_labels;                 /* or cases */
    const struct cod_native *native; /* if it is the host's */
    cod_function *next;
};

/* A loop that moves a variable by equal steps towards a bound. */
typedef struct cod_count {
    cod_variable *counter;
    const cod_node *test; /* such as `counter < bound` */
    int64_t step;
    unsigned start, turns; /* if they are a few, and constant; `turns` is 0 otherwise */
} cod_count;

struct cod_node {
    cod_kind kind;
    uint32_t at; /* in the source */
    uint32_t depth;
    uint32_t number; /* of a label or a case */
    bool effects;    /* it may change what a variable or memory holds */
    bool reshapes;   /* and may size, move or replace a dynamic array */
    bool postfix, in_parentheses;
    cod_copying copying; /* of the record in an assignment or a return */
    bool has_body;       /* a struct or an enum does */
    cod_node *a, *b, *c, *d, *next;
    const ffs_token *token;
    const char *operator;
    const cod_type *type;
    union {
        uint64_t integer; /* with its sign extended */
        long double real;
        cod_variable *variable;
        cod_member *member;
        cod_function *function;
        const struct cod_builtin *builtin;
        struct {
            size_t weight;          /* of one turn of a loop */
            const cod_count *count; /* if it counts */
        };
        const struct cod_code *bound; /* to a stand-in */
    };
};

typedef struct cod_list {
    cod_node *first, *last;
} cod_list;

static inline cod_list cod_append(cod_list list, cod_node *node)
{
    if (node)
        *(list.first ? &list.last->next : &list.first) = node;
    return (cod_list){list.first, node ? node : list.last};
}

static inline bool cod_is_place(const cod_node *node)
{
    return node->kind == COD_VARIABLE || node->kind == COD_MEMBER || node->kind == COD_INDEX;
}

static inline bool cod_widens(const cod_node *node)
{
    return node->kind == COD_CONVERT && cod_is_integer(node->type) &&
           cod_is_integer(node->a->type) &&
           node->type->size >= CM_MAX(node->a->type->size, sizeof(int));
}

/* Whether it is that variable, as it is or as a wider integer. */
static inline bool cod_is_variable(const cod_node *node, const cod_variable *variable)
{
    while (cod_widens(node))
        node = node->a;
    return node->kind == COD_VARIABLE && node->variable == variable;
}

static inline bool cod_is_length(const cod_node *node)
{
    return node->kind == COD_MEMBER && node->member->is_length;
}

static inline bool cod_is(const cod_node *node, const char *operator)
{
    return strcmp(node->operator, operator) == 0;
}

static inline bool cod_is_shift(const char *operator)
{
    return strcmp(operator, "<<") == 0 || strcmp(operator, ">>") == 0;
}

static inline bool cod_is_comparison(const char *operator)
{
    return strchr("<>=!", operator[0]) && !cod_is_shift(operator);
}

#endif
