/* What a snippet keeps from call to call, so that it can go on in another process. */
#ifndef COD_STATE_H
#define COD_STATE_H

#include <cairn/snippets.h>

/* Static variables with all that they hold, parameters, stone_attrs and the random sequence. The
 * caller frees the bytes. */
cairn_status cod_snippet_save(const cairn_snippet *snippet, void **bytes, size_t *size);
/* Into a snippet of the same text and types that has not been called. The bytes are not trusted.
 * After a failure the snippet is fit only to be freed. */
cairn_status cod_snippet_load(cairn_snippet *snippet, const void *bytes, size_t size);

/* The name of a static variable that it can change, or of stone_attrs if it uses that; or NULL. */
const char *cod_snippet_memory(const cairn_snippet *snippet);

#endif
