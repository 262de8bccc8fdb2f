/* DAG.nodes.log, in which the server writes the events of all the nodes' jobs, followed as it grows. */
#pragma once
#include "dag/node_run.h"

#include <event2/event.h>

/* The events that are asked for. */
#define NODES_LOG_MASK "0,1,2,4,5,7,8,9,10,11,12,13,16,17,24,27,35,36"

/* What precedes the node's name in a submit event. */
#define NODES_LOG_NOTE "DAG Node: "

typedef struct NodesLog NodesLog;

/* Creates the log, or with `is_new` empties it. The loop takes a turn whenever it grows. NULL on error. */
NodesLog *nodes_log_open(struct event_base *loop, const char *path, bool is_new, GError **error);
void nodes_log_free(NodesLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NodesLog, nodes_log_free)

/* The loop also takes a turn when this file, if it exists now, is deleted or renamed. */
void nodes_log_watch_too(const NodesLog *log, const char *path);

/* The event's texts last until the next call. False at the end of the log for now, or, with *error set, on error. */
bool nodes_log_next(NodesLog *log, NodeEvent *event, GError **error);
