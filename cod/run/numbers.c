/* Numbers in memory, whose type is known only at run time. */
#include "cod/run/machine.h"

#define INTEGERS(X) X(1, uint8_t) X(2, uint16_t) X(4, uint32_t) X(8, uint64_t)

cod_word cod_read_number(const cod_type *type, const void *at)
{
    uint64_t bits = 0;

    if (cod_is_real(type))
        return (cod_word){.real = type->kind == CAIRN_FLOAT32 ? *(const float *)at
                                                              : *(const double *)at};
#define READ(bytes, integer)                                                                       \
    if (type->size == (bytes))                                                                     \
        bits = *(const integer *)at;
    INTEGERS(READ)
    return (cod_word){.integer = (long)cod_wrap(type, bits)};
}

void cod_write_number(const cod_type *type, void *at, cod_word number)
{
#define WRITE(bytes, as)                                                                           \
    if (type->size == (bytes))                                                                     \
        *(as *)at = (as)number.integer;
    if (type->kind == CAIRN_FLOAT32) {
        *(float *)at = (float)number.real;
    } else if (type->kind == CAIRN_FLOAT64) {
        *(double *)at = number.real;
    } else {
        INTEGERS(WRITE)
    }
}

void cod_write_constant(void *at, const cod_node *constant)
{
    const cod_type *type = constant->type;

    if (type->kind == CAIRN_LONG_DOUBLE)
        *(long double *)at = constant->real;
    else if (cod_is_real(type))
        cod_write_number(type, at, (cod_word){.real = (double)constant->real});
    else
        cod_write_number(type, at, (cod_word){.integer = (long)constant->integer});
}
