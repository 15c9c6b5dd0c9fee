/* The publisher's root checks each deployment, keeps it, and tells the subscribers that it is for.
 */
#include "flexpath/derive/deploy.h"

#include "ffs/file.h"
#include "flexpath/derive/recipe.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MAX_DEPLOYMENTS = 256,
    NUMBER_SIZE = 24,
};

/* A removal is kept and told too: a gateway that joins again has subscribers that missed it. */
typedef struct deployment {
    cm_list link;
    char *name;
    fp_recipe *recipe; /* NULL if it has been removed */
    uint64_t number;   /* of the one subscriber that it is for, or 0 */
    char audience[];   /* empty for all; it has room for any number */
} deployment;

static deployment *deployment_at(cm_list *link)
{
    return CM_OWNER(link, deployment, link);
}

static void destroy(deployment *self)
{
    cm_list_remove(&self->link);
    fp_recipe_free(self->recipe);
    free(self->name);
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

static fp_order order_for(const char *audience, const char *name, const fp_recipe *recipe)
{
    fp_order order = fp_order_of(FP_ORDER_DEPLOY, name, recipe);

    order.audience = *audience ? audience : NULL;
    return order;
}

static cairn_status tell(const fp_feed *feed, const char *audience, const char *name,
                         const fp_recipe *recipe)
{
    fp_order order = order_for(audience, name, recipe);

    if (!is_for(audience, feed) || feed->uncontrolled)
        return CAIRN_OK;
    return fp_send(feed->subscriber, fp_types.order, &order, NULL, 0);
}

static cairn_status write_all(cairn_publisher *publisher, cairn_record_writer *writer)
{
    cm_list_each (at, &publisher->marks) {
        fp_order heir = {.kind = FP_ORDER_HEIR, .audience = fp_mark_at(at)->terms.name};

        if (*heir.audience)
            CM_TRY(cairn_record_write(writer, fp_types.order, &heir));
    }
    cm_list_each (at, &publisher->deployments) {
        const deployment *next = deployment_at(at);
        fp_order order = order_for(next->audience, next->name, next->recipe);

        CM_TRY(cairn_record_write(writer, fp_types.order, &order));
    }
    return cairn_record_write(writer, fp_types.order, &(fp_order){.kind = FP_ORDER_LAST});
}

/* The file is never seen half written. */
static cairn_status save(cairn_publisher *publisher, bool sync)
{
    char path[PATH_MAX], draft[PATH_MAX];
    cairn_record_writer *writer;

    if (!publisher->has_deployed)
        return CAIRN_OK;
    CM_TRY(cm_path(path, "%s" FP_LOG_SUFFIX "/" FP_DEPLOYMENTS_FILE, publisher->log_name));
    CM_TRY(cm_path(draft, "%s.new", path));
    CM_TRY(cairn_record_writer_open(draft, &writer));

    cairn_status status = write_all(publisher, writer);

    if (status == CAIRN_OK && sync)
        status = cairn_record_writer_close(writer);
    else
        ffs_file_abandon(writer);
    if (status == CAIRN_OK && rename(draft, path) < 0)
        status = cm_fail_errno("cannot rename %s", draft);
    return status;
}

cairn_status fp_deployments_save(cairn_publisher *publisher)
{
    return save(publisher, true);
}

void fp_deployments_follow_log(cairn_publisher *publisher)
{
    if (publisher->logging && !publisher->claiming)
        (void)save(publisher, false);
}

cairn_status fp_deployments_tell(const fp_feed *feed)
{
    if (feed->mark->terms.name[0])
        fp_deployments_follow_log(feed->publisher);
    cm_list_each (at, &feed->publisher->deployments) {
        const deployment *next = deployment_at(at);

        CM_TRY(tell(feed, next->audience, next->name, next->recipe));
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

static bool wants_all_of(const fp_interest *wants, const char *name)
{
    fp_match match = {.interest = wants, .name = name};

    for (const fp_entry *want; wants->limited && (want = fp_next_match(&match));) {
        if (want->ndims == 0)
            return true;
    }
    return !wants->limited;
}

/* One for all is nothing to a subscriber that takes none, or does not want a variable of its name.
 */
static cairn_status check_subscriber(const char *who, bool uncontrolled, const fp_interest *wants,
                                     const char *audience, const fp_recipe *recipe)
{
    if (!*audience && (uncontrolled || !fp_interest_names(wants, recipe->name)))
        return CAIRN_OK;
    if (uncontrolled)
        return cm_fail(CAIRN_DENIED, "%s has control=off", who);
    for (size_t i = 0; i < recipe->input_count; i++) {
        if (!wants_all_of(wants, recipe->inputs[i]))
            return cm_fail(
                CAIRN_INVALID,
                "%s could not read it, since its declared wants do not have all of the source "
                "\"%s\"%s",
                who, recipe->inputs[i],
                *audience ? ""
                          : "; use another name, or deploy it for other subscribers one by one");
    }
    return CAIRN_OK;
}

static cairn_status check_away(const fp_mark *mark, const char *audience, const fp_recipe *recipe)
{
    fp_interest wants = {0};

    CM_TRY(fp_interest_read(&wants, mark->wants.at, mark->wants.count));

    cairn_status status =
        check_subscriber(mark->place->label, mark->uncontrolled, &wants, audience, recipe);

    fp_interest_free(&wants);
    return status;
}

static cairn_status check_subscribers(cairn_publisher *publisher, const char *audience,
                                      const fp_recipe *recipe)
{
    cm_list_each (at, &publisher->feeds) {
        const fp_feed *feed = fp_feed_at(at);

        if (is_for(audience, feed))
            CM_TRY(check_subscriber(fp_feed_place(feed)->label, feed->uncontrolled,
                                    &feed->joiner.interest, audience, recipe));
    }
    cm_list_each (at, &publisher->marks) {
        const fp_mark *mark = fp_mark_at(at);

        if (mark->feeds == 0 && (!*audience || strcmp(audience, mark->terms.name) == 0))
            CM_TRY(check_away(mark, audience, recipe));
    }
    return CAIRN_OK;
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

        if (strcmp(next->audience, audience) == 0 && strcmp(next->name, name) == 0)
            found = next;
        else
            *others += next->recipe != NULL;
    }
    return found;
}

static cairn_status check(cairn_publisher *publisher, const char *audience, const char *name,
                          const fp_recipe *recipe)
{
    size_t others;
    const deployment *old = find(publisher, audience, name, &others);

    if (!(old && old->recipe) && !recipe)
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
    CM_TRY(check_subscribers(publisher, audience, recipe));
    return check_function(&recipe->does);
}

static void forget_oldest_removals(cairn_publisher *publisher)
{
    size_t count = 0;

    cm_list_each (at, &publisher->deployments)
        count += !deployment_at(at)->recipe;
    cm_list_each (at, &publisher->deployments) {
        if (count > MAX_DEPLOYMENTS && !deployment_at(at)->recipe) {
            destroy(deployment_at(at));
            count--;
        }
    }
}

/* It takes the recipe, if it succeeds. */
static cairn_status deploy(cairn_publisher *publisher, const char *audience, const char *name,
                           fp_recipe *recipe)
{
    size_t others, size = strlen(audience) + 1;
    deployment *old = find(publisher, audience, name, &others);
    deployment *made = malloc(sizeof *made + CM_MAX(size, NUMBER_SIZE));

    if (!made || !(made->name = strdup(name))) {
        free(made);
        return cm_fail_memory();
    }
    made->recipe = recipe;
    made->number = fp_mark_named(publisher, audience) ? 0 : strtoull(audience, NULL, 10);
    memcpy(made->audience, audience, size);
    cm_list_append(&publisher->deployments, &made->link);
    if (old)
        destroy(old);
    forget_oldest_removals(publisher);
    publisher->has_deployed = true;
    fp_deployments_follow_log(publisher);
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
    if (publisher->phase >= FP_SAVING)
        return cm_fail(CAIRN_NOT_FOUND, "its publisher has closed");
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
