#include "flexpath/derive/engine.h"

#include "ffs/cast.h"
#include "ffs/codec.h"
#include "ffs/converters.h"
#include "ffs/projection.h"
#include "flexpath/derive/sieve.h"
#include "stones/node.h"

#include <fenv.h>

/* One block on its way through. */
typedef struct passage {
    cairn_input input;
    fp_engine *engine;
    size_t block;
    size_t allocated; /* by a function */
    fp_operand operands[FP_MAX_INPUTS];
    cairn_elements with[CAIRN_MAX_WITH];
} passage;

void fp_engine_init(fp_engine *engine, const fp_recipe *recipe, const cm_settings *settings,
                    const atomic_bool *cancelled)
{
    fp_text text = {.recipe = recipe, .settings = settings, .cancelled = cancelled};

    *engine = (fp_engine){.recipe = recipe, .settings = settings, .filter = text, .snippet = text};
    engine->filter.is_filter = true;
}

void fp_engine_clear(fp_engine *engine)
{
    fp_text_clear(&engine->filter);
    fp_text_clear(&engine->snippet);
    ffs_converters_free(engine->converters);
    fp_counter_free(&engine->counter);
    free(engine->sieves.at);
    free(engine->records.at);
    cm_arena_free(&engine->scratch);
    *engine = (fp_engine){0};
}

/* Checks */

static cairn_status check_function(const fp_recipe *recipe, fp_element source)
{
    const char *name = recipe->does.function;
    const cairn_deriver *deriver = fp_find_deriver(name);

    if (!deriver)
        return CAIRN_OK;

    fp_element takes = fp_element_of(deriver->input_kind, deriver->input_type);
    fp_element gives =
        fp_element_of(deriver->kind, deriver->output ? deriver->output : deriver->type);
    fp_element asked = fp_recipe_result(recipe, source);

    gives = gives.kind ? gives : takes;
    if (fp_element_id(takes) != fp_element_id(source))
        return cm_fail(CAIRN_WRONG_TYPE, "the function \"%s\" takes %s, and \"%s\" holds %s%s",
                       name, fp_element_name(takes), recipe->does.from,
                       takes.type && source.type ? "another type, " : "", fp_element_name(source));
    if (fp_element_id(gives) != fp_element_id(asked) || !deriver->output != !recipe->does.output)
        return cm_fail(CAIRN_WRONG_TYPE,
                       "the function \"%s\" gives %s %s, which the derivation must say", name,
                       deriver->output ? "an output record of type" : "elements of",
                       fp_element_name(gives));
    return CAIRN_OK;
}

static cairn_status check_conversion(const fp_recipe *recipe, fp_element from)
{
    fp_element to = fp_recipe_result(recipe, from);

    if (from.type ? to.type != NULL : ffs_can_cast(from.kind, to.kind))
        return CAIRN_OK;
    return cm_fail(CAIRN_WRONG_TYPE, "\"%s\" holds %s, which only a snippet can make into %s",
                   recipe->does.from, fp_element_name(from), fp_element_name(to));
}

static bool same_sizes(const size_t *a, const size_t *b, size_t count)
{
    return memcmp(a, b, count * sizeof *a) == 0;
}

static bool blocks_match(const fp_operand *a, const fp_operand *b)
{
    size_t ndims = a->box.ndims;

    if (fp_box_rows(a->box) != fp_box_rows(b->box))
        return false;
    if (!a->shape || !b->shape || !ndims || !b->box.ndims || ffs_box_is_empty(a->box))
        return true;
    if (ndims != b->box.ndims || !same_sizes(a->shape, b->shape, ndims))
        return a->box.start[0] == b->box.start[0];
    return same_sizes(a->box.start, b->box.start, ndims) &&
           same_sizes(a->box.count, b->box.count, ndims);
}

static cairn_status check_operands(const fp_recipe *recipe, const fp_operand *operands)
{
    char own[96], other[96];

    for (size_t i = 1; i < recipe->input_count; i++) {
        if (!blocks_match(operands, &operands[i]))
            return cm_fail(CAIRN_INVALID, "the block %s of \"%s\" does not match %s of \"%s\"",
                           ffs_box_text(operands[i].box, other, sizeof other), recipe->inputs[i],
                           ffs_box_text(operands->box, own, sizeof own), recipe->inputs[0]);
    }
    if (recipe->does.where && operands->box.ndims == 0)
        return cm_fail(CAIRN_INVALID, "\"%s\" has no dimensions, so no rows", recipe->does.from);
    if (recipe->inquiry &&
        (operands->element.type || !ffs_can_cast(operands->element.kind, CAIRN_FLOAT64)))
        return cm_fail(CAIRN_WRONG_TYPE, "a query takes integers or reals");
    if (recipe->does.function)
        return check_function(recipe, operands->element);
    return recipe->does.snippet ? CAIRN_OK : check_conversion(recipe, operands->element);
}

