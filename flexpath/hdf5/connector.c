/* The plugin that HDF5 loads for HDF5_VOL_CONNECTOR=cairn. */
#include "flexpath/hdf5/connector.h"

#include <H5PLextern.h>
#include <dlfcn.h>

enum {
    CONNECTOR_VALUE = 397 /* from the range that needs no registration */
};

const H5VL_class_t *vol_native;
static H5VL_class_t connector;

/* The native callbacks are called directly. Through the H5VL calls, HDF5 would print each error
 * twice. */
bool vol_start(void)
{
    return vol_native || H5VLintrospect_get_conn_cls(&connector, H5VL_NATIVE,
                                                     H5VL_GET_CONN_LVL_CURR, &vol_native) >= 0;
}

static herr_t get_class(void *object, H5VL_get_conn_lvl_t level, const H5VL_class_t **class)
{
    (void)object;
    *class = level == H5VL_GET_CONN_LVL_CURR ? &connector : vol_native;
    return 0;
}

static herr_t get_capabilities(const void *info, uint64_t *flags)
{
    (void)info;
    return vol_start() ? vol_native->introspect_cls.get_cap_flags(NULL, flags) : -1;
}

static herr_t query_option(void *object, H5VL_subclass_t class, int option, uint64_t *flags)
{
    return vol_native->introspect_cls.opt_query(vol_under(object), class, option, flags);
}

H5PL_type_t H5PLget_plugin_type(void)
{
    return H5PL_TYPE_VOL;
}

const void *H5PLget_plugin_info(void)
{
    Dl_info caller, linked;

    /* Two copies of HDF5 in one process would each take the other's ids for their own. */
    if (dladdr(__builtin_return_address(0), &caller) && dladdr((void *)H5PLsize, &linked) &&
        caller.dli_fbase != linked.dli_fbase) {
        vol_say("the HDF5 connector is built for %s, but this program has the HDF5 in %s",
                linked.dli_fname, caller.dli_fname);
        return NULL;
    }
    connector = (H5VL_class_t){.version = H5VL_VERSION,
                               .value = (H5VL_class_value_t)CONNECTOR_VALUE,
                               .name = "cairn",
                               .wrap_cls = vol_wrap_class,
                               .attr_cls = vol_attribute_class,
                               .dataset_cls = vol_dataset_class,
                               .datatype_cls = vol_datatype_class,
                               .file_cls = vol_file_class,
                               .group_cls = vol_group_class,
                               .link_cls = vol_link_class,
                               .object_cls = vol_object_class,
                               .introspect_cls = {get_class, get_capabilities, query_option},
                               .blob_cls = vol_blob_class,
                               .token_cls = vol_token_class};
    return &connector;
}
