#include "cm/base/status.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char last_error[CM_ERROR_MAX];

const char *cairn_status_text(cairn_status status)
{
#define TEXT(name, text) [name] = (text),
    static const char *const texts[] = {CAIRN_STATUS_MAP(TEXT)};
#undef TEXT
    return (size_t)status < CM_COUNT(texts) ? texts[status] : "unknown status";
}

const char *cairn_last_error(void)
{
    return last_error;
}

const char *cairn_version(void)
{
    return PACKAGE_VERSION;
}

static void set_error(const char *cause, const char *format, va_list args)
{
    char text[CM_ERROR_MAX];
    int length = vsnprintf(text, sizeof text, format, args);

    if (cause && length >= 0 && (size_t)length < sizeof text)
        snprintf(text + length, sizeof text - (size_t)length, ": %s", cause);
    memcpy(last_error, text, strlen(text) + 1);
}

void cm_set_error(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    set_error(NULL, format, args);
    va_end(args);
}

void cm_set_errno_error(const char *format, ...)
{
    int error = errno;
    char cause[128];
    va_list args;

    va_start(args, format);
    set_error(strerror_r(error, cause, sizeof cause), format, args);
    va_end(args);
    errno = error;
}

void cm_fault_keep(cm_fault *fault, cairn_status status)
{
    if (fault->status != CAIRN_OK || status == CAIRN_OK)
        return;
    fault->status = status;
    fault->text = strdup(last_error);
}

void cm_fault_clear(cm_fault *fault)
{
    free(fault->text);
    *fault = (cm_fault){0};
}

cairn_status cm_fault_hand_over(cm_fault *fault)
{
    cairn_status status = cm_fault_raise(fault);

    cm_fault_clear(fault);
    return status;
}
