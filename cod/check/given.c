/* The names that a snippet has without declaring them. */
#include "cod/check/checker.h"
#include "cod/host.h"

#include <float.h>
#include <limits.h>
#include <math.h>

static const struct {
    const char *name;
    cairn_kind kind;
} standard_types[] = {
    {"bool", CAIRN_BOOL},       {"size_t", CAIRN_UINT64},   {"ssize_t", CAIRN_INT64},
    {"ptrdiff_t", CAIRN_INT64}, {"int8_t", CAIRN_INT8},     {"int16_t", CAIRN_INT16},
    {"int32_t", CAIRN_INT32},   {"int64_t", CAIRN_INT64},   {"uint8_t", CAIRN_UINT8},
    {"uint16_t", CAIRN_UINT16}, {"uint32_t", CAIRN_UINT32}, {"uint64_t", CAIRN_UINT64},
};

#define WHOLE(name, kind)                                                                          \
    {                                                                                              \
#name, CAIRN_##kind, .integer = (uint64_t)(name)                                           \
    }
#define REAL(name, kind)                                                                           \
    {                                                                                              \
#name, CAIRN_##kind, .real = (name)                                                        \
    }

static const struct {
    const char *name;
    cairn_kind kind;
    uint64_t integer;
    double real;
} standard_constants[] = {
    WHOLE(true, INT32),         WHOLE(false, INT32),      WHOLE(RAND_MAX, INT32),
    WHOLE(SHRT_MIN, INT32),     WHOLE(SHRT_MAX, INT32),   WHOLE(INT_MIN, INT32),
    WHOLE(INT_MAX, INT32),      WHOLE(UINT_MAX, UINT32),  WHOLE(LONG_MIN, INT64),
    WHOLE(LONG_MAX, INT64),     WHOLE(ULONG_MAX, UINT64), WHOLE(SIZE_MAX, UINT64),
    WHOLE(INT32_MIN, INT32),    WHOLE(INT32_MAX, INT32),  WHOLE(UINT32_MAX, UINT32),
    WHOLE(INT64_MIN, INT64),    WHOLE(INT64_MAX, INT64),  WHOLE(UINT64_MAX, UINT64),
    REAL(M_PI, FLOAT64),        REAL(M_E, FLOAT64),       REAL(M_SQRT2, FLOAT64),
    REAL(M_LN2, FLOAT64),       REAL(INFINITY, FLOAT32),  REAL(NAN, FLOAT32),
    REAL(HUGE_VAL, FLOAT64),    REAL(FLT_MIN, FLOAT32),   REAL(FLT_MAX, FLOAT32),
    REAL(FLT_EPSILON, FLOAT32), REAL(DBL_MIN, FLOAT64),   REAL(DBL_MAX, FLOAT64),
    REAL(DBL_EPSILON, FLOAT64),
};

cod_node *cod_standard_constant(cod_checker *k, const cod_node *name)
{
    if (strcmp(name->token->text, "NULL") == 0)
        return cod_typed(k, COD_NULL, name->at, &cod_untyped, NULL, NULL);
    for (size_t i = 0; i < CM_COUNT(standard_constants); i++) {
        const cod_type *type = cod_number(standard_constants[i].kind);

        if (strcmp(name->token->text, standard_constants[i].name) == 0)
            return cod_is_real(type)
                       ? cod_real(k, name->at, type, standard_constants[i].real)
                       : cod_integer(k, name->at, type, standard_constants[i].integer);
    }
    return NULL;
}

static cod_variable *given_record(cod_checker *k, const char *name, const cod_type *type,
                                  cod_storage storage)
{
    cod_variable *variable = cod_allocate(k->unit, sizeof *variable);

    *variable = (cod_variable){name, type, storage, .read_only = storage == COD_IN_INPUT};
    return variable;
}

static const cod_type *import_record(cod_checker *k, const cairn_type *type)
{
    if (type && cairn_type_kind(type) != CAIRN_RECORD)
        cod_require(k->unit, cm_fail(CAIRN_INVALID, "'%s' is an enum, and events are records",
                                     cairn_type_name(type)));
    return type ? cod_import(k, type) : NULL;
}

static void give_events(cod_checker *k, const cairn_snippet_spec *spec)
{
    cod_unit *unit = k->unit;

    /* These names come first, in case a type has one of them. */
    cod_symbol *input = spec->input ? cod_define(k, "input", NULL) : NULL;
    cod_symbol *output = spec->output ? cod_define(k, "output", NULL) : NULL;

    unit->input = import_record(k, spec->input);
    unit->output = import_record(k, spec->output);
    if (input)
        input->variable = given_record(k, "input", unit->input, COD_IN_INPUT);
    if (output)
        output->variable = given_record(k, "output", unit->output, COD_IN_OUTPUT);
    unit->queue_count = spec->queue_count;
    unit->queues = cod_allocate(unit, spec->queue_count * sizeof *unit->queues);
    for (size_t i = 0; i < spec->queue_count; i++) {
        unit->queues[i] = import_record(k, spec->queues[i]);
        if (unit->queues[i])
            cod_define(k, cod_format(unit, "%s_ID", unit->queues[i]->name), NULL)->value =
                cod_integer(k, 0, COD_INT, i);
    }
}

void cod_give_names(cod_checker *k, const cairn_snippet_spec *spec)
{
    cod_unit *unit = k->unit;

    for (size_t i = 0; i < CM_COUNT(standard_types); i++)
        cod_define(k, standard_types[i].name, NULL)->type = cod_number(standard_types[i].kind);
    cod_define(k, "string", NULL)->type = &cod_text;
    cod_define(k, "attr_list", NULL)->type = &cod_attributes;
    cod_define(k, "event_attrs", NULL)->value = cod_call_builtin(k, 0, &cod_event_attrs, NULL, 0);
    cod_define(k, "stone_attrs", NULL)->value = cod_call_builtin(k, 0, &cod_stone_attrs, NULL, 0);
    unit->host = spec->host;
    give_events(k, spec);
    for (size_t i = 0; spec->host && i < spec->host->types.count; i++)
        cod_import(k, spec->host->types.at[i]);
    cod_finish_imports(k);
    for (const cod_symbol *symbol = k->newest; symbol; symbol = symbol->earlier) {
        if (symbol->type)
            cod_require(unit, cm_map_put_name(&unit->type_names, symbol->name, unit));
    }
}
