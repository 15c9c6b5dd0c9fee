#include "cod/host.h"

#include "cod/check/check.h"
#include "ffs/type.h"

#include <dlfcn.h>
#include <stdio.h>

cairn_status cairn_host_create(cairn_host **host)
{
    CM_NEED(host);
    *host = calloc(1, sizeof **host);
    return *host ? CAIRN_OK : cm_fail_memory();
}

static void free_unit(cod_unit *unit)
{
    cod_unit_clear(unit);
    free(unit);
}

void cairn_host_free(cairn_host *host)
{
    size_t cursor = 0;

    if (!host)
        return;
    for (cod_callback *callback; (callback = cm_map_next(&host->callbacks, &cursor));)
        free(callback);
    cm_map_free(&host->callbacks);
    for (size_t i = 0; i < host->units.count; i++)
        free_unit(host->units.at[i]);
    for (size_t i = 0; i < host->types.count; i++)
        cairn_type_release(host->types.at[i]);
    for (size_t i = 0; i < host->libraries.count; i++)
        dlclose(host->libraries.at[i]);
    cm_map_free(&host->natives);
    free(host->units.at);
    free(host->types.at);
    free(host->libraries.at);
    free(host);
}

cairn_status cairn_host_add_type(cairn_host *host, const cairn_type *type)
{
    CM_NEED(host && type);
    for (size_t i = 0; i < host->types.count; i++) {
        if (host->types.at[i]->id == type->id)
            return CAIRN_OK;
        if (strcmp(host->types.at[i]->name, type->name) == 0)
            return cm_fail(CAIRN_IN_USE, "the host already has another type '%s'", type->name);
    }
    CM_TRY(CM_RESERVE(&host->types, 1));
    host->types.at[host->types.count++] = ffs_type_hold(type);
    return CAIRN_OK;
}

/* Where the functions of some prototypes are. */
typedef struct origin {
    bool one;
    cairn_function *function;
    void *library;
    const char *path;
} origin;

static cairn_status locate(const cairn_host *host, cod_native *native, const origin *from)
{
    const char *name = native->declaration->name;

    if (cm_map_get_name(&host->natives, name))
        return cm_fail(CAIRN_IN_USE, "the host already has a function '%s'", name);
    native->address = from->library ? (cairn_function *)dlsym(from->library, name) : from->function;
    if (from->library && !native->address)
        return cm_fail(CAIRN_NOT_FOUND, "%s has no function '%s'", from->path, name);
    return cod_native_prepare(native);
}

static cairn_status read_prototypes(cairn_host *host, cod_unit *unit, const char *text,
                                    const origin *from)
{
    char *ended;

    /* The last prototype's semicolon may be left out. */
    if (asprintf(&ended, "%s\n;", text) < 0)
        return cm_fail_memory();

    cairn_status status = cod_unit_open(unit, "prototypes", ended);

    free(ended);
    CM_TRY(status);
    CM_TRY(cod_unit_run(unit, cod_check_prototypes, host));
    if (from->one && unit->function_count != 1)
        return cm_fail(CAIRN_INVALID, "one function has one prototype, and this text has %u",
                       unit->function_count);
    for (const cod_function *next = unit->functions; next; next = next->next)
        CM_TRY(locate(host, (cod_native *)next->native, from));
    return CM_RESERVE(&host->units, 1);
}

/* All of them are added, or none. */
static cairn_status add_functions(cairn_host *host, const char *text, const origin *from)
{
    cod_unit *unit = calloc(1, sizeof *unit);

    if (!unit)
        return cm_fail_memory();

    cairn_status status = read_prototypes(host, unit, text, from);
    const cod_function *next = unit->functions;

    for (; next && status == CAIRN_OK; next = next->next)
        status = cm_map_put_name(&host->natives, next->name, (void *)next->native);
    if (status == CAIRN_OK) {
        host->units.at[host->units.count++] = unit;
        return CAIRN_OK;
    }
    for (const cod_function *added = unit->functions; added != next; added = added->next)
        cm_map_remove_name(&host->natives, added->name);
    free_unit(unit);
    return status;
}

cairn_status cairn_host_add_function(cairn_host *host, const char *declaration,
                                     cairn_function *function)
{
    CM_NEED(host && declaration);
    return add_functions(host, declaration, &(origin){true, .function = function});
}

cairn_status cairn_host_add_library(cairn_host *host, const char *path, const char *declarations)
{
    CM_NEED(host && declarations);
    CM_TRY(CM_RESERVE(&host->libraries, 1));

    void *library = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;

    if (path && !library)
        return cm_fail(CAIRN_NOT_FOUND, "cannot load a library: %s", dlerror());

    cairn_status status =
        add_functions(host, declarations, &(origin){.library = library, .path = path});

    if (library && status == CAIRN_OK)
        host->libraries.at[host->libraries.count++] = library;
    else if (library)
        dlclose(library);
    return status;
}

cairn_status cod_host_add_callback(cairn_host *host, const char *name, cairn_function *function,
                                   void *arg)
{
    size_t size = strlen(name) + 1;

    if (cm_map_get_name(&host->callbacks, name))
        return cm_fail(CAIRN_IN_USE, "the host already has an action \"%s\"", name);

    cod_callback *callback = malloc(sizeof *callback + size);

    if (!callback)
        return cm_fail_memory();
    *callback = (cod_callback){function, arg};

    cairn_status status =
        cm_map_put_name(&host->callbacks, memcpy(callback->name, name, size), callback);

    if (status != CAIRN_OK)
        free(callback);
    return status;
}

cairn_status cod_host_inherit(cairn_host *host, const cairn_host *parent)
{
    size_t cursor = 0;

    for (cod_native *native; (native = cm_map_next(&parent->natives, &cursor));)
        CM_TRY(cm_map_put_name(&host->natives, native->declaration->name, native));
    return CAIRN_OK;
}
