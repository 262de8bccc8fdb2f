/* The processes of jobs, from their start until none is left.
 *
 * The calling process becomes a subreaper, as each job's first process is. So a process cannot leave its job while the
 * first one lives, and whatever the caller inherits is a stray: it belongs to a job that has ended, and is killed.
 * The caller blocks every signal, has no other children, and uses this from its main thread. */
#pragma once
#include "proc/freezer.h"
#include "proc/meter.h"
#include "proc/spawn.h"

#include <event2/event.h>

typedef struct Custody Custody;

/* Each run is reported as ended once, and before that as started if its program was executed. */
typedef struct {
    void (*started)(void *owner, int64_t run);
    void (*ended)(void *owner, int64_t run, const RunEnd *end);
    MeterHandler *measured; /* these two come only between the others */
    FreezerHandler *froze;
} RunHandlers;

Custody *custody_new(struct event_base *loop, const RunHandlers *handlers, void *owner);

/* For when no run is left. Waits until the scratch folders are deleted. */
void custody_free(Custody *custody);

/* Takes over the program. The run is killed `lease` seconds after the last renewal, or if that is past, not started. */
void custody_start(Custody *custody, int64_t run, Program *program, double lease);

/* Renews, from `beat` on clock_boot, the leases that have not yet run out. */
void custody_renew(Custody *custody, double beat);

/* Sends the signal to the run's first process, and kills the whole run after `grace` seconds. It then ends as evicted.
 * A frozen run is continued. A second stop can only shorten the grace. A run that has ended is left as it is. */
void custody_stop(Custody *custody, int64_t run, int signal_number, double grace);

/* Stops or continues all the processes of a run that has started. One that is being stopped or has ended is left. */
void custody_freeze(Custody *custody, int64_t run, bool frozen);

/* Has the runs measured every so many seconds. */
void custody_measure_every(Custody *custody, double seconds);

/* Kills every run, and ends the loop when the last has ended. */
void custody_close(Custody *custody);
