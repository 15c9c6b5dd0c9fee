#include <cairn/stage.h>
#include <err.h>
#include <time.h>

int main(void)
{
    double cells[100] = {0};
    cairn_publisher *out;

    if (cairn_publish("heat", NULL, NULL, &out))
        errx(1, "%s", cairn_last_error());
    for (int step = 0; step < 3; step++) {
        cairn_hint(CAIRN_COMPUTING, NULL);
        for (int i = 0; i < 100; i++)
            cells[i] += i;
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
        cairn_hint(CAIRN_COMMUNICATING, NULL);
        /* The ranks would exchange their edges here. */
        cairn_hint(CAIRN_ITERATED, NULL);
        if (cairn_begin_step(out, CAIRN_WAIT) ||
            cairn_put(out, "T", CAIRN_FLOAT64, 2, (size_t[]){10, 10}, NULL, NULL, cells) ||
            cairn_end_step(out))
            errx(1, "%s", cairn_last_error());
    }
    return cairn_publisher_close(out) != CAIRN_OK;
}
