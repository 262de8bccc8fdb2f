/* Keeps the views of a DAG's progress current: its job's ad, the table in DAG.dagman.out, the node status file and the
 * picture. Each is renewed soon after a change, but not once for each change. */
#pragma once
#include "dag/own_job.h"

typedef struct {
    double due; /* by clock_boot */
    bool is_stale;
} View;

/* The caller sets the first four, which are borrowed, and zeroes the rest. */
typedef struct {
    const Dag *dag;
    const DagOptions *options;
    DagEngine *engine;
    OwnJob *own;
    View ad, status, picture;
    unsigned picture_serial;
} Views;

void views_note_change(Views *views);

/* Renews the views that are stale and due. It fails only if the server is lost. */
bool views_renew(Views *views, GError **error);

/* When that is to be called again, by clock_boot; INFINITY if nothing is stale. */
double views_wake_time(const Views *views);

/* Renews every view at once, at the beginning or at the end. */
bool views_renew_all(Views *views, bool is_last, GError **error);
