/* Keys to a gateway: the file that a holder has, and the record that stays at the source. */
#ifndef FLEXPATH_GATEWAY_KEYS_H
#define FLEXPATH_GATEWAY_KEYS_H

#include "cm/base/path.h"
#include "flexpath/gateway/url.h"

#include <cairn/gateway.h>

enum {
    FP_KEY_CHANNELS = 256
};

typedef struct fp_key {
    uint64_t id;
    unsigned char secret[CM_KEY_SIZE];
} fp_key;

typedef struct fp_rights {
    fp_key key;
    char name[FP_MAX_SERVED]; /* of the file that was handed over */
    int64_t created, revoked;
    bool may_deploy;
    size_t channel_count;
    char channels[FP_KEY_CHANNELS][FP_MAX_SERVED];
} fp_rights;

/* Reads a holder's file, which says nothing of rights. */
cairn_status fp_key_read(const char *path, fp_key *key);

/* Gives the absolute path of a gateway's state; NULL stands for the default. CAIRN_NOT_FOUND if it
 * is not there and is not to be made. It fails if another user could change what is in it. */
cairn_status fp_state_find(const char *state, bool make, char path[PATH_MAX]);

/* CAIRN_NOT_FOUND if there is no such key. */
cairn_status fp_rights_read(const char *state, uint64_t id, fp_rights *rights);
bool fp_rights_cover(const fp_rights *rights, const char *channel);

#endif
