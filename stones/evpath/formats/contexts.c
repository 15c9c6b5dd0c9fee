/* Contexts, which hold formats. */
#include "stones/evpath/formats/formats.h"

#include <pthread.h>
#include <stdatomic.h>

static const char mark[4] = {'C', 'r', 'n', 1};

struct _FMContextStruct {
    atomic_int references;
    bool local;
    pthread_mutex_t lock;
    EV_ARRAY(FMFormat) formats;
};

static FMContext create(bool local)
{
    FMContext context = ev_allocate(sizeof *context);

    if (context) {
        atomic_init(&context->references, 1);
        context->local = local;
        pthread_mutex_init(&context->lock, NULL);
    }
    return context;
}

FMContext create_FMcontext(void)
{
    return create(false);
}

FMContext create_local_FMcontext(void)
{
    return create(true);
}

void add_ref_FMcontext(FMContext context)
{
    context->references++;
}

void free_FMcontext(FMContext context)
{
    if (!context || --context->references > 0)
        return;
    for (size_t i = 0; i < context->formats.count; i++) {
        FMFormat format = context->formats.at[i];

        cairn_type_release(format->type);
        FMfree_struct_list(format->list);
        free(format->sized_description);
        free(format);
    }
    pthread_mutex_destroy(&context->lock);
    free(context->formats.at);
    free(context);
}

void ev_write_id(const cairn_type *type, char id[EV_ID_SIZE])
{
    memcpy(mempcpy(id, mark, sizeof mark), &(uint64_t){cairn_type_id(type)}, sizeof(uint64_t));
}

static FMFormat find(FMContext context, const char *id)
{
    for (size_t i = 0; i < context->formats.count; i++) {
        if (memcmp(context->formats.at[i]->id, id, EV_ID_SIZE) == 0)
            return context->formats.at[i];
    }
    return NULL;
}

static FMFormat add(FMContext context, cairn_type *type)
{
    FMFormat format = ev_allocate(sizeof *format);

    if (!format || !EV_PUSH(&context->formats, format)) {
        free(format);
        return NULL;
    }
    format->context = context;
    format->index = (int)context->formats.count - 1;
    format->type = type;
    format->local = context->local;
    ev_write_id(type, format->id);
    return format;
}

FMFormat ev_adopt_type(FMContext context, cairn_type *type)
{
    char id[EV_ID_SIZE];

    if (!type)
        return NULL;
    ev_write_id(type, id);
    pthread_mutex_lock(&context->lock);

    FMFormat known = find(context, id), made = known ? NULL : add(context, type);

    pthread_mutex_unlock(&context->lock);
    if (!made)
        cairn_type_release(type);
    return known ? known : made;
}

FMFormat register_data_format(FMContext context, FMStructDescList list)
{
    FMFormat format = context ? ev_adopt_type(context, ev_type_of(list)) : NULL;

    if (format) {
        pthread_mutex_lock(&context->lock);
        format->given = list;
        pthread_mutex_unlock(&context->lock);
    }
    return format;
}

FMFormat FMregister_data_format(FMContext context, FMStructDescList list)
{
    return register_data_format(context, list);
}

FMFormat FMregister_simple_format(FMContext context, char *name, FMFieldList fields, int size)
{
    return ev_adopt_type(context, ev_type_of((FMStructDescRec[]){{name, fields, size, NULL}, {0}}));
}

FMFormat FMlookup_format(FMContext context, FMStructDescList list)
{
    FMFormat found = NULL;

    pthread_mutex_lock(&context->lock);
    for (size_t i = 0; list && i < context->formats.count; i++)
        found = context->formats.at[i]->given == list ? context->formats.at[i] : found;
    pthread_mutex_unlock(&context->lock);
    return found;
}

FMFormat FMformat_by_index(FMContext context, int index)
{
    pthread_mutex_lock(&context->lock);

    FMFormat found = (size_t)index < context->formats.count ? context->formats.at[index] : NULL;

    pthread_mutex_unlock(&context->lock);
    return found;
}

