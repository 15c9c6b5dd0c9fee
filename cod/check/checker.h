/* What the parts of the checker share. */
#ifndef COD_CHECKER_H
#define COD_CHECKER_H

#include "cm/base/spelling.h"
#include "cod/check/check.h"

#define refuse(k, node, ...) cod_mistake((k)->unit, (node)->at, __VA_ARGS__)
#define named(k, type) cod_type_name((k)->unit, type)

/* One of the last four is set. */
typedef struct cod_symbol {
    const char *name;
    unsigned level;
    struct cod_symbol *hidden, *earlier;
    const cod_type *type;
    cod_variable *variable;
    cod_function *function;
    const cod_node *value; /* a constant, or what else the name stands for */
} cod_symbol;

typedef struct cod_checker {
    cod_unit *unit;
    cod_symbol *newest;
    unsigned level;
    struct cod_unread *unread; /* imported records that do not have their members yet */

    cod_function *function;
    cod_node *gotos; /* of the function, linked by `d` */
    cod_node *in_switch;
    bool only_reading; /* the pointer that an array is becoming is read once, and not kept */
    bool in_loop;
    bool continues; /* the innermost loop has a `continue` so far */
} cod_checker;

/* scope.c */

void cod_enter(cod_checker *k);
void cod_leave(cod_checker *k);
cod_symbol *cod_find(cod_checker *k, const char *name);
/* `where` is NULL for a name that the snippet is given, which yields to an earlier one. */
cod_symbol *cod_define(cod_checker *k, const char *name, const cod_node *where);
/* The symbol of `struct name` or `enum name`. */
const char *cod_tag(cod_checker *k, const char *name);
void cod_guess_symbols(cod_checker *k, cm_guess *guess);

/* given.c */

/* Defines the names that a snippet has without declaring them. */
void cod_give_names(cod_checker *k, const cairn_snippet_spec *spec);
/* NULL unless C's library has a constant of that name. */
cod_node *cod_standard_constant(cod_checker *k, const cod_node *name);

/* import.c */

const cod_type *cod_import(cod_checker *k, const cairn_type *type);
/* Reads the members of every record that has been imported. */
void cod_finish_imports(cod_checker *k);

/* specify.c */

typedef struct cod_specifiers {
    const cod_type *type;
    bool is_local; /* its arrays may have counts that vary */
    bool is_const, is_static, is_extern, is_typedef, is_param;
} cod_specifiers;

typedef struct cod_declarator {
    const cod_node *name; /* NULL if it is abstract */
    const cod_type *type; /* for a function, that of its result */
    bool is_const;
    const cod_node *function;
    bool unsized; /* an array whose outermost count is left out, or is not a constant */
    /* A local array whose counts vary is the last member of a structure with no name, whose others
     * are its lengths. */
    cod_type *holder;
    cod_node **counts;
} cod_declarator;

cod_specifiers cod_specify(cod_checker *k, const cod_node *specifiers);
cod_declarator cod_derive(cod_checker *k, const cod_specifiers *specifiers, cod_node *declarator,
                          const cod_type *in_record);
const cod_type *cod_read_type_name(cod_checker *k, const cod_node *declaration);

/* compose.c */

const cod_type *cod_pointer_to(cod_checker *k, const cod_type *element, bool read_only);
const cod_type *cod_reference_to(cod_checker *k, const cod_type *element);
/* NULL if it is too large. */
const cod_type *cod_array_of(cod_checker *k, const cod_type *element, size_t count,
                             cod_member *length, bool indirect);
/* The type that holds such a value in memory. */
const cod_type *cod_stored(cod_checker *k, const cod_type *type, const cod_node *where);
void cod_need_size(cod_checker *k, const cod_type *type, const cod_node *where);
/* NULL if there is none of that name. */
cod_member *cod_find_member(const cod_type *record, const char *name);

/* fold.c */

cod_node *cod_integer(cod_checker *k, size_t at, const cod_type *type, uint64_t value);
cod_node *cod_real(cod_checker *k, size_t at, const cod_type *type, long double value);
/* Gives a constant in place of an operation on constants, unless that would be a fault. */
cod_node *cod_fold(cod_checker *k, cod_node *node);

