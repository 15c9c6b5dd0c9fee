#include <cairn/topics.h>
#include <err.h>

int main(void)
{
    cairn_topics *run;
    cairn_topic *topic;

    if (cairn_topics_open("run", NULL, &run) ||
        cairn_topic_add(run, "solver.residual", 0, CAIRN_WAIT, &topic) ||
        cairn_topic_await(topic, 1, CAIRN_WAIT))
        errx(1, "%s", cairn_last_error());
    for (int step = 0; step < 5; step++) {
        double norms[] = {8.0 / (1 << step), 4.0 / (1 << step)};
        cairn_entry header[] = {{"step", CAIRN_INT32, .data = &step}};
        cairn_entry body[] = {{"norms", CAIRN_FLOAT64, norms, 1, .shape = (size_t[]){2}}};

        if (cairn_topic_publish(topic, (cairn_map){header, 1}, (cairn_map){body, 1}, CAIRN_WAIT))
            errx(1, "%s", cairn_last_error());
    }
    if (cairn_topics_close(run))
        errx(1, "%s", cairn_last_error());
}
