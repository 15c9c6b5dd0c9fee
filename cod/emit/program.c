/* Functions, and the program around them.
 *
 * A function's arrays and records are not on the stack but in a frame, which only that function
 * ever uses, until the call ends. So a pointer that outlives its variable still leads to memory of
 * the right type. */
#include "cod/emit/emitter.h"

enum {
    BYTES_PER_NAME = 32, /* of stack, at most, for a variable or a temporary */
    FREE_WEIGHT = 200,   /* a function this light, that does nothing twice, costs no fuel */
    TEXT_PER_BYTE = 16,  /* of stack, for what a compiler spills within expressions */
};

/* TRUNCATED gives a double as a long, or else some long that no narrower type holds. */
static const char prelude[] =
    "#ifdef __TINYC__\n"
    "#define RARE(x) (x)\n"
    "#define EXACT(f) f\n"
    "#else\n"
    "#define RARE(x) __builtin_expect((x) != 0, 0)\n"
    "#define EXACT(f) __builtin_##f\n"
    "#endif\n"
    "#ifndef __x86_64__\n"
    "#define TRUNCATED(x) (x > -1e18 && x < 1e18 ? (long)x : 1L << 62)\n"
    "#elif defined __TINYC__\n"
    "#define TRUNCATED(x) (long)x\n"
    "#else\n"
    "#define TRUNCATED(x) ({ long l; __asm__(\"cvttsd2si %1, %0\" : \"=r\"(l) : \"x\"((double)x)); "
    "l; })\n"
    "#endif\n"
    "void *memset(void *, int, unsigned long), *memmove(void *, const void *, unsigned long);\n";

static void head(cod_emitter *e, const char *text)
{
    cod_write(e, &e->program->text, text, strlen(text));
}

static const char *declaration(cod_emitter *e, const cod_variable *variable, const char *after)
{
    cod_code code = cod_variable_code(e, variable);

    if (!code.count)
        return text_of(e, "%s %s", cod_c_type(variable->type), code.text);
    return text_of(e, "char *%s%s long %s%s long %s", code.text, after, code.count, after,
                   code.writable);
}

static const char *signature(cod_emitter *e, const cod_function *function)
{
    const cod_type *result = function->result;

    if (function == e->unit->body)
        return "long " COD_ENTRY "(cod_context *c)";

    const char *text = text_of(e, "static %s f%u(cod_context *c%s",
                               cod_returns_directly(result) ? cod_c_type(result) : "void",
                               function->number, result->form == COD_RECORD ? ", char *room" : "");

    for (size_t i = 0; i < function->parameter_count; i++)
        text = text_of(e, "%s, %s", text, declaration(e, function->parameters[i], ","));
    return text_of(e, "%s)", text);
}

/* A jump may pass over a declaration. */
static void clear_frame(cod_emitter *e, const cod_function *function)
{
    for (const cod_variable *next = function->variables; next; next = next->next) {
        if (next->storage == COD_IN_FRAME)
            cod_zero_at(e, function->syntax, next->type, cod_variable_place(e, next).address);
    }
}

/* A spare frame is linked to the next by the word before it. */
static void take_frame(cod_emitter *e, const cod_function *function)
{
    unsigned number = function->number;

    cod_line(e, "char *frame = c->spare_frames[%u];", number);
    cod_line(e, "if (frame) { c->spare_frames[%u] = ((char **)frame)[-1];", number);
    if (function->has_labels)
        clear_frame(e, function);
    cod_line(e, "} else {");
    cod_pass(e, 0, COD_LONG, (cod_code){.text = text_of(e, "%zu", function->frame_size)});
    cod_line(e, "frame = %s; }",
             cod_invoke(e, (cod_site){cod_run_frame, .node = function->syntax}, &cod_string).text);
    for (size_t i = 0; i < function->parameter_count; i++) {
        const cod_variable *parameter = function->parameters[i];

        if (parameter->storage == COD_IN_FRAME)
            cod_store_at(e, function->syntax, parameter->type,
                         cod_variable_place(e, parameter).address, cod_variable_code(e, parameter));
    }
}