/* Whether a constant has come through a conversion whole, but for rounding to a real type. */
bool cod_keeps_value(const cod_node *before, const cod_node *after);

/* convert.c */

cod_node *cod_typed(cod_checker *k, cod_kind kind, size_t at, const cod_type *type, cod_node *a,
                    cod_node *b);
/* The node as a value: an array, a reference or a string becomes a pointer. */
cod_node *cod_value(cod_checker *k, cod_node *node);
/* As a pointer to single elements, for an array of any number of dimensions. */
cod_node *cod_flattened(cod_checker *k, cod_node *node);
cod_node *cod_convert(cod_checker *k, cod_node *node, const cod_type *type);
cod_node *cod_truth(cod_checker *k, cod_node *node);
cod_node *cod_whole_number(cod_checker *k, cod_node *node, const char *what);

/* expression.c */

cod_node *cod_check(cod_checker *k, cod_node *node);
cod_node *cod_check_constant(cod_checker *k, cod_node *node, const char *what);
cod_node *cod_use(cod_checker *k, size_t at, cod_variable *variable);
cod_node *cod_member_of(cod_checker *k, size_t at, cod_node *record, cod_member *member);
cod_node *cod_element_of(cod_checker *k, size_t at, cod_node *array, cod_node *index);
/* The member that `name` spells, or a mistake with a suggestion. */
cod_member *cod_need_member(cod_checker *k, const cod_type *record, const cod_node *name);

/* operator.c */

cod_node *cod_unary(cod_checker *k, const cod_node *syntax, cod_node *a);
cod_node *cod_binary(cod_checker *k, size_t at, const char *operator, cod_node * a, cod_node *b);
cod_node *cod_choice(cod_checker *k, size_t at, cod_node *condition, cod_node *a, cod_node *b);

/* assign.c */

/* Why the place cannot be written, or NULL. */
const char *cod_read_only(cod_checker *k, const cod_node *place);
/* Notes that a pointer leads to the place, through which the snippet may write. */
void cod_note_pointed_to(cod_checker *k, const cod_node *place);
/* The variable, or what a pointer leads to, that a place is part of. */
const cod_node *cod_root_of(const cod_node *place);
cod_node *cod_store(cod_checker *k, size_t at, cod_node *place, cod_node *value);
cod_node *cod_check_assignment(cod_checker *k, const cod_node *syntax);
cod_node *cod_check_address(cod_checker *k, const cod_node *syntax);

/* call.c */

cod_node *cod_check_call(cod_checker *k, const cod_node *syntax);
cod_node *cod_call_builtin(cod_checker *k, size_t at, const struct cod_builtin *builtin,
                           cod_node **arguments, size_t count);

/* declare.c */

cod_variable *cod_new_variable(cod_checker *k, const char *name, const cod_type *type);
/* Gives a variable its place in the function's frame or in the snippet's state. */
void cod_settle(cod_checker *k, cod_variable *variable, cod_storage storage, size_t at);
cod_node *cod_temporary(cod_checker *k, size_t at, const cod_type *type, cod_storage storage);
/* Gives the statements that initialise what is declared, as a block. */
cod_node *cod_check_declaration(cod_checker *k, const cod_node *syntax);

/* initialise.c */

cod_list cod_initialise(cod_checker *k, cod_list statements, cod_node *place, cod_node *syntax);
/* How many elements an initialiser gives an array of `element`. */
size_t cod_count_initialised(cod_checker *k, const cod_type *element, cod_node *syntax);

/* function.c */

void cod_declare_function(cod_checker *k, const cod_declarator *declarator);
void cod_declare_native(cod_checker *k, const cod_declarator *declarator);
void cod_check_definition(cod_checker *k, const cod_node *syntax);
void cod_check_body(cod_checker *k, cod_function *function, const cod_node *block);

/* count.c */

void cod_recognise_count(cod_checker *k, cod_node *loop, bool continues);

/* statement.c */

cod_node *cod_check_statement(cod_checker *k, cod_node *syntax);
/* Checks a block's items in the present scope. */
cod_node *cod_check_items(cod_checker *k, const cod_node *block);
void cod_resolve_gotos(cod_checker *k);

#endif
