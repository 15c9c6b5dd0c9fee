/* An order goes to each subscriber's root between two notices, and on down its tree in the same
 * place, so all its ranks obey it at the same step. */
#include "flexpath/derive/deploy.h"

#include "flexpath/derive/recipe.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MAX_DEPLOYMENTS = 256,
    NUMBER_SIZE = 24,
};

typedef struct deployment {
    cm_list link;
    fp_recipe *recipe;
    uint64_t number; /* of the one subscriber that it is for, or 0 */
    char audience[]; /* empty for all; it has room for any number */
} deployment;

static deployment *deployment_at(cm_list *link)
{
    return CM_OWNER(link, deployment, link);
}

static void destroy(deployment *self)
{
    cm_list_remove(&self->link);
    fp_recipe_free(self->recipe);
    free(self);
}

void fp_deployments_free(cairn_publisher *publisher)
{
    cm_list_each (at, &publisher->deployments)
        destroy(deployment_at(at));
}

static bool is_for(const char *audience, const fp_feed *feed)
{
    char number[NUMBER_SIZE];

    snprintf(number, sizeof number, "%" PRIu64, feed->id);
    return !*audience || strcmp(audience, number) == 0 ||
           strcmp(audience, feed->mark->terms.name) == 0;
}

static cairn_status tell(const fp_feed *feed, const char *audience, const char *name,
                         const fp_recipe *recipe)
{
    fp_order order = fp_order_of(FP_ORDER_DEPLOY, name, recipe);

    order.audience = *audience ? audience : NULL;
    return is_for(audience, feed) ? fp_send(feed->subscriber, fp_types.order, &order, NULL, 0)
                                  : CAIRN_OK;
}

cairn_status fp_deployments_tell(const fp_feed *feed)
{
    cm_list_each (at, &feed->publisher->deployments) {
        const deployment *next = deployment_at(at);

        CM_TRY(tell(feed, next->audience, next->recipe->name, next->recipe));
    }
    return CAIRN_OK;
}

void fp_deployments_renumber(cairn_publisher *publisher, uint64_t former, uint64_t number)
{
    cm_list_each (at, &publisher->deployments) {
        deployment *next = deployment_at(at);

        if (former && next->number == former) {
            next->number = number;
            snprintf(next->audience, NUMBER_SIZE, "%" PRIu64, number);
        }
    }
}

/* It waits until room is short, since one that has left may only be seeking. */
static void drop_deserted(cairn_publisher *publisher)
{
    cm_list_each (at, &publisher->deployments) {
        if (deployment_at(at)->number && !fp_feed_find(publisher, deployment_at(at)->number))
            destroy(deployment_at(at));
    }
}

static cairn_status check_audience(cairn_publisher *publisher, const char *audience)
{
    cm_list_each (at, &publisher->feeds) {
        if (is_for(audience, fp_feed_at(at)))
            return CAIRN_OK;
    }
    if (!*audience || fp_mark_named(publisher, audience))
        return CAIRN_OK;
    return cm_fail(CAIRN_NOT_FOUND, "it has no subscriber or subscription \"%s\"", audience);
}

static cairn_status check_function(const cairn_derivation *does)
{
    if (!does->function || does->whole || does->place == CAIRN_AT_SUBSCRIBER ||
        fp_find_deriver(does->function))
        return CAIRN_OK;
    return cm_fail(CAIRN_NOT_FOUND,
                   "its publisher has not registered a function \"%s\"; one that subscribers have "
                   "must be placed there",
                   does->function);
}

static deployment *find(cairn_publisher *publisher, const char *audience, const char *name,
                        size_t *others)
{
    deployment *found = NULL;

    *others = 0;
    cm_list_each (at, &publisher->deployments) {
        deployment *next = deployment_at(at);

        if (strcmp(next->audience, audience) == 0 && strcmp(next->recipe->name, name) == 0)
            found = next;
        else
            ++*others;
    }
    return found;
}

