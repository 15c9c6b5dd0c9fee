/* ADIOS 1's links. Programs that name these types compile, but a file never lists a link. */
#ifndef CAIRN_ADIOS_LINK_H
#define CAIRN_ADIOS_LINK_H

enum ADIOS_LINK_TYPE {
    LINK_VAR = 1,
    LINK_IMAGE = 2
};

typedef struct {
    int id;
    char *name;
    int nrefs;
    enum ADIOS_LINK_TYPE *type;
    char **ref_names;
    char **ref_files;
} ADIOS_LINK;

#endif
