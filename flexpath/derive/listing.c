/* Which variables a step has, once derivations have added some and hidden others. */
#include "flexpath/derive/derived.h"
#include "flexpath/wants/bounds.h"

static bool is_in(const fp_catalog *catalog, const char *name)
{
    return fp_catalog_array(catalog, name) || fp_catalog_value(catalog, name);
}

static bool has_inputs(const fp_catalog *catalog, const fp_recipe *recipe)
{
    for (size_t i = 0; i < recipe->input_count; i++) {
        const fp_array *input = fp_catalog_array(catalog, recipe->inputs[i]);

        if (!input || !fp_shows_blocks(input))
            return false;
    }
    return true;
}

static bool counts(const cairn_subscriber *subscriber, const fp_derived *derived)
{
    return derived->author != FP_ASKED &&
           fp_book_find(subscriber, derived->recipe->name) == derived;
}

size_t fp_listing_count(const cairn_subscriber *subscriber)
{
    const fp_catalog *catalog = &subscriber->catalog;
    size_t count = fp_catalog_count(catalog);

    cm_list_each (at, &subscriber->book.all) {
        const fp_recipe *recipe = fp_derived_at(at)->recipe;

        if (counts(subscriber, fp_derived_at(at)))
            count = count + has_inputs(catalog, recipe) - is_in(catalog, recipe->name);
    }
    return count;
}

/* A derivation has the place of the variable that it hides. The others come last. */
static cairn_status list_names(cairn_subscriber *subscriber)
{
    const fp_catalog *catalog = &subscriber->catalog;
    fp_book *book = &subscriber->book;
    size_t most = fp_catalog_count(catalog) + fp_listing_count(subscriber);
    const fp_entry *entry;

    CM_TRY(CM_RESERVE(&book->listing, most));
    for (size_t i = 0; (entry = fp_catalog_at(catalog, i)); i++) {
        const fp_derived *derived = fp_book_find(subscriber, fp_entry_name(entry));

        if (!derived || has_inputs(catalog, derived->recipe))
            book->listing.at[book->listing.count++] = fp_entry_name(entry);
    }
    cm_list_each (at, &book->all) {
        const fp_recipe *recipe = fp_derived_at(at)->recipe;

        if (counts(subscriber, fp_derived_at(at)) && !is_in(catalog, recipe->name) &&
            has_inputs(catalog, recipe))
            book->listing.at[book->listing.count++] = recipe->name;
    }
    return CAIRN_OK;
}

cairn_status fp_listing_name(cairn_subscriber *subscriber, size_t index, const char **name)
{
    const fp_book *book = &subscriber->book;

    if (book->listing.count == 0)
        CM_TRY(list_names(subscriber));
    *name = index < book->listing.count ? book->listing.at[index] : NULL;
    return CAIRN_OK;
}

cairn_status fp_check_deployed_inputs(const fp_derived *derived)
{
    const cairn_subscriber *subscriber = derived->subscriber;

    for (size_t i = 0; fp_is_deployed(derived) && i < derived->recipe->input_count; i++) {
        const char *name = derived->recipe->inputs[i];
        const fp_array *input = fp_catalog_array(&subscriber->catalog, name);

        if (input ? input->limited : !fp_interest_names(&subscriber->interest, name))
            return fp_fail_deriving(
                derived, NULL,
                cm_fail(CAIRN_NOT_FOUND,
                        "a deployment in channel \"%s\" needs all of the source \"%s\"; declare "
                        "\"%s\" among this rank's wants, with no box, or take no deployments, with "
                        "control=off",
                        subscriber->member.name, name, name));
    }
    return CAIRN_OK;
}

cairn_status fp_listing_lacks(const cairn_subscriber *subscriber, const char *name, bool *lacks)
{
    const fp_derived *derived = fp_book_find(subscriber, name);

    *lacks = derived ? fp_missing_input(&subscriber->catalog, derived->recipe) != NULL
                     : !is_in(&subscriber->catalog, name);
    if (derived)
        CM_TRY(fp_check_deployed_inputs(derived));
    for (size_t i = 0; derived && i < derived->recipe->input_count; i++) {
        if (fp_check_declared(subscriber, derived->recipe->inputs[i]) != CAIRN_OK)
            return fp_fail_deriving(derived, NULL, CAIRN_NOT_FOUND);
    }
    return derived ? CAIRN_OK : fp_check_declared(subscriber, name);
}
