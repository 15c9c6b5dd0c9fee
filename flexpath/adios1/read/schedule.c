/* Scheduled reads, and doing them all at once or chunk by chunk. */
#include "flexpath/adios1/binding.h"
#include "flexpath/adios1/read/file.h"

#define NO_ROOM SIZE_MAX

struct a1_request {
    a1_request *next;
    const a1_entry *entry;
    int varid;
    ADIOS_SELECTION *selection;
    int from, step, end; /* among the variable's steps in view; `step` is the next to be read */
    char *data, *at;     /* the program's memory, and where that step goes in it */
    size_t room;         /* for each string, which is then padded as Fortran's are; or NO_ROOM */
    size_t given;        /* elements of that step, in chunks */
};

static void drop_first(a1_file *file)
{
    a1_request *first = file->requests;

    file->requests = first->next;
    adios_selection_delete(first->selection);
    free(first);
}

void a1_drop_requests(a1_file *file)
{
    file->dropped_requests |= file->requests != NULL;
    while (file->requests)
        drop_first(file);
}

/* An absolute index names a step too, though not in a stream. */
static int make_relative(const a1_file *file, a1_request *request)
{
    ADIOS_SELECTION *outer = request->selection;
    const a1_entry *entry = request->entry;

    if (outer->type == ADIOS_SELECTION_POINTS)
        outer = outer->u.points.container_selection;
    if (!outer || outer->type != ADIOS_SELECTION_WRITEBLOCK || !outer->u.block.is_absolute_index ||
        file->fp.is_streaming)
        return 0;

    int index = outer->u.block.index, step = 0;

    for (; step < entry->nsteps && index >= entry->seen[step].blocks; step++)
        index -= entry->seen[step].blocks;
    if (step == entry->nsteps)
        return a1_fail(err_out_of_bound, "\"%s\" has %d blocks in all, so no block %d", entry->name,
                       outer->u.block.index - index, outer->u.block.index);
    outer->u.block.index = index;
    outer->u.block.is_absolute_index = 0;
    request->from = request->step = step;
    request->end = step + 1;
    return 0;
}

/* Everything is what adios_inq_var gives, by which the program has sized its memory. */
static ADIOS_SELECTION *choose(const a1_file *file, const a1_entry *entry,
                               const ADIOS_SELECTION *selection)
{
    static const uint64_t origin[CAIRN_MAX_DIMS];

    if (!selection || selection->type == ADIOS_SELECTION_AUTO)
        return adios_selection_boundingbox(entry->head.ndim, origin, entry->head.dims);
    if (selection->type == ADIOS_SELECTION_POINTS && entry->head.ndim == 0) {
        a1_fail(err_invalid_selection, "\"%s\" is a scalar, so it has no points", entry->name);
        return NULL;
    }
    return a1_copy_selection(selection, !file->fp.is_streaming || !a1_is_staging(file->method));
}

static int schedule(a1_file *file, const ADIOS_SELECTION *selection, int varid, int from, int count,
                    void *data, size_t room)
{
    const a1_entry *entry = a1_variable(file, varid);

    if (!entry)
        return adios_errno;
    if (from < 0 || count < 0 || count > entry->nsteps - from)
        return a1_fail(err_invalid_timestep, "\"%s\" has %d steps%s, so not %d from step %d",
                       entry->name, entry->nsteps, file->fp.is_streaming ? " in a stream" : "",
                       count, from);
    if (file->fp.is_streaming) {
        from = 0;
        count = 1;
    }

    a1_request *request = malloc(sizeof *request);

    if (!request)
        return a1_fail_memory();
    *request = (a1_request){.entry = entry,
                            .varid = varid,
                            .selection = choose(file, entry, selection),
                            .from = from,
                            .step = from,
                            .end = from + count,
                            .data = data,
                            .at = data,
                            .room = entry->head.kind == CAIRN_STRING ? room : NO_ROOM};
    if (!request->selection || make_relative(file, request) || count == 0) {
        adios_selection_delete(request->selection);
        free(request);
        return adios_errno;
    }
    *(file->requests ? &file->last_request->next : &file->requests) = request;
    file->last_request = request;
    return 0;
}

