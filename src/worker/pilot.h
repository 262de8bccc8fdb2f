/* The part of a worker that only a glide-in, or pilot job, has: when it must leave its Slurm allocation, and which of
 * its jobs' ends are Slurm's doing. */
#pragma once
#include "base/error.h"
#include "job/run.h"

#include <event2/event.h>

typedef struct Pilot Pilot;

typedef void PilotEnded(void *owner, int64_t run, const RunEnd *end);

/* NULL unless a glide-in's script has started this process. */
Pilot *pilot_begin(struct event_base *loop, PilotEnded *ended, void *owner);
void pilot_free(Pilot *pilot);

/* Makes the machine's ad that of a glide-in. */
void pilot_stamp(const Pilot *pilot, Ad *machine);

void pilot_note_start(Pilot *pilot, double lease);

/* For SIGCONT and the signals that stop a worker, all of which it blocks. */
void pilot_note_signal(Pilot *pilot, int number);

/* Passes the keeper's report on to `ended`, at once or in a moment. Slurm ends an allocation by signalling all its
 * processes in no set order, so a program's end that comes with the worker's own SIGTERM is passed on as an eviction.
 */
void pilot_take_end(Pilot *pilot, int64_t run, const RunEnd *end);

typedef struct {
    double now; /* on clock_boot */
    bool is_joined, is_busy;
    bool has_runs;           /* counting those whose end is not yet stored */
    bool farewell_was_heard; /* the latest, so no order to start is on its way */
} PilotFacts;

typedef enum {
    PILOT_STAY,
    PILOT_SAY_FAREWELL, /* but run any job that crosses it */
    PILOT_REJOIN,       /* one did, so take the farewell back */
    PILOT_LEAVE,
} PilotMove;

/* To be asked each second, until it says to leave. If that is because no server answers, it sets the error. */
PilotMove pilot_review(Pilot *pilot, const PilotFacts *facts, GError **error);