cairn_status fp_engine_check(const fp_recipe *recipe, const fp_operand *operands)
{
    CM_TRY(check_operands(recipe, operands));
    return fp_texts_check(recipe, operands);
}

/* The stages */

static cairn_status take_scratch(fp_engine *engine, size_t size, void **memory)
{
    *memory = cm_arena_take(&engine->scratch, CM_MAX(size, 1));
    return *memory ? CAIRN_OK : cm_fail_memory();
}

/* Makes the input show the operands. */
static void show(passage *self)
{
    const fp_operand *source = self->operands;
    cairn_input *input = &self->input;

    input->data = source->data;
    input->rows = fp_box_rows(source->box);
    input->columns = fp_box_columns(source->box);
    input->count = input->rows * input->columns;
    input->ndims = source->box.ndims;
    input->shape = source->shape ? source->shape : source->box.count;
    input->start = source->shape ? source->box.start : ffs_origin;
    input->extent = source->box.count;
    for (size_t i = 0; i < input->with_count; i++) {
        const fp_operand *other = &self->operands[1 + i];

        self->with[i] =
            (cairn_elements){other->data, input->rows * fp_box_columns(other->box),
                             other->element.kind, other->element.bools, other->element.type};
    }
}

static void begin(passage *self, fp_engine *engine, const fp_batch *batch, size_t block)
{
    size_t inputs = engine->recipe->input_count;

    cm_arena_reset(&engine->scratch);
    self->engine = engine;
    self->block = block;
    self->allocated = 0;
    memcpy(self->operands, batch->operands + block * inputs, inputs * sizeof *self->operands);
    self->input =
        (cairn_input){.step = batch->step,
                      .rank = self->operands->writer ? self->operands->writer : batch->rank,
                      .with = self->with,
                      .with_count = inputs - 1};
    show(self);
}

/* Adds the block's sieve to the engine's. */
static cairn_status filter(passage *self, uint64_t *kept)
{
    fp_words *sieves = &self->engine->sieves;
    size_t rows = self->input.rows;
    void *marks;

    *kept = 0;
    if (self->input.count == 0)
        return CAIRN_OK;
    CM_TRY(take_scratch(self->engine, rows, &marks));
    CM_TRY(fp_text_elements(&self->engine->filter, self->operands, &self->input, marks, rows));
    CM_TRY(CM_RESERVE(sieves, fp_sieve_words(rows)));
    *kept = fp_sieve_make(sieves->at + sieves->count, marks, rows);
    sieves->count += fp_sieve_words(rows);
    return CAIRN_OK;
}

/* Leaves an operand with its kept rows: in `out`, unless that is NULL. */
static cairn_status sift(passage *self, fp_operand *operand, const uint64_t *sieve, size_t kept,
                         void *out)
{
    size_t size = fp_box_columns(operand->box) * fp_element_size(operand->element);
    size_t ndims = CM_MAX(operand->box.ndims, 1);
    void *count;

    CM_TRY(take_scratch(self->engine, ndims * sizeof(size_t), &count));
    if (!out)
        CM_TRY(take_scratch(self->engine, kept * size, &out));
    fp_sieve_copy(out, operand->data, sieve, self->input.rows, size);
    memcpy(count, operand->box.count, operand->box.ndims * sizeof(size_t));
    *(size_t *)count = kept;
    *operand =
        (fp_operand){operand->element, NULL, {ndims, ffs_origin, count}, out, operand->writer};
    return CAIRN_OK;
}

void *cairn_input_allocate(const cairn_input *input, size_t count, size_t size)
{
    passage *self = CM_OWNER(input, passage, input);
    size_t bytes = ffs_times(count, size);
    void *memory;

    if (bytes > CM_MIN(self->engine->settings->snippet_memory, CM_MAX_BUFFER) - self->allocated ||
        take_scratch(self->engine, bytes, &memory) != CAIRN_OK)
        return NULL;
    self->allocated += bytes;
    return memset(memory, 0, bytes);
}

