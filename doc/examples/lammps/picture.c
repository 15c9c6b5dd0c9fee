#include "picture.h"

#include "../job/job.h"
#include "canvas.h"

#include <inttypes.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* In pixels. */
enum {
    PANEL = 640, /* the longer side */
    MARGIN = 32,
    HEADER = 92,
    FOOTER = 112,
    LEGEND = 360,
    SAMPLES = 2, /* each way, within a pixel */
};

/* The camera is a little to the left and above, so that depth shows. In radians. */
#define TURN 0.30
#define TILT 0.20
/* In spacings, and in squared spacings. */
#define ATOM_RADIUS 0.56
#define HIGHEST_CENTRO 4.0

static const colour paper = {255, 255, 255}, ink = {32, 38, 48}, grey = {104, 112, 124};

/* What all the panels show, in the camera's axes: right, up and near. */
typedef struct scene {
    double low[3], high[3];
    double radius;
    double highest_centro;
    double scale;      /* samples in a unit of distance */
    int width, height; /* of a panel, in pixels */
} scene;

/* Depth is in a sample's high bits and colour in its low ones, so the greatest is the nearest. */
typedef uint64_t sample;

static colour colour_of(double fraction)
{
    static const colour stops[] = {
        {150, 176, 206}, {70, 178, 170}, {250, 208, 70}, {240, 120, 40}, {190, 30, 50}};
    double place = 4 * fmin(fraction, 1);
    int stop = (int)fmin(place, 3);

    return mix(stops[stop], stops[stop + 1], place - stop);
}

static void project(const double position[3], double seen[3])
{
    double near = position[2] * cos(TURN) - position[0] * sin(TURN);

    seen[0] = position[0] * cos(TURN) + position[2] * sin(TURN);
    seen[1] = position[1] * cos(TILT) - near * sin(TILT);
    seen[2] = position[1] * sin(TILT) + near * cos(TILT);
}

static scene frame_scene(const panel *panels, int count, double spacing)
{
    scene view = {.low = {INFINITY, INFINITY, INFINITY},
                  .high = {-INFINITY, -INFINITY, -INFINITY},
                  .radius = ATOM_RADIUS * spacing,
                  .highest_centro = HIGHEST_CENTRO * spacing * spacing};

    for (int p = 0; p < count; p++) {
        for (size_t i = 0; i < panels[p].mine->count; i++) {
            double seen[3];

            project(panels[p].mine->atoms[i].position, seen);
            for (int d = 0; d < 3; d++) {
                view.low[d] = fmin(view.low[d], seen[d] - view.radius);
                view.high[d] = fmax(view.high[d], seen[d] + view.radius);
            }
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, view.low, 3, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, view.high, 3, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    double width = view.high[0] - view.low[0], height = view.high[1] - view.low[1];

    view.scale = SAMPLES * PANEL / fmax(width, height);
    view.width = (int)ceil(width * view.scale / SAMPLES);
    view.height = (int)ceil(height * view.scale / SAMPLES);
    return view;
}

/* Lights a sphere where its surface faces this way. */
static colour shade(colour base, double right, double up, double near)
{
    double lit = fmax(0, -0.35 * right + 0.45 * up + 0.82 * near);

    return mix(mix((colour){0}, base, fmin(1, 0.42 + 0.62 * lit)), paper, 0.35 * pow(lit, 24));
}

static void draw_atom(const scene *view, const atom *ball, sample *samples)
{
    int columns = SAMPLES * view->width, rows = SAMPLES * view->height;
    colour base = colour_of(ball->centro / view->highest_centro);
    double radius = fmax(1, view->radius * view->scale), seen[3];

    project(ball->position, seen);
    double x = (seen[0] - view->low[0]) * view->scale, y = (view->high[1] - seen[1]) * view->scale;

    for (int row = (int)fmax(0, y - radius); row < rows && row < y + radius; row++) {
        for (int column = (int)fmax(0, x - radius); column < columns && column < x + radius;
             column++) {
            double right = (column + 0.5 - x) / radius, up = (y - row - 0.5) / radius;
            double squared = 1 - right * right - up * up;

            if (squared < 0)
                continue;
            double near = sqrt(squared), front = seen[2] + near * view->radius;
            sample depth =
                1 + (sample)(1e9 * (front - view->low[2]) / (view->high[2] - view->low[2]));
            sample *at = &samples[row * columns + column];

            if (depth > *at >> 24) {
                colour lit = shade(base, right, up, near);

                *at = depth << 24 | (sample)lit.red << 16 | (sample)lit.green << 8 | lit.blue;
            }
        }
    }
}

static colour average(const sample *corner, int columns)
{
    colour mean = paper;

    for (int i = 0; i < SAMPLES * SAMPLES; i++) {
        sample one = corner[i / SAMPLES * columns + i % SAMPLES];
        colour seen = {(uint8_t)(one >> 16), (uint8_t)(one >> 8), (uint8_t)one};

        mean = mix(mean, one ? seen : paper, 1.0 / (i + 1));
    }
    return mean;
}

static void draw_panel(canvas *image, const scene *view, const panel *one, int centre)
{
    int columns = SAMPLES * view->width, count = columns * SAMPLES * view->height;
    sample *samples = allocate((size_t)count, sizeof *samples);
    char timestep[32];

    for (size_t i = 0; i < one->mine->count; i++)
        draw_atom(view, &one->mine->atoms[i], samples);
    MPI_Reduce(job_rank() == 0 ? MPI_IN_PLACE : samples, samples, count, MPI_UINT64_T, MPI_MAX, 0,
               MPI_COMM_WORLD);
    for (int y = 0; job_rank() == 0 && y < view->height; y++)
        for (int x = 0; x < view->width; x++)
            canvas_fill(image, centre - view->width / 2 + x, HEADER + y, 1, 1,
                        average(&samples[(size_t)SAMPLES * (size_t)(y * columns + x)], columns));
    free(samples);

    snprintf(timestep, sizeof timestep, "timestep %" PRId64, one->mine->timestep);
    canvas_write(image, centre, 42, 19, ink, one->title);
    canvas_write(image, centre, 70, 13, grey, timestep);
}

static void draw_legend(canvas *image, double highest)
{
    int left = (image->width - LEGEND) / 2, top = image->height - 58;
    char number[32];

    canvas_write(image, image->width / 2.0, top - 14, 13, ink, "centro-symmetry");
    for (int x = 0; x < LEGEND; x++)
        canvas_fill(image, left + x, top, 1, 14, colour_of((double)x / LEGEND));
    for (int tick = 0; tick <= 4; tick++) {
        snprintf(number, sizeof number, "%.2g", highest * tick / 4);
        canvas_write(image, left + LEGEND * tick / 4.0, top + 34, 11, grey, number);
    }
}

void draw_picture(const char *path, const panel *panels, int count, double spacing)
{
    scene view = frame_scene(panels, count, spacing);
    int pitch = MARGIN + (view.width > LEGEND ? view.width : LEGEND);
    canvas image = {.width = count * pitch + MARGIN, .height = HEADER + view.height + FOOTER};

    image.pixels = allocate((size_t)image.width * (size_t)image.height, sizeof *image.pixels);
    canvas_fill(&image, 0, 0, image.width, image.height, paper);
    for (int p = 0; p < count; p++)
        draw_panel(&image, &view, &panels[p], (MARGIN + pitch) / 2 + p * pitch);
    draw_legend(&image, view.highest_centro);
    if (job_rank() == 0)
        canvas_save(&image, path);
    free(image.pixels);
}