int cairn_adios_schedule_read_within(const ADIOS_FILE *fp, const ADIOS_SELECTION *sel,
                                     const char *name, int from, int nsteps, void *data,
                                     size_t room)
{
    a1_file *file = a1_enter(fp, "adios_schedule_read");
    int varid = file ? a1_varid(file, name) : -1;

    return varid < 0 ? adios_errno : schedule(file, sel, varid, from, nsteps, data, room);
}

int adios_schedule_read(const ADIOS_FILE *fp, const ADIOS_SELECTION *sel, const char *varname,
                        int from_steps, int nsteps, void *data)
{
    return cairn_adios_schedule_read_within(fp, sel, varname, from_steps, nsteps, data, NO_ROOM);
}

int adios_schedule_read_byid(const ADIOS_FILE *fp, const ADIOS_SELECTION *sel, int varid,
                             int from_steps, int nsteps, void *data)
{
    a1_file *file = a1_enter(fp, __func__);

    return file ? schedule(file, sel, varid, from_steps, nsteps, data, NO_ROOM) : adios_errno;
}

int adios_schedule_read_param(const ADIOS_FILE *fp, const ADIOS_SELECTION *sel, const char *varname,
                              int from_steps, int nsteps, const char *param, void *data)
{
    (void)param;
    return adios_schedule_read(fp, sel, varname, from_steps, nsteps, data);
}

int adios_schedule_read_byid_param(const ADIOS_FILE *fp, const ADIOS_SELECTION *sel, int varid,
                                   int from_steps, int nsteps, const char *param, void *data)
{
    (void)param;
    return adios_schedule_read_byid(fp, sel, varid, from_steps, nsteps, data);
}

static int get_into_chunk(a1_file *file, const a1_request *request,
                          const ADIOS_SELECTION *selection, size_t size)
{
    if (size >= file->chunk_room) {
        free(file->chunk);
        file->chunk = malloc(size + 1);
        file->chunk_room = file->chunk ? size + 1 : 0;
    }
    if (!file->chunk)
        return a1_fail_memory();
    return a1_get(file, request->entry, &request->entry->seen[request->step], selection,
                  file->chunk);
}

static int read_padded(a1_file *file, const a1_request *request, size_t size)
{
    A1_READ_TRY(get_into_chunk(file, request, request->selection, size));
    memset(request->at, ' ', request->room);
    memcpy(request->at, file->chunk, MIN(size, request->room));
    return 0;
}

/* Reads the request's next step. A failure is its end. */
static int read_step(a1_file *file, a1_request *request)
{
    const a1_span *span = &request->entry->seen[request->step];
    bool is_padded = request->room != NO_ROOM;
    size_t size = 0;
    int code = 0;

    if (is_padded || request->step + 1 < request->end)
        code = a1_size_of(file, request->entry, span, request->selection, &size);
    if (!code)
        code = is_padded ? read_padded(file, request, size)
                         : a1_get(file, request->entry, span, request->selection, request->at);
    request->step = code ? request->end : request->step + 1;
    if (request->step < request->end)
        request->at += is_padded ? request->room : size;
    return code;
}

/* The channel's step that the request needs next, or UINT64_MAX. */
static uint64_t next_step_of(const a1_request *request)
{
    const a1_entry *entry = request->entry;

    return request->step < request->end ? entry->parts[entry->seen[request->step].first].step
                                        : UINT64_MAX;
}

static int report_dropped(a1_file *file)
{
    if (!file->dropped_requests)
        return 0;
    file->dropped_requests = false;
    return a1_fail(err_step_disappeared,
                   "reads of \"%s\" were scheduled before adios_advance_step, and never performed",
                   file->fp.path);
}

/* Each step is visited once, for all the requests that need it. Those that can be done are. */
static void read_all(a1_file *file)
{
    for (uint64_t step = 0, next; step != UINT64_MAX; step = next) {
        next = UINT64_MAX;
        for (a1_request *request = file->requests; request; request = request->next) {
            if (next_step_of(request) == step)
                (void)read_step(file, request);
            next = MIN(next, next_step_of(request));
        }
    }
}

