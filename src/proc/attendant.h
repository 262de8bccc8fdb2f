/* The first process of a job that runs in a container. It stands between the keeper and the runtime, so that the job
 * ends as its program did, and a failure of the runtime is not taken for the program's.
 *
 * An engine's container (Docker's or Podman's) need not descend from whoever starts it. There the attendant carries out
 * the keeper's signals through the engine's client, and deletes the container before it ends. */
#pragma once
#include "job/run.h"

#include <signal.h>

typedef enum { RUNTIME_NONE, RUNTIME_APPTAINER, RUNTIME_PODMAN, RUNTIME_DOCKER } RuntimeKind;

static inline bool runtime_is_engine(RuntimeKind kind)
{
    return kind == RUNTIME_PODMAN || kind == RUNTIME_DOCKER;
}

/* The attendant is this program, started with every signal blocked and with the arguments
 *
 *     ATTENDANT_FLAG  KIND  SCRATCH  CONTAINER  RUNTIME  WORD...
 *
 * The words are all of Apptainer's, or those that follow an engine's `create`. Its environment is the runtime's, in
 * which the job's variables have a prefix. */
#define ATTENDANT_FLAG "--attend"
#define ATTENDANT_WORK_FOLDER ".container" /* it makes this in the scratch folder, for Apptainer's /tmp */
#define JOB_VARIABLE_PREFIX "APPTAINERENV_"

/* Orders for the attendant of an engine's container. Other signals go on to the job. */
#define ATTENDANT_KILL (SIGRTMAX - 1)
#define ATTENDANT_PAUSE (SIGRTMAX - 2)
#define ATTENDANT_RESUME (SIGRTMAX - 3)
enum { ATTENDANT_PATIENCE = 30 }; /* the most seconds that it takes over one */

/* Takes the arguments after the flag. */
G_NORETURN void attendant_main(char **arguments);

/* For the keeper, once an attendant has exited with this status. If the job is to be held, returns the reason, for the
 * caller to free, and sets its code; else NULL. */
char *attendant_verdict(const char *scratch, int wait_status, ReasonCode *code);
