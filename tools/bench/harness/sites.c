#include "sites.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Several times what any of the links holds, and less than the default budget. */
#define MOST_AHEAD ((size_t)192 << 20)

enum {
    NAP = 500 /* microseconds */
};

void bench_enter_site(const bench_rank *rank)
{
    const char *far = getenv("BENCH_FAR_SITE");

    if (!far)
        bench_fail("%s is run by 'tools/quickstart bench wan', which makes its network",
                   rank->test->name);
    if (rank->publishes)
        return;

    int fd = open(far, O_RDONLY | O_CLOEXEC);

    bench_require(fd >= 0 && setns(fd, CLONE_NEWNET) == 0, "enter the far site");
    close(fd);
}

const char *bench_address(const bench_case *test, bool far)
{
    static char text[32];

    snprintf(text, sizeof text, "198.18.%d.%d", (int)test->link, far ? 2 : 1);
    return test->link ? text : "127.0.0.1";
}

void bench_hold_back(const bench_rank *rank)
{
    const bench_shape *shape = &rank->test->shape;
    uint64_t ahead = MOST_AHEAD / (shape->rows * shape->columns * sizeof(uint64_t));

    for (int seat = shape->ranks; seat < bench_processes(rank->test); seat++)
        while (rank->board->seats[seat].steps + ahead < rank->step)
            usleep(NAP);
}
