/* The timer stone, which makes an event of the passing of time. */
#include "stones/define/makers.h"

#include <cairn/fields.h>

#define SHORTEST_PERIOD 1e-4
#define LONGEST_PERIOD 1e9

typedef struct timer {
    cairn_stone *stone;
    cairn_type *type;
    cm_timer alarm;
    cm_time period, start;
    uint64_t passed; /* the last number that has been given, or passed over */
    uint64_t left;   /* ticks to give */
} timer;

cairn_status cairn_tick_type(cairn_type **type)
{
    const cairn_field fields[] = {CAIRN_FIELD(cairn_tick, number), CAIRN_FIELD(cairn_tick, time)};

    return cairn_type_create("tick", sizeof(cairn_tick), fields, CM_COUNT(fields), type);
}

static void ring(cm_timer *alarm)
{
    stone_schedule(CM_OWNER(alarm, timer, alarm)->stone);
}

static void give_tick(timer *self)
{
    struct timespec now;
    cairn_event event;

    clock_gettime(CLOCK_REALTIME, &now);

    cairn_tick tick = {self->passed, (double)now.tv_sec + cm_seconds(now.tv_nsec)};

    self->left--;
    event_init(&event, self->stone->node, self->type, &tick, NULL);
    stone_emit(self->stone, &event);
    event_return(&event);
}

static bool outputs_are_free(timer *self)
{
    for (size_t i = 0; i < self->stone->outputs.count; i++) {
        cairn_stone *output = self->stone->outputs.at[i];

        if (output->first ||
            stone_admits(output, self->stone->identity, self->type) == CAIRN_TIMED_OUT)
            return false;
    }
    return true;
}

/* The alarm is set again only after the tick has passed, so slow actions leave time for others. */
static void produce(cairn_stone *stone)
{
    timer *self = stone->body;

    if (!stone_may_give(stone) || stone->busy || stone->ended)
        return;
    if (!self->start)
        self->start = cm_now() - (cm_time)self->passed * self->period;

    uint64_t number = (uint64_t)((cm_now() - self->start) / self->period);

    stone_begin_giving(stone);
    if (number > self->passed) {
        self->passed = number;
        if (self->left && !stone->node->drainers && outputs_are_free(self))
            give_tick(self);
    }
    if (!self->left)
        stone_finish(stone);
    else if (!stone->destroyed)
        cm_timer_start(node_loop(stone->node), &self->alarm,
                       self->start + ((cm_now() - self->start) / self->period + 1) * self->period);
    stone_end_giving(stone);
}

static cairn_status start(cairn_stone *stone)
{
    ((timer *)stone->body)->stone = stone;
    return CAIRN_OK;
}

static void stop(cairn_stone *stone)
{
    ((timer *)stone->body)->left = 0;
    stone_schedule(stone);
}

static cairn_status close_timer(cairn_stone *stone)
{
    cm_timer_stop(&((timer *)stone->body)->alarm);
    return CAIRN_OK;
}

static void save(cairn_stone *stone, parcel *out)
{
    parcel_put_number(out, ((timer *)stone->body)->passed);
    parcel_put_number(out, ((timer *)stone->body)->left);
}

static void load(cairn_stone *stone, parcel *in)
{
    timer *self = stone->body;

    self->passed = parcel_take_number(in) % (uint64_t)(CM_FOREVER / 2 / self->period);
    self->left = parcel_take_number(in);
}

static const stone_kind kind = {
    .name = "timer",
    .max_outputs = SIZE_MAX,
    .take = stone_take_none,
    .produce = produce,
    .close = close_timer,
    .start = start,
    .stop = stop,
    .save = save,
    .load = load,
};

static void free_timer(void *body)
{
    cairn_type_release(((timer *)body)->type);
    free(body);
}

/* `*made` is to be freed even if it fails. */
static cairn_status make_timer(double period, uint64_t count, timer **made)
{
    *made = NULL;
    if (!(period >= SHORTEST_PERIOD && period <= LONGEST_PERIOD))
        return cm_fail(CAIRN_INVALID, "a timer's period is from %g to %g seconds, not %g",
                       SHORTEST_PERIOD, LONGEST_PERIOD, period);
    *made = malloc(sizeof **made);
    if (!*made)
        return cm_fail_memory();
    **made = (timer){.alarm.fire = ring, .period = cm_timeout(period, 0), .left = count};
    return cairn_tick_type(&(*made)->type);
}

cairn_status cairn_timer_create(cairn_node *node, const char *name, double period,
                                cairn_stone **stone)
{
    timer *self;

    CM_NEED(node && stone);
    CM_TRY(cm_loop_check_owner(node_loop(node)));

    cairn_status status = make_timer(period, UINT64_MAX, &self);

    if (status != CAIRN_OK) {
        free(self);
        return status;
    }
    cm_loop_lock(node_loop(node));
    return cm_loop_return(node_loop(node),
                          stone_create_with(node, &kind, name, self, free_timer, stone));
}

static cairn_status make(recipe *from, void **body)
{
    uint64_t count = UINT64_MAX;
    double period = 0;

    CM_TRY(outline_seconds(from->main, &period));
    CM_TRY(outline_count(recipe_get(from, "count"), &count));
    if (make_timer(period, count, (timer **)body) != CAIRN_OK)
        return outline_fail(&from->main->at, "%s", cairn_last_error());
    from->endless = count == UINT64_MAX;
    CM_TRY(recipe_name_type(from, "", ((timer *)*body)->type));
    return CM_PUSH(&from->gives, ((timer *)*body)->type);
}

const stone_maker timer_maker = {
    .keys = (const recipe_key[]){{"timer", RECIPE_PLAIN}, {"count", RECIPE_PLAIN}, {0}},
    .source = true,
    .make = make,
    .free = free_timer,
    .kind = &kind,
};
