#include "stones/define/scope.h"

#include "ffs/type.h"

/* The first type of each name is the one that snippets know. */
static cairn_status offer_type(scope *self, const cairn_type *type)
{
    cairn_status status = cairn_host_add_type(self->host, type);

    return status == CAIRN_IN_USE ? CAIRN_OK : status;
}

static cairn_status fill(scope *self)
{
    const cairn_host *program = self->program;
    cairn_type *tick;

    CM_TRY(cairn_host_create(&self->host));
    for (size_t i = 0; self->own && cairn_schema_at(self->own, i); i++)
        CM_TRY(offer_type(self, cairn_schema_at(self->own, i)));
    for (size_t i = 0; program && i < program->types.count; i++)
        CM_TRY(offer_type(self, program->types.at[i]));
    if (program)
        CM_TRY(cod_host_inherit(self->host, program));
    CM_TRY(cairn_tick_type(&tick));

    /* Snippets know a tick only where they are given one, since they may use its name themselves.
     */
    size_t count = self->host->types.count;
    cairn_status status = offer_type(self, tick);

    if (status == CAIRN_OK)
        status = cairn_schema_create((const cairn_type *const *)self->host->types.at,
                                     self->host->types.count, &self->all);
    while (self->host->types.count > count)
        cairn_type_release(self->host->types.at[--self->host->types.count]);
    cairn_type_release(tick);
    return status;
}

cairn_status scope_create(cairn_schema *schema, const cairn_host *host, scope **made)
{
    *made = malloc(sizeof **made);
    if (!*made) {
        cairn_schema_free(schema);
        return cm_fail_memory();
    }
    **made = (scope){1, schema, .program = host};

    cairn_status status = fill(*made);

    if (status != CAIRN_OK) {
        scope_release(*made);
        *made = NULL;
    }
    return status;
}

cairn_status scope_declare(scope *self, const char *prototypes)
{
    cm_fault outcome = {0};

    for (size_t cursor = 0; self->program;) {
        const cod_native *native = cm_map_next(&self->program->natives, &cursor);

        if (!native)
            break;
        cm_map_remove_name(&self->host->natives, native->declaration->name);
    }
    cm_fault_keep(&outcome, cairn_host_add_library(self->host, NULL, prototypes));
    if (self->program)
        cm_fault_keep(&outcome, cod_host_inherit(self->host, self->program));
    return cm_fault_hand_over(&outcome);
}

scope *scope_hold(scope *self)
{
    atomic_fetch_add(&self->references, 1);
    return self;
}

void scope_release(scope *self)
{
    if (!self || atomic_fetch_sub(&self->references, 1) > 1)
        return;
    cairn_host_free(self->host);
    cairn_schema_free(self->all);
    cairn_schema_free(self->own);
    free(self);
}

cairn_status scope_find_type(const scope *self, const char *name, const cairn_type **type)
{
    if (self->own && cairn_schema_find(self->own, name, type) == CAIRN_OK)
        return CAIRN_OK;
    return cairn_schema_find(self->all, name, type);
}

const cod_callback *scope_find_action(const scope *self, const char *name)
{
    const cod_callback *found = cm_map_get_name(&self->host->callbacks, name);

    return found || !self->program ? found : cm_map_get_name(&self->program->callbacks, name);
}

cairn_status cairn_host_add_action(cairn_host *host, const char *name,
                                   cairn_event_function *function, void *arg)
{
    CM_NEED(host && name && function);
    return cod_host_add_callback(host, name, (cairn_function *)function, arg);
}
