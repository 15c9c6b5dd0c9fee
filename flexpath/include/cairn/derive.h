/* Derivations: variables that are worked out from a publisher's arrays, at the publisher or at the
 * subscriber, with the same result. doc/derivations.md describes them. */
#ifndef CAIRN_DERIVE_H
#define CAIRN_DERIVE_H

#include <cairn/channel.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CAIRN_MAX_WITH 32

typedef enum cairn_place {
    CAIRN_CHEAPEST,
    CAIRN_AT_PUBLISHER, /* while it lives; steps from a log are derived by the subscriber */
    CAIRN_AT_SUBSCRIBER,
} cairn_place;

/* What is done to each block of an array. Every field may be left out. The rows are filtered, then
 * the snippet or the function runs or else the elements are converted, and then the result is
 * transposed. A row is what one value of the first index selects. */
typedef struct cairn_derivation {
    const char *from; /* the publisher's array; by default, the one with the derived name */
    /* Further arrays, whose blocks have the same rows: "vx, vy, w=ions/weight". */
    const char *with;
    const char *where;        /* a C expression over `row` and those names: the rows to keep */
    const char *snippet;      /* reads `input.data`, and writes `output.data` or else `output` */
    const char *snippet_name; /* for messages */
    const char *function;     /* the name of a registered one, in place of a snippet */
    cairn_kind kind;          /* of the result's elements; by default, the source's */
    const cairn_type *type;   /* the same, if they are records */
    const cairn_type *output; /* each block gives one record of this type, of any shape */
    bool transpose;           /* reverses the order of the dimensions: row to column order */
    bool whole;               /* all blocks are joined into one first, by the subscriber */
    bool by_block;            /* a filter gives a per-rank array, and not a joined one */
    cairn_place place;
    bool unchecked; /* deploy it even though rank 0 did not put its arrays in its last step */
} cairn_derivation;

/* Makes `name` a variable of every step that has the source, from the current step on, in place of
 * any other of that name. NULL removes it. It concerns this rank alone, does not wait, and may come
 * before the first step. Nothing need outlive the call.
 *
 * A mistake is CAIRN_INVALID, with its line and column, and changes nothing. One that depends on
 * the source's type is found here if the current step has the source, and otherwise by the first
 * call that names the variable. A derivation that fails gives CAIRN_FAULT to the calls that need
 * its result, in that step only. */
CAIRN_API cairn_status cairn_derive(cairn_subscriber *subscriber, const char *name,
                                    const cairn_derivation *derivation);

/* Installs a derivation in a live channel, or removes it if `derivation` is NULL. It is for all
 * subscribers, present and later, if `subscriber` is NULL; or else for the one with that number, or
 * those with that `subscription`. All ranks of a subscriber change at the same step. It waits as
 * the `timeout` setting says. One that is refused has changed nothing. */
CAIRN_API cairn_status cairn_channel_deploy(const char *channel, const char *subscriber,
                                            const char *name, const cairn_derivation *derivation,
                                            const char *settings);

/* The same for all the derivations of a YAML file, which are all checked before any is deployed.
 * `on_deployed`, unless NULL, is called with the name of each. */
CAIRN_API cairn_status cairn_channel_deploy_file(const char *channel, const char *subscriber,
                                                 const char *path,
                                                 void (*on_deployed)(const char *name, void *arg),
                                                 void *arg, const char *settings);

/* Finds the first mistake in such a file that needs no channel to show it, or else counts its
 * derivations. CAIRN_WRONG_TYPE if it cannot be read as YAML that has the key `derivations`. */
CAIRN_API cairn_status cairn_check_derivations(const char *path, size_t *count);

/* How many steps this rank has derived, counting each distinct derivation once for each step; and
 * for a subscriber, once for each publisher rank. */
CAIRN_API uint64_t cairn_publisher_derivations(cairn_publisher *publisher);
CAIRN_API uint64_t cairn_subscriber_derivations(cairn_subscriber *subscriber);

/* Registered functions */

typedef struct cairn_elements {
    const void *data;
    size_t count;
    cairn_kind kind;
    bool bools;             /* for CAIRN_UINT8: they were put as CAIRN_BOOL */
    const cairn_type *type; /* for CAIRN_RECORD */
} cairn_elements;

/* One block, after any filter. It is valid during the function's call. */
typedef struct cairn_input {
    const void *data;
    size_t count, rows, columns; /* `count` is the product of the other two */
    size_t ndims;
    const size_t *shape, *start, *extent; /* of the array; and the block's place and size in it */
    uint64_t step;
    int rank; /* that put it; 0 with `whole` */
    const cairn_elements *with;
    size_t with_count;
} cairn_input;

typedef struct cairn_deriver {
    /* `output` starts as zeros: one record of the output type, or else `count` elements. It returns
     * NULL, or a sentence that says why it failed, which is copied. It must give the same result
     * whenever it is given the same input, and may be called on several threads at once. */
    const char *(*run)(const cairn_input *input, void *output, void *arg);
    void *arg;
    cairn_kind input_kind; /* a source with other elements is refused */
    const cairn_type *input_type;
    /* As in a derivation, which need not repeat them in the program that registers the function. */
    cairn_kind kind;
    const cairn_type *type, *output;
} cairn_deriver;

/* Offers a function to every channel of this process, for as long as that lasts. Any thread may
 * call it. CAIRN_IN_USE if the name is taken. */
CAIRN_API cairn_status cairn_register_derivation(const char *name, const cairn_deriver *deriver);

/* Zeroed memory for what an output record points to, which is freed once that has been copied.
 * NULL if it would pass `snippet_memory`. */
CAIRN_API void *cairn_input_allocate(const cairn_input *input, size_t count, size_t size);

#ifdef __cplusplus
}
#endif
#endif
