#include "cm/base/log.h"

#include "cm/base/sigpipe.h"

#include <stdarg.h>
#include <stdio.h>

static cairn_log_handler *user_handler;
static void *user_arg;

void cairn_set_log_handler(cairn_log_handler *handler, void *arg)
{
    user_handler = handler;
    user_arg = arg;
}

void cm_say(const char *format, ...)
{
    char message[2 * CM_ERROR_MAX];
    cm_sigpipe guard;
    va_list args;

    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);

    /* Names come from users and peers, and must not forge a line or drive a terminal. */
    for (char *c = message; *c; c++) {
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = '?';
    }
    if (user_handler) {
        user_handler(message, user_arg);
        return;
    }
    cm_sigpipe_hold(&guard);
    cm_sigpipe_release(&guard, fprintf(stderr, "cairn: %s\n", message) < 0);
}

void cairn_log(const char *message)
{
    if (message)
        cm_say("%s", message);
}
