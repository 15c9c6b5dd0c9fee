/* The calls that describe variables, blocks, attributes and groups. */
#include "flexpath/adios1/read/file.h"

#include <stdio.h>

static int inquire(a1_file *file, const char *name, uint64_t step, cairn_variable *variable)
{
    A1_READ_TRY(a1_go_to(file, step));
    if (cairn_inquire(file->in, name, variable) != CAIRN_OK)
        return a1_fail_cairn(err_corrupted_variable, file->fp.path);
    return 0;
}

int a1_visit(a1_file *file, const a1_entry *entry, const a1_part *part, a1_source *source)
{
    if (file->live && file->in_step)
        source->variable = entry->head.variable;
    else
        A1_READ_TRY(inquire(file, entry->name, part->step, &source->variable));
    if (source->variable.kind != entry->head.kind ||
        source->variable.ndims != (size_t)entry->head.ndim)
        return a1_fail(err_corrupted_variable,
                       "\"%s\" has another type or number of dimensions in step %d of \"%s\" than "
                       "in its first",
                       entry->name, part->time, file->fp.path);
    source->blocks = source->variable;
    a1_count_blocks(file, &source->blocks);
    return 0;
}

static size_t value_size(const cairn_variable *variable)
{
    if (variable->kind == CAIRN_STRING)
        return strlen(variable->value) + 1;
    return cairn_kind_size(variable->kind) * (variable->ndims ? variable->shape[0] : 1);
}

int a1_block(a1_file *file, const a1_source *source, size_t index, cairn_block *block)
{
    const cairn_variable *blocks = &source->blocks;
    static const size_t none[CAIRN_MAX_DIMS];
    cairn_status status = CAIRN_OK;

    if (blocks->value)
        *block =
            (cairn_block){0, none, none, blocks->kind == CAIRN_STRING ? value_size(blocks) : 1};
    else
        status = cairn_inquire_block(file->in, blocks->name, index, block);
    return status == CAIRN_OK ? 0 : a1_fail_reading(file, status);
}

/* An array of no dimensions is a scalar too. */
static int take_value(a1_file *file, const cairn_variable *variable, a1_head *head)
{
    void *value = realloc(head->value, head->value_size = value_size(variable));
    cairn_status status = CAIRN_OK;

    if (!value)
        return a1_fail_memory();
    head->value = value;
    if (variable->value)
        memcpy(value, variable->value, head->value_size);
    else
        status = cairn_get_block(file->in, variable->name, variable->kind, 0, value);
    return status == CAIRN_OK ? 0 : a1_fail_reading(file, status);
}

static int take_head(a1_file *file, a1_entry *entry)
{
    a1_head *head = &entry->head;
    a1_source source;
    cairn_variable *variable = &source.variable;

    A1_READ_TRY(inquire(file, entry->name, entry->parts[entry->seen->first].step, variable));
    source.blocks = head->variable = *variable;
    head->ndim = (int)variable->ndims;
    head->global = variable->form == CAIRN_GLOBAL_ARRAY && head->ndim > 0;
    if (head->ndim == 0) {
        A1_READ_TRY(take_value(file, variable, head));
    } else {
        cairn_block first = {.count = variable->shape};

        if (!head->global)
            A1_READ_TRY(a1_block(file, &source, 0, &first));
        memcpy(head->dims, first.count, variable->ndims * sizeof *head->dims);
    }
    if (file->live)
        entry->spans->blocks = entry->parts->blocks = a1_count_blocks(file, &source.blocks);
    head->kind = variable->kind;
    return 0;
}

a1_entry *a1_variable(a1_file *file, int varid)
{
    const a1_listing *variables = &file->variables;

    if (varid < 0 || varid >= variables->shown) {
        a1_fail(err_invalid_varid, "\"%s\" has %d variables, so none with the id %d", file->fp.path,
                variables->shown, varid);
        return NULL;
    }

    a1_entry *entry = variables->entries[variables->first + varid];

    return entry->head.kind || !take_head(file, entry) ? entry : NULL;
}

int a1_varid(const a1_file *file, const char *name)
{
    int varid = name ? a1_find(&file->variables, name) : -1;
    const char *found = varid < 0 ? "" : file->fp.var_namelist[varid];

    if (varid >= 0 && found[0] == name[0])
        return varid;
    a1_fail(err_invalid_varname, "\"%s\" has no variable \"%s\"%s%s%s", file->fp.path,
            name ? name : "", file->fp.is_streaming ? " in this step" : "",
            varid < 0 ? "" : ", but it has ", found);
    return -1;
}

