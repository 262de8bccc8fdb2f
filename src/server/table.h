/* The jobs in the queue, by id. A Job stays where it is in memory until it is removed. */
#pragma once
#include "sched/sched.h"

typedef struct {
    JobId id;
    Ad *ad;
    SchedJob *scheduled; /* while the scheduler knows it, which hands the Job back as the owner */
    bool dormant;        /* max_materialize or max_idle keeps it out of sight for now */
    bool counts_as_idle; /* in its cluster's `idle` */
    bool leaving;        /* it goes to the history once its events are written, and nothing can change it */
} Job;

typedef struct {
    int size;
    int queued;
    int first; /* no job before this one is still queued */
    int dormant;
    int woken;  /* no job before this one is dormant */
    int idle;   /* the jobs that wait or are held */
    Job jobs[]; /* by proc; one that has left has no ad */
} Cluster;

typedef struct JobTable JobTable;

JobTable *table_new(void);
void table_free(JobTable *table);

/* A cluster's jobs must be inserted in order. Keeps a reference to the ad. */
Job *table_insert(JobTable *table, JobId id, int cluster_size, const Ad *ad);

/* A cluster goes with its last job. */
void table_remove(JobTable *table, Job *job);

/* Each gives NULL if there is none. */
Cluster *table_cluster(const JobTable *table, int id);
Job *table_job(const JobTable *table, JobId id);
Job *table_first_from(const JobTable *table, JobId id);

static inline Cluster *cluster_of(Job *job)
{
    return (Cluster *)((char *)(job - job->id.proc) - offsetof(Cluster, jobs));
}
