/* Shows what only the image holds to subscribers that cannot read an image. HDF5 programs do not
 * depend on this, so what has no form in a channel, or a name that is taken, is left out. */
#include "flexpath/hdf5/step.h"

#include <stdio.h>
#include <string.h>

/* An attribute, or a dataset. */
typedef struct item {
    cairn_publisher *out;
    const char *name;
    hid_t id, type, space;
    size_t elements;
} item;

/* Gives the elements, to be freed; or NULL. Each has a byte to spare. */
static void *read_item(const item *self, hid_t type)
{
    void *data = calloc(self->elements + 1, H5Tget_size(type) + 1);
    herr_t read = !data ? -1
                  : H5Iget_type(self->id) == H5I_ATTR
                      ? H5Aread(self->id, type, data)
                      : H5Dread(self->id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data);

    if (read >= 0)
        return data;
    free(data);
    return NULL;
}

typedef struct texts {
    uint64_t count;
    char **texts;
} texts;

static void show_texts(const item *self)
{
    static const cairn_field fields[] = {
        {.name = "count", .kind = CAIRN_UINT64, .offset = offsetof(texts, count)},
        {.name = "texts",
         .kind = CAIRN_STRING,
         .offset = offsetof(texts, texts),
         .length = "count"},
    };
    texts all = {self->elements, read_item(self, self->type)};
    cairn_type *type = NULL;

    if (!all.texts)
        return;
    if (H5Sget_simple_extent_type(self->space) == H5S_SCALAR)
        (void)cairn_put_string(self->out, self->name, all.texts[0] ? all.texts[0] : "");
    else if (cairn_type_create("texts", sizeof all, fields, CM_COUNT(fields), &type) == CAIRN_OK)
        (void)cairn_put_record(self->out, self->name, type, &all);
    cairn_type_release(type);
    H5Treclaim(self->type, self->space, H5P_DEFAULT, all.texts);
    free(all.texts);
}

static void show_flat(const item *self)
{
    vol_element element;
    vol_bounds bounds = {0};
    size_t ndims;
    char *data = NULL;

    if (vol_element_describe(self->type, &element) == CAIRN_OK &&
        vol_space_shape(self->space, &ndims, bounds.shape) == CAIRN_OK &&
        (data = read_item(self, element.stored))) {
        memcpy(bounds.count, bounds.shape, sizeof bounds.count);

        cairn_array array = vol_element_array(&element, ndims, &bounds);

        if (ndims == 0 && H5Tget_class(self->type) == H5T_STRING)
            (void)cairn_put_string(self->out, self->name, data);
        else if (array.ndims == 0 && !array.type)
            (void)cairn_put_value(self->out, self->name, array.kind, data);
        else
            (void)cairn_put_array(self->out, self->name, &array, data);
    }
    free(data);
    vol_element_free(&element);
}

/* Closes the type and the space. */
static void show_item(cairn_publisher *out, const char *name, hid_t id, hid_t type, hid_t space)
{
    hssize_t elements = H5Sget_simple_extent_npoints(space);
    item self = {out, name, id, type, space, (size_t)elements};

    if (elements > 0 && H5Tis_variable_str(type) > 0)
        show_texts(&self);
    else if (elements > 0 && vol_type_is_flat(type))
        show_flat(&self);
    vol_close(type);
    vol_close(space);
}

typedef struct owner {
    cairn_publisher *out;
    const char *path;
} owner;

static herr_t show_attribute(hid_t object, const char *name, const H5A_info_t *info, void *arg)
{
    const owner *self = arg;
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    char *whole;

    (void)info;
    if (attribute > 0 && asprintf(&whole, "%s@%s", self->path, name) >= 0) {
        show_item(self->out, whole, attribute, H5Aget_type(attribute), H5Aget_space(attribute));
        free(whole);
    }
    vol_close(attribute);
    return 0;
}

void vol_step_show(cairn_publisher *out, const vol_survey *survey)
{
    for (size_t i = 0; i < survey->sights.count; i++) {
        const vol_sight *sight = &survey->sights.at[i];
        owner self = {out, strcmp(sight->path, ".") == 0 ? "" : sight->path};
        hid_t object = H5Oopen(survey->file, sight->path, H5P_DEFAULT);

        if (object < 0 || strncmp(sight->path, STEP_OWN, strlen(STEP_OWN)) == 0) {
            vol_close(object);
            continue;
        }
        if (sight->whole)
            show_item(out, sight->path, object, H5Dget_type(object), H5Dget_space(object));
        H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, show_attribute, &self);
        vol_close(object);
    }
}
