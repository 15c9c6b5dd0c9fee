/* The index of a file's variables and attributes, and the lists of them that programs see. */
#include "flexpath/adios1/marks.h"
#include "flexpath/adios1/read/file.h"

#include <search.h>

/* Makes room for one more in an array that doubles at each power of two. */
#define GROW(array, count) grow((void **)&(array), count, sizeof(__typeof__(*(array))))

int a1_fail_memory(void)
{
    return a1_fail(err_no_memory, "there is no memory left for reading");
}

static int grow(void **array, size_t count, size_t size)
{
    if (count & (count - 1))
        return 0;

    void *larger = reallocarray(*array, count ? 2 * count : 1, size);

    if (!larger)
        return a1_fail_memory();
    *array = larger;
    return 0;
}

static int by_identity(const void *one, const void *other)
{
    const a1_entry *a = one, *b = other;

    if (a->is_attribute != b->is_attribute)
        return a->is_attribute - b->is_attribute;
    return !a->is_attribute && a->group != b->group ? a->group - b->group
                                                    : strcmp(a->name, b->name);
}

static a1_entry *find_entry(const a1_index *index, const char *name, bool is_attribute)
{
    a1_entry key = {.name = name, .is_attribute = is_attribute, .group = index->group};
    a1_entry *const *found = (a1_entry *const *)tfind(&key, &index->tree, by_identity);

    return found ? *found : NULL;
}

static a1_entry *add_entry(a1_index *index, const char *name, bool is_attribute, int time)
{
    size_t size = strlen(name) + 1;
    a1_entry *entry =
        GROW(index->entries, index->entry_count) ? NULL : malloc(sizeof *entry + size);

    if (entry)
        *entry =
            (a1_entry){memcpy(entry + 1, name, size), is_attribute, index->group, .since = time};
    if (!entry || !tsearch(entry, &index->tree, by_identity)) {
        free(entry);
        return NULL;
    }
    return index->entries[index->entry_count++] = entry;
}

static void free_entry(void *arg)
{
    a1_entry *entry = arg;

    free(entry->parts);
    free(entry->spans);
    free(entry->head.value);
    free(entry);
}

static void forget_entries(a1_file *file)
{
    a1_index *index = &file->index;

    tdestroy(index->tree, free_entry);
    index->tree = NULL;
    index->entry_count = index->current_count = index->placed = 0;
    index->has_changed = true;
    file->variables.count = file->attributes.count = 0;
    a1_view_group(file, file->group_in_view);
}

static int add_part(a1_entry *entry, a1_part part)
{
    if (entry->span_count == 0 || entry->spans[entry->span_count - 1].time != part.time) {
        A1_READ_TRY(GROW(entry->spans, entry->span_count));
        entry->spans[entry->span_count++] = (a1_span){part.time, .first = entry->part_count};
    }
    A1_READ_TRY(GROW(entry->parts, entry->part_count));
    entry->parts[entry->part_count++] = part;
    entry->spans[entry->span_count - 1].count++;
    entry->spans[entry->span_count - 1].blocks += part.blocks;
    return 0;
}

/* What a step says of itself. */
typedef struct marks {
    size_t variable_count;
    const char *group; /* the text of A1_GROUP_MARK */
    bool is_update;
    bool is_alike; /* it has the names that the last one had */
} marks;

/* An array that its ranks disagree on is listed, and fails when it is asked about. */
static bool is_listed(const a1_file *file, size_t place, cairn_variable *variable)
{
    (void)cairn_inquire_at(file->in, place, variable);
    return variable->name && variable->kind != CAIRN_RECORD && !dialect_is_own(variable->name);
}

static marks read_marks(a1_file *file)
{
    a1_index *index = &file->index;
    cairn_step_info info = {0};
    cairn_variable variable;
    size_t listed = 0;

    (void)cairn_inquire_step(file->in, &info);

    marks found = {info.variable_count, .is_alike = true};

    for (size_t i = 0; i < info.variable_count; i++) {
        if (is_listed(file, i, &variable)) {
            const a1_entry *was = listed < index->current_count ? index->current[listed] : NULL;

            found.is_alike &= was && was->is_attribute == (variable.form == CAIRN_ATTRIBUTE) &&
                              strcmp(was->name, variable.name) == 0;
            listed++;
        } else if (variable.name && variable.kind != CAIRN_RECORD) {
            index->has_own_arrays |= !variable.value;
            found.is_update |=
                variable.step == file->step && !strcmp(variable.name, A1_UPDATE_MARK);
            if (variable.kind == CAIRN_STRING && strcmp(variable.name, A1_GROUP_MARK) == 0)
                found.group = variable.value;
        }
    }
    found.is_alike &= listed == index->current_count;
    return found;
}

