/* The program of a peer that needs no launcher. */
#include "peer.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    bench_trial trial = bench_peer_trial(argc, argv);
    double figure;

    if (!bench_fork_trial(&trial, &figure))
        return 1;
    printf("%.9g\n", figure);
    return 0;
}
