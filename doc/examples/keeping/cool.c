#include <cairn/channel.h>
#include <err.h>

/* Each run adds three steps. */
int main(void)
{
    cairn_publisher *out;

    if (cairn_publish("cooling", NULL, "append=on", &out))
        errx(1, "%s", cairn_last_error());
    for (int i = 0; i < 3; i++) {
        double kelvin = 900 - 10 * (double)cairn_publisher_step(out);

        if (cairn_begin_step(out, CAIRN_WAIT) ||
            cairn_put_value(out, "T", CAIRN_FLOAT64, &kelvin) || cairn_end_step(out))
            errx(1, "%s", cairn_last_error());
    }
    if (cairn_publisher_close(out))
        errx(1, "%s", cairn_last_error());
    return 0;
}
