#include "cm/base/settings.h"

#include "cm/base/clock.h"
#include "cm/base/spelling.h"
#include "cm/base/status.h"

#include <ctype.h>
#include <fnmatch.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define PREFIX "CAIRN_"
#define BLANKS " \t\r\n"

enum {
    /* A value that had to be cut to this is too long for every type. */
    VALUE_MAX = sizeof(cm_setting_path) + 1
};

typedef struct setting setting;

typedef struct setting_type {
    const char *values;
    bool (*parse)(const setting *row, const char *text, void *value);
} setting_type;

struct setting {
    const char *name;
    const setting_type *type;
    const char *choices;
    const char *fallback;
    const char *help;
    size_t offset;
};

typedef struct unit {
    const char *name;
    double scale;
} unit;

/* The word at `index` in a list such as "a|b|c"; NULL past the last. */
static const char *choice_at(const char *choices, uint64_t index, size_t *length)
{
    for (; choices && index > 0; index--) {
        choices = strchr(choices, '|');
        choices = choices ? choices + 1 : NULL;
    }
    *length = choices ? strcspn(choices, "|") : 0;
    return choices;
}

static bool find_choice(const char *choices, const char *text, uint64_t *index)
{
    const char *word;
    size_t length;

    for (*index = 0; (word = choice_at(choices, *index, &length)); ++*index) {
        if (strlen(text) == length && strncasecmp(text, word, length) == 0)
            return true;
    }
    return false;
}

static bool parse_choice(const setting *row, const char *text, void *value)
{
    return find_choice(row->choices, text, value);
}

bool cm_parse_choice(const char *choices, const char *text, uint64_t *index, cm_guess *guess)
{
    const char *word;
    size_t length;

    *guess = (cm_guess){.typed = text};
    for (uint64_t i = 0; (word = choice_at(choices, i, &length)); i++)
        cm_guess_consider(guess, word, length);
    return find_choice(choices, text, index);
}

bool cm_parse_flag(const char *text, uint64_t *value)
{
    bool found = find_choice("off|on|false|true|no|yes|0|1", text, value);

    *value %= 2;
    return found;
}

static bool parse_flag(const setting *row, const char *text, void *value)
{
    (void)row;
    return cm_parse_flag(text, value);
}

/* A number and one of `units`, read the same whatever the host's locale. NULL if it is not that. */
static const unit *parse_measure(const char *text, const unit *units, double *number)
{
    uint64_t endless;
    char *rest;

    *number = INFINITY;
    if (find_choice("forever|unlimited|inf", text, &endless))
        return units;
    if (!isdigit((unsigned char)text[0]) && text[0] != '.')
        return NULL;

    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);

    if (!plain)
        return NULL;
    *number = strtod_l(text, &rest, plain);
    freelocale(plain);
    for (; rest != text && units->name; units++) {
        if (strcasecmp(rest + strspn(rest, BLANKS), units->name) == 0)
            return units;
    }
    return NULL;
}

static bool parse_amount(const char *text, const unit *units, int64_t *value)
{
    double number;
    const unit *found = parse_measure(text, units, &number);

    if (found)
        *value = number * found->scale < 9e18 ? (int64_t)(number * found->scale) : INT64_MAX;
    return found;
}

static bool parse_size(const setting *row, const char *text, void *value)
{
    static const unit units[] = {
        {"", 1},      {"B", 1},                       /**/
        {"kB", 1e3},  {"KiB", 0x1p10}, {"K", 0x1p10}, /**/
        {"MB", 1e6},  {"MiB", 0x1p20}, {"M", 0x1p20}, /**/
        {"GB", 1e9},  {"GiB", 0x1p30}, {"G", 0x1p30}, /**/
        {"TB", 1e12}, {"TiB", 0x1p40}, {"T", 0x1p40}, {NULL, 0},
    };

    (void)row;
    return parse_amount(text, units, value);
}

static const unit time_units[] = {
    {"", 1e9},   {"us", 1e3},   {"ms", 1e6},   {"s", 1e9},
    {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}, {NULL, 0},
};

static bool parse_time(const setting *row, const char *text, void *value)
{
    (void)row;
    return parse_amount(text, time_units, value);
}

bool cm_parse_seconds(const char *text, double *seconds)
{
    double number;
    const unit *found = parse_measure(text, time_units, &number);

    /* Whole factors keep 9ms the same number as 0.009. */
    if (found)
        *seconds =
            found->scale < 1e9 ? number / (1e9 / found->scale) : number * (found->scale / 1e9);
    return found;
}

static bool parse_whole(const char *text, uint64_t most, uint64_t *value)
{
    char *rest;

    *value = strtoull(text, &rest, 10);
    return isdigit((unsigned char)text[0]) && !*rest && *value <= most;
}

