#include <cairn/topics.h>
#include <err.h>
#include <stdio.h>

static void show(const cairn_message *message, void *norm)
{
    *(double *)norm = cairn_map_number(message->body, "norms", 0);
    printf("%s, step %g: %g\n", message->topic, cairn_map_number(message->header, "step", 0),
           *(double *)norm);
}

int main(void)
{
    double norm = 1;
    cairn_subscription_spec spec = {"solver.*", show, &norm,
                                    .filter = "return header(\"step\") > 2;"};
    cairn_subscription *subscription;
    cairn_topics *run;

    if (cairn_topics_open("run", NULL, &run) ||
        cairn_topics_subscribe(run, &spec, CAIRN_WAIT, &subscription))
        errx(1, "%s", cairn_last_error());
    while (norm >= 1) {
        if (cairn_topics_process(run, CAIRN_WAIT))
            errx(1, "%s", cairn_last_error());
    }
    return cairn_topics_close(run) != CAIRN_OK;
}