static int by_value(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* The names that start with the variable's and a slash are next to each other. */
static int find_attributes(const a1_listing *attributes, const char *name, ADIOS_VARINFO *info)
{
    char *prefix;

    if (attributes->shown == 0)
        return 0;
    if (asprintf(&prefix, "%s/", name) < 0)
        return a1_fail_memory();

    const char *bare = a1_without_slash(prefix);
    size_t length = strlen(prefix), bare_length = strlen(bare);
    int first = a1_lower_bound(attributes, prefix), end = first;

    while (
        end < attributes->count &&
        !strncmp(a1_without_slash(attributes->names[attributes->by_name[end]]), bare, bare_length))
        end++;
    info->attr_ids = end > first ? calloc((size_t)(end - first), sizeof(int)) : NULL;
    for (int i = first; info->attr_ids && i < end; i++) {
        const char *listed = attributes->names[attributes->by_name[i]];
        int id = attributes->by_name[i] - attributes->first;

        if (id >= 0 && id < attributes->shown && listed[0] == prefix[0] && listed[length] &&
            !strchr(listed + length, '/'))
            info->attr_ids[info->nattrs++] = id;
    }
    free(prefix);
    if (info->attr_ids)
        qsort(info->attr_ids, (size_t)info->nattrs, sizeof(int), by_value);
    return end > first && !info->attr_ids ? a1_fail_memory() : 0;
}

static void *copy_of(const void *data, size_t size)
{
    void *copy = malloc(size + !size);

    return copy ? memcpy(copy, data, size) : NULL;
}

static int describe(const a1_file *file, const a1_entry *entry, ADIOS_VARINFO *info)
{
    const a1_head *head = &entry->head;

    info->type = a1_type_of(head->kind);
    info->ndim = head->ndim;
    info->global = head->global;
    info->nsteps = entry->nsteps;
    if (head->ndim)
        info->dims = copy_of(head->dims, (size_t)head->ndim * sizeof *head->dims);
    else
        info->value = copy_of(head->value, head->value_size);
    info->nblocks = malloc((size_t)entry->nsteps * sizeof *info->nblocks);
    if (!info->nblocks || (!info->dims && !info->value))
        return a1_fail_memory();
    for (int i = 0; i < entry->nsteps; i++)
        info->sum_nblocks += info->nblocks[i] = entry->seen[i].blocks;
    return find_attributes(&file->attributes, entry->name, info);
}

ADIOS_VARINFO *adios_inq_var_byid(ADIOS_FILE *fp, int varid)
{
    a1_file *file = a1_enter(fp, __func__);
    const a1_entry *entry = file ? a1_variable(file, varid) : NULL;

    if (!entry)
        return NULL;

    ADIOS_VARINFO *info = calloc(1, sizeof *info);

    if (info ? describe(file, entry, info) : a1_fail_memory()) {
        adios_free_varinfo(info);
        return NULL;
    }
    if (info)
        info->varid = varid;
    return info;
}

ADIOS_VARINFO *adios_inq_var(ADIOS_FILE *fp, const char *varname)
{
    const a1_file *file = a1_enter(fp, __func__);
    int varid = file ? a1_varid(file, varname) : -1;

    return varid < 0 ? NULL : adios_inq_var_byid(fp, varid);
}

void adios_free_varinfo(ADIOS_VARINFO *varinfo)
{
    if (!varinfo)
        return;
    free(varinfo->statistics);
    free(varinfo->blockinfo);
    free(varinfo->attr_ids);
    free(varinfo->nblocks);
    free(varinfo->value);
    free(varinfo->dims);
    free(varinfo);
}

a1_entry *a1_variable_of(a1_file *file, const ADIOS_VARINFO *varinfo)
{
    a1_entry *entry = varinfo ? a1_variable(file, varinfo->varid) : NULL;
    bool is_same = entry && entry->nsteps == varinfo->nsteps && entry->head.ndim == varinfo->ndim &&
                   a1_type_of(entry->head.kind) == varinfo->type;

    for (int i = 0; is_same && i < entry->nsteps; i++)
        is_same = entry->seen[i].blocks == varinfo->nblocks[i];
    if (!is_same && (entry || !varinfo))
        a1_fail(err_invalid_argument,
                "that ADIOS_VARINFO is not of \"%s\" as it is now; call adios_inq_var again",
                file->fp.path);
    return is_same ? entry : NULL;
}

int a1_each_block(a1_file *file, const a1_entry *entry, const a1_span *span,
                  a1_block_visitor *visit, void *arg)
{
    a1_source source;
    cairn_block block;

    for (size_t i = span->first; i < span->first + span->count; i++) {
        A1_READ_TRY(a1_visit(file, entry, &entry->parts[i], &source));
        for (size_t index = 0; index < (size_t)entry->parts[i].blocks; index++) {
            A1_READ_TRY(a1_block(file, &source, index, &block));
            A1_READ_TRY(visit(file, &source, index, &block, arg));
        }
    }
    return 0;
}

typedef struct block_list {
    ADIOS_VARBLOCK *next;
    uint64_t *indexes;
    uint32_t time_index;
} block_list;

static int list_block(a1_file *file, const a1_source *source, size_t index,
                      const cairn_block *block, void *arg)
{
    block_list *list = arg;
    size_t ndim = source->variable.ndims;

    (void)file;
    (void)index;
    *list->next++ = (ADIOS_VARBLOCK){list->indexes, list->indexes + ndim, (uint32_t)block->rank,
                                     list->time_index};
    for (size_t i = 0; i < ndim; i++) {
        list->indexes[i] = block->start[i];
        list->indexes[ndim + i] = block->count[i];
    }
    list->indexes += 2 * ndim;
    return 0;
}

/* One allocation has the blocks, and then their starts and counts. */
int adios_inq_var_blockinfo(ADIOS_FILE *fp, ADIOS_VARINFO *varinfo)
{
    a1_file *file = a1_enter(fp, __func__);
    const a1_entry *entry = file ? a1_variable_of(file, varinfo) : NULL;

    if (!entry)
        return adios_errno;

    size_t count = (size_t)varinfo->sum_nblocks;
    ADIOS_VARBLOCK *blocks =
        calloc(count + 1, sizeof *blocks + 2 * (size_t)varinfo->ndim * sizeof(uint64_t));

    if (!blocks)
        return a1_fail_memory();

    block_list list = {blocks, .indexes = (uint64_t *)(blocks + count)};
    int code = 0;

    for (int i = 0; !code && i < entry->nsteps; i++) {
        list.time_index = (uint32_t)entry->seen[i].time + 1;
        code = a1_each_block(file, entry, &entry->seen[i], list_block, &list);
    }
    free(code ? blocks : varinfo->blockinfo);
    if (!code)
        varinfo->blockinfo = blocks;
    return code;
}

static int split_texts(const char *texts, size_t bytes, int *size, void **data)
{
    size_t count = 0, made = 0;

    for (size_t at = 0; at < bytes; at += strnlen(texts + at, bytes - at) + 1)
        count++;

    char **list = (char **)calloc(count + 1, sizeof *list);

    for (size_t at = 0; list && made < count && (list[made] = strndup(texts + at, bytes - at));)
        at += strlen(list[made++]) + 1;
    if (list && made == count) {
        *size = (int)(count * sizeof *list);
        *data = (void *)list;
        return 0;
    }
    while (made > 0)
        free(list[--made]);
    free((void *)list);
    return a1_fail_memory();
}

/* A file has an attribute's last value, and a stream its current one. */
int adios_get_attr_byid(ADIOS_FILE *fp, int attrid, enum ADIOS_DATATYPES *type, int *size,
                        void **data)
{
    a1_file *file = a1_enter(fp, __func__);
    cairn_variable attribute;

    if (!file)
        return adios_errno;
    if (attrid < 0 || attrid >= file->attributes.shown)
        return a1_fail(err_invalid_attrid, "\"%s\" has %d attributes, so none with the id %d",
                       fp->path, file->attributes.shown, attrid);
    if (!type || !size || !data)
        return a1_fail(err_invalid_argument,
                       "an attribute's type, size and data each need a place");

    const char *name = file->attributes.names[file->attributes.first + attrid];
    int time = file->live ? 0 : fp->is_streaming ? fp->current_step : fp->last_step;

    A1_READ_TRY(inquire(file, name, file->index.last_step[time], &attribute));
    /* A variable of the same name hides it, but attributes come last. */
    for (size_t i = 0; attribute.form != CAIRN_ATTRIBUTE || strcmp(attribute.name, name) != 0;
         i++) {
        if (cairn_inquire_at(file->in, i, &attribute) == CAIRN_NOT_FOUND || !attribute.name)
            return a1_fail(err_corrupted_attribute, "\"%s\" has lost \"%s\"", fp->path, name);
    }
    if (attribute.kind == CAIRN_UINT8 && dialect_trait_of(file->in, name) == DIALECT_TEXTS) {
        *type = adios_string_array;
        return split_texts(attribute.value, value_size(&attribute), size, data);
    }
    *type = a1_type_of(attribute.kind);
    *size = (int)value_size(&attribute);
    *data = copy_of(attribute.value, value_size(&attribute));
    return *data ? 0 : a1_fail_memory();
}

int adios_get_attr(ADIOS_FILE *fp, const char *attrname, enum ADIOS_DATATYPES *type, int *size,
                   void **data)
{
    const a1_file *file = a1_enter(fp, __func__);

    if (!file)
        return adios_errno;

    int attrid = attrname ? a1_find(&file->attributes, attrname) : -1;

    if (attrid < 0)
        return a1_fail(err_invalid_attrname, "\"%s\" has no attribute \"%s\"", fp->path,
                       attrname ? attrname : "");
    return adios_get_attr_byid(fp, attrid, type, size, data);
}

int adios_get_grouplist(ADIOS_FILE *fp, char ***group_namelist)
{
    const a1_file *file = a1_enter(fp, __func__);

    if (!file)
        return adios_errno;
    if (group_namelist)
        *group_namelist = file->index.groups;
    return (int)file->index.group_count;
}

int adios_group_view(ADIOS_FILE *fp, int groupid)
{
    a1_file *file = a1_enter(fp, __func__);

    if (!file)
        return adios_errno;
    if (groupid < -1 || groupid >= (int)file->index.group_count)
        return a1_fail(err_invalid_group, "\"%s\" has %zu groups, so none with the id %d", fp->path,
                       file->index.group_count, groupid);
    a1_view_group(file, groupid);
    return 0;
}
