#include "ffs/codec/workspace.h"

#include <pthread.h>

enum {
    ENTRIES_KEPT = 1 << 17
};

static pthread_key_t key;
static bool has_key;

static void empty(ffs_workspace *workspace)
{
    ffs_survey_free(&workspace->survey);
    free(workspace->pieces.at);
    free(workspace->pointers.at);
    *workspace = (ffs_workspace){0};
}

static void destroy(void *workspace)
{
    empty(workspace);
    free(workspace);
}

static void make_key(void)
{
    has_key = pthread_key_create(&key, destroy) == 0;
}

cairn_status ffs_workspace_get(ffs_workspace **workspace)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, make_key);
    if (!has_key)
        return cm_fail(CAIRN_LIMIT, "the process has no thread-specific key left");
    *workspace = pthread_getspecific(key);
    if (*workspace)
        return CAIRN_OK;

    ffs_workspace *made = calloc(1, sizeof *made);

    if (!made || pthread_setspecific(key, made) != 0) {
        free(made);
        return cm_fail_memory();
    }
    *workspace = made;
    return CAIRN_OK;
}

void ffs_workspace_trim(ffs_workspace *workspace)
{
    if (workspace->survey.regions.capacity > ENTRIES_KEPT ||
        workspace->pieces.capacity > 2 * ENTRIES_KEPT ||
        workspace->pointers.capacity > 2 * ENTRIES_KEPT)
        empty(workspace);
}
