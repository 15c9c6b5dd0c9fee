#include <cairn/wants.h>
#include <err.h>

int main(void)
{
    static double T[1000][1000], vorticity[1000][1000];
    const size_t shape[] = {1000, 1000};
    cairn_publisher *out;

    if (cairn_publish("flow", NULL, "unwatched=discard", &out) ||
        cairn_await_subscribers(out, 1, CAIRN_WAIT))
        errx(1, "%s", cairn_last_error());
    for (int step = 0; step < 3; step++) {
        double time = 0.5 * step;

        T[500][20] = 300 + step;
        if (cairn_begin_step(out, CAIRN_WAIT) ||
            cairn_put_value(out, "time", CAIRN_FLOAT64, &time) ||
            cairn_put(out, "T", CAIRN_FLOAT64, 2, shape, NULL, NULL, T))
            errx(1, "%s", cairn_last_error());
        if (cairn_is_wanted(out, "vorticity", 0, NULL, NULL)) {
            vorticity[500][20] = 2 + time; /* stands for work that is worth saving */
            if (cairn_put(out, "vorticity", CAIRN_FLOAT64, 2, shape, NULL, NULL, vorticity))
                errx(1, "%s", cairn_last_error());
        }
        if (cairn_end_step(out))
            errx(1, "%s", cairn_last_error());
    }
    if (cairn_publisher_close(out))
        errx(1, "%s", cairn_last_error());
}
