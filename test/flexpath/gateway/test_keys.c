/* Key files, the source's records of them, and cairn:// names. */
#include "flexpath/gateway/keys.h"
#include "test/cm/solo.h"
#include "test/support/samples.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ID "0123456789abcdef"
#define HALF "000102030405060708090A0B0C0D0E0F"
#define REST "101112131415161718191a1b1c1d1e1f"
#define KEY "cairn-key-1:" ID ":\n" HALF REST ":\n"

static const char *const heat[] = {"heat"};
static char samples[PATH_MAX];

/* With `wide`, in UTF-16. */
static void save(const char *path, const char *text, bool wide)
{
    FILE *file = fopen(path, "w");

    fputs(wide ? "\xff\xfe" : "", file);
    for (; *text; text++)
        fwrite((char[]){*text, 0}, 1, wide ? 2 : 1, file);
    assert_int_equal(fclose(file), 0);
}

static void assert_sample(const fp_key *key)
{
    assert_int_equal(key->id, 0x0123456789abcdef);
    for (size_t i = 0; i < CM_KEY_SIZE; i++)
        assert_int_equal(key->secret[i], i);
}

static void version_1_is_still_read(void)
{
    fp_rights rights;
    fp_key key;

    assert_int_equal(symlink(samples, "samples"), 0);
    assert_ok(fp_key_read("samples/gateway/key-1", &key));
    assert_sample(&key);
    assert_ok(fp_rights_read("samples/gateway", key.id, &rights));
    assert_sample(&rights.key);
    assert_string_equal(rights.name, "site b.key");
    assert_int_equal(rights.created, 1798900000);
    assert_int_equal(rights.revoked, 1798990000);
    assert_true(rights.may_deploy && fp_rights_cover(&rights, "north wind"));
    assert_false(fp_rights_cover(&rights, "north"));
}

static void a_key_survives_mail_and_editors(void)
{
    static const char *const forms[] = {
        "\xef\xbb\xbf" KEY,
        "\r\n\r\n  cairn-key-1:" ID ":\r\n\r\n\t" HALF REST ":",
        "Here is cairn-key-1 for you:\n> cairn-key-1:" ID ":\n> " HALF "\n> " REST ":\nBye, Abe\n",
        "# private. cairn-key-1:" ID ":\xc2\xa0" HALF REST ": deploy\nread secret\n",
    };
    fp_key key;

    for (size_t i = 0; i < 2 * CM_COUNT(forms); i++) {
        save("k", forms[i / 2], i % 2);
        assert_ok(fp_key_read("k", &key));
        assert_sample(&key);
    }
}

static void what_is_not_a_whole_key_is_named(void)
{
    static const char *const bad[][2] = {
        {"", "is not a key"},
        {"ssh-ed25519 AAAA", "is not a key"},
        {"cairn-key-1:" ID ":", "cut short"},
        {"cairn-key-1:" ID ":" HALF ":", "cut short"},
        {"cairn-key-1:" ID ":" HALF REST "00:", "damaged"},
        {"cairn-key-1:0x23456789abcdef:" HALF REST ":", "damaged"},
        {"cairn-key-2:" ID, "version 2, from a later Cairn"},
        {KEY KEY, "more than one key"},
    };
    fp_key key;

    for (size_t i = 0; i < CM_COUNT(bad); i++) {
        save("k", bad[i][0], false);
        assert_int_not_equal(fp_key_read("k", &key), CAIRN_OK);
        assert_error_holds(bad[i][1]);
    }
    assert_status(fp_key_read("absent", &key), CAIRN_NOT_FOUND);
    assert_error_holds("cannot read the key absent: No such file");
    assert_status(fp_key_read(".", &key), CAIRN_SYSTEM);
    assert_status(fp_key_read(KEY, &key), CAIRN_INVALID);
    assert_null(strstr(cairn_last_error(), HALF));
}

static mode_t mode_of(const char *path)
{
    struct stat about;

    assert_int_equal(stat(path, &about), 0);
    return about.st_mode & 0777;
}

static void keys_and_records_are_private_and_replace_nothing(void)
{
    char id[CAIRN_KEY_ID_SIZE], record[64];

    umask(0);
    assert_ok(cairn_key_create(NULL, "a.key", heat, 1, false, id));
    snprintf(record, sizeof record, "cairn-gateway/keys/%s", id);
    assert_int_equal(mode_of("a.key"), 0600);
    assert_int_equal(mode_of(record), 0600);
    assert_int_equal(mode_of("cairn-gateway"), 0700);
    assert_status(cairn_key_create(NULL, "a.key", heat, 1, false, id), CAIRN_IN_USE);
    assert_status(cairn_key_create(NULL, "b.key", (const char *[]){"../x"}, 1, false, id),
                  CAIRN_INVALID);
    assert_int_equal(mkdir("open", 0777), 0);
    assert_status(cairn_key_create("open", "b.key", heat, 1, false, id), CAIRN_INVALID);
    assert_error_holds("writable by nobody else");
    assert_int_not_equal(access("b.key", F_OK), 0);
}

