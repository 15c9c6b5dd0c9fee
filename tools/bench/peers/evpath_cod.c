/* EVPath's CoD. It has one tier, no array functions, and checks nothing while it runs. */
#include "../harness/programs.h"
#include "../harness/task.h"
#include "evpath_formats.h"
#include "peer.h"

#include <cod.h>

typedef int compiled(const bench_grid *input, bench_grid *output);

/* The types are declared once, outside the time, as Cairn's are made once. */
static cod_parse_context declare(void)
{
    cod_parse_context context = new_cod_parse_context();

    cod_add_struct_type(bench_formats(bench_grid_layout), context);
    cod_subroutine_declaration("int snippet(grid *input, grid *output)", context);
    return context;
}

static cod_code compile(const bench_case *test, cod_parse_context context)
{
    cod_code code = cod_code_gen((char *)test->program->text, context);

    if (!code)
        bench_fail("CoD could not compile %s", test->name);
    return code;
}

/* CoD sizes an array by only one of its dimensions, so a matrix has to be there already. */
static bench_grid make_output(const bench_case *test, const bench_grid *input)
{
    if (test->program != &bench_transpose)
        return (bench_grid){0};
    return (bench_grid){
        .rows = input->columns, .columns = input->rows, .m = bench_make_output(input).m};
}

static void work(bench_task *task)
{
    const bench_case *test = task->test;
    bench_grid input = bench_make_input(test), output = make_output(test, &input);
    cod_parse_context context = declare();
    cod_code code = compile(test, context);

    if (test->job == BENCH_COMPILE) {
        while (bench_again(task)) {
            cod_code_free(code);
            code = compile(test, context);
        }
    } else {
        while (bench_again(task))
            ((compiled *)code->func)(&input, &output);
    }
    bench_check_outcome(test, &input, ((compiled *)code->func)(&input, &output), &output);
}

const bench_driver bench_peer = {.work = work};
