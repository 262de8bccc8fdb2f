/* How far a running DAG and each of its nodes have come: what the engine decides and everything else reports. */
#pragma once
#include "dag/graph.h"
#include "job/event.h"
#include "job/id.h"

/* A node passes through these in order, leaving out those that it has no use for. A retry begins again. */
typedef enum {
    STAGE_UNREADY,    /* it waits for its parents */
    STAGE_PRE,        /* its PRE script waits or runs */
    STAGE_READY,      /* it waits to be submitted */
    STAGE_SUBMITTING, /* the server may or may not have its jobs */
    STAGE_QUEUED,
    STAGE_POST,
    STAGE_DONE,
    STAGE_FAILED,
    STAGE_FUTILE, /* an ancestor has failed */
    STAGES,
} NodeStage;

/* A result is an exit code, the negative of a signal's number, or one of these, which scripts know from HTCondor. */
enum {
    RESULT_NO_PRE = -1,
    RESULT_NOT_SUBMITTED = -1001,
    RESULT_REMOVED = -1002,
    RESULT_PRE_FAILED = -1004,
};

typedef enum { PROC_DORMANT, PROC_IDLE, PROC_RUNNING, PROC_HELD, PROC_ENDED, PROC_STATES } ProcState;

typedef struct {
    ProcState state;
    int result; /* once it has ended */
} NodeProc;

/* All that a later process needs in order to go on with a node; the nodes log has the rest. */
typedef struct {
    NodeStage stage;
    int retry;
    int cluster, jobs; /* of this attempt; 0 if it has submitted nothing */
    int pre_result, job_result;
    int result; /* the one that decided the attempt */
} NodeRecord;

typedef struct {
    const DagNode *node;
    NodeRecord now;
    NodeProc *procs; /* now.jobs of them, from the submission until the attempt ends; else NULL */
    int ended, failures, holds, refusals;
    unsigned unmet;    /* links */
    unsigned sequence; /* numbers the attempts of all nodes */
    bool abandoned;    /* the DAG has ended without it, and it stays as it was */
} NodeRun;

/* $(DAG_STATUS) */
typedef enum {
    DAG_OK = 0,
    DAG_ERROR = 1,
    DAG_NODE_FAILED = 2,
    DAG_ABORTED = 3,
    DAG_REMOVED = 4,
    DAG_HALTED = 6,
} DagStatus;

enum { DAG_EXIT_OK = 0, DAG_EXIT_FAILED = 1, DAG_EXIT_REMOVED = 2, DAG_EXIT_RESTART = 3 };

typedef struct {
    DagStatus status;
    bool is_ending; /* no more nodes start but the FINAL one */
    int exit_code;  /* if it is ending; a FINAL node may change it */
    unsigned total; /* of nodes; as in HTCondor, SERVICE nodes are counted neither here nor by stage */
    unsigned nodes[STAGES];
    int64_t jobs[PROC_STATES];
    int64_t jobs_submitted, jobs_failed; /* since this process began, like those that have ended */
    int scripts[DAG_SCRIPT_KINDS];       /* that run */
} DagTally;

/* An event of the nodes log. */
typedef struct {
    JobEvent event;
    JobId id;
    int result;         /* of a termination */
    const char *detail; /* its second line: the reason for a hold, the note of a submission */
    int64_t time;
    bool is_replayed; /* an earlier process has seen it */
} NodeEvent;

static inline bool stage_has_jobs(NodeStage stage)
{
    return stage == STAGE_SUBMITTING || stage == STAGE_QUEUED;
}

static inline const char *dag_script_name(DagScriptKind kind)
{
    return kind == DAG_SCRIPT_PRE ? "PRE" : kind == DAG_SCRIPT_POST ? "POST" : "HOLD";
}

/* The id of the node's last job; HTCondor's stand-ins for a node that has none. */
static inline JobId node_job_id(const NodeRun *run)
{
    if (run->now.cluster)
        return (JobId){run->now.cluster, run->now.jobs - 1};
    return run->now.job_result ? (JobId){-1, -1} : (JobId){0, INT32_MAX};
}
