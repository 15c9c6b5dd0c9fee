/* What is behind an ADIOS_FILE.
 *
 * A file, and a kept log that a file method streams, are indexed: each rank goes through the steps
 * once on its own, and then returns to those that it is asked for. Any other stream is live: the
 * ranks are one subscriber, and the index has the current step alone.
 *
 * A step is the channel's. A time is what ADIOS calls a step, and is several steps where the
 * writer updated it. Functions that return an int give 0, or a code that they have reported. */
#ifndef FLEXPATH_ADIOS1_READ_FILE_H
#define FLEXPATH_ADIOS1_READ_FILE_H

#include "flexpath/adios/dialect.h"
#include "flexpath/adios1/common.h"
#include "flexpath/adios1/error.h"
#include "flexpath/adios1/ranks.h"

#include <adios_read.h>

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static_assert(_Generic((size_t)0, uint64_t : 1, default : 0), "ADIOS's indexes are used as sizes");

#define A1_READ_TRY(call)                                                                          \
    do {                                                                                           \
        int code_ = (call);                                                                        \
        if (code_)                                                                                 \
            return code_;                                                                          \
    } while (0)

/* A variable's blocks in one step. */
typedef struct a1_part {
    uint64_t step;
    int time;
    int blocks;
} a1_part;

/* The parts of one time. */
typedef struct a1_span {
    int time;
    size_t first, count;
    int blocks;
} a1_span;

/* A variable as it is at the first time in view. */
typedef struct a1_head {
    cairn_kind kind; /* 0 until it is asked for */
    bool global;
    int ndim;
    uint64_t dims[CAIRN_MAX_DIMS];
    void *value; /* of a scalar */
    size_t value_size;
    cairn_variable variable; /* for a live stream, until its step is finished */
} a1_head;

typedef struct a1_entry {
    const char *name;
    bool is_attribute; /* then it is in the group that had it first, and lasts from `since` */
    int group, since;
    size_t order; /* in its group's list; 0 until it has a place */
    a1_part *parts;
    a1_span *spans;
    size_t part_count, span_count;
    const a1_span *seen; /* the `nsteps` spans in view */
    int nsteps;
    a1_head head;
} a1_entry;

/* The variables or the attributes in view. Ids count from `first`, where the chosen group starts.
 */
typedef struct a1_listing {
    a1_entry **entries;
    char **names;
    int *by_name; /* places, sorted by name without its leading slash */
    int count, first, shown;
} a1_listing;

typedef struct a1_index {
    void *tree;                    /* of the entries, for tsearch */
    a1_entry **entries, **current; /* all, and the last step's in the channel's order */
    size_t entry_count, current_count, placed;
    char **groups;
    size_t group_count;
    int group;           /* the last step's */
    uint64_t *last_step; /* of each time */
    size_t time_count;
    bool has_own_arrays; /* so a scalar may have blocks */
    bool has_changed;    /* since it was listed */
} a1_index;

typedef struct a1_method {
    char *settings;
    size_t chunk_size;
} a1_method;

typedef struct a1_request a1_request;

/* A subscriber that stays in a step, for the program to come back to. */
typedef struct a1_bookmark {
    cairn_subscriber *in;
    uint64_t step;
} a1_bookmark;

enum {
    A1_MAX_BOOKMARKS = 64
};

typedef struct a1_file {
    ADIOS_FILE fp;
    enum ADIOS_READ_METHOD method;
    a1_method parameters;
    MPI_Comm comm; /* MPI_COMM_NULL for a rank on its own */
    int rank;
    char *channel; /* its name, wherever the working directory is */

    cairn_subscriber *in;
    bool live, kept, in_step;
    bool is_dealt;  /* it is given only some of the steps */
    bool is_over;   /* it reads a log, so no step is still to come */
    bool is_broken; /* and that has been reported */
    uint64_t step;  /* the subscriber's */
    uint64_t end;   /* of the steps in the index */
    char run[32];
    int log;        /* a descriptor that tells the log from a later one of its name, or -1 */
    bool goes_back; /* the program has, to an earlier step */
    a1_bookmark bookmarks[A1_MAX_BOOKMARKS];
    int bookmark_count;

    a1_index index;
    a1_listing variables, attributes;
    int group_in_view;
    data_view_t data_view;

    a1_request *requests, *last_request;
    bool dropped_requests;
    void *chunk;
    size_t chunk_room;
} a1_file;

/* methods.c */

/* Copies the method's parameters. The caller frees `settings`. */
int a1_method_parameters(enum ADIOS_READ_METHOD method, a1_method *parameters);
bool a1_is_staging(enum ADIOS_READ_METHOD method);

/* open.c */

/* Starts a call: clears adios_errno, and gives the file, or fails and gives NULL. */
a1_file *a1_enter(const ADIOS_FILE *fp, const char *call);

