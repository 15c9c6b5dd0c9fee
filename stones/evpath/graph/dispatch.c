/* The action of a stone's front: it chooses one of EVPath's actions for the event, and runs that.
 */
#include "stones/evpath/graph/graph.h"

void ev_refresh_ports(ev_stone *stone, ev_ports *ports)
{
    ev_lock(stone->cm);
    if (EV_RESERVE(&ports->to, stone->outputs.count)) {
        for (ports->to.count = 0; ports->to.count < stone->outputs.count; ports->to.count++)
            ports->to.at[ports->to.count] = stone->outputs.at[ports->to.count];
        ports->version = stone->version;
    }
    ev_unlock(stone->cm);
}

EVstone ev_port(ev_stone *stone, ev_ports *ports, size_t port)
{
    char why[64];

    if (port < ev_port_count(stone, ports) && ports->to.at[port] != -1)
        return ports->to.at[port];
    snprintf(why, sizeof why, "its port %zu has no output", port);
    ev_undeliverable(stone, why);
    return -1;
}

/* An action with no type is the least fit of all, and a bridge stone is only that. */
static size_t fitness_of(const ev_action *action, const cairn_type *sent, bool is_tick,
                         const cairn_type **as)
{
    size_t best = action->inputs.count == 0 || (is_tick && action->kind == EV_MULTI);

    *as = NULL;
    if (action->kind == EV_BRIDGE || action->kind == EV_CONGESTION)
        return action->kind == EV_BRIDGE ? SIZE_MAX : 0;
    for (size_t i = 0; i < action->inputs.count; i++) {
        const cairn_type *wanted = action->inputs.at[i];
        size_t fitness = wanted ? ev_fitness(sent, wanted) : 1;

        if (fitness > best) {
            best = fitness;
            *as = fitness == SIZE_MAX ? NULL : wanted;
        }
    }
    return best;
}

static void choose(ev_stone *stone, ev_route *route, const cairn_type *sent)
{
    ev_route chosen = {route->type,
                       .is_tick = route->type == cairn_type_id(stone->cm->graph->tick)};
    size_t best = 1;

    ev_lock(stone->cm);
    chosen.version = stone->version;
    for (size_t i = 0; i < stone->actions.count; i++) {
        const cairn_type *as;
        size_t fitness = fitness_of(stone->actions.at[i], sent, chosen.is_tick, &as);

        if (fitness >= best) {
            best = fitness;
            chosen.action = stone->actions.at[i];
            chosen.as = as;
        }
    }
    ev_unlock(stone->cm);
    route->version = chosen.version;
    if (chosen.action == route->action)
        return;
    cairn_converter_free(route->converter);
    cairn_snippet_free(route->code.snippet);
    *route = chosen;
}

static __attribute__((noinline)) ev_route *find_route(ev_stone *stone, const cairn_type *sent,
                                                      uint64_t id)
{
    size_t index = 0;

    while (index < stone->routes.count && stone->routes.at[index].type != id)
        index++;
    if (index == stone->routes.count && !EV_PUSH(&stone->routes, (ev_route){.type = id}))
        return NULL;

    ev_route *route = stone->last_route = &stone->routes.at[index];

    if (route->version != stone->version)
        choose(stone, route, sent);
    if (!route->action && !route->complained)
        route->complained =
            !ev_say("events are undeliverable at stone %d: no action takes the format \"%s\"",
                    stone->number, cairn_type_name(sent));
    return route->action ? route : NULL;
}

static void pass_on(ev_stone *stone, EVstone to, cairn_event *event,
                    const cairn_attributes *attributes)
{
    if (to != -1)
        ev_send(stone->cm, to, &(ev_parcel){.event = event, .attributes = attributes});
}

static bool begin(ev_stone *stone, ev_route *route, const cairn_type *as, cairn_event *event,
                  ev_delivery *delivery)
{
    if (ev_begin_delivery(stone->cm, delivery, event, as, &route->converter) != CAIRN_OK) {
        ev_undeliverable(stone, cairn_last_error());
        return false;
    }
    if (route->is_tick)
        delivery->record = NULL;
    return true;
}

