/* What is said when a check in generated code fails. */
#include "cod/run/machine.h"

#define FIRST (ARGUMENT(0).integer)
#define SECOND (ARGUMENT(1).integer)

static const char *name_of(const cod_node *node)
{
    while (node->kind == COD_CONVERT || node->kind == COD_INDEX)
        node = node->a;
    return node->kind == COD_MEMBER     ? node->member->name
           : node->kind == COD_VARIABLE ? node->variable->name
                                        : NULL;
}

static bool is_output_array(const cod_node *node)
{
    return node->kind == COD_MEMBER && node->type->length && node->a->kind == COD_VARIABLE &&
           node->a->variable->storage == COD_IN_OUTPUT;
}

void cod_fail_index(cod_machine *m, const cod_site *site)
{
    const char *name = name_of(site->node->a), *quote = name ? "'" : "";

    if (site->type->form == COD_POINTER && SECOND == 0)
        cod_fault(m, "%s%s%s is a null pointer, or leads to no elements", quote,
                  name ? name : "this", quote);
    if (SECOND == 0 && is_output_array(site->node->a))
        cod_fault(
            m,
            "index %ld is outside '%s', which has 0 elements; size it first, by assigning to '%s'",
            FIRST, name, site->type->length->name);
    cod_fault(m, "index %ld is outside %s%s%s, which has %ld element%s", FIRST, quote,
              name ? name : "the array", quote, SECOND, SECOND == 1 ? "" : "s");
}

void cod_fail_read_only(cod_machine *m, const cod_site *site)
{
    (void)site;
    cod_fault(m, "this writes to an event or a string, which is read-only; change a copy");
}

void cod_fail_division(cod_machine *m, const cod_site *site)
{
    if (SECOND == 0)
        cod_fault(m, "division by zero");
    cod_fault(m, "%ld divided by -1 does not fit in '%s'", FIRST, site->type->name);
}

void cod_fail_shift(cod_machine *m, const cod_site *site)
{
    cod_fault(m, "'%s' cannot be shifted by %ld bits", site->type->name, FIRST);
}

void cod_fail_range(cod_machine *m, const cod_site *site)
{
    cod_fault(m, "this %s in '%s'", FIRST ? "is NaN, which has no value" : "number does not fit",
              site->type->name);
}

void cod_fail_stack(cod_machine *m, const cod_site *site)
{
    cod_fault(m,
              "calls nest too deeply for snippet_stack, or for this thread; is the recursion of "
              "'%s' endless?",
              site->node->token->text);
}
