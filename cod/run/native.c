/* Calls of the host's functions. */
#include "cod/host.h"
#include "cod/run/machine.h"

static ffi_type *ffi_type_of(const cod_type *type)
{
    static ffi_type *const numbers[] = {
        [CAIRN_BOOL] = &ffi_type_uint8,    [CAIRN_CHAR] = &ffi_type_schar,
        [CAIRN_INT8] = &ffi_type_sint8,    [CAIRN_UINT8] = &ffi_type_uint8,
        [CAIRN_INT16] = &ffi_type_sint16,  [CAIRN_UINT16] = &ffi_type_uint16,
        [CAIRN_INT32] = &ffi_type_sint32,  [CAIRN_UINT32] = &ffi_type_uint32,
        [CAIRN_INT64] = &ffi_type_sint64,  [CAIRN_UINT64] = &ffi_type_uint64,
        [CAIRN_FLOAT32] = &ffi_type_float, [CAIRN_FLOAT64] = &ffi_type_double};

    return type->form == COD_VOID     ? &ffi_type_void
           : type->form == COD_NUMBER ? numbers[type->kind]
                                      : &ffi_type_pointer;
}

cairn_status cod_native_prepare(cod_native *native)
{
    const cod_function *function = native->declaration;

    for (size_t i = 0; i < function->parameter_count; i++)
        native->types[i] = ffi_type_of(function->parameters[i]->type);
    if (ffi_prep_cif(&native->interface, FFI_DEFAULT_ABI, (unsigned)function->parameter_count,
                     ffi_type_of(function->result), native->types) != FFI_OK)
        return cm_fail(CAIRN_UNSUPPORTED, "libffi cannot call '%s'", function->name);
    return CAIRN_OK;
}

static void check_pointer(cod_machine *m, const cod_native *native, size_t index)
{
    const cod_type *type = native->declaration->parameters[index]->type;
    const cod_word *arguments = m->context.arguments;
    size_t counter = native->count_parameters[index];
    long count = counter ? arguments[counter - 1].integer : (long)native->counts[index];

    if (counter || count)
        cod_need_elements(m, arguments[index], count, !type->read_only);
    else if (cod_is_character(type->element))
        cod_text_length(m, arguments[index]);
    else
        cod_need_elements(m, arguments[index], count = 1, !type->read_only);
    cod_follow_all(m, type->element, arguments[index].at, (size_t)count);
}

static cm_time coarse_time(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * CM_SECOND + now.tv_nsec;
}

void cod_run_native(cod_machine *m, const cod_site *site)
{
    const cod_function *function = site->node->function;
    const cod_type *type = function->result;
    cod_word values[COD_MAX_ARGUMENTS];
    void *addresses[COD_MAX_ARGUMENTS];
    union {
        ffi_arg integer;
        double real;
        const char *text;
    } result;

    for (size_t i = 0; i < function->parameter_count; i++) {
        const cod_type *parameter = function->parameters[i]->type;

        values[i] = ARGUMENT(i);
        addresses[i] = &values[i];
        if (parameter->form == COD_NUMBER)
            cod_write_number(parameter, addresses[i], values[i]);
        else
            check_pointer(m, function->native, i);
    }

    cm_time start = coarse_time();

    ffi_call((ffi_cif *)&function->native->interface, function->native->address, &result,
             addresses);

    cm_time taken = coarse_time() - start;

    if (type->form == COD_POINTER)
        m->context.result.at = cod_keep_text(m, result.text);
    else if (cod_is_real(type))
        m->context.result = cod_read_number(type, &result);
    else if (type->form == COD_NUMBER)
        m->context.result.integer = (long)cod_wrap(type, result.integer);
    if (taken > 0)
        cod_count_waiting(m, taken);
}
