/* Stops and continues all the processes of jobs, whose first processes are unreaped children of the caller. */
#pragma once
#include <event2/event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct Freezer Freezer;

/* `count` is the number of the job's processes. It must not call the freezer. */
typedef void FreezerHandler(void *owner, int64_t run, bool frozen, unsigned count);

Freezer *freezer_new(struct event_base *loop, FreezerHandler *done, void *owner);
void freezer_free(Freezer *freezer);

/* Replaces any order for the run that is not yet done. Borrows the cgroup's path, which may be NULL. */
void freezer_order(Freezer *freezer, int64_t run, pid_t first, const char *cgroup, bool frozen);

/* To be called when the run's first process is reaped, because its pid may come again. */
void freezer_forget(Freezer *freezer, int64_t run);
