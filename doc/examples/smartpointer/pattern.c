#include "pattern.h"

#include <string.h>

enum {
    MOST_NEIGHBOURS = 14
};

/* Bit j stands for an atom's neighbour j. */
typedef unsigned atom_set;

/* Describes the neighbours that the two atoms of a bond have in common. */
typedef struct signature {
    int atoms, bonds; /* among them */
    int fewest, most; /* of those bonds that one of them has */
} signature;

/* How many of an atom's bonds have a signature. */
typedef struct tally {
    signature of;
    size_t count;
} tally;

/* The signatures' usual names are beside them. */
static const struct {
    pattern name;
    tally bonds[2];
} patterns[] = {
    {FCC, {{{4, 2, 1, 1}, 12}}},                   /* 421 */
    {HCP, {{{4, 2, 1, 1}, 6}, {{4, 2, 0, 2}, 6}}}, /* 421, 422 */
    {BCC, {{{4, 4, 2, 2}, 6}, {{6, 6, 2, 2}, 8}}}, /* 444, 666 */
    {ICOSAHEDRAL, {{{5, 5, 2, 2}, 12}}},           /* 555 */
};

static signature sign_bond(const atom_set *bonded, size_t count, atom_set common)
{
    signature found = {.atoms = __builtin_popcount(common), .fewest = MOST_NEIGHBOURS};
    int ends = 0;

    for (size_t j = 0; j < count; j++) {
        if (!(common >> j & 1))
            continue;
        int bonds = __builtin_popcount(bonded[j] & common);

        ends += bonds;
        found.fewest = bonds < found.fewest ? bonds : found.fewest;
        found.most = bonds > found.most ? bonds : found.most;
    }
    found.bonds = ends / 2;
    return found;
}

static bool occurs(const signature *found, size_t count, const tally *sought)
{
    size_t times = 0;

    for (size_t i = 0; i < count; i++)
        times += memcmp(&found[i], &sought->of, sizeof sought->of) == 0;
    return times == sought->count;
}

pattern classify(const neighbour *around, size_t count, double cutoff)
{
    atom_set bonded[MOST_NEIGHBOURS] = {0};
    signature found[MOST_NEIGHBOURS];

    if (count > MOST_NEIGHBOURS)
        return OTHER;
    /* Offsets tell an atom's periodic images apart, which ids do not. */
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            if (i != j && squared_distance(around[i].offset, around[j].offset) < cutoff * cutoff)
                bonded[i] |= 1U << j;
    for (size_t i = 0; i < count; i++)
        found[i] = sign_bond(bonded, count, bonded[i]);

    for (size_t p = 0; p < sizeof patterns / sizeof *patterns; p++) {
        const tally *bonds = patterns[p].bonds;

        if (count == bonds[0].count + bonds[1].count && occurs(found, count, &bonds[0]) &&
            occurs(found, count, &bonds[1]))
            return patterns[p].name;
    }
    return OTHER;
}