static bool parse_count(const setting *row, const char *text, void *value)
{
    (void)row;
    return parse_whole(text, UINT16_MAX, value);
}

static bool parse_number(const setting *row, const char *text, void *value)
{
    (void)row;
    return parse_whole(text, (uint64_t)1e15, value);
}

static bool parse_step(const setting *row, const char *text, void *value)
{
    *(uint64_t *)value = CM_STEP_AUTO;
    return strcasecmp(text, "auto") == 0 || parse_number(row, text, value);
}

static bool copy_whole(const char *text, void *value, size_t size)
{
    if (strlen(text) >= size)
        return false;
    memset(value, 0, size);
    memcpy(value, text, strlen(text));
    return true;
}

static bool parse_text(const setting *row, const char *text, void *value)
{
    (void)row;
    return copy_whole(text, value, sizeof(cm_setting_text));
}

static bool parse_path(const setting *row, const char *text, void *value)
{
    (void)row;
    return copy_whole(text, value, sizeof(cm_setting_path));
}

/* Reads BOUND or PATTERN:BOUND, and moves past it. */
static bool read_bound(const char **text, cm_setting_bounds pattern, double *bound)
{
    static const unit units[] = {{"", 1}, {"%", -0.01}, {NULL, 0}};
    size_t length = strcspn(*text, BLANKS ",");

    snprintf(pattern, sizeof(cm_setting_bounds), "%.*s", (int)length, *text);
    *text += length + strspn(*text + length, BLANKS ",");

    char *colon = strrchr(pattern, ':');
    const unit *found = parse_measure(colon ? colon + 1 : pattern, units, bound);

    if (colon)
        *colon = '\0';
    else
        memcpy(pattern, "*", 2);
    *bound *= found ? found->scale : 0;
    return found && isfinite(*bound) && *pattern;
}

double cm_bound_for(const char *bounds, const char *name)
{
    cm_setting_bounds pattern;
    double bound;

    while (*bounds) {
        if (read_bound(&bounds, pattern, &bound) && fnmatch(pattern, name, 0) == 0)
            return bound;
    }
    return 0;
}

static bool parse_bounds(const setting *row, const char *text, void *value)
{
    cm_setting_bounds pattern;
    double bound;

    for (const char *rest = text; *rest;) {
        if (!read_bound(&rest, pattern, &bound))
            return false;
    }
    return parse_path(row, text, value);
}

static const setting_type type_choice = {NULL, parse_choice};
static const setting_type type_flag = {"on|off", parse_flag};
static const setting_type type_size = {"a size, such as 64MiB", parse_size};
static const setting_type type_time = {"a time, such as 30s", parse_time};
static const setting_type type_count = {"a number up to 65535", parse_count};
static const setting_type type_number = {"a number up to 10^15", parse_number};
static const setting_type type_step = {"auto, or a number up to 10^15", parse_step};
static const setting_type type_text = {"a name", parse_text};
static const setting_type type_path = {"a path of up to 1023 bytes", parse_path};
static const setting_type type_bounds = {"bounds, such as 1e-6, 0.1% or T:0.5 v*:1%", parse_bounds};

