/* How the ADIOS 1 calls fail and what they say. */
#ifndef FLEXPATH_ADIOS1_ERROR_H
#define FLEXPATH_ADIOS1_ERROR_H

#include <adios_error.h>
#include <cairn/base.h>

#define A1_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

/* These three set adios_errno and the message, say it on stderr, and return the code. */
int a1_fail(int code, const char *format, ...) A1_PRINTF(2);
/* After a call of Cairn's has failed. The message is `what`, a colon and cairn_last_error(). */
int a1_fail_cairn(int code, const char *what);
/* Give it __func__. */
int a1_unsupported(const char *call);

/* As a1_fail, but silent: for outcomes that programs expect, such as the end of a stream. */
int a1_fail_quietly(int code, const char *format, ...) A1_PRINTF(2);

void a1_warn(const char *format, ...) A1_PRINTF(1);

/* Until it is called with NULL, messages start with this place. `file` must last that long. */
void a1_set_place(const char *file, int line);

/* Takes a method's parameter if it is one about messages: verbose, quiet, logfile or
 * abort_on_error. `value` may be NULL. */
bool a1_take_message_parameter(const char *name, const char *value);

#endif
