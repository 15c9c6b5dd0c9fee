/* Derivations at a subscriber rank. Each is an array beside the catalog's, whose blocks come from
 * sources of its own, or else are made here from those of its inputs.
 *
 * These are the subscribing thread's, and take the node's lock themselves, unless they say
 * otherwise. */
#ifndef FLEXPATH_DERIVED_H
#define FLEXPATH_DERIVED_H

#include "flexpath/derive/entries.h"
#include "flexpath/reduce/scale.h"
#include "flexpath/subscribe/select.h"

/* The blocks that one publisher rank's give. A stamp is the subscriber's count of steps taken. */
typedef struct fp_share {
    int rank;
    size_t first, count;
    uint64_t sized_at, run_at, timed_at;
    cm_slice made; /* here, in this step */
    cm_fault failure;
} fp_share;

typedef struct fp_derived {
    cairn_subscriber *subscriber;
    cm_list link;
    fp_recipe *recipe;
    fp_author author;
    fp_engine engine;
    fp_source **sources; /* by publisher rank */
    uint64_t checked;    /* a hash of the types for which its texts are known to be sound */

    /* For the catalog's layout. With `whole`, there is one block. */
    bool laid_out;
    const fp_array *inputs[FP_MAX_INPUTS];
    fp_operands operands; /* as in a batch */
    size_t whole_counts[FP_MAX_INPUTS][FFS_MAX_DIMS];
    fp_bytes entries;
    CM_ARRAY(fp_block) blocks;
    CM_ARRAY(fp_share) shares;
    CM_ARRAY(size_t) order; /* in which a filter's blocks are joined */
    fp_array array;

    uint64_t joined_at;
    bool holds; /* some share has what was made, or a failure */
    fp_words sizes;
    fp_needs needs;
    cm_arena arena; /* of one run here */

    uint64_t wanted_until; /* a query goes after this stamp, unless it is asked again */
    fp_scale scale;
    fp_costs costs; /* of this step */
} fp_derived;

static inline fp_derived *fp_derived_at(cm_list *link)
{
    return CM_OWNER(link, fp_derived, link);
}

static inline bool fp_is_deployed(const fp_derived *derived)
{
    return derived->author == FP_DEPLOYED_FOR_ALL || derived->author == FP_DEPLOYED_FOR_IT;
}

/* book.c: which derivations a subscriber has. The first four are called with the lock held. */

cairn_status fp_book_enter_turn(cairn_subscriber *subscriber, const fp_notice *notice);
void fp_book_finish_step(cairn_subscriber *subscriber);
void fp_book_forget_run(cairn_subscriber *subscriber);
void fp_book_free(cairn_subscriber *subscriber);

/* Gives a query's derivation, which is made if it is new. With `once`, it ends with the step. */
cairn_status fp_book_ask(cairn_subscriber *subscriber, const char *name,
                         const cairn_derivation *derivation, bool once, fp_derived **derived);

static inline bool fp_book_is_empty(const cairn_subscriber *subscriber)
{
    return cm_list_empty(&subscriber->book.all);
}

/* The derivation that counts for a name, or NULL. */
static inline fp_derived *fp_book_find(const cairn_subscriber *subscriber, const char *name)
{
    fp_derived *found = NULL;

    for (size_t i = FP_AUTHORS; !fp_book_is_empty(subscriber) && !found && i-- > 0;)
        found = cm_map_get_name(&subscriber->book.names[i], name);
    return found;
}

/* listing.c: a derivation is listed in a step that has the whole of each of its inputs. */

size_t fp_listing_count(const cairn_subscriber *subscriber);
/* Gives NULL past the last. */
cairn_status fp_listing_name(cairn_subscriber *subscriber, size_t index, const char **name);
/* Whether the publisher did not put a variable, or its inputs. It fails if this rank cannot tell,
 * since it has not declared them. */
cairn_status fp_listing_lacks(const cairn_subscriber *subscriber, const char *name, bool *lacks);

/* Fails, saying what to declare, if a derivation is deployed and this rank's wants leave out an
 * input. */
cairn_status fp_check_deployed_inputs(const fp_derived *derived);

/* lay_out.c */

/* The first of the recipe's inputs that is no array of the catalog, or NULL. */
const char *fp_missing_input(const fp_catalog *catalog, const fp_recipe *recipe);
/* Works out the array from the catalog, and finds the mistakes that depend on its types. */
cairn_status fp_derived_lay_out(fp_derived *derived, const fp_catalog *catalog);
/* Takes the sizes of a share's blocks, which need not be trusted. */
cairn_status fp_derived_resize(fp_derived *derived, fp_share *share, const uint64_t *sizes,
                               size_t count);
/* Lays a filter's blocks end to end. Every share is sized. */
void fp_derived_join(fp_derived *derived);
void fp_derived_free_layout(fp_derived *derived);

static inline bool fp_recipe_joins(const fp_recipe *recipe)
{
    return recipe->does.where && !recipe->does.output && !recipe->does.by_block;
}

/* Of the result, once it is laid out. */
static inline fp_element fp_derived_element(const fp_derived *derived)
{
    return fp_recipe_result(derived->recipe, derived->operands.at->element);
}

static inline fp_operand *fp_derived_operands(const fp_derived *derived, size_t block)
{
    return &derived->operands.at[block * derived->recipe->input_count];
}

/* obtain.c */

/* Gives the array as it is in the current step. It may wait. */
cairn_status fp_derived_array(fp_derived *derived, fp_array **array);
/* Makes a block's entry that of the current step. It may wait. */
cairn_status fp_derived_size_block(fp_derived *derived, const fp_block *block);
/* The same for the blocks with the numbers from `first` to `last`, whose ranks work at once. */
cairn_status fp_derived_size_blocks(fp_derived *derived, size_t first, size_t last);
/* With the lock, after a step: returns whether `placement=auto` has moved it. */
bool fp_derived_weigh(fp_derived *derived);
/* With the lock: finds the data of the subscriber's needs. If `out` is not NULL, a piece may be
 * made straight in its place there, and its need is then left with none. It waits. */
cairn_status fp_derived_gather(fp_derived *derived, const fp_selection *selection, char *out);

/* local.c: these are called with the lock, wait, and let go of it to compute. */

/* Makes a share here, unless that has been done in this step. */
cairn_status fp_share_make(fp_derived *derived, fp_share *share);
/* Whether the needs' pieces can be made from just the same pieces of the source. */
bool fp_can_make_pieces(const fp_derived *derived, const fp_needs *needs);
cairn_status fp_make_pieces(fp_derived *derived, const fp_selection *selection, char *out);

size_t fp_share_input_bytes(const fp_derived *derived, const fp_share *share);

/* The share that has a block. */
fp_share *fp_share_of(const fp_derived *derived, const fp_block *block);
/* Puts what is being derived in front of this thread's last error. `share` may be NULL. */
cairn_status fp_fail_deriving(const fp_derived *derived, const fp_share *share,
                              cairn_status status);

#endif
