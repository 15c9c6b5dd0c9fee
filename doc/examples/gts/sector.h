/* One rank's sector of the torus: some planes, and the ions just after them. Every rank makes each
 * call. */
#ifndef GTS_SECTOR_H
#define GTS_SECTOR_H

#include "torus.h"

typedef struct sector {
    size_t first_plane, planes;
    plane *grid; /* with one plane more, which is a ghost of the next rank's first */
    size_t count;
    ion *ions;
} sector;

sector sector_load(int64_t total_ions);
void sector_free(sector *mine);

/* Pushes the ions, and hands those that have left to the ranks that they are now in. */
void sector_push(sector *mine, int64_t timestep);
/* Fills the grid. What its ghost cells hold afterwards is of no use. */
void sector_deposit(sector *mine, moment kind);

#endif
