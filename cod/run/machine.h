/* The machine is what a running snippet stands on: its memory, its budgets, and its way out. */
#ifndef COD_MACHINE_H
#define COD_MACHINE_H

#include "cm/base/clock.h"
#include "cm/base/settings.h"
#include "cod/program.h"
#include "cod/stone.h"

#include <locale.h>
#include <stdatomic.h>

/* An attr_list. It shows the host's list until the snippet changes it. */
typedef struct cod_attribute_list {
    const cairn_attributes *shown;
    cairn_attributes *own;
    bool read_only;
} cod_attribute_list;

struct cod_machine {
    cod_context context;
    const cod_unit *unit;
    const cod_program *program;
    cm_settings settings;

    /* These last from call to call. */
    cm_arena lasting; /* what static variables point to */
    cm_arena retired; /* what they pointed to before it was last compacted */
    size_t compact_at;
    bool statics_point;
    uint64_t random;
    locale_t locale; /* "C", whatever the host's is */
    cod_attribute_list stone_attrs;
    CM_ARRAY(cairn_attributes *) lists; /* to be used again */
    uint64_t ticks;
    const atomic_bool *cancelled; /* or NULL */
    void (*on_tick)(cod_machine *m);

    /* These are of one call. */
    const void *first_output; /* what the output starts as; NULL for zeros */
    jmp_buf escape;
    const cod_site *site; /* the one that is running */
    cm_arena arena;
    cm_arena graphs; /* copied whole, so their arrays are in no blocks */
    void *moves;     /* a tree, by address */
    cm_map visited;
    CM_ARRAY(char) scratch;
    size_t other_memory; /* beside the arena's */
    struct cod_block *newest_allocation;
    cm_map allocations;   /* those that a search has taken off that list, by address */
    cod_word measured[4]; /* strings, so that a loop over one does not measure it at each turn */
    size_t next_measured;
    long work;
    bool timed;
    cm_time started, waited;
    size_t lists_used;
    cod_attribute_list event_attrs;
    const cairn_surroundings *stone;
    struct cod_queue *queues;
    cairn_effect *effects, **last_effect;
};

/* Of the site that is running. */
#define ARGUMENT(index) (m->context.arguments[index])

/* machine.c */

/* Clear the machine afterwards, whatever the status. Its settings are already there. */
cairn_status cod_machine_open(cod_machine *m, const cod_unit *unit, const cod_program *program);
void cod_machine_clear(cod_machine *m);
/* Gives a static variable or a parameter the constant that it starts with, if it has one. */
void cod_preset(cod_machine *m, const cod_variable *variable);
cairn_status cod_machine_run(cod_machine *m, cod_entry *entry, const cod_call *call,
                             cairn_outcome *outcome);

/* Ends the call, and blames the site that is running. */
_Noreturn void cod_fault(cod_machine *m, const char *format, ...) CM_PRINTF(2, 3);
/* The same with the last error, unless `status` is CAIRN_OK. */
void cod_insist(cod_machine *m, cairn_status status);

/* budget.c */

void cod_check_time(cod_machine *m);
/* Counts time that has passed outside the snippet, where the thread may have slept. */
void cod_count_waiting(cod_machine *m, cm_time taken);
/* Sets the floor of the stack, for a call that starts here. */
void cod_limit_stack(cod_machine *m);
/* Faults unless the budget has this much left. */
void cod_need_room(cod_machine *m, size_t count, size_t size);
/* Counts memory that is not the arena's. */
void cod_count_memory(cod_machine *m, size_t bytes);
/* Memory for the rest of the call, which is not zeroed. */
void *cod_take(cod_machine *m, size_t count, size_t size);

static inline void cod_spend(cod_machine *m, size_t work)
{
    m->work -= (long)work;
    if (m->work < 0)
        cod_check_time(m);
}

static inline void cod_spend_bytes(cod_machine *m, size_t bytes)
{
    cod_spend(m, bytes / 4);
}

/* block.c and copy.c */

/* Zeroed memory that a dynamic array can take as its own. */
char *cod_allocate_block(cod_machine *m, size_t count, size_t size);
/* Moves what static variables point to out of the memory of the call. */
void cod_keep_statics(cod_machine *m);
void cod_forget_statics(cod_machine *m);

/* graphs.c */

void cod_note_move(cod_machine *m, char *from, size_t size, char *to);
/* Where what lay at an address is now. */
char *cod_follow(cod_context *context, char *address);
/* Puts right every reference that some records lead to. */
void cod_follow_all(cod_machine *m, const cod_type *type, char *records, size_t count);
void cod_forget_moves(cod_machine *m);
/* A copy of a record of the host's type, with all that it leads to, in one of the call's arenas. */
char *cod_copy_whole(cod_machine *m, cm_arena *arena, const cod_type *type, const char *record);

/* text.c */

/* The length of the text that a pointer leads to, which must end within the pointer's reach. */
size_t cod_text_length(cod_machine *m, cod_word text);
/* The same text with a NUL, which a full array of characters lacks. */
const char *cod_terminated(cod_machine *m, cod_word text);
/* A copy for the rest of the call; NULL for NULL. */
char *cod_keep_text(cod_machine *m, const char *text);

/* arrays.c */

/* Faults unless the pointer reaches `count` elements, and can write to them if it has to. */
void cod_need_elements(cod_machine *m, cod_word pointer, long count, bool writing);
cod_runner cod_run_nothing;

/* numbers.c */

/* In a word, every integer is a long, and a float is a double. */
cod_word cod_read_number(const cod_type *type, const void *at);
void cod_write_number(const cod_type *type, void *at, cod_word number);
void cod_write_constant(void *at, const cod_node *constant);

/* math.c */

void cod_seed(cod_machine *m, long seed);

/* format.c */

cod_runner cod_run_printf, cod_run_sprintf;

/* attributes.c */

cod_attribute_list *cod_show_attributes(cod_machine *m, const cairn_attributes *attributes);
/* A copy for the rest of the call; NULL for NULL. */
cairn_attributes *cod_copy_attributes(cod_machine *m, const cairn_attributes *like);
const cairn_attributes *cod_keep_attributes(cod_machine *m, const cod_attribute_list *list);

static inline size_t cod_argument_count(const cod_site *site)
{
    size_t count = 0;

    for (const cod_node *next = site->node->a; next; next = next->next)
        count++;
    return count;
}

#endif
