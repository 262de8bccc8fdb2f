#include "cli/pace.h"

#include <math.h>

/* The past is forgotten in stretches at least this long, since jobs that start together end together. */
enum { STRETCH_SECONDS = 60, STRETCH_ENDS = 50, STRETCH_WAVES = 2 };

static void note_end(Pace *pace, PaceMark end, int64_t running)
{
    pace->last_end = end;
    if (end.time - pace->newer.time < STRETCH_SECONDS ||
        end.ended - pace->newer.ended < MAX(STRETCH_ENDS, STRETCH_WAVES * running))
        return;
    pace->older = pace->newer;
    pace->newer = end;
}

double pace_seconds_left(Pace *pace, const int64_t counts[PHASES], double now)
{
    int64_t ended = counts[PHASE_SUCCEEDED] + counts[PHASE_FAILED], running = counts[PHASE_RUNNING];

    if (!pace->older.time && (running || ended)) {
        pace->last_end = pace->began ? (PaceMark){pace->began, 0} : (PaceMark){now, ended};
        pace->older = pace->newer = pace->last_end;
    }
    if (ended > pace->last_end.ended)
        note_end(pace, (PaceMark){now, ended}, running);
    if (!running || ended <= pace->older.ended)
        return NAN;

    double each = (pace->last_end.time - pace->older.time) / (double)(pace->last_end.ended - pace->older.ended);
    double left = each * (double)(running + counts[PHASE_WAITING]) - (now - pace->last_end.time);
    return left > 0 ? left : NAN;
}
