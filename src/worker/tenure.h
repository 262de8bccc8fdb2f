/* A worker's stay in a Slurm allocation: when it must leave, and which of its jobs' ends are Slurm's doing. */
#pragma once
#include "base/error.h"
#include "job/run.h"

#include <event2/event.h>

typedef struct Tenure Tenure;

typedef void TenureEnded(void *owner, int64_t run, const RunEnd *end);

/* NULL unless a glide-in's script has started this process. */
Tenure *tenure_begin(struct event_base *loop, TenureEnded *ended, void *owner);
void tenure_free(Tenure *tenure);

/* Makes the machine's ad that of a glide-in. */
void tenure_stamp(const Tenure *tenure, Ad *machine);

void tenure_note_start(Tenure *tenure, double lease);

/* For SIGCONT and the signals that stop a worker, all of which it blocks. */
void tenure_note_signal(Tenure *tenure, int number);

/* Passes the keeper's report on to `ended`, at once or in a moment. Slurm ends an allocation by signalling all its
 * processes in no set order, so a program's end that comes with the worker's own SIGTERM is passed on as an eviction.
 */
void tenure_take_end(Tenure *tenure, int64_t run, const RunEnd *end);

typedef struct {
    double now; /* on clock_boot */
    bool is_joined, is_busy;
    bool has_runs;           /* counting those whose end is not yet stored */
    bool farewell_was_heard; /* the latest, so no order to start is on its way */
} TenureFacts;

typedef enum {
    TENURE_STAY,
    TENURE_SAY_FAREWELL, /* but run any job that crosses it */
    TENURE_REJOIN,       /* one did, so take the farewell back */
    TENURE_LEAVE,
} TenureMove;

/* To be asked each second, until it says to leave. If that is because no server answers, it sets the error. */
TenureMove tenure_review(Tenure *tenure, const TenureFacts *facts, GError **error);