/* What a handler has written to its copy goes on with the event, unless it took that. */
static void pass_handled(ev_stone *stone, EVstone to, const ev_delivery *delivery)
{
    const cairn_attributes *attributes = ev_translate(delivery->list);

    if (delivery->copy)
        ev_send_offer(stone->cm, to, cairn_event_type(delivery->event),
                      &(ev_offer){.record = delivery->copy->bytes,
                                  .attributes = attributes,
                                  .list = delivery->list,
                                  .transient = true});
    else
        pass_on(stone, to, delivery->event, attributes);
}

static void call_handler(ev_frame *frame, ev_route *route, cairn_event *event)
{
    const ev_action *action = route->action;
    ev_delivery delivery;

    if (begin(frame->stone, route, route->as, event, &delivery)) {
        frame->delivery = &delivery;

        int passes = ((EVSimpleHandlerFunc)action->handler)(frame->cm, (void *)delivery.record,
                                                            action->data, delivery.list);

        frame->delivery = NULL;
        if (action->kind == EV_HANDLER_FILTER && passes)
            pass_handled(frame->stone, action->target, &delivery);
    }
    ev_end_delivery(frame->cm, &delivery);
}

static void call_raw_handler(ev_frame *frame, ev_route *route, cairn_event *event)
{
    ev_bytes encoded = {0};
    ev_delivery delivery;
    bool made = ev_encode(cairn_event_type(event), cairn_event_record(event), true, &encoded);

    ev_begin_bare_delivery(&delivery, event, &route->converter);
    delivery.record = delivery.memory = encoded.at;
    delivery.size = encoded.count;
    frame->delivery = &delivery;
    if (made)
        ((EVRawHandlerFunc)route->action->handler)(frame->cm, encoded.at, encoded.count,
                                                   route->action->data, delivery.list);
    frame->delivery = NULL;
    ev_end_delivery(frame->cm, &delivery);
}

/* Where a filter's or a router's value sends the event, or -1. */
static EVstone output_for(ev_action *action, int value)
{
    ev_stone *stone = action->stone;

    if (action->kind == EV_FILTER ? value == 0 : value < 0)
        return -1;
    return ev_port(stone, &stone->ports, action->kind == EV_FILTER ? 0 : (size_t)value);
}

static void free_output(void *record, void *format)
{
    FMfree_var_rec_elements(format, record);
    free(record);
}

static void transform_by_function(ev_action *action, const ev_delivery *input)
{
    typedef int transform(void *input, void *output, attr_list attrs, attr_list output_attrs);
    ev_stone *stone = action->stone;
    ev_offer offer = {.record = ev_allocate(cairn_type_size(action->output)),
                      .list = create_attr_list(),
                      .release = free_output,
                      .data = action->data};

    if (offer.record) {
        bool gives = ((transform *)action->code.function)(
            (void *)input->record, (void *)offer.record, input->list, offer.list);

        offer.attributes = ev_translate(offer.list);
        ev_send_offer(stone->cm, gives ? ev_port(stone, &stone->ports, 0) : -1, action->output,
                      &offer);
    }
    free_attr_list(offer.list);
}

static void call_function(ev_route *route, const ev_code *code, cairn_event *event)
{
    typedef int test(void *input, attr_list attrs);
    ev_action *action = route->action;
    bool transforms = action->kind == EV_TRANSFORM;
    ev_delivery input;

    if (!begin(action->stone, route, transforms ? route->as : NULL, event, &input)) {
        ev_end_delivery(action->stone->cm, &input);
        return;
    }
    if (transforms) {
        transform_by_function(action, &input);
    } else {
        int value = ((test *)code->function)((void *)input.record, input.list);

        pass_handled(action->stone, output_for(action, value), &input);
    }
    ev_end_delivery(action->stone->cm, &input);
}

static bool convert(ev_route *route, cairn_event *event, const void **record)
{
    cairn_status status = route->converter ? CAIRN_OK
                                           : cairn_converter_create(cairn_event_type(event),
                                                                    route->as, &route->converter);

    if (status == CAIRN_OK && cairn_convert(route->converter, *record, record) == CAIRN_OK)
        return true;
    ev_undeliverable(route->action->stone, cairn_last_error());
    return false;
}

