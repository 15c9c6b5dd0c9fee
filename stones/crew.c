/* The stone that hands its events to worker threads, and passes on their results in order.
 *
 * Jobs are numbered as they come, and lie in a ring: given <= taken <= added. Whichever worker
 * finishes the oldest passes on all that are ready, so the stones after it run on that thread. */
#include "stones/action.h"

#include <stdio.h>

enum {
    JOBS_PER_WORKER = 64
};

typedef struct job {
    const action *chosen;
    cairn_event *event, *result;
    int64_t value;
    cm_fault fault;
    bool done;
} job;

typedef struct crew {
    cairn_stone *stone;
    size_t members; /* threads that have yet to leave, and the stone until it closes */
    size_t numbered, running;
    bool giving, dismissed;
    cm_condition work;
    uint64_t given, taken, added;
    size_t bytes; /* of the events of its jobs, and of their results */
    size_t capacity;
    job jobs[];
} crew;

static crew *crew_of(const cairn_stone *stone)
{
    return stone->body ? ((action_table *)stone->body)->crew : NULL;
}

static job *job_at(crew *self, uint64_t number)
{
    return &self->jobs[number % self->capacity];
}

static void clear_job(crew *self, job *old)
{
    self->bytes -= old->event->size + (old->result ? old->result->size : 0);
    event_release(old->event);
    event_release(old->result);
    cm_fault_clear(&old->fault);
    *old = (job){0};
}

static void leave(crew *self)
{
    if (--self->members > 0)
        return;
    for (; self->given < self->added; self->given++)
        clear_job(self, job_at(self, self->given));
    stone_release(self->stone);
    free(self);
}

static void give(crew *self, job *next)
{
    cairn_status status = cm_fault_raise(&next->fault);

    if (status == CAIRN_OK && next->result) {
        cairn_event result = event_borrow(next->result);

        result.claim = next->event->claim;
        status = action_emit(self->stone, next->chosen, next->value, &result);
        event_return(&result);
    } else if (status == CAIRN_OK) {
        action_drop(next->chosen, next->event);
    }
    if (status != CAIRN_OK)
        stone_reject(self->stone, next->event, status);
}

static cairn_status run_job(crew *self, job *next, size_t worker)
{
    cairn_outcome outcome;
    cairn_event result;

    CM_TRY(action_call(self->stone, next->chosen, worker, next->event, &outcome));
    next->value = outcome.value;
    if (self->dismissed || !action_gives(next->chosen, outcome.value))
        return CAIRN_OK;
    CM_TRY(action_result(next->chosen, next->event, &outcome, &result));

    cairn_status status = event_retain(&result, &next->result);

    event_return(&result);
    self->bytes += next->result ? next->result->size : 0;
    return status;
}

/* A job is not `done` while it is being given, so only one worker gives at a time. */
static void do_job(crew *self, size_t worker)
{
    job *next = job_at(self, self->taken++);

    cm_fault_keep(&next->fault, run_job(self, next, worker));
    next->done = true;
    while (!self->dismissed && (next = job_at(self, self->given))->done) {
        next->done = false;
        self->giving = true;
        give(self, next);
        self->giving = false;
        clear_job(self, next);
        self->given++;
    }
    if (self->stone->first || self->stone->congested)
        stone_schedule(self->stone);
}

static void work(void *arg)
{
    crew *self = arg;
    cm_loop *loop = node_loop(self->stone->node);

    cm_loop_lock(loop);
    for (size_t worker = self->numbered++; !self->dismissed;) {
        if (self->taken == self->added) {
            cm_loop_await(loop, &self->work, CM_FOREVER);
            continue;
        }
        self->running++;
        do_job(self, worker);
        if (--self->running == 0 && self->dismissed)
            stone_keep_body(self->stone, false);
    }
    leave(self);
    cm_loop_unlock(loop);
}

static cairn_status take(cairn_stone *stone, cairn_event *event)
{
    crew *self = crew_of(stone);
    job next = {0};

    CM_TRY(action_choose(stone, event, &next.chosen));
    CM_TRY(stone_retain_as(stone, event, next.chosen->input, &next.event));
    if (stone->destroyed) {
        event_release(next.event);
        return cm_fault_raise(&stone->fault);
    }
    next.event->credit = event->credit;
    event->credit = 0;
    self->bytes += next.event->size;
    *job_at(self, self->added++) = next;
    cm_condition_broadcast(&self->work);
    return CAIRN_OK;
}

static bool at_rest(cairn_stone *stone)
{
    return !crew_of(stone) || crew_of(stone)->given == crew_of(stone)->added;
}

static stone_tally tally(cairn_stone *stone)
{
    const crew *self = crew_of(stone);

    return self ? (stone_tally){self->added, self->given} : (stone_tally){0};
}

/* The end of a stream, or a hangup, waits for the events ahead of it. */
static cairn_status ready(cairn_stone *stone)
{
    const crew *self = crew_of(stone);
    uint64_t jobs = self ? self->added - self->given : 0;

    if (jobs && (jobs == self->capacity || (stone->first && !stone->first->type) ||
                 (jobs > self->numbered && self->bytes >= stone->node->settings.node.window)))
        return CAIRN_TIMED_OUT;
    return action_ready(stone);
}

static void describe_delay(cairn_stone *stone, char *out, size_t size)
{
    char label[128];

    if (at_rest(stone))
        stone_describe_passing(stone, out, size);
    else
        snprintf(out, size, "the workers of %s to finish their events", stone_label(stone, label));
}

static cairn_status start(cairn_stone *stone)
{
    action_table *all = stone->body;
    size_t capacity = all->workers * JOBS_PER_WORKER;
    crew *self = all->crew = calloc(1, sizeof *self + capacity * sizeof(job));

    if (!self)
        return cm_fail_memory();
    *self = (crew){stone_hold(stone), 1, .capacity = capacity};
    for (; self->members <= all->workers; self->members++)
        CM_TRY(node_spawn(stone->node, work, self));
    return CAIRN_OK;
}

static cairn_status dismiss(cairn_stone *stone)
{
    crew *self = crew_of(stone);
    char label[128];

    if (!self)
        return CAIRN_OK;

    uint64_t lost = self->added - self->given - self->giving;

    if (lost)
        stone_undeliverable(stone,
                            cm_fail(CAIRN_INVALID, "%s was destroyed with events for its workers",
                                    stone_label(stone, label)),
                            lost);
    if (self->running)
        stone_keep_body(stone, true);
    self->dismissed = true;
    cm_condition_broadcast(&self->work);
    leave(self);
    return CAIRN_OK;
}

const stone_kind crew_kind = {
    .name = "action",
    .max_outputs = SIZE_MAX,
    .buffers = true,
    .take = take,
    .ready = ready,
    .settle = at_rest,
    .tally = tally,
    .describe_delay = describe_delay,
    .close = dismiss,
    .start = start,
    .at_rest = at_rest,
    .save = action_save,
    .load = action_load,
    .snippet = action_snippet,
};
