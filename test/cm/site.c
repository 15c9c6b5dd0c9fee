#include "test/cm/site.h"

#include <poll.h>
#include <stdio.h>

enum {
    MAX_SITES = 8
};

static site sites[MAX_SITES];
static size_t site_count;

static bool is_open(const site *place)
{
    return place->manager.pool != NULL;
}

static void free_letter(letter *message)
{
    for (size_t i = 0; i < message->bulk_count; i++)
        cm_buffer_release(message->bulk[i].buffer);
    free(message->head);
    free(message);
}

static cairn_status on_message(void *owner, const cm_message *message)
{
    end *side = owner;
    letter *copy = malloc(sizeof *copy);

    assert_int_equal(side->ending, CAIRN_OK);
    *copy = (letter){.head = malloc(message->size + 1),
                     .size = message->size,
                     .bulk_count = message->bulk_count,
                     .cost = message->cost};
    memcpy(copy->head, message->head, message->size);
    for (size_t i = 0; i < message->bulk_count; i++) {
        assert_true(i >= message->needed || message->bulk[i].buffer->data);
        copy->bulk[i] = message->bulk[i];
        cm_buffer_hold(copy->bulk[i].buffer);
    }

    cairn_status status = cm_queue_push(&side->inbox, copy);

    if (status != CAIRN_OK)
        free_letter(copy);
    return status;
}

static void on_ready(void *owner)
{
    assert_non_null(((end *)owner)->stream);
}

static void on_ended(void *owner, cairn_status status)
{
    end *side = owner;

    assert_non_null(side->stream);
    assert_int_equal(side->ending, CAIRN_OK);
    side->ending = status;
    snprintf(side->why, sizeof side->why, "%s", cairn_last_error());
}

static const cm_stream_handlers handlers = {on_message, on_ready, on_ended};

static end *add_end(site *place)
{
    end *side = calloc(1, sizeof *side);

    assert_ok(cm_queue_push(&place->ends, side));
    return side;
}

static cairn_status on_stream(cm_manager *manager, cm_stream *stream, const char *target)
{
    if (strcmp(target, "nobody") == 0)
        return cm_fail(CAIRN_NOT_FOUND, "nobody lives here");

    end *side = add_end(CM_OWNER(manager, site, manager));

    side->stream = stream;
    snprintf(side->target, sizeof side->target, "%s", target);
    cm_stream_accept(stream, &handlers, side);
    return CAIRN_OK;
}

static void destroy_sites(void)
{
    for (site *place = sites; place < sites + site_count; place++)
        site_close(place);
    for (site *place = sites; place < sites + site_count; place++) {
        while (place->ends.count)
            free(cm_queue_pop(&place->ends));
        cm_queue_free(&place->ends);
        cm_loop_unlock(&place->manager.loop);
        cm_manager_destroy(&place->manager);
    }
}

site *site_open(const char *settings)
{
    cm_settings parsed;

    assert_true(site_count < MAX_SITES);
    if (site_count == 0)
        assert_int_equal(atexit(destroy_sites), 0);

    site *place = &sites[site_count++];

    assert_ok(cm_settings_read(settings, &parsed));
    parsed.node.progress = CM_PROGRESS_MANUAL;
    assert_ok(cm_manager_init(&place->manager, &parsed.node, on_stream));
    cm_loop_lock(&place->manager.loop);
    assert_ok(cm_manager_listen(&place->manager));
    cm_loop_attend_manually(&place->manager.loop);
    return place;
}

void site_close(site *place)
{
    if (!is_open(place))
        return;
    for (size_t i = 0; i < place->ends.count; i++)
        hang_up(cm_queue_at(&place->ends, i));
    cm_loop_unlock(&place->manager.loop);
    cm_manager_close(&place->manager);
    cm_loop_lock(&place->manager.loop);
}

size_t site_connections(const site *place)
{
    size_t count = 0;

    for (cm_list *at = place->manager.conns.next; at != &place->manager.conns; at = at->next)
        count++;
    return count;
}

