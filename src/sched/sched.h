/* The scheduler: who starts next, and where. It is a pure state machine, with no I/O, no threads and no clock of its
 * own, so the same calls give the same decisions. A driver reports events, then takes decisions until none is left. */
#pragma once
#include "job/control.h"
#include "job/id.h"
#include "job/resources.h"
#include "sched/policy.h"
#include "sched/reason.h"

typedef struct Sched Sched;
typedef struct SchedJob SchedJob;
typedef struct SchedMachine SchedMachine;
typedef struct SchedProspect SchedProspect;

/* Takes over the policy. Times are seconds since the epoch. */
Sched *sched_new(Policy *policy, double now);
void sched_free(Sched *sched);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sched, sched_free)

/* Events. `owner` is the driver's own record, handed back in decisions. The scheduler keeps a reference to each ad.
 * A machine's ad must not change, nor a job's while it waits; a running job's may. */

/* Takes over a new policy, which also applies to the jobs that wait and run. No running job is stopped for being over
 * a new limit. */
void sched_set_policy(Sched *sched, Policy *policy);

/* Time stands still between these calls. If it steps back, no usage accrues until it has caught up. */
void sched_set_time(Sched *sched, double now);

/* The clock has stepped and no time has passed: usage, rates and windows go on as they were. Each running job must be
 * stepped too. */
void sched_step_time(Sched *sched, double seconds);
void sched_step_job(SchedJob *job, double seconds);

/* The ad is that of the empty machine's partitionable slot. */
SchedMachine *sched_add_machine(Sched *sched, const Ad *ad, void *owner);

/* The jobs running there stay charged to their submitters, on no machine. */
void sched_remove_machine(Sched *sched, SchedMachine *machine);

/* Counts in (1) or out (-1) a machine that is withheld because it is draining or off. Only `why` takes notice. */
void sched_count_closed_machine(Sched *sched, int change);

/* A job that waits to start, but not before its DeferralTime. No two waiting jobs may have one id. */
SchedJob *sched_add_job(Sched *sched, JobId id, const Ad *ad, void *owner);

/* A held job that has no run. It only counts, for HeldJobs and the refusals. */
SchedJob *sched_add_held_job(Sched *sched, JobId id, const Ad *ad, void *owner);

/* A job that was running before this scheduler existed, with what it was granted; its ad has the rest of the grant,
 * from sched_provision_job. It is on no machine. */
SchedJob *sched_add_running_job(Sched *sched, JobId id, const Ad *ad, const Resources *grant, void *owner);

/* A running job that is on no machine turns out to be on this one, even if that overfills it. */
void sched_place_job(Sched *sched, SchedJob *job, SchedMachine *machine);

/* A job no longer waits, runs or is held. To requeue it, add it again. */
void sched_remove_job(Sched *sched, SchedJob *job);

/* The same for a running job that ended at that time, which counts toward its submitter's MeanRunTime. */
void sched_end_job(Sched *sched, SchedJob *job, double time);

/* Before either, for a running job whose end is reported late: it is charged only up to that time. */
void sched_backdate_end(Sched *sched, SchedJob *job, double time);

/* Prospects: kinds of machine that the driver can get on demand. Quotas are those of the pool with all of them up, and
 * `why` blames a job only if no prospect would take it either. */

/* A machine is of the prospect whose ad has the same text in this attribute. */
#define PROSPECT_ATTRIBUTE "GlideinName"

/* The ad is that of a machine that has just come, and `most` is how many there can be. */
SchedProspect *sched_add_prospect(Sched *sched, const Ad *ad, unsigned most);
void sched_remove_prospect(Sched *sched, SchedProspect *prospect);

/* Of one such machine. */
double sched_prospect_weight(const SchedProspect *prospect);

/* Copies what `why` is to tell the jobs that such a machine would take: a few sentences. */
void sched_set_prospect_news(Sched *sched, SchedProspect *prospect, const char *news);

typedef struct {
    SchedProspect *prospect;
    unsigned coming; /* how many are on their way */
    unsigned more;   /* how many more could be asked for */
    unsigned wanted; /* the answer: how many of all those would get a job */
} SchedDemand;

/* Works out which machines the jobs that policy would let start could fill, beyond the room that the pool has. It
 * changes no later decision, and costs about what those starts would. */
void sched_forecast(Sched *sched, SchedDemand *demands, guint count);

/* Submissions. */

/* Says whether a job that is none of the scheduler's, one of the local or scheduler universe, is now idle, running or
 * held. Such a job counts toward the refusals, and for nothing else. Saying the same again changes nothing. */
void sched_count_local_job(Sched *sched, const void *owner, const Ad *ad, bool is_queued);

