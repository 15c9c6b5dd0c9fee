/* One call, from its start to its end or its fault. */
#include "cod/run/machine.h"

#include <fenv.h>
#include <math.h>

enum {
    WORK_PER_SITE = 32
};

static cod_machine *machine_of(cod_context *context)
{
    return (cod_machine *)context;
}

static void invoke(cod_context *context, int site)
{
    cod_machine *m = machine_of(context);

    m->site = &m->program->sites.at[site];
    cod_spend(m, WORK_PER_SITE);
    m->site->run(m, m->site);
}

static __attribute__((noreturn)) void fail(cod_context *context, int site, long a, long b)
{
    context->arguments[0].integer = a;
    context->arguments[1].integer = b;
    invoke(context, site);
    __builtin_unreachable();
}

static long owns(cod_context *context, char *address)
{
    const cod_machine *m = machine_of(context);

    return cm_arena_holds(&m->arena, address) || cm_arena_holds(&m->lasting, address) ||
           cm_arena_holds(&m->graphs, address) ||
           (uintptr_t)address - (uintptr_t)context->state < m->unit->state_size;
}

void cod_fault(cod_machine *m, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    ffs_source_verror(&m->unit->source, m->site ? m->site->node->at : m->unit->body->syntax->at,
                      format, arguments);
    va_end(arguments);
    _longjmp(m->escape, 1);
}

void cod_insist(cod_machine *m, cairn_status status)
{
    if (status != CAIRN_OK)
        cod_fault(m, "%s", cairn_last_error());
}

void cod_preset(cod_machine *m, const cod_variable *variable)
{
    const cod_node *value = variable->preset;
    char *at = m->context.state + variable->offset;

    m->statics_point |= variable->type->has_pointers && !variable->is_param;
    if (value && value->kind == COD_LITERAL)
        *(const char **)at = value->token->text;
    else if (value && value->kind == COD_CONSTANT)
        cod_write_constant(at, value);
}

cairn_status cod_machine_open(cod_machine *m, const cod_unit *unit, const cod_program *program)
{
    m->unit = unit;
    m->program = program;
    if (unit->state_size > m->settings.snippet_memory)
        return cm_fail(CAIRN_LIMIT,
                       "%s: its static variables take %zu bytes, and snippet_memory is %ju",
                       unit->source.name, unit->state_size, (uintmax_t)m->settings.snippet_memory);
    m->context = (cod_context){invoke,
                               fail,
                               owns,
                               cod_follow,
                               COD_FUEL,
                               .state = calloc(1, unit->state_size + 1),
                               .spare_frames = calloc(unit->function_count + 1, sizeof(char *)),
                               .literals = (char **)program->literals.at,
                               .infinity = INFINITY,
                               .nan = NAN};
    m->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!m->context.state || !m->context.spare_frames || !m->locale)
        return cm_fail_memory();
    for (const cod_variable *next = unit->statics; next; next = next->next)
        cod_preset(m, next);
    cod_seed(m, 0);
    CM_TRY(cairn_attributes_create(NULL, &m->stone_attrs.own));
    m->stone_attrs.shown = m->stone_attrs.own;
    return CAIRN_OK;
}

void cod_machine_clear(cod_machine *m)
{
    for (size_t i = 0; i < m->lists.count; i++)
        cairn_attributes_free(m->lists.at[i]);
    free(m->lists.at);
    cairn_attributes_free(m->stone_attrs.own);
    cm_map_free(&m->allocations);
    cm_arena_free(&m->graphs);
    cm_arena_free(&m->arena);
    cm_arena_free(&m->lasting);
    cm_arena_free(&m->retired);
    if (m->locale)
        freelocale(m->locale);
    free(m->context.state);
    free(m->context.spare_frames);
}

static void begin(cod_machine *m, const cod_call *call)
{
    if (m->arena.used)
        cm_arena_reset(&m->arena);
    if (m->graphs.used)
        cm_arena_reset(&m->graphs);
    if (m->retired.chunks)
        cm_arena_free(&m->retired);
    /* The loop becomes a call of memset, which a snippet with no functions is spared. */
    m->context.spare_frames[0] = NULL;
    for (size_t i = 1; i <= m->unit->function_count; i++)
        m->context.spare_frames[i] = NULL;
    m->context.input = (char *)call->input;
    m->context.output = NULL;
    m->site = NULL;
    m->other_memory = m->lists_used = 0;
    m->newest_allocation = NULL;
    if (m->allocations.count)
        cm_map_free(&m->allocations);
    for (size_t i = 0; i < CM_COUNT(m->measured); i++)
        m->measured[i].at = NULL;
    m->timed = false;
    m->waited = 0;
    m->event_attrs = (cod_attribute_list){.shown = call->attributes};
    m->stone = call->stone;
    m->queues = NULL;
    m->effects = NULL;
    m->last_effect = &m->effects;
}

static bool run(cod_machine *m, cod_entry *entry, cairn_outcome *outcome)
{
    const cod_type *output = m->unit->output;

    if (_setjmp(m->escape))
        return false;
    cod_limit_stack(m);
    if (output)
        m->context.output = memset(cod_take(m, 1, output->size), 0, output->size);
    if (output && m->first_output)
        memcpy(m->context.output, m->first_output, output->size);
    outcome->value = entry(&m->context);
    outcome->output = m->context.output;
    m->site = NULL;
    if (output && m->context.moves)
        cod_follow_all(m, output, m->context.output, 1);
    return true;
}

static bool keep_statics(cod_machine *m)
{
    m->site = NULL;
    if (_setjmp(m->escape)) {
        cod_forget_statics(m);
        return false;
    }
    cod_keep_statics(m);
    return true;
}

static bool traps_are_on(void)
{
#ifdef __x86_64__
    enum {
        SSE_MASKS = 0x1f80,
        X87_MASKS = 0x3d,
    };
    uint16_t x87;

    /* Programs unmask SSE traps without telling the x87 unit, which is all that fegetexcept asks.
     */
    __asm__ volatile("fnstcw %0" : "=m"(x87));
    return (~__builtin_ia32_stmxcsr() & SSE_MASKS) || (~x87 & X87_MASKS);
#else
    return fegetexcept() > 0;
#endif
}

cairn_status cod_machine_run(cod_machine *m, cod_entry *entry, const cod_call *call,
                             cairn_outcome *outcome)
{
    fenv_t environment;

    if (m->arena.used && cm_arena_holds(&m->arena, call->input))
        return cm_fail(CAIRN_INVALID,
                       "%s cannot take its own output as input, since each call reuses that "
                       "memory; pass a copy",
                       m->unit->source.name);

    /* In a simulation that traps them, 1.0 / 0 would be a signal. */
    bool trapping = traps_are_on() && feholdexcept(&environment) == 0;

    begin(m, call);

    bool good = run(m, entry, outcome);

    if (m->context.moves)
        cod_forget_moves(m);
    if (m->scratch.at) {
        free(m->scratch.at);
        memset(&m->scratch, 0, sizeof m->scratch);
    }
    if (m->statics_point)
        good &= keep_statics(m);
    if (trapping)
        fesetenv(&environment);
    if (!good) {
        cm_arena_free(&m->arena);
        cm_arena_free(&m->graphs);
        *outcome = (cairn_outcome){0};
        return CAIRN_FAULT;
    }
    outcome->attributes = m->event_attrs.shown;
    return CAIRN_OK;
}
