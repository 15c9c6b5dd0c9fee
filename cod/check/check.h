/* The checker gives a unit its functions, as typed trees, or jumps out at the first mistake. */
#ifndef COD_CHECK_H
#define COD_CHECK_H

#include "cod/unit.h"

/* A part for cod_unit_run, whose argument is the cairn_snippet_spec. */
void cod_check_snippet(cod_unit *unit, void *spec);
/* The same, but it stops once the text is parsed. */
void cod_check_syntax(cod_unit *unit, void *spec);
/* The same for a host's prototypes. Each of the unit's functions gets a native, with no address. */
void cod_check_prototypes(cod_unit *unit, void *host);

/* Gives the constant that the unit's whole text spells, as a value of a number's `type`. */
const cod_node *cod_check_value(cod_unit *unit, const cod_type *type);

/* How a snippet would write the type. */
const char *cod_type_name(cod_unit *unit, const cod_type *type);

#endif
