/* The job as which condor_dagman runs, and what it asks of the server apart from submissions. Run by hand, it has no
 * job, and the requests about that do nothing. */
#pragma once
#include "client/client.h"
#include "dag/engine.h"

typedef struct {
    Ad *ad;   /* as of the start of this run; empty if there is no job */
    JobId id; /* cluster 0 if there is none */
    char *batch_name, *batch_id;
    const char *nodes_log; /* borrowed, and set by the caller: where the server is to tell of an edit of the limits */
    Client *client;        /* NULL until it is needed */
    bool is_cut_off;       /* the server could not be reached */
} OwnJob;

/* The job must be zeroed. */
bool own_job_init(OwnJob *job, const DagOptions *options, GError **error);
void own_job_clear(OwnJob *job);

/* A word that is the same for every run of the job, and for no other job. The caller frees it. */
char *own_job_identity(const OwnJob *job);

/* A connection for the caller to free. NULL on error. */
Client *own_job_connect(OwnJob *job, GError **error);

/* Gives the handler each of the clusters' jobs that is in the queue, then each in the history. A job that moves
 * meanwhile comes twice, and none is missed. `ids` is an array of JobId. */
bool own_job_find(OwnJob *job, const GArray *ids, RowHandler *handler, void *data, GError **error);

bool own_job_remove(OwnJob *job, const GArray *ids, const char *reason, GError **error);

/* Sets *is_removed to whether SIGUSR1 means that the DAG is to end, since a hold sends that signal too. */
bool own_job_is_removed(OwnJob *job, bool *is_removed, GError **error);

/* Sets *is_ready to whether the PROVISIONER node's job has set its ProvisionerState to say so. */
bool own_job_is_provisioned(OwnJob *job, int cluster, bool *is_ready, GError **error);

/* Shows the progress in the job's ad, and takes from there the limits that condor_qedit has changed. */
bool own_job_report(OwnJob *job, const DagTally *tally, DagPolicy *policy, GError **error);

/* Keeps the exit code in the job's ad. If the server dies before it has heard of the exit, it starts the job again,
 * and own_job_undelivered_exit is then that code; else it is -1. */
bool own_job_conclude(OwnJob *job, int exit_code, GError **error);
int own_job_undelivered_exit(const OwnJob *job);
