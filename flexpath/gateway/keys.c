#include "flexpath/gateway/keys.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <openssl/crypto.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define KEY_MARK "cairn-key-"
#define RIGHTS_MARK "cairn-rights-1\n"

enum {
    ID_DIGITS = CAIRN_KEY_ID_SIZE - 1,
    SECRET_DIGITS = 2 * CM_KEY_SIZE,
    LARGEST_FILE = 32 << 10,
};

static bool parse_id(const char *text, uint64_t *id)
{
    *id = strtoull(text, NULL, 16);
    return strlen(text) == ID_DIGITS && strspn(text, "0123456789abcdefABCDEF") == ID_DIGITS;
}

static void format_id(uint64_t id, char out[CAIRN_KEY_ID_SIZE])
{
    snprintf(out, CAIRN_KEY_ID_SIZE, "%016" PRIx64, id);
}

static bool parse_secret(const char *text, fp_key *key)
{
    size_t size;

    return OPENSSL_hexstr2buf_ex(key->secret, CM_KEY_SIZE, &size, text, '\0') &&
           size == CM_KEY_SIZE;
}

static const char *format_secret(const fp_key *key, char out[SECRET_DIGITS + 1])
{
    OPENSSL_buf2hexstr_ex(out, SECRET_DIGITS + 1, NULL, key->secret, CM_KEY_SIZE, '\0');
    return out;
}

/* Reads the start of a file, and adds a NUL. */
static cairn_status read_file(const char *path, char text[LARGEST_FILE], size_t *size)
{
    FILE *in = fopen(path, "re");

    *size = in ? fread(text, 1, LARGEST_FILE - 1, in) : 0;
    text[*size] = '\0';

    cairn_status status = in && !ferror(in) ? CAIRN_OK
                          : errno == ENOENT ? CAIRN_NOT_FOUND
                                            : CAIRN_SYSTEM;

    if (status != CAIRN_OK)
        cm_set_errno_error("cannot read the key %s", path);
    if (in)
        fclose(in);
    return status;
}

/* Writes and syncs `text`. A file that this makes is private, and is removed after a failure. */
static cairn_status write_file(const char *path, int flags, const char *text)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC | flags, 0600);

    if (fd < 0 && errno == EEXIST)
        return cm_fail(CAIRN_IN_USE, "%s exists already, and a key never replaces a file", path);

    cairn_status status = fd >= 0 && dprintf(fd, "%s", text) >= 0 && fsync(fd) == 0
                              ? CAIRN_OK
                              : cm_fail_errno("cannot write %s", path);

    if (fd >= 0)
        close(fd);
    if (fd >= 0 && status != CAIRN_OK && (flags & O_CREAT))
        unlink(path);
    return status;
}

/* The holder's file */

/* Mail and editors wrap, indent, quote and re-encode, but leave the visible ASCII as it is. */
static void keep_visible(char *text, size_t size)
{
    char *out = text;

    for (size_t i = 0; i < size; i++) {
        if (text[i] > ' ' && text[i] <= '~' && !strchr(">\"'", text[i]))
            *out++ = text[i];
    }
    *out = '\0';
}

cairn_status fp_key_read(const char *path, fp_key *key)
{
    char text[LARGEST_FILE], id[ID_DIGITS + 1], secret[SECRET_DIGITS + 1], version[8], stop;
    const char *found = NULL;
    size_t size;

    if (strstr(path, KEY_MARK "1:"))
        return cm_fail(CAIRN_INVALID, "a key is given as the path of its file, not as its text");
    CM_TRY(read_file(path, text, &size));
    keep_visible(text, size);
    for (const char *at = text; (at = strcasestr(at, KEY_MARK)); at++) {
        if (sscanf(at + strlen(KEY_MARK), "%7[0-9]%c", version, &stop) != 2 || stop != ':')
            continue;
        if (strcmp(version, "1") != 0)
            return cm_fail(CAIRN_UNSUPPORTED, "the key %s is of version %s, from a later Cairn",
                           path, version);
        if (found)
            return cm_fail(CAIRN_INVALID, "%s holds more than one key", path);
        found = at + strlen(KEY_MARK "1:");
    }
    if (!found)
        return cm_fail(CAIRN_INVALID, "%s is not a key that \"cairn key create\" wrote", path);
    if (sscanf(found, "%16[^:]:%64[^:]%c", id, secret, &stop) != 3 || stop != ':' ||
        !parse_id(id, &key->id) || !parse_secret(secret, key))
        return cm_fail(CAIRN_INVALID, "the key in %s is cut short or damaged", path);
    return CAIRN_OK;
}

static cairn_status write_key(const char *path, const fp_key *key)
{
    char text[256], secret[SECRET_DIGITS + 1];

    snprintf(text, sizeof text,
             "# A key to a Cairn gateway. Whoever has it can use it, so keep it private.\n" KEY_MARK
             "1:%016" PRIx64 ":\n%s:\n",
             key->id, format_secret(key, secret));
    return write_file(path, O_CREAT | O_EXCL, text);
}

