/* Stones that are defined by text, in an overlay file or a call.
 *
 * A recipe is a definition with all that it refers to. Its maker turns it into a body, which holds
 * the compiled code and the state. A stone's body can be swapped while its queue and links stay,
 * and a recipe can travel, so such a stone can be redefined and moved. */
#ifndef STONES_RECIPE_H
#define STONES_RECIPE_H

#include "stones/define/outline.h"
#include "stones/stone.h"

#include <cairn/actions.h>
#include <cairn/schema.h>

/* The types and functions that definitions can name. Any thread may hold and release one. */
typedef struct scope scope;

/* It has the types of `schema`, which it takes over, and all that `host` has. Both may be NULL. */
cairn_status scope_create(cairn_schema *schema, const cairn_host *host, scope **made);
/* Adds C prototypes of functions that it lacks, so that snippets which call them can be checked. */
cairn_status scope_declare(scope *self, const char *prototypes);
scope *scope_hold(scope *self);
void scope_release(scope *self);

typedef enum recipe_value {
    RECIPE_PLAIN,
    RECIPE_CODE,    /* a text, or {function: NAME}; a plan also takes a name or {file: PATH} */
    RECIPE_PATH,    /* a plan makes it absolute, unless it is "-" or a cairn:// name */
    RECIPE_ACTIONS, /* a list of definitions of filters, transforms and the like */
} recipe_value;

typedef struct recipe_key {
    const char *name;
    recipe_value value;
} recipe_key;

typedef struct recipe recipe;

/* A kind of stone that can be defined. */
typedef struct stone_maker {
    /* The first is the key that says that a stone is of this kind. A NULL name ends them. Every
     * kind also has `node` and `inputs`. */
    const recipe_key *keys;
    bool source;     /* it takes no events */
    bool sink;       /* it gives none */
    bool outside;    /* it reads or writes outside the graph, so only overlays have it */
    bool may_be_far; /* what it reads may have a cairn:// name */
    bool by_input;   /* its body tells its inputs apart, and so is made anew if they change */
    bool flushes;    /* it holds events back, and gives more when it is finished */

    /* Checks the definition, and fills in what the recipe says that makers do. Unless the recipe is
     * `checking`, it compiles too. It has no lock, and changes nothing outside the body, which is
     * freed even if it fails. The recipe outlives the body. */
    cairn_status (*make)(recipe *from, void **body);
    /* It is never given NULL. It may have the node's lock, so it does not wait. */
    void (*free)(void *body);
    const stone_kind *kind;
} stone_maker;

typedef CM_ARRAY(const cairn_type *) recipe_types;

typedef struct recipe_name {
    const char *name;
    const cairn_type *type;
} recipe_name;

struct recipe {
    cm_arena arena;
    const char *name; /* of the stone */
    outline definition;
    const stone_maker *maker;
    const outline *main; /* the value of the maker's first key */
    scope *scope;
    stone_input *inputs; /* a stone that has this recipe has the same, if it is `by_input` */
    size_t input_count;
    CM_ARRAY(recipe_name) named; /* the types that have been looked up or made; it holds them */

    /* These are set before it is made. */
    bool checking;
    bool by_peer;
    bool told_kind; /* a user wrote the definition, so its first key names the kind in messages */
    bool resuming;  /* it carries on from an earlier stone of this run, and appends to its files */
    const stone_kind *kind; /* the maker's, unless that chooses another */

    /* Makers fill these in. The types are the scope's, the inputs' or kept by recipe_keep_type. */
    recipe_types takes;  /* with none, or a NULL among them, it takes any */
    recipe_types gives;  /* a NULL is types that are not known */
    recipe_types passes; /* it passes on the events of these types as they came; NULL is all */
    bool needs_program;  /* only a user's program can run it */
    bool endless;        /* a source that does not keep a stone with other inputs from ending */
    bool rereads;        /* a source that starts again gives the same events again */
    bool uses_stdin, uses_stdout;
};

/* Copies all that it is given, finds the maker, and refuses keys that it does not have. With no
 * `inputs`, they are those of the key `inputs`, a map from names to types; with some, that key only
 * says what their types are. */
cairn_status recipe_create(const char *name, const outline *definition, scope *within,
                           const stone_input *inputs, size_t input_count, recipe **made);
