#include "flexpath/derive/derived.h"

enum {
    QUERY_MEMORY = 16 /* steps for which one that is not asked again is kept */
};

static cairn_status create(cairn_subscriber *subscriber, fp_recipe *recipe, fp_author author,
                           fp_derived **made)
{
    *made = calloc(1, sizeof **made);
    if (!*made) {
        fp_recipe_free(recipe);
        return cm_fail_memory();
    }
    (*made)->subscriber = subscriber;
    (*made)->recipe = recipe;
    (*made)->author = author;
    fp_engine_init(&(*made)->engine, recipe, &subscriber->member.settings, NULL);
    return CAIRN_OK;
}

static void drop_made(fp_derived *derived)
{
    for (size_t i = 0; derived->holds && i < derived->shares.count; i++) {
        cm_buffer_release(derived->shares.at[i].made.buffer);
        derived->shares.at[i].made = (cm_slice){0};
        cm_fault_clear(&derived->shares.at[i].failure);
    }
    derived->holds = false;
}

static void hang_up(fp_derived *derived)
{
    for (size_t rank = 0; derived->sources && rank < derived->subscriber->welcome->ranks; rank++)
        fp_source_close(derived->sources[rank]);
    free((void *)derived->sources);
    derived->sources = NULL;
}

static void destroy(fp_derived *derived)
{
    cm_list_remove(&derived->link);
    hang_up(derived);
    drop_made(derived);
    fp_derived_free_layout(derived);
    fp_engine_clear(&derived->engine);
    fp_recipe_free(derived->recipe);
    free(derived->sizes.at);
    free(derived->needs.at);
    cm_arena_free(&derived->arena);
    free(derived);
}

/* What the caller has been told of it stays valid until the step is finished. */
static void retire(fp_derived *derived)
{
    fp_book *book = &derived->subscriber->book;

    hang_up(derived);
    cm_map_remove_name(&book->names[derived->author], derived->recipe->name);
    cm_list_remove(&derived->link);
    cm_list_append(&book->retired, &derived->link);
}

/* It takes the derivation, whatever the status. */
static cairn_status add(fp_book *book, fp_derived *derived)
{
    const char *name = derived->recipe->name;

    if (cm_map_put_name(&book->names[derived->author], name, derived) != CAIRN_OK) {
        destroy(derived);
        return CAIRN_NO_MEMORY;
    }
    cm_list_append(&book->all, &derived->link);
    for (size_t author = 0; author < derived->author; author++) {
        fp_derived *hidden = cm_map_get_name(&book->names[author], name);

        if (hidden)
            hang_up(hidden);
    }
    return CAIRN_OK;
}

static bool is_same(const fp_recipe *a, const fp_recipe *b)
{
    return fp_recipes_agree(a, b) && a->does.place == b->does.place &&
           a->does.whole == b->does.whole && a->does.by_block == b->does.by_block;
}

/* With a NULL `derived`, it only removes. One that is asked for again is not compiled again. */
static cairn_status replace(fp_book *book, const char *name, fp_author author, fp_derived *derived)
{
    fp_derived *old = cm_map_get_name(&book->names[author], name);

    if (old && derived && is_same(old->recipe, derived->recipe)) {
        destroy(derived);
        return CAIRN_OK;
    }
    book->listing.count = 0;
    if (old)
        retire(old);
    return derived ? add(book, derived) : CAIRN_OK;
}

static cairn_status check_early(fp_derived *derived)
{
    cairn_subscriber *subscriber = derived->subscriber;
    const cairn_derivation *does = &derived->recipe->does;
    bool runs_here = does->place == CAIRN_AT_SUBSCRIBER || does->whole;

    if (runs_here && !fp_recipe_can_run(derived->recipe))
        return cm_fail(CAIRN_NOT_FOUND, "no function \"%s\" is registered", does->function);
    if (subscriber->in_step && !fp_missing_input(&subscriber->catalog, derived->recipe))
        return fp_derived_lay_out(derived, &subscriber->catalog);
    return fp_texts_check(derived->recipe, NULL);
}

static cairn_status install(cairn_subscriber *subscriber, const char *name,
                            const cairn_derivation *derivation, fp_author author)
{
    fp_derived *derived = NULL;
    fp_recipe *recipe;
    cairn_status status = CAIRN_OK;

    if (derivation) {
        CM_TRY(fp_recipe_create(name, derivation, &recipe));
        CM_TRY(create(subscriber, recipe, author, &derived));
        status = check_early(derived);
    }
    if (status != CAIRN_OK && author == FP_OWN)
        cm_set_error("cannot derive \"%s\": %s", name, cairn_last_error());
    if (status == CAIRN_OK)
        status = cm_loop_enter(fp_loop(&subscriber->member));
    if (status == CAIRN_OK)
        return cm_loop_return(fp_loop(&subscriber->member),
                              replace(&subscriber->book, name, author, derived));
    if (derived)
        destroy(derived);
    return status;
}

