/* A gateway gives channels one TCP port, for subscribers at other sites. Keys say who may come.
 *
 * `state` is a private directory with the keys' rights and the gateway's logs. NULL stands for
 * CAIRN_GATEWAY_STATE. */
#ifndef CAIRN_GATEWAY_H
#define CAIRN_GATEWAY_H

#include <cairn/base.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CAIRN_GATEWAY_STATE "cairn-gateway"
#define CAIRN_KEY_ID_SIZE 17 /* with its NUL */

typedef struct cairn_key_info {
    char id[CAIRN_KEY_ID_SIZE];
    const char *name; /* of the file that it was written to, without the directory */
    const char *const *channels;
    size_t channel_count;
    bool may_deploy;
    int64_t created, revoked; /* seconds since 1970; `revoked` is 0 for a key that works */
} cairn_key_info;

/* Writes a new key to `file`, which must not exist, and records in `state` that it may read the
 * channels that a gateway serves under these names. A running gateway admits it at once. */
CAIRN_API cairn_status cairn_key_create(const char *state, const char *file,
                                        const char *const *channels, size_t channel_count,
                                        bool may_deploy, char id[CAIRN_KEY_ID_SIZE]);

/* Calls `visit` for each key, revoked ones too. `key` is valid until that returns. A record that
 * cannot be read makes the call fail, after the others have been visited. */
typedef void cairn_key_visitor(const cairn_key_info *key, void *arg);
CAIRN_API cairn_status cairn_key_list(const char *state, cairn_key_visitor *visit, void *arg);

/* `key` is an id, the path of a key's file, or the name of just one key that works. A running
 * gateway ends that key's connections within two seconds. Revoking twice changes nothing. */
CAIRN_API cairn_status cairn_key_revoke(const char *state, const char *key,
                                        char id[CAIRN_KEY_ID_SIZE]);

typedef struct cairn_gateway cairn_gateway;

typedef struct cairn_gateway_spec {
    const char *state;
    /* Each is a channel's path or a cairn:// name, which is served under its last part; or it is
     * NAME= and one of those. With `meet`, a bare name is a channel of the source. */
    const char *const *channels;
    size_t channel_count;
    bool listen;
    uint16_t port;    /* 0 takes any free one */
    const char *dial; /* HOST:PORT of a gateway that meets this one, or NULL */
    bool meet;        /* a source dials in, and streams for its channels are passed on to it */
    const char *key;  /* a key's file, in place of the setting */
    const char *settings;
    /* Is told of comings, goings and refusals, on any thread, and must not call Cairn. With NULL,
     * they go where Cairn's other messages do. */
    void (*report)(const char *line, void *arg);
    void *arg;
} cairn_gateway_spec;

/* Starts a gateway, which runs on threads of its own. It waits for no publisher and no peer.
 * CAIRN_IN_USE if another has the same state. */
CAIRN_API cairn_status cairn_gateway_open(const cairn_gateway_spec *spec, cairn_gateway **gateway);

/* 0 if it does not listen. */
CAIRN_API uint16_t cairn_gateway_port(const cairn_gateway *gateway);

/* Its subscribers redial, and go on when a gateway has the same state and port. NULL is ignored. */
CAIRN_API void cairn_gateway_close(cairn_gateway *gateway);

#ifdef __cplusplus
}
#endif

#endif
