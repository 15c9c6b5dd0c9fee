#include "cm/base/environment.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Another thread may be reading any of these, so none is freed. */
typedef struct table {
    struct table *older;
    char *entries[];
} table;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static table *newest;

static size_t length(const char *const *entries)
{
    size_t count = 0;

    while (entries && entries[count])
        count++;
    return count;
}

static bool is_set(const char *entry)
{
    for (char **at = environ; at && *at; at++) {
        if (strncmp(*at, entry, strcspn(entry, "=") + 1) == 0)
            return true;
    }
    return false;
}

static bool is_among(const char *entry, const char *const *entries)
{
    while (*entries && *entries != entry)
        entries++;
    return *entries != NULL;
}

static void replace(const char *const *entries, bool adding)
{
    pthread_mutex_lock(&lock);

    size_t before = length((const char *const *)environ), count = 0;
    table *made = calloc(1, sizeof *made + (before + length(entries) + 1) * sizeof(char *));

    if (made) {
        for (size_t i = 0; i < before; i++) {
            if (adding || !is_among(environ[i], entries))
                made->entries[count++] = environ[i];
        }
        for (; adding && *entries; entries++) {
            if (!is_set(*entries))
                made->entries[count++] = (char *)*entries;
        }
        made->older = newest;
        newest = made;
        __atomic_store_n(&environ, made->entries, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&lock);
}

void cm_environment_push(const char *const *entries)
{
    replace(entries, true);
}

void cm_environment_pop(const char *const *entries)
{
    replace(entries, false);
}
