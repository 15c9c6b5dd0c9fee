/* EVdfg: a master lays out a graph of stones, and deploys it to the clients that join it. All its
 * handles last until their manager is closed. Its handlers run on the network's thread. */
#ifndef __EV_DFG__H__
#define __EV_DFG__H__

#include "evpath.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct _EVmaster *EVmaster;
typedef struct _EVdfg *EVdfg;
typedef struct _EVdfg_stone *EVdfg_stone;
typedef struct _EVclient *EVclient;
typedef struct _EVclient_sources *EVclient_sources;
typedef struct _EVclient_sinks *EVclient_sinks;

/* The master. A manager has at most one. */

EVmaster EVmaster_create(CManager cm);
/* The caller frees it. */
char *EVmaster_get_contact_list(EVmaster master);
/* With a list of names, which ends with NULL, the graph is deployed once they have all joined. */
void EVmaster_register_node_list(EVmaster master, char **names);

/* A handler may change the graph, and realize it again. The join handler's last two arguments are
 * NULL. Before the fail handler runs, links to the stones of that client are taken away. */
typedef void (*EVmasterJoinHandlerFunc)(EVmaster master, char *name, void *sources, void *sinks);
typedef void (*EVmasterFailHandlerFunc)(EVdfg dfg, char *name, int stone);
typedef void (*EVmasterReconfigHandlerFunc)(EVdfg dfg);
void EVmaster_node_join_handler(EVmaster master, EVmasterJoinHandlerFunc handler);
void EVmaster_node_fail_handler(EVmaster master, EVmasterFailHandlerFunc handler);
void EVmaster_node_reconfig_handler(EVmaster master, EVmasterReconfigHandlerFunc handler);
/* `given` is the name that the join handler got. */
int EVmaster_assign_canonical_name(EVmaster master, char *given, char *canonical);

/* The graph. A master has one. Changes take effect when it is realized. */

EVdfg EVdfg_create(EVmaster master);
void EVdfg_realize(EVdfg dfg);

/* A stone with no action is a split stone. */
EVdfg_stone EVdfg_create_stone(EVdfg dfg, char *spec);
EVdfg_stone EVdfg_create_source_stone(EVdfg dfg, char *source);
EVdfg_stone EVdfg_create_sink_stone(EVdfg dfg, char *sink);
void EVdfg_add_action(EVdfg_stone stone, char *spec);
void EVdfg_add_sink_action(EVdfg_stone stone, char *sink);
void EVdfg_enable_auto_stone(EVdfg_stone stone, int seconds, int microseconds);
int EVdfg_assign_node(EVdfg_stone stone, char *name);

void EVdfg_link_port(EVdfg_stone from, int port, EVdfg_stone to);
/* It takes the first port that is free. */
void EVdfg_link_dest(EVdfg_stone from, EVdfg_stone to);
int EVdfg_unlink_port(EVdfg_stone from, int port);
int EVdfg_unlink_dest(EVdfg_stone from, EVdfg_stone to);

/* The caller frees what the second gives: the list as it was set, or as its client last sent it. */
void EVdfg_set_attr_list(EVdfg_stone stone, attr_list list);
attr_list EVdfg_get_attr_list(EVdfg_stone stone);

typedef enum _EVdfg_state_type {
    EVdfgWorking,
    EVdfgDeployed,
} EVdfg_state_type;
/* Prints the graph to stdout, as DOT. */
void EVdfg_dump_graph(EVdfg_state_type which, EVdfg dfg);

/* Clients. A manager has at most one, which offers all that has been registered with it. */

/* The stone of a source that the graph is to place. Until it has, submits do nothing. */
#define DFG_SOURCE (-1)

EVclient_sources EVclient_register_source(char *name, EVsource source);
EVclient_sinks EVclient_register_sink_handler(CManager cm, char *name, FMStructDescList list,
                                              EVSimpleHandlerFunc handler, void *data);
EVclient_sinks EVclient_register_raw_sink_handler(CManager cm, char *name, EVRawHandlerFunc handler,
                                                  void *data);

EVclient EVclient_assoc(CManager cm, char *name, char *master_contact, EVclient_sources sources,
                        EVclient_sinks sinks);
EVclient EVclient_assoc_local(CManager cm, char *name, EVmaster master, EVclient_sources sources,
                              EVclient_sinks sinks);
/* Returns 1 once the graph is deployed, or 0 if it never will be. */
int EVclient_ready_wait(EVclient client);
int EVclient_source_active(EVsource source);
unsigned int EVclient_active_sink_count(EVclient client);

/* The graph shuts down when every client is ready to, and one has given a result; or when one
 * forces it. Those that wait get all results, joined by `|`. */
#define DFG_STATUS_SUCCESS 0
#define DFG_STATUS_FAILURE 1

void EVclient_ready_for_shutdown(EVclient client);
int EVclient_shutdown(EVclient client, int result);
int EVclient_force_shutdown(EVclient client, int result);
int EVclient_wait_for_shutdown(EVclient client);
int EVclient_test_for_shutdown(EVclient client);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
