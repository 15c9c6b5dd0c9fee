/* What EVadd_standard_routines needs of CoD. To compile snippets yourself, see
 * <cairn/snippets.h>. */
#ifndef __COD__H__
#define __COD__H__

#include "fm.h"

/* A list ends with an entry whose name is NULL. */
typedef struct extern_entry {
    char *extern_name;
    void *extern_value;
} cod_extern_entry, *cod_extern_list;

#endif
