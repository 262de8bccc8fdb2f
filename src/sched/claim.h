/* What a running job holds: a grant on a machine, a weight in its submitter's and group's accounts, and units of
 * limits. */
#pragma once
#include "sched/board.h"

struct Claim {
    Submitter *submitter;
    SchedMachine *machine; /* NULL if it is on none */
    Grant grant;
    double weight;
    LimitSet *limits;
    char *kind; /* see job_kind */
    double start_time;
    double end_time; /* by its duration limits, or INFINITY; known while it is open */
    bool leaving;    /* the job is being stopped */
};

/* What a job of the queue would hold on a machine or a ghost that it matches. It is counted nowhere. */
Claim *claim_draft(Board *board, const ClassQueue *queue, const Need *need, const Match *match, SchedMachine *machine);

/* What a job's ad says that it holds. It is counted nowhere, and on no machine. */
Claim *claim_from_ad(Board *board, const Ad *job, const Resources *amounts);

/* Writes what claim_from_ad needs besides the amounts. */
void claim_provision(const Claim *claim, Ad *job);

void claim_free(Claim *claim);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Claim, claim_free)

/* Counts the claim in the accounts (1) or out of them (-1), and nothing else, so a caller can try out what if. */
void claim_count(Board *board, const Claim *claim, int jobs);

/* Makes the job run with the claim, weighed afresh, or stop and hand it back. Each wakes whatever that may unblock. */
void claim_open(Board *board, SchedJob *job, Claim *claim);
Claim *claim_close(Board *board, SchedJob *job);

/* Whether the machine runs fewer of the queue's kind than max_per_machine allows. */
bool queue_is_below_most(const ClassQueue *queue, const SchedMachine *machine);

/* That, and the two could ever match. */
bool queue_may_add_to(Board *board, const ClassQueue *queue, const SchedMachine *machine);

void claim_mark_leaving(Claim *claim);

/* A new array of all running jobs. */
GPtrArray *claims_running_jobs(const Board *board);

/* The machine as it will be when the leaving jobs have gone and the newcomers have their promised room. */
Ghost *claims_foresee(const SchedMachine *machine);