#define ROW(member, name, type, choices, fallback, help)                                           \
    {#name, &type_##type, choices, fallback, help, offsetof(cm_settings, member)},
#define NODE_ROW(name, ...) ROW(node.name, name, __VA_ARGS__)
#define OTHER_ROW(name, ...) ROW(name, name, __VA_ARGS__)

static const setting table[] = {CM_NODE_SETTINGS(NODE_ROW) CM_OTHER_SETTINGS(OTHER_ROW)};

static const char *values_of(const setting *row)
{
    return row->choices ? row->choices : row->type->values;
}

static const setting *find(const char *name, cm_guess *guess)
{
    *guess = (cm_guess){.typed = name};
    for (size_t i = 0; i < CM_COUNT(table); i++) {
        if (strcasecmp(name, table[i].name) == 0)
            return &table[i];
    }
    for (size_t i = 0; i < CM_COUNT(table); i++)
        cm_guess_consider(guess, table[i].name, strlen(table[i].name));
    return NULL;
}

static cairn_status set(cm_settings *settings, const setting *row, const char *spelt,
                        const char *text)
{
    cm_guess guess;
    uint64_t unused;
    char hint[96];

    if (row->type->parse(row, text, (char *)settings + row->offset))
        return CAIRN_OK;
    cm_parse_choice(values_of(row), text, &unused, &guess);
    return cm_fail(CAIRN_INVALID, "the setting %s takes %s, not \"%.200s\"%s", spelt,
                   values_of(row), text, cm_guess_hint(&guess, hint));
}

/* Copies `length` bytes without the blanks around them. */
static void copy_trimmed(char *out, size_t size, const char *text, size_t length)
{
    for (; length > 0 && strchr(BLANKS, text[0]); length--)
        text++;
    while (length > 0 && strchr(BLANKS, text[length - 1]))
        length--;
    snprintf(out, size, "%.*s", (int)CM_MIN(length, size), text);
}

/* A value ends at a comma or semicolon, or at blanks that the next "name=" follows. */
static size_t value_length(const char *value)
{
    size_t length = strspn(value, BLANKS);

    for (;;) {
        length += strcspn(value + length, BLANKS ",;");

        const char *next = value + length + strspn(value + length, BLANKS);
        const char *after = next + strcspn(next, BLANKS ",;=");

        if (next == after || after[strspn(after, BLANKS)] == '=')
            return length;
        length = (size_t)(after - value);
    }
}

/* Returns what follows the value. One in double quotes may hold any other character. */
static const char *read_value(const char *text, char value[VALUE_MAX])
{
    const char *first = text + strspn(text, BLANKS);
    const char *last = *first == '"' ? strchr(first + 1, '"') : NULL;
    size_t length = value_length(text);

    if (last)
        copy_trimmed(value, VALUE_MAX, first + 1, (size_t)(last - first - 1));
    else
        copy_trimmed(value, VALUE_MAX, text, length);
    return last ? last + 1 : text + length;
}

cairn_status cm_settings_apply(const char *text, cm_settings *settings)
{
    while (text && *(text += strspn(text, BLANKS ",;"))) {
        size_t length = strcspn(text, "=,;");
        char name[128], value[VALUE_MAX], hint[96];
        cm_guess guess;

        copy_trimmed(name, sizeof name, text, length);

        const setting *row = find(name, &guess);

        if (!row)
            return cm_fail(CAIRN_INVALID, "there is no setting \"%s\"%s", name,
                           cm_guess_hint(&guess, hint));
        if (text[length] != '=')
            return cm_fail(CAIRN_INVALID, "the setting %s needs \"=\" and %s", name,
                           values_of(row));
        text = read_value(text + length + 1, value);
        CM_TRY(set(settings, row, name, value));
    }
    return CAIRN_OK;
}

/* Finds the setting that an environment entry names. `value` is left empty if there is none. */
static const setting *read_variable(const char *entry, char name[128], char value[VALUE_MAX],
                                    cm_guess *guess)
{
    size_t length = strcspn(entry, "=");

    value[0] = '\0';
    if (strncmp(entry, PREFIX, strlen(PREFIX)) != 0 || !entry[length])
        return NULL;
    copy_trimmed(name, 128, entry, length);
    copy_trimmed(value, VALUE_MAX, entry + length + 1, strlen(entry + length + 1));
    return find(name + strlen(PREFIX), guess);
}

/* Scripts keep CAIRN_ variables of their own, so an unknown one is an error only if it is close
 * to a setting's name. An empty one counts as unset. */
static cairn_status apply_environment(cm_settings *settings)
{
    for (char **entry = environ; entry && *entry; entry++) {
        char name[128], value[VALUE_MAX], hint[96];
        cm_guess guess;
        const setting *row = read_variable(*entry, name, value, &guess);

        if (value[0] && row)
            CM_TRY(set(settings, row, name, value));
        else if (value[0] && guess.best[0])
            return cm_fail(CAIRN_INVALID, "%s in the environment is no setting%s", name,
                           cm_guess_hint(&guess, hint));
    }
    return CAIRN_OK;
}

cairn_status cm_settings_read(const char *text, cm_settings *settings)
{
    memset(settings, 0, sizeof *settings);
    for (size_t i = 0; i < CM_COUNT(table); i++)
        CM_TRY(set(settings, &table[i], table[i].name, table[i].fallback));
    CM_TRY(apply_environment(settings));
    return cm_settings_apply(text, settings);
}

const char *cm_settings_transport_name(uint64_t transport, char out[16])
{
    cm_guess unused;
    size_t length;
    const char *word = choice_at(find("transport", &unused)->choices, transport, &length);

    snprintf(out, 16, "%.*s", (int)length, word ? word : "");
    return out;
}

cairn_status cairn_settings_check(const char *settings)
{
    cm_settings unused;

    return cm_settings_read(settings, &unused);
}

bool cairn_setting_at(size_t index, cairn_setting_info *info)
{
    if (index >= CM_COUNT(table))
        return false;

    const setting *row = &table[index];

    *info =
        (cairn_setting_info){row->name, values_of(row), row->fallback, row->fallback, row->help};
    for (char **entry = environ; entry && *entry; entry++) {
        char name[128], value[VALUE_MAX];
        cm_guess guess;

        if (read_variable(*entry, name, value, &guess) == row && value[0])
            info->value = strchr(*entry, '=') + 1;
    }
    return true;
}
