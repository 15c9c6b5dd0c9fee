/* Variables that another library reads as it starts, and has no other way to be told. */
#ifndef CM_ENVIRONMENT_H
#define CM_ENVIRONMENT_H

/* Adds those "NAME=value" entries, up to a NULL, whose names are not set; and takes them out again.
 * The entries must last for ever. Unlike setenv, these are safe while other threads call getenv. */
void cm_environment_push(const char *const *entries);
void cm_environment_pop(const char *const *entries);

#endif
