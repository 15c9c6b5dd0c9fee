/* Settings, contacts and containers. */
#include "cm/base/copy.h"
#include "cm/base/map.h"
#include "test/cm/site.h"

#include <stdio.h>

static cm_settings read_settings(const char *text)
{
    cm_settings settings;

    assert_ok(cm_settings_read(text, &settings));
    return settings;
}

static void sizes_and_times_take_units(void)
{
    assert_int_equal(read_settings(NULL).budget, 256 * MIB);
    assert_int_equal(read_settings("budget=123").budget, 123);
    assert_int_equal(read_settings("budget=2kB").budget, 2000);
    assert_int_equal(read_settings("budget=2K").budget, 2048);
    assert_int_equal(read_settings("budget=1.5MiB").budget, 1536 * KIB);
    assert_int_equal(read_settings("budget=3GB").budget, 3000000000);
    assert_int_equal(read_settings("budget=1TiB").budget, MIB * MIB);
    assert_int_equal(read_settings("budget=1e30").budget, INT64_MAX);
    assert_int_equal(read_settings(NULL).timeout, CM_FOREVER);
    assert_int_equal(read_settings("timeout=2").timeout, 2 * CM_SECOND);
    assert_int_equal(read_settings("timeout=.25s").timeout, 250 * CM_MILLISECOND);
    assert_int_equal(read_settings("timeout=7us").timeout, 7000);
    assert_int_equal(read_settings("timeout=2min").timeout, 120 * CM_SECOND);
    assert_int_equal(read_settings("patience=forever").patience, CM_FOREVER);
}

static void case_and_spacing_do_not_matter(void)
{
    static const char *const spellings[] = {
        "window=8MiB,encrypt=off,transport=tcp",
        "window=8MiB encrypt=no transport=tcp",
        " WINDOW = 8 mib ;\tEncrypt= FALSE,, transport =TCP\r\n",
        "window=1K window=8 MiB encrypt = 0 transport=tcp;",
    };
    cm_settings first = read_settings(spellings[0]);
    char name[16];

    assert_int_equal(first.node.window, 8 * MIB);
    assert_false(first.node.encrypt);
    assert_string_equal(cm_settings_transport_name(first.node.transport, name), "tcp");
    for (size_t i = 1; i < CM_COUNT(spellings); i++) {
        cm_settings other = read_settings(spellings[i]);

        assert_memory_equal(&first, &other, sizeof first);
    }
}

static void a_wrong_setting_says_what_is_right(void)
{
    static const char *const cases[][2] = {
        {"windw=1M", "did you mean \"window\"?"},
        {"transprot=tcp", "did you mean \"transport\"?"},
        {"transport=tpc", "did you mean \"tcp\"?"},
        {"encrypt=of", "did you mean \"off\"?"},
        {"colour=red", "there is no setting \"colour\""},
        {"verbose", "needs \"=\" and on|off"},
        {"window=", "takes a size"},
        {"window=-1", "takes a size"},
        {"window=4 parsecs", "not \"4 parsecs\""},
        {"timeout=5MiB", "takes a time"},
        {"port=65536", "up to 65535"},
    };

    for (size_t i = 0; i < CM_COUNT(cases); i++) {
        assert_status(cairn_settings_check(cases[i][0]), CAIRN_INVALID);
        assert_error_holds(cases[i][1]);
    }
}

static void the_environment_sets_what_the_string_does_not(void)
{
    cairn_setting_info info = {.name = ""};

    setenv("CAIRN_BUDGET", " 1MiB ", 1);
    setenv("CAIRN_WINDOW", "", 1);
    setenv("CAIRN_HOME_OF_MY_SCRIPTS", "anything", 1);
    assert_int_equal(read_settings(NULL).budget, MIB);
    assert_int_equal(read_settings(NULL).node.window, 4 * MIB);
    assert_int_equal(read_settings("budget=2MiB").budget, 2 * MIB);
    for (size_t i = 0; strcmp(info.name, "budget") != 0; i++)
        assert_true(cairn_setting_at(i, &info));
    assert_holds(info.value, "1MiB");
    assert_string_equal(info.fallback, "256MiB");

    setenv("CAIRN_BUDGET", "lots", 1);
    assert_status(cairn_settings_check(NULL), CAIRN_INVALID);
    assert_error_holds("CAIRN_BUDGET takes a size");
    unsetenv("CAIRN_BUDGET");
    setenv("CAIRN_BUGDET", "1MiB", 1);
    assert_status(cairn_settings_check(NULL), CAIRN_INVALID);
    assert_error_holds("did you mean \"budget\"?");
}

#define KEY "000102030405060708090A0B0C0D0E0F101112131415161718191A1B1C1D1E1F"
#define CONTACT "cairn1/00000000000000ab/node7/0000000000000012/1/4242/127.0.0.2,::1/" KEY

static void a_contact_survives_being_text(void)
{
    char text[CM_CONTACT_MAX];
    cm_contact contact;

    assert_ok(cm_contact_parse("\xef\xbb\xbf " CONTACT "\r\n", &contact));
    assert_int_equal(contact.id, 0xab);
    assert_string_equal(contact.host, "node7");
    assert_int_equal(contact.port, 4242);
    assert_int_equal(contact.address_count, 2);
    assert_int_equal(contact.key[31], 31);
    cm_contact_format(&contact, text);
    assert_string_equal(text, CONTACT);
}

