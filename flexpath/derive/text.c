#include "flexpath/derive/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    /* A filter is compiled for rows of up to this many columns, so their indexes need no check. */
    FEW_COLUMNS = 16,
    MOST_FIELDS = 9 + 2 * FP_MAX_INPUTS,
};

typedef struct shown_array {
    const void *data;
    int64_t count, columns;
} shown_array;

/* What a text knows as `input`. Its type names only the fields that the text can use. */
typedef struct shown_block {
    int64_t rows, ndims, step, rank;
    const size_t *shape, *start, *extent;
    shown_array arrays[FP_MAX_INPUTS];
} shown_block;

/* All that the compiler is given. */
typedef struct setting_up {
    const fp_recipe *recipe;
    cm_arena names;
    bool short_of_memory;
    cairn_field fields[MOST_FIELDS];
    size_t field_count;
    cod_alias aliases[1 + FP_MAX_INPUTS];
    cairn_type *input, *output;
    cairn_snippet_spec spec;
    cod_frame frame;
    bool reshapes;
} setting_up;

static const char *spell(setting_up *self, const char *format, ...) CM_PRINTF(2, 3);

static const char *spell(setting_up *self, const char *format, ...)
{
    char text[2 * FFS_MAX_NAME];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    const char *copy = cm_arena_text(&self->names, text, strlen(text));

    self->short_of_memory |= !copy;
    return copy ? copy : "";
}

static void add_long(setting_up *self, const char *name, size_t offset, const char *shape)
{
    self->fields[self->field_count++] =
        (cairn_field){.name = name, .kind = CAIRN_INT64, .offset = offset, .shape = shape};
}

static size_t array_offset(size_t index)
{
    return offsetof(shown_block, arrays) + index * sizeof(shown_array);
}

static void add_array(setting_up *self, size_t index, const char *name, fp_element element,
                      const char *shape)
{
    self->fields[self->field_count++] = (cairn_field){.name = name,
                                                      .kind = element.kind,
                                                      .type = element.type,
                                                      .offset = array_offset(index),
                                                      .shape = shape};
}

/* 0 for rows of one element that is not an array; SIZE_MAX for rows of any length. */
static size_t compiled_columns(const fp_operand *operand)
{
    size_t columns = fp_box_columns(operand->box);

    return operand->box.ndims < 2 ? 0 : columns && columns <= FEW_COLUMNS ? columns : SIZE_MAX;
}

/* A filter sees each array as rows, and its name stands for the current one. */
static void show_rows(setting_up *self, size_t index, const fp_operand *operand)
{
    const char *alias = self->recipe->aliases[index], *name = index ? alias : "data";
    const char *columns = index ? spell(self, "cairn_columns_%zu", index) : "columns";
    const char *row = spell(self, "input.%s[cairn_row]", name);
    size_t fixed = compiled_columns(operand);
    const cairn_type *record = fixed == 0 ? operand->element.type : NULL;

    add_long(self, columns, array_offset(index) + offsetof(shown_array, columns), NULL);
    add_array(self, index, name, operand->element,
              fixed == 0          ? "[rows]"
              : fixed == SIZE_MAX ? spell(self, "[rows][%s]", columns)
                                  : spell(self, "[rows][%zu]", fixed));
    if (index == 0)
        self->aliases[self->frame.alias_count++] = (cod_alias){"row", row, record};
    if (alias)
        self->aliases[self->frame.alias_count++] = (cod_alias){alias, row, record};
}

static void show_flat(setting_up *self, size_t index, const fp_operand *operand)
{
    const char *name = index ? self->recipe->aliases[index] : "data";
    const char *count = index ? spell(self, "cairn_count_%zu", index) : "count";

    add_long(self, count, array_offset(index) + offsetof(shown_array, count), NULL);
    add_array(self, index, name, operand->element, spell(self, "[%s]", count));
    if (index == 0)
        add_long(self, "columns", array_offset(0) + offsetof(shown_array, columns), NULL);
}

static cairn_status make_input(setting_up *self, bool is_filter, const fp_operand *operands)
{
    add_long(self, "rows", offsetof(shown_block, rows), NULL);
    add_long(self, "ndims", offsetof(shown_block, ndims), NULL);
    add_long(self, "step", offsetof(shown_block, step), NULL);
    add_long(self, "rank", offsetof(shown_block, rank), NULL);
    add_long(self, "shape", offsetof(shown_block, shape), "[ndims]");
    add_long(self, "start", offsetof(shown_block, start), "[ndims]");
    add_long(self, "extent", offsetof(shown_block, extent), "[ndims]");
    for (size_t i = 0; i < self->recipe->input_count; i++)
        (is_filter ? show_rows : show_flat)(self, i, &operands[i]);
    if (self->short_of_memory)
        return cm_fail_memory();
    return cairn_type_create("cairn_block", sizeof(shown_block), self->fields, self->field_count,
                             &self->input);
}

static cairn_status make_output(setting_up *self, fp_element element)
{
    const cairn_field fields[] = {
        {.name = "data", .kind = element.kind, .type = element.type, .length = "count"},
        {.name = "count", .kind = CAIRN_INT64, .offset = offsetof(shown_array, count)},
    };

    return cairn_type_create("cairn_result", sizeof(shown_array), fields, CM_COUNT(fields),
                             &self->output);
}

