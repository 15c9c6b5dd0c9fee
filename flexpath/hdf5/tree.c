/* Calls on groups, links, attributes and named types, which HDF5's native connector carries out in
 * every file. They only take note of changes, and wrap what is opened. */
#include "flexpath/hdf5/connector.h"

static void *attribute_create(void *object, const H5VL_loc_params_t *place, const char *name,
                              hid_t type, hid_t space, hid_t acpl, hid_t aapl, hid_t dxpl,
                              void **request)
{
    if (!vol_may_change(object))
        return NULL;

    void *under = vol_native->attr_cls.create(vol_under(object), place, name, type, space, acpl,
                                              aapl, dxpl, request);

    return vol_adopt_member(object, under, H5I_ATTR);
}

static void *attribute_open(void *object, const H5VL_loc_params_t *place, const char *name,
                            hid_t aapl, hid_t dxpl, void **request)
{
    void *under = vol_native->attr_cls.open(vol_under(object), place, name, aapl, dxpl, request);

    return vol_adopt_member(object, under, H5I_ATTR);
}

static herr_t attribute_read(void *object, hid_t type, void *data, hid_t dxpl, void **request)
{
    return vol_native->attr_cls.read(vol_under(object), type, data, dxpl, request);
}

static herr_t attribute_write(void *object, hid_t type, const void *data, hid_t dxpl,
                              void **request)
{
    if (!vol_may_change(object))
        return -1;
    return vol_native->attr_cls.write(vol_under(object), type, data, dxpl, request);
}

static herr_t attribute_get(void *object, H5VL_attr_get_args_t *args, hid_t dxpl, void **request)
{
    return vol_native->attr_cls.get(vol_under(object), args, dxpl, request);
}

static herr_t attribute_specific(void *object, const H5VL_loc_params_t *place,
                                 H5VL_attr_specific_args_t *args, hid_t dxpl, void **request)
{
    if (args->op_type != H5VL_ATTR_EXISTS && args->op_type != H5VL_ATTR_ITER &&
        !vol_may_change(object))
        return -1;
    return vol_native->attr_cls.specific(vol_under(object), place, args, dxpl, request);
}

static herr_t attribute_optional(void *object, H5VL_optional_args_t *args, hid_t dxpl,
                                 void **request)
{
    return vol_native->attr_cls.optional(vol_under(object), args, dxpl, request);
}

const H5VL_attr_class_t vol_attribute_class = {
    attribute_create, attribute_open,     attribute_read,     attribute_write,
    attribute_get,    attribute_specific, attribute_optional, vol_object_close};

static void *group_create(void *object, const H5VL_loc_params_t *place, const char *name,
                          hid_t lcpl, hid_t gcpl, hid_t gapl, hid_t dxpl, void **request)
{
    if (!vol_may_change(object))
        return NULL;

    void *under = vol_native->group_cls.create(vol_under(object), place, name, lcpl, gcpl, gapl,
                                               dxpl, request);

    return vol_adopt_member(object, under, H5I_GROUP);
}

static void *group_open(void *object, const H5VL_loc_params_t *place, const char *name, hid_t gapl,
                        hid_t dxpl, void **request)
{
    void *under = vol_native->group_cls.open(vol_under(object), place, name, gapl, dxpl, request);

    return vol_adopt_member(object, under, H5I_GROUP);
}

static herr_t group_get(void *object, H5VL_group_get_args_t *args, hid_t dxpl, void **request)
{
    return vol_native->group_cls.get(vol_under(object), args, dxpl, request);
}

static herr_t group_specific(void *object, H5VL_group_specific_args_t *args, hid_t dxpl,
                             void **request)
{
    H5VL_group_specific_args_t own = *args;

    if (args->op_type == H5VL_GROUP_MOUNT) {
        if (vol_file_of(object) || vol_file_of(args->args.mount.child_file))
            return vol_report(vol_refuse("H5Fmount"));
        own.args.mount.child_file = vol_under(args->args.mount.child_file);
    }
    return vol_native->group_cls.specific(vol_under(object), &own, dxpl, request);
}

static herr_t group_optional(void *object, H5VL_optional_args_t *args, hid_t dxpl, void **request)
{
    return vol_native->group_cls.optional(vol_under(object), args, dxpl, request);
}

const H5VL_group_class_t vol_group_class = {group_create,   group_open,     group_get,
                                            group_specific, group_optional, vol_object_close};

static herr_t link_create(H5VL_link_create_args_t *args, void *object,
                          const H5VL_loc_params_t *place, hid_t lcpl, hid_t lapl, hid_t dxpl,
                          void **request)
{
    H5VL_link_create_args_t own = *args;
    void *target = args->op_type == H5VL_LINK_CREATE_HARD ? args->args.hard.curr_obj : NULL;

    if (target)
        own.args.hard.curr_obj = vol_under(target);
    if (!vol_may_change(object ? object : target) ||
        vol_native->link_cls.create(&own, vol_under(object), place, lcpl, lapl, dxpl, request) < 0)
        return -1;
    return vol_file_of(target) ? vol_report(vol_dataset_named(target)) : 0;
}

static herr_t link_copy(void *from, const H5VL_loc_params_t *from_place, void *to,
                        const H5VL_loc_params_t *to_place, hid_t lcpl, hid_t lapl, hid_t dxpl,
                        void **request)
{
    if (!vol_may_change(to ? to : from))
        return -1;
    return vol_native->link_cls.copy(vol_under(from), from_place, vol_under(to), to_place, lcpl,
                                     lapl, dxpl, request);
}

