/* A segment is a memfd, sealed in size. Its pages cost nothing until they are used. */
#ifndef CM_SEGMENT_H
#define CM_SEGMENT_H

#include "cm/base/status.h"

#define CM_HUGE_PAGE ((size_t)2 << 20)

typedef struct cm_segment {
    int fd;
    char *base;
    size_t size;
} cm_segment;

/* `size` is a whole number of pages. */
cairn_status cm_segment_init(cm_segment *segment, size_t size);
void cm_segment_destroy(cm_segment *segment);

/* Maps a peer's segment, if it is sealed so that reading it cannot fault. */
cairn_status cm_segment_map(int fd, int protection, char **base, size_t *size);

/* Faults in whole pages of our own, ahead of their use; and gives them back to the system. */
void cm_segment_warm(char *data, size_t size);
void cm_segment_cool(char *data, size_t size);

#endif
