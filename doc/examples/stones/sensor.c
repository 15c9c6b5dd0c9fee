/* Sends three readings to the monitor whose contact is on standard input. */
#include "reading.h"

#include <stdio.h>

int main(void)
{
    cairn_type *type = describe_reading();
    cairn_node *node;
    cairn_stone *bridge;
    char contact[1024];

    if (!fgets(contact, sizeof contact, stdin))
        errx(2, "usage: monitor | sensor");
    check(cairn_node_open(NULL, &node));
    check(cairn_bridge_create(node, contact, "readings", &bridge));
    for (int step = 0; step < 3; step++) {
        double values[] = {step, step + 1, step + 5};

        check(cairn_submit(bridge, type, &(reading){step, 3, values}, CAIRN_WAIT));
    }
    check(cairn_node_close(node));
    cairn_type_release(type);
    return 0;
}
