/* The pieces that generated C is made of. */
#include "cod/emit/emitter.h"

#include <stdio.h>

void cod_write(cod_emitter *e, cod_text_buffer *buffer, const char *text, size_t size)
{
    cod_require(e->unit, CM_RESERVE(buffer, size + 1));
    if (size)
        memcpy(buffer->at + buffer->count, text, size);
    buffer->count += size;
    buffer->at[buffer->count] = '\0';
}

void cod_line(cod_emitter *e, const char *format, ...)
{
    cod_text_buffer *buffer = cod_in_fast_loop(e) ? &e->program->loop : &e->program->functions;

    for (size_t size = 256;;) {
        va_list arguments;

        cod_require(e->unit, CM_RESERVE(buffer, size + 1));
        va_start(arguments, format);

        size_t room = buffer->capacity - buffer->count;

        size = (size_t)vsnprintf(buffer->at + buffer->count, room, format, arguments);
        va_end(arguments);
        if (size < room) {
            buffer->count += size;
            buffer->at[buffer->count++] = '\n';
            return;
        }
    }
}

unsigned cod_new_label(cod_emitter *e)
{
    return ++e->unit->label_count;
}

void cod_label(cod_emitter *e, unsigned label)
{
    cod_line(e, "l%u:;", label);
}

const char *cod_c_type(const cod_type *type)
{
    return type->form == COD_NUMBER ? cod_spelling(type->kind) : "char *";
}

const char *cod_declare(cod_emitter *e, const char *c_type, const char *text)
{
    const char *name = text_of(e, "t%u", ++e->temporaries);

    cod_line(e, "%s %s = %s;", c_type, name, text);
    return name;
}

static bool is_word(const char *text)
{
    return !strpbrk(text, "(*-");
}

const char *cod_name(cod_emitter *e, const char *c_type, const char *text)
{
    return is_word(text) ? text : cod_declare(e, c_type, text);
}

static const char *snapshot(cod_emitter *e, const char *c_type, const char *text)
{
    return !text || (is_word(text) && text[0] != 'v') ? text : cod_declare(e, c_type, text);
}

cod_code cod_snapshot(cod_emitter *e, const cod_type *type, cod_code code)
{
    code.text = snapshot(e, cod_c_type(type), code.text);
    code.count = snapshot(e, "long", code.count);
    code.writable = snapshot(e, "long", code.writable);
    return code;
}

static size_t add_site(cod_emitter *e, cod_site site)
{
    cod_require(e->unit, CM_PUSH(&e->program->sites, site));
    return e->program->sites.count - 1;
}

void cod_guard(cod_emitter *e, const char *condition, cod_site site, const char *a, const char *b)
{
    if (e->fast && e->fast->ahead)
        cod_line(e, "if (RARE(%s)) goto l%u;", condition, e->fast->slow);
    else
        cod_line(e, "if (%s) c->fail(c, %zu, %s, %s);", condition, add_site(e, site), a, b);
}

static const char *word_member(const cod_type *type)
{
    return type->form != COD_NUMBER ? "at" : cod_is_real(type) ? "real" : "integer";
}

void cod_pass(cod_emitter *e, size_t index, const cod_type *type, cod_code code)
{
    cod_line(e, "c->arguments[%zu].%s = %s;", index, word_member(type), code.text);
    if (type->form == COD_POINTER)
        cod_line(e, "c->arguments[%zu].count = %s; c->arguments[%zu].writable = %s;", index,
                 code.count, index, code.writable);
}

cod_code cod_take_result(cod_emitter *e, const cod_type *type)
{
    cod_code result = {0};

    if (type->form == COD_VOID)
        return result;
    result.text = cod_declare(e, cod_c_type(type), text_of(e, "c->result.%s", word_member(type)));
    if (type->form == COD_POINTER || type->form == COD_UNTYPED) {
        result.count = cod_declare(e, "long", "c->result.count");
        result.writable = cod_declare(e, "long", "c->result.writable");
    }
    return result;
}

cod_code cod_invoke(cod_emitter *e, cod_site site, const cod_type *result)
{
    cod_line(e, "c->invoke(c, %zu);", add_site(e, site));
    return cod_take_result(e, result);
}

void cod_charge(cod_emitter *e, const cod_node *node, const char *work)
{
    cod_line(e, "if (RARE((fuel -= %s) < 0)) { c->invoke(c, %zu); fuel = %d; }", work,
             add_site(e, (cod_site){cod_run_tick, .node = node}), COD_FUEL);
}
