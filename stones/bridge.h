/* The bridge stone, for the node and the layer above. Call these with the node's lock held. */
#ifndef STONES_BRIDGE_H
#define STONES_BRIDGE_H

#include "stones/stone.h"

cairn_status bridge_create(cairn_node *node, const char *contact, const char *target,
                           cairn_stone **stone);

/* Makes this end of a bridge that another node has opened. */
cm_acceptor bridge_accept;
/* The same, to a stone of the caller's choosing. The bridge goes when that does. */
cairn_status bridge_accept_for(cairn_stone *output, cm_stream *stream, cairn_stone **stone);

/* NULL if the stone is no bridge, or has ended. */
cm_stream *bridge_stream(const cairn_stone *stone);
/* NULL if it is no bridge, or never connected. */
const cm_transport *bridge_transport(const cairn_stone *stone);

#endif
