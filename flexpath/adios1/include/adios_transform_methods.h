#ifndef CAIRN_ADIOS_TRANSFORM_METHODS_H
#define CAIRN_ADIOS_TRANSFORM_METHODS_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    int ntransforms;
    char **name;
    char **description;
} ADIOS_AVAILABLE_TRANSFORM_METHODS;

/* The names that adios_set_transform accepts. Under each of them the data stays as it is. */
ADIOS_AVAILABLE_TRANSFORM_METHODS *adios_available_transform_methods(void);
void adios_available_transform_methods_free(ADIOS_AVAILABLE_TRANSFORM_METHODS *available);

#ifdef __cplusplus
}
#endif
#endif