/* A writer that names no group has one named after the file. */
static int enter_group(a1_file *file, const char *mark)
{
    a1_index *index = &file->index;
    const char *name = mark ? mark : basename(file->fp.path);
    size_t length = strcspn(name, "\n");

    for (index->group = 0; (size_t)index->group < index->group_count; index->group++) {
        const char *known = index->groups[index->group];

        if (strncmp(known, name, length) == 0 && !known[length])
            return 0;
    }
    A1_READ_TRY(GROW(index->groups, index->group_count));
    if (!(index->groups[index->group_count] = strndup(name, length)))
        return a1_fail_memory();
    index->group_count++;
    return 0;
}

/* New entries come in the order that the mark gives, and then in the channel's. */
static int place_entries(a1_index *index, const char *mark)
{
    size_t first = index->placed;
    char *lines = strdup(mark ? mark : ""), *rest = lines;

    if (!lines)
        return a1_fail_memory();
    for (strsep(&rest, "\n"); rest;) {
        const char *name = strsep(&rest, "\n");
        a1_entry *entry = find_entry(index, name, false);

        if (!entry || entry->order)
            entry = find_entry(index, name, true);
        if (entry && !entry->order)
            entry->order = ++index->placed;
    }
    for (size_t i = first; i < index->entry_count; i++) {
        if (!index->entries[i]->order)
            index->entries[i]->order = ++index->placed;
    }
    free(lines);
    return 0;
}

static int match_entries(a1_file *file, const marks *step, int time)
{
    a1_index *index = &file->index;
    cairn_variable variable;

    if (file->live)
        forget_entries(file);
    index->current_count = 0;
    for (size_t i = 0; i < step->variable_count; i++) {
        if (!is_listed(file, i, &variable))
            continue;

        bool is_attribute = variable.form == CAIRN_ATTRIBUTE;
        a1_entry *entry = find_entry(index, variable.name, is_attribute);

        if (!entry && !(entry = add_entry(index, variable.name, is_attribute, time)))
            return a1_fail_memory();
        A1_READ_TRY(GROW(index->current, index->current_count));
        index->current[index->current_count++] = entry;
    }
    return index->placed < index->entry_count ? place_entries(index, step->group) : 0;
}

int a1_count_blocks(const a1_file *file, cairn_variable *variable)
{
    cairn_variable blocks;

    if (variable->form == CAIRN_VALUE && file->index.has_own_arrays &&
        dialect_inquire_blocks_of_scalar(file->in, variable->name, &blocks) == CAIRN_OK &&
        blocks.step == variable->step)
        *variable = blocks;
    return variable->value ? 1 : (int)variable->block_count;
}

/* What was put once is also shown in the step that a seek comes to, and must not count again. */
static int add_parts(a1_file *file, const marks *step, int time, bool is_first)
{
    a1_entry *const *next = file->index.current;
    cairn_variable variable;

    for (size_t i = 0; i < step->variable_count; i++) {
        a1_entry *entry = is_listed(file, i, &variable) ? *next++ : NULL;

        if (entry && !entry->is_attribute && (is_first || variable.step == file->step))
            A1_READ_TRY(
                add_part(entry, (a1_part){file->step, time, a1_count_blocks(file, &variable)}));
    }
    return 0;
}

/* Blocks are counted only when a variable is asked about. */
static int renew_parts(a1_file *file)
{
    for (size_t i = 0; i < file->index.current_count; i++) {
        a1_entry *entry = file->index.current[i];
        a1_part part = {file->step, .time = file->fp.current_step};

        entry->head.kind = 0;
        if (entry->part_count) {
            entry->parts[0] = part;
            entry->spans[0].time = part.time;
        } else if (!entry->is_attribute) {
            A1_READ_TRY(add_part(entry, part));
        }
    }
    return 0;
}

int a1_index_step(a1_file *file)
{
    a1_index *index = &file->index;
    bool is_first = index->time_count == 0;
    int group = index->group;
    marks step = read_marks(file);

    if (is_first || (!file->live && !step.is_update)) {
        A1_READ_TRY(GROW(index->last_step, index->time_count));
        index->time_count++;
    }

    int time = (int)index->time_count - 1;

    index->last_step[time] = file->step;
    index->has_changed |= is_first;
    A1_READ_TRY(enter_group(file, step.group));
    if (!step.is_alike || index->group != group)
        A1_READ_TRY(match_entries(file, &step, time));
    return file->live ? renew_parts(file) : add_parts(file, &step, time, is_first);
}

const char *a1_without_slash(const char *name)
{
    return name + (name[0] == '/');
}

static int by_place(const void *one, const void *other)
{
    const a1_entry *a = *(a1_entry *const *)one, *b = *(a1_entry *const *)other;

    return a->group != b->group ? a->group - b->group
                                : (a->order > b->order) - (a->order < b->order);
}

