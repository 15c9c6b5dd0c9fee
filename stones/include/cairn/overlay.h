/* Overlays: graphs of stones over several processes, which a plan describes. doc/overlays.md has
 * the file that holds a plan. */
#ifndef CAIRN_OVERLAY_H
#define CAIRN_OVERLAY_H

#include <cairn/remote.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Plans. Any number of threads may use one that none changes. */
typedef struct cairn_plan cairn_plan;

/* Reads an overlay file, and the types and snippets that it names. Its paths start at its own
 * directory. It finds mistakes of YAML; the rest are left to cairn_plan_check. */
CAIRN_API cairn_status cairn_plan_read(const char *path, cairn_plan **plan);
/* The same from text, which may be empty. Paths start at the working directory. */
CAIRN_API cairn_status cairn_plan_parse(const char *text, const char *name, cairn_plan **plan);
/* NULL is ignored. */
CAIRN_API void cairn_plan_free(cairn_plan *plan);

/* A change that fails leaves the plan as it was. */
CAIRN_API cairn_status cairn_plan_add_type(cairn_plan *plan, const cairn_type *type);
/* `settings` may be NULL. */
CAIRN_API cairn_status cairn_plan_add_node(cairn_plan *plan, const char *node,
                                           const char *settings);
/* Adds a stone, or defines one anew. With a NULL `definition` it removes it, and its links. */
CAIRN_API cairn_status cairn_plan_define(cairn_plan *plan, const char *stone,
                                         const char *definition);
/* Each adds or removes links, such as "a -> b" or "a.errors -> c". */
CAIRN_API cairn_status cairn_plan_link(cairn_plan *plan, const char *links);
CAIRN_API cairn_status cairn_plan_unlink(cairn_plan *plan, const char *links);
CAIRN_API cairn_status cairn_plan_place(cairn_plan *plan, const char *stone, const char *node);
/* Gives other code to a stone that has one snippet, or to a name under `snippets`. `file` is for
 * messages, and may be NULL. */
CAIRN_API cairn_status cairn_plan_set_snippet(cairn_plan *plan, const char *name,
                                              const char *source, const char *file);
CAIRN_API cairn_status cairn_plan_set_param(cairn_plan *plan, const char *stone, const char *name,
                                            const char *value);

/* Checks the types along every link, and every snippet. It calls `found`, unless that is NULL, with
 * each mistake, and fails with the first. `host` may be NULL. */
typedef void cairn_mistake_visitor(const char *mistake, void *arg);
CAIRN_API cairn_status cairn_plan_check(const cairn_plan *plan, const cairn_host *host,
                                        cairn_mistake_visitor *found, void *arg);
/* Its nodes, stones and links, with every node absent. It fails if the plan has a mistake. */
CAIRN_API cairn_status cairn_report_plan(const cairn_plan *plan, const cairn_host *host,
                                         cairn_report **report);

/* Being a node. An overlay's name is a path, by default that of its file. It must mean the same on
 * every node, since they find each other through the directory NAME.run. */
typedef struct cairn_overlay cairn_overlay;

/* It is called on a thread of Cairn's, when a node that this one has links with joins or fails. */
typedef void cairn_node_visitor(const char *node, cairn_node_state state, void *arg);

/* All may be left out. Only the host need outlive the call. */
typedef struct cairn_overlay_spec {
    const cairn_plan *plan; /* for a new run; by default the file that the overlay is named for */
    const cairn_host *host; /* with the program's handlers and functions */
    const char *settings;   /* over those of the plan */
    bool running_only;      /* it fails with CAIRN_NOT_FOUND where it would start a run */
    bool resume;            /* it carries on a run in which it failed, even if no node is left */
    cairn_node_visitor *on_node;
    void *arg;
} cairn_overlay_spec;

/* Runs the stones of `node`, which may be NULL if there is only one. If another node is running,
 * this one takes the plan that is in force; otherwise it starts a run. It waits for no other node.
 * CAIRN_IN_USE if that node is running already. */
CAIRN_API cairn_status cairn_overlay_join(const char *name, const char *node,
                                          const cairn_overlay_spec *spec, cairn_overlay **overlay);
/* Gives one of this node's `source` stones to submit to, and its type, which may be left out. Both
 * are valid until the node leaves. Submits give CAIRN_END once the source has ended. */
CAIRN_API cairn_status cairn_overlay_source(cairn_overlay *overlay, const char *name,
                                            cairn_stone **stone, const cairn_type **type);
/* Says that no more will be submitted to a source. */
CAIRN_API cairn_status cairn_overlay_end(cairn_overlay *overlay, const char *source);
/* Waits until every stone has ended, on every node. */
CAIRN_API cairn_status cairn_overlay_wait(cairn_overlay *overlay, double timeout);
/* Ends the program's sources, waits as long as the `timeout` setting says until this node's stones
 * have ended, and frees the node, whatever the status. It fails if an event was lost here, or a
 * stone broke. NULL is ignored. */
CAIRN_API cairn_status cairn_overlay_leave(cairn_overlay *overlay);

/* Steering, from any process. Each gives CAIRN_NOT_FOUND if the overlay is not running. */

/* The plan that is in force, to be changed and deployed. The caller frees it. */
CAIRN_API cairn_status cairn_overlay_plan(const char *name, cairn_plan **plan);

/* It is called with a sentence on each change, such as: moved "sum" from "a" to "b". */
typedef void cairn_change_visitor(const char *change, void *arg);
/* Puts a plan in force. If any running node cannot compile its part, or the overlay does not drain
 * in time where it has to, nothing changes. `changed` may be NULL. CAIRN_IN_USE if the plan came
 * from cairn_overlay_plan, and another has been deployed since. */
CAIRN_API cairn_status cairn_overlay_deploy(const char *name, const cairn_plan *plan,
                                            cairn_change_visitor *changed, void *arg,
                                            double timeout);
/* Ends every source, so that the overlay drains and ends. Nodes that are not running are given up.
 * It does not wait for that. */
CAIRN_API cairn_status cairn_overlay_stop(const char *name);
/* A remote for the node that has `stone` now. It can freeze, thaw, drain, flush and watch; other
 * changes are deployed. */
CAIRN_API cairn_status cairn_overlay_remote(const char *name, const char *stone,
                                            cairn_remote **remote);
/* Nodes that have not answered within `timeout` are silent. */
CAIRN_API cairn_status cairn_report_overlay(const char *name, cairn_report **report,
                                            double timeout);

#ifdef __cplusplus
}
#endif
#endif
