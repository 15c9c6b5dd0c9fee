/* The press: threads that compress chunks of what connections send, with the loop's lock let go.
 * The codecs, and the choice among them, belong to the layer above. Call everything here with the
 * lock held. */
#ifndef CM_PRESS_H
#define CM_PRESS_H

#include "cm/grain.h"
#include "cm/loop.h"

enum {
    CM_CHUNK = 256 << 10,    /* bytes, at most, unless a codec needs whole planes of an array */
    CM_MAX_CHUNK = 16 << 20, /* and then */
    CM_MAX_PRESSERS = 4,
    CM_MAX_CODECS = 3,
    CM_REMARK_MAX = 320, /* with its NUL */
    CM_REMARKS = 8,
};

/* What a codec made of a sample. The ratio is 0 if it cannot take such data. */
typedef struct cm_assay {
    double ratio;        /* of the packed size to the raw one */
    double pack, expand; /* seconds of one processor for each raw byte */
} cm_assay;

/* Work for the press. A codec is a value of the `codec` setting. */
typedef struct cm_load {
    size_t codec;     /* 0 to try them all on a sample, */
    unsigned allowed; /* or those whose bits these are */
    cm_grain grain;
    const char *raw;
    size_t raw_size;
    char *packed; /* it has room for `raw_size` */

    size_t packed_size; /* 0 unless it has shrunk */
    cm_time took;
    cm_assay assays[1 + CM_MAX_CODECS];
} cm_load;

/* What a link knows of the next bytes that it has to send, which are all of one grain. */
typedef struct cm_outlook {
    cm_time now;
    const cm_grain *grain;
    size_t size;
    double bandwidth; /* bytes a second; 0 until the link has been full */
    double cpus;      /* that are free to compress */
    bool busy;        /* earlier data is still waiting for the link */
    bool trying;      /* a sample is being tried */
    size_t forced;    /* by a setting, or 0 */
    unsigned allowed;
} cm_outlook;

typedef struct cm_choice {
    size_t codec;
    size_t size;        /* of the next chunk, if there is a codec */
    bool try_sample;    /* a sample of these bytes is to be tried, */
    bool wait;          /* and they are not to be sent until one has been */
    const char *remark; /* the reason for a choice that has changed, or NULL */
} cm_choice;

/* `*state` serves one thread, and `*chooser` one link, which frees it. Both are NULL at first. */
typedef struct cm_packer {
    unsigned codecs; /* a bit for each */
    const char *(*name)(size_t codec);
    cm_choice (*choose)(void **chooser, const cm_outlook *outlook);
    void (*learn)(void *chooser, const cm_load *load);
    void (*pack)(void **state, cm_load *load);
    /* `packed` is not trusted. It succeeds only if that holds exactly `raw_size` bytes. */
    cairn_status (*unpack)(void **state, const char *packed, size_t size, char *raw,
                           size_t raw_size);
    void (*release)(void *state);
} cm_packer;

typedef struct cm_chunk {
    /* Called on a thread of the press, with the lock. NULL once the chunk has been given back. */
    void (*done)(struct cm_chunk *chunk);
    void *owner;
    cm_list in_owner, in_press;
    bool pressing; /* it is queued, or a thread has it */
    bool is_remark;
    cm_buffer *holder; /* of the raw bytes, unless they are a copy */
    cm_load load;
    char copy[CM_CHUNK], packed[CM_CHUNK];
} cm_chunk;

typedef struct cm_press {
    cm_loop *loop;
    const cm_packer *packer; /* NULL if there are no codecs */
    cm_list queue, spares;
    size_t spare_count;
    cm_condition work;
    pthread_t threads[CM_MAX_PRESSERS];
    size_t thread_count, idle;
    bool stopping;

    double free_cpus;
    cm_time looked_at, idled, worked; /* the processors' idle time then; and its own work since */

    char remarks[CM_REMARKS][CM_REMARK_MAX]; /* a ring of the latest, its links' and their peers' */
    size_t remark_count;
} cm_press;

void cm_press_init(cm_press *press, cm_loop *loop);
/* Ends its threads, with the lock let go. Every chunk must have been given back. */
void cm_press_close(cm_press *press);

/* An empty chunk, whose load is in its own two arrays; or NULL. */
cm_chunk *cm_press_take(cm_press *press);
/* Makes a slice the chunk's load, without a copy. */
cairn_status cm_chunk_refer(cm_chunk *chunk, cm_slice slice);
/* If no thread can be started, the chunk stays as it is, and is not `pressing`. */
void cm_press_start(cm_press *press, cm_chunk *chunk);
/* At any time. */
void cm_press_give_back(cm_press *press, cm_chunk *chunk);

/* How many processors its threads could have had of late without taking them from anyone. */
double cm_press_free_cpus(cm_press *press, cm_time now);

#endif
