/* Where libtcc is a static archive, the build renames some of what it asks of the C library to
 * these. So it can be part of a shared library, and can neither end nor disturb the process. */
#include "cod/tier/tinycc.h"

/* It passes these only to the functions below. */
void *cod_tcc_stdout, *cod_tcc_stderr, *cod_tcc_environ;

static void give_up(void)
{
    cod_tinycc_abandon();
}

#define GIVES_UP(name) void cod_tcc_##name(void) __attribute__((alias("give_up")))

GIVES_UP(exit);
GIVES_UP(__assert_fail);
GIVES_UP(sigaction);
GIVES_UP(fflush);
GIVES_UP(fprintf);
GIVES_UP(__fprintf_chk);
GIVES_UP(printf);
GIVES_UP(__printf_chk);
GIVES_UP(puts);
GIVES_UP(putchar);