cairn_status cairn_derive(cairn_subscriber *subscriber, const char *name,
                          const cairn_derivation *derivation)
{
    CM_NEED(subscriber && name);
    return install(subscriber, name, derivation, FP_OWN);
}

cairn_status fp_book_ask(cairn_subscriber *subscriber, const char *name,
                         const cairn_derivation *derivation, bool once, fp_derived **derived)
{
    const cm_map *asked = &subscriber->book.names[FP_ASKED];

    if (!cm_map_get_name(asked, name))
        CM_TRY(install(subscriber, name, derivation, FP_ASKED));
    *derived = cm_map_get_name(asked, name);
    (*derived)->wanted_until = subscriber->taken + (once ? 0 : QUERY_MEMORY);
    return CAIRN_OK;
}

uint64_t cairn_subscriber_derivations(cairn_subscriber *subscriber)
{
    return subscriber ? subscriber->book.runs : 0;
}

static cairn_status obey(cairn_subscriber *subscriber, const fp_order *order)
{
    fp_author author = order->audience ? FP_DEPLOYED_FOR_IT : FP_DEPLOYED_FOR_ALL;
    fp_derived *derived = NULL;
    fp_recipe *recipe;

    CM_TRY(fp_order_recipe(order, &recipe));
    if (recipe)
        CM_TRY(create(subscriber, recipe, author, &derived));
    return replace(&subscriber->book, order->name, author, derived);
}

/* Takes out the orders for the turns up to `turn`, and obeys them if it is asked to. */
static cairn_status take_pending(cairn_subscriber *subscriber, uint64_t turn, bool obeying)
{
    fp_book *book = &subscriber->book;
    cairn_status status = CAIRN_OK;
    size_t taken = 0;

    for (; taken < book->pending.count && book->pending.at[taken].turn <= turn; taken++) {
        if (obeying && status == CAIRN_OK)
            status = obey(subscriber, book->pending.at[taken].order->record);
        event_release(book->pending.at[taken].order);
    }
    book->pending.count -= taken;
    if (taken)
        memmove(book->pending.at, book->pending.at + taken,
                book->pending.count * sizeof *book->pending.at);
    return status;
}

static void retire_deployed(fp_book *book)
{
    cm_list_each (at, &book->all) {
        if (fp_is_deployed(fp_derived_at(at)))
            retire(fp_derived_at(at));
    }
}

/* After a seek, a live publisher says again what is deployed. A log cannot, so that stands. */
cairn_status fp_book_enter_turn(cairn_subscriber *subscriber, const fp_notice *notice)
{
    if (subscriber->book.has_sought && subscriber->welcome->contacts)
        retire_deployed(&subscriber->book);
    subscriber->book.has_sought = false;
    CM_TRY(take_pending(subscriber, notice->turn, true));
    cm_list_each (at, &subscriber->book.all)
        fp_derived_at(at)->laid_out &= !notice->layouts_size;
    return CAIRN_OK;
}

void fp_book_finish_step(cairn_subscriber *subscriber)
{
    fp_book *book = &subscriber->book;

    book->listing.count = 0;
    if (book->answers.used > 0)
        cm_arena_reset(&book->answers);
    cm_list_each (at, &book->all) {
        fp_derived *derived = fp_derived_at(at);

        drop_made(derived);
        if (derived->author == FP_ASKED && subscriber->taken >= derived->wanted_until)
            retire(derived);
        else if (fp_derived_weigh(derived))
            hang_up(derived);
    }
    cm_list_each (at, &book->retired)
        destroy(fp_derived_at(at));
}

void fp_book_forget_run(cairn_subscriber *subscriber)
{
    fp_book *book = &subscriber->book;

    (void)take_pending(subscriber, FP_NO_END, false);
    cm_list_each (at, &book->all) {
        fp_derived *derived = fp_derived_at(at);

        hang_up(derived);
        derived->laid_out = false;
    }
    book->has_sought = true;
}

void fp_book_free(cairn_subscriber *subscriber)
{
    fp_book *book = &subscriber->book;

    cm_list_each (at, &book->all)
        retire(fp_derived_at(at));
    fp_book_finish_step(subscriber);
    for (size_t author = 0; author < FP_AUTHORS; author++)
        cm_map_free(&book->names[author]);
    free((void *)book->listing.at);
    free(book->pending.at);
    cm_arena_free(&book->answers);
}
