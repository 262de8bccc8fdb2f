/* The worker's end of file transfer: one run's scratch folder, filled from the server and sent back to it.
 *
 * A sandbox is made on the main thread, where it copies all that it needs from the ads. The transfers block, so they
 * belong on helper threads, one at a time for each sandbox. Each dials the server itself, and may be repeated. */
#pragma once
#include "base/login.h"
#include "job/run.h"

typedef struct Sandbox Sandbox;

/* Whether the job runs in a sandbox on this machine, rather than in its initial directory. */
bool sandbox_is_wanted(const Ad *job, const Ad *machine);

/* Touches no file. `scratch` is the absolute path of the run's scratch folder, which the caller deletes in the end. */
Sandbox *sandbox_new(const Ad *job, const Ad *machine, int64_t run, const char *scratch);

/* Has root touch the job's files only with this account's rights. Keeps a reference. */
void sandbox_act_as(Sandbox *sandbox, const Login *login);

/* No transfer may be under way. */
void sandbox_free(Sandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_free)

/* How to run the job there. The paths are absolute, and stand for the ad's Iwd, Cmd, In, Out and Err. */
typedef struct {
    char *directory;
    char *program;
    char *input;
    char *output;
    char *errors;
    bool streams;        /* call sandbox_stream about once a second while the job runs */
    bool saves_on_evict; /* call sandbox_checkpoint after an eviction */
} SandboxPlan;

/* Borrowed from the sandbox. */
const SandboxPlan *sandbox_plan(const Sandbox *sandbox);

typedef enum {
    SANDBOX_DONE,
    SANDBOX_AWAY,   /* no server answered, or it went away: call again later */
    SANDBOX_VOID,   /* the run is no longer the job's current one, or the sandbox was cancelled */
    SANDBOX_FAILED, /* the job is to be held */
} SandboxOutcome;

typedef struct {
    SandboxOutcome outcome;
    int64_t bytes;     /* the size of the files that this call moved */
    bool resumes;      /* the job's own checkpoint came: append to the job's output and error, do not empty them */
    ReasonCode reason; /* of a failure, like the rest */
    int error_number;
    const char *message; /* names the file; borrowed until the sandbox's next transfer */
} SandboxResult;

/* Fills the scratch folder with the inputs and the last checkpoint. It creates the folder unless that exists. */
SandboxResult sandbox_fetch(Sandbox *sandbox);

/* Returns the outputs of a job that ended as RUN_EXITED or RUN_KILLED. When done, they are on the server's disk. */
SandboxResult sandbox_deliver(Sandbox *sandbox, RunOutcome outcome, int code);

/* Has the server keep the job's files for its next run: after its checkpoint_exit_code, or after an eviction. No
 * process of the job may be left. If the job starts again in this folder, append to its output and error. */
SandboxResult sandbox_checkpoint(Sandbox *sandbox);

/* Sends what the job has added to its streamed output and error. With nothing new, it does not dial. Whatever it
 * fails to send goes with a later transfer, which reports the failure, so the result may be ignored. */
SandboxResult sandbox_stream(Sandbox *sandbox);

/* Makes the transfer under way, and every later one, end soon as SANDBOX_VOID. From any thread; it does not block. */
void sandbox_cancel(Sandbox *sandbox);