static void begin_function(cod_emitter *e, const cod_function *function)
{
    const cod_variable *last_parameter =
        function->parameter_count ? function->parameters[function->parameter_count - 1] : NULL;

    cod_line(e, "%s {", signature(e, function));
    cod_line(e, "char *input = c->input, *output = c->output, *state = c->state;");
    cod_line(e, "long fuel = c->fuel, result_count = 0, result_writable = 0;");
    cod_line(e, "%s result = %d;", cod_c_type(function->result), function == e->unit->body);

    /* A goto may pass over a declaration, so every variable is zeroed here too. */
    for (const cod_variable *next = function->variables; next != last_parameter;
         next = next->next) {
        if (next->storage == COD_IN_REGISTER)
            cod_line(e, "%s = 0;", declaration(e, next, " = 0;"));
    }
    for (const cod_variable *next = function->variables; next; next = next->next) {
        if (next->type->form == COD_POINTER && cod_follows_moves(e->unit))
            cod_line(e, "long v%u_moves = 0;", next->number);
    }
    if (function != e->unit->body && function->repeats)
        cod_guard(e, "(char *)__builtin_frame_address(0) < c->floor",
                  (cod_site){cod_fail_stack, .node = function->syntax}, "0", "0");
    if (function == e->unit->body || function->repeats || function->weight > FREE_WEIGHT)
        cod_charge(e, function->syntax, text_of(e, "%zu", function->weight + 16));
    if (function->frame_size)
        take_frame(e, function);
}

static void emit_function(cod_emitter *e, const cod_function *function)
{
    e->function = function;
    e->on_return = cod_new_label(e);
    begin_function(e, function);
    if (function == e->unit->body)
        cod_emit_statement(e, &(cod_node){COD_BLOCK, .a = e->unit->preamble});
    cod_emit_statement(e, function->body);
    if (function->result->form == COD_RECORD)
        cod_zero_at(e, function->syntax, function->result, "room");
    cod_label(e, e->on_return);
    if (function->frame_size)
        cod_line(e, "((char **)frame)[-1] = c->spare_frames[%u]; c->spare_frames[%u] = frame;",
                 function->number, function->number);
    if (function->result->form == COD_POINTER)
        cod_set(e, (cod_code){"c->result.at", "c->result.count", "c->result.writable"},
                cod_result_code(function->result));
    cod_line(e, "c->fuel = fuel; return%s; }",
             cod_returns_directly(function->result) ? " result" : "");
}

static const char *c_type_of(char letter)
{
    return letter == 'd' ? "double" : letter == 'f' ? "float" : letter == 'l' ? "long" : "int";
}

static void declare_import(cod_emitter *e, const cod_builtin *builtin)
{
    head(e, text_of(e, "%s %s(", c_type_of(builtin->signature[0]), builtin->name));
    for (const char *letter = builtin->signature + 1; *letter; letter++)
        head(e, text_of(e, "%s%s", c_type_of(*letter), letter[1] ? ", " : ");\n"));
}

void cod_emit_program(cod_unit *unit, void *program)
{
    cod_program *made = program;
    cod_emitter e = {.unit = unit, .program = made};

    head(&e, prelude);
    head(&e, COD_CONTEXT(COD_AS_TEXT) "\n");
    for (const cod_function *next = unit->functions; next; next = next->next) {
        if (next->body) {
            head(&e, text_of(&e, "%s;\n", signature(&e, next)));
            emit_function(&e, next);
        }
    }
    emit_function(&e, unit->body);
    for (size_t i = 0; i < made->imports.count; i++)
        declare_import(&e, made->imports.at[i]);
    cod_write(&e, &made->text, made->functions.at, made->functions.count);
    made->frames = BYTES_PER_NAME * ((size_t)e.temporaries + unit->variable_count) +
                   made->text.count / TEXT_PER_BYTE;
}

void cod_program_clear(cod_program *program)
{
    free(program->text.at);
    free(program->sites.at);
    free(program->literals.at);
    free(program->imports.at);
    free(program->functions.at);
    free(program->loop.at);
}
