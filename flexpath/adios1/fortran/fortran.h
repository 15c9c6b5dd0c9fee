/* gfortran's way of calling: a name ends in an underscore, every argument is a pointer, and the
 * length of each text follows the last argument. */
#ifndef FLEXPATH_ADIOS1_FORTRAN_FORTRAN_H
#define FLEXPATH_ADIOS1_FORTRAN_FORTRAN_H

#include <adios_error.h>
#include <stdint.h>
#include <string.h>

/* interfaces.awk declares each of these in the file's module, so the parameters' names are the
 * keywords of a Fortran call. `void *` is data of any type and rank. Its length was passed only if
 * it is text, so that is looked at only where the variable is known to be a string. */
#define SUBROUTINE void

static inline size_t without_blanks(const char *text, size_t size)
{
    while (size > 0 && text[size - 1] == ' ')
        size--;
    return size;
}

/* The parameter `name` as a C string, on the caller's stack: for names, and not for data. */
#define TEXT(name) strndupa(name, without_blanks(name, name##_size))

static inline void *pointer(const int64_t *handle)
{
    return (void *)(intptr_t)*handle; // NOLINT(performance-no-int-to-ptr): ADIOS's handles
}

static inline void reverse(uint64_t *to, const uint64_t *from, int count)
{
    for (int i = 0; i < count; i++)
        to[i] = from[count - 1 - i];
}

static inline void pad(char *to, size_t room, const char *from, size_t size)
{
    size = size < room ? size : room;
    memcpy(to, from, size);
    memset(to + size, ' ', room - size);
}

/* The handle of a selection that could not be made. It is not 0, which selects everything. */
#define NO_SELECTION (-1)

#endif
