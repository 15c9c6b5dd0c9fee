#include <cairn/arrays.h>
#include <cairn/derive.h>
#include <cairn/schema.h>
#include <err.h>
#include <stdio.h>

typedef struct graph {
    int count;
    struct atom {
        int degree;
        int *neighbours;
    } * atoms;
} graph;

static const char *list_neighbours(const cairn_input *input, void *output, void *most)
{
    const int *ends = input->data;
    graph *made = output;

    for (size_t i = 0; i < input->count; i++) {
        if (ends[i] < 0 || ends[i] > 1000000)
            return "an atom's number is out of range";
        made->count = ends[i] < made->count ? made->count : ends[i] + 1;
    }
    made->atoms = cairn_input_allocate(input, made->count, sizeof *made->atoms);
    for (size_t i = 0; i < input->count; i++) {
        struct atom *atom = made->atoms ? &made->atoms[ends[i]] : NULL;

        if (atom && !atom->neighbours)
            atom->neighbours = cairn_input_allocate(input, *(int *)most, sizeof(int));
        if (!atom || !atom->neighbours || atom->degree == *(int *)most)
            return "there are too many bonds";
        atom->neighbours[atom->degree++] = ends[i ^ 1];
    }
    return NULL;
}

int main(void)
{
    static int most = 12;
    cairn_subscriber *in;
    cairn_type *type;
    const void *record;

    if (cairn_type_parse("struct atom { int degree; int neighbours[degree]; };"
                         "struct graph { int count; struct atom atoms[count]; };",
                         &type) ||
        cairn_register_derivation(
            "adjacency", &(cairn_deriver){list_neighbours, &most, CAIRN_INT32, .output = type}) ||
        cairn_subscribe("atoms", NULL, "look=on", &in) ||
        cairn_derive(in, "bonds", &(cairn_derivation){.function = "adjacency", .whole = true}) ||
        cairn_next_step(in, CAIRN_WAIT) || cairn_get_record(in, "bonds", 0, type, &record))
        errx(1, "%s", cairn_last_error());

    const graph *bonds = record;

    for (int i = 0; i < bonds->count; i++) {
        printf("%d:", i);
        for (int j = 0; j < bonds->atoms[i].degree; j++)
            printf(" %d", bonds->atoms[i].neighbours[j]);
        putchar('\n');
    }
    cairn_type_release(type);
    return cairn_subscriber_close(in) != CAIRN_OK;
}
