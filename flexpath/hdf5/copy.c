/* H5Ocopy. HDF5 copies the tree, and then the elements that were kept apart follow. */
#include "flexpath/hdf5/connector.h"

#include <stdio.h>
#include <string.h>

typedef struct side {
    vol_object *parent;
    const char *name;
} side;

typedef struct copying {
    side from, to;
    CM_ARRAY(char *) paths; /* of what has been copied, from its top */
} copying;

static cairn_status open_member(side where, const char *path, vol_object **object)
{
    H5VL_loc_params_t place = {.obj_type = where.parent->type, .type = H5VL_OBJECT_BY_NAME};
    H5I_type_t type;
    char *whole;

    if (asprintf(&whole, "%s%s%s", where.name, *path ? "/" : "", path) < 0)
        return cm_fail_memory();
    place.loc_data.loc_by_name = (H5VL_loc_by_name_t){whole, H5P_LINK_ACCESS_DEFAULT};
    *object = vol_object_class.open(where.parent, &place, &type, VOL_DXPL, NULL);
    free(whole);
    return vol_from_hdf5(*object ? 0 : -1);
}

static cairn_status copy_elements(vol_object *from, vol_object *to)
{
    H5VL_dataset_get_args_t type = {.op_type = H5VL_DATASET_GET_TYPE};
    H5VL_dataset_get_args_t space = {.op_type = H5VL_DATASET_GET_SPACE};
    hid_t all = H5S_ALL, *stored = &type.args.get_type.type_id;
    void *source = from, *target = to, *data = NULL;
    cairn_status status = vol_from_hdf5(vol_dataset_class.get(from, &type, VOL_DXPL, NULL));

    if (status == CAIRN_OK)
        status = vol_from_hdf5(vol_dataset_class.get(from, &space, VOL_DXPL, NULL));
    if (status == CAIRN_OK) {
        size_t count = (size_t)H5Sget_simple_extent_npoints(space.args.get_space.space_id);

        data = calloc(count + 1, H5Tget_size(*stored));
        status = data ? CAIRN_OK : cm_fail_memory();
    }
    if (status == CAIRN_OK)
        status = vol_from_hdf5(
            vol_dataset_class.read(1, &source, stored, &all, &all, VOL_DXPL, &data, NULL));
    if (status == CAIRN_OK)
        status = vol_from_hdf5(vol_dataset_class.write(1, &target, stored, &all, &all, VOL_DXPL,
                                                       (const void **)&data, NULL));
    free(data);
    vol_close(*stored);
    vol_close(space.args.get_space.space_id);
    return status;
}

static cairn_status complete_dataset(vol_object *from, vol_object *to)
{
    vol_dataset *apart;
    uint64_t key;
    bool outside;

    CM_TRY(vol_dataset_resolve(from, &apart));
    if (apart && !(apart->route == VOL_TO_BOTH && from->file->real)) {
        if (to->file)
            CM_TRY(vol_dataset_enter(to, true));
        return copy_elements(from, to);
    }
    if (!to->file)
        return CAIRN_OK;
    CM_TRY(vol_object_identify(to, &key, &outside));
    if (!outside)
        vol_version_forget(to->file->version, key);
    return CAIRN_OK;
}

static herr_t note_link(hid_t top, const char *path, const H5L_info2_t *info, void *arg)
{
    copying *self = arg;

    (void)top;
    if (info->type != H5L_TYPE_HARD)
        return 0;
    if (CM_RESERVE(&self->paths, 1) != CAIRN_OK)
        return -1;
    self->paths.at[self->paths.count] = strdup(path);
    return self->paths.at[self->paths.count++] ? 0 : -1;
}

static cairn_status list_members(copying *self, const vol_object *group)
{
    H5VL_loc_params_t place = {.obj_type = H5I_GROUP, .type = H5VL_OBJECT_BY_SELF};
    H5VL_link_specific_args_t visit = {
        H5VL_LINK_ITER, .args.iterate = {true, H5_INDEX_NAME, H5_ITER_INC, NULL, note_link, self}};

    return vol_from_hdf5(
        vol_native->link_cls.specific(group->under, &place, &visit, VOL_DXPL, NULL));
}

static cairn_status complete(copying *self, const char *path)
{
    vol_object *from = NULL, *to = NULL;
    cairn_status status = open_member(self->to, path, &to);

    if (status == CAIRN_OK && to->type == H5I_GROUP && !*path)
        status = list_members(self, to);
    if (status == CAIRN_OK && to->type == H5I_DATASET &&
        (status = open_member(self->from, path, &from)) == CAIRN_OK)
        status = complete_dataset(from, to);
    if (from)
        vol_object_close(from, VOL_DXPL, NULL);
    if (to)
        vol_object_close(to, VOL_DXPL, NULL);
    return status;
}

herr_t vol_object_copy(void *from, const H5VL_loc_params_t *from_place, const char *from_name,
                       void *to, const H5VL_loc_params_t *to_place, const char *to_name,
                       hid_t ocpypl, hid_t lcpl, hid_t dxpl, void **request)
{
    copying self = {.from = {from, from_name}, .to = {to, to_name}};
    bool streamed = vol_file_of(from) || vol_file_of(to);
    unsigned flags = 0;

    if (streamed && H5Pget_copy_object(ocpypl, &flags) >= 0 &&
        flags & H5O_COPY_EXPAND_REFERENCE_FLAG)
        return vol_report(vol_refuse("H5Ocopy with H5O_COPY_EXPAND_REFERENCE_FLAG"));
    if (!vol_may_change(to) ||
        vol_native->object_cls.copy(vol_under(from), from_place, from_name, vol_under(to), to_place,
                                    to_name, ocpypl, lcpl, dxpl, request) < 0)
        return -1;

    cairn_status status = streamed ? complete(&self, "") : CAIRN_OK;

    for (size_t i = 0; i < self.paths.count; i++) {
        if (status == CAIRN_OK)
            status = complete(&self, self.paths.at[i]);
        free(self.paths.at[i]);
    }
    free(self.paths.at);
    return vol_report(status);
}
