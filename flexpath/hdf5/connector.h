/* The connector's callbacks, by the file that has them. Each does its work at once, and so none
 * makes a request. */
#ifndef FLEXPATH_HDF5_CONNECTOR_H
#define FLEXPATH_HDF5_CONNECTOR_H

#include "flexpath/hdf5/object.h"

#define VOL_DXPL H5P_DATASET_XFER_DEFAULT

/* connector.c. Whatever has no object yet starts with this. */
bool vol_start(void);

/* object.c */
extern const H5VL_wrap_class_t vol_wrap_class;

/* open.c */
void *vol_file_create(const char *path, unsigned flags, hid_t fcpl, hid_t fapl, hid_t dxpl,
                      void **request);
void *vol_file_open(const char *path, unsigned flags, hid_t fapl, hid_t dxpl, void **request);
/* For H5VL_FILE_IS_ACCESSIBLE and H5VL_FILE_DELETE. */
herr_t vol_file_by_name(H5VL_file_specific_args_t *args, hid_t dxpl);

/* file.c */
extern const H5VL_file_class_t vol_file_class;

/* dataset.c */
extern const H5VL_dataset_class_t vol_dataset_class;
/* Gives what is kept apart of a dataset, ready for use, or NULL. */
cairn_status vol_dataset_resolve(vol_object *object, vol_dataset **dataset);
/* Takes note of a dataset that is new, and so far empty. */
cairn_status vol_dataset_enter(vol_object *object, bool named);
/* After an object has been given a link. */
cairn_status vol_dataset_named(vol_object *object);

/* tree.c */
extern const H5VL_attr_class_t vol_attribute_class;
extern const H5VL_group_class_t vol_group_class;
extern const H5VL_link_class_t vol_link_class;
extern const H5VL_object_class_t vol_object_class;
extern const H5VL_datatype_class_t vol_datatype_class;
extern const H5VL_blob_class_t vol_blob_class;
extern const H5VL_token_class_t vol_token_class;

/* external.c. These refuse what leads into a streamed file. `under` is NULL if opening failed. */
cairn_status vol_check_link(const vol_object *parent, void *under, H5I_type_t type);
cairn_status vol_check_sources(vol_object *dataset);

/* copy.c */
herr_t vol_object_copy(void *from, const H5VL_loc_params_t *from_place, const char *from_name,
                       void *to, const H5VL_loc_params_t *to_place, const char *to_name,
                       hid_t ocpypl, hid_t lcpl, hid_t dxpl, void **request);

#endif
