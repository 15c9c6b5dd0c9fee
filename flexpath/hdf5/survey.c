#include "flexpath/hdf5/survey.h"

#include "flexpath/hdf5/step.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    LONGEST_NAME = 4095
};

typedef struct walk {
    vol_survey *survey;
    const vol_version *version;
    const vol_name *name;
    CM_ARRAY(vol_range) elements; /* where a real file has those of the listed datasets */
    bool has_user_block;
    cairn_status status;
} walk;

const vol_listing *vol_next_listing(const char *listings, size_t size, size_t *at)
{
    if (size - *at < sizeof(vol_listing))
        return NULL;

    const vol_listing *next = (const void *)(listings + *at);

    if (next->size <= sizeof *next || next->size > size - *at || next->size % 8 ||
        listings[*at + next->size - 1] != '\0' || next->ndims > H5S_MAX_RANK)
        return NULL;
    *at += next->size;
    return next;
}

static cairn_status list(vol_survey *survey, uint64_t key, const vol_dataset *held,
                         const char *path)
{
    char spare[64];

    if (strlen(path) > LONGEST_NAME || strncmp(path, STEP_OWN, strlen(STEP_OWN)) == 0) {
        snprintf(spare, sizeof spare, STEP_OWN "dataset%zu", survey->listings.count);
        path = spare;
    }

    size_t size = cm_round_up(sizeof(vol_listing) + strlen(path) + 1, 8);

    CM_TRY(CM_RESERVE(&survey->listings, size));

    vol_listing *made = memset(survey->listings.at + survey->listings.count, 0, size);

    made->key = key;
    made->on_disk = !held;
    made->ndims = held ? (uint16_t)held->blocks.ndims : 0;
    made->size = (uint32_t)size;
    memcpy(made->name, path, strlen(path) + 1);
    survey->listings.count += size;
    return CAIRN_OK;
}

static int note_chunk(const hsize_t *offset, unsigned filters, haddr_t address, hsize_t size,
                      void *arg)
{
    walk *self = arg;

    (void)offset, (void)filters;
    return CM_PUSH(&self->elements, (vol_range){address, size}) == CAIRN_OK ? 0 : -1;
}

/* Finds whether the image can do without a dataset's elements, unless they are `needed`, and where
 * they lie. Releases of HDF5 differ in whether a chunk's address counts the user block. */
static cairn_status note_elements(walk *self, hid_t dataset, bool needed, bool *apart)
{
    hid_t type = H5Dget_type(dataset), dcpl = H5Dget_create_plist(dataset);
    H5D_layout_t layout = H5Pget_layout(dcpl);
    bool flat = vol_type_is_flat(type) && H5Pget_external_count(dcpl) == 0;

    vol_close(type);
    vol_close(dcpl);
    *apart = layout == H5D_VIRTUAL ||
             (flat && !needed &&
              (layout == H5D_CONTIGUOUS || (layout == H5D_CHUNKED && !self->has_user_block)));
    if (!*apart || layout == H5D_VIRTUAL || H5Dget_storage_size(dataset) == 0)
        return CAIRN_OK;
    if (layout == H5D_CHUNKED)
        return vol_from_hdf5(H5Dchunk_iter(dataset, H5P_DEFAULT, note_chunk, self));
    return CM_PUSH(&self->elements,
                   (vol_range){H5Dget_offset(dataset), H5Dget_storage_size(dataset)});
}

static cairn_status note_dataset(walk *self, const char *path, const H5O_token_t *token,
                                 bool *whole)
{
    uint64_t key = vol_key_of(token);
    const vol_dataset *held = cm_map_get(&self->version->datasets, key);
    bool apart = false;

    if (held && held->route == VOL_TO_DISK)
        held = NULL;

    bool picked = held || vol_dataset_route(self->name, path) != VOL_TO_DISK;

    if (self->name->route == VOL_TO_BOTH) {
        hid_t dataset = H5Oopen_by_token(self->survey->file, *token);

        VOL_HDF5(dataset);

        cairn_status status = note_elements(self, dataset, picked && !held, &apart);

        vol_close(dataset);
        CM_TRY(status);
    }
    *whole = !held && !apart && picked;
    return held || apart ? list(self->survey, key, held, path) : CAIRN_OK;
}

static cairn_status note_object(walk *self, const char *path, const H5O_info2_t *info)
{
    vol_sight sight = {0};

    if (info->type == H5O_TYPE_DATASET)
        CM_TRY(note_dataset(self, path, &info->token, &sight.whole));
    if (!sight.whole && info->num_attrs == 0)
        return CAIRN_OK;
    CM_TRY(CM_RESERVE(&self->survey->sights, 1));
    if (!(sight.path = strdup(path)))
        return cm_fail_memory();
    self->survey->sights.at[self->survey->sights.count++] = sight;
    return CAIRN_OK;
}

static herr_t visit_object(hid_t root, const char *path, const H5O_info2_t *info, void *arg)
{
    walk *self = arg;

    (void)root;
    self->status = note_object(self, path, info);
    return self->status != CAIRN_OK;
}

