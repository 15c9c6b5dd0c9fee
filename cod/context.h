/* All that generated code knows of the process. It has no other way to reach it, and no addresses
 * in its text, so the same text serves every process of a node. */
#ifndef COD_CONTEXT_H
#define COD_CONTEXT_H

#include "cod/unit.h"

/* Generated code counts its work down from this, and then lets the machine look at the clock. A
 * unit is about one operation. */
#define COD_FUEL 1000000

/* These declarations are compiled here, and as text at the head of each program. */
#define COD_CONTEXT(as)                                                                            \
    as(                                                                                            \
        typedef struct {                                                                           \
            union {                                                                                \
                long integer;                                                                      \
                double real;                                                                       \
                char *at;                                                                          \
            };                                                                                     \
            long count, writable;                                                                  \
        } cod_word;                                                                                \
        typedef struct cod_context {                                                               \
            void (*invoke)(struct cod_context *, int site);                                        \
            void (*fail)(struct cod_context *, int site, long, long) __attribute__((noreturn));    \
            long (*owns)(struct cod_context *, char *);                                            \
            char *(*follow)(struct cod_context *, char *);                                         \
            long fuel, moves;                                                                      \
            char *floor, *input, *output, *state;                                                  \
            char **spare_frames, **literals;                                                       \
            double infinity, nan;                                                                  \
            cod_word result, arguments[32];                                                        \
        } cod_context;)

#define COD_AS_CODE(...) __VA_ARGS__
#define COD_AS_TEXT(...) #__VA_ARGS__

COD_CONTEXT(COD_AS_CODE)

_Static_assert(CM_COUNT(((cod_context *)0)->arguments) == COD_MAX_ARGUMENTS, "one for each");

typedef long cod_entry(cod_context *context);

#define COD_ENTRY "snippet"

#endif
