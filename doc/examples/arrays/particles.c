#include <cairn/arrays.h>
#include <cairn/schema.h>
#include <err.h>
#include <stdio.h>

struct atom {
    int id;
    double position[3];
};

struct ion {
    long id;
    double charge;
};

int main(void)
{
    struct atom atoms[] = {{7, {0, 0, 0}}, {8, {2.36, 0, 0}}};
    struct ion ions[2];
    cairn_type *atom, *ion;
    cairn_publisher *out;
    cairn_subscriber *in;

    if (cairn_type_parse("struct atom { int id; double position[3]; };", &atom) ||
        cairn_type_parse("struct ion { long id; double charge = 1; };", &ion))
        errx(1, "%s", cairn_last_error());

    cairn_array mine = {.type = atom, .ndims = 1, .count = (size_t[]){2}, .joined = true};
    cairn_selection all = {.type = ion, .ndims = 1};

    if (cairn_publish("md", NULL, NULL, &out) || cairn_begin_step(out, CAIRN_WAIT) ||
        cairn_put_array(out, "atoms", &mine, atoms) || cairn_end_step(out) ||
        cairn_publisher_close(out))
        errx(1, "%s", cairn_last_error());

    if (cairn_subscribe("md", NULL, NULL, &in) || cairn_next_step(in, CAIRN_WAIT) ||
        cairn_get_selection(in, "atoms", &all, ions) || cairn_subscriber_close(in))
        errx(1, "%s", cairn_last_error());
    for (int i = 0; i < 2; i++)
        printf("ion %ld has charge %g\n", ions[i].id, ions[i].charge);
    cairn_type_release(atom);
    cairn_type_release(ion);
    return 0;
}
