/* The read methods, which differ only in their parameters and in how they wait. */
#include "flexpath/adios1/read/file.h"

#include <strings.h>

enum {
    METHOD_END = ADIOS_READ_METHOD_ICEE + 1,
    MEGABYTE = 1 << 20,
    USUAL_CHUNK_SIZE = 16 * MEGABYTE,
};

static char *const names[METHOD_END] = {
    [ADIOS_READ_METHOD_BP] = "BP",
    [ADIOS_READ_METHOD_BP_AGGREGATE] = "BP_AGGREGATE",
    [ADIOS_READ_METHOD_DATASPACES] = "DATASPACES",
    [ADIOS_READ_METHOD_DIMES] = "DIMES",
    [ADIOS_READ_METHOD_FLEXPATH] = "FLEXPATH",
    [ADIOS_READ_METHOD_ICEE] = "ICEE",
};

static a1_method methods[METHOD_END];

static int check_method(enum ADIOS_READ_METHOD method)
{
    adios_errno = err_no_error;
    if ((unsigned)method >= METHOD_END || !names[method])
        return a1_fail(err_invalid_read_method, "there is no read method %d", (int)method);
    return 0;
}

bool a1_is_staging(enum ADIOS_READ_METHOD method)
{
    return method > ADIOS_READ_METHOD_BP_AGGREGATE;
}

int a1_method_parameters(enum ADIOS_READ_METHOD method, a1_method *parameters)
{
    A1_READ_TRY(check_method(method));

    const a1_method *given = &methods[method];

    parameters->chunk_size = given->chunk_size ? given->chunk_size : USUAL_CHUNK_SIZE;
    parameters->settings = strdup(given->settings ? given->settings : "");
    return parameters->settings ? 0 : a1_fail_memory();
}

/* The other parameters tune servers and transports that a channel does without. */
static int take_parameter(const char *name, const char *value, void *arg)
{
    if (strcasecmp(name, "max_chunk_size") != 0)
        return 0;

    long megabytes = strtol(value, NULL, 10);

    if (megabytes > 0 && megabytes <= INT_MAX)
        ((a1_method *)arg)->chunk_size = (size_t)megabytes * MEGABYTE;
    else
        a1_warn("max_chunk_size is a number of megabytes, so \"%s\" is ignored", value);
    return 0;
}

int adios_read_init_method(enum ADIOS_READ_METHOD method, MPI_Comm comm, const char *parameters)
{
    a1_method given = {0};

    (void)comm;
    A1_READ_TRY(check_method(method));

    int code = a1_read_parameters(parameters, &given.settings, take_parameter, &given);

    free(code ? given.settings : methods[method].settings);
    if (!code)
        methods[method] = given;
    return code;
}

int adios_read_finalize_method(enum ADIOS_READ_METHOD method)
{
    A1_READ_TRY(check_method(method));
    free(methods[method].settings);
    methods[method] = (a1_method){0};
    return 0;
}

ADIOS_AVAILABLE_READ_METHODS *adios_available_read_methods(void)
{
    struct {
        ADIOS_AVAILABLE_READ_METHODS list;
        char *names[METHOD_END];
        enum ADIOS_READ_METHOD ids[METHOD_END];
    } *made = malloc(sizeof *made);

    if (!made) {
        a1_fail_memory();
        return NULL;
    }
    made->list = (ADIOS_AVAILABLE_READ_METHODS){0, made->names, made->ids};
    for (int method = 0; method < METHOD_END; method++) {
        if (!names[method])
            continue;
        made->names[made->list.nmethods] = names[method];
        made->ids[made->list.nmethods++] = method;
    }
    return &made->list;
}

void adios_available_read_methods_free(ADIOS_AVAILABLE_READ_METHODS *list)
{
    free(list);
}
