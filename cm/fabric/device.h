/* What a fabric module does: it drives one kind of network card, and nothing more.
 *
 * Batches, credit, order, the registration cache, the trial and the sign of life are cm/fabric's.
 * A module is a shared object, cairn-NAME.so, that exports one cm_driver as `cairn_driver`. It
 * links nothing of libcairn's, and so uses only the inline parts of cm/base.
 *
 * `list` and `open` run on a thread of their own, and may take their time. Every other call is made
 * under one lock for each device, and must not block. */
#ifndef CM_FABRIC_DEVICE_H
#define CM_FABRIC_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CM_DRIVER_VERSION = 1,
    CM_MAX_CARDS = 16,
    CM_DEVICE_ADDRESS_MAX = 256,
    CM_DEVICE_ERROR_MAX = 200,
    CM_DEVICE_FDS = 3,
    /* The most that is posted for one peer at a time. */
    CM_PEER_SENDS = 12,
    CM_PEER_RECEIVES = 12,
    CM_PEER_READS = 8,
};

typedef enum cm_outcome {
    CM_POSTED,  /* it is done, or its completion will come */
    CM_SENT,    /* of a send: the device took a copy, and no completion will come */
    CM_BUSY,    /* there is no room, or no connection yet: it is tried again after a poll */
    CM_REFUSED, /* the device's `error` says why */
} cm_outcome;

/* What the settings ask for. The texts are empty where they ask for nothing. */
typedef struct cm_card_wish {
    const char *provider;
    const char *interface; /* the network interface, such as ib0 or lo */
    bool forced;           /* a setting asks for it, so an emulated fabric will do */
} cm_card_wish;

typedef struct cm_card {
    char kind[48];  /* such as "cxi" or "RoCE"; two cards can only talk if this is the same */
    char name[64];  /* such as "mlx5_0" */
    char pci[16];   /* such as "0000:3b:00.0", or empty */
    uint64_t which; /* the module's own */
} cm_card;

/* These three start the module's own structures. */

typedef struct cm_device {
    /* What a peer needs in order to connect. It crosses the encrypted socket. */
    unsigned char address[CM_DEVICE_ADDRESS_MAX];
    size_t address_size;
    size_t max_send, max_read; /* bytes in one operation */
    bool shares_receives;      /* they are posted with no peer, and take any peer's messages */
    bool needs_local_regions;  /* memory that is sent from or received into must be registered */
    bool serves_reads_in_poll; /* a peer's read of our memory advances only while we poll */
    /* After `arm`, one of these becomes readable when there is work. With none, peers ring. */
    int fds[CM_DEVICE_FDS];
    size_t fd_count;
    char error[CM_DEVICE_ERROR_MAX]; /* why the last call or completion failed */
} cm_device;

typedef struct cm_peer {
    void *owner; /* the caller's */
} cm_peer;

typedef struct cm_region {
    uint64_t key;     /* a peer reads byte N of the region with this key, */
    uint64_t address; /* at this address plus N */
} cm_region;

/* A send, a receive or a read. It stays in place until it completes, or the device is closed. */
typedef struct cm_operation {
    void *scratch[8]; /* the module's; it comes first, and is the size of a struct fi_context2 */
    char *data;
    size_t size;
    cm_region *region; /* holds the data; it may be NULL unless `needs_local_regions` */
} cm_operation;

typedef struct cm_completion {
    cm_operation *operation; /* NULL if it is a connection that failed, */
    cm_peer *peer;           /* and then this one, unless it is the whole device */
    size_t size;             /* of a message that was received */
    bool failed;             /* a poll stops after a failure, so that `error` is about this one */
} cm_completion;

/* The other end of a connection. */
typedef struct cm_meeting {
    const unsigned char *address; /* its device's; a module must check it as it would any input */
    size_t address_size;
    /* One end calls. The other has called `connect` before that, and sends nothing first. */
    bool calls;
    /* Random, the same at both ends, and known to nobody else. A module that listens accepts only
     * a call that brings the secret of a peer that waits, and only once. */
    unsigned char secret[16];
} cm_meeting;

typedef struct cm_driver {
    unsigned version; /* CM_DRIVER_VERSION */

    /* Fills in up to CM_MAX_CARDS, of which any may be opened; those of the best kind come first.
     * Returns how many. With none, `error` says why. */
    size_t (*list)(const cm_card_wish *wish, cm_card *cards, char error[CM_DEVICE_ERROR_MAX]);
    /* NULL if it fails. */
    cm_device *(*open)(const cm_card_wish *wish, const cm_card *card,
                       char error[CM_DEVICE_ERROR_MAX]);
    /* Optional. Called before closing, when every peer has been disconnected. Afterwards the device
     * touches no memory of ours, and only `release`, `unpin` and `close` are called. */
    void (*stop)(cm_device *device);
    /* Every peer and region has been let go. */
    void (*close)(cm_device *device);

    /* Registers memory, for peers to read if `exposed`, and always for local use. Peers can never
     * write to it. `key` is random, for a device that lets us choose. NULL if it fails. */
    cm_region *(*pin)(cm_device *device, void *data, size_t size, bool exposed, uint64_t key);
    void (*unpin)(cm_device *device, cm_region *region);

    /* Starts to connect. Receives can be posted at once; sends and reads may be CM_BUSY for a
     * while. Two connections may have the same address. NULL if it fails. */
    cm_peer *(*connect)(cm_device *device, const cm_meeting *meeting);
    /* Optional. Nothing more will be posted. What has been should complete soon, if only by
     * failing; until it does, its memory is kept. */
    void (*disconnect)(cm_device *device, cm_peer *peer);
    /* Frees a peer whose operations have all completed, or whose device has stopped. */
    void (*release)(cm_device *device, cm_peer *peer);

    /* Messages are reliable, but may complete in any order. A peer that does not share receives is
     * never sent a message for which it has not posted one.  */
    cm_outcome (*send)(cm_device *device, cm_peer *peer, cm_operation *operation);
    cm_outcome (*receive)(cm_device *device, cm_peer *peer, cm_operation *operation);
    cm_outcome (*read)(cm_device *device, cm_peer *peer, cm_operation *operation, uint64_t key,
                       uint64_t address);

    /* Makes progress, and gives up to `room` completions. It is called in a spin, so it should make
     * no system call that it can avoid. `woken` says that one of `fds` has been readable. */
    size_t (*poll)(cm_device *device, cm_completion *completions, size_t room, bool woken);
    /* Needed only with `fds`. We are about to sleep. Returns false if there may be work already.
     * The device is polled once more after this, so completions that came just before need not make
     * a descriptor readable. */
    bool (*arm)(cm_device *device);
} cm_driver;

#define CM_DRIVER __attribute__((visibility("default"))) const cm_driver cairn_driver

#endif
