/* The enumerations that ADIOS 1's write and read calls share. */
#ifndef CAIRN_ADIOS_TYPES_H
#define CAIRN_ADIOS_TYPES_H

enum ADIOS_DATATYPES {
    adios_unknown = -1,
    adios_byte = 0,
    adios_short = 1,
    adios_integer = 2,
    adios_long = 4,
    adios_real = 5,
    adios_double = 6,
    adios_long_double = 7,
    adios_string = 9,
    adios_complex = 10,
    adios_double_complex = 11,
    adios_string_array = 12, /* pointers to texts, which only an attribute may be */
    adios_unsigned_byte = 50,
    adios_unsigned_short = 51,
    adios_unsigned_integer = 52,
    adios_unsigned_long = 54
};

enum ADIOS_FLAG {
    adios_flag_unknown = 0,
    adios_flag_yes = 1,
    adios_flag_no = 2
};

enum ADIOS_STATISTICS_FLAG {
    adios_stat_no = -1,
    adios_stat_minmax = 0,
    adios_stat_default = 0,
    adios_stat_full = 1,
    adios_stat_no_do_not_use_this = 2
};

enum ADIOS_BUFFER_ALLOC_WHEN {
    ADIOS_BUFFER_ALLOC_UNKNOWN,
    ADIOS_BUFFER_ALLOC_NOW,
    ADIOS_BUFFER_ALLOC_LATER
};

#endif
