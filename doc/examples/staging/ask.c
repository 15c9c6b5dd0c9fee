#include <cairn/query.h>
#include <err.h>
#include <stdio.h>

int main(void)
{
    cairn_query hot = {.compare = true, .ranged = true, .low = 95, .high = 1000};
    cairn_subscriber *in;
    cairn_answer found;

    if (cairn_subscribe("kept", NULL, "look=on", &in))
        errx(1, "%s", cairn_last_error());
    while (cairn_next_step(in, CAIRN_WAIT) == CAIRN_OK) {
        if (cairn_ask(in, "T", &hot, &found))
            errx(1, "%s", cairn_last_error());
        printf("%zu hot cells, with a mean of %g", found.count, found.mean);
        if (found.compared)
            printf("; the most that any has changed is %g", found.greatest_change);
        putchar('\n');
    }
    return cairn_subscriber_close(in) != CAIRN_OK;
}
