#include "adjacency.h"

#include "../job/job.h"
#include "bond.h"

#include <cairn/arrays.h>
#include <cairn/derive.h>
#include <cairn/wants.h>

#include <stdlib.h>
#include <string.h>

/* A bond, as one of its atoms sees it. */
typedef struct arc {
    int64_t from;
    neighbour to;
} arc;

static const cairn_field adjacency_fields[] = {
    CAIRN_FIELD(adjacency, count),
    CAIRN_DYNAMIC_FIELD(adjacency, vertices, count, "vertex"),
};
static const cairn_field vertex_fields[] = {
    CAIRN_FIELD(vertex, id),
    CAIRN_FIELD(vertex, degree),
    CAIRN_DYNAMIC_FIELD(vertex, around, degree, "neighbour"),
};
static const cairn_field neighbour_fields[] = {
    CAIRN_FIELD(neighbour, id),
    CAIRN_ARRAY_FIELD(neighbour, offset),
};
static const cairn_field structure_fields[] = {
    CAIRN_FIELD(structure, timestep),
    CAIRN_FIELD(structure, dimension),
    CAIRN_FIELD(structure, cutoff),
    CAIRN_FIELD(structure, atoms),
    CAIRN_DYNAMIC_FIELD(structure, id, atoms),
};

enum {
    ADJACENCY,
    VERTEX,
    NEIGHBOUR,
    BOND,
    STRUCTURE,
    TYPES
};

static const cairn_structure structures[TYPES] = {
    CAIRN_STRUCTURE(adjacency, adjacency_fields), CAIRN_STRUCTURE(vertex, vertex_fields),
    CAIRN_STRUCTURE(neighbour, neighbour_fields), CAIRN_STRUCTURE(bond, bond_fields),
    CAIRN_STRUCTURE(structure, structure_fields),
};
static cairn_type *types[TYPES];

static int compare_ids(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare_arcs(const void *a, const void *b)
{
    const arc *x = a, *y = b;

    return x->from != y->from ? compare_ids(x->from, y->from) : compare_ids(x->to.id, y->to.id);
}

static void sort_arcs(const bond *bonds, size_t count, arc *arcs)
{
    for (size_t i = 0; i < count; i++) {
        const double *way = bonds[i].offset;

        arcs[2 * i] = (arc){bonds[i].first, {bonds[i].second, {way[0], way[1], way[2]}}};
        arcs[2 * i + 1] = (arc){bonds[i].second, {bonds[i].first, {-way[0], -way[1], -way[2]}}};
    }
    qsort(arcs, 2 * count, sizeof *arcs, compare_arcs);
}

static const char *pairs_to_adjacency(const cairn_input *input, void *output, void *arg)
{
    static const char too_many[] = "the bonds need more than the setting snippet_memory allows";
    size_t count = 2 * input->count, atoms = 0;
    arc *arcs = cairn_input_allocate(input, count, sizeof *arcs);
    neighbour *around = cairn_input_allocate(input, count, sizeof *around);
    adjacency *graph = output;

    (void)arg;
    if (count == 0)
        return NULL;
    if (!arcs || !around)
        return too_many;
    sort_arcs(input->data, input->count, arcs);
    for (size_t i = 0; i < count; i++)
        atoms += i == 0 || arcs[i].from != arcs[i - 1].from;
    if (!(graph->vertices = cairn_input_allocate(input, atoms, sizeof(vertex))))
        return too_many;

    for (size_t i = 0; i < count; i++) {
        if (i == 0 || arcs[i].from != arcs[i - 1].from)
            graph->vertices[graph->count++] = (vertex){arcs[i].from, 0, &around[i]};
        graph->vertices[graph->count - 1].degree++;
        around[i] = arcs[i].to;
    }
    return NULL;
}

cairn_subscriber *subscribe_to_bonds(const char *channel)
{
    cairn_subscriber *in;

    check(cairn_types_create(structures, TYPES, types));
    const cairn_deriver deriver = {pairs_to_adjacency, .input_type = types[BOND],
                                   .output = types[ADJACENCY]};
    /* An atom's bonds may come from several ranks of Bonds, so the function needs them all. */
    const cairn_derivation derivation = {.from = "bonds", .function = "adjacency", .whole = true};

    check(cairn_register_derivation("adjacency", &deriver));
    check(cairn_subscribe(channel, NULL, "subscription=smartpointer", &in));
    check(cairn_derive(in, "graph", &derivation));
    return in;
}

structure read_structure(cairn_subscriber *in)
{
    structure step;
    const void *graph;

    check(cairn_get_fields(in, types[STRUCTURE], &step));
    check(cairn_get_record(in, "graph", 0, types[ADJACENCY], &graph));
    step.graph = graph;
    return step;
}

static int compare_vertices(const void *a, const void *b)
{
    return compare_ids(((const vertex *)a)->id, ((const vertex *)b)->id);
}

vertex find_vertex(const adjacency *graph, int64_t id)
{
    vertex lone = {.id = id}, *found = NULL;

    if (graph->count > 0)
        found = bsearch(&lone, graph->vertices, graph->count, sizeof lone, compare_vertices);
    return found ? *found : lone;
}

adjacency copy_adjacency(const adjacency *graph)
{
    adjacency copy = {graph->count, allocate(graph->count, sizeof(vertex))};

    for (size_t i = 0; i < copy.count; i++) {
        vertex *one = &copy.vertices[i];

        *one = graph->vertices[i];
        one->around = memcpy(allocate(one->degree, sizeof(neighbour)), one->around,
                             one->degree * sizeof(neighbour));
    }
    return copy;
}

void free_adjacency(adjacency *copy)
{
    for (size_t i = 0; i < copy->count; i++)
        free(copy->vertices[i].around);
    free(copy->vertices);
}
