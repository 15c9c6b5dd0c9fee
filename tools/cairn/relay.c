#include "relay.h"

#include "overlays.h"
#include "text.h"

#include <cairn/arrays.h>
#include <cairn/manage.h>

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define SIGNAL_DELAY 0.1 /* seconds for which a wait may leave a signal unnoticed */

typedef struct progress {
    const relay *job;
    cairn_subscriber *in;
    cairn_publisher *out;
    json_t *attributes; /* the bytes that each was last put with */
    uint64_t first, count;
    double due; /* when the next step may be published */
} progress;

static volatile sig_atomic_t stopping;

static void on_signal(int number)
{
    (void)number;
    stopping = 1;
}

static void heed_signals(void)
{
    struct sigaction once = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND | SA_RESTART};

    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &once, NULL);
}

static cairn_kind kind_as_put(const progress *self, const cairn_variable *variable)
{
    return cairn_holds_bools(self->in, variable->name) ? CAIRN_BOOL : variable->kind;
}

/* An attribute is in every step, but putting one costs a copy of them all. */
static cairn_status copy_attribute(progress *self, const cairn_variable *attribute)
{
    bool is_text = attribute->kind == CAIRN_STRING;
    cairn_kind kind = kind_as_put(self, attribute);
    size_t count = is_text ? 1 : attribute->shape[0];
    size_t size = is_text ? strlen(attribute->value) : count * cairn_kind_size(attribute->kind);
    json_t *now = json_pack("[io]", kind, json_stringn_nocheck(attribute->value, size));
    bool same = json_equal(now, json_object_get(self->attributes, attribute->name));

    json_object_set_new_nocheck(self->attributes, attribute->name, now);
    return same ? CAIRN_OK
                : cairn_put_attribute(self->out, attribute->name, kind, count, attribute->value);
}

static cairn_status copy_record(progress *self, const char *name, const cairn_type *type,
                                size_t index)
{
    const void *record;
    cairn_status status = cairn_get_record(self->in, name, index, type, &record);

    return status == CAIRN_OK ? cairn_put_record(self->out, name, type, record) : status;
}

/* `type` is NULL for numbers. */
static cairn_status copy_block(progress *self, const cairn_variable *variable,
                               const cairn_type *type, size_t index)
{
    cairn_selection all = {.kind = variable->kind, .type = type, .in_block = true, .block = index};
    cairn_block block;
    void *data;

    if (type && variable->form == CAIRN_RANK_ARRAY && variable->ndims == 0)
        return copy_record(self, variable->name, type, index);

    cairn_status status = cairn_inquire_block(self->in, variable->name, index, &block);

    if (status != CAIRN_OK)
        return status;

    cairn_array array = {.kind = kind_as_put(self, variable),
                         .type = type,
                         .ndims = variable->ndims,
                         .shape = variable->shape,
                         .start = variable->shape ? block.start : NULL,
                         .count = block.count};

    status = cairn_borrow_array(self->out, variable->name, &array, &data);
    return status == CAIRN_OK ? cairn_get_selection(self->in, variable->name, &all, data) : status;
}

static cairn_status copy_variable(progress *self, size_t index)
{
    const cairn_type *type = NULL;
    cairn_variable variable;
    cairn_status status = cairn_inquire_at(self->in, index, &variable);

    if (status != CAIRN_OK)
        return status;
    if (variable.form == CAIRN_ATTRIBUTE)
        return copy_attribute(self, &variable);
    if (variable.form == CAIRN_VALUE && variable.kind == CAIRN_STRING)
        return cairn_put_string(self->out, variable.name, variable.value);
    if (variable.form == CAIRN_VALUE)
        return cairn_put_value(self->out, variable.name, kind_as_put(self, &variable),
                               variable.value);
    if (variable.kind == CAIRN_RECORD)
        status = cairn_inquire_type(self->in, variable.name, &type);
    for (size_t i = 0; status == CAIRN_OK && i < variable.block_count; i++)
        status = copy_block(self, &variable, type, i);
    return status;
}

static cairn_status copy_step(progress *self)
{
    cairn_step_info step;
    cairn_status status = cairn_inquire_step(self->in, &step);

    if (status == CAIRN_OK)
        status = cairn_begin_step(self->out, CAIRN_WAIT);
    for (size_t i = 0; status == CAIRN_OK && i < step.variable_count; i++)
        status = copy_variable(self, i);
    if (status == CAIRN_OK)
        status = cairn_end_step(self->out);
    if (status != CAIRN_OK)
        return status;
    self->count++;
    return cairn_finish_step(self->in);
}

