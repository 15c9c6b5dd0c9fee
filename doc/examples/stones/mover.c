/* Moves a running total to the node whose contact it reads, changes it there, and fetches it. */
#include "reading.h"

#include <cairn/remote.h>
#include <cairn/schema.h>

#include <stdio.h>

static const char definition[] = "input: reading\n"
                                 "output: total\n"
                                 "transform: |\n"
                                 "  param double scale = 1;\n"
                                 "  static double so_far;\n"
                                 "  so_far += scale * input.values[0];\n"
                                 "  output.value = so_far;\n";

static void print(cairn_event *event, void *out)
{
    fprintf(out, "total %g\n", *(const double *)cairn_event_record(event));
}

int main(void)
{
    cairn_type *input = describe_reading(), *output;
    reading one = {0, 1, &(double){1}};
    cairn_stone *adder, *end;
    cairn_remote *remote;
    cairn_host *host;
    cairn_node *node;
    char contact[1024];

    if (scanf("%1023s", contact) != 1)
        errx(2, "give it a contact on standard input");
    check(cairn_type_parse("struct total { double value; };", &output));
    check(cairn_host_create(&host));
    check(cairn_host_add_type(host, input));
    check(cairn_host_add_type(host, output));
    check(cairn_node_open(NULL, &node));
    check(cairn_stone_define(node, "adder", definition, host, &adder));
    check(cairn_terminal_create(node, NULL, output, print, stdout, &end));
    check(cairn_link(adder, end));
    check(cairn_submit(adder, input, &one, CAIRN_WAIT));

    check(cairn_stone_move(adder, contact, CAIRN_WAIT));
    check(cairn_remote_open(contact, NULL, &remote));
    check(cairn_remote_set(remote, "adder", "scale", "10"));
    cairn_remote_close(remote);
    check(cairn_submit(adder, input, &one, CAIRN_WAIT));

    check(cairn_stone_move(adder, NULL, CAIRN_WAIT));
    check(cairn_submit(adder, input, &one, CAIRN_WAIT));

    check(cairn_node_close(node));
    cairn_host_free(host);
    cairn_type_release(input);
    cairn_type_release(output);
    return 0;
}
