/* An image in memory, with just enough lettering for captions. */
#ifndef DEMO_CANVAS_H
#define DEMO_CANVAS_H

#include <stdint.h>

typedef struct colour {
    uint8_t red, green, blue;
} colour;

typedef struct canvas {
    int width, height;
    colour *pixels; /* by row, from the top */
} canvas;

/* The colour that is `amount`, from 0 to 1, of the way from one to the other. */
colour mix(colour from, colour to, double amount);

/* Outside the canvas, nothing is painted. */
void canvas_fill(canvas *image, int left, int top, int width, int height, colour paint);

/* Writes `text`, centred on `x`, with its baseline at `y` and digits `size` pixels tall. */
void canvas_write(canvas *image, double x, double y, double size, colour ink, const char *text);

void canvas_save(const canvas *image, const char *path);

#endif
