/* Runs the machine's C compiler. */
#ifndef COD_COMPILER_H
#define COD_COMPILER_H

#include "cm/base/clock.h"
#include "cm/base/status.h"

#define COD_COMPILER_TIME (60 * CM_SECOND)

/* Makes a shared library from a C file. What the compiler says goes to the file `log`. */
cairn_status cod_run_compiler(const char *compiler, const char *source, const char *library,
                              const char *log);

#endif