static void frame_text(setting_up *self, bool is_filter)
{
    const cairn_derivation *does = &self->recipe->does;

    if (!is_filter) {
        self->spec =
            (cairn_snippet_spec){does->snippet, does->snippet_name, .output = does->output};
        return;
    }
    self->spec = (cairn_snippet_spec){.source = does->where, .name = "where"};
    self->frame.before = "for (long cairn_row = 0; cairn_row < input.rows; cairn_row++)"
                         "    output.data[cairn_row] = !!(";
    self->frame.after = ");";
    self->frame.expression = true;
    self->frame.aliases = self->aliases;
}

static cairn_status set_up(setting_up *self, bool is_filter, const fp_operand *operands)
{
    frame_text(self, is_filter);
    if (!operands)
        return CAIRN_OK;
    CM_TRY(make_input(self, is_filter, operands));
    self->spec.input = self->input;
    if (self->spec.output)
        return CAIRN_OK;
    CM_TRY(make_output(self, is_filter ? (fp_element){.kind = CAIRN_UINT8}
                                       : fp_recipe_result(self->recipe, operands->element)));
    self->spec.output = self->output;
    return CAIRN_OK;
}

/* A text that could move its output's array cannot be lent memory for it, and sizes its own. */
static cairn_status make_code(fp_text *text, setting_up *self)
{
    text->writes_in_place = self->output && !self->reshapes;
    if (self->output && self->reshapes)
        self->frame.before =
            spell(self, "output.count = input.%s; %s", text->is_filter ? "rows" : "count",
                  text->is_filter ? self->frame.before : "");
    if (self->short_of_memory)
        return cm_fail_memory();
    return cod_framed_compile(&self->spec, &self->frame, &text->snippet);
}

/* A text with no settings is only checked. */
static cairn_status compile(fp_text *text, const fp_operand *operands)
{
    setting_up self = {.recipe = text->recipe,
                       .frame = {.settings = text->settings, .cancelled = text->cancelled}};
    cairn_status status = set_up(&self, text->is_filter, operands);

    if (status == CAIRN_OK)
        status = operands ? cod_framed_check(&self.spec, &self.frame, &self.reshapes)
                          : cod_framed_parse(&self.spec, &self.frame);
    if (status == CAIRN_OK && text->settings)
        status = make_code(text, &self);
    cairn_type_release(self.input);
    cairn_type_release(self.output);
    cm_arena_free(&self.names);
    return status;
}

cairn_status fp_texts_check(const fp_recipe *recipe, const fp_operand *operands)
{
    if (recipe->does.where)
        CM_TRY(compile(&(fp_text){.recipe = recipe, .is_filter = true}, operands));
    return recipe->does.snippet ? compile(&(fp_text){.recipe = recipe}, operands) : CAIRN_OK;
}

static cairn_status prepare(fp_text *text, const fp_operand *operands)
{
    bool fits = text->snippet;

    for (size_t i = 0; i < text->recipe->input_count; i++) {
        uint64_t words[] = {fp_element_id(operands[i].element),
                            text->is_filter ? compiled_columns(&operands[i]) : 0};

        fits &= memcmp(&text->signature[2 * i], words, sizeof words) == 0;
        memcpy(&text->signature[2 * i], words, sizeof words);
    }
    if (fits)
        return CAIRN_OK;
    fp_text_clear(text);
    return compile(text, operands);
}

static void show(const fp_text *text, const fp_operand *operands, const cairn_input *input,
                 shown_block *block)
{
    block->rows = (int64_t)input->rows;
    block->ndims = (int64_t)input->ndims;
    block->step = (int64_t)input->step;
    block->rank = input->rank;
    block->shape = input->shape;
    block->start = input->start;
    block->extent = input->extent;
    for (size_t i = 0; i < text->recipe->input_count; i++) {
        int64_t columns = (int64_t)fp_box_columns(operands[i].box);

        block->arrays[i] = (shown_array){operands[i].data, block->rows * columns, columns};
    }
}

cairn_status fp_text_record(fp_text *text, const fp_operand *operands, const cairn_input *input,
                            const void **record)
{
    shown_block block;
    cairn_outcome outcome;

    show(text, operands, input, &block);
    CM_TRY(prepare(text, operands));
    CM_TRY(cairn_snippet_call(text->snippet, &block, NULL, &outcome));
    *record = outcome.output;
    return CAIRN_OK;
}

cairn_status fp_text_elements(fp_text *text, const fp_operand *operands, const cairn_input *input,
                              void *out, size_t bytes)
{
    int64_t count = (int64_t)(text->is_filter ? input->rows : input->count);
    const void *record;

    CM_TRY(prepare(text, operands));
    if (text->writes_in_place) {
        shown_block block;

        show(text, operands, input, &block);
        return cod_framed_call(text->snippet, &block,
                               &(shown_array){memset(out, 0, bytes), .count = count});
    }
    CM_TRY(fp_text_record(text, operands, input, &record));

    const shown_array *result = record;

    if (result->count != count)
        return cm_fail(CAIRN_FAULT,
                       "%s left output.count at %" PRId64 ", and the block has %" PRId64
                       "; a result of another size needs a filter or an output type",
                       text->is_filter ? "where" : text->recipe->does.snippet_name, result->count,
                       count);
    memcpy(out, result->data, bytes);
    return CAIRN_OK;
}

void fp_text_clear(fp_text *text)
{
    cairn_snippet_free(text->snippet);
    text->snippet = NULL;
}
