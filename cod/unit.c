#include "cod/unit.h"

#include "cod/stack.h"

#include <fenv.h>
#include <locale.h>
#include <stdio.h>

/* The most stack that the compiler takes, for each level of a tree and beside them. */
#ifdef __SANITIZE_ADDRESS__
#define STACK_PER_LEVEL 4096
#else
#define STACK_PER_LEVEL 1024
#endif
#define OTHER_STACK (32 << 10)

cairn_status cod_unit_open(cod_unit *unit, const char *name, const char *text)
{
    size_t stack = CM_MAX(cod_stack_left(), OTHER_STACK) - OTHER_STACK;

    unit->max_depth = CM_MIN(stack / STACK_PER_LEVEL, COD_MAX_DEPTH);
    unit->source.name = cm_arena_text(&unit->arena, name, strlen(name));
    unit->source.text = cm_arena_text(&unit->arena, text, strnlen(text, FFS_MAX_SOURCE + 1));
    if (!unit->source.name || !unit->source.text)
        return cm_fail_memory();
    return CAIRN_OK;
}

static void attempt(cod_unit *unit, void (*part)(cod_unit *, void *), void *arg)
{
    unit->status = CAIRN_OK;
    if (_setjmp(unit->escape) == 0)
        part(unit, arg);
}

/* Constants are read, folded and written whatever the host's locale and floating-point traps. */
cairn_status cod_unit_run(cod_unit *unit, void (*part)(cod_unit *, void *), void *arg)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    fenv_t environment;

    if (!plain)
        return cm_fail_memory();

    locale_t hosts = uselocale(plain);

    fegetenv(&environment);
    fesetenv(FE_DFL_ENV);
    attempt(unit, part, arg);
    fesetenv(&environment);
    uselocale(hosts);
    freelocale(plain);
    return unit->status;
}

void cod_unit_clear(cod_unit *unit)
{
    for (size_t i = 0; i < unit->held.count; i++)
        cairn_type_release(unit->held.at[i]);
    free(unit->held.at);
    free(unit->tokens.at);
    cm_map_free(&unit->type_names);
    cm_map_free(&unit->symbols);
    cm_map_free(&unit->imported);
    cm_map_free(&unit->labels);
    cm_arena_free(&unit->arena);
}

static _Noreturn void escape(cod_unit *unit, cairn_status status)
{
    unit->status = status;
    _longjmp(unit->escape, 1);
}

void cod_mistake(cod_unit *unit, size_t at, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    ffs_source_verror(&unit->source, at, format, arguments);
    va_end(arguments);
    escape(unit, CAIRN_INVALID);
}

void cod_require(cod_unit *unit, cairn_status status)
{
    if (status != CAIRN_OK)
        escape(unit, status);
}

void *cod_allocate(cod_unit *unit, size_t size)
{
    void *memory = cm_arena_take(&unit->arena, size);

    if (!memory)
        escape(unit, cm_fail_memory());
    return memset(memory, 0, size);
}

const char *cod_vformat(cod_unit *unit, const char *format, va_list arguments)
{
    char usual[256];
    va_list again;

    va_copy(again, arguments);

    size_t size = (size_t)vsnprintf(usual, sizeof usual, format, arguments) + 1;
    char *text = cm_arena_take(&unit->arena, size);

    if (text && size <= sizeof usual)
        memcpy(text, usual, size);
    else if (text)
        vsnprintf(text, size, format, again);
    va_end(again);
    if (!text)
        escape(unit, cm_fail_memory());
    return text;
}

const char *cod_format(cod_unit *unit, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    const char *text = cod_vformat(unit, format, arguments);

    va_end(arguments);
    return text;
}

cod_node *cod_adopt(cod_unit *unit, cod_node *parent, cod_node *child)
{
    for (const cod_node *next = child; next; next = next->next) {
        parent->depth = CM_MAX(parent->depth, next->depth + 1);
        parent->effects |= next->effects;
        parent->reshapes |= next->reshapes;
    }
    if (parent->depth > unit->max_depth)
        escape(unit, ffs_source_fail(CAIRN_LIMIT, &unit->source, parent->at,
                                     "expressions and statements nest more than %zu deep%s",
                                     unit->max_depth,
                                     unit->max_depth < COD_MAX_DEPTH
                                         ? ", which is all that this thread has stack for"
                                         : ""));
    return child;
}

cod_node *cod_make(cod_unit *unit, cod_kind kind, size_t at, cod_node *a, cod_node *b)
{
    cod_node *node = cod_allocate(unit, sizeof *node);

    node->kind = kind;
    node->at = (uint32_t)at;
    node->type = &cod_void;
    node->a = cod_adopt(unit, node, a);
    node->b = cod_adopt(unit, node, b);
    return node;
}
