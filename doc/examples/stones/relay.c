/* A stone that knows one field of a reading labels the event, and passes on all of it. */
#include "reading.h"

#include <stdio.h>

static void label(cairn_event *event, void *next)
{
    const int64_t *step = cairn_event_record(event);
    cairn_attributes *attributes;

    check(cairn_attributes_create(cairn_event_attributes(event), &attributes));
    check(cairn_attributes_set_text(attributes, "phase", *step < 1 ? "warm-up" : "run"));
    check(cairn_forward_with(next, event, attributes, CAIRN_WAIT));
    cairn_attributes_free(attributes);
}

static void print(cairn_event *event, void *out)
{
    const reading *got = cairn_event_record(event);
    cairn_attribute phase;

    if (cairn_attributes_find(cairn_event_attributes(event), "phase", &phase))
        fprintf(out, "%s: %g\n", phase.text, got->values[0]);
}

int main(void)
{
    const cairn_field step = {.name = "step", .kind = CAIRN_INT64};
    cairn_type *whole = describe_reading(), *part;
    cairn_stone *first, *last;
    cairn_node *node;

    check(cairn_type_create("reading", sizeof(int64_t), &step, 1, &part));
    check(cairn_node_open(NULL, &node));
    check(cairn_terminal_create(node, NULL, whole, print, stdout, &last));
    check(cairn_terminal_create(node, NULL, part, label, last, &first));
    for (int i = 0; i < 2; i++)
        check(cairn_submit(first, whole, &(reading){i, 1, &(double){i + 0.5}}, CAIRN_WAIT));
    check(cairn_node_close(node));
    cairn_type_release(whole);
    cairn_type_release(part);
    return 0;
}
