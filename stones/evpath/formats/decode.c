/* Decoding records, as the structures that the program asks for. */
#include "stones/evpath/formats/formats.h"

struct _FFSTypeHandle {
    FMFormat format;
    FMFormat target; /* NULL until it has a conversion */
    cairn_converter *converter;
    bool is_fixed_target;
};

struct _IOContextStruct {
    FMContext formats;
    EV_ARRAY(FFSTypeHandle) handles;
    FFSTypeHandle latest;
    ev_bytes scratch;
};

FFSContext create_FFSContext_FM(FMContext formats)
{
    FFSContext context = ev_allocate(sizeof *context);

    if (!context)
        return NULL;
    if (formats)
        add_ref_FMcontext(formats);
    context->formats = formats ? formats : create_FMcontext();
    if (context->formats)
        return context;
    free(context);
    return NULL;
}

void free_FFSContext(FFSContext context)
{
    if (!context)
        return;
    for (size_t i = 0; i < context->handles.count; i++) {
        cairn_converter_free(context->handles.at[i]->converter);
        free(context->handles.at[i]);
    }
    free_FMcontext(context->formats);
    free(context->handles.at);
    free(context->scratch.at);
    free(context);
}

FMContext FMContext_from_FFS(FFSContext context)
{
    return context->formats;
}

static FFSTypeHandle handle_of(FFSContext context, FMFormat format)
{
    for (size_t i = 0; format && i < context->handles.count; i++) {
        if (context->handles.at[i]->format == format)
            return context->handles.at[i];
    }

    FFSTypeHandle made = format ? ev_allocate(sizeof *made) : NULL;

    if (!made || !EV_PUSH(&context->handles, made)) {
        free(made);
        return NULL;
    }
    made->format = format;
    return made;
}

FFSTypeHandle FFSTypeHandle_from_encode(FFSContext context, char *encoded)
{
    if (!context->latest || !encoded ||
        memcmp(context->latest->format->id, encoded, EV_ID_SIZE) != 0)
        context->latest = handle_of(
            context, ev_format_of_record(context->formats, encoded, PTRDIFF_MAX, &(ev_header){0}));
    return context->latest;
}

FFSTypeHandle FFSTypeHandle_by_index(FFSContext context, int index)
{
    return handle_of(context, FMformat_by_index(context->formats, index));
}

char *FFSTypeHandle_name(FFSTypeHandle handle)
{
    return name_of_FMformat(handle->format);
}

FMFormat FMFormat_of_original(FFSTypeHandle handle)
{
    return handle ? handle->format : NULL;
}

static void set_target(FFSTypeHandle handle, FMFormat target)
{
    cairn_converter_free(handle->converter);
    handle->converter = NULL;
    handle->target = target;
    if (target && target != handle->format &&
        !ev_check(cairn_converter_create(handle->format->type, target->type, &handle->converter),
                  "establish a conversion"))
        handle->target = NULL;
}

void establish_conversion(FFSContext context, FFSTypeHandle handle, FMStructDescList list)
{
    if (handle)
        set_target(handle, ev_adopt_type(context->formats, ev_type_of(list)));
}

int FFShas_conversion(FFSTypeHandle handle)
{
    return handle && handle->target;
}

int FFSdecode_in_place_possible(FFSTypeHandle handle)
{
    return FFShas_conversion(handle) && !handle->converter;
}

FFSTypeHandle FFSset_fixed_target(FFSContext context, FMStructDescList list)
{
    FFSTypeHandle handle = handle_of(context, register_data_format(context->formats, list));

    if (handle) {
        handle->is_fixed_target = true;
        set_target(handle, handle->format);
    }
    return handle;
}

static void choose_target(FFSContext context, FFSTypeHandle handle)
{
    FMFormat chosen = NULL;
    size_t best = 0;

    for (size_t i = 0; i < context->handles.count; i++) {
        FFSTypeHandle next = context->handles.at[i];
        size_t fitness =
            next->is_fixed_target ? ev_fitness(handle->format->type, next->format->type) : 0;

        if (fitness > best) {
            best = fitness;
            chosen = next->format;
        }
    }
    set_target(handle, chosen);
}

FFSTypeHandle FFS_target_from_encode(FFSContext context, char *encoded)
{
    FFSTypeHandle handle = FFSTypeHandle_from_encode(context, encoded);

    if (handle && !handle->target)
        choose_target(context, handle);
    return handle ? handle_of(context, handle->target) : NULL;
}