/* source.c */

/* What rank 0 has found at the channel's name. */
typedef struct a1_survey {
    bool exists, live, kept;
    bool has_died; /* and left nothing */
    bool has_run;  /* that a subscriber would be given */
    uint64_t first, end, bytes;
} a1_survey;

/* Looks until `suffices`, or for `timeout` seconds. Running out of time is no failure. */
typedef bool a1_survey_test(const a1_file *file, const a1_survey *survey);
int a1_await(a1_file *file, a1_survey_test *suffices, double timeout, a1_survey *survey);
double a1_now(void);
/* Gives every rank rank 0's `data`. */
void a1_share(const a1_file *file, void *data, size_t size);
/* Reports a failure of Cairn's, with the code that is nearest. */
int a1_fail_reading(const a1_file *file, cairn_status status);
/* Notes the step that a call has just entered, if it gave CAIRN_OK. */
cairn_status a1_note_step(a1_file *file, cairn_status status);
/* Adds the steps that the survey found, and the index lacks. */
int a1_extend(a1_file *file, const a1_survey *survey);
bool a1_is_replaced(const a1_file *file);
/* Makes a step of the index the subscriber's. */
int a1_go_to(a1_file *file, uint64_t step);
void a1_drop_bookmarks(a1_file *file);

/* index.c */

int a1_fail_memory(void);
/* Adds the subscriber's step. A live stream's takes the place of the one before. */
int a1_index_step(a1_file *file);
/* Lists what is there at the stream's current time, or else in the whole file. */
int a1_list(a1_file *file);
void a1_view_group(a1_file *file, int group);
void a1_index_free(a1_file *file);
/* Counts the blocks of a variable of the subscriber's step. A scalar that has an array of them
 * becomes that array. */
int a1_count_blocks(const a1_file *file, cairn_variable *variable);
/* Gives the id, or -1. */
int a1_find(const a1_listing *listing, const char *name);
/* Gives the first place in `by_name` that is not before `name`. */
int a1_lower_bound(const a1_listing *listing, const char *name);
const char *a1_without_slash(const char *name);

/* inquire.c */

/* These give NULL or -1 after failing. The entry has its head. */
a1_entry *a1_variable(a1_file *file, int varid);
int a1_varid(const a1_file *file, const char *name);

/* A variable in the subscriber's step. */
typedef struct a1_source {
    cairn_variable variable;
    cairn_variable blocks; /* the same, unless it is a scalar with an array of blocks */
} a1_source;

/* Goes to a part's step. */
int a1_visit(a1_file *file, const a1_entry *entry, const a1_part *part, a1_source *source);
/* A value is one block. A string's elements are its bytes. */
int a1_block(a1_file *file, const a1_source *source, size_t index, cairn_block *block);
/* `index` is the block's in its step. */
typedef int a1_block_visitor(a1_file *file, const a1_source *source, size_t index,
                             const cairn_block *block, void *arg);
int a1_each_block(a1_file *file, const a1_entry *entry, const a1_span *span,
                  a1_block_visitor *visit, void *arg);
/* The variable that `varinfo` describes, if that is still so; or else it fails, and gives NULL. */
a1_entry *a1_variable_of(a1_file *file, const ADIOS_VARINFO *varinfo);

/* selection.c */

/* Checks a program's selection, and gives a copy that shares nothing with it, or NULL. Unless
 * `is_trusted`, a block that the program made by hand has only its index. */
ADIOS_SELECTION *a1_copy_selection(const ADIOS_SELECTION *selection, bool is_trusted);
/* SIZE_MAX if it is more than that. */
size_t a1_volume(size_t ndim, const size_t *count);
/* Gives the indexes of points, or of offsets, that count from the start of a box. */
int a1_place_points(const ADIOS_SELECTION_POINTS_STRUCT *points, size_t ndim, const size_t *start,
                    const size_t *count, size_t *indexes);

typedef struct a1_box {
    size_t start[CAIRN_MAX_DIMS], count[CAIRN_MAX_DIMS];
} a1_box;

/* Gives the largest box within `count` that is up to `most` consecutive elements from `offset`, and
 * returns how many that is. */
size_t a1_slab(size_t ndim, const size_t *count, size_t offset, size_t most, a1_box *slab);

/* get.c */

/* A string's elements are its bytes. */
size_t a1_element_size(const a1_entry *entry);
/* Gives the bytes that a selection, whose block index is relative, comes to in one span. */
int a1_size_of(a1_file *file, const a1_entry *entry, const a1_span *span,
               const ADIOS_SELECTION *selection, size_t *size);
/* What no block holds is left as it was, and is an error. */
int a1_get(a1_file *file, const a1_entry *entry, const a1_span *span,
           const ADIOS_SELECTION *selection, void *data);

/* schedule.c */

void a1_drop_requests(a1_file *file);

#endif
