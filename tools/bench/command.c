/* The options of `cairn bench`, its rounds of trials, and its report. */
#include "bench.h"
#include "contenders.h"
#include "harness/meters.h"

#include <fnmatch.h>
#include <getopt.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_PATTERNS = 64,
    MOST_ROUNDS = 99,
    MOST_SECONDS = 600,
    WRONG_CALL = 2,
    GO_ON = -1,
};

static const char usage[] =
    "Usage: cairn bench [channel|events|ffs|cod|stones|topics|evpath|flexpath|adios|fabric|wan] "
    "[OPTION]...\n"
    "Measures Cairn on this host, beside the hardware's limit: the fastest of a few bare programs\n"
    "that do only the copies and system calls of the case, or for a snippet the same C under -O2.\n"
    "With no suite, it runs all but fabric, which needs the ofi transport, and wan, which needs\n"
    "the network that 'tools/quickstart bench wan' makes.\n"
    "\n"
    "  --case PATTERN  run only the cases that match, such as shm-1MB or 'tcp-*'; may be repeated\n"
    "  --only PATTERN  run only the contenders that match, such as cairn or 'limit-*'\n"
    "  --seconds S     measure each trial for this long (default 0.2, at most 600)\n"
    "  --rounds N      take the median of this many trials (default 3, at most 99)\n"
    "  --list          name the cases and their contenders, and run nothing\n"
    "  --json          print a list of rows in JSON\n"
    "  --help          show this text\n"
    "\n"
    "Cases named shm-* and tcp-* use the copying calls; view-* use borrowed buffers and views.\n"
    "A baseline is Cairn's own figure in a smaller graph, or with one subscriber.\n"
    "The suites evpath and adios, and python-*, are run by 'tools/quickstart bench'; here they\n"
    "give only what those programs are held against, and only if they are named.\n"
    "Cairn's settings are taken from the environment, as CAIRN_KEY.\n"
    "The exit status is 1 if a trial fails or delivers wrong data, and 2 for a wrong call.\n";

static const char *const role_names[BENCH_ROLES] = {"cairn", "encrypted", "memcpy", "baseline",
                                                    "limit"};

typedef struct options {
    const char *suite;
    const char *patterns[MOST_PATTERNS];
    size_t pattern_count;
    const char *only;
    double seconds;
    size_t rounds;
    bool list;
    bool json;
} options;

static int wrong_call(const char *complaint, const char *subject)
{
    fprintf(stderr, "cairn bench: %s '%s'; see 'cairn bench --help'\n", complaint, subject);
    return WRONG_CALL;
}

/* Returns 0 for anything but a number above 0 and up to `most`. */
static double positive(const char *text, double most)
{
    char *end;
    double value = strtod(text, &end);
    return *end == '\0' && value > 0 && value <= most ? value : 0;
}

static int take_option(options *chosen, int option, const char *word)
{
    switch (option) {
    case 'c':
        if (chosen->pattern_count == MOST_PATTERNS)
            return wrong_call("at most 64 patterns may be given, which leaves out", optarg);
        chosen->patterns[chosen->pattern_count++] = optarg;
        return GO_ON;
    case 'o':
        chosen->only = optarg;
        return GO_ON;
    case 's':
        chosen->seconds = positive(optarg, MOST_SECONDS);
        return chosen->seconds > 0 ? GO_ON
                                   : wrong_call("--seconds is above 0 and up to 600, not", optarg);
    case 'r':
        chosen->rounds = (size_t)positive(optarg, MOST_ROUNDS);
        return chosen->rounds > 0 && (double)chosen->rounds == positive(optarg, MOST_ROUNDS)
                   ? GO_ON
                   : wrong_call("--rounds is a whole number from 1 to 99, not", optarg);
    case 'l':
        chosen->list = true;
        return GO_ON;
    case 'j':
        chosen->json = true;
        return GO_ON;
    case 'h':
        fputs(usage, stdout);
        return EXIT_SUCCESS;
    case ':':
        return wrong_call("a value must follow", word);
    default:
        return wrong_call("there is no option",
                          optopt && word[1] != '-' ? (char[]){'-', (char)optopt, '\0'} : word);
    }
}