/* The source's records */

static cairn_status check_private(const char *path, bool make)
{
    struct stat about;

    if (make && mkdir(path, 0700) < 0 && errno != EEXIST)
        return cm_fail_errno("cannot make the directory %s", path);
    if (stat(path, &about) < 0)
        return errno == ENOENT ? cm_fail(CAIRN_NOT_FOUND, "there is no directory %s", path)
                               : cm_fail_errno("cannot look at %s", path);
    if (!S_ISDIR(about.st_mode))
        return cm_fail(CAIRN_INVALID, "%s is not a directory", path);
    if (about.st_uid != geteuid() || (about.st_mode & (S_IWGRP | S_IWOTH)))
        return cm_fail(CAIRN_INVALID,
                       "%s says who may read your channels, so it must be yours, and writable by "
                       "nobody else",
                       path);
    return CAIRN_OK;
}

cairn_status fp_state_find(const char *state, bool make, char path[PATH_MAX])
{
    char *absolute, keys[PATH_MAX];

    if (state && !state[0])
        return cm_fail(CAIRN_INVALID, "the path of the gateway's state is empty");
    CM_TRY(cm_path_absolute(state ? state : CAIRN_GATEWAY_STATE, &absolute));
    snprintf(path, PATH_MAX, "%s", absolute);
    free(absolute);
    CM_TRY(check_private(path, make));
    CM_TRY(cm_path(keys, "%s/keys", path));
    return check_private(keys, make);
}

static cairn_status path_of(const char *state, uint64_t id, char path[PATH_MAX])
{
    return cm_path(path, "%s/keys/%016" PRIx64, state, id);
}

/* A word that this release does not know might limit the key, and so is not passed over. */
static bool parse_line(char *line, fp_rights *rights, bool *has_secret)
{
    const char *word = strsep(&line, " "), *value = line ? line : "";

    if (strcmp(word, "secret") == 0)
        return *has_secret = parse_secret(value, &rights->key);
    if (strcmp(word, "name") == 0)
        snprintf(rights->name, sizeof rights->name, "%s", value);
    else if (strcmp(word, "created") == 0)
        rights->created = strtoll(value, NULL, 10);
    else if (strcmp(word, "revoked") == 0)
        rights->revoked = CM_MAX(strtoll(value, NULL, 10), 1);
    else if (strcmp(word, "deploy") == 0 && !line)
        rights->may_deploy = true;
    else if (strcmp(word, "read") == 0 && rights->channel_count < FP_KEY_CHANNELS &&
             fp_check_served(value) == CAIRN_OK)
        snprintf(rights->channels[rights->channel_count++], FP_MAX_SERVED, "%s", value);
    else
        return !word[0];
    return true;
}

cairn_status fp_rights_read(const char *state, uint64_t id, fp_rights *rights)
{
    char path[PATH_MAX], text[LARGEST_FILE], *rest = text + strlen(RIGHTS_MARK);
    size_t size;

    CM_TRY(path_of(state, id, path));
    CM_TRY(read_file(path, text, &size));
    *rights = (fp_rights){.key.id = id};

    bool sound = strlen(text) == size && strncmp(text, RIGHTS_MARK, strlen(RIGHTS_MARK)) == 0;
    bool has_secret = false;

    while (sound && rest)
        sound = parse_line(strsep(&rest, "\n"), rights, &has_secret);
    if (!sound || !has_secret)
        return cm_fail(CAIRN_CORRUPT, "%s is damaged, or from a later Cairn", path);
    return CAIRN_OK;
}

bool fp_rights_cover(const fp_rights *rights, const char *channel)
{
    for (size_t i = 0; i < rights->channel_count; i++) {
        if (strcmp(rights->channels[i], channel) == 0)
            return true;
    }
    return false;
}

static cairn_status write_rights(const char *state, const fp_rights *rights)
{
    char path[PATH_MAX], draft[PATH_MAX], text[LARGEST_FILE], secret[SECRET_DIGITS + 1];
    int used =
        snprintf(text, sizeof text, RIGHTS_MARK "secret %s\nname %s\ncreated %" PRId64 "\n%s",
                 format_secret(&rights->key, secret), rights->name, rights->created,
                 rights->may_deploy ? "deploy\n" : "");

    for (size_t i = 0; i < rights->channel_count; i++)
        used += snprintf(text + used, sizeof text - (size_t)used, "read %s\n", rights->channels[i]);
    CM_TRY(path_of(state, rights->key.id, path));
    CM_TRY(cm_path(draft, "%s.new", path));
    CM_TRY(write_file(draft, O_CREAT | O_EXCL, text));
    if (rename(draft, path) < 0)
        return cm_fail_errno("cannot write %s", path);
    return cm_path_sync(cm_path_parent(path, draft));
}

static void name_after(const char *file, char name[FP_MAX_SERVED])
{
    snprintf(name, FP_MAX_SERVED, "%s", basename(file));
    for (char *c = name; *c; c++) {
        if ((unsigned char)*c < ' ')
            *c = '?';
    }
}

