/* What a worker knows of a run between the order to start it and its end, and what follows from that. It acts on
 * nothing. */
#pragma once
#include "worker/program.h"
#include "worker/ruling.h"

typedef struct {
    Ad *job;
    Ad *slot;
    Login *login; /* whom it runs as; NULL for the worker's own account */
    double lease;
    char *scratch;
    Sandbox *sandbox;    /* NULL for a job that runs in place */
    bool shares_scratch; /* it outlasts the program, so the keeper does not delete it */
    bool resumes;

    RunEnd total;          /* how its last program ended, and the amounts of all that have */
    RunEnd reported;       /* the amounts that the server has last been told */
    bool server_is_behind; /* it has been away since then */

    bool lacks_inputs;    /* its inputs had not arrived when it was found wanting */
    double wanting_since; /* by clock_boot, since when the machine has lacked the means to start it; else 0 */

    double started;       /* since the epoch; the times below are on clock_boot */
    double running_since; /* moved on by the time that it has been frozen */
    double frozen_since;  /* 0 unless it is to be frozen */

    bool stopped;
    double files_by; /* no transfer goes on after this */
    Ruling ruling;
} Stay;

/* `share` is the dynamic slot's ad without what the machine's supplies. */
Stay *stay_new(int64_t run, const Ad *job, const Ad *share, const Ad *machine, const char *scratch_root);

/* Makes it a run of the job's owner, on a worker that is root. Fails if it cannot run as that account. */
bool stay_give_to_owner(Stay *stay, GError **error);

/* The sandbox must have been taken out. */
void stay_free(Stay *stay);

/* NULL for a job that runs in place. */
const SandboxPlan *stay_plan(const Stay *stay);

/* NULL if the ad cannot be run. */
Program *stay_program(const Stay *stay, const Terms *terms, GError **error);

/* The run's first program is executing. */
void stay_begin(Stay *stay);
void stay_step_time(Stay *stay, double seconds);
void stay_freeze(Stay *stay, bool frozen);

/* Notes that the run is to end, with at most `grace` seconds for its processes and its files together. */
StopPlan stay_stop(Stay *stay, JobAction action, double grace);

/* The latest program's end or sample, with the amounts of the whole run. */
RunEnd stay_sum(const Stay *stay, const RunEnd *latest);

/* Takes in a sample. Returns whether the server should be told of `reported`. */
bool stay_measure(Stay *stay, const RunEnd *sample);

/* Applies the machine's policy to what was last measured. Returns whether the run must now be stopped. */
bool stay_review(Stay *stay, const Terms *terms);

/* The end of a run that was stopped or could not go on: an eviction, or what the machine's policy has ruled. `cause`
 * may be NULL. The result borrows its message. */
RunEnd stay_eviction(const Stay *stay, const char *cause);
