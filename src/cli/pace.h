/* How long some jobs will still take, judged by how fast they have lately been ending. Times are in seconds. */
#pragma once
#include "job/phase.h"

typedef struct {
    double time;
    int64_t ended;
} PaceMark;

/* Begin with {0}, or with {.began = ...} if it is known when the first job started. */
typedef struct {
    double began;
    PaceMark older, newer; /* the pace is measured from the older */
    PaceMark last_end;
} Pace;

/* Takes in the counts as they are now, and must be called whenever they change. Returns the time until the jobs that
 * run or wait have ended. That is NAN if none runs, if none has ended yet, or if the last are overdue. */
double pace_seconds_left(Pace *pace, const int64_t counts[PHASES], double now);
