/* Parameters: static variables that the host sets. */
#include "cm/base/spelling.h"
#include "cod/check/check.h"
#include "cod/snippet.h"

#include <stdio.h>

static bool is_unset(const cod_variable *variable)
{
    return variable->is_param && !variable->preset && !variable->given;
}

void cod_count_unset(cairn_snippet *snippet)
{
    for (const cod_variable *next = snippet->unit.statics; next; next = next->next)
        snippet->unset += is_unset(next);
}

cairn_status cod_refuse_unset(const cairn_snippet *snippet)
{
    return cm_fail(CAIRN_INVALID, "the parameter '%s' of %s has no default, and has not been set",
                   cod_snippet_unset(snippet, 0), snippet->unit.source.name);
}

void cod_clear_params(cairn_snippet *snippet)
{
    for (const cod_variable *next = snippet->unit.statics; next; next = next->next)
        free(next->given);
}

static cairn_status find_param(const cod_unit *unit, const char *name, cod_variable **found)
{
    cm_guess guess = {.typed = name};
    char hint[96];

    for (*found = unit->statics; *found; *found = (*found)->next) {
        if (!(*found)->is_param)
            continue;
        if (strcmp((*found)->name, name) == 0)
            return CAIRN_OK;
        cm_guess_consider(&guess, (*found)->name, strlen((*found)->name));
    }
    return cm_fail(CAIRN_NOT_FOUND, "%s has no parameter \"%s\"%s", unit->source.name, name,
                   cm_guess_hint(&guess, hint));
}

typedef struct setting {
    const cod_type *type;
    char *at;
} setting;

static void read_number(cod_unit *unit, void *arg)
{
    const setting *to = arg;

    cod_write_constant(to->at, cod_check_value(unit, to->type));
}

static cairn_status set_number(const cod_variable *variable, char *at, const char *value)
{
    cod_unit unit = {0};
    char *statement;

    if (asprintf(&statement, "%s\n;", value) < 0)
        return cm_fail_memory();

    cairn_status status = cod_unit_open(&unit, variable->name, statement);

    if (status == CAIRN_OK)
        status = cod_unit_run(&unit, read_number, &(setting){variable->type, at});
    cod_unit_clear(&unit);
    free(statement);
    return status;
}

cairn_status cod_snippet_try(const cairn_snippet *snippet, const char *name, const char *value)
{
    cod_variable *variable;
    long double room;

    CM_TRY(find_param(&snippet->unit, name, &variable));
    return variable->type->form == COD_NUMBER ? set_number(variable, (char *)&room, value)
                                              : CAIRN_OK;
}

const char *cod_snippet_unset(const cairn_snippet *snippet, size_t index)
{
    for (const cod_variable *next = snippet->unit.statics; next; next = next->next) {
        if (is_unset(next) && index-- == 0)
            return next->name;
    }
    return NULL;
}

cairn_status cairn_snippet_set(cairn_snippet *snippet, const char *name, const char *value)
{
    cod_variable *variable;

    CM_NEED(snippet && name && value);
    if (snippet->running)
        return cm_fail(CAIRN_IN_USE, "a parameter of %s is set while it is running",
                       snippet->unit.source.name);
    CM_TRY(find_param(&snippet->unit, name, &variable));

    char *at = snippet->machine.context.state + variable->offset, *given = strdup(value);
    cairn_status status = given ? CAIRN_OK : cm_fail_memory();

    if (status == CAIRN_OK && variable->type->form == COD_NUMBER)
        status = set_number(variable, at, value);
    if (status != CAIRN_OK) {
        free(given);
        return status;
    }
    if (variable->type->form == COD_STRING)
        *(char **)at = given;
    snippet->unset -= is_unset(variable);
    free(variable->given);
    variable->given = given;
    return CAIRN_OK;
}

cairn_status cod_snippet_reset(cairn_snippet *snippet, const char *name)
{
    cod_variable *variable;

    CM_TRY(find_param(&snippet->unit, name, &variable));
    if (!variable->preset)
        return cm_fail(CAIRN_INVALID, "the parameter '%s' has no default", name);
    memset(snippet->machine.context.state + variable->offset, 0, variable->type->size);
    cod_preset(&snippet->machine, variable);
    free(variable->given);
    variable->given = NULL;
    return CAIRN_OK;
}