static void a_damaged_contact_is_refused_without_showing_its_key(void)
{
    static const char *const damaged[] = {
        "cairn2/ab/node7/12/1/4242/::1/" KEY,
        "cairn1/-1/node7/12/1/4242/::1/" KEY,
        "cairn1/ab/node7/12/2/4242/::1/" KEY,
        "cairn1/ab/node7/12/1/65536/::1/" KEY,
        "cairn1/ab/node7/12/1/4242/127.0.0/" KEY,
        "cairn1/ab/node7/12/1/4242/::1,::1,::1,::1,::1,::1,::1,::1,::1/" KEY,
        CONTACT "00",
        CONTACT "/",
    };
    char cut[sizeof CONTACT];
    cm_contact contact;

    for (size_t i = 0; i < CM_COUNT(damaged); i++) {
        assert_status(cm_contact_parse(damaged[i], &contact), CAIRN_INVALID);
        assert_null(strstr(cairn_last_error(), "0A0B0C"));
    }
    for (int length = 0; length < (int)strlen(CONTACT); length++) {
        snprintf(cut, sizeof cut, "%.*s", length, CONTACT);
        assert_status(cm_contact_parse(cut, &contact), CAIRN_INVALID);
    }
}

static void a_map_agrees_with_an_array(void)
{
    enum {
        KEYS = 700
    };
    static char names[KEYS][8];
    void *expected[KEYS] = {0};
    cm_map numbers = {0}, named = {0};
    unsigned seed = 1;
    size_t cursor = 0, visited = 0, present = 0;

    for (int step = 1; step < 50000; step++) {
        uint64_t key = (uint64_t)rand_r(&seed) % KEYS;

        snprintf(names[key], sizeof names[key], "n%d", (int)key);
        assert_ptr_equal(cm_map_get(&numbers, key << 32), expected[key]);
        assert_ptr_equal(cm_map_get_name(&named, names[key]), expected[key]);
        present -= expected[key] != NULL;
        if (rand_r(&seed) % 2) {
            assert_ptr_equal(cm_map_remove(&numbers, key << 32), expected[key]);
            assert_ptr_equal(cm_map_remove_name(&named, names[key]), expected[key]);
            expected[key] = NULL;
        } else {
            expected[key] = CM_AS_POINTER(step);
            assert_ok(cm_map_put(&numbers, key << 32, expected[key]));
            assert_ok(cm_map_put_name(&named, names[key], expected[key]));
            present++;
        }
    }
    while (cm_map_next(&numbers, &cursor))
        visited++;
    assert_int_equal(visited, present);
    assert_int_equal(named.count, present);
    cm_map_free(&numbers);
    cm_map_free(&named);
}

static void a_queue_agrees_with_an_array(void)
{
    static void *expected[5000];
    cm_queue queue = {0};
    unsigned seed = 2;
    size_t count = 0;

    assert_null(cm_queue_pop(&queue));
    for (size_t step = 1; step < CM_COUNT(expected); step++) {
        int choice = rand_r(&seed) % 5;
        size_t index = choice == 0 && count ? (size_t)rand_r(&seed) % count : 0;

        if (choice > 1 || count == 0) {
            expected[count++] = CM_AS_POINTER(step);
            assert_ok(cm_queue_push(&queue, CM_AS_POINTER(step)));
            continue;
        }
        assert_ptr_equal(choice ? cm_queue_pop(&queue) : cm_queue_remove(&queue, index),
                         expected[index]);
        memmove(expected + index, expected + index + 1, (--count - index) * sizeof *expected);
    }
    for (size_t i = 0; i < count; i++)
        assert_ptr_equal(cm_queue_at(&queue, i), expected[i]);
    assert_null(cm_queue_at(&queue, count));
    cm_queue_free(&queue);
}

static void size_classes_are_consecutive_and_waste_an_eighth_at_most(void)
{
    unsigned expected = 0;

    for (size_t least = 1; least <= CM_MAX_BUFFER; expected++) {
        size_t rounded = least, again;

        assert_int_equal(cm_size_class(&rounded, 6), expected);
        assert_in_range(rounded, least, least + CM_MAX(least / 8, 63));
        again = rounded;
        assert_int_equal(cm_size_class(&again, 6), expected);
        assert_int_equal(again, rounded);
        assert_true(rounded > CM_HEAP_LARGEST || expected < CM_HEAP_CLASSES);
        least = rounded + 1;
    }
}

static void a_large_copy_is_exact_wherever_it_lies(void)
{
    size_t size = 32 * MIB + 37, room = size + 128;
    char *from = malloc(room), *to = malloc(room);

    assert_true(from && to);
    for (size_t i = 0; i < room / 8; i++)
        memcpy(from + 8 * i, &(uint64_t){i * 0x9e3779b97f4a7c15}, 8);
    for (size_t offset = 1; offset < 64; offset += 47) {
        memset(to, 'x', room);
        cm_copy_in(to + offset, from + 3, size);
        assert_true(memcmp(to + offset, from + 3, size) == 0);
        assert_true(to[offset - 1] == 'x' && to[offset + size] == 'x');
    }
    free(from);
    free(to);
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(sizes_and_times_take_units),
        SOLO(case_and_spacing_do_not_matter),
        SOLO(a_wrong_setting_says_what_is_right),
        SOLO(the_environment_sets_what_the_string_does_not),
        SOLO(a_contact_survives_being_text),
        SOLO(a_damaged_contact_is_refused_without_showing_its_key),
        SOLO(a_map_agrees_with_an_array),
        SOLO(a_queue_agrees_with_an_array),
        SOLO(size_classes_are_consecutive_and_waste_an_eighth_at_most),
        SOLO(a_large_copy_is_exact_wherever_it_lies),
    };

    return run_solos(tests, CM_COUNT(tests), argc > 1 ? argv[1] : NULL);
}
