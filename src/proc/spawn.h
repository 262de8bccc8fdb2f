/* Starts a job's first process. All that can block on a user's file happens in that process, before it executes the
 * program, so SIGKILL ends a start that hangs. Any thread may spawn; the process is that thread's child. */
#pragma once
#include "proc/attendant.h"
#include "proc/cgroup.h"

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

#define SCRATCH_JOB_AD ".job.ad"
#define SCRATCH_MACHINE_AD ".machine.ad"

/* A limit of setrlimit, in bytes. Unless it is set, the job has the caller's. */
typedef struct {
    bool is_set;
    rlim_t value;
} SpawnLimit;

typedef struct {
    bool appends;        /* the output and error files are not emptied */
    bool shares_scratch; /* the scratch folder may exist already, and outlasts the program */
    SpawnLimit core;
    SpawnLimit stack;
    CgroupLimits limits;
    RuntimeKind runtime; /* if there is one, the program is an attendant, and starts with every signal blocked */
} SpawnOptions;

/* What to run. It owns its strings. Relative paths start from `directory`. */
typedef struct {
    char *directory;
    char *input;
    char *output;
    char *errors;
    char *scratch; /* a folder to create, with the two ads in it */
    char *cgroup;  /* the one to run in, or NULL */
    char *job_ad;
    char *machine_ad;
    char *user;      /* the account that root runs it as; NULL for the caller's own */
    GStrv arguments; /* the first is the program's path */
    GStrv environment;
    SpawnOptions options;
} Program;

void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

/* What other threads may touch while spawn() runs. To call a start off, set the deadline to 0 and then, if the pid is
 * set, kill it. */
typedef struct {
    _Atomic double deadline; /* on clock_boot; after it no file is truncated and no program executed */
    _Atomic pid_t pid;       /* 0 until the kernel sets it, which it does before the process runs */
} SpawnControl;

typedef enum { SPAWN_EXECUTED, SPAWN_FAILED, SPAWN_CALLED_OFF } SpawnOutcome;

typedef struct {
    SpawnOutcome outcome;
    ReasonCode reason; /* of a failure, like the rest */
    int error_number;
    char *message; /* the caller frees it */
} SpawnResult;

/* Returns once the program is executing or never will. Whatever the outcome, a pid that is set must be reaped.
 * `spare` is an empty folder that may be renamed to make the scratch folder, or NULL.
 *
 * The process leads a new session, adopts its descendants' orphans, has no descriptor but the standard three and no
 * blocked signal, and is killed if the calling thread ends. It borrows the caller's memory at first, so the caller
 * must block every signal. */
SpawnResult spawn(const Program *program, const char *spare, SpawnControl *control);

/* Stops ignoring signals, since a job would inherit that. Call it before any thread is started. */
void spawn_reset_signals(void);
