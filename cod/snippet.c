#include "cod/snippet.h"

#include "cm/base/list.h"
#include "cod/check/check.h"
#include "cod/frame.h"
#include "cod/host.h"

enum {
    HOT_TICKS = 16, /* some milliseconds of work: about a third of what the compiler will take */
};

static cairn_status check(cod_unit *unit, const cairn_snippet_spec *spec, const cod_frame *frame,
                          void (*part)(cod_unit *, void *))
{
    if (spec->queue_count > COD_MAX_QUEUES)
        return cm_fail(CAIRN_LIMIT, "a snippet has at most %d queues", COD_MAX_QUEUES);
    if (spec->queue_count && !spec->queues)
        return cm_fail(CAIRN_INVALID, "a snippet has %zu queues, but no table of them",
                       spec->queue_count);
    CM_TRY(cod_unit_open(unit, spec->name ? spec->name : "snippet", spec->source));
    unit->source.line = spec->line;
    unit->source.column = spec->column;
    unit->frame = frame;
    return cod_unit_run(unit, part, (void *)spec);
}

static cairn_status only_check(const cairn_snippet_spec *spec, const cod_frame *frame,
                               void (*part)(cod_unit *, void *))
{
    cod_unit unit = {0};
    cairn_status status = check(&unit, spec, frame, part);

    cod_unit_clear(&unit);
    return status;
}

cairn_status cairn_snippet_check(const cairn_snippet_spec *spec)
{
    CM_NEED(spec && spec->source);
    return only_check(spec, NULL, cod_check_snippet);
}

cairn_status cod_framed_check(const cairn_snippet_spec *spec, const cod_frame *frame,
                              bool *reshapes)
{
    cod_unit unit = {0};
    cairn_status status = check(&unit, spec, frame, cod_check_snippet);

    *reshapes = status != CAIRN_OK || unit.resizes || unit.reshapes || unit.body->body->reshapes;
    cod_unit_clear(&unit);
    return status;
}

cairn_status cod_framed_parse(const cairn_snippet_spec *spec, const cod_frame *frame)
{
    return only_check(spec, frame, cod_check_syntax);
}

static void make_code(cod_unit *unit, void *arg)
{
    cairn_snippet *snippet = arg;

    cod_emit_program(unit, &snippet->program);
    cod_require(unit, cod_tinycc_compile(&snippet->program, &snippet->tinycc));
}

static void on_tick(cod_machine *m)
{
    cairn_snippet *snippet = CM_OWNER(m, cairn_snippet, machine);

    if (m->ticks >= HOT_TICKS && m->settings.optimise == CM_OPTIMISE_HOT)
        cod_optimiser_start(&snippet->optimiser, m->settings.compiler, snippet->program.text.at);
}

static cairn_status compile(cairn_snippet *snippet)
{
    cod_machine *m = &snippet->machine;

    CM_TRY(cod_unit_run(&snippet->unit, make_code, snippet));
    CM_TRY(cod_machine_open(m, &snippet->unit, &snippet->program));
    m->on_tick = on_tick;
    cod_count_unset(snippet);
    if (m->settings.optimise == CM_OPTIMISE_NOW)
        cod_optimiser_run(&snippet->optimiser, m->settings.compiler, snippet->program.text.at);
    return CAIRN_OK;
}

static cairn_status create(const cairn_snippet_spec *spec, const cod_frame *frame, bool with_code,
                           cairn_snippet **snippet)
{
    *snippet = calloc(1, sizeof **snippet);

    if (!*snippet)
        return cm_fail_memory();

    cod_machine *m = &(*snippet)->machine;
    cairn_status status = frame ? CAIRN_OK : cm_settings_read(spec->settings, &m->settings);

    if (frame) {
        m->settings = *frame->settings;
        m->cancelled = frame->cancelled;
    }
    if (status == CAIRN_OK)
        status = check(&(*snippet)->unit, spec, frame, cod_check_snippet);
    if (status == CAIRN_OK && with_code)
        status = compile(*snippet);
    if (status != CAIRN_OK) {
        cairn_snippet_free(*snippet);
        *snippet = NULL;
    }
    return status;
}

cairn_status cairn_snippet_compile(const cairn_snippet_spec *spec, cairn_snippet **snippet)
{
    CM_NEED(spec && spec->source && snippet);
    return create(spec, NULL, true, snippet);
}