static cairn_status check(cairn_publisher *publisher, const char *audience, const char *name,
                          const fp_recipe *recipe)
{
    size_t others;

    if (!find(publisher, audience, name, &others) && !recipe)
        return cm_fail(CAIRN_NOT_FOUND, "nothing of that name is deployed for %s%s",
                       *audience ? "subscriber " : "all subscribers", audience);
    if (!recipe)
        return CAIRN_OK;
    if (others == MAX_DEPLOYMENTS) {
        drop_deserted(publisher);
        (void)find(publisher, audience, name, &others);
    }
    if (others == MAX_DEPLOYMENTS)
        return cm_fail(CAIRN_LIMIT, "it has %d derivations deployed, which is the limit",
                       MAX_DEPLOYMENTS);
    CM_TRY(check_audience(publisher, audience));
    return check_function(&recipe->does);
}

/* It takes the recipe, if it succeeds. */
static cairn_status deploy(cairn_publisher *publisher, const char *audience, const char *name,
                           fp_recipe *recipe)
{
    size_t others, size = strlen(audience) + 1;
    deployment *old = find(publisher, audience, name, &others);

    if (recipe) {
        deployment *made = malloc(sizeof *made + CM_MAX(size, NUMBER_SIZE));

        if (!made)
            return cm_fail_memory();
        made->recipe = recipe;
        made->number = fp_mark_named(publisher, audience) ? 0 : strtoull(audience, NULL, 10);
        memcpy(made->audience, audience, size);
        cm_list_append(&publisher->deployments, &made->link);
    }
    if (old)
        destroy(old);
    cm_list_each (at, &publisher->feeds) {
        if (fp_feed_at(at)->started)
            fp_member_break(&publisher->member, tell(fp_feed_at(at), audience, name, recipe));
    }
    return CAIRN_OK;
}

static cairn_status obey(cairn_publisher *publisher, const fp_order *order)
{
    const char *audience = order->audience ? order->audience : "";
    fp_recipe *recipe;

    if (!publisher->member.settings.control)
        return cm_fail(CAIRN_DENIED, "its publisher has control=off");
    CM_TRY(fp_order_recipe(order, &recipe));

    cairn_status status = check(publisher, audience, order->name, recipe);

    if (status == CAIRN_OK && order->kind == FP_ORDER_DEPLOY)
        status = deploy(publisher, audience, order->name, recipe);
    if (status != CAIRN_OK || order->kind != FP_ORDER_DEPLOY)
        fp_recipe_free(recipe);
    return status;
}

/* Whoever deploys a text checks it, against this, so that the publisher spends nothing on that. */
static cairn_status show_last_step(const fp_draft *draft, fp_bytes *layouts, fp_receipt *receipt)
{
    if (draft->known.size) {
        CM_TRY(fp_append(layouts, &(fp_layout_lead){0, draft->known.size}, sizeof(fp_layout_lead)));
        CM_TRY(fp_append(layouts, cm_slice_data(draft->known), draft->known.size));
    }
    *receipt = (fp_receipt){
        .layouts_size = layouts->count,
        .layouts = layouts->at,
        .values_size = draft->attribute_run.size,
        .values = draft->attribute_run.size ? cm_slice_data(draft->attribute_run) : NULL};
    return CAIRN_OK;
}

cairn_status fp_deployments_obey(cairn_publisher *publisher, const fp_order *order,
                                 cairn_stone *from)
{
    fp_receipt receipt = {0};
    fp_bytes layouts = {0};
    cm_fault refusal = {0};

    cm_fault_keep(&refusal, obey(publisher, order));
    if (refusal.status == CAIRN_OK && order->kind == FP_ORDER_TRY)
        cm_fault_keep(&refusal, show_last_step(&publisher->draft, &layouts, &receipt));
    receipt.status = refusal.status;
    receipt.text = refusal.text;

    cairn_status status = fp_send(from, fp_types.receipt, &receipt, NULL, 0);

    cm_fault_clear(&refusal);
    free(layouts.at);
    return status;
}
