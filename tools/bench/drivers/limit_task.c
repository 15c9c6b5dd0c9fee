/* The limits of the ffs and cod suites. */
#include "../harness/programs.h"
#include "../harness/task.h"
#include "limit.h"

#include <string.h>

/* Reads and writes as many bytes in all as the case does. */
static void copy_bytes(bench_task *task)
{
    size_t size = bench_traffic(task->test) / 2;
    char *from = memset(bench_allocate(size), 1, size), *to = bench_allocate(size);

    while (bench_again(task)) {
        memcpy(to, from, size);
        __asm__ volatile("" : : "r"(to) : "memory");
    }
    if (memcmp(to, from, size) != 0)
        bench_fail("%s: the copy has wrong data", task->test->name);
}

static void call_function(bench_task *task)
{
    bench_grid input = bench_make_input(task->test), output = bench_make_output(&input);
    int value = 0;

    while (bench_again(task))
        value = task->test->program->function(&input, &output);
    bench_check_outcome(task->test, &input, value, &output);
}

const bench_driver bench_memcpy_limit = {.work = copy_bytes};
const bench_driver bench_c_limit = {.work = call_function};
