#include "flexpath/derive/recipe.h"

#include "ffs/text/tokens.h"
#include "flexpath/reduce/inquiry.h"

#include <cairn/codec.h>

#define BLANKS " \t\r\n"
#define LETTERS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

cairn_status fp_check_element(cairn_kind kind, const cairn_type *type)
{
    if (type && kind && kind != CAIRN_RECORD)
        return cm_fail(CAIRN_INVALID, "elements have a kind or a type, and not both");
    if (type && (type->kind != CAIRN_RECORD || !type->flat || type->foreign))
        return cm_fail(CAIRN_INVALID,
                       "'%s' cannot be an array's element, which is a structure with no strings or "
                       "pointers; give it as the output",
                       type->name);
    if (!type && kind && !cairn_kind_size(kind))
        return cm_fail(CAIRN_INVALID, "elements are numbers, or else records with a type");
    return CAIRN_OK;
}

static cairn_status check_fields(const cairn_derivation *does)
{
    bool computes = does->snippet || does->function;
    const struct {
        bool wrong;
        const char *why;
    } rules[] = {
        {does->snippet && does->function, "it has a snippet or a function, and not both"},
        {does->output && !computes, "only a snippet or a function can fill an output record"},
        {does->output && does->output->kind != CAIRN_RECORD, "its output must be a structure"},
        {does->output && (does->kind || does->type || does->transpose),
         "an output record has no elements to convert or transpose"},
        {does->with && !computes && !does->where,
         "only a filter, a snippet or a function can use further arrays"},
        {does->whole && does->place == CAIRN_AT_PUBLISHER,
         "no publisher rank has the whole array, so it cannot run there"},
        {(unsigned)does->place > CAIRN_AT_SUBSCRIBER, "its place is none of cairn_place"},
    };

    for (size_t i = 0; i < CM_COUNT(rules); i++) {
        if (rules[i].wrong)
            return cm_fail(CAIRN_INVALID, "%s", rules[i].why);
    }
    return fp_check_element(does->kind, does->type);
}

/* Points `*text` at the recipe's own copy. */
static cairn_status own_text(fp_recipe *recipe, const char **text, size_t most)
{
    size_t size = *text ? strnlen(*text, most + 1) : 0;

    if (size > most)
        return cm_fail(CAIRN_LIMIT, "\"%.32s...\" is over the limit of %zu bytes", *text, most);
    if (*text && !(*text = cm_arena_text(&recipe->arena, *text, size)))
        return cm_fail_memory();
    return CAIRN_OK;
}

static char *trimmed(char *text)
{
    size_t size = strlen(text += strspn(text, BLANKS));

    while (size > 0 && strchr(BLANKS, text[size - 1]))
        text[--size] = '\0';
    return text;
}

static bool is_identifier(const char *text)
{
    return strspn(text, LETTERS) > 0 && !text[strspn(text, LETTERS "0123456789")];
}

/* A further array is also a member of `input`, so it cannot have the name of another. */
static bool is_reserved(const char *alias, bool is_further)
{
    static const char *const words[] = {"row", "input", "output"};
    static const char *const members[] = {"data",  "count",   "rows",   "step",  "rank",
                                          "ndims", "columns", "extent", "shape", "start"};
    bool reserved = strncmp(alias, "cairn_", 6) == 0;

    for (size_t i = 0; i < CM_COUNT(words); i++)
        reserved |= strcmp(alias, words[i]) == 0;
    for (size_t i = 0; is_further && i < CM_COUNT(members); i++)
        reserved |= strcmp(alias, members[i]) == 0;
    return reserved;
}

static bool has_alias(const fp_recipe *recipe, const char *alias)
{
    for (size_t i = 1; i < recipe->input_count; i++) {
        if (strcmp(recipe->aliases[i], alias) == 0)
            return true;
    }
    return false;
}