static int compare_ranges(const void *left, const void *right)
{
    const vol_range *a = left, *b = right;

    return (a->start > b->start) - (a->start < b->start);
}

static cairn_status read_range(int fd, vol_image *image, vol_range range, const char *path)
{
    for (ssize_t got; range.count > 0; range.start += (size_t)got, range.count -= (size_t)got)
        if ((got = pread(fd, image->data + range.start, range.count, (off_t)range.start)) <= 0)
            return cm_fail(CAIRN_SYSTEM, "cannot read \"%s\" back: %s", path,
                           got ? strerror(errno) : "it has shrunk");
    return CAIRN_OK;
}

/* Reads all of the real file but the elements. */
static cairn_status read_image(walk *self, vol_image *image)
{
    const char *path = self->name->path;
    size_t size = vol_identity_of(path).size, at = 0;

    CM_TRY(CM_PUSH(&self->elements, (vol_range){size, 0}));
    CM_TRY(vol_image_reset(image, size));
    qsort(self->elements.at, self->elements.count, sizeof(vol_range), compare_ranges);
    for (size_t i = 0; i < self->elements.count && at < size; i++) {
        vol_range skip = self->elements.at[i];

        if (skip.start > at)
            CM_TRY(CM_PUSH(&self->survey->ranges, (vol_range){at, CM_MIN(skip.start, size) - at}));
        at = CM_MAX(at, skip.start + skip.count);
    }

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    cairn_status status = CAIRN_OK;

    for (size_t i = 0; i < self->survey->ranges.count && status == CAIRN_OK; i++)
        status = read_range(fd, image, self->survey->ranges.at[i], path);
    if (fd >= 0)
        close(fd);
    return status;
}

static cairn_status open_real(walk *self)
{
    hsize_t user_block = 0;

    CM_TRY(vol_real_open(self->name->path, H5F_ACC_RDONLY, &self->survey->file));

    hid_t fcpl = H5Fget_create_plist(self->survey->file);

    H5Pget_userblock(fcpl, &user_block);
    vol_close(fcpl);
    self->has_user_block = user_block > 0;
    return CAIRN_OK;
}

cairn_status vol_survey_take(vol_survey *survey, vol_version *version, const vol_name *name)
{
    walk self = {.survey = survey, .version = version, .name = name};
    bool real = name->route == VOL_TO_BOTH;

    CM_TRY(real ? open_real(&self) : vol_image_open(&version->image, name->path, &survey->file));

    cairn_status status =
        vol_from_hdf5(H5Ovisit3(survey->file, H5_INDEX_NAME, H5_ITER_INC, visit_object, &self,
                                H5O_INFO_BASIC | H5O_INFO_NUM_ATTRS));

    if (status == CAIRN_OK)
        status = self.status;
    if (status == CAIRN_OK)
        status = real ? read_image(&self, &version->image)
                      : CM_PUSH(&survey->ranges, (vol_range){0, version->image.size});
    free(self.elements.at);
    return status;
}

void vol_survey_free(vol_survey *survey)
{
    vol_close(survey->file);
    for (size_t i = 0; i < survey->sights.count; i++)
        free(survey->sights.at[i].path);
    free(survey->sights.at);
    free(survey->listings.at);
    free(survey->ranges.at);
}

typedef struct pruning {
    const vol_version *version;
    CM_ARRAY(char *) paths;
} pruning;

static herr_t visit_link(hid_t root, const char *path, const H5L_info2_t *info, void *arg)
{
    pruning *self = arg;
    const vol_dataset *held = info->type == H5L_TYPE_HARD
                                  ? cm_map_get(&self->version->datasets, vol_key_of(&info->u.token))
                                  : NULL;
    H5O_info2_t object;

    /* A group may have the address of a dataset that was deleted. */
    if (!held || held->route != VOL_TO_MEMORY ||
        H5Oget_info_by_name3(root, path, &object, H5O_INFO_BASIC, H5P_DEFAULT) < 0 ||
        object.type != H5O_TYPE_DATASET)
        return 0;
    if (CM_RESERVE(&self->paths, 1) != CAIRN_OK)
        return -1;
    self->paths.at[self->paths.count] = strdup(path);
    return self->paths.at[self->paths.count++] ? 0 : -1;
}

cairn_status vol_survey_prune(vol_survey *survey, const vol_version *version, const vol_name *name)
{
    pruning self = {.version = version};
    hid_t file = 0;
    cairn_status status =
        vol_from_hdf5(H5Lvisit2(survey->file, H5_INDEX_NAME, H5_ITER_NATIVE, visit_link, &self));

    vol_close(survey->file);
    survey->file = 0;
    if (status == CAIRN_OK && self.paths.count > 0)
        status = vol_real_open(name->path, H5F_ACC_RDWR, &file);
    for (size_t i = 0; i < self.paths.count; i++) {
        if (status == CAIRN_OK)
            status = vol_from_hdf5(H5Ldelete(file, self.paths.at[i], H5P_DEFAULT));
        free(self.paths.at[i]);
    }
    free(self.paths.at);
    vol_close(file);
    return status;
}
