/* The derivations that have been deployed in a channel, which its publisher's root keeps. Call
 * these with the node's lock held. */
#ifndef FLEXPATH_DEPLOY_H
#define FLEXPATH_DEPLOY_H

#include "flexpath/publish/publisher.h"

/* Answers an order from someone outside. Whatever is wrong with it, only they are the worse. */
cairn_status fp_deployments_obey(cairn_publisher *publisher, const fp_order *order,
                                 cairn_stone *from);
/* Tells a subscriber that has just been welcomed of those that are for it. */
cairn_status fp_deployments_tell(const fp_feed *feed);
/* A subscriber that seeks joins again, under another number. */
void fp_deployments_renumber(cairn_publisher *publisher, uint64_t former, uint64_t number);
/* Leaves them in the log, as the run closes or gives up. */
cairn_status fp_deployments_save(cairn_publisher *publisher);
/* The same against a crash, while the log has steps. A failure is left for closing to report. */
void fp_deployments_follow_log(cairn_publisher *publisher);
void fp_deployments_free(cairn_publisher *publisher);

#endif
