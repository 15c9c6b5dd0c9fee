/* Who comes in, and where their streams go. Rights are read from the state each time that they are
 * needed, so there is no copy to go stale. */
#include "flexpath/gateway/gateway.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

/* A gateway that passes on a stream of one of its own keys puts this in front of the target, then
 * that key's id, and then 'd' if it may deploy or else 'r'. It can only take rights away. */
#define ON_BEHALF '\x01'

enum {
    ID_DIGITS = CAIRN_KEY_ID_SIZE - 1,
    BEHALF_SIZE = 1 + ID_DIGITS + 1,
};

typedef struct visitor {
    fp_rights rights;
    bool has_given_key; /* its rights are then the source's to know */
} visitor;

static cairn_gateway *owner_of(cm_gate *gate)
{
    return CM_OWNER(gate, cairn_gateway, gate);
}

static cairn_status look_up(cairn_gateway *gateway, uint64_t id, visitor *who)
{
    cairn_status status = fp_rights_read(gateway->state, id, &who->rights);

    who->has_given_key = status == CAIRN_NOT_FOUND && gateway->admits_key && id == gateway->key.id;
    if (who->has_given_key) {
        who->rights = (fp_rights){.key = gateway->key, .may_deploy = true};
        return CAIRN_OK;
    }
    if (status == CAIRN_NOT_FOUND)
        cm_set_error("the key is unknown to this gateway");
    return status;
}

static cairn_status find_key(cm_gate *gate, uint64_t id, unsigned char secret[CM_KEY_SIZE])
{
    visitor who;

    CM_TRY(look_up(owner_of(gate), id, &who));
    memcpy(secret, who.rights.key.secret, CM_KEY_SIZE);
    return CAIRN_OK;
}

/* A record that cannot be read just now, say for want of a descriptor, revokes nothing. */
static cairn_status recognise(cairn_gateway *gateway, uint64_t id, visitor *who)
{
    cairn_status status = look_up(gateway, id, who);

    if (status == CAIRN_NOT_FOUND)
        return CAIRN_DENIED;
    if (status != CAIRN_OK)
        return cm_fail(status == CAIRN_CORRUPT ? CAIRN_DENIED : CAIRN_UNREACHABLE,
                       "the gateway cannot read its record of the key %016" PRIx64, id);
    if (who->rights.revoked)
        return cm_fail(CAIRN_DENIED, "the key %016" PRIx64 " has been revoked", id);
    return CAIRN_OK;
}

static cairn_status check_key(cm_gate *gate, uint64_t id)
{
    visitor who;

    return recognise(owner_of(gate), id, &who);
}

static fp_served *find_served(const cairn_gateway *gateway, const char *name)
{
    for (size_t i = 0; i < gateway->served.count; i++) {
        if (strcmp(gateway->served.at[i]->name, name) == 0)
            return gateway->served.at[i];
    }
    return NULL;
}

static bool is_on_behalf(const char *target)
{
    return target[0] == ON_BEHALF && strspn(target + 1, "0123456789abcdef") >= ID_DIGITS &&
           target[BEHALF_SIZE - 1];
}

