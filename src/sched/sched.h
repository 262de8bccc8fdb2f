/* The scheduler: who starts next, and where. It is a pure state machine, with no I/O, no threads and no clock of its
 * own, so the same calls give the same decisions. A driver reports events, then takes decisions until none is left. */
#pragma once
#include "job/id.h"
#include "job/resources.h"
#include "sched/policy.h"

typedef struct Sched Sched;
typedef struct SchedJob SchedJob;
typedef struct SchedMachine SchedMachine;

/* Takes over the policy. Times are seconds since the epoch. */
Sched *sched_new(Policy *policy, double now);
void sched_free(Sched *sched);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sched, sched_free)

/* Events. `owner` is the driver's own record, handed back in decisions. The scheduler keeps a reference to each ad.
 * A machine's ad must not change, nor a job's while it waits; a running job's may. */

/* Time stands still between these calls. If it steps back, no usage accrues until it has caught up. */
void sched_set_time(Sched *sched, double now);

/* The ad is that of the empty machine's partitionable slot. */
SchedMachine *sched_add_machine(Sched *sched, const Ad *ad, void *owner);

/* The jobs running there stay charged to their submitters, on no machine. */
void sched_remove_machine(Sched *sched, SchedMachine *machine);

/* A job that waits to start. No two waiting jobs may have one id. */
SchedJob *sched_add_job(Sched *sched, JobId id, const Ad *ad, void *owner);

/* A job that was running before this scheduler existed, with what it was granted. It is on no machine. */
SchedJob *sched_add_running_job(Sched *sched, JobId id, const Ad *ad, const Resources *grant, void *owner);

/* A running job that is on no machine turns out to be on this one, even if that overfills it. */
void sched_place_job(Sched *sched, SchedJob *job, SchedMachine *machine);

/* A job no longer waits or runs. To requeue it, add it again. */
void sched_remove_job(Sched *sched, SchedJob *job);

/* Decisions. */

typedef struct {
    void *job;     /* the job's owner; the job now counts as running */
    void *machine; /* the machine's owner */
    Resources grant;
} SchedStart;

/* Gives the next start; false if no job can start now. */
bool sched_next_start(Sched *sched, SchedStart *start);

/* Once no start is left: when one may become possible without any event. INFINITY if never. */
double sched_wake_time(const Sched *sched);

/* Questions. */

Resources sched_machine_free(const SchedMachine *machine);

/* "user@domain", borrowed. */
const char *sched_job_submitter(const SchedJob *job);

/* Submitters. One is made when it is first named. A name without "@" is in UID_DOMAIN. */

/* A factor is finite and above 0. A floor is a finite weight; 0 is none. */
void sched_set_factor(Sched *sched, const char *submitter, double factor);
void sched_set_floor(Sched *sched, const char *submitter, double floor);

/* A new ad for each submitter as of now, best priority first: what `userprio` shows. The array owns the ads. */
GPtrArray *sched_describe_submitters(Sched *sched);

/* A new record, which has the submitter's Name, for each one whose usage or settings changed since the last call.
 * Idle decay and steady use are no change: they follow from the record and the time. The array owns the records. */
GPtrArray *sched_take_changed_submitters(Sched *sched);

/* Takes back a record, before any job is added. */
void sched_restore_submitter(Sched *sched, const Ad *record);
