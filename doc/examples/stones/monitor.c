/* Prints its contact, and then reports readings until their sender hangs up. */
#include "reading.h"

#include <stdatomic.h>
#include <stdio.h>

static void report(cairn_event *event, void *arg)
{
    const reading *got = cairn_event_record(event);
    double sum = 0;

    (void)arg;
    for (int i = 0; i < got->count; i++)
        sum += got->values[i];
    fprintf(stderr, "step %d: mean %g\n", got->step, sum / got->count);
}

static void hang_up(cairn_stone *bridge, cairn_status status, const char *why, void *finished)
{
    (void)bridge;
    if (status != CAIRN_END)
        warnx("%s", why);
    *(atomic_bool *)finished = true;
}

static bool is_set(void *flag)
{
    return *(atomic_bool *)flag;
}

int main(void)
{
    cairn_type *type = describe_reading();
    atomic_bool finished = false;
    cairn_node *node;
    cairn_stone *terminal;
    const char *contact;

    check(cairn_node_open(NULL, &node));
    check(cairn_terminal_create(node, "readings", type, report, NULL, &terminal));
    cairn_stone_on_hangup(terminal, hang_up, &finished);
    check(cairn_node_contact(node, &contact));
    puts(contact);
    fflush(stdout);
    check(cairn_node_wait(node, is_set, &finished, CAIRN_WAIT));
    check(cairn_node_close(node));
    cairn_type_release(type);
    return 0;
}