static cairn_status call_function(passage *self, void *out, size_t bytes)
{
    const char *name = self->engine->recipe->does.function;
    const cairn_deriver *deriver = fp_find_deriver(name);

    if (self->engine->recipe->inquiry)
        return fp_count_block(&self->engine->counter, self->engine->recipe->inquiry, &self->input,
                              self->operands->element.kind, self->block, out);
    if (!deriver)
        return cm_fail(CAIRN_NOT_FOUND, "no function \"%s\" is registered", name);

    const char *why = deriver->run(&self->input, memset(out, 0, bytes), deriver->arg);

    return why ? cm_fail(CAIRN_FAULT, "the function \"%s\" failed: %s", name, why) : CAIRN_OK;
}

static cairn_status convert_records(passage *self, const cairn_type *to, void *out)
{
    const cairn_type *from = self->operands->element.type;
    ffs_row_conversion conversion = {0};
    void *scratch;

    CM_TRY(ffs_converters_get_any(&self->engine->converters, from, to, &conversion.converter));
    CM_TRY(take_scratch(self->engine, ffs_conversion_scratch(from), &scratch));
    conversion.scratch = scratch;
    return ffs_convert_row(&conversion, out, self->input.data,
                           (ffs_axis){self->input.count, to->size, from->size});
}

static cairn_status convert_numbers(const passage *self, cairn_kind to, void *out)
{
    ffs_numbers in = {self->operands->element.kind, self->input.data, self->input.count};
    size_t done = ffs_cast(out, to, in);
    double value;

    if (done == in.count)
        return CAIRN_OK;
    ffs_cast(&value, CAIRN_FLOAT64,
             (ffs_numbers){in.kind, (const char *)in.data + done * cairn_kind_size(in.kind), 1});
    return cm_fail(CAIRN_FAULT, "element %zu of a block is %.17g, which does not fit %s", done,
                   value, cairn_kind_name(to));
}

/* Gives the result's elements, in `out` if they have to be written somewhere and that is not NULL.
 */
static cairn_status compute(passage *self, fp_element result, void *out, const void **made)
{
    const cairn_derivation *does = &self->engine->recipe->does;
    size_t bytes = self->input.count * fp_element_size(result);

    *made = self->input.data;
    if (!does->snippet && !does->function &&
        fp_element_id(result) == fp_element_id(self->operands->element))
        return CAIRN_OK;
    if (!out)
        CM_TRY(take_scratch(self->engine, bytes, &out));
    *made = out;
    if (does->snippet)
        return fp_text_elements(&self->engine->snippet, self->operands, &self->input, out, bytes);
    if (does->function)
        return call_function(self, out, bytes);
    return result.type ? convert_records(self, result.type, out)
                       : convert_numbers(self, result.kind, out);
}

static void transpose(void *out, const void *in, ffs_box box, size_t element)
{
    size_t to[FFS_MAX_DIMS], from[FFS_MAX_DIMS];
    ffs_grid grid = {0};

    ffs_pitches(box.ndims, box.count, element, true, to);
    ffs_pitches(box.ndims, box.count, element, false, from);
    for (size_t d = 0; d < box.ndims; d++)
        ffs_grid_add(&grid, (ffs_axis){box.count[d], to[d], from[d]});
    ffs_grid_copy(out, in, &grid, element);
}

static cairn_status make_elements(passage *self, fp_element result, char *out)
{
    bool transposes = self->engine->recipe->does.transpose;
    const void *made;

    if (self->input.count == 0)
        return CAIRN_OK;
    CM_TRY(compute(self, result, transposes ? NULL : out, &made));
    if (transposes)
        transpose(out, made, self->operands->box, fp_element_size(result));
    else if (made != out)
        memcpy(out, made, self->input.count * fp_element_size(result));
    return CAIRN_OK;
}

/* Adds the block's record to the engine's. */
static cairn_status make_record(passage *self, uint64_t *size)
{
    fp_engine *engine = self->engine;
    const cairn_type *type = engine->recipe->does.output;
    fp_bytes *records = &engine->records;
    const void *record;
    void *blank;
    ffs_extent extent;

    if (engine->recipe->does.snippet) {
        CM_TRY(fp_text_record(&engine->snippet, self->operands, &self->input, &record));
    } else {
        CM_TRY(take_scratch(engine, type->size, &blank));
        CM_TRY(call_function(self, blank, type->size));
        record = blank;
    }
    CM_TRY(ffs_measure(type, record, SIZE_MAX, &extent));

    size_t room = cm_round_up(extent.size, FP_ALIGNMENT);

    if (room > engine->settings->snippet_memory - records->count)
        return cm_fail(CAIRN_FAULT, "its records take more than snippet_memory");
    CM_TRY(CM_RESERVE(records, room));
    memset(records->at + records->count + extent.size, 0, room - extent.size);
    CM_TRY(ffs_encode(type, record, &extent, records->at + records->count));
    records->count += room;
    *size = extent.size;
    return CAIRN_OK;
}

