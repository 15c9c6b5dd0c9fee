/* A worker makes a derived part, with a layout and a chunk of its own, from each of its bench's
 * jobs. It holds the node's lock only between them, and to allocate. */
#include "cm/base/log.h"
#include "cm/helper.h"
#include "flexpath/derive/entries.h"
#include "flexpath/derive/workshop.h"

typedef struct fp_worker {
    fp_bench *bench;
    fp_engine engine;
    cm_map types; /* by id */
    CM_ARRAY(const fp_entry *) found[FP_MAX_INPUTS];
    fp_operands operands;
    fp_bytes layout;
} worker;

static cairn_status learn_type(worker *self, const cairn_event *part, uint64_t id)
{
    ffs_span attributes = fp_part_attachment(part, FP_PART_ATTRIBUTES);
    const fp_entry *entry;
    cairn_type *type;
    size_t at = 0;
    char name[24];

    if (cm_map_get(&self->types, id))
        return CAIRN_OK;
    fp_type_entry_name(id, name);
    do
        entry = fp_next_entry(attributes.data, attributes.size, &at);
    while (entry && (entry->form != FP_TYPE || strcmp(fp_entry_name(entry), name) != 0));
    if (!entry)
        return CAIRN_OK;
    CM_TRY(ffs_type_parse((ffs_span){fp_entry_value(entry), entry->bytes}, &type));

    cairn_status status = cm_map_put(&self->types, id, type);

    if (status != CAIRN_OK)
        cairn_type_release(type);
    return status;
}

/* As in a subscriber's catalog, an array is what its newest blocks say. */
static cairn_status find_blocks(worker *self, const cairn_event *part, size_t input)
{
    ffs_span layout = fp_part_attachment(part, FP_PART_LAYOUT);
    const char *name = self->bench->recipe->inputs[input];
    __typeof__(self->found[0]) *found = &self->found[input];
    size_t at = 0;

    found->count = 0;
    for (const fp_entry *entry; (entry = fp_next_entry(layout.data, layout.size, &at));) {
        if (!fp_entry_is_block(entry) || strcmp(fp_entry_name(entry), name) != 0)
            continue;
        if (found->count && fp_entry_is_newer(entry, found->at[0]))
            found->count = 0;
        if (!found->count || entry->written == found->at[0]->written)
            CM_TRY(CM_PUSH(found, entry));
    }
    return fp_check_block_count(self->bench->recipe, input, found->count, self->found[0].count);
}

static cairn_status add_operand(worker *self, const cairn_event *part, const fp_entry *entry)
{
    size_t count;
    const cm_slice *chunks = fp_part_chunks(part, &count);
    fp_operand operand;
    cm_slice data;

    if (entry->kind == CAIRN_RECORD)
        CM_TRY(learn_type(self, part, fp_entry_typing(entry)->id));
    CM_TRY(fp_operand_of(entry, &self->types, &operand));
    if (entry->bytes && !fp_locate(chunks, count, entry->offset, entry->bytes, &data))
        return cm_fail(CAIRN_CORRUPT, "the step lacks a block of \"%s\"", fp_entry_name(entry));
    operand.data = entry->bytes ? cm_slice_data(data) : NULL;
    return CM_PUSH(&self->operands, operand);
}

static cairn_status derive(worker *self, const fp_job *job, fp_yield *yield)
{
    const fp_recipe *recipe = self->bench->recipe;
    uint64_t offset = 0;
    fp_entry *entry;

    self->operands.count = self->layout.count = 0;
    for (size_t input = 0; input < recipe->input_count; input++)
        CM_TRY(find_blocks(self, job->input, input));

    size_t blocks = self->found[0].count, inputs = recipe->input_count;

    for (size_t i = 0; i < blocks * inputs; i++)
        CM_TRY(add_operand(self, job->input, self->found[i % inputs].at[i / inputs]));
    CM_TRY(fp_engine_run(&self->engine,
                         &(fp_batch){fp_part_of(job->input)->step, self->bench->workshop->rank,
                                     blocks, self->operands.at},
                         yield));
    for (size_t i = 0; i < blocks; i++) {
        const fp_operand *source = &self->operands.at[i * inputs];

        CM_TRY(fp_result_compose(&self->layout, recipe, source, NULL, &entry));
        fp_result_resize(entry, recipe, source, yield->sizes->at[i], &offset);
    }
    return CAIRN_OK;
}

static cairn_status make_part(worker *self, fp_job *job, cm_slice data)
{
    const fp_workshop *workshop = self->bench->workshop;
    bool failed = job->failure.status != CAIRN_OK;
    cm_slice attachments[FP_PART_CHUNKS + 1] = {[FP_PART_CHUNKS] = data};

    if (failed)
        self->layout.count = job->sizes.count = 0;
    CM_TRY(fp_bytes_to_buffer(workshop->pool, &self->layout, &attachments[FP_PART_LAYOUT]));
    attachments[FP_PART_ATTRIBUTES] = (cm_slice){attachments[FP_PART_LAYOUT].buffer, 0, 0};

    cairn_status status = fp_part_create(workshop->node, &(fp_part){.step = job->step}, attachments,
                                         FP_PART_CHUNKS + !failed, &job->part);

    cm_buffer_release(attachments[FP_PART_LAYOUT].buffer);
    return status;
}

static void clear(worker *self)
{
    size_t cursor = 0;

    fp_engine_clear(&self->engine);
    for (cairn_type *type; (type = cm_map_next(&self->types, &cursor));)
        cairn_type_release(type);
    cm_map_free(&self->types);
    for (size_t i = 0; i < FP_MAX_INPUTS; i++)
        free((void *)self->found[i].at);
    free(self->operands.at);
    free(self->layout.at);
}

void fp_worker_do(worker *self, fp_job *job)
{
    const fp_workshop *workshop = self->bench->workshop;
    fp_yield yield = {workshop->node, workshop->pool, .sizes = &job->sizes};

    cm_loop_unlock(node_loop(workshop->node));

    cm_time started = cm_now(), worked = cm_processor_time();

    cm_fault_keep(&job->failure, derive(self, job, &yield));
    job->worked = cm_processor_time() - worked;
    job->took = cm_now() - started;
    job->overran = job->failure.status != CAIRN_OK && job->worked > workshop->settings.snippet_time;
    cm_loop_lock(node_loop(workshop->node));
    (void)make_part(self, job, yield.data);
    cm_buffer_release(yield.data.buffer);
    fp_bench_finish(self->bench, job);
}

static void settle(const fp_workshop *workshop, cm_helper *helper)
{
    cm_loop_unlock(node_loop(workshop->node));
    if (cm_helper_settle(helper) && workshop->settings.node.verbose)
        cm_say("publisher rank %d runs a derivation on CPU %d, as its helper core", workshop->rank,
               sched_getcpu());
    cm_loop_lock(node_loop(workshop->node));
}

void fp_worker_run(void *bench)
{
    worker self = {.bench = bench};
    const fp_workshop *workshop = self.bench->workshop;
    cm_loop *loop = node_loop(workshop->node);
    cm_helper helper = {.rank = (size_t)workshop->rank};

    fp_engine_init(&self.engine, self.bench->recipe, &workshop->settings, &self.bench->cancelled);
    cm_loop_lock(loop);
    self.bench->worker = &self;
    for (fp_job *job; (job = fp_bench_take(bench));) {
        if (fp_bench_is_placed(bench, FP_ORDER_HELPER))
            settle(workshop, &helper);
        fp_worker_do(&self, job);
    }
    cm_loop_unlock(loop);
    clear(&self);
}
