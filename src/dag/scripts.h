/* Runs the nodes' PRE, POST and HOLD scripts, as children of this process. */
#pragma once
#include "dag/engine.h"

typedef struct DagScripts DagScripts;

/* Borrows the engine, and tells it of each script's end. `dag_id` is for $DAGID. */
DagScripts *scripts_new(DagEngine *engine, int dag_id);

/* Kills those that still run. */
void scripts_free(DagScripts *scripts);

/* One that cannot be started ends at once, with 1. */
void scripts_start(DagScripts *scripts, NodeRun *run, DagScriptKind kind);

void scripts_reap(DagScripts *scripts);
void scripts_kill_abandoned(DagScripts *scripts);

/* The script's words, with each that is one of the $MACROS replaced. The caller frees them. */
GStrv script_words(const NodeRun *run, DagScriptKind kind, const DagTally *tally, int dag_id);
