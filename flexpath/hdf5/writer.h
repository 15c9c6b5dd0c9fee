/* The channels that this process publishes files in. They stay open from one file to the next. */
#ifndef FLEXPATH_HDF5_WRITER_H
#define FLEXPATH_HDF5_WRITER_H

#include "flexpath/hdf5/step.h"

typedef struct vol_writer {
    cm_list link;
    char channel[PATH_MAX];
    int ranks;
    cairn_publisher *out; /* NULL once this rank has failed to publish a step that others did */
    bool in_step;
    size_t users;
    cm_list versions; /* the latest files, for reading back; the newest is last */
} vol_writer;

/* NULL if there is none. */
vol_writer *vol_writer_find(const vol_name *name);
vol_version *vol_writer_held(const vol_writer *writer, const vol_name *name);
/* Whether this process has published that file, and has not deleted it. */
bool vol_was_written(const vol_name *name);
/* `writer` may be NULL. */
void vol_writer_forget(vol_writer *writer, const vol_name *name);

/* Collective. It waits for room in the channel, so that closing the file need not. */
cairn_status vol_writer_open(const vol_name *name, const vol_ranks *ranks, vol_writer **writer);
void vol_writer_release(vol_writer *writer);
cairn_status vol_writer_publish(vol_writer *writer, vol_version *version, const vol_name *name,
                                const vol_ranks *ranks);

void vol_writers_close(void);
/* In a forked child, to which they do not belong. */
void vol_writers_disown(void);

#endif
