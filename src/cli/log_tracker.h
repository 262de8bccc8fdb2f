/* The state of each job in some event logs, as condor_watch_q counts it. It reads each record once. */
#pragma once
#include "job/id.h"

/* In the order of the table's columns. */
typedef enum {
    LOGGED_REMOVED,
    LOGGED_HELD,
    LOGGED_SUSPENDED,
    LOGGED_IDLE,
    LOGGED_RUNNING,
    LOGGED_DONE,
    LOGGED_STATES
} LoggedState;

typedef struct {
    int id;
    const char *log;    /* the first that tells of it */
    GHashTable *states; /* proc -> LoggedState */
    int64_t counts[LOGGED_STATES];
    double ended; /* when a job last left none of the others in the queue */
} LoggedCluster;

typedef struct {
    GHashTable *readers; /* path -> EventlogReader, or NULL while the log has yet to appear */
    GTree *clusters;     /* id -> LoggedCluster */
    GHashTable *wanted;  /* a set of the only clusters to count, unless it is empty */
    int64_t least_cluster;
    bool dates_ends_when_read;
} LogTracker;

LogTracker log_tracker_new(void);
void log_tracker_clear(LogTracker *tracker);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LogTracker, log_tracker_clear)

/* A log that cannot be opened gets a warning, unless it may come later. Either way it is tried again. */
void log_tracker_add(LogTracker *tracker, const char *path, bool may_come_later);

/* Reads what is new. A log that cannot be read gets a message and is dropped. */
void log_tracker_read(LogTracker *tracker);

static inline bool logged_state_is_active(LoggedState state)
{
    return state != LOGGED_REMOVED && state != LOGGED_DONE;
}

int64_t logged_count_active(const int64_t counts[LOGGED_STATES]);