static void call_code(ev_stone *stone, ev_route *route, cairn_event *event)
{
    ev_action *action = route->action;
    bool transforms = action->kind == EV_TRANSFORM;
    ev_code *code = transforms ? &action->code : &route->code;
    const void *record = cairn_event_record(event);
    const cairn_effect *effects;
    cairn_outcome outcome;

    if (!code->snippet && !ev_compile(action, code,
                                      transforms       ? action->inputs.at[0]
                                      : route->is_tick ? NULL
                                                       : cairn_event_type(event)))
        return;
    if (code->function) {
        call_function(route, code, event);
        return;
    }
    if ((transforms && route->as && !convert(route, event, &record)) ||
        !ev_run(action, code, record, cairn_event_attributes(event),
                &(cairn_surroundings){.ports = ev_port_count(stone, &stone->ports)}, &outcome,
                &effects))
        return;
    for (; effects; effects = effects->next)
        ev_emit(action, code, &stone->ports, effects);
    if (!transforms)
        pass_on(stone, output_for(action, (int)outcome.value), event, outcome.attributes);
    else if ((int)outcome.value)
        ev_emit(action, code, &stone->ports,
                &(cairn_effect){.type = action->output,
                                .record = outcome.output,
                                .attributes = code->uses_output_attrs ? outcome.attributes : NULL});
}

static void cross_threads(const ev_action *action, cairn_event *event)
{
    CManager other = action->target_cm ? action->target_cm : action->stone->cm;
    ev_stone *target = ev_stone_hold(other, action->target);
    ev_parcel parcel = {.event = event, .attributes = cairn_event_attributes(event)};
    cairn_status status = CAIRN_TIMED_OUT;

    if (target && !other->closed)
        status = ev_give(other, target->door, &parcel);
    if (status != CAIRN_OK)
        ev_undeliverable(action->stone, status == CAIRN_TIMED_OUT
                                            ? "its target has been freed, or that manager closed"
                                            : cairn_last_error());
    ev_stone_release(target);
}

static void cross(ev_stone *stone, cairn_event *event)
{
    cairn_stone *bridge = stone->bridge ? stone->bridge : ev_dial(stone);

    if (!bridge || cairn_forward(bridge, event, 0) == CAIRN_OK)
        return;
    if (!ev_await_repair(stone) || cairn_forward(stone->front, event, 0) != CAIRN_OK)
        ev_undeliverable(stone, cairn_last_error());
}

void ev_end_action(ev_frame *frame)
{
    ev_leave(frame);
    if (frame->reports && frame->cm->graph->report)
        frame->cm->graph->report(frame->cm, frame->reconfigures);
    if (frame->frees_stone)
        ev_free_actions(frame->stone);
}

void ev_dispatch(cairn_event *event, void *arg)
{
    ev_stone *stone = arg;
    const cairn_type *sent = cairn_event_type(event);
    uint64_t id = cairn_type_id(sent);
    ev_route *route = stone->last_route;
    ev_frame frame;

    if ((!route || route->type != id || route->version != stone->version || !route->action) &&
        !(route = find_route(stone, sent, id)))
        return;
    ev_enter(&frame, stone->cm, stone);
    switch (route->action->kind) {
    case EV_TERMINAL:
    case EV_HANDLER_FILTER:
        call_handler(&frame, route, event);
        break;
    case EV_RAW_TERMINAL:
        call_raw_handler(&frame, route, event);
        break;
    case EV_SPLIT:
        for (size_t i = 0, count = ev_port_count(stone, &stone->ports); i < count; i++)
            pass_on(stone, stone->ports.to.at[i], event, cairn_event_attributes(event));
        break;
    case EV_STORE:
        ev_store(route->action, event);
        break;
    case EV_MULTI:
        ev_give_to_queues(route->action, event);
        break;
    case EV_BRIDGE:
        cross(stone, event);
        break;
    case EV_THREAD_BRIDGE:
        cross_threads(route->action, event);
        break;
    default:
        call_code(stone, route, event);
    }
    ev_end_action(&frame);
}
