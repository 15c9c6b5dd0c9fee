#error                                                                                             \
    "Cairn lacks ADIOS 1's first read API (adios_fopen, adios_gopen); use adios_read.h without ADIOS_USE_READ_API_1"
