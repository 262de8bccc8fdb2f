/* The followed jobs, as a client has last heard of them. It keeps a byte for each job. */
#pragma once
#include "job/id.h"
#include "job/phase.h"

/* Called when a job enters another phase. The row is borrowed, is NULL for PHASE_LOST, and has:
 *
 *   always      ClusterId, TotalSubmitProcs, Owner, QDate, Cmd, Iwd; and if it has them, JobBatchName, UserLog,
 *               DAGManJobId, JobUniverse, OtherJobRemoveRequirements and JobStartDate
 *   running     RemoteHost, NumJobStarts
 *   held        HoldReason, HoldReasonCode
 *   succeeded   ExitCode
 *   failed      ExitBySignal, and ExitCode or ExitSignal
 *   removed     RemoveReason, unless max_materialize or max_idle still kept it out of the queue
 *   of a DAG    DAG_NodesTotal, DAG_NodesDone, DAG_NodesFailed, DAG_NodesFutile, DAG_JobsRunning, DAG_JobsHeld
 *
 * Long texts are cut. A phase that is soon over may be skipped. A final one is told once, and is the last. */
typedef void PhaseHandler(JobId job, JobPhase phase, const Ad *row, void *data);

typedef struct {
    int id;
    Ad *row;                /* the latest */
    int64_t counts[PHASES]; /* of its followed jobs; the unseen are not counted */
    int64_t began;          /* when the first of them started; 0 if none has */
    int size;
    uint8_t marks[];
} FollowedCluster;

typedef struct {
    GTree *clusters; /* id -> FollowedCluster */
    int64_t counts[PHASES];
    PhaseHandler *handler; /* may be NULL */
    void *data;
} Roster;

Roster roster_new(PhaseHandler *handler, void *data);
void roster_clear(Roster *roster);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Roster, roster_clear)

void roster_note(Roster *roster, const Ad *row);

/* Before and after the server tells of all jobs. Those that were under way and are not mentioned between the two are
 * lost, and so are those of a known cluster that `expected` (of JobId; may be NULL) selects. */
void roster_begin_count(Roster *roster);
void roster_end_count(Roster *roster, const GArray *expected);

/* Whether a job that the id selects has been heard of. */
bool roster_knows(const Roster *roster, JobId id);

/* Of counts by phase: the jobs that wait, run or are held. */
int64_t count_under_way(const int64_t counts[PHASES]);