void run_sites(double start, const char *condition)
{
    struct pollfd fds[MAX_SITES];

    for (size_t i = 0; i < site_count; i++) {
        cm_loop *loop = &sites[i].manager.loop;

        cm_loop_unlock(loop);
        cm_loop_lock(loop);
        fds[i] =
            (struct pollfd){is_open(&sites[i]) && !sites[i].paused ? loop->epoll : -1, POLLIN, 0};
    }
    if (poll(fds, site_count, (int)(DEADLINE * 500)) <= 0 || scene_now() - start > DEADLINE / 2)
        fail_msg("This never came true: %s", condition);
    for (size_t i = 0; i < site_count; i++) {
        if (fds[i].revents)
            cm_loop_attend_manually(&sites[i].manager.loop);
    }
}

end *dial(site *from, const char *contact, const char *target)
{
    end *side = add_end(from);

    assert_ok(cm_stream_open(&from->manager, contact, target, &handlers, side, &side->stream));
    return side;
}

end *await_end(site *place, size_t index)
{
    RUN_UNTIL(place->ends.count > index);
    return cm_queue_at(&place->ends, index);
}

pair join(site *near, site *far)
{
    size_t index = far->ends.count;
    end *caller = dial(near, far->manager.contact, "somebody");

    RUN_UNTIL(cm_stream_ready(caller->stream) || caller->ending);
    assert_string_equal(caller->why, "");
    return (pair){caller, await_end(far, index)};
}

pair join_new(const char *settings)
{
    site *near = site_open(settings);

    return join(near, site_open(settings));
}

site *site_of(const end *side)
{
    return CM_OWNER(side->stream->conn->manager, site, manager);
}

void hang_up(end *side)
{
    while (side->inbox.count)
        free_letter(cm_queue_pop(&side->inbox));
    cm_queue_free(&side->inbox);
    if (side->stream)
        cm_stream_close(side->stream);
    side->stream = NULL;
}

void expect_ending(end *side, cairn_status status, const char *words)
{
    RUN_UNTIL(side->ending);
    assert_holds(side->why, words);
    assert_status(side->ending, status);
}

cm_slice patterned(site *place, size_t size, size_t seed)
{
    cm_slice slice;

    assert_ok(cm_buffer_alloc(place->manager.pool, size, &slice));
    memcpy(cm_slice_data(slice), pattern(seed), size);
    return slice;
}

void send_bulk(end *side, size_t size, size_t seed, const cm_slice *bulk, size_t count,
               size_t needed)
{
    void *head;

    RUN_UNTIL(cm_stream_has_credit(side->stream));
    assert_ok(cm_stream_begin(side->stream, size, bulk, count, needed, &head));
    assert_int_equal((uintptr_t)head % 8, 0);
    memcpy(head, pattern(seed), size);
    assert_ok(cm_stream_send(side->stream));
}

void send_head(end *side, size_t size, size_t seed)
{
    send_bulk(side, size, seed, NULL, 0, 0);
}

letter *receive(end *side, size_t size, size_t seed)
{
    RUN_UNTIL(side->inbox.count || side->ending);
    if (!side->inbox.count)
        fail_msg("No message came: %s", side->why);

    letter *message = cm_queue_pop(&side->inbox);

    assert_int_equal(message->size, size);
    assert_pattern(message->head, size, seed);
    return message;
}

void consume(end *side, letter *message)
{
    if (side->stream)
        cm_stream_consume(side->stream, message->cost);
    free_letter(message);
}

void expect_head(end *side, size_t size, size_t seed)
{
    consume(side, receive(side, size, seed));
}

void expect_slice(cm_slice slice, size_t size, size_t seed)
{
    assert_int_equal(slice.size, size);
    if (slice.buffer->data) {
        assert_pattern(cm_slice_data(slice), size, seed);
        return;
    }

    char *copy = malloc(size + 1);
    cm_get *get;

    assert_ok(cm_get_start(slice, copy, &get));
    RUN_UNTIL(get->complete);
    assert_ok(cm_get_finish(get));
    assert_pattern(copy, size, seed);
    free(copy);
}

void round_trip(pair ends)
{
    send_head(ends.near, 5, 1);
    expect_head(ends.far, 5, 1);
    send_head(ends.far, 6, 2);
    expect_head(ends.near, 6, 2);
}
