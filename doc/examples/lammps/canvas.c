#include "canvas.h"

#include "../job/job.h"

#include <math.h>
#include <png.h>
#include <string.h>

enum {
    BASELINE = 2,
    DIGIT_HEIGHT = 7,
    ADVANCE = 6,
};
#define PEN_RADIUS 0.42

/* Each character is strokes, apart by spaces, through points xy on a grid that is 4 wide. */
static const char *const strokes[128] = {
    ['0'] = "120308193948433212",
    ['1'] = "082922 0242",
    ['2'] = "0819394846030242",
    ['3'] = "08193948473616 364543321203",
    ['4'] = "32390444",
    ['5'] = "490906364543321203",
    ['6'] = "3929070312324345361605",
    ['7'] = "094912",
    ['8'] = "16070819394847361605031232434536",
    ['9'] = "1222444839190806153546",
    ['.'] = "2222",
    ['-'] = "1535",
    ['a'] = "17374642 451504031243",
    ['c'] = "4637170603123243",
    ['e'] = "04444637170603123243",
    ['f'] = "12182949 0737",
    ['i'] = "172722 1232 2929",
    ['k'] = "0902 3704 1542",
    ['l'] = "192922 1232",
    ['m'] = "0207 06172622 26374642",
    ['n'] = "0207 0617374642",
    ['o'] = "120306173746433212",
    ['p'] = "0007 0617374643321203",
    ['r'] = "0207 05273746",
    ['s'] = "463717061534433202",
    ['t'] = "19132242 0737",
    ['y'] = "0722 472210",
};

static uint8_t mix_channel(uint8_t from, uint8_t to, double amount)
{
    return (uint8_t)lround(from + (to - from) * amount);
}

colour mix(colour from, colour to, double amount)
{
    return (colour){mix_channel(from.red, to.red, amount),
                    mix_channel(from.green, to.green, amount),
                    mix_channel(from.blue, to.blue, amount)};
}

static void blend(canvas *image, int x, int y, colour paint, double amount)
{
    if (x >= 0 && x < image->width && y >= 0 && y < image->height) {
        colour *pixel = &image->pixels[y * image->width + x];

        *pixel = mix(*pixel, paint, amount);
    }
}

void canvas_fill(canvas *image, int left, int top, int width, int height, colour paint)
{
    for (int y = top; y < top + height; y++)
        for (int x = left; x < left + width; x++)
            blend(image, x, y, paint, 1);
}

/* From a point on the grid to the nearest stroke. */
static double distance_to(const char *points, double x, double y)
{
    double nearest = INFINITY;

    for (; points[0] && points[2]; points += points[2] == ' ' ? 3 : 2) {
        if (points[2] == ' ')
            continue;
        double px = x - (points[0] - '0'), py = y - (points[1] - '0');
        double dx = points[2] - points[0], dy = points[3] - points[1];
        double along = fmin(1, fmax(0, (px * dx + py * dy) / fmax(1, dx * dx + dy * dy)));

        nearest = fmin(nearest, hypot(px - along * dx, py - along * dy));
    }
    return nearest;
}

void canvas_write(canvas *image, double x, double y, double size, colour ink, const char *text)
{
    double unit = size / DIGIT_HEIGHT;
    double left = x - unit * ((double)strlen(text) * ADVANCE - 2) / 2;

    for (; *text; text++) {
        const char *points = strokes[*text & 127];

        for (int row = (int)(y - 9 * unit); points && row < y + 4 * unit; row++) {
            for (int column = (int)(left - 2 * unit); column < left + 6 * unit; column++) {
                double away =
                    distance_to(points, (column - left) / unit, BASELINE + (y - row) / unit);

                blend(image, column, row, ink, fmin(1, fmax(0, (PEN_RADIUS - away) * unit + 0.5)));
            }
        }
        left += ADVANCE * unit;
    }
}

void canvas_save(const canvas *image, const char *path)
{
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = (png_uint_32)image->width,
                     .height = (png_uint_32)image->height,
                     .format = PNG_FORMAT_RGB};

    if (!png_image_write_to_file(&png, path, 0, image->pixels, 0, NULL))
        job_abort("cannot write %s: %s", path, png.message);
}
