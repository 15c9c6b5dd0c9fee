/* A seeded run of one channel, and the model that it is checked against.
 *
 * The seed gives a plot: a publisher, and some seats. A seat is taken by one subscriber after
 * another, each of which makes one visit, until one has come to the end of the stream. */
#ifndef TEST_SIM_PLOT_H
#define TEST_SIM_PLOT_H

#include "test/flexpath/sim/sim.h"

#define CHANNEL "heat"
/* Nothing in a plot holds anybody up for this long, so a wait that reaches it has hung. */
#define LONGEST_WAIT (300 * CM_SECOND)
#define NO_LOG_LIMIT ((uint64_t)64 << 30)

enum {
    MAX_STEPS = 48,
    MAX_TURNS = 2 * MAX_STEPS, /* with one seek */
    MAX_SEATS = 6,
    MAX_VISITS = 48,
    MAX_SUBSCRIBER_RANKS = 24,
};

/* What each step holds follows from this alone. */
typedef struct script {
    uint64_t salt;
    int ranks;
    uint64_t first, steps;
    size_t longest;     /* the most elements that an array has for each rank */
    uint64_t epoch;     /* the layout changes after this many steps */
    uint64_t stage;     /* and an attribute after this many */
    uint64_t late_step; /* it has a variable that no other step has, as the first step does */
    size_t box_start, box_length; /* of the field, for those that want only some of it */
} script;

typedef enum appetite {
    EVERYTHING,
    SOME_NAMES, /* all but extra */
    A_BOX,      /* the same, and each rank only its share of the box */
} appetite;

typedef enum seat_kind {
    PLAIN,
    NAMED,
    WORKER, /* all of a plot's workers are one group */
    LOSSY,
    LOOKER,
} seat_kind;

typedef struct plot plot;

typedef struct seat {
    plot *plot;
    seat_kind kind;
    char terms[64]; /* its settings */
    uint64_t every;
    appetite wants;
    cm_time arrival;
    int mishaps; /* how many of its visits are cut short */
    sim_job *usher;
} seat;

/* What the ranks of a subscriber must agree on. */
typedef struct turn {
    uint64_t step, missed;
    size_t variables;
    bool was_sought;
    cm_time given_at;
    int finishers;
} turn;

typedef struct ending {
    cairn_status status; /* CAIRN_OK if it left of its own accord */
    size_t turns;
    char why[CM_ERROR_MAX];
} ending;

typedef struct visit {
    seat *seat;
    char name[40];
    int ranks;
    cm_time pace;
    bool restless;    /* its selections change from step to step */
    size_t stay;      /* it leaves in this turn, */
    bool finish_last; /* which it may finish first */
    size_t seek_turn; /* for this turn it asks for */
    uint64_t sought;  /* this step */
    sim_job *job;

    bool heeds_signals; /* it never waits long without looking for one, */
    bool signalled;     /* at which each rank closes, whatever step it is in */
    bool killed, stalled, superseded;
    bool is_from_log;  /* it found no live publisher */
    bool is_owed_all;  /* the publisher had to keep every step for it */
    bool found_no_run; /* the run was over, and had left nothing for it */
    bool is_settled;   /* all that it finished has been heard of before its successor comes */
    turn turns[MAX_TURNS];
    size_t turn_count;
    ending endings[MAX_SUBSCRIBER_RANKS];
} visit;

typedef enum downfall {
    NO_DOWNFALL,
    KILLED,
    ABORTED,
    CUT_SHORT, /* one rank closes before the others */
} downfall;

struct plot {
    sim_weather weather;
    script script;
    uint64_t budget, log_limit, window, expected;
    cm_time patience, pace, arrival;
    bool keeps, discards, in_lockstep, evicts;
    int stops;
    downfall downfall;
    int victim;
    uint64_t fatal_step;
    seat seats[MAX_SEATS];
    int seat_count;

    sim_job *publisher;
    bool is_closing; /* some rank of it is */
    bool has_fallen;
    visit visits[MAX_VISITS];
    int visit_count;
};

static inline uint64_t plot_end(const plot *self)
{
    return self->script.first + self->script.steps;
}

/* plot.c */

sim_outcome plot_play(uint64_t seed, bool trace);
/* How many of its seats are of a kind. */
int plot_count(const plot *self, seat_kind kind);

/* script.c */

cairn_status script_put(const script *self, cairn_publisher *out, int rank, uint64_t step);

/* One subscriber rank's share in checking steps. */
typedef struct reading {
    int rank, ranks;
    appetite wants;
    bool restless;
    bool has_mesh, has_late;
} reading;

cairn_status script_subscribe(const script *self, const cairn_group *group, const reading *reader,
                              const char *settings, cairn_subscriber **in);
/* Returns the status of a call that failed. Wrong data ends the run. */
cairn_status script_check(const script *self, cairn_subscriber *in, uint64_t step, reading *reader);

/* actors.c: these take the plot, and a visit. */

sim_main act_publisher, act_subscriber;

/* judge.c */

/* Both end the run if the model is broken. The first is for a rank that has been given a step. */
void judge_turn(visit *guest, size_t index, const cairn_step_info *step, bool was_sought);
void judge_run(const plot *self);
/* Whether it has been given what it must: what was written only once, in its turn's step or before.
 */
void judge_heritage(const visit *guest, uint64_t step, const reading *reader);
/* Whether the publisher keeps every step for a subscriber that has not found it until now. */
bool judge_is_owed_all(const visit *guest);

#endif