/* `item` is NAME or ALIAS=NAME. */
static cairn_status add_input(fp_recipe *recipe, char *item)
{
    const char *alias = trimmed(strsep(&item, "=")), *name = item ? trimmed(item) : alias;

    if (!*name)
        return cm_fail(CAIRN_INVALID, "a name is missing from the list \"%s\"", recipe->does.with);
    if (recipe->input_count == FP_MAX_INPUTS)
        return cm_fail(CAIRN_LIMIT, "it has over %d further arrays", CAIRN_MAX_WITH);
    if (fp_recipe_has_text(recipe) &&
        (!is_identifier(alias) || is_reserved(alias, true) || has_alias(recipe, alias)))
        return cm_fail(CAIRN_INVALID,
                       "\"%s\" is no name that its text could use; give it one, as in \"other=%s\"",
                       alias, name);
    recipe->inputs[recipe->input_count] = name;
    recipe->aliases[recipe->input_count++] = alias;
    return CAIRN_OK;
}

static cairn_status list_inputs(fp_recipe *recipe)
{
    const char *from = recipe->does.from, *with = recipe->does.with;
    char *rest = with ? cm_arena_text(&recipe->arena, with, strlen(with)) : NULL;

    if (with && !rest)
        return cm_fail_memory();
    recipe->inputs[recipe->input_count++] = from;
    while (rest)
        CM_TRY(add_input(recipe, strsep(&rest, ",")));
    if (is_identifier(from) && !is_reserved(from, false) && !has_alias(recipe, from))
        recipe->aliases[0] = from;
    return CAIRN_OK;
}

/* Fills in what was left out. */
static cairn_derivation completed(const char *name, cairn_derivation does)
{
    const cairn_deriver *deriver = does.function ? fp_find_deriver(does.function) : NULL;

    if (deriver && !does.kind && !does.type && !does.output) {
        does.kind = deriver->kind;
        does.type = deriver->type;
        does.output = deriver->output;
    }
    if (fp_is_inquiry(does.function))
        does.output = fp_tally_type();
    if (!does.from)
        does.from = name;
    if (does.with && !does.with[strspn(does.with, BLANKS)])
        does.with = NULL;
    if (!does.snippet || !does.snippet_name)
        does.snippet_name = "snippet";
    return does;
}

static cairn_status read_inquiry(fp_recipe *recipe)
{
    fp_inquiry *inquiry = cm_arena_take(&recipe->arena, sizeof *inquiry);

    recipe->inquiry = inquiry;
    return inquiry && recipe->does.output ? fp_inquiry_read(recipe->does.function, inquiry)
                                          : cm_fail_memory();
}

static cairn_status fill(fp_recipe *recipe)
{
    cairn_derivation *does = &recipe->does;

    if (!*recipe->name || !*does->from)
        return cm_fail(CAIRN_INVALID, "a variable's name cannot be empty");
    CM_TRY(check_fields(does));
    CM_TRY(own_text(recipe, &recipe->name, FP_MAX_NAME));
    CM_TRY(own_text(recipe, &does->from, FP_MAX_NAME));
    CM_TRY(own_text(recipe, &does->function, FP_MAX_NAME));
    CM_TRY(own_text(recipe, &does->snippet_name, FP_MAX_NAME));
    CM_TRY(own_text(recipe, &does->with, FFS_MAX_SOURCE));
    CM_TRY(own_text(recipe, &does->where, FFS_MAX_SOURCE));
    CM_TRY(own_text(recipe, &does->snippet, FFS_MAX_SOURCE));
    if (fp_is_inquiry(does->function))
        CM_TRY(read_inquiry(recipe));
    return list_inputs(recipe);
}

cairn_status fp_recipe_create(const char *name, const cairn_derivation *derivation,
                              fp_recipe **recipe)
{
    fp_recipe *made = malloc(sizeof *made);

    *recipe = NULL;
    if (!made)
        return cm_fail_memory();
    *made = (fp_recipe){.name = name, .does = completed(name, *derivation)};
    if (made->does.type)
        ffs_type_hold(made->does.type);
    if (made->does.output)
        ffs_type_hold(made->does.output);

    cairn_status status = fill(made);

    if (status == CAIRN_OK) {
        *recipe = made;
        return CAIRN_OK;
    }
    fp_recipe_free(made);
    return cm_fail(status, "cannot derive \"%.200s\": %s", name, cairn_last_error());
}

