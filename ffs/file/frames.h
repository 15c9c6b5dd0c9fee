/* Reading and checking the frames of a record file, wherever they lie.
 *
 * These return CAIRN_END, and set no error, for what lies in a torn end: past the end of the file,
 * or in the zeros that a power cut leaves in the place of its last bytes. */
#ifndef FFS_FILE_FRAMES_H
#define FFS_FILE_FRAMES_H

#include "cm/base/status.h"
#include "ffs/file/catalog.h"
#include "ffs/file/index.h"
#include "ffs/file/input.h"
#include "ffs/file/scratch.h"

/* All but `input` starts zeroed. */
typedef struct ffs_frames {
    ffs_catalog types; /* those read so far */
    ffs_scratch scratch;
    bool has_salt;
    uint64_t salt;
    ffs_input input;
} ffs_frames;

/* A frame, and where its pieces lie. */
typedef struct ffs_outline {
    uint64_t start, body_at, end;
    ffs_frame frame;
    uint64_t part_at[FFS_MAX_PARTS];
} ffs_outline;

/* Frees all but the input's handle. */
void ffs_frames_clear(ffs_frames *frames);

cairn_status ffs_frames_check_header(ffs_frames *frames);
/* CAIRN_END unless the file is long enough for the whole frame. CAIRN_UNSUPPORTED if it is of a
 * kind that is unknown, and may not be passed over. */
cairn_status ffs_frames_outline(ffs_frames *frames, uint64_t start, ffs_outline *outline);
/* `damage` completes the error if the checksum does not match. */
cairn_status ffs_frames_read(ffs_frames *frames, uint64_t offset, ffs_part part, void *out,
                             const char *damage);
/* Verifies the frame's body and parts: all, or only those that a power cut may have zeroed. */
cairn_status ffs_frames_verify(ffs_frames *frames, const ffs_outline *outline, bool all);

/* Adds the type that a type's frame describes to `types`. */
cairn_status ffs_frames_read_type(ffs_frames *frames, const ffs_outline *outline);
/* CAIRN_CORRUPT unless the frame is a sound index of this file. */
cairn_status ffs_frames_read_index(ffs_frames *frames, const ffs_outline *outline,
                                   ffs_index *index);

cairn_status ffs_frames_damaged(const ffs_frames *frames, uint64_t offset, const char *how);
/* Says where the failure of another layer's call happened. */
cairn_status ffs_frames_blame(const ffs_frames *frames, uint64_t offset, cairn_status status);

#endif
