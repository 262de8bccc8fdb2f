/* The files that show the whole DAG at one moment. Each replaces the one before it whole. */
#pragma once
#include "dag/engine.h"
#include "dag/rescue.h"

/* For the rescue files, the save points and the picture. It borrows the engine. */
DagProgress snapshot_progress(const DagEngine *engine);

/* The NODE_STATUS_FILE. */
bool snapshot_status(const Dag *dag, const DagOptions *options, const DagEngine *engine, bool is_last, GError **error);

typedef struct {
    double start_time;
    int id, parent_id; /* clusters; 0 for none */
    int rescue_number;
} DagMetrics;

/* DAG.metrics, at the end. */
bool snapshot_metrics(const Dag *dag, const DagOptions *options, const DagEngine *engine, const DagMetrics *metrics,
                      GError **error);
