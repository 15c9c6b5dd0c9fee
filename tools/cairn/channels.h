/* From the operands of a command to the channels that they name. */
#ifndef TOOL_CHANNELS_H
#define TOOL_CHANNELS_H

#include <cairn/manage.h>

#include <jansson.h>

/* Whether it is a cairn:// name. */
bool is_remote(const char *operand);
/* The name, for the caller to free, that find_channel would give. It asks no gateway. */
char *channel_named(const char *operand);

/* Inspects the channel that `operand` is the name, the contact record or the log of. Whatever the
 * status, `*name` is for the caller to free. */
cairn_status find_channel(const char *operand, char **name, cairn_channel_info *info);

/* Calls `action` for each operand that is a channel, and each channel in an operand that is a
 * directory; with no operand, in the current one. It says what goes wrong, goes on, and returns
 * an exit status, as the action does. For a channel that cannot be inspected, `info` is NULL and
 * cairn_last_error says why. */
typedef int channel_action(const char *name, const cairn_channel_info *info, void *arg);
int for_each_channel(int count, char **operands, channel_action *action, void *arg);

const char *state_name(cairn_channel_state state);
/* A JSON string such as "1.5 MiB". */
json_t *size_text(uint64_t bytes);

#endif
