/* A filter reaches a message through functions, so one compilation serves maps of any contents. */
#include "stones/topics/message.h"

#include "ffs/kind.h"

static _Thread_local const cairn_message *current;

static const char *topic(void)
{
    return current->topic;
}

static double header(const char *name)
{
    return cairn_map_number(current->header, name, 0);
}

static double body(const char *name)
{
    return cairn_map_number(current->body, name, 0);
}

static double body_at(const char *name, long index)
{
    return cairn_map_number(current->body, name, (size_t)index);
}

static long body_count(const char *name)
{
    const cairn_entry *entry = cairn_map_find(current->body, name);

    if (!entry)
        return 0;
    return entry->kind == CAIRN_STRING ? 1 : (long)(entry->bytes / ffs_kind_bytes(entry->kind));
}

static const char *text_or_empty(cairn_map map, const char *name)
{
    const char *text = cairn_map_text(map, name);

    return text ? text : "";
}

static const char *header_text(const char *name)
{
    return text_or_empty(current->header, name);
}

static const char *body_text(const char *name)
{
    return text_or_empty(current->body, name);
}

cairn_status filter_host_create(cairn_host **host)
{
    static const struct {
        const char *declaration;
        cairn_function *function;
    } offers[] = {
        {"const char *topic(void)", (cairn_function *)topic},
        {"double header(const char *name)", (cairn_function *)header},
        {"const char *header_text(const char *name)", (cairn_function *)header_text},
        {"double body(const char *name)", (cairn_function *)body},
        {"const char *body_text(const char *name)", (cairn_function *)body_text},
        {"long body_count(const char *name)", (cairn_function *)body_count},
        {"double body_at(const char *name, long index)", (cairn_function *)body_at},
    };

    CM_TRY(cairn_host_create(host));
    for (size_t i = 0; i < CM_COUNT(offers); i++)
        CM_TRY(cairn_host_add_function(*host, offers[i].declaration, offers[i].function));
    return CAIRN_OK;
}

cairn_status filter_compile(const cairn_host *host, const char *source, const char *settings,
                            cairn_snippet **filter)
{
    cairn_snippet_spec spec = {source, "filter", .host = host, .settings = settings};

    return cairn_snippet_compile(&spec, filter);
}

cairn_status filter_apply(cairn_snippet *filter, const cairn_message *message, bool *passes)
{
    cairn_outcome outcome;

    current = message;

    cairn_status status = cairn_snippet_call(filter, NULL, NULL, &outcome);

    current = NULL;
    *passes = status != CAIRN_OK || outcome.value != 0;
    return status;
}
