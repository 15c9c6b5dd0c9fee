/* What the texts of an outline mean, and errors that point at them. */
#include "stones/define/outline.h"

#include "cm/base/settings.h"
#include "ffs/text/tokens.h"

#include <errno.h>
#include <stdio.h>

/* It looks like a space, and YAML takes it for a letter. */
static const char *hint_at_space(const char *line)
{
    return memmem(line, strcspn(line, "\r\n"), "\xc2\xa0", 2)
               ? " (this line has a no-break space; use an ordinary one)"
               : "";
}

void outline_error(const outline_place *at, const char *format, ...)
{
    char message[CM_ERROR_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (!at || !at->file)
        cm_set_error("%s", message);
    else if (!at->line)
        cm_set_error("%s: error: %s", at->file, message);
    else if (!at->shown)
        cm_set_error("%s:%u:%u: error: %s", at->file, at->line, at->column, message);
    else
        ffs_source_error(&(ffs_source){.name = at->file, .text = at->shown, .line = at->line},
                         ffs_column_offset(at->shown, at->column), "%s%s", message,
                         hint_at_space(at->shown));
}

static cairn_status refuse(const outline *item, const char *wanted, const char *hint)
{
    char subject[72] = "this";

    if (item->key)
        snprintf(subject, sizeof subject, "\"%.63s\"", item->key);
    if (item->form != OUTLINE_TEXT)
        return outline_fail(&item->at, "%s must be %s, not a %s", subject, wanted,
                            item->form == OUTLINE_LIST ? "list" : "map");
    if (!item->text[0])
        return outline_fail(&item->at, "%s must be %s, and is empty", subject, wanted);
    return outline_fail(&item->at, "%s must be %s, not \"%.*s\"%s", subject, wanted,
                        (int)ffs_column_offset(item->text, 64), item->text, hint);
}

static const char *text_of(const outline *item)
{
    return item->form == OUTLINE_TEXT ? item->text : "";
}

cairn_status outline_text(const outline *item, const char **value)
{
    if (item && item->form != OUTLINE_TEXT)
        return refuse(item, "text", "");
    if (item)
        *value = item->text;
    return CAIRN_OK;
}

cairn_status outline_count(const outline *item, uint64_t *value)
{
    if (!item)
        return CAIRN_OK;

    const char *text = text_of(item);

    if (!text[0] || text[strspn(text, "0123456789")])
        return refuse(item, "a whole number, in digits", "");
    errno = 0;

    uint64_t count = strtoull(text, NULL, 10);

    if (errno)
        return refuse(item, "a number that fits in 64 bits", "");
    *value = count;
    return CAIRN_OK;
}

cairn_status outline_flag(const outline *item, bool *value)
{
    uint64_t flag;

    if (!item)
        return CAIRN_OK;
    if (!cm_parse_flag(text_of(item), &flag))
        return refuse(item, "true or false", "");
    *value = flag;
    return CAIRN_OK;
}

cairn_status outline_seconds(const outline *item, double *value)
{
    if (item && !cm_parse_seconds(text_of(item), value))
        return refuse(item, "a time in us, ms, s, min or h, such as 30s", "");
    return CAIRN_OK;
}

cairn_status outline_choice(const outline *item, const char *choices, size_t *value)
{
    cm_guess guess;
    uint64_t index;

    if (!item)
        return CAIRN_OK;
    if (!cm_parse_choice(choices, text_of(item), &index, &guess))
        return refuse(item, choices, cm_guess_hint(&guess, guess.hint));
    *value = index;
    return CAIRN_OK;
}
