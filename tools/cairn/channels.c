#include "channels.h"

#include "command.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

typedef struct walk {
    channel_action *action;
    void *arg;
    int status;
} walk;

/* What a shell completes a channel's name to. */
static const char *const suffixes[] = {".cairn", ".cairnlog", ".cairnlog/"};

static size_t length_without_suffix(const char *operand)
{
    size_t length = strlen(operand);

    for (size_t i = 0; i < COUNT(suffixes); i++) {
        size_t suffix = strlen(suffixes[i]);

        if (length > suffix && strcmp(operand + length - suffix, suffixes[i]) == 0)
            return length - suffix;
    }
    return length;
}

bool is_remote(const char *operand)
{
    return strncasecmp(operand, "cairn://", strlen("cairn://")) == 0;
}

char *channel_named(const char *operand)
{
    char *name;

    if (is_remote(operand))
        return format_text("%s", operand);
    (void)find_channel(operand, &name, &(cairn_channel_info){0});
    return name;
}

cairn_status find_channel(const char *operand, char **name, cairn_channel_info *info)
{
    size_t stem = length_without_suffix(operand);
    cairn_status status = cairn_channel_inspect(operand, info);

    *name = format_text("%s", operand);
    if (status != CAIRN_OK && operand[stem] && !is_remote(operand)) {
        (*name)[stem] = '\0';
        status = cairn_channel_inspect(*name, info);
    }
    return status;
}

static void visit_listed(const char *name, void *arg)
{
    walk *all = arg;
    cairn_channel_info info;
    cairn_status status = cairn_channel_inspect(name, &info);

    /* A channel that has ended since it was listed is no failure. */
    if (status != CAIRN_NOT_FOUND)
        all->status |= all->action(name, status == CAIRN_OK ? &info : NULL, all->arg);
}

static void visit_directory(walk *all, const char *directory)
{
    if (cairn_channel_list(directory, visit_listed, all) != CAIRN_OK)
        all->status = complain("%s", cairn_last_error());
}

static void visit_operand(walk *all, const char *operand)
{
    char *name;
    cairn_channel_info info;
    cairn_status status = find_channel(operand, &name, &info);
    struct stat file;

    if (status != CAIRN_NOT_FOUND && status != CAIRN_INVALID)
        all->status |= all->action(name, status == CAIRN_OK ? &info : NULL, all->arg);
    else if (stat(operand, &file) == 0 && S_ISDIR(file.st_mode))
        visit_directory(all, operand);
    else
        all->status = complain("%s", cairn_last_error());
    free(name);
}

int for_each_channel(int count, char **operands, channel_action *action, void *arg)
{
    walk all = {.action = action, .arg = arg};

    if (count == 0)
        visit_directory(&all, ".");
    for (int i = 0; i < count; i++)
        visit_operand(&all, operands[i]);
    return all.status;
}

const char *state_name(cairn_channel_state state)
{
    static const char *const names[] = {
        [CAIRN_CHANNEL_LIVE] = "live",       [CAIRN_CHANNEL_UNREACHABLE] = "unreachable",
        [CAIRN_CHANNEL_UNREAD] = "unread",   [CAIRN_CHANNEL_READ] = "read",
        [CAIRN_CHANNEL_CRASHED] = "crashed", [CAIRN_CHANNEL_STALE] = "stale",
        [CAIRN_CHANNEL_KEPT] = "kept",
    };

    return (size_t)state < COUNT(names) ? names[state] : "unknown";
}

json_t *size_text(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double size = (double)bytes;
    size_t unit = 0;

    for (; size >= 1024; unit++)
        size /= 1024;
    return string_of("%.*f %s", unit > 0, size, units[unit]);
}
