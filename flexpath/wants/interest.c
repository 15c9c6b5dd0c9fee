/* Building an interest, and asking it about names and boxes. */
#include "flexpath/wants/interest.h"

#include "flexpath/wants/merge.h"

static const char everything[] = "*";

cairn_status fp_wants_add(fp_bytes *wants, const char *name, ffs_box box)
{
    fp_description described = {.name = name, .form = CAIRN_VALUE, .ndims = box.ndims};
    fp_entry *want;

    CM_TRY(fp_entry_compose(wants, &described, NULL, 0, &want));

    size_t *start = want->numbers + box.ndims, *count = start + box.ndims;

    /* Empty boxes stay all zeros, so that they merge. */
    for (size_t d = 0; d < box.ndims && !ffs_box_is_empty(box); d++) {
        start[d] = box.start[d];
        count[d] = CM_MIN(box.count[d], SIZE_MAX - box.start[d]);
    }
    wants->count += want->size;
    return CAIRN_OK;
}

cairn_status fp_wants_add_declared(fp_bytes *wants, const char *declared, size_t size)
{
    fp_bytes aligned = {0};
    size_t at = 0;

    if (size == 0)
        return fp_wants_add(wants, everything, (ffs_box){0});
    if (size > FP_MAX_WANTS_SIZE)
        return cm_fail(CAIRN_LIMIT, "a subscriber's wants are over the limit of 4 MiB");
    CM_TRY(fp_append(&aligned, declared, size));

    cairn_status status = fp_entries_check(aligned.at, size, false);

    if (status != CAIRN_OK)
        cm_set_error("a subscriber's wants are malformed");
    for (const fp_entry *want;
         status == CAIRN_OK && (want = fp_next_entry(aligned.at, size, &at));) {
        if (want->form == CAIRN_VALUE)
            status = fp_wants_add(wants, fp_entry_name(want), fp_entry_box(want));
    }
    free(aligned.at);
    return status;
}

static cairn_status index_wants(fp_interest *interest)
{
    const char *last = "";
    size_t at = 0;

    for (const fp_entry *want;
         (want = fp_next_entry(interest->wants.at, interest->wants.count, &at));) {
        const char *name = fp_entry_name(want);

        if (strcmp(name, everything) == 0 && want->ndims == 0)
            interest->limited = false;
        if (strcmp(name, last) != 0)
            CM_TRY(strchr(name, '*') ? CM_PUSH(&interest->patterns, want)
                                     : cm_map_put_name(&interest->names, name, (fp_entry *)want));
        last = name;
    }
    return CAIRN_OK;
}

cairn_status fp_interest_set(fp_interest *interest, const fp_bytes *wants, size_t most_boxes)
{
    fp_interest made = {.limited = true};
    cairn_status status = fp_wants_merge(wants, most_boxes, &made.wants);

    if (status == CAIRN_OK)
        status = index_wants(&made);
    fp_interest_free(status == CAIRN_OK ? interest : &made);
    if (status == CAIRN_OK)
        *interest = made;
    return status;
}

cairn_status fp_interest_read(fp_interest *interest, const char *declared, size_t size)
{
    fp_bytes wants = {0};
    cairn_status status = fp_wants_add_declared(&wants, declared, size);

    if (status == CAIRN_OK)
        status = fp_interest_set(interest, &wants, FP_MOST_BOXES);
    free(wants.at);
    return status;
}

/* No bytes would mean everything, so an interest in nothing is one entry that is not a want. */
cairn_status fp_interest_write(const fp_interest *interest, fp_bytes *declared)
{
    fp_description filler = {.name = "nothing", .form = CAIRN_ATTRIBUTE};
    fp_entry *entry;

    declared->count = 0;
    if (!interest->limited)
        return CAIRN_OK;
    if (interest->wants.count > FP_MAX_WANTS_SIZE)
        return cm_fail(CAIRN_LIMIT,
                       "a subscriber's wants take %zu bytes, over the limit of 4 MiB; "
                       "a pattern with * can stand for many names",
                       interest->wants.count);
    if (interest->wants.count > 0)
        return fp_append(declared, interest->wants.at, interest->wants.count);
    CM_TRY(fp_entry_compose(declared, &filler, NULL, 0, &entry));
    declared->count = entry->size;
    return CAIRN_OK;
}

void fp_interest_free(fp_interest *interest)
{
    free(interest->wants.at);
    free((void *)interest->patterns.at);
    cm_map_free(&interest->names);
    *interest = (fp_interest){0};
}

/* The text between two stars may as well be taken where it first occurs, so nothing is undone. */
static bool fits_pattern(const char *pattern, const char *name)
{
    const char *star = strchr(pattern, '*'), *end = name + strlen(name);
    size_t length = (size_t)(star - pattern);

    if (strncmp(pattern, name, length) != 0)
        return false;
    for (name += length; (star = strchr(pattern += length + 1, '*')); name += length) {
        length = (size_t)(star - pattern);
        name = memmem(name, (size_t)(end - name), pattern, length);
        if (!name)
            return false;
    }
    length = strlen(pattern);
    return (size_t)(end - name) >= length && memcmp(end - length, pattern, length) == 0;
}

static const fp_entry *next_of_its_name(const fp_interest *interest, const fp_entry *want)
{
    size_t at = (size_t)((const char *)want - interest->wants.at) + want->size;
    const fp_entry *next = fp_next_entry(interest->wants.at, interest->wants.count, &at);

    return next && strcmp(fp_entry_name(next), fp_entry_name(want)) == 0 ? next : NULL;
}

const fp_entry *fp_next_match(fp_match *match)
{
    const fp_interest *interest = match->interest;

    if (match->want)
        match->want = next_of_its_name(interest, match->want);
    else if (match->tried == 0)
        match->want = cm_map_get_name(&interest->names, match->name);
    match->tried = CM_MAX(match->tried, 1);
    while (!match->want && match->tried <= interest->patterns.count) {
        const fp_entry *first = interest->patterns.at[match->tried++ - 1];

        if (fits_pattern(fp_entry_name(first), match->name))
            match->want = first;
    }
    return match->want;
}

static bool is_wanted(const fp_interest *interest, const char *name, ffs_box box,
                      bool (*suffices)(ffs_box limit, ffs_box box))
{
    fp_match match = {.interest = interest, .name = name};

    for (const fp_entry *want; interest->limited && (want = fp_next_match(&match));) {
        if (!fp_want_limits(want, box.ndims) || (suffices && suffices(fp_entry_box(want), box)))
            return true;
    }
    return !interest->limited;
}

static bool intersects(ffs_box a, ffs_box b)
{
    ffs_box_space space;

    return ffs_box_intersect(a, b, &space, &a);
}

bool fp_interest_is_whole(const fp_interest *interest, const char *name, size_t ndims)
{
    return is_wanted(interest, name, (ffs_box){.ndims = ndims}, NULL);
}

bool fp_interest_meets(const fp_interest *interest, const char *name, ffs_box box)
{
    return is_wanted(interest, name, box, intersects);
}

bool fp_interest_holds(const fp_interest *interest, const char *name, ffs_box box)
{
    return is_wanted(interest, name, box, ffs_box_contains);
}
