/* ADIOS2. The words are an engine, its parameters, and "locked" or "unlocked" for the definitions
 * and selections. Neither SST nor SSC has spans or views, so a zero-copy case uses the same calls.
 */
#include "peer.h"

#include <adios2_c.h>
#include <string.h>

static adios2_adios *adios;
static adios2_io *io;
static adios2_engine *engine;
static adios2_variable *variables[BENCH_MAX_VARIABLES];
static bench_arrays arrays;

/* ADIOS2 has printed the cause. */
static void must(bool ok, const char *what)
{
    if (!ok)
        bench_fail("ADIOS2 could not %s", what);
}

static void define_variables(void)
{
    for (size_t v = 0; v < arrays.variables; v++) {
        variables[v] = adios2_define_variable(io, arrays.names[v], adios2_type_double, arrays.ndims,
                                              arrays.shape, arrays.start, arrays.count,
                                              adios2_constant_dims_true);
        must(variables[v], "define a variable");
    }
}

static void open_stream(bench_rank *rank)
{
    MPI_Comm side;

    bench_describe(&rank->test->shape, &rank->box, &arrays);
    MPI_Comm_split(MPI_COMM_WORLD, rank->publishes, rank->index, &side);
    must((adios = adios2_init(side)) && (io = adios2_declare_io(adios, "bench")), "start");
    must(!adios2_set_engine(io, bench_peer_word(rank, 0)) &&
             !adios2_set_parameters(io, bench_peer_word(rank, 1)),
         "take its settings");
    if (rank->publishes)
        define_variables();
    engine = adios2_open(io, "steps", rank->publishes ? adios2_mode_write : adios2_mode_read);
    must(engine, "open the stream");
    if (strcmp(bench_peer_word(rank, 2), "locked") == 0)
        (rank->publishes ? adios2_lock_writer_definitions : adios2_lock_reader_selections)(engine);
}

static adios2_step_status begin_step(const bench_rank *rank)
{
    adios2_step_status status;
    adios2_step_mode mode = rank->publishes ? adios2_step_mode_append : adios2_step_mode_read;
    must(!adios2_begin_step(engine, mode, -1, &status), "begin a step");
    return status;
}

static void send_step(bench_rank *rank)
{
    must(begin_step(rank) == adios2_step_status_ok, "begin a step");
    for (size_t v = 0; v < arrays.variables; v++)
        must(
            !adios2_put(engine, variables[v], rank->array + v * arrays.words, adios2_mode_deferred),
            "put");
    must(!adios2_end_step(engine), "end a step");
}

static void receive(bench_rank *rank)
{
    must(begin_step(rank) == adios2_step_status_ok, "find the next step");
    for (size_t v = 0; v < arrays.variables; v++) {
        adios2_variable *variable = adios2_inquire_variable(io, arrays.names[v]);
        must(
            variable && !adios2_set_selection(variable, arrays.ndims, arrays.start, arrays.count) &&
                !adios2_get(engine, variable, rank->array + v * arrays.words, adios2_mode_deferred),
            "get");
    }
    must(!adios2_end_step(engine), "end a step");
    bench_consume(rank, rank->array);
}

static void close_stream(bench_rank *rank)
{
    if (!rank->publishes)
        must(begin_step(rank) == adios2_step_status_end_of_stream, "find the end of the stream");
    must(!adios2_close(engine) && !adios2_finalize(adios), "close");
}

const bench_driver bench_peer = {open_stream, NULL, send_step, receive, close_stream, NULL};
