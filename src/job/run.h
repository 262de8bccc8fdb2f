/* How one attempt to run a job ended, as its worker reports it. */
#pragma once
#include "classad/eval.h"
#include "job/status.h"

/* The wire carries these numbers. */
typedef enum {
    RUN_EXITED = 1,  /* the program ended by itself, with `code` */
    RUN_KILLED = 2,  /* the program died of signal `code`, which Kuntur did not send */
    RUN_FAILED = 3,  /* the job is to be held for `reason`: it could not start, or broke a machine's rule */
    RUN_EVICTED = 4, /* Kuntur stopped it, or never started it: an order, a lease that ran out, a worker that left */
} RunOutcome;

typedef struct {
    RunOutcome outcome;
    int code; /* an exit code, a signal, or for a failure an errno */
    bool core_dumped;
    ReasonCode reason;
    const char *message; /* a failure's or an eviction's cause; borrowed; may be NULL */
    double time;         /* when it ended, since the epoch */
    double user_cpu;     /* seconds */
    double system_cpu;
    int64_t peak_memory; /* KiB resident */
    int64_t disk;        /* KiB in its scratch folder, or 0 if that was not measured */
    int64_t bytes_in;    /* transferred to the job */
    int64_t bytes_out;
    double resumed; /* when the program last started again after a checkpoint, or 0 */
    /* How the program itself ended, even if the run then failed or was evicted: EXITED, KILLED, or 0 if it never ran.
     */
    RunOutcome program_outcome;
    int program_code;
} RunEnd;

void run_end_write(const RunEnd *end, Ad *ad);

/* The result borrows its message from the ad. An outcome that this release does not know reads as an eviction. */
RunEnd run_end_read(const Ad *ad);
