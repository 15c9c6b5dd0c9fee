/* The functions that this process offers as derivations. The list only grows, at its head, so
 * reading it takes no lock and a fork finds it whole. */
#include "flexpath/derive/recipe.h"

#include <stdlib.h>

typedef struct registration {
    const struct registration *earlier;
    cairn_deriver deriver;
    char name[];
} registration;

static const registration *_Atomic newest;

static const cairn_deriver *find_from(const registration *at, const char *name)
{
    while (at && strcmp(at->name, name) != 0)
        at = at->earlier;
    return at ? &at->deriver : NULL;
}

const cairn_deriver *fp_find_deriver(const char *name)
{
    return find_from(atomic_load(&newest), name);
}

static cairn_status check_deriver(const char *name, const cairn_deriver *deriver)
{
    fp_recipe *trial;

    if (!deriver->input_kind && !deriver->input_type)
        return cm_fail(CAIRN_INVALID, "the function \"%s\" needs the kind or type of its input",
                       name);
    CM_TRY(fp_check_element(deriver->input_kind, deriver->input_type));
    CM_TRY(fp_recipe_create(name,
                            &(cairn_derivation){.function = name,
                                                .kind = deriver->kind,
                                                .type = deriver->type,
                                                .output = deriver->output},
                            &trial));
    fp_recipe_free(trial);
    return CAIRN_OK;
}

static bool enlist(registration *made)
{
    made->earlier = atomic_load(&newest);
    do {
        if (find_from(made->earlier, made->name))
            return false;
    } while (!atomic_compare_exchange_weak(&newest, &made->earlier, made));
    return true;
}

cairn_status cairn_register_derivation(const char *name, const cairn_deriver *deriver)
{
    CM_NEED(name && deriver && deriver->run);
    CM_TRY(check_deriver(name, deriver));

    const cairn_type *types[] = {deriver->input_type, deriver->type, deriver->output};
    size_t size = strlen(name) + 1;
    registration *made = malloc(sizeof *made + size);

    if (!made)
        return cm_fail_memory();
    made->deriver = *deriver;
    memcpy(made->name, name, size);
    if (!enlist(made)) {
        free(made);
        return cm_fail(CAIRN_IN_USE, "a function \"%s\" is registered already", name);
    }
    for (size_t i = 0; i < CM_COUNT(types); i++) {
        if (types[i])
            ffs_type_hold(types[i]);
    }
    return CAIRN_OK;
}