/* A late step is made up for by the next, but a stall is not followed by a burst. */
static void keep_to_rate(progress *self)
{
    double period = 1 / self->job->rate;

    for (double left; !stopping && (left = self->due - seconds_now()) > 0;)
        nanosleep(&(struct timespec){.tv_nsec = (long)(fmin(left, SIGNAL_DELAY) * 1e9)}, NULL);
    self->due = self->count ? fmax(self->due + period, seconds_now()) : seconds_now() + period;
}

/* CAIRN_END if it is time to stop. */
static cairn_status await_step(progress *self)
{
    cairn_status status = CAIRN_TIMED_OUT;

    while (status == CAIRN_TIMED_OUT)
        status = stopping || self->count == self->job->most
                     ? CAIRN_END
                     : cairn_next_step(self->in, SIGNAL_DELAY);
    return status;
}

static cairn_status copy_steps(progress *self)
{
    cairn_status status = CAIRN_OK;

    while (status == CAIRN_OK) {
        if (self->job->rate > 0)
            keep_to_rate(self);
        status = stopping ? CAIRN_END : copy_step(self);
        if (status == CAIRN_OK)
            status = await_step(self);
    }
    return status;
}

static int open_target(progress *self, const cairn_step_info *step)
{
    const relay *job = self->job;
    cairn_channel_info target;

    if (step->run && cairn_channel_inspect(job->to, &target) == CAIRN_OK &&
        strcmp(target.run, step->run) == 0)
        return complain("%s and %s are the same channel", job->from, job->to);

    /* A source with no steps must not take a target that appends back to step 0. */
    char *settings = step->run
                         ? format_text("%s first_step=%" PRIu64, job->to_settings, step->number)
                         : format_text("%s", job->to_settings);

    heed_signals();

    cairn_status status = cairn_publish(job->to, NULL, settings, &self->out);

    free(settings);
    if (status != CAIRN_OK)
        return complain_of_library(NULL);
    if (step->run && cairn_publisher_step(self->out) != step->number) {
        (void)cairn_publisher_close(self->out);
        return complain("%s starts at step %" PRIu64 ", which does not follow the steps of %s",
                        job->from, step->number, job->to);
    }
    self->first = step->number;
    if (step->publisher_ranks > 1)
        complain("%s has %d publisher ranks; in %s its blocks keep their order, and are all from "
                 "rank 0",
                 job->from, step->publisher_ranks, job->to);
    return EXIT_SUCCESS;
}

/* Until the first step has come there is nothing to save, and a signal just ends the process. */
static int relay_run(progress *self)
{
    cairn_step_info step = {0};
    cairn_status status = cairn_next_step(self->in, CAIRN_WAIT);

    if (status == CAIRN_OK)
        status = cairn_inquire_step(self->in, &step);
    if (status != CAIRN_OK && status != CAIRN_END)
        return complain_of_library(NULL);
    if (open_target(self, &step) != EXIT_SUCCESS)
        return EXIT_FAILURE;
    if (status == CAIRN_OK)
        status = copy_steps(self);

    int result = status == CAIRN_END ? EXIT_SUCCESS : complain_of_library(NULL);

    /* CAIRN_INVALID only says again that a step could not be copied. */
    status = cairn_publisher_close(self->out);
    if (status != CAIRN_OK && (status != CAIRN_INVALID || result == EXIT_SUCCESS))
        return complain_of_library(NULL);
    if (self->count == 0)
        print_line("%s: no steps", self->job->to);
    else
        print_line("%s: steps %" PRIu64 " to %" PRIu64, self->job->to, self->first,
                   self->first + self->count - 1);
    return result;
}

/* A publisher's steps have no gaps, so those of a copy that skipped some would be renumbered. */
static int refuse_skipping(const relay *job)
{
    cairn_setting_info setting;

    for (size_t i = 0; cairn_setting_at(i, &setting); i++) {
        bool skips = strcmp(setting.name, "flow") == 0 || strcmp(setting.name, "every") == 0 ||
                     strcmp(setting.name, "share") == 0;

        if (skips && strcasecmp(setting.value, setting.fallback) != 0)
            return complain("every step of %s is copied, under its own number, so the environment "
                            "cannot set %s=%s",
                            job->from, setting.name, setting.value);
    }
    return EXIT_SUCCESS;
}

int relay_steps(const relay *job)
{
    progress self = {.job = job};

    if (refuse_skipping(job) != EXIT_SUCCESS)
        return EXIT_FAILURE;
    if (cairn_subscribe(job->from, NULL, job->from_settings, &self.in) != CAIRN_OK)
        return complain_of_library(NULL);
    self.attributes = json_object();

    int result = relay_run(&self);

    json_decref(self.attributes);
    if (cairn_subscriber_close(self.in) != CAIRN_OK)
        result = complain_of_library(NULL);
    return result;
}
