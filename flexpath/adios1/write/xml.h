/* Reads ADIOS 1's XML into groups. */
#ifndef FLEXPATH_ADIOS1_WRITE_XML_H
#define FLEXPATH_ADIOS1_WRITE_XML_H

#include "flexpath/adios1/write/group.h"

/* For the generator of includes: it is told of these in the file's order. */
typedef struct a1_xml_observer {
    int (*group)(const a1_group *group, void *arg);
    /* `read_into` is NULL if the XML does not say. */
    void (*variable)(const a1_variable *variable, const char *read_into, void *arg);
    void (*code)(const char *statement, void *arg);
    void *arg;
} a1_xml_observer;

typedef struct a1_xml {
    const char *path;
    a1_bytes text;
    bool warns;                      /* of what it ignores */
    const a1_xml_observer *observer; /* or NULL */
} a1_xml;

/* Fills in `text`, which is then the caller's to free. */
int a1_xml_load(a1_xml *xml);
/* It reports each element that is wrong, and defines the rest all the same. */
int a1_xml_define(const a1_xml *xml);

#endif
