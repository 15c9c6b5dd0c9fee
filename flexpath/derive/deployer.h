/* Deploying from outside a channel. These need no lock, and wait. */
#ifndef FLEXPATH_DEPLOYER_H
#define FLEXPATH_DEPLOYER_H

#include "cm/base/settings.h"
#include "flexpath/derive/recipe.h"

typedef struct fp_deployer {
    const char *channel;
    const char *audience; /* NULL for all */
    cm_settings settings;
} fp_deployer;

cairn_status fp_deployer_init(fp_deployer *deployer, const char *channel, const char *audience,
                              const char *settings);
/* Checks a recipe as the publisher's root would, and as a subscriber would against the last step of
 * that root. */
cairn_status fp_deployer_try(const fp_deployer *deployer, fp_recipe *recipe);
/* A NULL recipe removes. */
cairn_status fp_deployer_deploy(const fp_deployer *deployer, const char *name,
                                const fp_recipe *recipe);

#endif
