/* The jobs of a trace: a Standard Workload Format file, or what `kuntur history -json` or `condor_history -json`
 * prints. Either may be gzipped. Times are the trace's own seconds. */
#pragma once
#include "classad/ad.h"
#include "sched/name_set.h"

/* There may be millions of these, so jobs that ask for the same share one ad. */
typedef struct {
    int64_t cluster; /* or the job's number in an SWF file */
    int32_t proc;    /* negative in an SWF file */
    guint user;      /* an index of the workload's users */
    double submit_time, run_time;
    const Ad *ad; /* the Owner, the requests and whatever else a policy reads */
} WorkloadJob;

typedef struct {
    char *name;       /* of the file, for messages */
    GArray *jobs;     /* of WorkloadJob, by submit time and then by id */
    GPtrArray *users; /* their names */
    guint skipped;    /* jobs that never ran on a machine, whose times or cores are unknown, or that came before */
    int64_t cores;    /* of the pool that it came from; 0 if it does not say */
    double epoch;     /* the time since 1970 of the trace's second 0 */

    /* Private. */
    GHashTable *user_indexes, *ads, *values;
} Workload;

/* Is told now and then what fraction of a long task is done, or NAN if that is unknown. */
typedef struct {
    void (*report)(double fraction, void *data); /* may be NULL */
    void *data;
} Progress;

/* The path "-" is standard input. Beyond what the scheduler itself reads, jobs keep only the `wanted` attributes.
 * NULL on error, which a trace without jobs is. */
Workload *workload_read(const char *path, const NameSet *wanted, const Progress *progress, GError **error);
void workload_free(Workload *workload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workload, workload_free)

static inline const WorkloadJob *workload_job(const Workload *workload, guint index)
{
    return &g_array_index(workload->jobs, WorkloadJob, index);
}

/* When the first job was submitted, since 1970. */
static inline double workload_start(const Workload *workload)
{
    return workload->epoch + (workload->jobs->len ? workload_job(workload, 0)->submit_time : 0);
}

/* "17" or "17.0" */
void workload_append_id(GString *out, const WorkloadJob *job);

/* For the readers. The job's ad has no parent, and is borrowed. */
void workload_add(Workload *workload, WorkloadJob job, const char *user);

/* A time or an amount beyond this is refused as a mistake. */
#define WORKLOAD_LARGEST 1e12
