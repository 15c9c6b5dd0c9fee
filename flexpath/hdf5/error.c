#include "flexpath/hdf5/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char sentence[CM_ERROR_MAX];
static _Thread_local hid_t kept_errors;

/* The connector's copies of maps and arrays fail through this too. */
void cm_set_error(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vsnprintf(sentence, sizeof sentence, format, args);
    va_end(args);
}

cairn_status vol_from_cairn(cairn_status status)
{
    return status == CAIRN_OK ? status : cm_fail(status, "%s", cairn_last_error());
}

static herr_t note_innermost(unsigned depth, const H5E_error2_t *error, void *unused)
{
    (void)unused;
    if (depth == 0 && error->desc)
        cm_set_error("%s", error->desc);
    return 0;
}

void vol_keep_hdf5_errors(void)
{
    hid_t errors = H5Eget_current_stack();

    vol_close(kept_errors);
    kept_errors = errors;
    cm_set_error("a call of HDF5's failed");
    H5Ewalk2(errors, H5E_WALK_UPWARD, note_innermost, NULL);
}

herr_t vol_report(cairn_status status)
{
    if (status == CAIRN_OK)
        return 0;
    if (status == CAIRN_FAULT && kept_errors > 0) {
        H5Eset_current_stack(kept_errors);
        kept_errors = 0;
        return -1;
    }
    H5Epush2(H5E_DEFAULT, "libcairn_hdf5", "the VOL connector", 0, H5E_ERR_CLS, H5E_VOL,
             status == CAIRN_UNSUPPORTED ? H5E_UNSUPPORTED : H5E_CANTOPERATE, "cairn: %s",
             sentence);
    return -1;
}

void vol_say(const char *format, ...)
{
    char line[2 * CM_ERROR_MAX];
    va_list args;

    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    cairn_log(line);
}

void vol_say_failure(cairn_status status, const char *context)
{
    if (status != CAIRN_OK)
        vol_say("%s: %s", context, sentence);
}

void vol_close(hid_t id)
{
    if (id > 0)
        H5Idec_ref(id);
}
