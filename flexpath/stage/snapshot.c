/* The sink that writes each step as a plain file, STEP.raw, and then its index, STEP.json. The file
 * has the values and attributes, and then each array's blocks in the order of their ranks. Every
 * stager rank works the offsets out from the step's layout, so none waits for another's sizes. */
#include "cm/base/fd.h"
#include "flexpath/stage/lane.h"

#include <cairn/schema.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FORMAT = 1
};

typedef struct snapshot {
    char *folder;
    char path[PATH_MAX]; /* of the file that is open */
    int fd;
    uint64_t position; /* in that */
    uint64_t size;     /* of what has been laid out */
    json_t *variables; /* on rank 0, for the index */
    CM_ARRAY(const fp_block *) blocks;
} snapshot;

static bool is_root(const fp_lane *lane)
{
    return lane->crew.group.rank == 0;
}

static cairn_status name_file(const fp_lane *lane, uint64_t step, const char *suffix,
                              char path[PATH_MAX])
{
    const snapshot *self = lane->state;

    return cm_path(path, "%s/%08" PRIu64 ".%s", self->folder, step, suffix);
}

static cairn_status open_folder(fp_lane *lane)
{
    snapshot *self = lane->state = calloc(1, sizeof *self);
    char path[PATH_MAX];

    if (!self)
        return cm_fail_memory();
    self->fd = -1;
    CM_TRY(cm_path_absolute(lane->channel->to, &self->folder));
    if (mkdir(self->folder, S_IRWXU) < 0 && errno != EEXIST)
        return cm_fail_errno("cannot make the folder %s", self->folder);
    CM_TRY(name_file(lane, lane->source->welcome->first - 1, "json", path));
    lane->continues = fp_lane_is_replacement(lane) && access(path, F_OK) == 0;
    return cm_path_sync(cm_path_parent(self->folder, path));
}

static cairn_status take(fp_lane *lane, uint64_t offset, const char *data, size_t size)
{
    snapshot *self = lane->state;

    if (offset != self->position && size > 0) {
        lane->channel->seeks++;
        if (lseek(self->fd, (off_t)offset, SEEK_SET) < 0)
            return cm_fail_errno("cannot write %s", self->path);
        self->position = offset;
    }
    for (ssize_t done = 0; size > 0; data += done, size -= (size_t)done) {
        done = write(self->fd, data, size);
        if (done < 0)
            return cm_fail_errno("cannot write %s", self->path);
        self->position += (uint64_t)done;
    }
    return CAIRN_OK;
}

/* Laying out */

static json_t *list_of(const size_t *sizes, size_t count)
{
    json_t *list = json_array();

    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_integer((json_int_t)sizes[i]));
    return list;
}

static cairn_status note(json_t *list, json_t *item)
{
    if (json_array_append_new(list, item) < 0)
        return cm_fail(CAIRN_INVALID,
                       "a name is not UTF-8, as an index needs; or memory has run out");
    return CAIRN_OK;
}

static cairn_status describe(fp_lane *lane, const fp_entry *entry, json_t **described)
{
    static const char *const forms[] = {"global array", "per-rank array", "value", "attribute"};
    snapshot *self = lane->state;
    const cairn_type *type;
    char *text = NULL;

    if (entry->kind == CAIRN_RECORD) {
        CM_TRY(cairn_inquire_type(lane->source, fp_entry_name(entry), &type));
        CM_TRY(cairn_type_text(type, &text));
    }
    *described = json_pack(
        "{ss ss ss ss* so* sI}", "name", fp_entry_name(entry), "form", forms[entry->form], "kind",
        cairn_kind_name(fp_entry_kind_as_put(entry)), "type", text, "shape",
        entry->form == CAIRN_RANK_ARRAY ? NULL : list_of(fp_entry_shape(entry), entry->ndims),
        "offset", (json_int_t)self->size);
    free(text);
    return note(self->variables, *described);
}

/* A replacement is given again what was put only once. */
static bool is_repeated(const fp_lane *lane, const fp_entry *entry)
{
    return lane->continues && entry->written && entry->form != CAIRN_ATTRIBUTE;
}

static cairn_status lay_out_value(fp_lane *lane, const fp_entry *entry)
{
    snapshot *self = lane->state;
    size_t size = entry->bytes - (entry->kind == CAIRN_STRING && entry->bytes);
    json_t *described;

    if (is_root(lane)) {
        CM_TRY(describe(lane, entry, &described));
        json_object_set_new(described, "size", json_integer((json_int_t)size));
        CM_TRY(take(lane, self->size, fp_entry_value(entry), size));
    }
    self->size += size;
    return CAIRN_OK;
}

static int by_place(const void *first, const void *second, void *arg)
{
    const fp_block *a = *(const fp_block *const *)first, *b = *(const fp_block *const *)second;
    const uint32_t *places = ((const fp_lane *)arg)->places.at;

    if (a->rank != b->rank)
        return places[a->rank] < places[b->rank] ? -1 : 1;
    return a < b ? -1 : 1;
}

/* A log gives a rank's whole part at once, so it is read rank by rank, at the cost of seeks. */
static cairn_status lay_out_block(fp_lane *lane, const fp_block *block, json_t *listed)
{
    snapshot *self = lane->state;
    size_t place = lane->places.at[block->rank], bytes = block->entry->bytes;
    ffs_box box = fp_entry_box(block->entry);
    uint64_t offset = self->size;

    self->size += bytes;
    if (listed)
        CM_TRY(note(listed,
                    json_pack("{si so so sI sI}", "rank", block->writer, "start",
                              list_of(box.start, box.ndims), "count", list_of(box.count, box.ndims),
                              "offset", (json_int_t)offset, "size", (json_int_t)bytes)));
    if (bytes == 0 || place < fp_lane_first_place(lane, false) ||
        place >= fp_lane_first_place(lane, true))
        return CAIRN_OK;
    return fp_lane_add(lane, *block, offset, lane->source->in_log ? place : 0);
}

