/* Reads the atoms of a step. */
#ifndef DEMO_SHARE_H
#define DEMO_SHARE_H

#include "atoms.h"

#include <cairn/channel.h>

/* Reads this rank's even share of the atoms, however the publisher's ranks had divided them. */
share read_share(cairn_subscriber *in);
void share_free(share *rows);

#endif
