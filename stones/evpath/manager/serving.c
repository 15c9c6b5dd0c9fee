/* Who serves the network, and when. */
#include "stones/evpath/manager/manager.h"

#include <time.h>

/* A thread of the network's own stops polling after this, so that it does not get in the way of
 * threads that submit. */
#define VIGIL 0.002
#define LONGEST_TRY 0.1

static bool is_server(CManager cm)
{
    return cm->has_server && pthread_equal(cm->server, pthread_self());
}

/* Returns whether this thread has become the server, and so must resign. */
static bool claim(CManager cm, bool as_dedicated)
{
    if (cm->has_server || (cm->dedicated && !as_dedicated))
        return false;
    cm->has_server = true;
    cm->server = pthread_self();
    return true;
}

static void resign(CManager cm)
{
    cm->has_server = false;
    pthread_cond_broadcast(&cm->changed);
}

void ev_stir(CManager cm)
{
    pthread_cond_broadcast(&cm->changed);
    if (cm->has_server && (!is_server(cm) || cm->closed))
        cairn_node_wake(cm->node);
}

static double time_until(double until)
{
    return until <= 0 || isinf(until) ? fmax(until, 0) : fmax(until - ev_now(), 0);
}

/* It lets go of the lock meanwhile. */
static void serve_once(CManager cm, double until, bool with_tasks, bool stands_by)
{
    until = with_tasks ? fmin(until, ev_next_task(cm)) : until;
    ev_unlock(cm);

    double span = time_until(until);

    if (cairn_node_serve(cm->node, stands_by ? fmin(span, VIGIL) : span) == CAIRN_TIMED_OUT &&
        stands_by && span > VIGIL && cairn_node_stand_by(cm->node, time_until(until)) == CAIRN_OK)
        cairn_node_serve(cm->node, 0);
    if (with_tasks)
        ev_run_tasks(cm);
    ev_lock(cm);
}

static void sleep_until(CManager cm, double until)
{
    double whole = floor(until);

    if (isinf(until))
        pthread_cond_wait(&cm->changed, &cm->lock);
    else
        pthread_cond_timedwait(&cm->changed, &cm->lock,
                               &(struct timespec){(time_t)whole, (long)((until - whole) * 1e9)});
}

static bool never(void *arg)
{
    (void)arg;
    return false;
}

void ev_pause(CManager cm, double seconds)
{
    cairn_node_wait(cm->node, never, NULL, seconds);
}

void ev_visit(CManager cm)
{
    ev_lock(cm);
    cm->visitors++;
    ev_unlock(cm);
}

void ev_depart(CManager cm)
{
    ev_lock(cm);

    bool last = --cm->visitors == 0, closes = last && cm->close_pending;

    if (last && cm->closed)
        pthread_cond_broadcast(&cm->changed);
    ev_unlock(cm);
    if (closes)
        ev_close_if_idle(cm);
}

bool ev_wait(CManager cm, ev_test *done, void *arg, double until, const char *what)
{
    double start = ev_now(), silence = what ? EV_PATIENCE : INFINITY;
    bool claimed = false, met, looked = false;

    ev_lock(cm);
    cm->visitors++;
    while (!(met = done && done(arg)) && !cm->closed) {
        double now = looked ? ev_now() : start;

        if (looked && now >= until)
            break;
        if (now >= start + silence) {
            ev_say("waiting %.3g s so far for %s", silence, what);
            silence *= EV_RARER;
        }
        claimed = claimed || claim(cm, false);
        if (is_server(cm))
            serve_once(cm, fmin(until, start + silence), true, false);
        else if (now < until)
            sleep_until(cm, fmin(until, start + silence));
        looked = true;
    }
    if (claimed)
        resign(cm);
    ev_unlock(cm);
    ev_depart(cm);
    return met;
}

/* A task that is held up runs no other, since each might be held up in turn. */
static void lend_a_hand(CManager cm)
{
    ev_lock(cm);

    bool claimed = claim(cm, false);

    if (is_server(cm))
        serve_once(cm, 0, !ev_is_within(cm), false);
    if (claimed)
        resign(cm);
    ev_unlock(cm);
}

cairn_status ev_insist(CManager cm, cairn_stone *to, const ev_parcel *parcel)
{
    double start = ev_now(), silence = EV_PATIENCE;
    cairn_status status = CAIRN_TIMED_OUT;

    while (status == CAIRN_TIMED_OUT && !(parcel && cm->closed)) {
        const char *cause = strstr(cairn_last_error(), "waiting for ");
        double waited = ev_now() - start;

        if (waited >= silence) {
            ev_say("waiting %.3g s so far for %s", silence,
                   cause ? cause + strlen("waiting for ") : "room");
            silence *= EV_RARER;
        }
        if (!cm->closed)
            lend_a_hand(cm);

        double span = fmin(fmax(waited / 4, EV_FIRST_TRY), LONGEST_TRY);

        status = parcel ? ev_try_to_give(to, parcel, span) : cairn_node_catch_up(cm->node, span);
    }
    return status;
}

/* The caller has counted this thread as a visitor. */
static void *serve_until_closed(void *arg)
{
    CManager cm = arg;
    bool claimed = false;

    ev_lock(cm);
    cm->dedicated = true;
    while (!cm->closed) {
        claimed = claimed || claim(cm, !cm->forked || pthread_equal(cm->thread, pthread_self()));
        if (is_server(cm))
            serve_once(cm, INFINITY, true, true);
        else
            sleep_until(cm, INFINITY);
    }
    if (claimed)
        resign(cm);
    ev_unlock(cm);
    ev_depart(cm);
    return NULL;
}

int CMfork_comm_thread(CManager cm)
{
    int error = 0;

    ev_lock(cm);
    if (!cm->dedicated && !(error = pthread_create(&cm->thread, NULL, serve_until_closed, cm))) {
        cm->forked = cm->dedicated = true;
        cm->visitors++;
    }
    ev_unlock(cm);
    return !error || ev_say("cannot start the network's thread: %s", strerror(error));
}

void CMrun_network(CManager cm)
{
    ev_visit(cm);
    serve_until_closed(cm);
}

void CMpoll_network(CManager cm)
{
    ev_wait(cm, NULL, NULL, 0, NULL);
}

void CMusleep(CManager cm, int microseconds)
{
    ev_wait(cm, NULL, NULL, ev_now() + ev_seconds(0, microseconds), NULL);
}

void CMsleep(CManager cm, int seconds)
{
    ev_wait(cm, NULL, NULL, ev_now() + ev_seconds(seconds, 0), NULL);
}
