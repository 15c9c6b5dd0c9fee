/* The source that gives an event for each step of a channel. */
#include "flexpath/ends/ends.h"

#include "cm/base/log.h"
#include "flexpath/gateway/url.h"
#include "flexpath/subscribe/subscriber.h"
#include "stones/ends/source.h"

#include <cairn/fields.h>

#include <inttypes.h>
#include <stdio.h>

typedef struct bad_step {
    const char *channel;
    uint64_t step;
} bad_step;

typedef struct step_source {
    source source;
    cairn_subscriber *subscriber;
    bad_step current;
} step_source;

static cairn_status open_channel(source *base)
{
    step_source *self = (step_source *)base;

    CM_TRY(cairn_subscribe_to(base->end.path, NULL, &(cairn_want){.type = base->type}, 1,
                              base->end.settings, &self->subscriber));
    return fp_member_heed(&self->subscriber->member, base->end.bell);
}

/* A step that was not given stays unread, for a successor. */
static void close_channel(source *base)
{
    step_source *self = (step_source *)base;

    if (!self->subscriber)
        return;
    if (base->given > 0)
        (void)cairn_finish_step(self->subscriber);
    (void)fp_member_heed(&self->subscriber->member, -1);
    (void)cairn_subscriber_close(self->subscriber);
}

static cairn_status offer_step(step_source *self)
{
    source *base = &self->source;
    void *record = cm_arena_take(&base->arena, base->type->size);
    offer event = {base->type, .record = record};
    cairn_step_info step;

    if (!record)
        return cm_fail_memory();
    CM_TRY(cairn_inquire_step(self->subscriber, &step));
    if (step.missed > 0)
        cm_say("channel \"%s\" is read from step %" PRIu64 "; those before it are gone",
               base->end.shown, step.number);

    cairn_status status = cairn_get_fields(self->subscriber, base->type, record);

    if (status == CAIRN_WRONG_TYPE) {
        self->current = (bad_step){base->end.shown, step.number};
        event = (offer){base->reject_type, .record = &self->current};
        cm_set_error("%s, step %" PRIu64 ": %s", base->end.shown, step.number, cairn_last_error());
    }
    return source_offer(base, event, status);
}

/* The step before has been given by now. */
static cairn_status read_step(source *base, bool stopping)
{
    step_source *self = (step_source *)base;

    if (stopping) {
        (void)cairn_finish_step(self->subscriber);
        return CAIRN_END;
    }
    CM_TRY(cairn_next_step(self->subscriber, CAIRN_WAIT));
    return offer_step(self);
}

/* The key's file need only be where the stone runs. */
static cairn_status add_key(const recipe *from, end_body *end)
{
    const outline *item = recipe_get(from, "key");
    const char *key = NULL;
    char contact[CM_CONTACT_MAX], name[FP_MAX_SERVED], *settings;

    CM_TRY(outline_text(item, &key));
    if (cm_is_url(end->path) &&
        fp_url_read(end->path, &(cm_settings){0}, contact, name) == CAIRN_INVALID)
        return outline_fail(&from->main->at, "%s", cairn_last_error());
    if (!key)
        return CAIRN_OK;
    if (!cm_is_url(end->path))
        return outline_fail(&item->key_at, "only a channel with a cairn:// name needs a key");
    if (key[0] != '/' || strchr(key, '"'))
        return outline_fail(&item->at, "key needs the path of a file, with no '\"' in it");
    if (asprintf(&settings, "%s,key=\"%s\"", end->settings, key) < 0)
        return cm_fail_memory();
    free(end->settings);
    end->settings = settings;
    if (cairn_settings_check(settings) != CAIRN_OK)
        return outline_fail(&item->at, "%s", cairn_last_error());
    return CAIRN_OK;
}

static cairn_status make(recipe *from, void **body)
{
    static const source_ops ops = {open_channel, read_step, close_channel};
    const cairn_field fields[] = {CAIRN_FIELD(bad_step, channel), CAIRN_FIELD(bad_step, step)};

    CM_TRY(source_create(from, sizeof(step_source), NULL, true, &ops, body));

    source *self = *body;

    CM_TRY(add_key(from, &self->end));
    if (fp_check_carried(self->type) != CAIRN_OK)
        return outline_fail(&recipe_get(from, "output")->at, "%s", cairn_last_error());
    return cairn_type_create("bad_step", sizeof(bad_step), fields, CM_COUNT(fields),
                             &self->reject_type);
}

const stone_maker fp_subscribe_maker = {
    .keys = (const recipe_key[]){{"subscribe", RECIPE_PATH},
                                 {"output", RECIPE_PLAIN},
                                 {"settings", RECIPE_PLAIN},
                                 {"key", RECIPE_PATH},
                                 {0}},
    .source = true,
    .outside = true,
    .may_be_far = true,
    .make = make,
    .free = end_release,
    .kind = &(const stone_kind)SOURCE_KIND("subscribe"),
};
