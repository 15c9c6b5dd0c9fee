#include "test/support/disk.h"

#include "test/support/scene.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct survey {
    char names[8192];
    int count;
    size_t bytes;
} survey;

static int is_not_dots(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static const survey *look_at(const char *directory)
{
    static survey found;
    struct dirent **entries = NULL;
    char path[PATH_MAX];
    struct stat about;

    found = (survey){.count = scandir(directory, &entries, is_not_dots, alphasort)};
    for (int i = 0; i < found.count; i++) {
        size_t used = strlen(found.names);

        snprintf(found.names + used, sizeof found.names - used, "%s%s", i ? " " : "",
                 entries[i]->d_name);
        snprintf(path, sizeof path, "%s/%s", directory, entries[i]->d_name);
        found.bytes += lstat(path, &about) == 0 ? (size_t)about.st_size : 0;
        free(entries[i]);
    }
    free((void *)entries);
    return &found;
}

const char *listing(const char *directory)
{
    return look_at(directory)->names;
}

int entry_count(const char *directory)
{
    return look_at(directory)->count;
}

size_t directory_bytes(const char *directory)
{
    return look_at(directory)->bytes;
}

unsigned mode_of(const char *path)
{
    struct stat about;

    assert_int_equal(stat(path, &about), 0);
    return about.st_mode & ALLPERMS;
}

void copy_file(const char *from, const char *to)
{
    int in = open(from, O_RDONLY), out = open(to, O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
    ssize_t sent;

    assert_true(in >= 0 && out >= 0);
    while ((sent = sendfile(out, in, NULL, 1 << 20)) > 0)
        ;
    assert_int_equal(sent, 0);
    close(in);
    close(out);
}
