/* Prints what a channel costs its busiest rank, from 64 x 4 ranks to 16,384 x 1,024, as a list of
 * benchmark rows. A count's target is the smallest channel's, grown as log M. */
#include "test/flexpath/sim/census.h"

#include <math.h>
#include <stdio.h>

#define NO_TARGET NAN

static const int sizes[][2] = {{64, 4}, {256, 16}, {1024, 8}, {4096, 256}, {16384, 1024}};

static void print_row(const census *counts, const char *what, const char *unit, double value,
                      double target)
{
    static const char *before = "[\n";

    printf(
        "%s{\"case\": \"scale %d x %d: %s\", \"unit\": \"%s\", \"cairn\": %.10g, \"peer\": null, "
        "\"peer_name\": null, \"limit\": null, ",
        before, counts->publishers, counts->subscribers, what, unit, value);
    if (isnan(target))
        printf("\"target\": null, \"met\": null}");
    else
        printf("\"target\": %.1f, \"met\": %s}", target, value <= target ? "true" : "false");
    before = ",\n";
}

static void print_rows(const census *counts, const census *least)
{
    double growth = log(counts->publishers) / log(least->publishers);

    print_row(counts, "a step, busiest rank", "messages", counts->step.messages,
              growth * least->step.messages);
    print_row(counts, "a step, busiest rank", "bytes", counts->step.bytes,
              growth * least->step.bytes);
    print_row(counts, "a step, busiest rank", "connections", counts->step.connections,
              growth * least->step.connections);
    print_row(counts, "opening, busiest rank", "messages", counts->opening.messages,
              growth * least->opening.messages);
    print_row(counts, "opening, median rank", "bytes", counts->median_opening_bytes,
              growth * least->median_opening_bytes);
    print_row(counts, "opening, busiest rank", "bytes", counts->opening.bytes, NO_TARGET);
    print_row(counts, "a new layout, busiest rank", "bytes", counts->first_step.bytes, NO_TARGET);
}

int main(void)
{
    census all[CM_COUNT(sizes)];

    for (size_t i = 0; i < CM_COUNT(sizes); i++) {
        all[i] = (census){.publishers = sizes[i][0], .subscribers = sizes[i][1]};

        const char *failure = census_take(&all[i]);

        if (failure) {
            fprintf(stderr, "%d x %d ranks: %s\n", sizes[i][0], sizes[i][1], failure);
            return 1;
        }
        print_rows(&all[i], &all[0]);
        fflush(stdout);
    }
    printf("\n]\n");
    return 0;
}
