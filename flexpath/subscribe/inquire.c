/* The calls that ask what the current step holds. They read only the catalog, unless it is
 * about a derivation. */
#include "flexpath/derive/derived.h"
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

static cairn_status fail_form(const fp_entry *entry, const char *wanted)
{
    char text[192];

    return cm_fail(CAIRN_WRONG_TYPE, "\"%s\" is %s, not %s", fp_entry_name(entry),
                   fp_entry_text(entry, text), wanted);
}

cairn_status fp_fail_not_found(const cairn_subscriber *subscriber, const char *name,
                               const char *wanted)
{
    const fp_catalog *catalog = &subscriber->catalog;
    const fp_array *array = fp_catalog_array(catalog, name);
    const fp_entry *entry = array ? array->first.entry : fp_catalog_value(catalog, name);
    char text[192];

    if (entry)
        return fail_form(entry, wanted);
    CM_TRY(fp_check_declared(subscriber, name));
    return cm_fail(CAIRN_NOT_FOUND, "step %" PRIu64 " of channel \"%s\" has no variable \"%s\"%s",
                   subscriber->step, subscriber->member.name, name,
                   fp_catalog_hint(catalog, name, text));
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

cairn_status fp_check_agreed(const fp_array *array)
{
    char first[192], rival[192];

    if (array->rival.entry)
        return cm_fail(CAIRN_INVALID, "publisher rank %d put \"%s\" as %s, but rank %d as %s",
                       array->first.writer, fp_entry_name(array->first.entry),
                       fp_entry_text(array->first.entry, first), array->rival.writer,
                       fp_entry_text(array->rival.entry, rival));
    return CAIRN_OK;
}

cairn_status fp_find_array(cairn_subscriber *subscriber, const char *name, fp_array **array)
{
    CM_TRY(fp_check_in_step(subscriber));

    fp_derived *derived = fp_book_find(subscriber, name);

    if (derived)
        return fp_derived_array(derived, array);
    *array = fp_catalog_array(&subscriber->catalog, name);
    return *array ? fp_check_agreed(*array) : fp_fail_not_found(subscriber, name, "an array");
}

cairn_status fp_block_at(const cairn_subscriber *subscriber, const fp_array *array, size_t index,
                         const fp_block **block)
{
    CM_TRY(fp_check_blocks(subscriber, array));
    if (index >= array->count)
        return cm_fail(CAIRN_NOT_FOUND,
                       "\"%s\" has %zu blocks in step %" PRIu64 ", so no block %zu",
                       fp_entry_name(array->first.entry), array->count, subscriber->step, index);
    *block = &array->blocks[index];
    return array->derived ? fp_derived_size_block(array->derived, *block) : CAIRN_OK;
}

/* A gateway or a stager stands for the ranks that put the blocks. */
static uint32_t count_writers(const cairn_subscriber *subscriber)
{
    const fp_catalog *catalog = &subscriber->catalog;
    uint32_t staged = catalog->arrays.count ? fp_entry_writers(catalog->arrays.at->first.entry) : 0;

    return staged ? staged : CM_MAX(subscriber->welcome->ranks, subscriber->welcome->writers);
}

cairn_status cairn_inquire_step(cairn_subscriber *subscriber, cairn_step_info *step)
{
    CM_NEED(subscriber && step);
    CM_TRY(fp_check_in_step(subscriber));

    const fp_welcome *welcome = subscriber->welcome;

    *step = (cairn_step_info){.number = subscriber->step,
                              .missed = subscriber->missed,
                              .variable_count = fp_listing_count(subscriber),
                              .publisher_ranks = (int)count_writers(subscriber),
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
    return array ? fp_check_agreed(array) : CAIRN_OK;
}

/* Gives NULL for the entry if there is none, and for the array if it is not one. */
static cairn_status find_entry(cairn_subscriber *subscriber, const char *name,
                               const fp_entry **entry, fp_array **array)
{
    fp_derived *derived = fp_book_find(subscriber, name);

    *array = fp_catalog_array(&subscriber->catalog, name);
    if (derived)
        CM_TRY(fp_derived_array(derived, array));
    *entry = *array ? (*array)->first.entry : fp_catalog_value(&subscriber->catalog, name);
    return CAIRN_OK;
}

/* What has been put is described even if its ranks disagree. */
static cairn_status inquire(cairn_subscriber *subscriber, const char *name,
                            cairn_variable *variable)
{
    const fp_entry *entry;
    fp_array *array;

    CM_TRY(find_entry(subscriber, name, &entry, &array));
    return entry ? describe(subscriber, entry, array, variable)
                 : fp_fail_not_found(subscriber, name, "");
}

bool cairn_holds_bools(cairn_subscriber *subscriber, const char *name)
{
    const fp_entry *entry;
    fp_array *array;

    return subscriber && name && fp_check_in_step(subscriber) == CAIRN_OK &&
           find_entry(subscriber, name, &entry, &array) == CAIRN_OK && entry &&
           fp_entry_kind_as_put(entry) == CAIRN_BOOL;
}

cairn_status cairn_inquire(cairn_subscriber *subscriber, const char *name, cairn_variable *variable)
{
    CM_NEED(subscriber && name && variable);
    CM_TRY(fp_check_in_step(subscriber));
    return inquire(subscriber, name, variable);
}

cairn_status cairn_inquire_at(cairn_subscriber *subscriber, size_t index, cairn_variable *variable)
{
    CM_NEED(subscriber && variable);
    CM_TRY(fp_check_in_step(subscriber));

    const fp_catalog *catalog = &subscriber->catalog;
    const fp_entry *entry = fp_catalog_at(catalog, index);

    *variable = (cairn_variable){0};
    if (!fp_book_is_empty(subscriber))
        CM_TRY(fp_listing_name(subscriber, index, &variable->name));
    else if (entry)
        return describe(subscriber, entry,
                        index < catalog->arrays.count ? &catalog->arrays.at[index] : NULL,
                        variable);
    if (!variable->name)
        return cm_fail(CAIRN_NOT_FOUND, "step %" PRIu64 " has %zu variables, so no variable %zu",
                       subscriber->step, fp_listing_count(subscriber), index);
    return inquire(subscriber, variable->name, variable);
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

    *block = (cairn_block){found->writer, box.start, box.count,
                           found->entry->bytes / fp_entry_element(found->entry)};
    return CAIRN_OK;
}

/* Gives a value or an attribute of that kind. */
static cairn_status find_value(cairn_subscriber *subscriber, const char *name, cairn_kind kind,
                               const char *wanted, const fp_entry **entry)
{
    fp_array *array;

    CM_TRY(fp_check_in_step(subscriber));
    if (fp_book_find(subscriber, name)) {
        CM_TRY(fp_find_array(subscriber, name, &array));
        return fail_form(array->first.entry, wanted);
    }
    *entry = fp_catalog_value(&subscriber->catalog, name);
    return *entry ? fp_check_kind(*entry, kind) : fp_fail_not_found(subscriber, name, wanted);
}

cairn_status cairn_get_value(cairn_subscriber *subscriber, const char *name, cairn_kind kind,
                             void *value)
{
    const fp_entry *entry;

    CM_NEED(subscriber && name && value);
    CM_TRY(find_value(subscriber, name, kind, "a value", &entry));
    if (entry->bytes != cairn_kind_size(kind))
        return cm_fail(CAIRN_WRONG_TYPE, "\"%s\" is not one number; cairn_inquire gives its value",
                       name);
    memcpy(value, fp_entry_value(entry), entry->bytes);
    return CAIRN_OK;
}

cairn_status cairn_get_string(cairn_subscriber *subscriber, const char *name, const char **text)
{
    const fp_entry *entry;

    CM_NEED(subscriber && name && text);
    CM_TRY(find_value(subscriber, name, CAIRN_STRING, "a string", &entry));
    *text = fp_entry_value(entry);
    return CAIRN_OK;
}
