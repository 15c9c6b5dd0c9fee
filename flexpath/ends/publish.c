/* The sink that makes a step of each event. */
#include "flexpath/ends/ends.h"

#include "flexpath/publish/publisher.h"
#include "flexpath/wants/fields.h"
#include "stones/ends/sink.h"

typedef struct step_sink {
    sink sink;
    cairn_publisher *publisher;
    const cairn_type *checked; /* the last that a step was found to carry; the node holds it */
} step_sink;

static cairn_status close_channel(sink *base)
{
    step_sink *self = (step_sink *)base;

    base->obstacle = ", whose subscribers have yet to finish";
    (void)fp_member_heed(&self->publisher->member, -1);
    return cairn_publisher_close(self->publisher);
}

static cairn_status open_channel(sink *base)
{
    step_sink *self = (step_sink *)base;

    CM_TRY(cairn_publish(base->end.path, NULL, base->end.settings, &self->publisher));
    base->obstacle = ", a channel that has no room for another step";

    cairn_status status = fp_member_heed(&self->publisher->member, base->end.bell);

    if (status != CAIRN_OK)
        (void)cairn_publisher_close(self->publisher);
    return status;
}

static cairn_status put(sink *base, const cairn_event *event)
{
    step_sink *self = (step_sink *)base;

    if (event->type != self->checked)
        CM_TRY(fp_check_carried(event->type));
    self->checked = event->type;
    CM_TRY(cairn_begin_step(self->publisher, CAIRN_WAIT));
    CM_TRY(cairn_put_fields(self->publisher, event->type, event->record));
    return cairn_end_step(self->publisher);
}

static cairn_status make(recipe *from, void **body)
{
    static const sink_ops ops = {open_channel, put, .close = close_channel};

    CM_TRY(sink_create(from, sizeof(step_sink), NULL, &ops, body));
    for (size_t i = 0; i < from->input_count; i++) {
        const stone_input *input = &from->inputs[i];

        if (input->type && fp_check_carried(input->type) != CAIRN_OK)
            return outline_fail(&from->main->key_at, "%s", cairn_last_error());
    }
    return sink_check_directory(*body, from);
}

const stone_maker fp_publish_maker = {
    .keys = (const recipe_key[]){{"publish", RECIPE_PATH}, {"settings", RECIPE_PLAIN}, {0}},
    .sink = true,
    .outside = true,
    .make = make,
    .free = end_release,
    .kind = &(const stone_kind)SINK_KIND("publish"),
};
