/* The records in the array "bonds". */
#ifndef SMARTPOINTER_BOND_H
#define SMARTPOINTER_BOND_H

#include <cairn/fields.h>

/* In a thin periodic box, two atoms can have several bonds, and an atom can be bonded to itself. */
typedef struct bond {
    int64_t first, second;
    double offset[3]; /* from the first atom to the image of the second that it is bonded to */
} bond;

static const cairn_field bond_fields[] = {
    CAIRN_FIELD(bond, first),
    CAIRN_FIELD(bond, second),
    CAIRN_ARRAY_FIELD(bond, offset),
};

#endif