static cairn_status lay_out_array(fp_lane *lane, const fp_array *array)
{
    snapshot *self = lane->state;
    uint64_t start = self->size;
    json_t *described = NULL, *listed = NULL;

    if (is_repeated(lane, array->first.entry))
        return CAIRN_OK;
    CM_TRY(fp_check_agreed(array));
    self->blocks.count = 0;
    for (size_t i = 0; i < array->count; i++)
        CM_TRY(CM_PUSH(&self->blocks, &array->blocks[i]));
    qsort_r((void *)self->blocks.at, array->count, sizeof *self->blocks.at, by_place, lane);
    if (is_root(lane)) {
        CM_TRY(describe(lane, array->first.entry, &described));
        if (json_object_set_new(described, "blocks", listed = json_array()) < 0)
            return cm_fail_memory();
    }
    for (size_t i = 0; i < array->count; i++)
        CM_TRY(lay_out_block(lane, self->blocks.at[i], listed));
    json_object_set_new(described, "size", json_integer((json_int_t)(self->size - start)));
    return CAIRN_OK;
}

/* A replacement may write a step again, but no run overwrites another's. */
static cairn_status check_vacant(const fp_lane *lane)
{
    char path[PATH_MAX];

    CM_TRY(name_file(lane, lane->source->step, "json", path));
    if (access(path, F_OK) < 0)
        return CAIRN_OK;

    json_t *index = json_load_file(path, 0, NULL);
    const char *run = json_string_value(json_object_get(index, "run"));
    bool is_own = run && strcmp(run, lane->source->welcome->run) == 0;

    json_decref(index);
    return is_own ? CAIRN_OK
                  : cm_fail(CAIRN_IN_USE, "%s is from another run; move it, or name another folder",
                            path);
}

static cairn_status lay_out(fp_lane *lane)
{
    const fp_catalog *catalog = &lane->source->catalog;
    snapshot *self = lane->state;
    const fp_entry *entry;

    CM_TRY(check_vacant(lane));
    CM_TRY(name_file(lane, lane->source->step, "raw", self->path));
    self->fd = CM_FD_OPEN(open(self->path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
    if (self->fd < 0)
        return cm_fail_errno("cannot create %s", self->path);
    self->position = self->size = 0;
    json_decref(self->variables);
    self->variables = json_array();
    for (size_t i = catalog->arrays.count; (entry = fp_catalog_at(catalog, i)); i++)
        CM_TRY(is_repeated(lane, entry) ? CAIRN_OK : lay_out_value(lane, entry));
    for (size_t i = 0; i < catalog->arrays.count; i++)
        CM_TRY(lay_out_array(lane, &catalog->arrays.at[i]));
    return CAIRN_OK;
}

static cairn_status begin(fp_lane *lane)
{
    cm_loop_unlock(fp_lane_loop(lane));

    cairn_status status = lay_out(lane);

    cm_loop_lock(fp_lane_loop(lane));
    return status;
}

/* Ending */

static cairn_status write_index(fp_lane *lane)
{
    const snapshot *self = lane->state;
    char path[PATH_MAX], draft[PATH_MAX];

    CM_TRY(name_file(lane, lane->source->step, "json", path));
    CM_TRY(name_file(lane, lane->source->step, "draft", draft));

    json_t *index = json_pack(
        "{si ss sI ss sO}", "format", FORMAT, "run", lane->source->welcome->run, "step",
        (json_int_t)lane->source->step, "byte_order",
        __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "big" : "little", "variables", self->variables);
    int failed = json_dump_file(index, draft, 0);

    json_decref(index);
    if (failed)
        return cm_fail_errno("cannot write %s", draft);
    CM_TRY(cm_path_sync(draft));
    if (rename(draft, path) < 0)
        return cm_fail_errno("cannot write %s", path);
    return cm_path_sync(self->folder);
}

/* A run that was killed may have left a longer file. */
static cairn_status seal(fp_lane *lane)
{
    snapshot *self = lane->state;
    bool is_safe =
        (!is_root(lane) || ftruncate(self->fd, (off_t)self->size) == 0) && fdatasync(self->fd) == 0;
    cairn_status status = is_safe ? CAIRN_OK : cm_fail_errno("cannot write %s", self->path);

    cm_fd_close(self->fd);
    self->fd = -1;
    CM_TRY(fp_agree(&lane->crew.group, status));
    return is_root(lane) ? write_index(lane) : CAIRN_OK;
}

static cairn_status end(fp_lane *lane)
{
    cm_loop_unlock(fp_lane_loop(lane));

    cairn_status status = seal(lane);

    cm_loop_lock(fp_lane_loop(lane));
    return status;
}

static cairn_status close_folder(fp_lane *lane, const char *failure)
{
    snapshot *self = lane->state;

    (void)failure;
    if (!self)
        return CAIRN_OK;
    cm_fd_close(self->fd);
    json_decref(self->variables);
    free((void *)self->blocks.at);
    free(self->folder);
    free(self);
    return CAIRN_OK;
}

const fp_sink fp_snapshot_sink = {open_folder, begin, take, end, close_folder};
