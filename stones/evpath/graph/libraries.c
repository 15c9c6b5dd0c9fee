/* Functions that are named by text. A library stays loaded. */
#include "stones/evpath/graph/graph.h"

#include <dlfcn.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static EV_ARRAY(char *) folders;

void EVadd_dll_search_dir(char *path)
{
    char *copy = ev_copy_text(path);

    pthread_mutex_lock(&lock);
    if (copy && !EV_PUSH(&folders, copy))
        free(copy);
    pthread_mutex_unlock(&lock);
}

/* The name of a libtool archive stands for the library beside it, or in its .libs. */
static void *open_in(const char *folder, const char *path, int length)
{
    bool archive = length > 3 && memcmp(path + length - 3, ".la", 3) == 0;
    const char *slash = memrchr(path, '/', (size_t)length);
    int lead = slash ? (int)(slash + 1 - path) : 0;
    void *library = NULL;

    for (int hidden = 0; !library && hidden <= archive; hidden++) {
        char *file = ev_format("%s%s%.*s%s%.*s%s", folder, *folder ? "/" : "", lead, path,
                               hidden ? ".libs/" : "", length - lead - (archive ? 3 : 0),
                               path + lead, archive ? ".so" : "");

        library = file ? dlopen(file, RTLD_NOW | RTLD_LOCAL) : NULL;
        free(file);
    }
    return library;
}

static void *open_library(const char *path, int length)
{
    void *library = NULL;

    pthread_mutex_lock(&lock);
    for (size_t i = 0; !library && i < folders.count; i++)
        library = open_in(folders.at[i], path, length);
    pthread_mutex_unlock(&lock);
    return library ? library : open_in("", path, length);
}

cairn_function *ev_find_function(const char *text)
{
    const char *path = strncmp(text, "dll:", strlen("dll:")) == 0 ? text + strlen("dll:") : NULL;
    const char *colon = path ? strrchr(path, ':') : NULL;
    void *library = colon ? open_library(path, (int)(colon - path)) : RTLD_DEFAULT;
    void *function = colon && !library ? NULL : dlsym(library, colon ? colon + 1 : text);
    const char *why = function ? NULL : dlerror();

    if (!function)
        ev_say("cannot find the function \"%s\": %s", text, why ? why : "it is NULL");
    return (cairn_function *)function;
}
