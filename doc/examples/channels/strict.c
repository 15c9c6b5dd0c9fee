#include <cairn/monitor.h>
#include <err.h>
#include <stdio.h>

static void on_change(cairn_subscriber_change change, const cairn_subscriber_status *who, void *out)
{
    if (change == CAIRN_JOINED)
        printf("subscriber %d has joined\n", (int)who->id);
    if (change == CAIRN_CONGESTED && cairn_evict(out, who->id, "it held up the run"))
        warnx("%s", cairn_last_error());
}

int main(void)
{
    cairn_publisher *out;
    cairn_subscriber *idle;

    if (cairn_publish("heat", NULL, "budget=0", &out) ||
        cairn_watch_subscribers(out, on_change, out) || cairn_subscribe("heat", NULL, NULL, &idle))
        errx(1, "%s", cairn_last_error());
    for (int step = 0; step < 10; step++) {
        if (cairn_begin_step(out, CAIRN_WAIT) || cairn_end_step(out))
            errx(1, "%s", cairn_last_error());
        if (step == 0 && cairn_next_step(idle, CAIRN_WAIT))
            errx(1, "%s", cairn_last_error());
    }
    while (cairn_next_step(idle, CAIRN_WAIT) == CAIRN_OK)
        ;
    puts(cairn_last_error());
    return cairn_subscriber_close(idle) || cairn_publisher_close(out);
}
