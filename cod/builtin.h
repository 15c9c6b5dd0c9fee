/* The functions that every snippet may call. */
#ifndef COD_BUILTIN_H
#define COD_BUILTIN_H

#include "cod/tree.h"

#include <cairn/snippets.h>

typedef struct cod_machine cod_machine;
typedef struct cod_site cod_site;

/* Takes its arguments from the machine, and leaves its result there. */
typedef void cod_runner(cod_machine *m, const cod_site *site);

/* A signature has a letter for the result, and one for each argument. Those after `?` may be left
 * out, and `.` stands for a format and its arguments. What a capital points to is written.
 *
 *   v  nothing          i  int              l  long         z  size_t       f  float
 *   d  double           a  attr_list        r  a record     s  a string     S  a buffer for one
 *   n  numbers, N too   m  any array, M too                 #  a number, in the common type of all
 *
 * And as results only:
 *
 *   =  the first argument's elements' type  +  their sum's type             u  fresh memory
 *   p  a pointer into the first argument    e  an event of the queue that the first names */
typedef struct cod_builtin {
    const char *name;
    const char *signature;
    cod_runner *run;
    const char *formula;   /* in place of `run`: C, with $1 for the first argument and so on */
    cairn_function *calls; /* the function of the C library, of the same name, in the formula */
    bool exact;            /* its result is the same however it is computed */
} cod_builtin;

/* Each table ends with a row that has no name. */
extern const cod_builtin cod_math_builtins[], cod_text_builtins[], cod_array_builtins[],
    cod_attribute_builtins[], cod_queue_builtins[];

/* These have no name that a snippet could call. */
extern const cod_builtin cod_event_attrs, cod_stone_attrs, cod_compare_texts;

/* What the queue builtins take, besides the number of a queue. */
enum {
    COD_ALL_QUEUES = -1
};

/* One conversion of a printf format. */
typedef struct cod_conversion {
    char flags[16]; /* with the % before them, and the width and the precision */
    char letter;
    size_t bytes; /* of an integer, as the length modifier says */
} cod_conversion;

/* Reads what follows a %. Gives the text after it, or NULL if snippets have no such conversion. */
const char *cod_read_conversion(const char *format, cod_conversion *conversion);

#endif
