/* Builtins on strings. */
#include "cod/run/machine.h"

#include <limits.h>

size_t cod_text_length(cod_machine *m, cod_word text)
{
    cod_need_elements(m, text, 1, false);

    size_t length = strnlen(text.at, (size_t)text.count);

    if (length == (size_t)text.count)
        cod_fault(m, "a text has no NUL in its %ld characters", text.count);
    cod_spend_bytes(m, length);
    return length;
}

static char *copy_text(cod_machine *m, const char *text, size_t length)
{
    char *copy = memcpy(cod_take(m, 1, length + 1), text, length);

    copy[length] = '\0';
    return copy;
}

char *cod_keep_text(cod_machine *m, const char *text)
{
    return text ? copy_text(m, text, strlen(text)) : NULL;
}

const char *cod_terminated(cod_machine *m, cod_word text)
{
    if (!text.at)
        cod_fault(m, "an argument is a null pointer");

    size_t length = strnlen(text.at, (size_t)text.count);

    cod_spend_bytes(m, length);
    return length < (size_t)text.count ? text.at : copy_text(m, text.at, length);
}

void cod_run_measure(cod_machine *m, const cod_site *site)
{
    char *text = ARGUMENT(0).at;
    size_t known = 0;

    (void)site;
    while (known < CM_COUNT(m->measured) && m->measured[known].at != text)
        known++;
    if (text && known == CM_COUNT(m->measured)) {
        known = m->next_measured++ % CM_COUNT(m->measured);
        m->measured[known] = (cod_word){.at = text, .count = (long)strlen(text) + 1};
        cod_spend_bytes(m, (size_t)m->measured[known].count);
    }
    m->context.result = text ? m->measured[known] : (cod_word){0};
}

void cod_run_intern(cod_machine *m, const cod_site *site)
{
    cod_word text = ARGUMENT(0);

    (void)site;
    m->context.result.at =
        text.at ? copy_text(m, text.at, strnlen(text.at, (size_t)text.count)) : NULL;
}

static const char *text_at(cod_machine *m, size_t index)
{
    return cod_terminated(m, ARGUMENT(index));
}

static void run_strlen(cod_machine *m, const cod_site *site)
{
    (void)site;
    m->context.result.integer = (long)strlen(text_at(m, 0));
}

static void run_strcmp(cod_machine *m, const cod_site *site)
{
    size_t most = cod_argument_count(site) > 2 ? (size_t)ARGUMENT(2).integer : SIZE_MAX;
    const char *a = text_at(m, 0);
    int order = strncmp(a, text_at(m, 1), most);

    m->context.result.integer = (order > 0) - (order < 0);
}

/* For `==` and its like, to which NULL is less than any text. */
static void run_compare(cod_machine *m, const cod_site *site)
{
    if (ARGUMENT(0).at && ARGUMENT(1).at)
        run_strcmp(m, site);
    else
        m->context.result.integer = (ARGUMENT(0).at != NULL) - (ARGUMENT(1).at != NULL);
}

static void give_found(cod_machine *m, const char *text, const char *found)
{
    cod_word within = ARGUMENT(0);

    if (found)
        m->context.result = (cod_word){.at = within.at + (found - text),
                                       .count = within.count - (found - text),
                                       .writable = within.writable};
    else
        m->context.result = (cod_word){0};
}

static void run_strchr(cod_machine *m, const cod_site *site)
{
    const char *text = text_at(m, 0);
    bool last = strcmp(site->node->builtin->name, "strrchr") == 0;

    give_found(m, text, (last ? strrchr : strchr)(text, (int)ARGUMENT(1).integer));
}

static void run_strstr(cod_machine *m, const cod_site *site)
{
    const char *text = text_at(m, 0);

    (void)site;
    give_found(m, text, strstr(text, text_at(m, 1)));
}

/* Writes `size` bytes at `offset` in the first argument: the text, and then NULs. */
static void put_text(cod_machine *m, size_t offset, const char *text, size_t size)
{
    size_t length = strnlen(text, size);

    cod_need_elements(m, ARGUMENT(0), (long)CM_MIN(offset + size, LONG_MAX), true);
    cod_spend_bytes(m, size);
    if (size) {
        memmove(ARGUMENT(0).at + offset, text, length);
        memset(ARGUMENT(0).at + offset + length, 0, size - length);
    }
    m->context.result = ARGUMENT(0);
}

static void run_strcpy(cod_machine *m, const cod_site *site)
{
    const char *text = text_at(m, 1);

    put_text(m, 0, text,
             cod_argument_count(site) > 2 ? (size_t)ARGUMENT(2).integer : strlen(text) + 1);
}

static void run_strcat(cod_machine *m, const cod_site *site)
{
    const char *text = text_at(m, 1);

    (void)site;
    put_text(m, cod_text_length(m, ARGUMENT(0)), text, strlen(text) + 1);
}

static void run_strdup(cod_machine *m, const cod_site *site)
{
    char *copy = cod_keep_text(m, text_at(m, 0));

    (void)site;
    m->context.result = (cod_word){.at = copy, .count = (long)strlen(copy) + 1, .writable = true};
}

static void run_parse(cod_machine *m, const cod_site *site)
{
    const char *text = text_at(m, 0);

    if (cod_is_real(site->node->type))
        m->context.result.real = strtod_l(text, NULL, m->locale);
    else
        m->context.result.integer = strtol(text, NULL, 10);
}

const cod_builtin cod_compare_texts = {"==", "iss", .run = run_compare};

const cod_builtin cod_text_builtins[] = {
    {"strlen", "zs", .run = run_strlen},
    {"strcmp", "iss", .run = run_strcmp},
    {"strncmp", "issz", .run = run_strcmp},
    {"strchr", "psi", .run = run_strchr},
    {"strrchr", "psi", .run = run_strchr},
    {"strstr", "pss", .run = run_strstr},
    {"strcpy", "pSs", .run = run_strcpy},
    {"strncpy", "pSsz", .run = run_strcpy},
    {"strcat", "pSs", .run = run_strcat},
    {"strdup", "Ss", .run = run_strdup},
    {"atoi", "is", .run = run_parse},
    {"atol", "ls", .run = run_parse},
    {"atof", "ds", .run = run_parse},
    {"printf", "i.", .run = cod_run_printf},
    {"sprintf", "iS.", .run = cod_run_sprintf},
    {"snprintf", "iSz.", .run = cod_run_sprintf},
    {0},
};
