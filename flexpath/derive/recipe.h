/* Recipes: derivations that have been checked and copied, and the orders in which they travel. */
#ifndef FLEXPATH_RECIPE_H
#define FLEXPATH_RECIPE_H

#include "cm/base/arena.h"
#include "ffs/type.h"
#include "flexpath/wire.h"

#include <cairn/derive.h>

enum {
    FP_MAX_INPUTS = 1 + CAIRN_MAX_WITH
};

/* What an array holds. */
typedef struct fp_element {
    cairn_kind kind;
    const cairn_type *type; /* for CAIRN_RECORD */
    bool bools;             /* for CAIRN_UINT8: they were put as CAIRN_BOOL */
} fp_element;

static inline fp_element fp_element_of(cairn_kind kind, const cairn_type *type)
{
    return (fp_element){type ? CAIRN_RECORD : kind, type, false};
}

static inline size_t fp_element_size(fp_element element)
{
    return element.type ? element.type->size : cairn_kind_size(element.kind);
}

static inline const char *fp_element_name(fp_element element)
{
    return element.type ? element.type->name : cairn_kind_name(element.kind);
}

static inline uint64_t fp_element_id(fp_element element)
{
    return element.type ? element.type->id : element.kind;
}

/* It never changes, and any number of threads may read it. */
typedef struct fp_recipe {
    const char *name;
    cairn_derivation does; /* with its `from` filled in */
    /* The source, and then those of `with`; and what the user's text calls them. */
    size_t input_count;
    const char *inputs[FP_MAX_INPUTS], *aliases[FP_MAX_INPUTS];
    const struct fp_inquiry *inquiry; /* what its function stands for, if it is a query */
    cm_arena arena;
} fp_recipe;

/* Finds every mistake but those in the text of a filter or a snippet. */
cairn_status fp_recipe_create(const char *name, const cairn_derivation *derivation,
                              fp_recipe **recipe);
/* NULL is ignored. */
void fp_recipe_free(fp_recipe *recipe);

/* Whether a publisher rank makes the same of both. */
bool fp_recipes_agree(const fp_recipe *a, const fp_recipe *b);

/* The elements of the result, or its one record. */
fp_element fp_recipe_result(const fp_recipe *recipe, fp_element source);

static inline bool fp_recipe_has_text(const fp_recipe *recipe)
{
    return recipe->does.where || recipe->does.snippet;
}

/* Whether it does no more than change the order or the type of elements. */
static inline bool fp_recipe_is_plain(const fp_recipe *recipe)
{
    return !fp_recipe_has_text(recipe) && !recipe->does.function;
}

/* Whether only running it tells how large its blocks are. */
static inline bool fp_recipe_resizes(const fp_recipe *recipe)
{
    return recipe->does.where || recipe->does.output;
}

/* The order points into the recipe. With a NULL recipe, it removes `name`. */
fp_order fp_order_of(fp_order_kind kind, const char *name, const fp_recipe *recipe);
/* The order is not trusted. `*recipe` is NULL for one that removes. */
cairn_status fp_order_recipe(const fp_order *order, fp_recipe **recipe);

/* registry.c: NULL if no function has the name. A deriver lasts as long as the process. */
const cairn_deriver *fp_find_deriver(const char *name);

/* Whether this process has the function that it names, if it names any. */
static inline bool fp_recipe_can_run(const fp_recipe *recipe)
{
    return !recipe->does.function || recipe->inquiry || fp_find_deriver(recipe->does.function);
}

/* Fails unless an array can hold what `kind` and `type` say, or they say nothing. */
cairn_status fp_check_element(cairn_kind kind, const cairn_type *type);

#endif
