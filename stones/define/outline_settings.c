/* Settings, written as text or as a map. */
#include "stones/define/outline.h"

#include "cm/base/settings.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

static cairn_status check_text(const char *text, const outline_place *at)
{
    cm_settings unused = {0};

    if (cm_settings_apply(text, &unused) != CAIRN_OK)
        return outline_fail(at, "%s", cairn_last_error());
    return CAIRN_OK;
}

static cairn_status append(cm_arena *arena, const char **text, const char *more)
{
    size_t size = strlen(*text) + strlen(more) + 2;
    char *joined = cm_arena_take(arena, size);

    if (!joined)
        return cm_fail_memory();
    snprintf(joined, size, "%s%s%s", *text, **text && *more ? "," : "", more);
    *text = joined;
    return CAIRN_OK;
}

static cairn_status append_pair(cm_arena *arena, const char **text, const outline *item)
{
    const char *value = "";
    char pair[PATH_MAX + 128];

    CM_TRY(outline_text(item, &value));
    if (!item->key[0] || strpbrk(item->key, ",;= \t\r\n") || strpbrk(value, ",;="))
        return outline_fail(&item->key_at, "in a map, each setting is written \"name: value\"");
    snprintf(pair, sizeof pair, "%.100s=%.*s", item->key, PATH_MAX, value);
    CM_TRY(check_text(pair, &item->key_at));
    return append(arena, text, pair);
}

cairn_status outline_settings(const outline *settings, const char *before, cm_arena *arena,
                              const char **text)
{
    *text = before;
    if (!settings)
        return CAIRN_OK;
    if (settings->form == OUTLINE_LIST)
        return outline_fail(&settings->at, "settings are text such as \"window=8MiB\", or a map");
    for (size_t i = 0; i < settings->count; i++)
        CM_TRY(append_pair(arena, text, &settings->items[i]));
    CM_TRY(check_text(settings->text, &settings->at));
    return settings->text[0] ? append(arena, text, settings->text) : CAIRN_OK;
}