/* Judges a submission: an array of job ads in order of ProcId, which share a parent that has their Owner. Either it is
 * refused whole and nothing changes, or it is counted and its ads are stamped for JobCountPriority. Then add each job.
 */
bool sched_admit(Sched *sched, const GPtrArray *jobs, GError **error);

/* One submitter's part of a submission. The submitter and the serial together are unique. */
typedef struct {
    const char *submitter; /* lives as long as the scheduler */
    int64_t serial;        /* how many jobs the submitter had submitted before */
    int64_t jobs;
    double time;
} SchedSubmission;

/* A new array of each SchedSubmission admitted since the last call. Store them with the changed submitters. */
GArray *sched_take_submissions(Sched *sched);

/* Takes one back, after the submitters' records and before any job. Each submitter's must come in order of serial. */
void sched_restore_submission(Sched *sched, const SchedSubmission *submission);

/* Submissions of this time or earlier count no more, and need not be kept. */
double sched_submissions_expiry(const Sched *sched);

/* Decisions. */

typedef struct {
    void *job;     /* the job's owner; the job now counts as running */
    void *machine; /* the machine's owner */
    Resources grant;
} SchedStart;

/* Gives the next start; false if no job can start now. */
bool sched_next_start(Sched *sched, SchedStart *start);

typedef struct {
    void *job;          /* the victim's owner */
    const char *reason; /* a sentence, borrowed until the next call */
} SchedEviction;

/* Once no start is left: gives the next job to evict, or false. Each is given once, when its retirement time is over,
 * and may already be stopping for another cause. It keeps its claim until it is removed, and the room is then kept for
 * the job that it made way for. */
bool sched_next_eviction(Sched *sched, SchedEviction *eviction);

/* A new sentence for the log, or NULL if none is left. Each fault of a policy expression is given once. */
char *sched_next_warning(Sched *sched);

/* Once no start or eviction is left: when one may become possible without any event, which after an eviction is now.
 * INFINITY if never. */
double sched_wake_time(const Sched *sched);

/* Questions. */

/* Sets what the machine has free in its partitionable slot's ad: Cpus, Memory, Disk, and X and AssignedX for each
 * custom resource. */
void sched_describe_machine(const SchedMachine *machine, Ad *slot);

/* The same for a machine that has left the scheduler while its jobs run on. The slot is a child of its ad. */
void sched_describe_closed_machine(const GPtrArray *dynamic_slots, Ad *slot);

/* Sets a running job's whole grant in its dynamic slot's ad, a child of the machine's: Cpus, Memory, Disk, each X and
 * AssignedX, and the TotalSlot of each. */
void sched_describe_grant(const SchedJob *job, Ad *slot);

/* Sets in the ad of a job that has just started what its grant holds besides cores, memory and disk: XProvisioned and
 * AssignedX, and the limits that its concurrency_limits_expr gave. */
void sched_provision_job(const SchedJob *job, Ad *ad);

/* Of any admitted job's ad, as of now. */
int64_t sched_job_count_priority(Sched *sched, const Ad *job);

typedef struct {
    WaitReason reason;
    const char *message; /* a few sentences, borrowed until the next call on the scheduler */
} SchedWhy;

/* Why a job that waits or is held does not start now. Take all starts first; a job that could start is WAITS_BUSY. */
SchedWhy sched_why(Sched *sched, const SchedJob *job);

/* "user@domain", borrowed. */
const char *sched_job_submitter(const SchedJob *job);

/* 0 for <none>, else 1 more than the index among the policy's groups. */
guint sched_job_group(const Sched *sched, const SchedJob *job);

/* Submitters. One is made when it is first named. A name without "@" is in UID_DOMAIN. */

/* Refuses a factor or a priority that is not above 0, and any value that is not finite. A negative floor or ceiling
 * lifts it. A change that needs no name or no value ignores it. Whatever the change, it is stored as changed records.
 */
bool sched_change_submitter(Sched *sched, const char *submitter, SubmitterChange change, double value, GError **error);

/* What `userprio` shows, as of now: a new ad for each group in the order of their turns, if GROUP_NAMES is set, then
 * one for each submitter, best priority first. The array owns the ads. */
GPtrArray *sched_describe_submitters(Sched *sched);

/* A new record, which has the submitter's Name, for each one whose usage or settings changed since the last call.
 * Idle decay and steady use are no change: they follow from the record and the time. The array owns the records. */
GPtrArray *sched_take_changed_submitters(Sched *sched);

/* Takes back a record, before any job is added. */
void sched_restore_submitter(Sched *sched, const Ad *record);
