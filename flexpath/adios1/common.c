#include "flexpath/adios1/common.h"

#include "flexpath/adios/dialect.h"
#include "flexpath/adios1/error.h"

#include <byteswap.h>
#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const enum ADIOS_DATATYPES types[CAIRN_STRING + 1] = {
    [CAIRN_INT8] = adios_byte,
    [CAIRN_INT16] = adios_short,
    [CAIRN_INT32] = adios_integer,
    [CAIRN_INT64] = adios_long,
    [CAIRN_UINT8] = adios_unsigned_byte,
    [CAIRN_UINT16] = adios_unsigned_short,
    [CAIRN_UINT32] = adios_unsigned_integer,
    [CAIRN_UINT64] = adios_unsigned_long,
    [CAIRN_FLOAT32] = adios_real,
    [CAIRN_FLOAT64] = adios_double,
    [CAIRN_LONG_DOUBLE] = adios_long_double,
    [CAIRN_COMPLEX64] = adios_complex,
    [CAIRN_COMPLEX128] = adios_double_complex,
    [CAIRN_STRING] = adios_string,
};

cairn_kind a1_kind_of(enum ADIOS_DATATYPES type)
{
    for (cairn_kind kind = CAIRN_INT8; kind <= CAIRN_STRING; kind++) {
        if (types[kind] == type)
            return kind;
    }
    return 0;
}

enum ADIOS_DATATYPES a1_type_of(cairn_kind kind)
{
    return kind >= CAIRN_INT8 && kind <= CAIRN_STRING ? types[kind] : adios_unknown;
}

static bool are_in_order(uint64_t groups, uint64_t variables, uint64_t attributes, uint64_t end)
{
    return groups < variables && variables < attributes && attributes < end;
}

/* A BP file ends with the offsets of its three indexes, in its writer's byte order, and a version.
 * ADIOS2's is a directory, with an index. */
bool a1_is_bp_file(const char *path)
{
    uint64_t at[3];
    const off_t footer = sizeof at + sizeof(uint32_t);
    struct stat file;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0)
        return false;

    bool has_footer = fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_size > footer &&
                      pread(fd, at, sizeof at, file.st_size - footer) == sizeof at;

    bool has_index = faccessat(fd, "md.idx", F_OK, 0) == 0;

    close(fd);
    return has_index || (has_footer && (are_in_order(at[0], at[1], at[2], (uint64_t)file.st_size) ||
                                        are_in_order(bswap_64(at[0]), bswap_64(at[1]),
                                                     bswap_64(at[2]), (uint64_t)file.st_size)));
}

static bool is_newer(const char *path, const char *suffix, struct timespec than)
{
    char name[PATH_MAX];
    struct stat ours;

    snprintf(name, sizeof name, "%s%s", path, suffix);
    return stat(name, &ours) == 0 &&
           (ours.st_mtim.tv_sec != than.tv_sec ? ours.st_mtim.tv_sec > than.tv_sec
                                               : ours.st_mtim.tv_nsec >= than.tv_nsec);
}

bool a1_bp_file_is_latest(const char *path)
{
    struct stat bp;

    return stat(path, &bp) == 0 && a1_is_bp_file(path) &&
           !is_newer(path, ".cairnlog", bp.st_mtim) && !is_newer(path, ".cairn", bp.st_mtim);
}

char *a1_trim(char *text)
{
    size_t length = strlen(text);

    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

static int read_parameter(char *pair, char **settings, a1_parameter_visitor *other, void *arg)
{
    char *name = a1_trim(strsep(&pair, "="));
    const char *value = pair ? a1_trim(pair) : NULL;

    if (!*name || a1_take_message_parameter(name, value))
        return 0;
    if (!dialect_is_setting(name))
        return other ? other(name, value ? value : "", arg) : 0;
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (dialect_add_setting(settings, name, value ? value : "") != CAIRN_OK)
        return a1_fail_cairn(err_invalid_argument, "a method's parameter is wrong");
    return 0;
}

int a1_read_parameters(const char *parameters, char **settings, a1_parameter_visitor *other,
                       void *arg)
{
    char *copy = strdup(parameters ? parameters : ""), *rest = copy;
    int code = copy ? 0 : a1_fail(err_no_memory, "no memory for a method's parameters");

    while (rest && !code)
        code = read_parameter(strsep(&rest, ";"), settings, other, arg);
    free(copy);
    return code;
}
