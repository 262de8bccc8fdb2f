/* Measures what running jobs use. A job's cgroup is asked first, and one snapshot of /proc serves for the rest;
 * a job that ends within the interval is never looked at. The jobs' first processes are unreaped children of the
 * caller. */
#pragma once
#include "job/run.h"
#include "proc/crew.h"

#include <sys/types.h>

typedef struct Meter Meter;

/* Of `use` only the CPU times, the peak of the samples' memory and the disk are set. It must not call the meter. */
typedef void MeterHandler(void *owner, int64_t run, const RunEnd *use);

/* It measures nothing until it has an interval. Borrows the crew, which walks the scratch folders. */
Meter *meter_new(struct event_base *loop, Crew *crew, MeterHandler *measured, void *owner);

/* For when the crew has been freed. */
void meter_free(Meter *meter);

void meter_set_interval(Meter *meter, double seconds);

/* Borrows the cgroup's path, which may be NULL, until the run is removed. */
void meter_add(Meter *meter, int64_t run, pid_t first, const char *scratch, const char *cgroup);
void meter_remove(Meter *meter, int64_t run);
