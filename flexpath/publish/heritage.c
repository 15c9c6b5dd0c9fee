#include "flexpath/publish/heritage.h"

typedef struct variable {
    uint64_t step; /* the first that had it */
    bool original; /* that was the run's first, or an earlier run's */
    uint64_t last_step;
    cm_list in_repeated;
    fp_bytes blocks; /* entries, whose offsets are into `data` */
    fp_bytes data;
    fp_bytes value;
    cm_list in_kept;
    char name[];
} variable;

enum {
    NAME_COST = 256,      /* what remembering a name is charged, beside its length */
    MOST_NAMES = 1 << 15, /* past this, those that are no longer put are forgotten */
};

void fp_heritage_init(fp_heritage *heritage)
{
    cm_list_init(&heritage->kept);
    cm_list_init(&heritage->repeated);
}

static size_t cost_of(const variable *kept)
{
    if (kept->original)
        return 0;
    return NAME_COST + strlen(kept->name) + kept->blocks.capacity + kept->data.capacity +
           kept->value.capacity;
}

static void let_go(fp_heritage *heritage, variable *kept)
{
    if (cm_listed(&kept->in_kept)) {
        heritage->later_bytes -= cost_of(kept);
        heritage->changes++;
    }
    cm_list_remove(&kept->in_kept);
    free(kept->blocks.at);
    free(kept->data.at);
    free(kept->value.at);
    kept->blocks = kept->data = kept->value = (fp_bytes){0};
}

static void forget(fp_heritage *heritage, variable *known)
{
    let_go(heritage, known);
    cm_list_remove(&known->in_repeated);
    free(cm_map_remove_name(&heritage->variables, known->name));
}

static cairn_status note_name(fp_heritage *heritage, const char *name, uint64_t step, bool *is_new)
{
    variable *known = cm_map_get_name(&heritage->variables, name);

    if (known && known->step < heritage->first_step && known->step < step) {
        forget(heritage, known);
    } else if (known) {
        if (known->step >= step)
            return CAIRN_OK;
        if (!cm_listed(&known->in_repeated))
            let_go(heritage, known);
        known->last_step = step;
        cm_list_remove(&known->in_repeated);
        cm_list_append(&heritage->repeated, &known->in_repeated);
        return CAIRN_OK;
    }
    known = calloc(1, sizeof *known + strlen(name) + 1);
    if (!known)
        return cm_fail_memory();
    known->step = step;
    known->original = step <= heritage->first_step;
    memcpy(known->name, name, strlen(name) + 1);
    *is_new = true;

    cairn_status status = cm_map_put_name(&heritage->variables, known->name, known);

    if (status != CAIRN_OK)
        free(known);
    return status;
}

static cairn_status copy_entry(variable *into, const fp_entry *entry, const cairn_event *part)
{
    fp_bytes *entries = fp_entry_is_array(entry) ? &into->blocks : &into->value;
    size_t count;
    const cm_slice *chunks = fp_part_chunks(part, &count);
    cm_slice block;

    CM_TRY(fp_append(entries, entry, entry->size));

    fp_entry *copy = (fp_entry *)(void *)(entries->at + entries->count - entry->size);

    copy->written = into->step + 1;
    if (!fp_entry_is_block(entry))
        return CAIRN_OK;
    copy->offset = into->data.count;
    if (!fp_locate(chunks, count, entry->offset, cm_round_up(entry->bytes, FP_ALIGNMENT), &block))
        return CAIRN_OK;
    return fp_append(&into->data, cm_slice_data(block), block.size);
}

static uint64_t step_of(const fp_entry *entry, const cairn_event *part)
{
    return entry->written ? entry->written - 1 : fp_part_of(part)->step;
}

