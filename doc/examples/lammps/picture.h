/* Draws steps side by side, with atoms as spheres in the colour of their centro-symmetry. */
#ifndef DEMO_PICTURE_H
#define DEMO_PICTURE_H

#include "atoms.h"

typedef struct panel {
    const slab *mine;
    const char *title;
} panel;

/* Every rank draws its own atoms, and rank 0 writes the PNG. */
void draw_picture(const char *path, const panel *panels, int count, double spacing);

#endif
