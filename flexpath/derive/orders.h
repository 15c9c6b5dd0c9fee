/* The deployments that come to a subscriber, and the turn from which each counts. Call these with
 * the node's lock held. */
#ifndef FLEXPATH_ORDERS_H
#define FLEXPATH_ORDERS_H

#include "flexpath/subscribe/subscriber.h"

/* Takes an order, and passes it on down the tree. */
cairn_status fp_orders_take(cairn_subscriber *subscriber, cairn_event *event);
/* `child` is FP_NO_CHILD for a signal from the parent. */
cairn_status fp_orders_signal(cairn_subscriber *subscriber, const fp_signal *signal, int child);
/* Answers the parent, about each order for which every child has now answered or left. */
cairn_status fp_orders_advance(cairn_subscriber *subscriber);
/* On a root that has just been welcomed to a log: takes those that its run left for it. */
cairn_status fp_orders_read_log(cairn_subscriber *subscriber);

/* Until they are, this rank begins no turn. They are agreed in the order in which they came. */
static inline bool fp_orders_are_agreed(const cairn_subscriber *subscriber)
{
    const fp_book *book = &subscriber->book;

    return book->pending.count == 0 || book->pending.at[book->pending.count - 1].agreed;
}

#endif
