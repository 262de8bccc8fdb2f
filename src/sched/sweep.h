/* How far the searches for overtaken jobs have come along one queue's line, so that the next can go on from there. What
 * a search looks for depends on the room of the machine, so there is a sweep for each of the latest few rooms. */
#pragma once
#include "sched/line.h"

typedef struct {
    Resources free, total;
} Room;

/* Whether a request has to wait for the room, and can. */
static inline bool room_is_awaited(const Room *room, const Resources *request)
{
    return !resources_fit(request, &room->free) && resources_fit(request, &room->total);
}

/* It counts only the jobs that await its room. */
typedef struct {
    Room room;
    int64_t known_depth; /* this many of the first jobs, or all that there are, have been overtaken */
    int64_t passed;      /* so have all the jobs up to and in the following batch, which are this many */
    int64_t priority;
    JobId id;
} Sweep;

/* NULL is the empty set, and g_free frees one. */
typedef struct Sweeps Sweeps;

/* Makes the sweep if it is new. Borrowed until the next call. */
Sweep *sweeps_find(Sweeps **sweeps, const Room *room);

bool sweep_has_passed(const Sweep *sweep, const Place *batch);
void sweep_pass(Sweep *sweep, const Place *batch, int64_t jobs);

/* A job has joined the batch. */
void sweeps_note_newcomer(Sweeps *sweeps, const Place *batch);

/* Jobs leave the batch's place (negative), or come back to it after the batch has moved down the line. */
void sweeps_note_move(Sweeps *sweeps, const Place *batch, int64_t jobs);