static herr_t link_move(void *from, const H5VL_loc_params_t *from_place, void *to,
                        const H5VL_loc_params_t *to_place, hid_t lcpl, hid_t lapl, hid_t dxpl,
                        void **request)
{
    if (!vol_may_change(to ? to : from))
        return -1;
    return vol_native->link_cls.move(vol_under(from), from_place, vol_under(to), to_place, lcpl,
                                     lapl, dxpl, request);
}

static herr_t link_get(void *object, const H5VL_loc_params_t *place, H5VL_link_get_args_t *args,
                       hid_t dxpl, void **request)
{
    return vol_native->link_cls.get(vol_under(object), place, args, dxpl, request);
}

static herr_t link_specific(void *object, const H5VL_loc_params_t *place,
                            H5VL_link_specific_args_t *args, hid_t dxpl, void **request)
{
    if (args->op_type == H5VL_LINK_DELETE && !vol_may_change(object))
        return -1;
    return vol_native->link_cls.specific(vol_under(object), place, args, dxpl, request);
}

const H5VL_link_class_t vol_link_class = {link_create, link_copy,     link_move,
                                          link_get,    link_specific, NULL};

static void *object_open(void *object, const H5VL_loc_params_t *place, H5I_type_t *type, hid_t dxpl,
                         void **request)
{
    void *under = vol_native->object_cls.open(vol_under(object), place, type, dxpl, request);

    return vol_adopt_member(object, under, under ? *type : H5I_BADID);
}

static herr_t object_get(void *object, const H5VL_loc_params_t *place, H5VL_object_get_args_t *args,
                         hid_t dxpl, void **request)
{
    return vol_native->object_cls.get(vol_under(object), place, args, dxpl, request);
}

static herr_t object_specific(void *object, const H5VL_loc_params_t *place,
                              H5VL_object_specific_args_t *args, hid_t dxpl, void **request)
{
    return vol_native->object_cls.specific(vol_under(object), place, args, dxpl, request);
}

static herr_t object_optional(void *object, const H5VL_loc_params_t *place,
                              H5VL_optional_args_t *args, hid_t dxpl, void **request)
{
    if (args->op_type == H5VL_NATIVE_OBJECT_SET_COMMENT && !vol_may_change(object))
        return -1;
    return vol_native->object_cls.optional(vol_under(object), place, args, dxpl, request);
}

const H5VL_object_class_t vol_object_class = {object_open, vol_object_copy, object_get,
                                              object_specific, object_optional};

static void *datatype_commit(void *object, const H5VL_loc_params_t *place, const char *name,
                             hid_t type, hid_t lcpl, hid_t tcpl, hid_t tapl, hid_t dxpl,
                             void **request)
{
    if (!vol_may_change(object))
        return NULL;

    void *under = vol_native->datatype_cls.commit(vol_under(object), place, name, type, lcpl, tcpl,
                                                  tapl, dxpl, request);

    return vol_adopt_member(object, under, H5I_DATATYPE);
}

static void *datatype_open(void *object, const H5VL_loc_params_t *place, const char *name,
                           hid_t tapl, hid_t dxpl, void **request)
{
    void *under =
        vol_native->datatype_cls.open(vol_under(object), place, name, tapl, dxpl, request);

    return vol_adopt_member(object, under, H5I_DATATYPE);
}

static herr_t datatype_get(void *object, H5VL_datatype_get_args_t *args, hid_t dxpl, void **request)
{
    return vol_native->datatype_cls.get(vol_under(object), args, dxpl, request);
}

static herr_t datatype_specific(void *object, H5VL_datatype_specific_args_t *args, hid_t dxpl,
                                void **request)
{
    return vol_native->datatype_cls.specific(vol_under(object), args, dxpl, request);
}

const H5VL_datatype_class_t vol_datatype_class = {
    datatype_commit, datatype_open, datatype_get, datatype_specific, NULL, vol_object_close};

static herr_t blob_put(void *object, const void *data, size_t size, void *blob, void *context)
{
    return vol_native->blob_cls.put(vol_under(object), data, size, blob, context);
}

static herr_t blob_get(void *object, const void *blob, void *data, size_t size, void *context)
{
    return vol_native->blob_cls.get(vol_under(object), blob, data, size, context);
}

static herr_t blob_specific(void *object, void *blob, H5VL_blob_specific_args_t *args)
{
    return vol_native->blob_cls.specific(vol_under(object), blob, args);
}

const H5VL_blob_class_t vol_blob_class = {blob_put, blob_get, blob_specific, NULL};

static herr_t token_cmp(void *object, const H5O_token_t *left, const H5O_token_t *right, int *order)
{
    return vol_native->token_cls.cmp(vol_under(object), left, right, order);
}

static herr_t token_to_str(void *object, H5I_type_t type, const H5O_token_t *token, char **text)
{
    return vol_native->token_cls.to_str(vol_under(object), type, token, text);
}

static herr_t token_from_str(void *object, H5I_type_t type, const char *text, H5O_token_t *token)
{
    return vol_native->token_cls.from_str(vol_under(object), type, text, token);
}

const H5VL_token_class_t vol_token_class = {token_cmp, token_to_str, token_from_str};
