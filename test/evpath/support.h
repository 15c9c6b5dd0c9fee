/* What the tests of libcairn-evpath share: two formats, and a handler that keeps count. */
#ifndef TEST_EVPATH_SUPPORT_H
#define TEST_EVPATH_SUPPORT_H

#include "test/support/ranks.h"

#include <evpath.h>

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

/* Defines a test whose body runs in a process of its own, with a manager `cm`. */
#define WITH_MANAGER(name)                                                                         \
    static void name##_body(CManager cm);                                                          \
    static void name(SCENE_STATE)                                                                  \
    {                                                                                              \
        job_finish(start_with_manager(name##_body));                                               \
    }                                                                                              \
    static void name##_body(__attribute__((unused)) CManager cm)

/* The manager is closed when the body returns. */
job *start_with_manager(void (*body)(CManager cm));

#define SERVE_UNTIL(cm, condition)                                                                 \
    for (double serve_start = scene_now(); !(condition); CMusleep(cm, 1000))                       \
    assert_true(scene_now() - serve_start < DEADLINE)

/* Value i of a sample is its number plus i. */
typedef struct sample {
    int number, count;
    char *label;
    double *values;
} sample;

/* `brief_format` is another version of "sample", and `total_format` has another name. */
typedef struct brief {
    long number;
} brief;

extern FMStructDescRec sample_format[], brief_format[], total_format[];

void submit_sample(EVsource source, int number, int count, attr_list attrs);
/* Submits the numbers from `first` up to `end`, through a source of its own. */
void submit_samples(CManager cm, EVstone stone, int first, int end, int count);

typedef struct tally {
    atomic_int count;
    long numbers[64], last; /* the first ones, and the last */
    bool unordered;
    pthread_t thread;
    int hops; /* the last event's attribute of that name, or -1 */
} tally;

int count_sample(CManager cm, void *event, void *seen, attr_list attrs);
int count_brief(CManager cm, void *event, void *arg, attr_list attrs);
EVstone new_sink(CManager cm, tally *seen);

#define assert_numbers(seen, ...)                                                                  \
    do {                                                                                           \
        const long expected[] = {__VA_ARGS__};                                                     \
                                                                                                   \
        assert_int_equal((seen).count, sizeof expected / sizeof *expected);                        \
        assert_memory_equal((seen).numbers, expected, sizeof expected);                            \
    } while (0)

/* These free the spec. The stone has one output. */
EVstone new_stone(CManager cm, char *spec, EVstone output);

/* Contacts pass between processes by name. The second waits, and the caller frees what it gives. */
void publish_contact(CManager cm, const char *name);
char *contact_text(const char *name);
EVstone bridge_to(CManager cm, const char *name, EVstone target);
CMConnection connect_to(CManager cm, const char *name);

#endif
