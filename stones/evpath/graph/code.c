/* Compiling and running an action's code, and sending what it gives. */
#include "stones/evpath/graph/graph.h"

typedef struct delayed {
    EVstone to;
    ev_bytes encoded;
    attr_list attrs;
} delayed;

static bool load_function(ev_action *action, ev_code *code)
{
    size_t size;
    cairn_type *output = NULL;

    if (action->kind == EV_MULTI)
        return ev_say("stone %d: a multityped action takes a snippet, and no library's function",
                      action->stone->number);
    /* What the function has made may be taken, and so outlive the action. */
    if (action->output) {
        const void *description = cairn_type_description(action->output, &size);

        ev_check(cairn_type_from_description(description, size, &output), "load a transform");
        if (!(action->data = ev_adopt_type(action->stone->cm->formats, output)))
            return false;
    }
    return (code->function = ev_find_function(action->source)) != NULL;
}

bool ev_compile(ev_action *action, ev_code *code, const cairn_type *input)
{
    CManager cm = action->stone->cm;
    char name[32];

    if (code->tried)
        return code->snippet || code->function;
    code->tried = true;
    if (strncmp(action->source, "dll:", strlen("dll:")) == 0)
        return load_function(action, code);
    snprintf(name, sizeof name, "stone %d", action->stone->number);

    char *text = ev_translate_snippet(action->source, code);
    cairn_snippet_spec spec = {text, name, input, .output = action->output};

    if (action->kind == EV_MULTI) {
        spec.queues = (const cairn_type *const *)action->inputs.at;
        spec.queue_count = action->inputs.count;
    }
    pthread_mutex_lock(&cm->graph->compiling);
    spec.host = ev_host(cm);
    if (text && spec.host && cairn_snippet_compile(&spec, &code->snippet) != CAIRN_OK)
        ev_say("a snippet is refused, and its events are undeliverable: %s", cairn_last_error());
    pthread_mutex_unlock(&cm->graph->compiling);
    free(text);
    return code->snippet != NULL;
}

bool ev_run(ev_action *action, ev_code *code, const void *input, const cairn_attributes *attributes,
            const cairn_surroundings *surroundings, cairn_outcome *outcome,
            const cairn_effect **effects)
{
    ev_stone *stone = action->stone;
    cairn_attributes *own = code->uses_stone_attrs ? cairn_snippet_attributes(code->snippet) : NULL;

    if (own) {
        ev_lock(stone->cm);
        ev_check(cairn_attributes_assign(own, ev_translate(stone->attrs)), "read stone_attrs");
        ev_unlock(stone->cm);
    }

    bool good = cairn_snippet_call_in(code->snippet, input, attributes, surroundings, outcome,
                                      effects) == CAIRN_OK;

    if (!good)
        ev_undeliverable(stone, cairn_last_error());
    if (own) {
        ev_lock(stone->cm);
        ev_merge_translation(stone->attrs, own);
        ev_unlock(stone->cm);
    }
    return good;
}

static void send_delayed(CManager cm, void *arg)
{
    delayed *event = arg;

    EVsubmit_encoded(cm, event->to, event->encoded.at, event->encoded.count, event->attrs);
}

static void free_delayed(void *arg)
{
    delayed *event = arg;

    free_attr_list(event->attrs);
    free(event->encoded.at);
    free(event);
}

static void delay(CManager cm, EVstone to, const cairn_effect *effect, double seconds)
{
    delayed *event = ev_allocate(sizeof *event);

    if (!event)
        return;
    *event = (delayed){to, .attrs = ev_list_of(effect->attributes)};
    if (ev_encode(effect->type, effect->record, true, &event->encoded))
        ev_schedule(cm, fmin(fmax(seconds, 0), INT32_MAX), -1, send_delayed, event, free_delayed);
    else
        free_delayed(event);
}

void ev_emit(ev_action *action, const ev_code *code, ev_ports *ports, const cairn_effect *effect)
{
    CManager cm = action->stone->cm;
    EVstone to = ev_port(action->stone, ports, effect->port);
    cairn_attribute wait;

    if (to != -1 && code->delays && cairn_attributes_find(effect->attributes, EV_DELAY, &wait))
        delay(cm, to, effect, wait.real);
    else
        ev_send_offer(cm, to, effect->type,
                      &(ev_offer){.record = effect->record,
                                  .attributes = effect->attributes,
                                  .transient = true});
}