static int by_name(const void *one, const void *other, void *arg)
{
    char *const *names = (char *const *)arg;
    int a = *(const int *)one, b = *(const int *)other;
    int order = strcmp(a1_without_slash(names[a]), a1_without_slash(names[b]));

    return order ? order : a - b;
}

static int by_time(const void *time, const void *span)
{
    return *(const int *)time - ((const a1_span *)span)->time;
}

/* Returns whether any of the entry is in view. */
static bool bring_into_view(const a1_file *file, a1_entry *entry)
{
    const ADIOS_FILE *fp = &file->fp;

    if (entry->is_attribute)
        return !fp->is_streaming || entry->since <= fp->current_step;
    entry->head.kind = 0;
    entry->seen = entry->spans;
    entry->nsteps = (int)entry->span_count;
    if (fp->is_streaming && entry->nsteps) {
        entry->seen =
            bsearch(&fp->current_step, entry->spans, entry->span_count, sizeof(a1_span), by_time);
        entry->nsteps = entry->seen != NULL;
    }
    return entry->nsteps > 0;
}

static void free_listing(a1_listing *listing)
{
    free((void *)listing->entries);
    free((void *)listing->names);
    free(listing->by_name);
    *listing = (a1_listing){0};
}

static int fill_listing(const a1_file *file, bool attributes, a1_listing *listing)
{
    const a1_index *index = &file->index;
    size_t count = 0;

    free_listing(listing);
    listing->entries = (a1_entry **)calloc(index->entry_count + 1, sizeof(a1_entry *));
    listing->names = (char **)calloc(index->entry_count + 1, sizeof(char *));
    listing->by_name = calloc(index->entry_count + 1, sizeof(int));
    if (!listing->entries || !listing->names || !listing->by_name)
        return a1_fail_memory();
    for (size_t i = 0; i < index->entry_count; i++) {
        if (index->entries[i]->is_attribute == attributes &&
            bring_into_view(file, index->entries[i]))
            listing->entries[count++] = index->entries[i];
    }
    qsort((void *)listing->entries, count, sizeof(a1_entry *), by_place);
    for (size_t i = 0; i < count; i++) {
        listing->names[i] = (char *)listing->entries[i]->name;
        listing->by_name[i] = (int)i;
    }
    qsort_r(listing->by_name, count, sizeof(int), by_name, (void *)listing->names);
    listing->count = (int)count;
    return 0;
}

int a1_list(a1_file *file)
{
    if (file->live && !file->index.has_changed)
        return 0;

    int code = fill_listing(file, false, &file->variables);

    if (!code)
        code = fill_listing(file, true, &file->attributes);
    file->index.has_changed = code != 0;
    a1_view_group(file, file->group_in_view);
    return code;
}

/* Gives the names that are left. */
static char **narrow(a1_listing *listing, int group)
{
    listing->first = listing->shown = 0;
    for (int i = 0; i < listing->count; i++) {
        listing->first += listing->entries[i]->group < group;
        listing->shown += group < 0 || listing->entries[i]->group == group;
    }
    return listing->names ? listing->names + listing->first : NULL;
}

void a1_view_group(a1_file *file, int group)
{
    file->group_in_view = group;
    file->fp.var_namelist = narrow(&file->variables, group);
    file->fp.nvars = file->variables.shown;
    file->fp.attr_namelist = narrow(&file->attributes, group);
    file->fp.nattrs = file->attributes.shown;
}

void a1_index_free(a1_file *file)
{
    a1_index *index = &file->index;

    forget_entries(file);
    for (size_t i = 0; i < index->group_count; i++)
        free(index->groups[i]);
    free((void *)index->groups);
    free((void *)index->entries);
    free((void *)index->current);
    free(index->last_step);
    free_listing(&file->variables);
    free_listing(&file->attributes);
}

int a1_lower_bound(const a1_listing *listing, const char *name)
{
    int low = 0, high = listing->count;

    for (name = a1_without_slash(name); low < high;) {
        int middle = low + (high - low) / 2;

        if (strcmp(a1_without_slash(listing->names[listing->by_name[middle]]), name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The very name goes before one that differs in its slash. */
int a1_find(const a1_listing *listing, const char *name)
{
    int near = -1;

    for (int i = a1_lower_bound(listing, name); i < listing->count; i++) {
        const char *listed = listing->names[listing->by_name[i]];
        int id = listing->by_name[i] - listing->first;

        if (strcmp(a1_without_slash(listed), a1_without_slash(name)) != 0)
            break;
        if (id < 0 || id >= listing->shown)
            continue;
        if (listed[0] == name[0])
            return id;
        near = near < 0 ? id : near;
    }
    return near;
}
