/* Cairn in the cod suite. */
#include "../harness/meters.h"
#include "../harness/programs.h"
#include "../harness/task.h"
#include "cairn.h"

#include <cairn/snippets.h>

enum {
    SECONDS_TO_OPTIMISE = 20
};

static void call_until_optimised(cairn_snippet *snippet, const bench_grid *input)
{
    double deadline = bench_now() + SECONDS_TO_OPTIMISE;
    cairn_snippet_info info;
    cairn_outcome outcome;

    do {
        bench_must(cairn_snippet_call(snippet, input, NULL, &outcome));
        cairn_snippet_inspect(snippet, &info);
    } while (!info.optimised && bench_now() < deadline);
    if (!info.optimised)
        bench_fail("the snippet was not optimised in %d s: %s", SECONDS_TO_OPTIMISE, info.detail);
}

static void work(bench_task *task)
{
    const bench_case *test = task->test;
    const cairn_type *type = bench_type(bench_grid_layout);
    const cairn_snippet_spec spec = {
        .source = test->job == BENCH_BUILT_IN ? test->program->built_in : test->program->text,
        .input = type,
        .output = test->program->filter ? NULL : type,
        .settings =
            test->job == BENCH_TINYCC || test->job == BENCH_BUILT_IN ? "optimise=off" : NULL,
    };
    bench_grid input = bench_make_input(test);
    cairn_snippet *snippet;
    cairn_outcome outcome;

    bench_must(cairn_snippet_compile(&spec, &snippet));
    if (test->job == BENCH_OPTIMISED)
        call_until_optimised(snippet, &input);
    if (test->job == BENCH_COMPILE) {
        while (bench_again(task)) {
            cairn_snippet_free(snippet);
            bench_must(cairn_snippet_compile(&spec, &snippet));
        }
    } else {
        while (bench_again(task))
            bench_must(cairn_snippet_call(snippet, &input, NULL, &outcome));
    }
    bench_must(cairn_snippet_call(snippet, &input, NULL, &outcome));
    bench_check_outcome(test, &input, outcome.value, outcome.output);
    cairn_snippet_free(snippet);
}

const bench_driver bench_cairn_snippets = {.work = work};
