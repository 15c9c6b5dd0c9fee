#include "flexpath/wants/sift.h"

cairn_status fp_sift_values(const fp_interest *interest, ffs_span values, fp_bytes *to)
{
    size_t at = 0;

    if (!interest->limited)
        return fp_append(to, values.data, values.size);
    for (const fp_entry *entry; (entry = fp_next_entry(values.data, values.size, &at));) {
        if (fp_interest_takes(interest, entry))
            CM_TRY(fp_append(to, entry, entry->size));
    }
    return CAIRN_OK;
}

static cairn_status add_gap(fp_bytes *to, size_t next_index, size_t next_place)
{
    fp_entry *gap;

    CM_TRY(fp_entry_compose(to, &(fp_description){.name = "-", .form = (cairn_form)FP_GAP}, NULL, 0,
                            &gap));
    gap->bytes = next_index;
    gap->offset = next_place;
    to->count += gap->size;
    return CAIRN_OK;
}

cairn_status fp_sift_layout(const fp_interest *interest, ffs_span layout, fp_bytes *to)
{
    size_t at = 0, index = 0, told = 0;

    if (!interest->limited)
        return fp_append(to, layout.data, layout.size);
    for (const fp_entry *entry; (entry = fp_next_entry(layout.data, layout.size, &at)); index++) {
        if (!fp_entry_is_array(entry) || !fp_interest_names(interest, fp_entry_name(entry)))
            continue;
        if (index > told)
            CM_TRY(add_gap(to, index, at - entry->size));
        CM_TRY(fp_append(to, entry, entry->size));
        told = index + 1;
    }
    return CAIRN_OK;
}

bool fp_interest_holds_layout(const fp_interest *interest, ffs_span layout)
{
    size_t at = 0;

    for (const fp_entry *entry;
         interest->limited && (entry = fp_next_entry(layout.data, layout.size, &at));) {
        if (fp_entry_is_block(entry) && entry->bytes > 0 &&
            !fp_interest_is_whole(interest, fp_entry_name(entry), fp_global_ndims(entry)))
            return false;
    }
    return true;
}
