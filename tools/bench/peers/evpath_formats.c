#include "evpath_formats.h"

#include "../harness/task.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    size_t size;
} kinds[] = {
    [CAIRN_INT32] = {"integer", sizeof(int32_t)}, [CAIRN_INT64] = {"integer", sizeof(int64_t)},
    [CAIRN_FLOAT32] = {"float", sizeof(float)},   [CAIRN_FLOAT64] = {"float", sizeof(double)},
    [CAIRN_STRING] = {"string", sizeof(char *)},
};

/* The only structure that a field can name is the last of its layout. */
static FMField translate(const cairn_field *field, const cairn_structure *last)
{
    const char *element = field->type_name ? last->name : kinds[field->kind].name;
    size_t size = field->type_name ? last->size : kinds[field->kind].size;
    const char *shape = field->shape ? field->shape : "";
    bool pointer = strcmp(shape, "*") == 0;
    char *type;

    bench_require(asprintf(&type, "%s%s", pointer ? shape : element, pointer ? element : shape) > 0,
                  "allocate memory");
    return (FMField){field->name, type, (int)size, (int)field->offset};
}

FMStructDescList bench_formats(const bench_layout layout)
{
    size_t count = bench_structure_count(layout);
    FMStructDescList formats = bench_allocate((count + 1) * sizeof *formats);

    for (size_t s = 0; s < count; s++) {
        FMFieldList fields = bench_allocate((layout[s].field_count + 1) * sizeof *fields);

        for (size_t f = 0; f < layout[s].field_count; f++)
            fields[f] = translate(&layout[s].fields[f], &layout[count - 1]);
        formats[s] = (FMStructDescRec){layout[s].name, fields, (int)layout[s].size, NULL};
    }
    return formats;
}
