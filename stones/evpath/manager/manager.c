/* Making and closing managers, and their contacts. */
#include "stones/evpath/graph/graph.h"

#include <unistd.h>

#define CONTACT attr_atom_from_string("CAIRN_CONTACT")
#define TRANSPORT attr_atom_from_string("CM_TRANSPORT")

/* Seconds for which a peer may confirm nothing, before what has reached it is left to it. */
#define LAST_WAIT 1.0

EV_THREAD_LOCAL ev_frame *ev_innermost;

static pthread_mutex_t registry = PTHREAD_MUTEX_INITIALIZER;
static CManager open_managers;

bool ev_is_within(CManager cm)
{
    const ev_frame *frame = ev_innermost;

    while (frame && frame->cm != cm)
        frame = frame->outer;
    return frame != NULL;
}

static uint64_t traffic(cairn_node *node)
{
    uint64_t total = 0, value;
    const char *name;

    for (size_t i = 0; cairn_node_counter_at(node, i, &name, &value); i++)
        total += strncmp(name, "bytes_", strlen("bytes_")) == 0 ? value : 0;
    return total;
}

/* EVPath's senders do not wait for handlers, and a receiver may not poll until they have exited. */
void ev_flush_bridge(CManager cm, cairn_stone *bridge)
{
    double start = ev_now(), silence = EV_PATIENCE;
    cairn_stone_info info;

    for (;;) {
        uint64_t before = traffic(cm->node);
        cairn_status status = cairn_stone_drain(bridge, LAST_WAIT);

        /* An action cannot drain. */
        bool acting = status == CAIRN_INVALID && ev_is_within(cm);

        if (acting)
            ev_pause(cm, LAST_WAIT / 20);
        else if (status != CAIRN_TIMED_OUT)
            return;
        cairn_stone_inspect(bridge, &info);
        if (info.queued_bytes == 0 && (acting || traffic(cm->node) == before))
            return;
        if (ev_now() - start >= silence) {
            ev_say("waiting %.3g s so far for a peer to take the last events", silence);
            silence *= EV_RARER;
        }
    }
}

static void flush(CManager cm)
{
    cm->deaf = true;
    if (cm->inbox)
        cairn_stone_set_manner(cm->inbox, 0);
    if (cm->node)
        ev_catch_up(cm);
    ev_flush_graph(cm);
    ev_flush_connections(cm);
    cairn_node_confirm(cm->node);
}

/* Programs exit without closing, and count on what they have submitted being on its way. */
static __attribute__((destructor)) void flush_all(void)
{
    if (pthread_mutex_trylock(&registry) != 0)
        return;
    for (CManager cm = open_managers; cm; cm = cm->next) {
        if (cm->process == getpid())
            flush(cm);
    }
    pthread_mutex_unlock(&registry);
}

void ev_manager_release(CManager cm)
{
    if (--cm->references > 0)
        return;
    ev_free_graph(cm);
    ev_free_connections(cm);
    ev_free_formats(cm);
    free_FMcontext(cm->formats);
    pthread_cond_destroy(&cm->changed);
    pthread_mutex_destroy(&cm->lock);
    free(cm->contact);
    free(cm);
}

static void finish(CManager cm)
{
    pthread_mutex_lock(&registry);
    for (CManager *at = &open_managers; *at; at = &(*at)->next) {
        if (*at == cm) {
            *at = cm->next;
            break;
        }
    }
    pthread_mutex_unlock(&registry);
    if (cm->forked && pthread_equal(cm->thread, pthread_self()))
        pthread_detach(cm->thread);
    else if (cm->forked)
        pthread_join(cm->thread, NULL);
    ev_close_doors(cm);
    flush(cm);
    ev_close_connections(cm);
    ev_run_farewells(cm, SHUTDOWN_TASK);
    ev_close_graph(cm);
    ev_run_farewells(cm, FREE_TASK);
    cairn_node_close(cm->node);
    cm->node = NULL;
    ev_clear_tasks(cm);
    ev_clear_conditions(cm);
    ev_return_all(cm);
    ev_manager_release(cm);
}

void ev_close_if_idle(CManager cm)
{
    ev_lock(cm);

    bool now = !cm->visitors && !ev_is_within(cm) && atomic_exchange(&cm->close_pending, false);

    ev_unlock(cm);
    if (now)
        finish(cm);
}