static bool is_suite(const char *name)
{
    for (size_t c = 0; c < bench_case_count; c++)
        if (strcmp(bench_suite(&bench_cases[c]), name) == 0)
            return true;
    return false;
}

/* Returns GO_ON, or the exit status. */
static int parse(int argc, char **argv, options *chosen)
{
    static const struct option known[] = {
        {"case", required_argument, NULL, 'c'},    {"only", required_argument, NULL, 'o'},
        {"seconds", required_argument, NULL, 's'}, {"rounds", required_argument, NULL, 'r'},
        {"list", no_argument, NULL, 'l'},          {"json", no_argument, NULL, 'j'},
        {"help", no_argument, NULL, 'h'},          {0},
    };
    optind = 0;
    for (int option; (option = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        int status = take_option(chosen, option, argv[optind - 1]);
        if (status != GO_ON)
            return status;
    }
    if (optind < argc)
        chosen->suite = argv[optind++];
    if (optind < argc)
        return wrong_call("one suite may be named, which leaves out", argv[optind]);
    if (chosen->suite && !is_suite(chosen->suite))
        return wrong_call(
            "the suites are channel, events, ffs, cod, stones, topics, evpath, flexpath, adios, "
            "fabric and wan, not",
            chosen->suite);
    return GO_ON;
}

static bool matches(const options *chosen, const bench_case *test, const char *pattern)
{
    return (chosen->suite ? strcmp(chosen->suite, bench_suite(test)) == 0
                          : !test->fabric && !test->link) &&
           fnmatch(pattern, test->name, 0) == 0;
}

static bool runs(const options *chosen, const bench_contender *contender, const bench_case *test)
{
    return contender->enters(test) && fnmatch(chosen->only, contender->name, 0) == 0;
}

static bool is_chosen(const options *chosen, const bench_case *test)
{
    bool named = chosen->pattern_count == 0 && (chosen->list || !test->external) &&
                 matches(chosen, test, "*");
    for (size_t i = 0; i < chosen->pattern_count; i++)
        named = named || matches(chosen, test, chosen->patterns[i]);
    for (size_t i = 0; named && i < bench_contender_count; i++)
        if (runs(chosen, &bench_contenders[i], test))
            return true;
    return named && chosen->list && test->external;
}

/* A pattern that selects nothing is a mistake, and must not pass for a clean run. */
static int check_patterns(const options *chosen)
{
    for (size_t i = 0; i < chosen->pattern_count; i++) {
        bool used = false;
        for (size_t c = 0; c < bench_case_count; c++)
            used = used || matches(chosen, &bench_cases[c], chosen->patterns[i]);
        if (!used)
            return wrong_call("--list shows no case like", chosen->patterns[i]);
    }
    for (size_t c = 0; c < bench_case_count; c++)
        if (is_chosen(chosen, &bench_cases[c]))
            return GO_ON;
    return wrong_call("--list shows no contender in these cases like", chosen->only);
}

static json_t *describe(const options *chosen, const bench_case *test)
{
    const bench_meter *meter = bench_meter_of(test);
    json_t *contenders = json_object();

    for (const bench_contender *c = bench_contenders; c < bench_contenders + bench_contender_count;
         c++)
        if (runs(chosen, c, test))
            json_object_set_new(contenders, c->name,
                                json_pack("{ss}", "role", role_names[c->role]));
    json_t *row = json_pack("{ss ss ss sb si so}", "suite", bench_suite(test), "case", test->name,
                            "unit", meter->unit, "more_is_better", meter->more_is_better,
                            "processes", bench_processes(test), "contenders", contenders);
    if (test->ratio > 0) {
        json_object_set_new(row, "target_ratio", json_real(test->ratio));
        json_object_set_new(row, "target_basis", json_string(test->of_limit ? "limit" : "peer"));
    } else if (test->ceiling > 0) {
        json_object_set_new(row, "target_ceiling", json_real(test->ceiling));
    }
    return row;
}

/* Gives the row a contender's figure, and makes that its role's unless another's is better. */
static void record(json_t *row, const bench_case *test, const bench_contender *contender,
                   double figure)
{
    const char *role = role_names[contender->role];
    json_t *best = json_object_get(row, role);
    json_t *entry = json_object_get(json_object_get(row, "contenders"), contender->name);

    json_object_set_new(entry, "figure", json_real(figure));
    if (!json_is_real(best) ||
        (figure > json_real_value(best)) == bench_meter_of(test)->more_is_better)
        json_object_set_new(row, role, json_real(figure));
}

/* Each round runs every contender once, so that a slow spell of the machine falls on them all. */
static bool measure(const options *chosen, const bench_case *test, json_t *row)
{
    double figures[bench_contender_count][MOST_ROUNDS];
    bool failed[bench_contender_count], ok = true;

    memset(failed, 0, sizeof failed);
    json_object_set_new(row, role_names[BENCH_CAIRN], json_null());
    json_object_set_new(row, role_names[BENCH_LIMIT], json_null());
    for (size_t round = 0; round < chosen->rounds; round++) {
        for (size_t i = 0; i < bench_contender_count; i++) {
            const bench_contender *contender = &bench_contenders[i];
            bench_trial trial = {bench_case_of(contender, test), contender->driver,
                                 contender->tuning, chosen->seconds};
            if (failed[i] || !runs(chosen, contender, test))
                continue;
            if (!bench_fork_trial(&trial, &figures[i][round])) {
                fprintf(stderr, "cairn bench: %s failed in %s\n", contender->name, test->name);
                failed[i] = true;
                ok = false;
            } else if (round + 1 == chosen->rounds) {
                record(row, test, contender, bench_median(figures[i], chosen->rounds));
            }
        }
    }
    return ok;
}

static void print_figure(const json_t *figure)
{
    double value = json_real_value(figure);
    if (json_is_real(figure))
        printf(" %12.*f", value >= 100 ? 0 : value >= 10 ? 1 : 3, value);
    else
        printf(" %12s", "-");
}

static void print_heading(const options *chosen)
{
    printf("%-8s %-18s %-11s", "suite", "case", "unit");
    for (size_t role = 0; !chosen->list && role < BENCH_ROLES; role++)
        printf(" %12s", role_names[role]);
    puts(chosen->list ? " contenders" : "");
}

static void print_row(const options *chosen, const bench_case *test, const json_t *row)
{
    printf("%-8s %-18s %-11s", bench_suite(test), test->name, bench_meter_of(test)->unit);
    for (size_t role = 0; !chosen->list && role < BENCH_ROLES; role++)
        print_figure(json_object_get(row, role_names[role]));
    for (size_t i = 0; chosen->list && i < bench_contender_count; i++)
        if (runs(chosen, &bench_contenders[i], test))
            printf(" %s", bench_contenders[i].name);
    putchar('\n');
}

static int run(const options *chosen)
{
    json_t *rows = json_array();
    bool ok = true;

    if (!chosen->json)
        print_heading(chosen);
    for (const bench_case *test = bench_cases; test < bench_cases + bench_case_count; test++) {
        if (!is_chosen(chosen, test))
            continue;
        json_t *row = describe(chosen, test);
        if (json_array_append_new(rows, row) != 0)
            bench_fail("out of memory");
        if (!chosen->list && !measure(chosen, test, row))
            ok = false;
        if (!chosen->json)
            print_row(chosen, test, row);
    }
    if (chosen->json) {
        json_dumpf(rows, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
        putchar('\n');
    }
    json_decref(rows);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

int bench_command(int argc, char **argv)
{
    options chosen = {.only = "*", .seconds = 0.2, .rounds = 3};
    int status = parse(argc, argv, &chosen);
    if (status == GO_ON)
        status = check_patterns(&chosen);
    return status == GO_ON ? run(&chosen) : status;
}
