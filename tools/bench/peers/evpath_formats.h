/* Translates the harness's descriptions for EVPath's FFS and CoD. */
#ifndef BENCH_EVPATH_FORMATS_H
#define BENCH_EVPATH_FORMATS_H

#include "../harness/samples.h"

#include <fm.h>

FMStructDescList bench_formats(const bench_layout layout);

#endif