/* A batch */

static size_t result_bytes(const fp_recipe *recipe, const fp_operand *source, size_t rows)
{
    return ffs_times(rows * fp_box_columns(source->box),
                     fp_element_size(fp_recipe_result(recipe, source->element)));
}

/* Filters, so that the size of every block is known before there is memory for them. */
static cairn_status measure(fp_engine *engine, const fp_batch *batch, fp_words *sizes,
                            size_t *total)
{
    passage self;

    *total = sizes->count = engine->sieves.count = engine->records.count = 0;
    for (size_t i = 0; i < batch->blocks; i++) {
        begin(&self, engine, batch, i);

        uint64_t rows = self.input.rows;

        CM_TRY(check_operands(engine->recipe, self.operands));
        if (engine->recipe->does.where)
            CM_TRY(filter(&self, &rows));
        CM_TRY(CM_PUSH(sizes, rows));

        size_t bytes = CM_MIN(result_bytes(engine->recipe, self.operands, rows), CM_MAX_BUFFER + 1);

        *total = CM_MIN(*total + cm_round_up(bytes, FP_ALIGNMENT), CM_MAX_BUFFER + 1);
    }
    return CAIRN_OK;
}

static cairn_status allocate(fp_yield *yield, size_t size)
{
    cm_loop_lock(node_loop(yield->node));
    return cm_loop_return(node_loop(yield->node), cm_buffer_alloc(yield->pool, size, &yield->data));
}

/* A filter with nothing after it writes straight to `out`. */
static cairn_status sift_all(passage *self, const uint64_t *sieve, size_t kept, char *out)
{
    const fp_recipe *recipe = self->engine->recipe;
    const cairn_derivation *does = &recipe->does;
    bool computes = does->snippet || does->function;
    bool is_last = !computes && !does->kind && !does->type && !does->transpose;

    for (size_t i = 0; i < (computes ? recipe->input_count : 1); i++)
        CM_TRY(sift(self, &self->operands[i], sieve, kept, is_last ? out : NULL));
    show(self);
    return CAIRN_OK;
}

static cairn_status make_blocks(fp_engine *engine, const fp_batch *batch, const fp_yield *yield)
{
    char *out = yield->data.buffer ? cm_slice_data(yield->data) : yield->into;
    uint64_t *sizes = yield->sizes->at;
    const fp_recipe *recipe = engine->recipe;
    size_t words = 0;
    passage self;

    for (size_t i = 0; i < batch->blocks; i++) {
        begin(&self, engine, batch, i);

        size_t rows = self.input.rows, bytes = result_bytes(recipe, self.operands, sizes[i]);

        if (recipe->does.where && self.input.count > 0) {
            CM_TRY(sift_all(&self, engine->sieves.at + words, sizes[i], out));
            words += fp_sieve_words(rows);
        }
        if (recipe->does.output) {
            CM_TRY(make_record(&self, &sizes[i]));
        } else if (bytes > 0) {
            CM_TRY(make_elements(&self, fp_recipe_result(recipe, self.operands->element), out));
            if (!yield->into)
                memset(out + bytes, 0, cm_round_up(bytes, FP_ALIGNMENT) - bytes);
            out += cm_round_up(bytes, FP_ALIGNMENT);
        }
    }
    return CAIRN_OK;
}

static cairn_status run(fp_engine *engine, const fp_batch *batch, fp_yield *yield)
{
    size_t total;

    CM_TRY(measure(engine, batch, yield->sizes, &total));
    if (!engine->recipe->does.output && !yield->into)
        CM_TRY(allocate(yield, total));
    CM_TRY(make_blocks(engine, batch, yield));
    if (!engine->recipe->does.output)
        return CAIRN_OK;
    CM_TRY(allocate(yield, engine->records.count));
    if (engine->records.count)
        memcpy(cm_slice_data(yield->data), engine->records.at, engine->records.count);
    return CAIRN_OK;
}

/* Either program may trap, round or flush to zero in a way of its own, which must not show. */
cairn_status fp_engine_run(fp_engine *engine, const fp_batch *batch, fp_yield *yield)
{
    fenv_t environment;

    fegetenv(&environment);
    fesetenv(FE_DFL_ENV);

    cairn_status status = run(engine, batch, yield);

    fesetenv(&environment);
    return status;
}
