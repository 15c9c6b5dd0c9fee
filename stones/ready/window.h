/* The body of a window stone. doc/windows.md says what it does. */
#ifndef STONES_WINDOW_H
#define STONES_WINDOW_H

#include "stones/ready/panes.h"
#include "stones/ready/ready.h"

#define NEVER INT64_MIN /* earlier than any time */

typedef enum window_clock {
    BY_COUNT,
    BY_ARRIVAL,
    BY_FIELD,
} window_clock;

typedef enum column_source {
    COLUMN_COUNT,
    COLUMN_START,
    COLUMN_END,
    COLUMN_KEY,
    COLUMN_MEASURE,
} column_source;

/* A field of the output, and what fills it. */
typedef struct column {
    field to;
    column_source source;
    size_t index; /* of a part of the key, or of a measure */
} column;

/* The input of a snippet; without the events, what stands for a window that has failed. */
typedef struct window_view {
    double start, end;
    int64_t count;
    void *events;
} window_view;

typedef struct window {
    outlet out;
    const recipe *recipe;
    const cairn_type *input, *view;
    window_clock clock;
    int64_t size, step, lateness;
    field time;
    key_fields key;
    measure_list measures;
    CM_ARRAY(column) columns;

    panes *panes;
    int64_t *reach;   /* the latest time that each input has had, less the lateness */
    size_t awaited;   /* an input that the next window was last found to wait for */
    int64_t closed;   /* windows that end by then are over, and earlier events are late */
    int64_t next_end; /* of the next window, while any cell is sealed */
    int64_t from, to; /* the pane that was used last */
    cm_timer alarm;

    key_buffer key_bytes;
    tally total;
    CM_ARRAY(char) records;
} window;

extern const stone_kind window_kind;

/* Without declared inputs, all events are of one. */
static inline size_t window_input_count(const window *self)
{
    return CM_MAX(self->recipe->input_count, 1);
}

/* window_output.c */

/* Reads the keys `output`, and `compute` or `snippet`. */
cairn_status window_read_output(window *self, recipe *from);
/* Gives what is in a queue. It lets go of the lock. */
void window_give(window *self, const group *owner, int64_t start, int64_t end);

/* window_state.c */

void window_save(cairn_stone *stone, parcel *out);
void window_load(cairn_stone *stone, parcel *in);

#endif
