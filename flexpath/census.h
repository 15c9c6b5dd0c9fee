/* A census: a publisher's account of itself and its subscribers, for some range of its ranks. */
#ifndef FLEXPATH_CENSUS_H
#define FLEXPATH_CENSUS_H

#include "flexpath/layout.h"
#include "flexpath/wire.h"

#include <cairn/monitor.h>

/* Its `rows` are these, in the order of their ids. */
typedef CM_ARRAY(cairn_subscriber_status) fp_statuses;

/* Copies the rows of a census that is not trusted to the end of `statuses`. */
cairn_status fp_census_rows(const fp_census *census, fp_statuses *statuses);
cairn_status fp_census_report(const fp_census *census, const fp_card *card,
                              cairn_channel_report **report);

#endif