static FFSTypeHandle prepare(FFSContext context, char *encoded)
{
    FFSTypeHandle handle = FFSTypeHandle_from_encode(context, encoded);

    if (handle && !handle->target)
        choose_target(context, handle);
    if (FFShas_conversion(handle))
        return handle;
    if (handle)
        ev_say("cannot decode a record of \"%s\": it has no conversion",
               FFSTypeHandle_name(handle));
    else
        ev_say("cannot decode a record: its format is not known");
    return NULL;
}

static size_t misalignment(const void *memory)
{
    return (uintptr_t)memory % EV_ALIGNMENT;
}

/* Gives the record, which lies in `encoded` if that may be overwritten, or else in the context. */
static const void *decode(FFSContext context, FFSTypeHandle handle, char *encoded, bool in_place)
{
    char *bytes = encoded + sizeof(ev_header);
    const void *record;
    ev_header header;

    memcpy(&header, encoded, sizeof header);
    if (!in_place || misalignment(bytes)) {
        if (!EV_RESERVE(&context->scratch, header.record_size + 1))
            return NULL;
        bytes = memcpy(context->scratch.at, bytes, header.record_size);
    }
    record = bytes;

    cairn_status status =
        handle->converter
            ? cairn_convert_encoded(handle->converter, bytes, header.record_size, &record)
            : cairn_decode(handle->target->type, bytes, header.record_size);

    return ev_check(status, "decode a record") ? record : NULL;
}

int FFSdecode_in_place(FFSContext context, char *encoded, void **record)
{
    FFSTypeHandle handle = prepare(context, encoded);

    *record = handle ? (void *)decode(context, handle, encoded, true) : NULL;
    return *record != NULL;
}

int FFSdecode(FFSContext context, char *encoded, char *record)
{
    FFSTypeHandle handle = prepare(context, encoded);
    const void *decoded = handle ? decode(context, handle, encoded, false) : NULL;

    if (decoded)
        memcpy(record, decoded, cairn_type_size(handle->target->type));
    return decoded != NULL;
}

/* The size of the record with all that it points to, or 0. */
static size_t measure(const cairn_type *type, const void *record)
{
    _Alignas(EV_ALIGNMENT) char none[1];
    size_t size = 0;
    cairn_status status = record ? cairn_encode(type, record, none, 0, &size) : CAIRN_LIMIT;

    return status == CAIRN_LIMIT || ev_check(status, "decode a record") ? size : 0;
}

static bool has_pointers(const cairn_type *type)
{
    size_t count;

    for (const cairn_field *next = cairn_type_fields(type, &count); count--; next++) {
        const cairn_shape *shape = cairn_field_shape(type, next);

        for (size_t i = 0; i < shape->rank; i++) {
            if (shape->dimensions[i].indirect)
                return true;
        }
        if (shape->pointer || next->kind == CAIRN_STRING ||
            (next->kind == CAIRN_RECORD && has_pointers(next->type)))
            return true;
    }
    return false;
}

/* It allows for memory that is not aligned, in which the record lies twice. */
size_t FFS_est_decode_length(FFSContext context, char *encoded, size_t length)
{
    ev_header header;

    if (!ev_format_of_record(context->formats, encoded, length, &header))
        return 0;

    FFSTypeHandle handle = prepare(context, encoded);

    if (!handle)
        return 0;

    const cairn_type *type = handle->target->type;

    return cairn_type_size(type) + EV_ALIGNMENT +
           (handle->converter ? measure(type, decode(context, handle, encoded, false))
                              : header.record_size);
}

int FFSdecode_to_buffer(FFSContext context, char *encoded, void *memory)
{
    FFSTypeHandle handle = prepare(context, encoded);
    const void *record = handle ? decode(context, handle, encoded, false) : NULL;

    if (!record)
        return 0;

    const cairn_type *type = handle->target->type;
    size_t size = cairn_type_size(type), whole;

    if (has_pointers(type)) {
        char *at = (char *)memory + (misalignment(memory) ? size : 0);

        at += (EV_ALIGNMENT - misalignment(at)) % EV_ALIGNMENT;
        if (!ev_check(cairn_encode(type, record, at, PTRDIFF_MAX, &whole), "decode a record") ||
            !ev_check(cairn_decode(type, at, whole), "decode a record"))
            return 0;
        record = at;
    }
    memmove(memory, record, size);
    return 1;
}
