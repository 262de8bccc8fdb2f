/* What to ask of Slurm, and when. It is pure: a driver tells it the time, the demand, what workers are there and what
 * each command said, and runs one command at a time. So a listing is always later than the commands before it.
 *
 * An allocation has a name before sbatch runs, and only a listing can end it. Whatever Slurm has under this pool's
 * prefix that is no allocation is cancelled. */
#pragma once
#include "glidein/slurm.h"
#include "sched/sched.h"

typedef enum { WORKER_ABSENT, WORKER_PRESENT, WORKER_LEAVING } WorkerPresence;

/* The allocations of one kind. It is read-only outside the planner, like an Allocation. */
typedef struct {
    GlideinKind *kind;
    void *owner;
    unsigned to_ask;
    double surplus_since; /* INFINITY while every pending allocation is wanted */

    char *fault; /* why it asks for one at a time, and not before `retry_time`; or NULL */
    bool fault_is_of_sbatch;
    unsigned failures; /* in a row */
    double retry_time;
} Squad;

typedef struct {
    char *name;   /* of its job in Slurm, and of its worker */
    Squad *squad; /* NULL once it is to be cancelled */
    char *token;  /* the id of its worker's, or NULL; the driver sets it */
    int64_t id;   /* Slurm's; 0 while that is unknown */
    SlurmPhase phase;
    char *reason; /* Slurm's, for its phase */
    double phase_time;

    WorkerPresence presence;
    double joined_time, seen_time; /* NAN until its worker has been there */
    bool said_farewell;
    bool is_inherited; /* from an earlier server, in whose absence it may have failed */
    bool is_unwanted;  /* it is to be cancelled if it is still pending */
    bool was_told;     /* scancel has run for it since the last listing */
} Allocation;

typedef struct {
    /* Its id or its squad has changed. */
    void (*changed)(void *owner, const Allocation *allocation);
    /* It is about to be freed. If it has failed, returns what is known of the cause, for the planner to free. */
    char *(*ended)(void *owner, const Allocation *allocation, bool failed);
} PlannerHandlers;

typedef struct Planner Planner;

/* Copies the prefix of the allocations' names, and takes over the dice that give the rest. */
Planner *planner_new(const char *prefix, GRand *dice, const PlannerHandlers *handlers, void *owner);
void planner_free(Planner *planner);

void planner_set_time(Planner *planner, double now);

/* Takes over the kind. */
Squad *planner_add_squad(Planner *planner, GlideinKind *kind, void *owner);
void planner_remove_squad(Planner *planner, Squad *squad);

/* Takes back a stored allocation. The squad may be NULL, and the id 0. */
Allocation *planner_restore(Planner *planner, Squad *squad, const char *name, int64_t id);

/* Both in the order in which they came. */
const GPtrArray *planner_squads(const Planner *planner);
const GPtrArray *planner_allocations(const Planner *planner);

/* Whether it will want nothing until a squad is added. */
bool planner_is_at_rest(const Planner *planner);

/* Why the latest squeue or scancel failed; NULL if it did not. */
const char *planner_trouble(const Planner *planner);

/* Returns whether the worker has just come for the first time. */
bool planner_see_worker(Planner *planner, Allocation *allocation, WorkerPresence presence);

/* The first fills in `coming` and `more`, and the second acts on the scheduler's answer. */
void planner_ask(const Planner *planner, const Squad *squad, SchedDemand *demand);
void planner_answer(Planner *planner, Squad *squad, const SchedDemand *demand);

typedef enum { STEP_NONE, STEP_LIST, STEP_SUBMIT, STEP_CANCEL, STEP_WITHDRAW } StepKind;

typedef struct {
    StepKind kind;
    Allocation *allocation; /* to submit; it is new, and must be stored first */
    const GArray *ids;      /* of int64_t: to cancel, or to withdraw if they are pending */
} Step;

/* The next command. Unless there is none, one of the four below must follow. */
Step planner_next(Planner *planner);

void planner_submitted(Planner *planner, Allocation *allocation, int64_t id);
void planner_refused(Planner *planner, Allocation *allocation, const char *failure, bool is_unsure);
void planner_listed(Planner *planner, const GArray *jobs, const char *failure); /* one of the two is NULL */
void planner_cancelled(Planner *planner, const char *failure);