/* Copies the entries that have not been written again: a layout's blocks, or else values. */
static cairn_status copy_survivors(fp_heritage *heritage, const cairn_event *part, bool blocks)
{
    const fp_part *record = fp_part_of(part);
    ffs_span entries = blocks ? fp_part_attachment(part, FP_PART_LAYOUT)
                              : (ffs_span){record->values, record->values_size};
    size_t at = 0;

    for (const fp_entry *entry; (entry = fp_next_entry(entries.data, entries.size, &at));) {
        variable *into = cm_map_get_name(&heritage->variables, fp_entry_name(entry));

        if (!into || cm_listed(&into->in_repeated) || fp_entry_is_array(entry) != blocks ||
            into->step != step_of(entry, part))
            continue;
        if (cm_listed(&into->in_kept))
            heritage->later_bytes -= cost_of(into);
        else
            cm_list_append(&heritage->kept, &into->in_kept);

        cairn_status status = copy_entry(into, entry, part);

        heritage->later_bytes += cost_of(into);
        heritage->changes++;
        CM_TRY(status);
    }
    return CAIRN_OK;
}

static cairn_status keep_survivors(fp_heritage *heritage, size_t limit)
{
    CM_TRY(copy_survivors(heritage, heritage->newest, true));
    CM_TRY(copy_survivors(heritage, heritage->newest, false));
    cm_list_each (at, &heritage->kept) {
        variable *oldest = CM_OWNER(at, variable, in_kept);

        if (heritage->later_bytes <= limit)
            break;
        if (oldest->original)
            continue;
        forget(heritage, oldest);
        heritage->overflowed = true;
    }
    return CAIRN_OK;
}

static void forget_old_names(fp_heritage *heritage, uint64_t step)
{
    cm_list_each (at, &heritage->repeated) {
        variable *oldest = CM_OWNER(at, variable, in_repeated);

        if (heritage->variables.count <= MOST_NAMES || oldest->last_step == step)
            break;
        forget(heritage, oldest);
    }
}

cairn_status fp_heritage_note(fp_heritage *heritage, cairn_event *part, size_t limit)
{
    const fp_part *record = fp_part_of(part);
    ffs_span layout = fp_part_attachment(part, FP_PART_LAYOUT);
    bool has_new = false;
    size_t at = 0;

    if (record->layout_version == heritage->layout_version && !heritage->newest)
        return CAIRN_OK;
    for (const fp_entry *entry; (entry = fp_next_entry(layout.data, layout.size, &at));)
        CM_TRY(note_name(heritage, fp_entry_name(entry), record->step, &has_new));
    heritage->layout_version = record->layout_version;
    if (heritage->newest)
        CM_TRY(keep_survivors(heritage, limit));
    forget_old_names(heritage, record->step);
    event_release(heritage->newest);
    heritage->newest = NULL;
    return has_new ? event_retain(part, &heritage->newest) : CAIRN_OK;
}

static cairn_status note_adopted(fp_heritage *heritage, const cairn_event *part, ffs_span entries)
{
    size_t at = 0;
    bool unused;

    for (const fp_entry *entry; (entry = fp_next_entry(entries.data, entries.size, &at));) {
        if (step_of(entry, part) >= heritage->first_step)
            return cm_fail(CAIRN_CORRUPT, "\"%s\" is from a later step", fp_entry_name(entry));
        CM_TRY(note_name(heritage, fp_entry_name(entry), step_of(entry, part), &unused));
    }
    return CAIRN_OK;
}

static int by_step(const void *a, const void *b)
{
    uint64_t one = (*(variable *const *)a)->step, other = (*(variable *const *)b)->step;

    return (one > other) - (one < other);
}

static cairn_status put_oldest_first(fp_heritage *heritage)
{
    variable **all = (variable **)calloc(heritage->variables.count + 1, sizeof *all);
    size_t count = 0;

    if (!all)
        return cm_fail_memory();
    cm_list_each (at, &heritage->kept) {
        all[count++] = CM_OWNER(at, variable, in_kept);
        cm_list_remove(at);
    }
    qsort((void *)all, count, sizeof *all, by_step);
    for (size_t i = 0; i < count; i++)
        cm_list_append(&heritage->kept, &all[i]->in_kept);
    free((void *)all);
    return CAIRN_OK;
}

