/* What a job's ad asks of a container, in the words of a runtime. Whatever the job supplies is the value of an option
 * or follows the end of the options, and none of its variables reaches the runtime under its own name. */
#pragma once
#include "proc/spawn.h"
#include "sandbox/sandbox.h"
#include "worker/terms.h"

bool container_is_wanted(const Ad *job);

/* Turns the job's program into an attendant (proc/attendant.h) that runs it in its container. `plan` is NULL for a job
 * that runs in place. */
bool container_wrap(Program *program, const Ad *job, const Ad *slot, const SandboxPlan *plan, const Terms *terms,
                    GError **error);
