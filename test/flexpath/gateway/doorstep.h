/* Real gateways between sites (test/cm/site.h), which stand for both subscribers and channels.
 * An outlet here only relays to a site, with the target "REST KEY read|deploy". */
#ifndef TEST_FLEXPATH_GATEWAY_DOORSTEP_H
#define TEST_FLEXPATH_GATEWAY_DOORSTEP_H

#include "flexpath/gateway/gateway.h"
#include "test/cm/site.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Opens the site that every channel with a path leads to. */
site *open_channels(const char *settings);

/* Returns its id, which is valid until the process exits. */
const char *make_key(const char *state, const char *file, bool may_deploy,
                     const char *const *channels);

/* `channels` may be NULL. It listens unless it dials. What it reports goes to said(). Gateways that
 * are still open are closed at exit. */
cairn_gateway *open_gateway(cairn_gateway_spec spec, const char *const *channels);
void close_gateway(cairn_gateway *gateway);

/* "HOST:PORT", valid until the process exits. */
const char *address_of(const char *host, uint16_t port);

/* Opens a stream to "NAME\nhello" at HOST:PORT. It does not check NAME, as a subscriber would. */
end *visit(site *from, const char *address, const char *key, const char *name);
/* The same, and waits until the channels' site has the stream too. */
pair enter(site *from, const char *address, const char *key, const char *name);

/* Sets this process's limit, as far as it may. */
void allow_descriptors(size_t count);

/* A connection to a port on 127.0.0.1 that is not Cairn's. */
int knock(uint16_t port);

#endif
