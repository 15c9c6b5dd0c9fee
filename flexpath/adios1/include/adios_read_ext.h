/* ADIOS 1's extended read API is declared with the rest. */
#include "adios_read.h"