void fp_recipe_free(fp_recipe *recipe)
{
    if (!recipe)
        return;
    cairn_type_release((cairn_type *)recipe->does.type);
    cairn_type_release((cairn_type *)recipe->does.output);
    cm_arena_free(&recipe->arena);
    free(recipe);
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_element(cairn_kind a_kind, const cairn_type *a, cairn_kind b_kind,
                         const cairn_type *b)
{
    return fp_element_id(fp_element_of(a_kind, a)) == fp_element_id(fp_element_of(b_kind, b));
}

bool fp_recipes_agree(const fp_recipe *a, const fp_recipe *b)
{
    const cairn_derivation *x = &a->does, *y = &b->does;

    for (size_t i = 0; i < FP_MAX_INPUTS; i++) {
        if (!same_text(a->inputs[i], b->inputs[i]) || !same_text(a->aliases[i], b->aliases[i]))
            return false;
    }
    return same_text(x->where, y->where) && same_text(x->snippet, y->snippet) &&
           same_text(x->snippet_name, y->snippet_name) && same_text(x->function, y->function) &&
           same_element(x->kind, x->type, y->kind, y->type) &&
           same_element(0, x->output, 0, y->output) && x->transpose == y->transpose;
}

fp_element fp_recipe_result(const fp_recipe *recipe, fp_element source)
{
    const cairn_derivation *does = &recipe->does;
    fp_element asked = fp_element_of(does->kind, does->output ? does->output : does->type);

    return asked.kind ? asked : source;
}

fp_order fp_order_of(fp_order_kind kind, const char *name, const fp_recipe *recipe)
{
    if (!recipe)
        return (fp_order){.kind = kind, .name = name};

    const cairn_derivation *does = &recipe->does;
    const cairn_type *type = does->output ? does->output : does->type;
    ffs_span description = type ? type->description : (ffs_span){0};

    return (fp_order){
        .kind = kind,
        .name = name,
        .from = does->from,
        .with = does->with,
        .where = does->where,
        .snippet = does->snippet,
        .snippet_name = does->snippet_name,
        .function = does->function,
        .element = does->kind,
        .place = does->place,
        .flags = (does->output ? FP_ORDER_OUTPUT : 0) | (does->transpose ? FP_ORDER_TRANSPOSE : 0) |
                 (does->whole ? FP_ORDER_WHOLE : 0) | (does->by_block ? FP_ORDER_BY_BLOCK : 0),
        .type_size = description.size,
        .type = description.data};
}

cairn_status fp_order_recipe(const fp_order *order, fp_recipe **recipe)
{
    cairn_type *type = NULL;

    *recipe = NULL;
    if (!order->name)
        return cm_fail(CAIRN_CORRUPT, "a derivation has no name");
    if (!order->from)
        return CAIRN_OK;
    if (order->type_size)
        CM_TRY(cairn_type_from_description(order->type, order->type_size, &type));

    cairn_derivation does = {.from = order->from,
                             .with = order->with,
                             .where = order->where,
                             .snippet = order->snippet,
                             .snippet_name = order->snippet_name,
                             .function = order->function,
                             .kind = order->element,
                             .type = order->flags & FP_ORDER_OUTPUT ? NULL : type,
                             .output = order->flags & FP_ORDER_OUTPUT ? type : NULL,
                             .transpose = order->flags & FP_ORDER_TRANSPOSE,
                             .whole = order->flags & FP_ORDER_WHOLE,
                             .by_block = order->flags & FP_ORDER_BY_BLOCK,
                             .place = order->place};
    cairn_status status =
        type && type->foreign
            ? cm_fail(CAIRN_UNSUPPORTED, "'%s' is laid out for another machine", type->name)
            : fp_recipe_create(order->name, &does, recipe);

    cairn_type_release(type);
    return status;
}
