/* EVPath's managers, connections and stones, on Cairn. doc/evpath.md says what differs.
 *
 * Any thread may call. A handler for a local event runs within the submit. All others, and tasks,
 * run on the network's thread: that of CMfork_comm_thread or CMrun_network, or else one that is
 * waiting in this library. A call that fails says why on stderr. */
#ifndef __EVPATH__H__
#define __EVPATH__H__

#include "atl.h"
#include "cod.h"
#include "ffs.h"

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#ifndef TRUE
#define TRUE 1
#endif
#ifndef FALSE
#define FALSE 0
#endif

/* Managers */

typedef struct _CManager *CManager;
typedef struct _CMConnection *CMConnection;
typedef struct _CMFormat *CMFormat;

CManager CManager_create(void);
/* There is one event loop, whatever `control` names. */
CManager CManager_create_control(char *control);
/* Sends what has been submitted, and frees the manager with its stones and connections. */
void CManager_close(CManager cm);

/* These return 1, or 0 if they fail. A CM_TRANSPORT other than "sockets" is refused. */
int CMlisten(CManager cm);
int CMlisten_specific(CManager cm, attr_list wishes);
/* The caller frees the list, which holds the manager's key. NULL unless it listens. */
attr_list CMget_contact_list(CManager cm);
attr_list CMget_specific_contact_list(CManager cm, attr_list wishes);
int CMcontact_self_check(CManager cm, attr_list contact);
/* Gives a copy, and lets go of the original. */
attr_list CMderef_and_copy_list(CManager cm, attr_list list);
/* It stays the manager's. */
FMContext CMget_FMcontext(CManager cm);

int CMfork_comm_thread(CManager cm);
/* Returns once the manager is closed. */
void CMrun_network(CManager cm);
void CMpoll_network(CManager cm);
void CMsleep(CManager cm, int seconds);
void CMusleep(CManager cm, int microseconds);

/* Conditions. One that depends on a connection fails when that closes. */

int CMCondition_get(CManager cm, CMConnection depends_on);
void CMCondition_signal(CManager cm, int condition);
/* Returns 1 if it was signalled and 0 if it failed, and frees it. */
int CMCondition_wait(CManager cm, int condition);
int CMCondition_has_signaled(CManager cm, int condition);
int CMCondition_has_failed(CManager cm, int condition);
void CMCondition_set_client_data(CManager cm, int condition, void *data);
void *CMCondition_get_client_data(CManager cm, int condition);

/* Tasks. Removing one frees its handle; so does free(), which leaves the task. */

typedef struct _CMTaskHandle *CMTaskHandle;
typedef void (*CMPollFunc)(CManager cm, void *data);

CMTaskHandle CMadd_delayed_task(CManager cm, int seconds, int microseconds, CMPollFunc run,
                                void *data);
CMTaskHandle CMadd_periodic_task(CManager cm, int seconds, int microseconds, CMPollFunc run,
                                 void *data);
CMTaskHandle CMadd_periodic(CManager cm, long microseconds, CMPollFunc run, void *data);
void CMremove_task(CMTaskHandle task);
void CMremove_periodic(CMTaskHandle task);
/* It runs each time that the network has been served. */
void CMadd_poll(CManager cm, CMPollFunc run, void *data);

/* At closing, shutdown tasks run in order, and then free tasks in reverse. */
#define NO_TASK 0
#define SHUTDOWN_TASK 1
#define FREE_TASK 2
void CMadd_shutdown_task(CManager cm, CMPollFunc run, void *data, int kind);

/* It runs whenever `fd` is readable, until that is closed. */
typedef void (*select_func)(void *first, void *second);
void CM_fd_add_select(CManager cm, int fd, select_func run, void *first, void *second);

/* Connections and messages */

typedef void (*CMHandlerFunc)(CManager cm, CMConnection conn, void *message, void *data,
                              attr_list attrs);
typedef void (*CMCloseHandlerFunc)(CManager cm, CMConnection conn, void *data);
typedef void (*CMUnregCMHandler)(CMConnection conn, char *format_name);

/* Each gives a reference, or NULL. The second shares a connection that either has made. */
CMConnection CMinitiate_conn(CManager cm, attr_list contact);
CMConnection CMget_conn(CManager cm, attr_list contact);
CMConnection CMget_indexed_conn(CManager cm, int index);
void CMConnection_add_reference(CMConnection conn);
/* Both let go of a reference. The last closes the connection. */
void CMConnection_dereference(CMConnection conn);
void CMConnection_close(CMConnection conn);
void CMconn_register_close_handler(CMConnection conn, CMCloseHandlerFunc handler, void *data);
/* The contact that was dialled, or an empty list. It stays the connection's. */
attr_list CMConnection_get_attrs(CMConnection conn);

