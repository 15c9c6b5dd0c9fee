#include "flexpath/adios/dialect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define TRAIT DIALECT_OWN "as/"
#define BLOCKS DIALECT_OWN "each/"

enum {
    NAME_SIZE = 4096 + 64 /* more than a channel takes, so that it refuses what has been cut */
};

static const char *const traits[DIALECT_TRAITS] = {"plain", "char", "array", "texts", "local"};

static const char *own_name(const char *prefix, const char *name, char out[NAME_SIZE])
{
    size_t lead = strlen(prefix), length = strnlen(name, NAME_SIZE - 1 - lead);

    memcpy(out, prefix, lead);
    memcpy(out + lead, name, length);
    out[lead + length] = '\0';
    return out;
}

bool dialect_is_own(const char *name)
{
    return strncmp(name, DIALECT_OWN, strlen(DIALECT_OWN)) == 0;
}

cairn_status dialect_put_trait(cairn_publisher *out, const char *name, dialect_trait trait)
{
    char own[NAME_SIZE];

    return cairn_put_attribute(out, own_name(TRAIT, name, own), CAIRN_STRING, 1, traits[trait]);
}

dialect_trait dialect_trait_of(cairn_subscriber *in, const char *name)
{
    char own[NAME_SIZE];
    const char *word;

    if (cairn_get_string(in, own_name(TRAIT, name, own), &word) != CAIRN_OK)
        return DIALECT_PLAIN;
    for (dialect_trait trait = DIALECT_PLAIN; trait < DIALECT_TRAITS; trait++) {
        if (strcmp(word, traits[trait]) == 0)
            return trait;
    }
    return DIALECT_PLAIN;
}

cairn_status dialect_put_block_of_scalar(cairn_publisher *out, const char *name, cairn_kind kind,
                                         const void *value)
{
    bool is_text = kind == CAIRN_STRING;
    size_t count = is_text ? strlen(value) + 1 : 1;
    cairn_array block = {is_text ? CAIRN_UINT8 : kind, .ndims = 1, .count = &count, .joined = true};
    char own[NAME_SIZE];

    return cairn_put_array(out, own_name(BLOCKS, name, own), &block, value);
}

cairn_status dialect_inquire_blocks_of_scalar(cairn_subscriber *in, const char *name,
                                              cairn_variable *blocks)
{
    char own[NAME_SIZE];

    return cairn_inquire(in, own_name(BLOCKS, name, own), blocks);
}

bool dialect_is_setting(const char *name)
{
    cairn_setting_info setting;

    for (size_t i = 0; cairn_setting_at(i, &setting); i++) {
        if (strcasecmp(setting.name, name) == 0)
            return true;
    }
    return false;
}

cairn_status dialect_add_setting(char **settings, const char *name, const char *value)
{
    char *longer;

    if (asprintf(&longer, "%s %s=\"%s\"", *settings ? *settings : "", name, value) < 0)
        return CAIRN_NO_MEMORY;

    /* A quote would end the value. No setting has a use for one. */
    for (char *at = longer + strlen(longer) - 1 - strlen(value); (at = strchr(at, '"'))[1];)
        *at = '\'';

    cairn_status status = cairn_settings_check(longer);

    free(status == CAIRN_OK ? *settings : longer);
    if (status == CAIRN_OK)
        *settings = longer;
    return status;
}
