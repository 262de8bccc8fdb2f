/* The loop that joins a DAG's engine to the world: it tells the engine what happens and carries out its orders.
 * Private to this folder: dagman.c sets the parts up. */
#pragma once
#include "base/fd.h"
#include "dag/jobstate.h"
#include "dag/node_submitter.h"
#include "dag/nodes_log.h"
#include "dag/scripts.h"
#include "dag/views.h"

typedef struct {
    const DagOptions *options;
    Config *config;
    Dag *dag;
    OwnJob own;
    struct event_base *loop;
    Fd signals; /* a signalfd */
    Logbook *logbook;
    NodesLog *log;
    int64_t events, events_seen_before;
    GArray *known_ends; /* of NodeEvent: see recovery_settle; NULL once they are told */
    DagEngine *engine;
    DagScripts *scripts;
    NodeSubmitter *submitter;
    JobstateLog *jobstate;
    Views views;
    char *halt_file;
    bool is_halted;
    enum { DRIVER_RUNNING, DRIVER_STOPPED, DRIVER_FINISHED } state;
} DagDriver;

/* The engine's listener; its data is the driver. */
DagListener driver_listen;

/* Returns when the state is no longer DRIVER_RUNNING, or on error. */
bool driver_run(DagDriver *driver, GError **error);
