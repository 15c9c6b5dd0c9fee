#include <cairn/arrays.h>
#include <err.h>
#include <stdio.h>

int main(void)
{
    double cells[4 + 2][6 + 2] = {{0}}, thinned[3][2], probes[2];
    cairn_array field = {.kind = CAIRN_FLOAT64,
                         .ndims = 2,
                         .shape = (size_t[]){4, 6},
                         .memory = {.shape = (size_t[]){6, 8}, .start = (size_t[]){1, 1}}};
    cairn_selection every_other = {
        .kind = CAIRN_FLOAT64, .ndims = 2, .stride = (size_t[]){2, 2}, .memory.column_major = true};
    cairn_selection points = {
        .kind = CAIRN_FLOAT64, .ndims = 2, .points = (size_t[]){3, 5, 0, 1}, .point_count = 2};
    cairn_publisher *out;
    cairn_subscriber *in;

    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < 6; j++)
            cells[i + 1][j + 1] = 10 * i + j;
    }
    if (cairn_publish("grid", NULL, NULL, &out) || cairn_begin_step(out, CAIRN_WAIT) ||
        cairn_put_array(out, "T", &field, cells) || cairn_end_step(out) ||
        cairn_publisher_close(out))
        errx(1, "%s", cairn_last_error());

    if (cairn_subscribe("grid", NULL, NULL, &in) || cairn_next_step(in, CAIRN_WAIT) ||
        cairn_get_selection(in, "T", &every_other, thinned) ||
        cairn_get_selection(in, "T", &points, probes) || cairn_subscriber_close(in))
        errx(1, "%s", cairn_last_error());
    for (int j = 0; j < 3; j++)
        printf("column %d: %g %g\n", 2 * j, thinned[j][0], thinned[j][1]);
    printf("points: %g %g\n", probes[0], probes[1]);
    return 0;
}
