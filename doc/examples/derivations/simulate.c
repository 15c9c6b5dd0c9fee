/* Publishes a step for each line of standard input, and says when it has. */
#include <cairn/channel.h>
#include <err.h>
#include <stdio.h>

int main(void)
{
    double x[4][3] = {{0, 0, 0}, {1, 0, 0.5}, {0, 1, 2}, {1, 1, 3}}, energy[4] = {5, 1, 7, 2};
    int bonds[3][2] = {{0, 1}, {0, 2}, {2, 3}};
    cairn_publisher *out;
    char line[80];

    if (cairn_publish("atoms", NULL, NULL, &out))
        errx(1, "%s", cairn_last_error());
    while (fgets(line, sizeof line, stdin)) {
        if (cairn_begin_step(out, CAIRN_WAIT) ||
            cairn_put(out, "x", CAIRN_FLOAT64, 2, (size_t[]){4, 3}, NULL, NULL, x) ||
            cairn_put(out, "energy", CAIRN_FLOAT64, 1, (size_t[]){4}, NULL, NULL, energy) ||
            cairn_put(out, "bonds", CAIRN_INT32, 2, (size_t[]){3, 2}, NULL, NULL, bonds) ||
            cairn_end_step(out))
            errx(1, "%s", cairn_last_error());
        puts("published");
        fflush(stdout);
    }
    if (cairn_publisher_close(out))
        errx(1, "%s", cairn_last_error());
}
