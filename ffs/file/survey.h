/* Finding where a file's records lie, and where they end, with as little reading as its index
 * allows. On the way, the types that those records need are read. */
#ifndef FFS_FILE_SURVEY_H
#define FFS_FILE_SURVEY_H

#include "cm/base/array.h"
#include "ffs/file/frames.h"

/* Zeroed, it has seen nothing. */
typedef struct ffs_survey {
    /* After the last record found. The frames that follow are looked at afresh each time, since a
     * writer takes them back if its append fails. */
    ffs_place end;
    uint64_t whole;            /* the end of the last whole frame, when it was last extended */
    ffs_place last_index;      /* its offset is 0 if there is none */
    CM_ARRAY(ffs_place) marks; /* of the records since then, one for each stretch */
    cm_fault bad_type;         /* why a type that it came across could not be read */
} ffs_survey;

/* Goes on until it has found record `goal`, or else to the last whole record. If damage stops it
 * first, what it found until then still holds. */
cairn_status ffs_survey_extend(ffs_survey *survey, ffs_frames *frames, uint64_t goal);
/* Finds a record that comes before `survey->end`. `near` is a place that may save some reading. */
cairn_status ffs_survey_locate(const ffs_survey *survey, ffs_frames *frames, uint64_t number,
                               ffs_place near, ffs_place *place);
/* Gives the index that a writer would now be filling, once the survey has reached the end. It fails
 * if any of the frames that the index lists is damaged. */
cairn_status ffs_survey_resume(const ffs_survey *survey, ffs_frames *frames, ffs_index *index);
void ffs_survey_clear(ffs_survey *survey);

#endif
