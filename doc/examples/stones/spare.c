/* A node with no stones of its own. It lasts until the reader of its contact exits. */
#include <cairn/stones.h>

#include <err.h>
#include <poll.h>
#include <stdio.h>

int main(void)
{
    cairn_node *node;
    const char *contact;

    if (cairn_node_open(NULL, &node) != CAIRN_OK || cairn_node_contact(node, &contact) != CAIRN_OK)
        errx(1, "%s", cairn_last_error());
    puts(contact);
    fflush(stdout);
    poll(&(struct pollfd){.fd = 1}, 1, -1);
    return cairn_node_close(node) != CAIRN_OK;
}
