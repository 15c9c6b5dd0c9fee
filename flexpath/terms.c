#include "flexpath/terms.h"

#include "cm/base/status.h"

#include <stdio.h>
#include <string.h>

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-."

static cairn_status check(const fp_terms *terms)
{
    if (terms->flow > CM_FLOW_LATEST || terms->share > CM_SHARE_ON_DEMAND)
        return cm_fail(CAIRN_UNSUPPORTED, "it asks for a flow that this release does not know");
    if (terms->every == 0 || terms->every > INT64_MAX / 2)
        return cm_fail(CAIRN_INVALID, "the setting every counts from 1, which gives every step");
    if (terms->look && (fp_is_dealt(terms) || terms->name[0]))
        return cm_fail(CAIRN_INVALID, "look=on reads all the steps that are held and keeps no "
                                      "place, so it takes no flow, every, subscription or share");
    if (fp_is_lossy(terms) && terms->name[0])
        return cm_fail(CAIRN_INVALID, "%s loses no step, so it cannot have %s",
                       fp_is_shared(terms) ? "a group of workers" : "a named subscription",
                       terms->every > 1 ? "the setting every" : "a flow other than all");
    return CAIRN_OK;
}

cairn_status fp_terms_make(fp_terms terms, const char *name, fp_terms *made)
{
    if (!name || !name[0])
        name = fp_is_shared(&terms) ? "workers" : "";
    if (strlen(name) >= sizeof terms.name || name[strspn(name, NAME_CHARACTERS)])
        return cm_fail(
            CAIRN_INVALID,
            "a subscription's name is of letters, digits, '_', '-' and '.', not \"%.80s\"", name);
    snprintf(terms.name, sizeof terms.name, "%s", name);
    CM_TRY(check(&terms));
    *made = terms;
    return CAIRN_OK;
}

const char *fp_flow_name(const fp_terms *terms)
{
    static const char *const flows[] = {"all", "drop-oldest", "latest"};
    static const char *const shares[] = {"off", "round-robin", "on-demand"};

    if (terms->look || fp_is_shared(terms))
        return terms->look ? "look" : shares[terms->share];
    return flows[terms->flow == CM_FLOW_ALL && terms->every > 1 ? CM_FLOW_DROP_OLDEST
                                                                : terms->flow];
}

uint64_t fp_choose_step(const fp_terms *terms, uint64_t from, uint64_t end)
{
    uint64_t every = terms->every, first = (from + every - 1) / every * every;

    return terms->flow == CM_FLOW_LATEST && end > first ? (end - 1) / every * every : first;
}
