/* The reduce suite's program: a publisher here, and a subscriber in the namespace BENCH_FAR_SITE.
 *
 *     reduce get|ask FIELD MB STEPS SETTINGS [STEP COMMAND]
 *
 * FIELD is smooth, noise, or a file from atoms.c. Steps go one at a time, and it prints how many
 * milliseconds each took from cairn_end_step until it was read. COMMAND runs before that STEP. */
#include <cairn/query.h>

#include <err.h>
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define OK(call) ((call) == CAIRN_OK ? (void)0 : errx(1, "%s", cairn_last_error()))

typedef struct array {
    const char *name;
    cairn_kind kind;
    size_t ndims, shape[3], count;
    void *data, *got;
} array;

static array arrays[3];
static size_t array_count;
static int published[2], finished[2];

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void *allocate(size_t size)
{
    void *memory = malloc(size);

    if (!memory)
        errx(1, "out of memory");
    return memset(memory, 1, size);
}

static array *add(array made)
{
    made.count = made.shape[0];
    for (size_t d = 1; d < made.ndims; d++)
        made.count *= made.shape[d];
    made.data = allocate(made.count * cairn_kind_size(made.kind));
    arrays[array_count] = made;
    return &arrays[array_count++];
}

/* Two waves, of 120 to 480 cells, across a cube; or uniform noise. */
static void make_field(bool smooth, double megabytes)
{
    size_t side = (size_t)cbrt(megabytes * 1e6 / 8),
           depth = (size_t)(megabytes * 1e6 / 8) / side / side;
    double *at = add((array){"field", CAIRN_FLOAT64, 3, .shape = {depth, side, side}})->data;

    for (size_t i = 0; i < depth * side * side; i++) {
        size_t row = i / side, plane = row / side;
        double x = (double)(i % side), y = (double)(row % side), z = (double)plane;

        at[i] = smooth ? sin(x * .041 + z * .013) * cos(y * .029) + .5 * sin(z * .053 + y * .017)
                       : drand48();
    }
}

static void read_atoms(const char *path)
{
    FILE *file = fopen(path, "rb");
    size_t atoms;

    if (!file || fread(&atoms, sizeof atoms, 1, file) != 1)
        err(1, "%s", path);
    add((array){"id", CAIRN_INT32, 1, .shape = {atoms}});
    add((array){"x", CAIRN_FLOAT64, 2, .shape = {atoms, 3}});
    add((array){"v", CAIRN_FLOAT64, 2, .shape = {atoms, 3}});
    for (array *one = arrays; one < arrays + array_count; one++) {
        if (fread(one->data, cairn_kind_size(one->kind), one->count, file) != one->count)
            errx(1, "%s is short", path);
    }
    fclose(file);
}

static cairn_answer summarise(const array *field)
{
    const double *values = field->data;
    cairn_answer all = {field->count, .min = INFINITY, .max = -INFINITY};

    for (size_t i = 0; i < field->count; i++) {
        all.min = fmin(all.min, values[i]);
        all.max = fmax(all.max, values[i]);
        all.sum += values[i];
    }
    return all;
}

static void check(const array *sent, double bound)
{
    const double *a = sent->data, *b = sent->got;
    size_t size = sent->count * cairn_kind_size(sent->kind);

    for (size_t i = 0; bound > 0 && i < sent->count; i++) {
        if (!(fabs(a[i] - b[i]) <= bound))
            errx(1, "element %zu is %g, and not within %g of %g", i, b[i], bound, a[i]);
    }
    if (bound == 0 && memcmp(a, b, size) != 0)
        errx(1, "\"%s\" has come wrong", sent->name);
    memset(sent->got, 0, size);
}

static void subscribe(bool asks, const char *settings)
{
    cairn_answer answer, truth = array_count == 1 ? summarise(arrays) : (cairn_answer){0};
    double bound = strstr(settings, "error_bound=0.1%") ? (truth.max - truth.min) / 1000 : 0, start;
    const char *far = getenv("BENCH_FAR_SITE");
    cairn_subscriber *in;

    if (!far || setns(open(far, O_RDONLY), CLONE_NEWNET) < 0)
        err(1, "cannot enter BENCH_FAR_SITE");
    for (size_t i = 0; !asks && i < array_count; i++)
        arrays[i].got = allocate(arrays[i].count * cairn_kind_size(arrays[i].kind));
    OK(cairn_subscribe("field", NULL, settings, &in));
    while (write(finished[1], "", 1) == 1 && read(published[0], &start, sizeof start) > 0) {
        OK(cairn_next_step(in, CAIRN_WAIT));
        for (size_t i = 0; i < array_count; i++)
            OK(asks ? cairn_ask(in, arrays[i].name, NULL, &answer)
                    : cairn_get(in, arrays[i].name, arrays[i].kind, arrays[i].ndims, NULL, NULL,
                                arrays[i].got));
        printf("%.3f ", (now() - start) * 1e3);
        OK(cairn_finish_step(in));
        for (size_t i = 0; !asks && i < array_count; i++)
            check(&arrays[i], bound);
        if (asks &&
            (answer.count != truth.count || answer.min != truth.min || answer.max != truth.max ||
             fabs(answer.sum - truth.sum) > 1e-9 * fabs(truth.sum)))
            errx(1, "the answer is wrong");
    }
    puts("");
    OK(cairn_subscriber_close(in));
}

static void publish(long steps, long change_at, const char *command)
{
    cairn_publisher *out;
    char turn;

    OK(cairn_publish("field", NULL, NULL, &out));
    for (long step = 0; read(finished[0], &turn, 1) == 1 && step < steps; step++) {
        if (step == change_at && system(command) != 0) /* NOLINT(cert-env33-c) */
            errx(1, "\"%s\" has failed", command);
        OK(cairn_begin_step(out, CAIRN_WAIT));
        for (array *one = arrays; one < arrays + array_count; one++)
            OK(cairn_put(out, one->name, one->kind, one->ndims, one->shape, NULL, NULL, one->data));

        double start = now();

        if (write(published[1], &start, sizeof start) < 0)
            err(1, "the subscriber has gone");
        OK(cairn_end_step(out));
    }
    close(published[1]);
    OK(cairn_publisher_close(out));
}

int main(int argc, char **argv)
{
    int status;

    if ((argc != 6 && argc != 8) || pipe2(published, O_CLOEXEC) < 0 ||
        pipe2(finished, O_CLOEXEC) < 0)
        errx(2, "usage: reduce get|ask FIELD MB STEPS SETTINGS [STEP COMMAND]");
    if (strchr(argv[2], '/'))
        read_atoms(argv[2]);
    else
        make_field(strcmp(argv[2], "smooth") == 0, strtod(argv[3], NULL));
    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(published[1]);
        subscribe(strcmp(argv[1], "ask") == 0, argv[5]);
        return 0;
    }
    close(finished[1]);
    publish(strtol(argv[4], NULL, 10), argc == 8 ? strtol(argv[6], NULL, 10) : -1, argv[argc - 1]);
    return wait(&status) < 0 || status != 0;
}
