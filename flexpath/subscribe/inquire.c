/* The calls that ask what the current step holds. They read only the catalog. */
#include "cm/base/spelling.h"
#include "flexpath/wants/bounds.h"

#include <inttypes.h>

cairn_status fp_check_in_step(const cairn_subscriber *subscriber)
{
    if (!subscriber->in_step)
        return cm_fail(CAIRN_INVALID,
                       "channel \"%s\" has no current step; call cairn_next_step first",
                       subscriber->member.name);
    return CAIRN_OK;
}

/* Fails for a name that is missing, or that is not of the form that `wanted` names. */
static cairn_status not_found(const cairn_subscriber *subscriber, const char *name,
                              const char *wanted)
{
    enum {
        MOST_GUESSES = 256 /* a program may probe for many names in a large step */
    };
    const fp_catalog *catalog = &subscriber->catalog;
    const fp_array *array = fp_catalog_array(catalog, name);
    const fp_entry *entry = array ? array->first.entry : fp_catalog_value(catalog, name);
    cm_guess guess = {.typed = name};
    char text[192];

    if (entry)
        return cm_fail(CAIRN_WRONG_TYPE, "\"%s\" is %s, not %s", name, fp_entry_text(entry, text),
                       wanted);
    CM_TRY(fp_check_declared(subscriber, name));
    for (size_t i = 0; i < MOST_GUESSES && (entry = fp_catalog_at(catalog, i)); i++)
        cm_guess_consider(&guess, fp_entry_name(entry), strlen(fp_entry_name(entry)));
    return cm_fail(CAIRN_NOT_FOUND, "step %" PRIu64 " of channel \"%s\" has no variable \"%s\"%s",
                   subscriber->step, subscriber->member.name, name, cm_guess_hint(&guess, text));
}

cairn_status fp_check_kind(const fp_entry *entry, cairn_kind kind)
{
    char text[192];

    if (entry->kind != kind)
        return cm_fail(CAIRN_WRONG_TYPE, "\"%s\" is %s, and cannot be read as %s",
                       fp_entry_name(entry), fp_entry_text(entry, text),
                       cairn_kind_name(kind) ? cairn_kind_name(kind) : "that");
    return CAIRN_OK;
}

static cairn_status check_agreed(const fp_array *array)
{
    char first[192], rival[192];

    if (array->rival.entry)
        return cm_fail(CAIRN_INVALID, "publisher rank %d put \"%s\" as %s, but rank %d as %s",
                       array->first.rank, fp_entry_name(array->first.entry),
                       fp_entry_text(array->first.entry, first), array->rival.rank,
                       fp_entry_text(array->rival.entry, rival));
    return CAIRN_OK;
}

cairn_status fp_find_array(cairn_subscriber *subscriber, const char *name, fp_array **array)
{
    CM_TRY(fp_check_in_step(subscriber));
    *array = fp_catalog_array(&subscriber->catalog, name);
    return *array ? check_agreed(*array) : not_found(subscriber, name, "an array");
}

cairn_status fp_block_at(const cairn_subscriber *subscriber, const fp_array *array, size_t index,
                         const fp_block **block)
{
    CM_TRY(fp_check_blocks(subscriber, array));
    if (index >= array->count)
        return cm_fail(CAIRN_NOT_FOUND,
                       "\"%s\" has %zu blocks in step %" PRIu64 ", so no block %zu",
                       fp_entry_name(array->first.entry), array->count, subscriber->step, index);
    *block = &subscriber->catalog.blocks.at[array->start + index];
    return CAIRN_OK;
}

cairn_status cairn_inquire_step(cairn_subscriber *subscriber, cairn_step_info *step)
{
    CM_NEED(subscriber && step);
    CM_TRY(fp_check_in_step(subscriber));

    const fp_welcome *welcome = subscriber->welcome;

    *step = (cairn_step_info){.number = subscriber->step,
                              .missed = subscriber->missed,
                              .variable_count = fp_catalog_count(&subscriber->catalog),
                              .publisher_ranks = (int)welcome->ranks,
                              .run = welcome->run,
                              .transport = welcome->transport};
    return CAIRN_OK;
}

