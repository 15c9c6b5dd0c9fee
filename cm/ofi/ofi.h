/* The ofi module: one reliable, unconnected endpoint of libfabric's for all of a node's peers. */
#ifndef CM_OFI_H
#define CM_OFI_H

#include "cm/fabric/device.h"

#include <rdma/fabric.h>

size_t ofi_list(const cm_card_wish *wish, cm_card *cards, char error[CM_DEVICE_ERROR_MAX]);

/* What libfabric says of a card that was listed, to be freed with fi_freeinfo; or NULL. */
struct fi_info *ofi_describe(const cm_card_wish *wish, const cm_card *card,
                             char error[CM_DEVICE_ERROR_MAX]);

#endif
