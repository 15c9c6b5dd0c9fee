/* A filter feeds a transform, and is changed while the graph runs. */
#include "reading.h"

#include <cairn/actions.h>
#include <cairn/schema.h>

#include <stdio.h>

static void print_mean(cairn_event *event, void *out)
{
    fprintf(out, "mean %g\n", *(const double *)cairn_event_record(event));
}

static void print_error(cairn_event *event, void *out)
{
    cairn_attribute why;

    if (cairn_attributes_find(cairn_event_attributes(event), "cairn.error", &why))
        fprintf(out, "%s\n", why.text);
}

int main(void)
{
    cairn_type *input = describe_reading(), *output;
    cairn_stone *filter, *average, *end, *errors;
    cairn_node *node;

    check(cairn_type_parse("struct average { double mean; };", &output));

    cairn_action_spec even = {CAIRN_FILTER, input, .source = "return input.step % 2 == 0;"};
    cairn_action_spec all = {CAIRN_FILTER, input, .source = "return 1;"};
    cairn_action_spec mean = {CAIRN_TRANSFORM, input, output,
                              .source = "output.mean = mean(input.values);"};

    check(cairn_node_open(NULL, &node));
    check(cairn_stone_create(node, "filter", &even, 1, &filter));
    check(cairn_stone_create(node, "average", &mean, 1, &average));
    check(cairn_terminal_create(node, NULL, output, print_mean, stdout, &end));
    check(cairn_terminal_create(node, NULL, NULL, print_error, stdout, &errors));
    check(cairn_link(filter, average));
    check(cairn_link(average, end));
    check(cairn_link_errors(average, errors));

    for (int step = 0; step < 3; step++)
        check(cairn_submit(filter, input, &(reading){step, 2, (double[]){step, 1}}, CAIRN_WAIT));
    check(cairn_stone_replace(filter, &all, 1));
    check(cairn_submit(filter, input, &(reading){3, 0, NULL}, CAIRN_WAIT));

    check(cairn_node_close(node));
    cairn_type_release(input);
    cairn_type_release(output);
    return 0;
}
