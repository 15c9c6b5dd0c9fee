/* Each of these makes the call of <evpath.h> whose name lacks the R, on the manager at the other
 * end of a connection, and waits for it. It gives -1 or NULL if the connection closes, or if that
 * process has CAIRN_CONTROL=off. */
#ifndef CAIRN_REVPATH_H
#define CAIRN_REVPATH_H

#include "evpath.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

EVstone REValloc_stone(CMConnection conn);
void REVfree_stone(CMConnection conn, EVstone stone);
int REVdestroy_stone(CMConnection conn, EVstone stone);

/* A handler is the name of a function that the far process exports, or "dll:PATH:FUNCTION". */
EVaction REVassoc_terminal_action(CMConnection conn, EVstone stone, FMStructDescList list,
                                  char *handler);
EVaction REVassoc_filter_action(CMConnection conn, EVstone stone, FMStructDescList list,
                                char *handler, EVstone output);
EVaction REVassoc_split_action(CMConnection conn, EVstone stone, EVstone *outputs);
EVaction REVassoc_bridge_action(CMConnection conn, EVstone stone, attr_list contact,
                                EVstone target);
EVaction REVassoc_store_action(CMConnection conn, EVstone stone, EVstone output, int limit);
EVaction REVassoc_immediate_action(CMConnection conn, EVstone stone, char *spec);
EVaction REVassoc_multi_action(CMConnection conn, EVstone stone, char *spec);

EVstone REVcreate_terminal_action(CMConnection conn, FMStructDescList list, char *handler);
EVstone REVcreate_split_action(CMConnection conn, EVstone *outputs);
EVstone REVcreate_bridge_action(CMConnection conn, attr_list contact, EVstone target);
EVstone REVcreate_store_action(CMConnection conn, EVstone output, int limit);
EVstone REVcreate_immediate_action(CMConnection conn, char *spec, EVstone *outputs);
EVstone REVcreate_stone_action(CMConnection conn, char *spec);
EVstone REVcreate_auto_stone(CMConnection conn, int seconds, int microseconds, char *spec,
                             EVstone output);
void REVenable_auto_stone(CMConnection conn, EVstone stone, int seconds, int microseconds);

int REVstone_set_output(CMConnection conn, EVstone stone, int port, EVstone output);
int REVaction_set_output(CMConnection conn, EVstone stone, EVaction action, int port,
                         EVstone output);
void REVstone_add_split_target(CMConnection conn, EVstone stone, EVstone output);
int REVaction_add_split_target(CMConnection conn, EVstone stone, EVaction action, EVstone output);
void REVstone_remove_split_target(CMConnection conn, EVstone stone, EVstone output);
void REVaction_remove_split_target(CMConnection conn, EVstone stone, EVaction action,
                                   EVstone output);

void REVclear_stored(CMConnection conn, EVstone stone, EVaction store);
int REVfreeze_stone(CMConnection conn, EVstone stone);
int REVunfreeze_stone(CMConnection conn, EVstone stone);
int REVdrain_stone(CMConnection conn, EVstone stone);
int REVtransfer_events(CMConnection conn, EVstone from, EVstone to);
void REVstall_stone(CMConnection conn, EVstone stone);
void REVunstall_stone(CMConnection conn, EVstone stone);

/* It gives a copy, which the caller frees. */
attr_list REVextract_attr_list(CMConnection conn, EVstone stone);
void REVset_attr_list(CMConnection conn, EVstone stone, attr_list list);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
