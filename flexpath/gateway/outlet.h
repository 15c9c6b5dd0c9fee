/* An outlet serves one channel to a gateway's guests. */
#ifndef FLEXPATH_GATEWAY_OUTLET_H
#define FLEXPATH_GATEWAY_OUTLET_H

#include "stones/node.h"

typedef struct fp_outlet fp_outlet;

typedef struct fp_guest {
    const char *key; /* its id, of at most 16 characters; it is copied */
    bool may_deploy;
} fp_guest;

/* These two are called without the lock. `source` is a channel's path; or, if there is a `contact`,
 * its name at that gateway. An outlet takes up whatever an earlier one left in `directory`, which
 * it makes if need be. `state` has the keys, and outlasts it. NULL is ignored. */
cairn_status fp_outlet_open(cairn_node *node, const char *source, const char *contact,
                            const char *state, const char *directory, const char *settings,
                            fp_outlet **outlet);
void fp_outlet_close(fp_outlet *outlet);

/* As a cm_acceptor, for a guest that may read the channel. `rest` is what follows the channel's
 * name in the stream's target. */
cairn_status fp_outlet_accept(fp_outlet *outlet, cm_stream *stream, const char *rest,
                              const fp_guest *guest);

#endif
