/* Single numbers of any kind, from any machine. */
#ifndef FFS_NUMBER_H
#define FFS_NUMBER_H

#include "ffs/type.h"

typedef struct ffs_number {
    bool integer; /* then `negative` and `magnitude` hold it */
    bool negative;
    bool rounded;   /* it had more digits than this machine's long double */
    bool too_large; /* it was finite, but this machine's long double cannot hold it */
    uint64_t magnitude;
    long double real, imaginary;
} ffs_number;

/* An unsigned integer of 1, 2, 4 or 8 bytes, at any alignment. */
static inline uint64_t ffs_load_bits(const void *at, size_t size, bool swapped)
{
    uint64_t bits64;
    uint32_t bits32;
    uint16_t bits16;

    if (size == sizeof bits64)
        return memcpy(&bits64, at, size), swapped ? __builtin_bswap64(bits64) : bits64;
    if (size == sizeof bits32)
        return memcpy(&bits32, at, size), swapped ? __builtin_bswap32(bits32) : bits32;
    if (size == sizeof bits16)
        return memcpy(&bits16, at, size), swapped ? __builtin_bswap16(bits16) : bits16;
    return *(const uint8_t *)at;
}

/* The low `size` bytes of `bits`, in this machine's order. */
static inline void ffs_store_bits(void *at, size_t size, uint64_t bits)
{
    if (size == sizeof(uint64_t))
        memcpy(at, &bits, size);
    else if (size == sizeof(uint32_t))
        memcpy(at, &(uint32_t){(uint32_t)bits}, size);
    else if (size == sizeof(uint16_t))
        memcpy(at, &(uint16_t){(uint16_t)bits}, size);
    else
        *(uint8_t *)at = (uint8_t)bits;
}

/* An enum's integer kind, and any other's own. */
static inline cairn_kind ffs_stored_kind(const ffs_cell *cell)
{
    return cell->kind == CAIRN_ENUM ? cell->type->kind : cell->kind;
}

/* Signed values are given, and returned, as 64 bits in two's complement. */
ffs_number ffs_integer(cairn_kind kind, uint64_t bits);

static inline uint64_t ffs_integer_bits(ffs_number number)
{
    return number.negative ? -number.magnitude : number.magnitude;
}

ffs_number ffs_load_integer(cairn_kind kind, const void *at, bool swapped);
/* The cell is a number, a bool, a char or an enum. */
ffs_number ffs_load_number(const ffs_cell *cell, const void *at, bool swapped);
bool ffs_can_load_long_double(ffs_machine machine);

/* Makes it an integer. False if it has a fraction or an imaginary part, or passes 64 bits. */
bool ffs_make_integer(ffs_number *number);
/* Writes every byte of an element of this machine. False if the number does not fit: only a real
 * number that goes to a real kind may be rounded. */
bool ffs_store_number(cairn_kind kind, ffs_number number, void *at);

/* Reads text in the same way in every locale, and rounds once, to the precision of `kind`. Returns
 * what follows, or NULL if there is no number or it overflows. */
const char *ffs_read_real(cairn_kind kind, const char *text, long double *value);

enum {
    FFS_NUMBER_TEXT = 80
};

/* For messages. Returns `text`. */
const char *ffs_number_text(cairn_kind kind, ffs_number number, char text[FFS_NUMBER_TEXT]);

#endif
