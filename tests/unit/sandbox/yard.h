/* Both ends of a job's transfers, in a temporary folder that holds `work` (the initial directory) and `scratch`. */
#pragma once
#include "sandbox/depot.h"
#include "sandbox/sandbox.h"

typedef struct {
    Ad *job;
    Sandbox *sandbox;
    Depot depot;
} Yard;

/* Runs the tests in a temporary folder, which is also the pool's home. */
int yard_run_tests(void);

/* Empties the folders, and makes a job from attributes such as `A = 1; B = "b"`. Its program is not transferred unless
 * they say so, and its machine has another file system. */
Yard *yard_new(const char *attributes);
void yard_free(Yard *yard);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Yard, yard_free)

/* Begins the job's next run, with no scratch folder. */
void yard_restart(Yard *yard);

typedef SandboxResult YardCall(Sandbox *sandbox);
typedef void YardServer(Yard *yard, TransferMode mode, int socket);

/* Makes the call on another thread, and serves it on this one: with `server`, or with the depot. */
SandboxResult yard_call_with(Yard *yard, YardCall *call, YardServer *server);
SandboxResult yard_call(Yard *yard, YardCall *call);

/* sandbox_deliver after exit code 0. */
SandboxResult deliver_success(Sandbox *sandbox);

Ad *ad_of_attributes(const char *attributes);

/* Runs shell code in the folder, and asserts that it succeeds. */
void shell_in(const char *folder, const char *code);

/* Compares all that is in the folder with a sorted list such as "empty file=text folder/ link@ fifo|". */
void assert_holds(const char *folder, const char *expected);

void assert_done(SandboxResult result);
void assert_failed(SandboxResult result, int reason, int error_number, const char *words);
