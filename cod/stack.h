/* The stack of the thread that compiles or calls a snippet, which may be small. */
#ifndef COD_STACK_H
#define COD_STACK_H

#include <stddef.h>

/* Bytes below the caller. If the end is not known, as for a coroutine, it is taken to be at 0. */
size_t cod_stack_left(void);

#endif
