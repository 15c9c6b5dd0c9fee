/* Gateways for tests, each in a process of its own and behind a link that the test can cut. */
#ifndef TEST_REMOTE_SITES_H
#define TEST_REMOTE_SITES_H

#include "test/support/ranks.h"

typedef struct site site;

/* Makes the key "reader.key" for the channel "heat", which every later subscriber has, and
 * "deployer.key", which may also deploy. Serves that channel, with its state in `state`. */
site *site_open(const char *settings);
/* A gateway at the far site, which serves the channel of `source`, with its state in "far". */
site *site_open_far(const site *source, const char *settings);

/* The channel's name through the link. It stays the same when the gateway is restarted. */
const char *site_url(const site *at);

/* Ends the link's connections, and drops what was on its way. A link that is down takes no more. */
void site_cut(site *at);
void site_set_down(site *at, bool down);
/* Holds all that crosses for a few milliseconds, so that later connections count as long. */
void site_lengthen(site *at);
/* What the gateway has sent over the link. */
size_t site_bytes(const site *at);

void site_kill(site *at);
void site_stop(site *at);
void site_start(site *at);
/* Stops the gateway, and starts it with other settings. */
void site_restart_with(site *at, const char *settings);
/* Stops the gateway, and the link. */
void site_close(site *at);

/* The bytes of steps in the gateway's logs; and how many files and logs it keeps for the channel.
 */
size_t site_logged(const site *at);
int site_entries(const site *at);

#endif
