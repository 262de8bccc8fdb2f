/* What the engine's files share: engine.c decides what goes next and when the DAG ends, attempt.c what becomes of a
 * node, and procs.c what becomes of its jobs. */
#pragma once
#include "dag/engine.h"
#include "dag/lineup.h"

/* What a node can wait for: a script of each kind, or one of these. No limit holds back a node that stands outside the
 * graph. */
enum { TASK_SUBMIT = DAG_SCRIPT_KINDS, TASK_SUBMIT_AT_ONCE, TASKS };

typedef enum { PHASE_PROVISIONING, PHASE_NODES, PHASE_FINAL, PHASE_CLOSING, PHASE_OVER } EnginePhase;

typedef struct {
    int submitted;
    Lineup *parked; /* ready nodes that found the category full */
} CategoryRun;

typedef struct {
    unsigned unmet; /* parents */
    bool is_doomed;
} LinkRun;

struct DagEngine {
    const Dag *dag;
    DagPolicy policy;
    DagListener *listener;
    void *data;
    DagTally tally;
    EnginePhase phase;
    NodeRun *runs; /* these three by index */
    LinkRun *links;
    CategoryRun *categories;
    GHashTable *by_cluster; /* the runs that have jobs */
    Lineup *lines[TASKS];
    Lineup *deferred; /* ranked by time */
    GQueue orders;    /* of DagOrder: those that no limit holds back */
    int submitted;    /* nodes of the graph that have jobs, or have been ordered to */
    int unanswered;   /* DAG_SUBMIT orders */
    int64_t tickets;
    unsigned attempts;
    double next_submission;
    bool is_halted, has_rescued;
};

static inline NodeRun *run_of(const DagEngine *engine, const DagNode *node)
{
    return &engine->runs[node->index];
}

static inline bool is_in_graph(const NodeRun *run)
{
    return run->node->kind == DAG_NODE_JOB || run->node->kind == DAG_NODE_SUBDAG;
}

static inline void engine_tell(const DagEngine *engine, DagNews news)
{
    engine->listener(&news, engine->data);
}

void engine_order(DagEngine *engine, DagOrder order);
void engine_line_up(DagEngine *engine, NodeRun *run, int task, bool at_front);
void engine_defer(DagEngine *engine, NodeRun *run, int task, double until);

/* Counts a node against -maxjobs and its category, or with -1 no longer. */
void engine_count_submitted(DagEngine *engine, const NodeRun *run, int change);

/* Takes up every node where its record left it, and starts none. */
void attempts_restore(DagEngine *engine, const NodeRecord *records);

/* Starts the node if it is unready and waits for nothing. */
void attempt_start(DagEngine *engine, NodeRun *run);
void attempt_set_stage(DagEngine *engine, NodeRun *run, NodeStage stage);

/* The jobs have all ended, or there will be none. */
void attempt_after_jobs(DagEngine *engine, NodeRun *run, int result);

/* Begins and ends the following of the jobs that run->now names. */
void procs_follow(DagEngine *engine, NodeRun *run);
void procs_forget(DagEngine *engine, NodeRun *run);

/* For a NOOP node, in the place of a submission. */
void procs_pretend(DagEngine *engine, NodeRun *run);
