#include "stones/define/makers.h"

#include "cm/base/spelling.h"
#include "stones/ready/ready.h"

#include <stdio.h>

static const stone_maker *const own[] = {
    &filter_maker,    &transform_maker,  &router_maker,       &terminal_maker,
    &handler_maker,   &actions_maker,    &multiqueue_maker,   &split_maker,
    &timer_maker,     &source_maker,     &window_maker,       &join_maker,
    &read_json_maker, &write_json_maker, &read_records_maker, &write_records_maker,
};

static const stone_maker *registered[16];
static size_t registered_count;

void maker_register(const stone_maker *maker)
{
    if (registered_count < CM_COUNT(registered))
        registered[registered_count++] = maker;
}

const stone_maker *maker_at(size_t index)
{
    if (index < CM_COUNT(own))
        return own[index];
    return index - CM_COUNT(own) < registered_count ? registered[index - CM_COUNT(own)] : NULL;
}

const stone_maker *maker_named(const char *name)
{
    size_t index = 0;

    while (maker_at(index) && strcmp(maker_at(index)->keys[0].name, name) != 0)
        index++;
    return maker_at(index);
}

/* Adds a word to a list for a message, and to the words that may have been meant. */
static void offer(const char *word, cm_guess *guess, char list[320])
{
    size_t used = strlen(list);

    cm_guess_consider(guess, word, strlen(word));
    snprintf(list + used, 320 - used, "%s%s", used ? ", " : "", word);
}

static cairn_status refuse_kindless(const outline *definition)
{
    const char *first = definition->count ? definition->items[0].key : NULL;
    char kinds[320] = "", hint[96];

    for (size_t i = 0; i < CM_MAX(definition->count, 1); i++) {
        const outline *item = definition->count ? &definition->items[i] : definition;
        cm_guess guess = {.typed = item->key ? item->key : ""};

        kinds[0] = '\0';
        for (size_t k = 0; maker_at(k); k++)
            offer(maker_at(k)->keys[0].name, &guess, kinds);
        if (guess.best[0] && definition->count)
            return outline_fail(&item->key_at, "there is no kind of stone \"%s\"%s", item->key,
                                cm_guess_hint(&guess, hint));
    }
    return outline_fail(definition->key ? &definition->key_at : &definition->at,
                        "%s%s%sa stone is a map in which one key says its kind: %s",
                        first ? "\"" : "", first ? first : "", first ? "\" is no kind; " : "",
                        kinds);
}

static cairn_status check_key(const stone_maker *maker, const outline *item)
{
    cm_guess guess = {.typed = item->key};
    char keys[320] = "", hint[96];

    if (strcmp(item->key, "node") == 0 || strcmp(item->key, "inputs") == 0)
        return CAIRN_OK;
    for (const recipe_key *key = maker->keys; key->name; key++) {
        if (strcmp(item->key, key->name) == 0)
            return CAIRN_OK;
    }
    if (maker_named(item->key))
        return outline_fail(&item->key_at, "a stone is of one kind, and this has \"%s\" and \"%s\"",
                            maker->keys[0].name, item->key);
    for (const recipe_key *key = maker->keys + 1; key->name; key++)
        offer(key->name, &guess, keys);
    offer("node", &guess, keys);
    if (guess.best[0])
        return outline_fail(&item->key_at, "\"%s\" has no key \"%s\"%s", maker->keys[0].name,
                            item->key, cm_guess_hint(&guess, hint));
    return outline_fail(&item->key_at, "\"%s\" has no key \"%s\"; it has %s", maker->keys[0].name,
                        item->key, keys);
}

cairn_status maker_of(const outline *definition, const stone_maker **maker)
{
    static const outline empty = {.form = OUTLINE_MAP};

    *maker = NULL;
    if (definition->form != OUTLINE_MAP) {
        outline shown = empty;

        shown.at = definition->at;
        return refuse_kindless(&shown);
    }
    for (size_t i = 0; i < definition->count && !*maker; i++)
        *maker = maker_named(definition->items[i].key);
    if (!*maker)
        return refuse_kindless(definition);
    for (size_t i = 0; i < definition->count; i++)
        CM_TRY(check_key(*maker, &definition->items[i]));
    return CAIRN_OK;
}
