#include "test/cm/solo.h"

#include "cm/transport.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SEEDS = 4099
};

typedef struct trial {
    void (*run)(void);
    const char *transport, *encrypt;
    char name[160];
} trial;

static unsigned short noise[(PATTERN_SIZE + SEEDS) / 2 + 1];

const char *pattern(size_t seed)
{
    return (const char *)noise + seed % SEEDS;
}

static void make_noise(void)
{
    uint64_t state = 1;

    if (noise[0])
        return;
    for (size_t i = 0; i < CM_COUNT(noise); i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        noise[i] = (unsigned short)(state >> 48);
    }
}

static void play(const cairn_group *group, const void *arg)
{
    const trial *test = arg;

    (void)group;
    setenv("CAIRN_TRANSPORT", test->transport, 1);
    setenv("CAIRN_ENCRYPT", test->encrypt, 1);
    test->run();
}

static void direct(void **state)
{
    job_run(1, play, *state);
}

static int run_with(const solo *tests, size_t count, const char *transport, const char *encrypt)
{
    struct CMUnitTest units[count];
    trial trials[count];

    make_noise();
    for (size_t i = 0; i < count; i++) {
        trials[i] = (trial){tests[i].run, transport, encrypt, ""};
        snprintf(trials[i].name, sizeof trials[i].name, "%s%s%s%s", tests[i].name,
                 transport[0] ? " over " : "", transport, encrypt[0] ? ", not encrypted" : "");
        units[i] =
            (struct CMUnitTest){trials[i].name, direct, scene_setup, scene_teardown, &trials[i]};
    }
    return _cmocka_run_group_tests(transport, units, count, NULL, NULL);
}

int run_solos(const solo *tests, size_t count, const char *pattern)
{
    cmocka_set_test_filter(pattern);
    return run_with(tests, count, "", "");
}

int run_solos_over_transports(const solo *tests, size_t count, const char *pattern)
{
    cairn_transport_info info;
    int failed = 0;

    if (getenv("TEST_FABRIC")) {
        scene_choose_tests(pattern ? pattern : "*");
        return run_with(tests, count, scene_network(), "");
    }
    cmocka_set_test_filter(pattern);
    setenv("CAIRN_INTERFACE", "lo", 1);
    for (size_t i = 0; cm_transport_at(i); i++) {
        if (cm_transport_at(i)->capabilities & CM_FABRIC)
            continue;
        cairn_transport_at(i, &info);
        if (!info.available) {
            print_message("%s is not tested: %s\n", info.name, info.detail);
            continue;
        }
        failed += run_with(tests, count, info.name, "");
        if (cm_transport_at(i)->capabilities & CM_ON_SOCKET)
            failed += run_with(tests, count, info.name, "off");
    }
    return failed;
}

void post_contact(const char *contact)
{
    assert_int_equal(symlink(contact, "contact"), 0);
}

const char *await_contact(void)
{
    static char contact[CM_CONTACT_MAX];

    AWAIT(readlink("contact", contact, sizeof contact - 1) > 0);
    return contact;
}
