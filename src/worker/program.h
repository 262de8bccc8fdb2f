/* What a job's ad asks of the process that runs it: how to start it and how to stop it.
 * `slot` is the dynamic slot's ad, chained to the machine's. */
#pragma once
#include "base/login.h"
#include "proc/spawn.h"
#include "sandbox/sandbox.h"
#include "worker/terms.h"

/* What $$(CondorScratchDir) expands to on the server, which does not know the folder. */
#define SCRATCH_PLACEHOLDER "#CoNdOrScRaTcHdIr#"

typedef struct {
    const char *scratch;
    const SandboxPlan *plan;  /* NULL for a job that runs in place */
    char *const *environment; /* what the machine gives every job */
    bool resumes;             /* it goes on from a checkpoint */
    const Login *login;       /* whom it runs as; NULL for the worker's own user */
} Venue;

/* The result names the scratch folder but does not create it. NULL if the ad cannot be run. */
Program *program_for_job(const Ad *job, const Ad *slot, const Venue *venue, GError **error);

/* Gives the program its cgroup and limits, and puts it in its container if it has one. */
bool program_contain(Program *program, const Ad *job, const Ad *slot, const SandboxPlan *plan, const Terms *terms,
                     GError **error);

/* Where the job's standard output (descriptor 1) or error (2) goes. The caller frees the path. */
char *program_output_path(const Ad *job, const SandboxPlan *plan, int descriptor);

/* Whether the job has ended in order to be checkpointed and started again. */
bool program_ended_for_checkpoint(const Ad *job, const RunEnd *end);

typedef struct {
    int signal_number;
    double grace; /* seconds from that signal to SIGKILL */
} StopPlan;

StopPlan program_stop_plan(const Ad *job, const Ad *slot, JobAction action);

/* The seconds of running before which the machine does not evict the job. */
double program_retirement_time(const Ad *job, const Ad *slot);
