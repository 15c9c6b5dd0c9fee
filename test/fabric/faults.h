/* A card with faults and quirks, made by standing between the fabric layer and the ofi module. It
 * is as strict as hardware: all memory that it touches must be registered. */
#ifndef TEST_FABRIC_FAULTS_H
#define TEST_FABRIC_FAULTS_H

#include "cm/fabric/device.h"

typedef struct card_faults {
    bool does_not_open;
    bool loses_messages;
    bool spoils_reads;
    bool is_awkward; /* it is often busy, reads little at a time, and completes out of order */
    size_t lockable; /* bytes */

    /* What it has seen. */
    size_t locked, pins, reads;
    const cm_driver *driver;
} card_faults;

/* For every card of the process, at once. */
extern card_faults card;

#endif
