#include "test/adios1/support.h"

static void call_test(const cairn_group *group, const void *arg)
{
    (void)group;
    (*(void (*const *)(void))arg)();
}

void run_alone(void (*test)(void))
{
    job_run(1, call_test, (const void *)&test);
}

double cell_of(int step, int row, int column)
{
    return 100 * step + 10 * row + column;
}

static void fill_rows(double rows[2][COLUMNS], int step, int first_row)
{
    for (int i = 0; i < 2 * COLUMNS; i++)
        rows[i / COLUMNS][i % COLUMNS] = cell_of(step, first_row + i / COLUMNS, i % COLUMNS);
}

void put_rows(cairn_publisher *out, int step, size_t first_row)
{
    double rows[2][COLUMNS];

    fill_rows(rows, step, (int)first_row);
    assert_ok(cairn_put(out, "T", CAIRN_FLOAT64, 2, INDEXES(ROWS, COLUMNS), INDEXES(first_row, 0),
                        INDEXES(2, COLUMNS), rows));
}

void begin_usual_step(cairn_publisher *out)
{
    int step = (int)cairn_publisher_step(out);

    assert_ok(cairn_begin_step(out, DEADLINE));
    assert_ok(cairn_put_value(out, "/n", CAIRN_INT32, &step));
    put_rows(out, step, 0);
    put_rows(out, step, 2);
}

void put_steps(cairn_publisher *out, int count)
{
    for (int i = 0; i < count; i++) {
        begin_usual_step(out);
        assert_ok(cairn_end_step(out));
    }
}

cairn_publisher *publish(const char *settings)
{
    cairn_publisher *out;

    assert_ok(cairn_publish(NAME, NULL, settings, &out));
    return out;
}

void write_file(int steps)
{
    cairn_publisher *out = publish("keep=on");

    put_steps(out, steps);
    assert_ok(cairn_publisher_close(out));
}

void write_bp_file(void)
{
    FILE *bp = fopen(NAME, "w");

    assert_int_equal(fwrite(INDEXES(0, 0, 0, 1, 2, 3, 0), 1, 52, bp) + fclose(bp), 52);
}

void write_adios_step(const char *name, const char *mode, int step)
{
    double rows[2][COLUMNS];
    int64_t file;

    assert_works(adios_open(&file, "heat", name, mode, 0));
    assert_works(adios_write(file, "/n", &step));
    for (int row = 0; row < ROWS; row += 2) {
        fill_rows(rows, step, row);
        assert_works(adios_write(file, "row", &row));
        assert_works(adios_write(file, "T", rows));
    }
    assert_works(adios_close(file));
}

ADIOS_FILE *open_file(void)
{
    ADIOS_FILE *file = adios_read_open_file(NAME, ADIOS_READ_METHOD_BP, 0);

    assert_non_null(file);
    return file;
}

ADIOS_FILE *open_stream(enum ADIOS_READ_METHOD method, float timeout)
{
    return adios_read_open(NAME, method, MPI_COMM_WORLD, ADIOS_LOCKMODE_NONE, timeout);
}

int read_now(ADIOS_FILE *file, ADIOS_SELECTION *selection, const char *name, int from, int steps,
             void *data)
{
    int code = adios_schedule_read(file, selection, name, from, steps, data);

    adios_selection_delete(selection);
    if (!code)
        code = adios_perform_reads(file, 1);
    assert_int_equal(code, adios_errno);
    return code;
}

void assert_at(ADIOS_FILE *stream, int step)
{
    double cells[CELLS];
    int number;

    assert_int_equal(adios_errno, 0);
    assert_int_equal(stream->current_step, step);
    assert_works(read_now(stream, NULL, "/n", 0, 1, &number));
    assert_int_equal(number, step);
    assert_works(read_now(stream, NULL, "T", 0, 1, cells));
    for (int i = 0; i < CELLS; i++)
        assert_true(cells[i] == cell_of(step, i / COLUMNS, i % COLUMNS));
}