static cairn_status route(cairn_gateway *gateway, const visitor *who, cm_stream *stream,
                          const char *whole)
{
    bool on_behalf = is_on_behalf(whole), meets = gateway->meeting.contact[0];
    const char *target = whole + (on_behalf ? BEHALF_SIZE : 0), *rest = strchrnul(target, '\n');
    char name[CM_MAX_TARGET], key[CAIRN_KEY_ID_SIZE], passed[CM_MAX_TARGET + BEHALF_SIZE];
    fp_guest guest = {key, who->rights.may_deploy && (!on_behalf || whole[BEHALF_SIZE - 1] == 'd')};

    snprintf(name, sizeof name, "%.*s", (int)(rest - target), target);
    /* Guests of another gateway are told apart, but cannot pass for anyone with a key to this. */
    snprintf(key, sizeof key, "%016" PRIx64,
             on_behalf ? XXH3_64bits_withSeed(whole + 1, ID_DIGITS, who->rights.key.id)
                       : who->rights.key.id);
    CM_TRY(fp_check_served(name));

    fp_served *served = find_served(gateway, name);

    if (who->has_given_key && served && !served->is_far)
        served = NULL;
    if (who->has_given_key && !served && !meets)
        return cm_fail(CAIRN_DENIED, "this gateway shares no channel \"%s\" with that key", name);
    if (!who->has_given_key && !fp_rights_cover(&who->rights, name))
        return cm_fail(CAIRN_DENIED, "the key %016" PRIx64 " may not read a channel \"%s\"",
                       who->rights.key.id, name);
    if (served && !served->outlet)
        return fp_errands_accept(&served->overlay, stream, rest + (*rest == '\n'), &guest);
    if (served)
        return fp_outlet_accept(served->outlet, stream, rest + (*rest == '\n'), &guest);
    if (!meets)
        return cm_fail(CAIRN_NOT_FOUND, "this gateway does not serve a channel \"%s\"", name);
    snprintf(passed, sizeof passed, "%c%016" PRIx64 "%c%s", ON_BEHALF, who->rights.key.id,
             guest.may_deploy ? 'd' : 'r', target);
    return fp_meeting_pass_on(gateway, stream, who->has_given_key ? whole : passed);
}

static cairn_status admit_stream(cairn_gateway *gateway, uint64_t id, cm_stream *stream,
                                 const char *target)
{
    visitor who;

    CM_TRY(recognise(gateway, id, &who));
    if (strncmp(target, FP_SOURCE_TARGET, strlen(FP_SOURCE_TARGET)) != 0)
        return route(gateway, &who, stream, target);
    if (!gateway->meeting.contact[0])
        return cm_fail(CAIRN_UNSUPPORTED,
                       "this gateway takes no source, since it was started without --meet");
    if (id != gateway->key.id)
        return cm_fail(CAIRN_DENIED, "this gateway meets the source of another key");
    return fp_meeting_welcome(gateway, stream, target + strlen(FP_SOURCE_TARGET));
}

/* The reason for a connection's end starts by naming its peer. */
static const char *without_peer(const char *why, const char *peer)
{
    const char *named = strstr(why, peer),
               *rest = named ? strstr(named + strlen(peer), ": ") : NULL;

    return rest ? rest + 2 : why;
}

static void tell(cm_gate *gate, cm_gate_news news, uint64_t id, const char *peer)
{
    cairn_gateway *gateway = owner_of(gate);
    fp_reporter *reporter = &gateway->reporter;
    char why[CM_ERROR_MAX], key[FP_MAX_SERVED + 32];
    visitor who;

    snprintf(why, sizeof why, "%s", cairn_last_error());
    if (news == CM_STRANGER_DROPPED) {
        fp_report(reporter, FP_SAY_STRANGERS, "dropped a connection from %s: %s", peer, why);
        return;
    }
    if (fp_rights_read(gateway->state, id, &who.rights) == CAIRN_OK)
        snprintf(key, sizeof key, "%016" PRIx64 " (%s)", id, who.rights.name);
    else
        snprintf(key, sizeof key, "%016" PRIx64, id);
    if (news == CM_GUEST_CAME)
        fp_report(reporter, FP_SAY_GUESTS, "%s came with the key %s", peer, key);
    else if (news == CM_GUEST_LEFT)
        fp_report(reporter, FP_SAY_GUESTS, "%s left: %s", peer, without_peer(why, peer));
    else
        fp_report(reporter, FP_SAY_REFUSALS, "refused %s, with the key %s: %s", peer, key, why);
}

static cairn_status accept_stream(cm_gate *gate, uint64_t id, cm_stream *stream, const char *target)
{
    cm_fault refusal = {0};

    cm_fault_keep(&refusal, admit_stream(owner_of(gate), id, stream, target));
    /* That a channel cannot be had just now is no news, and is asked again and again. */
    if (refusal.status != CAIRN_OK && refusal.status != CAIRN_UNREACHABLE)
        tell(gate, CM_GUEST_REFUSED, id, cm_stream_peer(stream));
    return cm_fault_hand_over(&refusal);
}

const cm_gate_handlers fp_gate_handlers = {find_key, check_key, accept_stream, tell};
