#include <cairn/codec.h>

#include <err.h>
#include <stdio.h>

typedef struct vertex {
    int32_t degree;
    struct vertex **neighbours;
} vertex;

typedef struct mesh {
    int32_t count;
    vertex *vertices;
} mesh;

static const cairn_field vertex_fields[] = {
    {"degree", CAIRN_INT32, .offset = offsetof(vertex, degree)},
    {"neighbours", CAIRN_RECORD, offsetof(vertex, neighbours), .shape = "[degree]*",
     .type_name = "vertex"},
};
static const cairn_field mesh_fields[] = {
    {"count", CAIRN_INT32, .offset = offsetof(mesh, count)},
    {"vertices", CAIRN_RECORD, offsetof(mesh, vertices), .shape = "[count]", .type_name = "vertex"},
};
static const cairn_structure structures[] = {
    {"mesh", sizeof(mesh), mesh_fields, 2},
    {"vertex", sizeof(vertex), vertex_fields, 2},
};

int main(void)
{
    vertex v[3] = {
        {2, (vertex *[]){&v[1], &v[2]}},
        {1, (vertex *[]){&v[2]}},
        {1, (vertex *[]){&v[0]}},
    };
    _Alignas(16) char buffer[256];
    cairn_type *types[2];
    size_t size;

    if (cairn_types_create(structures, 2, types) != CAIRN_OK ||
        cairn_encode(types[0], &(mesh){3, v}, buffer, sizeof buffer, &size) != CAIRN_OK ||
        cairn_decode(types[0], buffer, size) != CAIRN_OK)
        errx(1, "%s", cairn_last_error());

    const mesh *got = (const mesh *)buffer;

    for (int32_t i = 0; i < got->count; i++)
        printf("%d -> %td\n", i, got->vertices[i].neighbours[0] - got->vertices);
    cairn_type_release(types[0]);
    cairn_type_release(types[1]);
    return 0;
}
