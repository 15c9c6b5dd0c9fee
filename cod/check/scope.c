/* Names, and the blocks in which they hold. */
#include "cod/check/checker.h"

void cod_enter(cod_checker *k)
{
    k->level++;
}

void cod_leave(cod_checker *k)
{
    for (; k->newest && k->newest->level == k->level; k->newest = k->newest->earlier) {
        cod_symbol *symbol = k->newest;

        if (symbol->hidden)
            cod_require(k->unit, cm_map_put_name(&k->unit->symbols, symbol->name, symbol->hidden));
        else
            cm_map_remove_name(&k->unit->symbols, symbol->name);
    }
    k->level--;
}

cod_symbol *cod_find(cod_checker *k, const char *name)
{
    return cm_map_get_name(&k->unit->symbols, name);
}

cod_symbol *cod_define(cod_checker *k, const char *name, const cod_node *where)
{
    cod_symbol *symbol = cod_allocate(k->unit, sizeof *symbol), *hidden = cod_find(k, name);

    if (hidden && hidden->level == k->level) {
        if (where)
            refuse(k, where, "'%s' is already declared", name);
        return symbol;
    }
    *symbol = (cod_symbol){name, k->level, hidden, .earlier = k->newest};
    cod_require(k->unit, cm_map_put_name(&k->unit->symbols, name, symbol));
    return k->newest = symbol;
}

const char *cod_tag(cod_checker *k, const char *name)
{
    return cod_format(k->unit, "struct %s", name);
}

void cod_guess_symbols(cod_checker *k, cm_guess *guess)
{
    for (const cod_symbol *symbol = k->newest; symbol; symbol = symbol->earlier)
        cm_guess_consider(guess, symbol->name, strlen(symbol->name));
}