static cairn_status describe(const cairn_subscriber *subscriber, const fp_entry *entry,
                             const fp_array *array, cairn_variable *variable)
{
    bool inherited = entry->written && entry->form != CAIRN_ATTRIBUTE;

    *variable = (cairn_variable){
        .name = fp_entry_name(entry),
        .form = entry->form,
        .kind = entry->kind,
        .ndims = entry->ndims,
        .shape = entry->form == CAIRN_RANK_ARRAY ? NULL : fp_entry_shape(entry),
        .block_count = array && fp_shows_blocks(array) ? array->count : 0,
        .value = array ? NULL : fp_entry_value(entry),
        .step = inherited ? entry->written - 1 : subscriber->step,
    };
    return array ? check_agreed(array) : CAIRN_OK;
}

cairn_status cairn_inquire(cairn_subscriber *subscriber, const char *name, cairn_variable *variable)
{
    CM_NEED(subscriber && name && variable);
    CM_TRY(fp_check_in_step(subscriber));

    const fp_array *array = fp_catalog_array(&subscriber->catalog, name);
    const fp_entry *entry =
        array ? array->first.entry : fp_catalog_value(&subscriber->catalog, name);

    return entry ? describe(subscriber, entry, array, variable) : not_found(subscriber, name, "");
}

cairn_status cairn_inquire_at(cairn_subscriber *subscriber, size_t index, cairn_variable *variable)
{
    CM_NEED(subscriber && variable);
    CM_TRY(fp_check_in_step(subscriber));

    const fp_catalog *catalog = &subscriber->catalog;
    const fp_entry *entry = fp_catalog_at(catalog, index);

    if (!entry)
        return cm_fail(CAIRN_NOT_FOUND, "step %" PRIu64 " has %zu variables, so no variable %zu",
                       subscriber->step, fp_catalog_count(catalog), index);
    return describe(subscriber, entry,
                    index < catalog->arrays.count ? &catalog->arrays.at[index] : NULL, variable);
}

cairn_status cairn_inquire_block(cairn_subscriber *subscriber, const char *name, size_t index,
                                 cairn_block *block)
{
    const fp_block *found;
    fp_array *array;

    CM_NEED(subscriber && name && block);
    CM_TRY(fp_find_array(subscriber, name, &array));
    CM_TRY(fp_block_at(subscriber, array, index, &found));

    ffs_box box = fp_entry_box(found->entry);

    *block = (cairn_block){found->rank, box.start, box.count,
                           found->entry->bytes / fp_entry_element(found->entry)};
    return CAIRN_OK;
}

cairn_status cairn_get_value(cairn_subscriber *subscriber, const char *name, cairn_kind kind,
                             void *value)
{
    CM_NEED(subscriber && name && value);
    CM_TRY(fp_check_in_step(subscriber));

    const fp_entry *entry = fp_catalog_value(&subscriber->catalog, name);

    if (!entry)
        return not_found(subscriber, name, "a value");
    CM_TRY(fp_check_kind(entry, kind));
    if (entry->bytes != cairn_kind_size(kind))
        return cm_fail(CAIRN_WRONG_TYPE, "\"%s\" is not one number; cairn_inquire gives its value",
                       name);
    memcpy(value, fp_entry_value(entry), entry->bytes);
    return CAIRN_OK;
}

cairn_status cairn_get_string(cairn_subscriber *subscriber, const char *name, const char **text)
{
    CM_NEED(subscriber && name && text);
    CM_TRY(fp_check_in_step(subscriber));

    const fp_entry *entry = fp_catalog_value(&subscriber->catalog, name);

    if (!entry)
        return not_found(subscriber, name, "a string");
    CM_TRY(fp_check_kind(entry, CAIRN_STRING));
    *text = fp_entry_value(entry);
    return CAIRN_OK;
}
