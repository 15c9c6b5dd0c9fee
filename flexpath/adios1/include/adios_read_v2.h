/* Another name for ADIOS 1's read API. */
#include "adios_read.h"
