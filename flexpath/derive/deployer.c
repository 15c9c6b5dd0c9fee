#include "flexpath/derive/deployer.h"

#include "flexpath/card.h"
#include "flexpath/derive/derived.h"

#define WHY_MISSING                                                                                \
    "; a value cannot be a source, and an array that is put only once, in some steps or by other " \
    "ranks needs `unchecked` (--unchecked)"

cairn_status fp_deployer_init(fp_deployer *deployer, const char *channel, const char *audience,
                              const char *settings)
{
    deployer->channel = channel;
    deployer->audience = audience;
    if (audience && !*audience)
        return cm_fail(CAIRN_INVALID, "a subscriber's number or subscription cannot be empty");
    CM_TRY(fp_types_init());
    return cm_settings_read(settings, &deployer->settings);
}

/* `catalog` is NULL unless the order was a trial. */
static cairn_status take_receipt(const void *record, void *catalog)
{
    static const fp_interest everything;
    const fp_receipt *receipt = record;
    fp_notice step = {.layouts_size = receipt->layouts_size,
                      .layouts = receipt->layouts,
                      .values_size = receipt->values_size,
                      .values = receipt->values};

    CM_TRY(fp_raise(&(fp_signal){.status = (uint32_t)receipt->status, .text = receipt->text}));
    return catalog ? fp_catalog_apply(catalog, 1, &everything, &step) : CAIRN_OK;
}

static cairn_status send_order(const fp_deployer *deployer, fp_order order, fp_catalog *catalog)
{
    fp_card card;

    order.audience = deployer->audience;
    return fp_channel_ask(deployer->channel, &card,
                          &(fp_question){fp_types.order, &order, fp_types.receipt, take_receipt,
                                         catalog, &deployer->settings});
}

static cairn_status explain(const fp_deployer *deployer, const char *verb, const char *name,
                            cairn_status status)
{
    if (status != CAIRN_OK)
        cm_set_error("cannot %s \"%s\" in channel \"%s\": %s", verb, name, deployer->channel,
                     cairn_last_error());
    return status;
}

/* Without all of its inputs to go by, only the syntax can be checked. */
static cairn_status check_against(fp_recipe *recipe, fp_catalog *catalog)
{
    const char *missing = fp_missing_input(catalog, recipe);
    fp_derived trial = {.recipe = recipe};
    bool is_whole = !missing;
    char hint[96];

    if (missing && catalog->arrays.count && !recipe->does.unchecked)
        return cm_fail(
            CAIRN_NOT_FOUND, "the last step of publisher rank 0 has no array \"%s\"%s", missing,
            *fp_catalog_hint(catalog, missing, hint) && !fp_catalog_value(catalog, missing)
                ? hint
                : WHY_MISSING);
    for (size_t i = 0; is_whole && i < recipe->input_count; i++)
        is_whole = !fp_catalog_array(catalog, recipe->inputs[i])->discarded;
    if (!is_whole)
        return fp_texts_check(recipe, NULL);

    cairn_status status = fp_derived_lay_out(&trial, catalog);

    fp_derived_free_layout(&trial);
    return status;
}

cairn_status fp_deployer_try(const fp_deployer *deployer, fp_recipe *recipe)
{
    fp_catalog catalog = {0};
    cairn_status status =
        send_order(deployer, fp_order_of(FP_ORDER_TRY, recipe->name, recipe), &catalog);

    if (status == CAIRN_OK)
        status = check_against(recipe, &catalog);
    fp_catalog_free(&catalog);
    return explain(deployer, "deploy", recipe->name, status);
}

cairn_status fp_deployer_deploy(const fp_deployer *deployer, const char *name,
                                const fp_recipe *recipe)
{
    return explain(deployer, recipe ? "deploy" : "remove", name,
                   send_order(deployer, fp_order_of(FP_ORDER_DEPLOY, name, recipe), NULL));
}

cairn_status cairn_channel_deploy(const char *channel, const char *subscriber, const char *name,
                                  const cairn_derivation *derivation, const char *settings)
{
    fp_recipe *recipe = NULL;
    fp_deployer deployer;

    CM_NEED(channel && name);
    CM_TRY(fp_deployer_init(&deployer, channel, subscriber, settings));
    if (derivation)
        CM_TRY(fp_recipe_create(name, derivation, &recipe));

    cairn_status status = recipe ? fp_deployer_try(&deployer, recipe) : CAIRN_OK;

    if (status == CAIRN_OK)
        status = fp_deployer_deploy(&deployer, name, recipe);
    fp_recipe_free(recipe);
    return status;
}