int adios_perform_reads(const ADIOS_FILE *fp, int blocking)
{
    a1_file *file = a1_enter(fp, __func__);

    if (!file || !blocking)
        return adios_errno;
    for (const a1_request *request = file->requests; request; request = request->next) {
        size_t size = 0;

        /* A rank with nothing to read may have been given NULL by malloc. */
        if (!request->data &&
            (a1_size_of(file, request->entry, &request->entry->seen[request->step],
                        request->selection, &size) ||
             size > 0))
            return a1_fail(err_operation_not_supported,
                           "\"%s\" was scheduled without memory, so only adios_check_reads can "
                           "give it",
                           request->entry->name);
    }
    (void)report_dropped(file);
    read_all(file);
    while (file->requests)
        drop_first(file);
    return adios_errno;
}

/* Gives `*count` or fewer of a selection's elements, from `offset`, and sets how many. */
static ADIOS_SELECTION *cut(const ADIOS_SELECTION *whole, size_t offset, size_t *count)
{
    ADIOS_SELECTION piece = *whole;
    a1_box slab;

    if (whole->type == ADIOS_SELECTION_BOUNDINGBOX) {
        *count = a1_slab((size_t)whole->u.bb.ndim, whole->u.bb.count, offset, *count, &slab);
        for (int i = 0; i < whole->u.bb.ndim; i++)
            slab.start[i] += whole->u.bb.start[i];
        piece.u.bb.start = slab.start;
        piece.u.bb.count = slab.count;
    } else if (whole->type == ADIOS_SELECTION_POINTS) {
        piece.u.points.points += offset * (size_t)whole->u.points.ndim;
        piece.u.points.npoints = *count;
    } else {
        piece.u.block.element_offset =
            offset + (whole->u.block.is_sub_pg_selection ? whole->u.block.element_offset : 0);
        piece.u.block.is_sub_pg_selection = 1;
        piece.u.block.nelements = *count;
    }
    return a1_copy_selection(&piece, true);
}

/* A chunk in our memory is of one step, and no larger than max_chunk_size unless it is a string. */
static int fill_own_chunk(a1_file *file, a1_request *request, ADIOS_VARCHUNK *chunk)
{
    const a1_entry *entry = request->entry;
    size_t size, element = a1_element_size(entry);

    A1_READ_TRY(a1_size_of(file, entry, &entry->seen[request->step], request->selection, &size));

    size_t total = size / element, most = file->parameters.chunk_size / element;
    bool is_whole = total <= most || entry->head.ndim == 0;
    size_t count = is_whole ? total : MIN(total - request->given, most);

    chunk->sel = is_whole ? a1_copy_selection(request->selection, true)
                          : cut(request->selection, request->given, &count);
    if (!chunk->sel)
        return adios_errno;
    A1_READ_TRY(get_into_chunk(file, request, chunk->sel, count * element));
    chunk->from_steps = request->step;
    chunk->nsteps = 1;
    chunk->data = file->chunk;
    request->given += count;
    if (request->given == total) {
        request->given = 0;
        request->step++;
    }
    return 0;
}

static int fill_chunk(a1_file *file, a1_request *request, ADIOS_VARCHUNK *chunk)
{
    *chunk = (ADIOS_VARCHUNK){request->varid, a1_type_of(request->entry->head.kind), request->from,
                              request->end - request->from, .data = request->data};
    if (!request->data)
        return fill_own_chunk(file, request, chunk);
    while (request->step < request->end)
        A1_READ_TRY(read_step(file, request));
    chunk->sel = request->selection;
    request->selection = NULL;
    return 0;
}

int adios_check_reads(const ADIOS_FILE *fp, ADIOS_VARCHUNK **chunk)
{
    a1_file *file = a1_enter(fp, __func__);

    if (!chunk)
        return a1_fail(err_invalid_argument, "adios_check_reads needs a place for the chunk");
    *chunk = NULL;
    if (!file || report_dropped(file) || !file->requests)
        return adios_errno;

    ADIOS_VARCHUNK *made = malloc(sizeof *made);
    int code = made ? fill_chunk(file, file->requests, made) : a1_fail_memory();

    if (code || file->requests->step == file->requests->end)
        drop_first(file);
    if (code)
        adios_free_chunk(made);
    else
        *chunk = made;
    return code ? code : 1;
}

void adios_free_chunk(ADIOS_VARCHUNK *chunk)
{
    if (chunk)
        adios_selection_delete(chunk->sel);
    free(chunk);
}