cairn_status fp_heritage_adopt(fp_heritage *heritage, const cairn_event *last,
                               const cairn_event *before)
{
    const fp_part *record = fp_part_of(last);
    ffs_span earlier = before ? fp_part_attachment(before, FP_PART_LAYOUT) : (ffs_span){0};
    size_t at = 0;

    CM_TRY(note_adopted(heritage, last, fp_part_attachment(last, FP_PART_LAYOUT)));
    CM_TRY(note_adopted(heritage, last, (ffs_span){record->values, record->values_size}));
    for (const fp_entry *entry; (entry = fp_next_entry(earlier.data, earlier.size, &at));) {
        variable *repeated = cm_map_get_name(&heritage->variables, fp_entry_name(entry));

        if (repeated && repeated->step == record->step)
            forget(heritage, repeated);
    }
    CM_TRY(copy_survivors(heritage, last, true));
    CM_TRY(copy_survivors(heritage, last, false));
    return put_oldest_first(heritage);
}

/* Some of what is kept: the links from `first` up to `end`. */
typedef struct stretch {
    const cm_list *first, *end;
} stretch;

/* It searches from the newest, which are what a subscriber that skips steps is after. */
static stretch written_between(const fp_heritage *heritage, uint64_t since, uint64_t step)
{
    stretch found = {&heritage->kept, &heritage->kept};

    for (cm_list *link = heritage->kept.prev; link != &heritage->kept; link = link->prev) {
        uint64_t written = CM_OWNER(link, variable, in_kept)->step;

        if (written < since)
            break;
        found.first = link;
        if (written >= step)
            found.end = link;
    }
    return found;
}

static cairn_status lay_out(stretch chosen, fp_bytes *layout, fp_bytes *values, size_t *total)
{
    for (const cm_list *link = chosen.first; link != chosen.end; link = link->next) {
        const variable *kept = CM_OWNER(link, variable, in_kept);
        size_t at = layout->count;

        CM_TRY(fp_append(values, kept->value.at, kept->value.count));
        CM_TRY(fp_append(layout, kept->blocks.at, kept->blocks.count));
        for (const fp_entry *entry; (entry = fp_next_entry(layout->at, layout->count, &at));)
            ((fp_entry *)entry)->offset += *total;
        *total += kept->data.count;
    }
    return CAIRN_OK;
}

static void fill(stretch chosen, char *chunk)
{
    for (const cm_list *link = chosen.first; link != chosen.end; link = link->next) {
        const variable *kept = CM_OWNER(link, variable, in_kept);

        if (kept->data.count)
            chunk = mempcpy(chunk, kept->data.at, kept->data.count);
    }
}

cairn_status fp_heritage_part(const fp_heritage *heritage, uint64_t since, uint64_t step,
                              cairn_node *node, cm_pool *pool, cairn_event **part)
{
    cm_slice attachments[FP_PART_CHUNKS + 1] = {0};
    fp_bytes layout = {0}, values = {0};
    stretch chosen = written_between(heritage, since, step);
    size_t total = 0;

    *part = NULL;
    if (chosen.first == chosen.end)
        return CAIRN_OK;

    cairn_status status = lay_out(chosen, &layout, &values, &total);

    if (status == CAIRN_OK)
        status = fp_bytes_to_buffer(pool, &layout, &attachments[FP_PART_LAYOUT]);
    if (status == CAIRN_OK)
        status = cm_buffer_alloc(pool, 0, &attachments[FP_PART_ATTRIBUTES]);
    if (status == CAIRN_OK)
        status = cm_buffer_alloc(pool, total, &attachments[FP_PART_CHUNKS]);
    if (status == CAIRN_OK) {
        fill(chosen, cm_slice_data(attachments[FP_PART_CHUNKS]));
        status = fp_part_create(node, &(fp_part){.values_size = values.count, .values = values.at},
                                attachments, CM_COUNT(attachments), part);
    }
    for (size_t i = 0; i < CM_COUNT(attachments); i++)
        cm_buffer_release(attachments[i].buffer);
    free(layout.at);
    free(values.at);
    return status;
}

void fp_heritage_free(fp_heritage *heritage)
{
    size_t cursor = 0;

    for (variable *known; (known = cm_map_next(&heritage->variables, &cursor));) {
        let_go(heritage, known);
        free(known);
    }
    cm_map_free(&heritage->variables);
    event_release(heritage->newest);
}