CMFormat CMregister_format(CManager cm, FMStructDescList list);
CMFormat CMregister_simple_format(CManager cm, char *name, FMFieldList fields, int size);
/* Finds the format that was registered with this very pointer. */
CMFormat CMlookup_format(CManager cm, FMStructDescList list);
void CMregister_handler(CMFormat format, CMHandlerFunc handler, void *data);
void CMregister_invalid_message_handler(CManager cm, CMUnregCMHandler handler);

/* These wait for room, and return 1, or 0 if the connection has closed. */
int CMwrite(CMConnection conn, CMFormat format, void *message);
int CMwrite_attr(CMConnection conn, CMFormat format, void *message, attr_list attrs);
int CMConnection_write_would_block(CMConnection conn);

/* From a handler: its message stays valid until it is returned. */
void *CMtake_buffer(CManager cm, void *message);
void CMreturn_buffer(CManager cm, void *message);

void *CMmalloc(long size);
void *CMrealloc(void *memory, long size);
void CMfree(void *memory);

/* Stones. Calls that give a stone or an action give -1 if they fail. A list of stones ends with -1.
 * An event goes to the action with its very format; or else to the one with a format of that name
 * that has most of its fields; or else to the last that has none. */

typedef int EVstone;
typedef int EVaction;

typedef int (*EVSimpleHandlerFunc)(CManager cm, void *event, void *data, attr_list attrs);
typedef int (*EVRawHandlerFunc)(CManager cm, void *encoded, size_t length, void *data,
                                attr_list attrs);
typedef void (*EVStoneCloseHandlerFunc)(CManager cm, CMConnection conn, int stone, void *data);

EVstone EValloc_stone(CManager cm);
void EVfree_stone(CManager cm, EVstone stone);
/* Drains it first. */
int EVdestroy_stone(CManager cm, EVstone stone);
/* Gives a stone a second number, which has its highest bit set. */
void CMadd_stone_to_global_lookup(CManager cm, int stone, int global_number);

EVaction EVassoc_terminal_action(CManager cm, EVstone stone, FMStructDescList list,
                                 EVSimpleHandlerFunc handler, void *data);
EVaction EVassoc_raw_terminal_action(CManager cm, EVstone stone, EVRawHandlerFunc handler,
                                     void *data);
/* The event goes on to `output` unless the handler returns 0. */
EVaction EVassoc_filter_action(CManager cm, EVstone stone, FMStructDescList list,
                               EVSimpleHandlerFunc handler, EVstone output, void *data);
EVaction EVassoc_split_action(CManager cm, EVstone stone, EVstone *outputs);
/* It connects when it gets its first event. */
EVaction EVassoc_bridge_action(CManager cm, EVstone stone, attr_list contact, EVstone target);
/* The target acts on the network's thread of its own manager. */
EVaction EVassoc_thread_bridge_action(CManager cm, EVstone stone, CManager target_cm,
                                      EVstone target);
/* It keeps the newest `limit` events, or all if that is -1, and passes on the others. */
EVaction EVassoc_store_action(CManager cm, EVstone stone, EVstone output, int limit);
/* These take a spec from the calls below. */
EVaction EVassoc_immediate_action(CManager cm, EVstone stone, char *spec, void *unused);
EVaction EVassoc_multi_action(CManager cm, EVstone stone, char *spec, void *unused);
/* As in EVPath 5.1, the action is kept and never run: a congested bridge makes its senders wait. */
EVaction EVassoc_congestion_action(CManager cm, EVstone stone, char *spec, void *unused);

EVstone EVcreate_terminal_action(CManager cm, FMStructDescList list, EVSimpleHandlerFunc handler,
                                 void *data);
EVstone EVcreate_split_action(CManager cm, EVstone *outputs);
EVstone EVcreate_bridge_action(CManager cm, attr_list contact, EVstone target);
EVstone EVcreate_thread_bridge_action(CManager cm, CManager target_cm, EVstone target);
EVstone EVcreate_store_action(CManager cm, EVstone output, int limit);
EVstone EVcreate_immediate_action(CManager cm, char *spec, EVstone *outputs);
EVstone EVcreate_stone_action(CManager cm, char *spec);
EVstone EVcreate_auto_stone(CManager cm, int seconds, int microseconds, char *spec, EVstone output);
/* Gives the stone an event with no data once a period. */
void EVenable_auto_stone(CManager cm, EVstone stone, int seconds, int microseconds);

/* A spec is text, which the caller frees. `code` is a snippet, or "dll:PATH:FUNCTION". It is
 * compiled when its first event comes. */
