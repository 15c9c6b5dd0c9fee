/* What the tests of ADIOS 1's calls share. They never start MPI, as serial programs do not. Those
 * of reading write with Cairn's own calls. */
#ifndef TEST_ADIOS1_SUPPORT_H
#define TEST_ADIOS1_SUPPORT_H

#include "flexpath/adios1/marks.h"
#include "test/support/ranks.h"

#include <adios.h>
#include <adios_read.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NAME "heat.bp"
#define INDEXES(...) ((uint64_t[]){__VA_ARGS__})

/* Defines a test that runs in one process of its own. */
#define ALONE(name)                                                                                \
    static void name##_rank(void);                                                                 \
    static void name(SCENE_STATE)                                                                  \
    {                                                                                              \
        run_alone(name##_rank);                                                                    \
    }                                                                                              \
    static void name##_rank(void)
void run_alone(void (*test)(void));

#define assert_adios(call, code) assert_int_equal(((void)(call), adios_errno), code)
#define assert_works(call) assert_adios(call, err_no_error)

/* The array "T" is 4 by 6, in two blocks of two rows, and the scalar "/n" is the step's number. */
enum {
    ROWS = 4,
    COLUMNS = 6,
    CELLS = ROWS * COLUMNS
};
double cell_of(int step, int row, int column);
void put_rows(cairn_publisher *out, int step, size_t first_row);
void begin_usual_step(cairn_publisher *out);
void put_steps(cairn_publisher *out, int count);
cairn_publisher *publish(const char *settings);
/* A finished, kept log. */
void write_file(int steps);
/* A file with the footer of one that ADIOS wrote. */
void write_bp_file(void);
/* Writes a usual step with ADIOS's calls, through a group "heat" that also has the scalar "row". */
void write_adios_step(const char *name, const char *mode, int step);

ADIOS_FILE *open_file(void);
ADIOS_FILE *open_stream(enum ADIOS_READ_METHOD method, float timeout);
/* Schedules and performs one read, deletes the selection, and gives adios_errno. */
int read_now(ADIOS_FILE *file, ADIOS_SELECTION *selection, const char *name, int from, int steps,
             void *data);
/* That a stream is at a usual step. */
void assert_at(ADIOS_FILE *stream, int step);

#endif