static void count_working(const cairn_key_info *key, void *count)
{
    *(int *)count += !key->revoked;
}

static void a_key_is_revoked_by_id_name_or_file(void)
{
    char ids[3][CAIRN_KEY_ID_SIZE], id[CAIRN_KEY_ID_SIZE];
    int working = 0;

    for (size_t i = 0; i < 3; i++) {
        assert_ok(cairn_key_create(NULL, "a.key", heat, 1, false, ids[i]));
        assert_int_equal(rename("a.key", "moved"), 0);
    }
    save("cairn-gateway/keys/" ID, "cairn-rights-1\nsecret " HALF REST "\nexpires 5\n", false);
    assert_status(cairn_key_list(NULL, count_working, &working), CAIRN_CORRUPT);
    assert_int_equal(working, 3);
    assert_status(cairn_key_revoke(NULL, "a.key", id), CAIRN_INVALID);
    assert_error_holds("3 keys are named");
    assert_ok(cairn_key_revoke(NULL, "moved", id));
    assert_string_equal(id, ids[2]);
    assert_ok(cairn_key_revoke(NULL, ids[0], id));
    assert_ok(cairn_key_revoke(NULL, ids[0], id));
    assert_ok(cairn_key_revoke(NULL, "a.key", id));
    assert_string_equal(id, ids[1]);
    assert_status(cairn_key_revoke(NULL, "b.key", id), CAIRN_NOT_FOUND);
    save("b.key", "", false);
    assert_status(cairn_key_revoke(NULL, "b.key", id), CAIRN_INVALID);
    assert_error_holds("is not a key");
    assert_status(cairn_key_list(NULL, count_working, &working), CAIRN_CORRUPT);
    assert_int_equal(working, 3);
}

static void a_name_gives_a_host_a_port_and_a_channel(void)
{
    static const char *const bad[][2] = {
        {"cairn://host/heat", "no port"},
        {"cairn://host", "no port"},
        {"cairn://:7/heat", "no host"},
        {"cairn://host:70000/heat", "1 to 65535"},
        {"cairn://host:0/heat", "1 to 65535"},
        {"cairn://host:7x/heat", "1 to 65535"},
        {"cairn://::1:7/heat", "in brackets"},
        {"cairn://[::1:7/heat", "in brackets"},
        {"cairn://me@host:7/heat", "neither"},
        {"cairn://host:7/", "names no channel"},
        {"cairn://host:7/../x", "not a channel's"},
        {"cairn://host:7/..", "not a channel's"},
    };
    char contact[CM_CONTACT_MAX], name[FP_MAX_SERVED];
    cm_settings settings;
    cm_contact far;

    assert_ok(cm_settings_read(NULL, &settings));
    assert_status(fp_url_read("cairn://host:7/heat", &settings, contact, name), CAIRN_DENIED);
    assert_error_holds("needs a key: set CAIRN_KEY");
    save("k", KEY, false);
    assert_ok(cm_settings_read("key=k", &settings));
    assert_ok(fp_url_read("CAIRN://[fe80::1%eth0]:7000/north wind:1", &settings, contact, name));
    assert_ok(cm_contact_parse(contact, &far));
    assert_string_equal(far.name, "fe80::1%eth0");
    assert_string_equal(name, "north wind:1");
    assert_int_equal(far.port, 7000);
    assert_ok(fp_url_read("cairn://host:7/a:b", &settings, contact, name));
    for (size_t i = 0; i < CM_COUNT(bad); i++) {
        assert_status(fp_url_read(bad[i][0], &settings, contact, name), CAIRN_INVALID);
        assert_error_holds(bad[i][1]);
    }
}

static void the_setting_takes_any_path(void)
{
    char path[1100] = "";
    cm_settings settings;

    assert_ok(cm_settings_read("key=My Keys/site b.key every=2", &settings));
    assert_string_equal(settings.key, "My Keys/site b.key");
    assert_ok(cm_settings_read("key = \"a, b; c=d\", every=2", &settings));
    assert_string_equal(settings.key, "a, b; c=d");
    assert_int_equal(settings.every, 2);
    setenv("CAIRN_KEY", memset(path, ',', 1023), 1);
    assert_ok(cm_settings_read(NULL, &settings));
    assert_string_equal(settings.key, path);
    setenv("CAIRN_KEY", memset(path, ',', sizeof path - 1), 1);
    assert_status(cm_settings_read(NULL, &settings), CAIRN_INVALID);
    assert_error_holds("up to 1023 bytes");
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(version_1_is_still_read),
        SOLO(a_key_survives_mail_and_editors),
        SOLO(what_is_not_a_whole_key_is_named),
        SOLO(keys_and_records_are_private_and_replace_nothing),
        SOLO(a_key_is_revoked_by_id_name_or_file),
        SOLO(a_name_gives_a_host_a_port_and_a_channel),
        SOLO(the_setting_takes_any_path),
    };

    return !find_log_samples(samples) ||
           run_solos(tests, CM_COUNT(tests), argc > 1 ? argv[1] : NULL) > 0;
}