/* NULL is ignored. */
void recipe_free(recipe *self);
/* Says what a name stands for, ahead of its scope. */
cairn_status recipe_name_type(recipe *self, const char *name, const cairn_type *type);
/* Has the maker make a body, which is NULL if that fails. */
cairn_status recipe_make(recipe *self, void **body);
/* Has the maker check it. */
cairn_status recipe_check(recipe *self);
/* Whether a body of the one would do for the other, apart from parameters. Both have been made. */
bool recipe_equal(const recipe *a, const recipe *b);
/* Whether they take and give the same. */
bool recipe_fits_alike(const recipe *a, const recipe *b);

void recipe_put_inputs(parcel *out, const stone_input *inputs, size_t count);
/* The caller frees the array. What it points to is the parcel's. */
stone_input *recipe_take_inputs(parcel *in, size_t *count);
void recipe_put(parcel *out, const recipe *self);
/* Its functions are those of `host`. NULL if it fails. */
recipe *recipe_take(parcel *in, const cairn_host *host);

/* NULL if there is none with that first key, or past the last. */
const stone_maker *maker_named(const char *name);
const stone_maker *maker_at(size_t index);
/* For the layer above, while the library loads. */
void maker_register(const stone_maker *maker);

/* For makers. Their errors point into the definition. */

static inline const outline *recipe_get(const recipe *self, const char *key)
{
    return outline_get(&self->definition, key);
}

/* The type that `item` names; NULL if that is NULL, or "any". "tick" is a timer's. */
cairn_status recipe_type(recipe *self, const outline *item, const cairn_type **type);
/* The same for `key` in `map`, which must be there and name a type. */
cairn_status recipe_need_type(recipe *self, const outline *map, const char *key,
                              const cairn_type **type);
/* The type under the key `input` in `map`; or else the one type that all its inputs give, apart
 * from optional ticks; or else NULL. */
cairn_status recipe_input_type(recipe *self, const outline *map, const cairn_type **type);
/* The program's own version of a type, if its host has one; C functions must be given that. */
const cairn_type *recipe_program_type(const recipe *self, const cairn_type *type);
/* Takes over a reference to a type that the maker has made. */
cairn_status recipe_keep_type(recipe *self, cairn_type *type);

/* Compiles `code`, or only checks it, with the types in `shape` and the keys `params` and
 * `settings` of `map`. `*snippet` is NULL while checking. */
cairn_status recipe_snippet(recipe *self, const outline *map, const outline *code,
                            cairn_snippet_spec shape, cairn_snippet **snippet);
/* Refuses a snippet that remembers anything from call to call. */
cairn_status recipe_need_no_memory(recipe *self, const outline *code, cairn_snippet_spec shape);
/* For {function: NAME}, or a bare name. `*function` is NULL while checking. */
cairn_status recipe_function(recipe *self, const outline *item, cairn_event_function **function,
                             void **arg);

/* from_specs.c */

/* The recipe of a stone with these actions. */
cairn_status recipe_from_specs(const char *name, const cairn_action_spec *specs, size_t count,
                               recipe **made);

/* define.c */

/* From a definition's text. */
cairn_status recipe_parse(const char *name, const char *text, const cairn_host *host,
                          recipe **made);
/* Makes a stone of it, or gives it to one, as the public calls do. They take over the recipe, and
 * have no lock. */
cairn_status recipe_define(cairn_node *node, recipe *from, cairn_stone **stone);
cairn_status recipe_redefine(cairn_stone *stone, recipe *from);

/* A recipe and a body that was made from it, which no stone has yet. */
typedef struct stone_draft {
    recipe *recipe;
    void *body;
} stone_draft;

/* Takes over the recipe, even if it fails. It compiles, so call it without the lock. */
cairn_status draft_make(recipe *from, stone_draft *draft);
void draft_clear(stone_draft *draft);

/* These take over the draft, even if they fail, and need the lock. */
cairn_status stone_define(cairn_node *node, stone_draft *draft, cairn_stone **stone);
/* For a stone that has no body. If it fails, the stone has one that it must close. */
cairn_status stone_install(cairn_stone *stone, stone_draft *draft);
/* The stone is paused. It may let go of the lock. */
cairn_status stone_redefine(cairn_stone *stone, stone_draft *draft);

#endif
