#include "cm/base/array.h"
#include "stones/codec/codec.h"

#include <string.h>

enum {
    WIDEST = 128, /* elements of a row */
    DEPTH = 4,    /* planes */
};

/* The middle of a few planes, or of some rows: neighbours in every dimension stay neighbours. */
size_t codec_sample(const cm_load *load, char out[CODEC_SAMPLE], cm_grain *grain)
{
    size_t row = load->grain.row * load->grain.width, plane = row * load->grain.rows;
    size_t unit = plane ? plane : row;

    *grain = load->grain;
    if (unit <= CODEC_SAMPLE / DEPTH || row * DEPTH > load->raw_size) {
        size_t size = CM_MIN(load->raw_size, CODEC_SAMPLE);

        size -= size % CM_MAX(unit && unit <= size ? unit : grain->width, 1);
        memcpy(out, load->raw, size);
        return size;
    }

    size_t planes = grain->rows > 1 && plane * DEPTH <= load->raw_size ? DEPTH : 1;
    size_t all_rows = planes > 1 ? grain->rows : load->raw_size / row;

    grain->row = CM_MIN(grain->row, WIDEST);

    size_t width = grain->row * grain->width;

    grain->rows = CM_MIN(all_rows, CODEC_SAMPLE / (planes * width));

    const char *first = load->raw + (all_rows - grain->rows) / 2 * row +
                        (load->grain.row - grain->row) / 2 * grain->width;

    for (size_t i = 0; i < planes * grain->rows; i++)
        memcpy(out + i * width, first + i / grain->rows * plane + i % grain->rows * row, width);
    return planes * grain->rows * width;
}