int FMformat_index(FMFormat format)
{
    return format->index;
}

FMContext FMContext_from_FMformat(FMFormat format)
{
    return format->context;
}

char *name_of_FMformat(FMFormat format)
{
    return (char *)cairn_type_name(format->type);
}

FMStructDescList format_list_of_FMFormat(FMFormat format)
{
    pthread_mutex_lock(&format->context->lock);
    if (!format->list)
        format->list = ev_list_of_type(format->type);

    FMStructDescList list = format->list;

    pthread_mutex_unlock(&format->context->lock);
    return list;
}

FMStructDescList get_localized_formats(FMFormat format)
{
    FMStructDescList list = ev_list_of_type(format->type);

    FMlocalize_structs(list);
    return list;
}

char *get_server_ID_FMformat(FMFormat format, int *length)
{
    *length = EV_ID_SIZE;
    return format->id;
}

int FMformatID_len(char *id)
{
    return memcmp(id, mark, sizeof mark) == 0 ? EV_ID_SIZE : 0;
}

/* Whoever loads it is given no length, so it starts with one. */
char *get_server_rep_FMformat(FMFormat format, int *length)
{
    size_t size;
    const void *description = cairn_type_description(format->type, &size);
    uint32_t lead = (uint32_t)size;

    pthread_mutex_lock(&format->context->lock);
    if (!format->sized_description && (format->sized_description = ev_allocate(sizeof lead + size)))
        memcpy(mempcpy(format->sized_description, &lead, sizeof lead), description, size);

    char *made = format->sized_description;

    pthread_mutex_unlock(&format->context->lock);
    *length = made ? (int)(sizeof lead + size) : 0;
    return made;
}

static FMFormat load(FMContext context, const char *id, const char *description, size_t size)
{
    char found[EV_ID_SIZE];
    cairn_type *type;

    if (!ev_check(cairn_type_from_description(description, size, &type), "load a format"))
        return NULL;
    ev_write_id(type, found);
    if (memcmp(found, id, EV_ID_SIZE) == 0)
        return ev_adopt_type(context, type);
    ev_say("the description of \"%s\" came with the ID of another format", cairn_type_name(type));
    cairn_type_release(type);
    return NULL;
}

FMFormat load_external_format_FMcontext(FMContext context, char *id, int id_length,
                                        char *description)
{
    FMFormat format = NULL;
    uint32_t size;

    if (id_length < EV_ID_SIZE || !FMformatID_len(id)) {
        ev_say("load_external_format_FMcontext was given an ID that is not one of Cairn's");
    } else {
        memcpy(&size, description, sizeof size);
        format = load(context, id, description + sizeof size, size);
    }
    free(description);
    return format;
}

static FMFormat find_locked(FMContext context, const char *id)
{
    pthread_mutex_lock(&context->lock);

    FMFormat format = find(context, id);

    pthread_mutex_unlock(&context->lock);
    return format;
}

FMFormat ev_format_of_record(FMContext context, const char *encoded, size_t length,
                             ev_header *header)
{
    if (!encoded || length < sizeof *header || memcmp(encoded, mark, sizeof mark) != 0) {
        ev_say("this is no record that Cairn's FFSencode has made");
        return NULL;
    }
    memcpy(header, encoded, sizeof *header);
    length -= sizeof *header;
    if (header->record_size > length || header->description_size > length - header->record_size) {
        ev_say("an encoded record is cut short");
        return NULL;
    }

    FMFormat format = find_locked(context, header->id);

    if (format || !header->description_size)
        return format;
    return load(context, header->id, encoded + sizeof *header + header->record_size,
                header->description_size);
}

/* A local context is given bare IDs. Any other is given records, and learns their formats. */
FMFormat FMformat_from_ID(FMContext context, char *id)
{
    FMFormat format = FMformatID_len(id) ? find_locked(context, id) : NULL;

    if (format || context->local)
        return format;
    return ev_format_of_record(context, id, PTRDIFF_MAX, &(ev_header){0});
}