cairn_status cod_framed_compile(const cairn_snippet_spec *spec, const cod_frame *frame,
                                cairn_snippet **snippet)
{
    return create(spec, frame, true, snippet);
}

cairn_status cod_snippet_study(const cairn_snippet_spec *spec, cairn_snippet **snippet)
{
    return create(spec, NULL, false, snippet);
}

void cairn_snippet_free(cairn_snippet *snippet)
{
    if (!snippet)
        return;
    cod_optimiser_clear(&snippet->optimiser);
    cod_tinycc_clear(&snippet->tinycc);
    cod_machine_clear(&snippet->machine);
    cod_program_clear(&snippet->program);
    cod_clear_params(snippet);
    cod_unit_clear(&snippet->unit);
    free(snippet);
}

cairn_status cod_snippet_run(cairn_snippet *snippet, const cod_call *call, cairn_outcome *outcome,
                             const cairn_effect **effects)
{
    const char *name = snippet->unit.source.name;

    *outcome = (cairn_outcome){0};
    if (snippet->running)
        return cm_fail(CAIRN_IN_USE, "%s is called while it is running", name);
    if (snippet->unit.input && !call->input)
        return cm_fail(CAIRN_INVALID, "%s needs an input of type '%s'", name,
                       snippet->unit.input->name);
    if (snippet->unset)
        return cod_refuse_unset(snippet);
    if (snippet->optimiser.job)
        cod_optimiser_poll(&snippet->optimiser);
    snippet->running = true;

    cod_entry *entry = snippet->optimiser.entry ? snippet->optimiser.entry : snippet->tinycc.entry;
    cairn_status status = cod_machine_run(&snippet->machine, entry, call, outcome);

    snippet->running = false;
    snippet->calls++;
    snippet->faults += status == CAIRN_FAULT;
    *effects = status == CAIRN_OK ? snippet->machine.effects : NULL;
    return status;
}

cairn_status cairn_snippet_call(cairn_snippet *snippet, const void *input,
                                const cairn_attributes *attributes, cairn_outcome *outcome)
{
    const cairn_effect *none;

    CM_NEED(snippet && outcome);
    return cod_snippet_run(snippet, &(cod_call){input, attributes, NULL}, outcome, &none);
}

cairn_status cairn_snippet_call_in(cairn_snippet *snippet, const void *input,
                                   const cairn_attributes *attributes,
                                   const cairn_surroundings *surroundings, cairn_outcome *outcome,
                                   const cairn_effect **effects)
{
    CM_NEED(snippet && surroundings && outcome && effects);
    *effects = NULL;
    if (snippet->unit.queue_count)
        CM_NEED(surroundings->length && surroundings->peek);
    return cod_snippet_run(snippet, &(cod_call){input, attributes, surroundings}, outcome, effects);
}

cairn_status cod_framed_call(cairn_snippet *snippet, const void *input, const void *start)
{
    cairn_outcome outcome;
    const cairn_effect *none;

    snippet->machine.first_output = start;
    return cod_snippet_run(snippet, &(cod_call){.input = input}, &outcome, &none);
}

bool cod_snippet_transforms(const cairn_snippet *snippet)
{
    return snippet->unit.input || snippet->unit.output;
}

size_t cod_snippet_queue_count(const cairn_snippet *snippet)
{
    return snippet->unit.queue_count;
}

const cairn_type *cod_snippet_queue_type(const cairn_snippet *snippet, size_t queue)
{
    return snippet->unit.queues[queue] ? snippet->unit.queues[queue]->described : NULL;
}

cairn_attributes *cairn_snippet_attributes(cairn_snippet *snippet)
{
    return snippet->machine.stone_attrs.own;
}

void cairn_snippet_inspect(cairn_snippet *snippet, cairn_snippet_info *info)
{
    cod_optimiser *optimiser = &snippet->optimiser;

    cod_optimiser_poll(optimiser);
    *info = (cairn_snippet_info){snippet->calls, snippet->faults, optimiser->entry != NULL, ""};
    if (optimiser->failure.status)
        info->detail = optimiser->failure.text ? optimiser->failure.text : "out of memory";
    else if (snippet->machine.settings.optimise == CM_OPTIMISE_OFF)
        info->detail = "optimise is off";
    else if (!optimiser->entry)
        info->detail = optimiser->job ? "it is being compiled" : "it has not run for long enough";
}
