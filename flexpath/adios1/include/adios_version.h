/* The release of ADIOS whose calls these headers declare. */
#ifndef CAIRN_ADIOS_VERSION_H
#define CAIRN_ADIOS_VERSION_H

#define ADIOS_VERSION "1.13.1"
#define ADIOS_VERSION_MAJOR 1
#define ADIOS_VERSION_MINOR 13
#define ADIOS_VERSION_PATCH 1
#define ADIOS_VERSION_MAJOR_STRING "1"
#define ADIOS_VERSION_MINOR_STRING "13"
#define ADIOS_VERSION_PATCH_STRING "1"
#define ADIOS_VERSION_BP_FORMAT 3

#define CAIRN_ADIOS_RELEASE(major, minor, patch) (1000000L * (major) + 1000L * (minor) + (patch))
#define ADIOS_VERSION_GE(major, minor, patch) (1013001L >= CAIRN_ADIOS_RELEASE(major, minor, patch))
#define ADIOS_VERSION_LE(major, minor, patch) (1013001L <= CAIRN_ADIOS_RELEASE(major, minor, patch))

#endif
