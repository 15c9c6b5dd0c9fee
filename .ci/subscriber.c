/* Built against an installed cairn, with no MPI. It prints the first four squares. */
#include <cairn/channel.h>

#include <stdio.h>

int main(void)
{
    cairn_subscriber *in;
    size_t start = 0, count = 4;
    int32_t squares[4];

    if (cairn_subscribe("squares", NULL, NULL, &in) || cairn_next_step(in, CAIRN_WAIT) ||
        cairn_get(in, "squares", CAIRN_INT32, 1, &start, &count, squares) ||
        cairn_subscriber_close(in)) {
        fprintf(stderr, "%s\n", cairn_last_error());
        return 1;
    }
    printf("%d %d %d %d\n", squares[0], squares[1], squares[2], squares[3]);
    return 0;
}
