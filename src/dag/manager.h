/* The DAG's own job: DAG.condor.sub, which runs condor_dagman in the scheduler universe, and the files of earlier runs
 * that stand in its way. */
#pragma once
#include "dag/graph.h"

typedef struct {
    Dag *dag; /* as dag_examine gives it */
    Config *config;
    char *config_file; /* the DAG's own, as an absolute path, or NULL */
    char *rescue;      /* the file from which the run would start, or NULL */
} DagPlan;

void dag_plan_clear(DagPlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DagPlan, dag_plan_clear)

/* Reads the DAG and its configuration, and changes no file. Mistakes in the DAG are left in plan->dag. */
bool dag_plan_read(DagPlan *plan, const DagOptions *options, GError **error);

/* Refuses the files of an earlier run, or with -force clears them away, and writes DAG.condor.sub; with -do_recurse,
 * those of the SUBDAGs too. */
bool dag_plan_carry_out(DagPlan *plan, const DagOptions *options, GError **error);

/* Writes DAG_FILE.condor.sub for a SUBDAG of the DAG that has these options, replacing any that exists. Like
 * `dag_file`, it is relative to the current folder, which must be the node's. A mistake in the inner DAG is left for
 * its own condor_dagman to report. `priority` is the node's; a retry keeps the rescue files that -force would put
 * aside. */
bool subdag_prepare(const DagOptions *outer, const char *dag_file, int priority, bool is_retry, GError **error);

/* The text of DAG.condor.sub, for the caller to free. NULL on error. */
char *manager_description(const DagPlan *plan, const DagOptions *options, GError **error);