/* From a handler it only asks, and the last call to leave the manager closes it. */
void CManager_close(CManager cm)
{
    if (!cm || cm->process != getpid())
        return;
    ev_lock(cm);

    bool first = !atomic_exchange(&cm->closed, true), within = ev_is_within(cm);

    ev_stir(cm);
    if (first && within)
        cm->close_pending = true;
    while (first && !within && cm->visitors)
        pthread_cond_wait(&cm->changed, &cm->lock);
    ev_unlock(cm);
    if (first && !within)
        finish(cm);
}

CManager CManager_create(void)
{
    CManager cm = ev_allocate(sizeof *cm);
    pthread_condattr_t monotonic;

    if (!cm)
        return NULL;
    atomic_init(&cm->references, 1);
    cm->process = getpid();
    cm->epoll = -1;
    pthread_mutex_init(&cm->lock, NULL);
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&cm->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);

    /* Every wait here names its own timeout, except the last, which follows a flush. */
    if (!ev_check(cairn_node_open("progress=thread, timeout=20ms", &cm->node), "make a manager") ||
        !(cm->formats = create_FMcontext()) || !ev_open_graph(cm) || !ev_open_inbox(cm) ||
        !ev_open_remote_calls(cm)) {
        finish(cm);
        return NULL;
    }
    pthread_mutex_lock(&registry);
    cm->next = open_managers;
    open_managers = cm;
    pthread_mutex_unlock(&registry);
    return cm;
}

CManager CManager_create_control(char *control)
{
    (void)control;
    return CManager_create();
}

FMContext CMget_FMcontext(CManager cm)
{
    return cm->formats;
}

static bool wants_other_transport(attr_list wishes, char **name)
{
    return get_string_attr(wishes, TRANSPORT, name) && *name && strcmp(*name, "sockets") != 0;
}

int CMlisten_specific(CManager cm, attr_list wishes)
{
    char *transport = NULL;
    const char *contact;
    int port;

    if (wants_other_transport(wishes, &transport))
        return ev_say(
            "there is no transport \"%s\"; Cairn chooses its own, or CAIRN_TRANSPORT does",
            transport);
    if (get_int_attr(wishes, attr_atom_from_string("IP_PORT"), &port) && port)
        ev_say("IP_PORT is ignored; set CAIRN_PORT=%d to listen there", port);
    if (!ev_check(cairn_node_contact(cm->node, &contact), "listen"))
        return 0;
    ev_lock(cm);
    if (!cm->contact)
        cm->contact = ev_copy_text(contact);
    cm->names_transport |= transport != NULL;

    bool listens = cm->contact != NULL;

    ev_unlock(cm);
    return listens;
}

int CMlisten(CManager cm)
{
    return CMlisten_specific(cm, NULL);
}

attr_list ev_contact_list(const char *contact)
{
    attr_list list = create_attr_list();

    if (contact)
        set_string_attr(list, CONTACT, ev_copy_text(contact));
    return list;
}

attr_list CMget_contact_list(CManager cm)
{
    ev_lock(cm);

    attr_list list = cm->contact ? ev_contact_list(cm->contact) : NULL;

    if (list && cm->names_transport)
        set_string_attr(list, TRANSPORT, ev_copy_text("sockets"));
    ev_unlock(cm);
    return list;
}

attr_list CMget_specific_contact_list(CManager cm, attr_list wishes)
{
    return wants_other_transport(wishes, &(char *){NULL}) ? NULL : CMget_contact_list(cm);
}

const char *ev_contact_of(attr_list list)
{
    char *contact = NULL;

    if (!get_string_attr(list, CONTACT, &contact) || !contact)
        ev_say("this is no contact list from CMget_contact_list; a host and a port are not enough, "
               "since they lack the key");
    return contact;
}

int CMcontact_self_check(CManager cm, attr_list contact)
{
    char *other = NULL;

    get_string_attr(contact, CONTACT, &other);
    ev_lock(cm);

    bool same = other && cm->contact && strcmp(other, cm->contact) == 0;

    ev_unlock(cm);
    return same;
}

attr_list CMderef_and_copy_list(CManager cm, attr_list list)
{
    attr_list copy = attr_copy_list(list);

    (void)cm;
    free_attr_list(list);
    return copy;
}
