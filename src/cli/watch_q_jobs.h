/* The jobs of condor_watch_q. The queue says once which logs to read, and the logs say how the jobs fare. The server is
 * asked again only for the names of clusters that turn up in the logs later. */
#pragma once
#include "cli/watch_q_page.h"
#include "client/client.h"

typedef enum { BY_BATCH, BY_LOG, BY_CLUSTER } Grouping;

typedef struct {
    LogTracker tracker;
    GHashTable *facts; /* the id of a cluster -> what the server has said of it */
    Grouping grouping;
    bool abbreviates, shows_managers, only_found_clusters, shows_ended;
    double seconds_shown; /* without shows_ended: how long a row stays after its last job has left */
} WatchedJobs;

WatchedJobs watched_jobs_new(void);
void watched_jobs_clear(WatchedJobs *jobs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WatchedJobs, watched_jobs_clear)

/* Adds the logs of the jobs in the queue that satisfy the constraint, and warns of each cluster that has none. */
bool watched_jobs_find(WatchedJobs *jobs, const Expr *constraint, GError **error);

/* Reads what is new in the logs. */
void watched_jobs_update(WatchedJobs *jobs);

/* An array that owns the PageRows to show, and the sum of all rows. */
GPtrArray *watched_jobs_rows(const WatchedJobs *jobs, PageRow *sum);
