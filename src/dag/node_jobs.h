/* Makes a node's jobs from its submit description, which is read only now, and from its VARS. */
#pragma once
#include "dag/own_job.h"

/* All are borrowed. */
typedef struct {
    const DagOptions *options;
    const Config *config;
    const OwnJob *own;
    const DagTally *tally;
    const char *nodes_log; /* absolute */
} NodeSetting;

/* Sends the jobs to the client, which has begun that cluster. Returns the cluster's ad for the commit, and sets *jobs.
 * `warnings` receives sentences to g_free. NULL on error, after which the client is good only for freeing. */
Ad *node_jobs_send(const NodeSetting *setting, const NodeRun *run, Client *client, int cluster, int *jobs,
                   GPtrArray *warnings, GError **error);
