/* The transports that run on a fabric, as the rest of cm sees them. Each is a module that drives a
 * card (device.h), under the code of this folder. */
#ifndef CM_FABRIC_H
#define CM_FABRIC_H

#include "cm/handshake.h"

extern const cm_transport cm_ofi_transport, cm_verbs_transport;

/* Whether a card can be opened. `detail` names it, or says why not. */
bool cm_fabric_examine(const cm_transport *transport, const cm_node_settings *settings,
                       char *detail, size_t size);
/* Opens the card of a transport that is forced, and waits for that. Called without the lock. */
cairn_status cm_fabric_require(cm_manager *manager, const cm_transport *transport);
/* Every connection has ended. */
void cm_fabrics_close(cm_manager *manager);
/* A free buffer is about to lose its pages. If it is written off, a peer may still be reading. */
void cm_fabrics_unpin(cm_manager *manager, cm_buffer *buffer, bool written_off);

/* Tries the agreement's fabrics in turn, and takes its socket. Unless it is cancelled, it ends with
 * cm_conn_adopt, cm_conn_open or cm_conn_fail. */
void cm_trial_start(cm_conn *conn, const cm_agreement *agreement);
void cm_trial_cancel(cm_conn *conn);

#endif
