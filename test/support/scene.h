/* Where a test of several processes takes place: an empty working directory, memory that its
 * processes share, and the messages that Cairn gave in any of them.
 *
 * The test's own process only directs. It leaves Cairn to its ranks (ranks.h), so that it never
 * forks with threads. CMocka's assertions work in both. */
#ifndef TEST_SUPPORT_SCENE_H
#define TEST_SUPPORT_SCENE_H

#include "test/support/sizes.h"

#include <cairn/stones.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Seconds after which a wait that should have ended fails its test. */
#define DEADLINE 60.0

/* Setup also sets CAIRN_INTERFACE to lo, or to TEST_INTERFACE. Teardown kills what is still
 * running, and removes all. */
int scene_setup(void **state);
int scene_teardown(void **state);
/* As scene_setup, with CAIRN_TRANSPORT set. */
int scene_setup_shm(void **state);
int scene_setup_tcp(void **state);

/* With TEST_FABRIC=ofi or verbs in the environment, a program runs only its tests "over tcp", and
 * that transport takes TCP's place in them; TEST_EXCEPT is a pattern of tests to leave out. These
 * give it or else "tcp"; and set the filter. */
const char *scene_network(void);
void scene_choose_tests(const char *pattern);

/* The parameter that CMocka gives a test, for which scenes have no use. */
#define SCENE_STATE __attribute__((unused)) void **state /* NOLINT(bugprone-macro-parentheses) */

#define SCENE(test) cmocka_unit_test_setup_teardown(test, scene_setup, scene_teardown)
#define SCENE_OVER(transport, test)                                                                \
    {                                                                                              \
#test " over " #transport, test, scene_setup_##transport, scene_teardown, NULL             \
    }
#define SCENES_OVER_BOTH(test) SCENE_OVER(shm, test), SCENE_OVER(tcp, test)

/* Runs the tests, or only those whose names match the pattern in argv[1]. */
#define RUN_SCENES(tests, argc, argv)                                                              \
    (scene_choose_tests((argc) > 1 ? (argv)[1] : NULL), cmocka_run_group_tests(tests, NULL, NULL))

/* Zeroed memory that ranks started later share with the test, until teardown. */
void *scene_share(size_t size);

/* Seconds on the monotonic clock. */
double scene_now(void);

/* Waits for a condition. In the test's process, it fails as soon as any rank has failed. */
#define AWAIT(condition)                                                                           \
    for (double await_start = scene_now(); !(condition);)                                          \
    scene_pause(await_start, #condition)
void scene_pause(double start, const char *condition);

/* A cue is a named counter, by which processes tell each other how far they are. */
void cue(const char *name);
int cue_count(const char *name);
void await_cues(const char *name, int count);
void await_cue(const char *name);

/* How many of Cairn's messages, from all ranks, hold `words`. "" counts them all. */
int said(const char *words);
void await_said(const char *words);

#define assert_status(call, expected) check_status(call, expected, #call, __FILE__, __LINE__)
#define assert_ok(call) assert_status(call, CAIRN_OK)
#define assert_holds(text, words) check_holds(text, words, __FILE__, __LINE__)
#define assert_error_holds(words) assert_holds(cairn_last_error(), words)
#define assert_said(words, times) check_said(words, times, __FILE__, __LINE__)
void check_status(cairn_status got, cairn_status expected, const char *call, const char *file,
                  int line);
void check_holds(const char *text, const char *words, const char *file, int line);
void check_said(const char *words, int times, const char *file, int line);

/* Reads a node's counter by its name. */
uint64_t counter(cairn_node *node, const char *name);

#endif
