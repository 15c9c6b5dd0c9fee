/* Sends items of one size from every rank to any others. */
#ifndef EXAMPLE_EXCHANGE_H
#define EXAMPLE_EXCHANGE_H

#include <stddef.h>

typedef struct outbox outbox;

/* Posts all that this rank has to send. It is called twice, to count and then to fill. */
typedef void post_all(outbox *out, const void *arg);
void post(outbox *out, int rank, const void *item);

/* Every rank calls it, and gets the `*count` items that were posted to it, for it to free. */
void *exchange(size_t size, post_all *fill, const void *arg, size_t *count);

#endif