char *create_filter_action_spec(FMStructDescList list, char *code);
char *create_router_action_spec(FMStructDescList list, char *code);
char *create_transform_action_spec(FMStructDescList input, FMStructDescList output, char *code);
char *create_multityped_action_spec(FMStructDescList *lists, char *code);
/* These offer functions, by their C prototypes, and structures to the manager's snippets. */
void EVadd_standard_routines(CManager cm, char *prototypes, cod_extern_entry *functions);
void EVadd_standard_structs(CManager cm, FMStructDescList *lists);
void EVadd_dll_search_dir(char *path);

/* Outputs belong to the stone, whichever action is named. */
int EVstone_set_output(CManager cm, EVstone stone, int port, EVstone output);
int EVaction_set_output(CManager cm, EVstone stone, EVaction action, int port, EVstone output);
void EVstone_add_split_target(CManager cm, EVstone stone, EVstone output);
int EVaction_add_split_target(CManager cm, EVstone stone, EVaction action, EVstone output);
void EVstone_remove_split_target(CManager cm, EVstone stone, EVstone output);
void EVaction_remove_split_target(CManager cm, EVstone stone, EVaction action, EVstone output);

int EVstore_count(CManager cm, EVstone stone, EVaction store);
void EVset_store_limit(CManager cm, EVstone stone, EVaction store, int limit);
void EVclear_stored(CManager cm, EVstone stone, EVaction store);
void EVsend_stored(CManager cm, EVstone stone, EVaction store);
/* The same, on the network's thread. */
void EVstore_start_send(CManager cm, EVstone stone, EVaction store);
int EVstore_is_sending(CManager cm, EVstone stone, EVaction store);

int EVfreeze_stone(CManager cm, EVstone stone);
int EVunfreeze_stone(CManager cm, EVstone stone);
/* Returns 1 once its queue is empty; 0 after 10 s, or if it is frozen with events. */
int EVdrain_stone(CManager cm, EVstone stone);

/* These take the events out of a stone's queue. The first returns how many. The second gives their
 * encodings, and then an entry whose length is (size_t)-1, all in one block for free(). */
typedef struct buf_entry {
    size_t length;
    void *buffer;
} * EVevent_list;
int EVtransfer_events(CManager cm, EVstone from, EVstone to);
EVevent_list EVextract_stone_events(CManager cm, EVstone stone);

/* The list stays the stone's, and is its snippets' `stone_attrs`. */
attr_list EVextract_attr_list(CManager cm, EVstone stone);
void EVset_attr_list(CManager cm, EVstone stone, attr_list list);
/* The stone whose handler this thread is in, or -1. */
EVstone EVexecuting_stone(CManager cm);
/* The handler hears of each bridge stone that has lost its peer, or could not reach it. */
void EVregister_close_handler(CManager cm, EVStoneCloseHandlerFunc handler, void *data);
void EVdump_stone(CManager cm, EVstone stone);

/* Sources. A submit waits while its stone is congested, except from an event's handler. */

typedef struct _EVSource *EVsource;
typedef void (*EVFreeFunction)(void *event, void *data);
typedef void (*EVSubmitCallbackFunc)(CManager cm, EVstone stone, void *data);

/* With the first, an event is the caller's again after its submit. With the second it goes to
 * `release`: within the submit, or else when a handler that has taken it returns it. */
EVsource EVcreate_submit_handle(CManager cm, EVstone stone, FMStructDescList list);
EVsource EVcreate_submit_handle_free(CManager cm, EVstone stone, FMStructDescList list,
                                     EVFreeFunction release, void *data);
void EVfree_source(EVsource source);
FMFormat EVget_src_ref_format(EVsource source);

void EVsubmit(EVsource source, void *event, attr_list attrs);
void EVsubmit_general(EVsource source, void *event, EVFreeFunction release, attr_list attrs);
void EVsubmit_encoded(CManager cm, EVstone stone, void *encoded, size_t length, attr_list attrs);

/* If the stone is stalled or congested, these submit nothing and return 0. `retry` is then called
 * once, when it is time to try again. */
int EVsubmit_or_wait(EVsource source, void *event, attr_list attrs, EVSubmitCallbackFunc retry,
                     void *data);
int EVsubmit_encoded_or_wait(CManager cm, EVstone stone, void *encoded, int length, attr_list attrs,
                             EVSubmitCallbackFunc retry, void *data);
void EVstall_stone(CManager cm, EVstone stone);
void EVunstall_stone(CManager cm, EVstone stone);

/* From a handler: its event stays valid until it is returned. 0 if this is not such an event. */
int EVtake_event_buffer(CManager cm, void *event);
void EVreturn_event_buffer(CManager cm, void *event);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
