/* An ADIOS 1 program, which is built on Cairn and on ADIOS. The word is a write method. FLEXPATH
 * streams; with any other, each step is a file, and the board tells the readers when it is whole,
 * which spares them looking for it. */
#include "peer.h"

#include <adios.h>
#include <adios_read.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    FILES = 2, /* whose names are used in turn, so that they stay in the page cache */
    TEXT_SIZE = 128,
};

static MPI_Comm side;
static bool streams;
static bench_arrays arrays;
static ADIOS_FILE *input;
static ADIOS_SELECTION *selection;

static void must(bool ok)
{
    if (!ok)
        bench_fail("ADIOS: %s", adios_errmsg());
}

static const char *listed(char *text, const uint64_t *numbers)
{
    int length = 0;

    for (size_t d = 0; d < arrays.ndims; d++)
        length +=
            snprintf(text + length, TEXT_SIZE - length, "%s%" PRIu64, d ? "," : "", numbers[d]);
    return text;
}

static void declare_group(const char *method)
{
    char count[TEXT_SIZE], shape[TEXT_SIZE], start[TEXT_SIZE];
    int64_t group;

    must(!adios_init_noxml(side));
    adios_declare_group(&group, "bench", "", adios_stat_no);
    adios_select_method(group, method, "", "");
    must(!adios_errno);
    for (size_t v = 0; v < arrays.variables; v++)
        must(adios_define_var(group, arrays.names[v], "", adios_double, listed(count, arrays.count),
                              listed(shape, arrays.shape), listed(start, arrays.start)));
}

static void open_stream(bench_rank *rank)
{
    bench_describe(&rank->test->shape, &rank->box, &arrays);
    MPI_Comm_split(MPI_COMM_WORLD, rank->publishes, rank->index, &side);
    streams = strcmp(bench_peer_word(rank, 0), "FLEXPATH") == 0;
    if (rank->publishes) {
        declare_group(bench_peer_word(rank, 0));
        return;
    }
    must(!adios_read_init_method(streams ? ADIOS_READ_METHOD_FLEXPATH : ADIOS_READ_METHOD_BP, side,
                                 ""));
    selection = adios_selection_boundingbox((int)arrays.ndims, arrays.start, arrays.count);
}

static const char *name_of(uint64_t step)
{
    static const char *const files[FILES] = {"even.bp", "odd.bp"};

    return streams ? "steps" : files[step % FILES];
}

static void send_step(bench_rank *rank)
{
    int64_t output;

    /* A writer does not wait for a reader, and could fill its store before one attached. */
    if (streams && rank->step == 1)
        bench_await_consumed(rank, 1);
    if (!streams && rank->step >= FILES)
        bench_await_consumed(rank, rank->step - FILES + 1);
    must(!adios_open(&output, "bench", name_of(rank->step), "w", side));
    for (size_t v = 0; v < arrays.variables; v++)
        must(!adios_write(output, arrays.names[v], rank->array + v * arrays.words));
    must(!adios_close(output));
}

static void find_step(const bench_rank *rank)
{
    if (!streams) {
        for (int writer = 0; writer < rank->test->shape.ranks; writer++)
            bench_await(&rank->board->seats[writer].steps, rank->step + 1);
        input = adios_read_open_file(name_of(rank->step), ADIOS_READ_METHOD_BP, side);
    } else if (rank->step == 0) {
        input = adios_read_open(name_of(0), ADIOS_READ_METHOD_FLEXPATH, side,
                                ADIOS_LOCKMODE_CURRENT, -1);
    } else {
        must(!adios_advance_step(input, 0, -1));
    }
    must(input);
}

static void receive(bench_rank *rank)
{
    find_step(rank);
    for (size_t v = 0; v < arrays.variables; v++)
        must(!adios_schedule_read(input, selection, arrays.names[v], 0, 1,
                                  rank->array + v * arrays.words));
    must(!adios_perform_reads(input, 1));
    if (streams)
        adios_release_step(input);
    else
        must(!adios_read_close(input));
    bench_consume(rank, rank->array);
}

static void close_stream(bench_rank *rank)
{
    if (rank->publishes)
        must(!adios_finalize(rank->index));
    else if (streams)
        must(adios_advance_step(input, 0, -1) == err_end_of_stream && !adios_read_close(input));
}

const bench_driver bench_peer = {open_stream, NULL, send_step, receive, close_stream, NULL};