cairn_status cairn_key_create(const char *state, const char *file, const char *const *channels,
                              size_t channel_count, bool may_deploy, char id[CAIRN_KEY_ID_SIZE])
{
    fp_rights rights = {.created = time(NULL), .may_deploy = may_deploy};
    char path[PATH_MAX];

    CM_NEED(file && channels && id);
    if (channel_count == 0 || channel_count > FP_KEY_CHANNELS)
        return cm_fail(CAIRN_INVALID, "a key is for 1 to %d channels", FP_KEY_CHANNELS);
    for (size_t i = 0; i < channel_count; i++) {
        CM_NEED(channels[i]);
        CM_TRY(fp_check_served(channels[i]));
        if (!fp_rights_cover(&rights, channels[i]))
            snprintf(rights.channels[rights.channel_count++], FP_MAX_SERVED, "%s", channels[i]);
    }
    name_after(file, rights.name);
    CM_TRY(cm_random(&rights.key, sizeof rights.key));
    CM_TRY(fp_state_find(state, true, path));
    CM_TRY(write_key(file, &rights.key));

    cairn_status status = write_rights(path, &rights);

    if (status != CAIRN_OK)
        unlink(file);
    format_id(rights.key.id, id);
    return status;
}

static cairn_status visit_key(const char *state, uint64_t id, cairn_key_visitor *visit, void *arg)
{
    const char *channels[FP_KEY_CHANNELS];
    fp_rights rights;

    CM_TRY(fp_rights_read(state, id, &rights));

    cairn_key_info info = {.name = rights.name,
                           .channels = channels,
                           .channel_count = rights.channel_count,
                           .may_deploy = rights.may_deploy,
                           .created = rights.created,
                           .revoked = rights.revoked};

    format_id(id, info.id);
    for (size_t i = 0; i < rights.channel_count; i++)
        channels[i] = rights.channels[i];
    visit(&info, arg);
    return CAIRN_OK;
}

cairn_status cairn_key_list(const char *state, cairn_key_visitor *visit, void *arg)
{
    char path[PATH_MAX], keys[PATH_MAX];
    struct dirent **entries;
    cm_fault outcome = {0};
    uint64_t id;

    CM_NEED(visit);
    CM_TRY(fp_state_find(state, false, path));
    CM_TRY(cm_path(keys, "%s/keys", path));

    int count = scandir(keys, &entries, NULL, alphasort);

    if (count < 0)
        return cm_fail_errno("cannot list %s", keys);
    for (int i = 0; i < count; i++) {
        if (parse_id(entries[i]->d_name, &id))
            cm_fault_keep(&outcome, visit_key(path, id, visit, arg));
        free(entries[i]);
    }
    free((void *)entries);
    return cm_fault_hand_over(&outcome);
}

typedef struct search {
    const char *name;
    size_t working, revoked;
    uint64_t id;
} search;

static void match_name(const cairn_key_info *key, void *arg)
{
    search *wanted = arg;

    if (strcmp(key->name, wanted->name) != 0)
        return;
    if (!key->revoked || !wanted->working)
        parse_id(key->id, &wanted->id);
    *(key->revoked ? &wanted->revoked : &wanted->working) += 1;
}

static cairn_status identify(const char *state, const char *key, uint64_t *id)
{
    search wanted = {.name = key};
    fp_key held;

    if (parse_id(key, id))
        return CAIRN_OK;
    if (fp_key_read(key, &held) == CAIRN_OK) {
        *id = held.id;
        return CAIRN_OK;
    }
    /* A damaged record must not stand in the way of revoking another. */
    (void)cairn_key_list(state, match_name, &wanted);
    *id = wanted.id;
    if (wanted.working > 1)
        return cm_fail(CAIRN_INVALID, "%zu keys are named \"%s\", so give the id of one",
                       wanted.working, key);
    return wanted.working || wanted.revoked ? CAIRN_OK : fp_key_read(key, &held);
}

cairn_status cairn_key_revoke(const char *state, const char *key, char id[CAIRN_KEY_ID_SIZE])
{
    char directory[PATH_MAX], path[PATH_MAX], line[48];
    fp_rights rights;
    uint64_t number;

    CM_NEED(key && id);
    CM_TRY(fp_state_find(state, false, directory));

    cairn_status status = identify(directory, key, &number);

    if (status == CAIRN_OK)
        status = fp_rights_read(directory, number, &rights);
    if (status == CAIRN_NOT_FOUND)
        cm_set_error("there is no key \"%s\" in %s", key, directory);
    CM_TRY(status);
    format_id(number, id);
    CM_TRY(path_of(directory, number, path));
    /* Other NFS clients see a change to a file at their next open, but a new file only later. */
    snprintf(line, sizeof line, "\nrevoked %" PRId64 "\n", (int64_t)time(NULL));
    return rights.revoked ? CAIRN_OK : write_file(path, O_APPEND, line);
}
