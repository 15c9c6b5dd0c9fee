#include <cairn/wants.h>
#include <err.h>
#include <stdio.h>

int main(void)
{
    const size_t start[] = {500, 0}, count[] = {1, 1000};
    const cairn_want wants[] = {
        {.name = "time"},
        {.name = "T", .ndims = 2, .start = start, .count = count},
    };
    cairn_subscriber *in;
    double time, row[1000];

    cairn_status status = cairn_subscribe_to("flow", NULL, wants, 2, NULL, &in);
    while (!status && !(status = cairn_next_step(in, CAIRN_WAIT)) &&
           !(status = cairn_get_value(in, "time", CAIRN_FLOAT64, &time)) &&
           !(status = cairn_get(in, "T", CAIRN_FLOAT64, 2, start, count, row)))
        printf("at %g, T is %g\n", time, row[20]);
    if (status != CAIRN_END || cairn_subscriber_close(in))
        errx(1, "%s", cairn_last_error());
}
