/* Tests that each run in a process of their own, where an assertion may fail on any thread. */
#ifndef TEST_CM_SOLO_H
#define TEST_CM_SOLO_H

#include "test/support/ranks.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

typedef struct solo {
    const char *name;
    void (*run)(void);
} solo;

#define SOLO(test) ((solo){#test, test})

/* Runs each test in a scene, and returns how many failed. `pattern`, unless NULL, picks by name. */
int run_solos(const solo *tests, size_t count, const char *pattern);
/* The same once for each transport that works here, which CAIRN_TRANSPORT then names; and again
 * with CAIRN_ENCRYPT=off for each that has its data cross the socket. A fabric is
 * tested only if TEST_FABRIC names it, and then alone. */
int run_solos_over_transports(const solo *tests, size_t count, const char *pattern);

/* Up to PATTERN_SIZE bytes of noise, which differ from those of nearby seeds. */
#define PATTERN_SIZE (24 * MIB)
const char *pattern(size_t seed);
#define assert_pattern(data, size, seed) assert_true(memcmp(data, pattern(seed), size) == 0)

/* Leaves a contact for another process of the scene; and waits for it. */
void post_contact(const char *contact);
const char *await_contact(void);

#endif
