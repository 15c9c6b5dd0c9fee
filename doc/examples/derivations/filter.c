#include <cairn/derive.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    cairn_derivation hot = {.from = "x",
                            .with = "energy",
                            .where = "energy > 4 || row[2] > 2.5",
                            .kind = CAIRN_FLOAT32};
    cairn_subscriber *in;
    cairn_variable kept;

    if (cairn_subscribe("atoms", NULL, "look=on", &in) || cairn_derive(in, "hot", &hot) ||
        cairn_next_step(in, CAIRN_WAIT) || cairn_inquire(in, "hot", &kept))
        errx(1, "%s", cairn_last_error());

    float(*x)[3] = calloc(kept.shape[0], sizeof *x);

    if (cairn_get(in, "hot", CAIRN_FLOAT32, 2, NULL, NULL, x))
        errx(1, "%s", cairn_last_error());
    for (size_t i = 0; i < kept.shape[0]; i++)
        printf("%g %g %g\n", x[i][0], x[i][1], x[i][2]);
    free(x);
    return cairn_subscriber_close(in) != CAIRN_OK;
}
