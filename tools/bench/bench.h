/* The `cairn bench` command. */
#ifndef BENCH_H
#define BENCH_H

/* argv[0] is "bench". Returns the exit status. It forks, so call it before opening any node. */
int bench_command(int argc, char **argv);

#endif
