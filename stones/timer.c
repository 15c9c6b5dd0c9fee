/* The timer stone, which makes an event of the passing of time. */
#include "stones/stone.h"

#include <cairn/actions.h>
#include <cairn/fields.h>

#define SHORTEST_PERIOD 1e-4
#define LONGEST_PERIOD 1e9

typedef struct timer {
    cairn_stone stone;
    const cairn_type *type;
    cm_timer alarm;
    cm_time period, start;
    uint64_t passed; /* the last number that has been given, or passed over */
} timer;

cairn_status cairn_tick_type(cairn_type **type)
{
    const cairn_field fields[] = {CAIRN_FIELD(cairn_tick, number), CAIRN_FIELD(cairn_tick, time)};

    return cairn_type_create("tick", sizeof(cairn_tick), fields, CM_COUNT(fields), type);
}

static void ring(cm_timer *alarm)
{
    stone_schedule(&CM_OWNER(alarm, timer, alarm)->stone);
}

static void give_tick(timer *self)
{
    struct timespec now;
    cairn_event event;

    clock_gettime(CLOCK_REALTIME, &now);

    cairn_tick tick = {self->passed, (double)now.tv_sec + cm_seconds(now.tv_nsec)};

    event_init(&event, self->stone.node, self->type, &tick, NULL);
    self->stone.busy = true;
    self->stone.runner = pthread_self();
    stone_emit(&self->stone, &event);
    self->stone.busy = false;
    event_return(&event);
}

static bool outputs_are_free(timer *self)
{
    for (size_t i = 0; i < self->stone.outputs.count; i++) {
        cairn_stone *output = self->stone.outputs.at[i];

        if (output->first ||
            stone_admits(output, self->stone.identity, self->type) == CAIRN_TIMED_OUT)
            return false;
    }
    return true;
}

/* The alarm is set again only after the tick has passed, so slow actions leave time for others. */
static void produce(cairn_stone *stone)
{
    timer *self = (timer *)stone;

    if (!stone->outputs.count || stone->busy)
        return;
    if (!self->start)
        self->start = cm_now();

    uint64_t number = (uint64_t)((cm_now() - self->start) / self->period);

    if (number > self->passed) {
        self->passed = number;
        if (!stone->node->drainers && outputs_are_free(self))
            give_tick(self);
    }
    if (!stone->destroyed)
        cm_timer_start(node_loop(stone->node), &self->alarm,
                       self->start + ((cm_now() - self->start) / self->period + 1) * self->period);
}

static cairn_status take(cairn_stone *stone, cairn_event *event)
{
    char label[128];

    (void)event;
    return cm_fail(CAIRN_WRONG_TYPE, "%s takes no events", stone_label(stone, label));
}

static cairn_status stop(cairn_stone *stone)
{
    cm_timer_stop(&((timer *)stone)->alarm);
    return CAIRN_OK;
}

static const stone_kind kind = {
    .name = "timer",
    .size = sizeof(timer),
    .max_outputs = SIZE_MAX,
    .take = take,
    .produce = produce,
    .close = stop,
};

static cairn_status create(cairn_node *node, const char *name, const cairn_type *type,
                           double period, cairn_stone **stone)
{
    CM_TRY(node_intern(node, type, &type));
    CM_TRY(stone_create(node, &kind, name, stone));

    timer *self = (timer *)*stone;

    self->type = type;
    self->alarm.fire = ring;
    self->period = cm_timeout(period, 0);
    return CAIRN_OK;
}

cairn_status cairn_timer_create(cairn_node *node, const char *name, double period,
                                cairn_stone **stone)
{
    cairn_type *type;

    CM_NEED(node && stone);
    if (!(period >= SHORTEST_PERIOD && period <= LONGEST_PERIOD))
        return cm_fail(CAIRN_INVALID, "a timer's period is from %g to %g seconds, not %g",
                       SHORTEST_PERIOD, LONGEST_PERIOD, period);
    CM_TRY(cm_loop_check_owner(node_loop(node)));
    CM_TRY(cairn_tick_type(&type));
    cm_loop_lock(node_loop(node));

    cairn_status status = create(node, name, type, period, stone);

    cairn_type_release(type);
    return cm_loop_return(node_loop(node), status);
}
