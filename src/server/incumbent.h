/* Which worker holds a machine's name. A JOIN says two things of its sender. Process is new for each start. Instance
 * is a secret that stays in the worker's folder, whose locks show that the jobs of an earlier worker with that secret
 * are dead. So a worker answers for the runs of its own instance, and any others must wait for their leases. */
#pragma once
#include "base/error.h"
#include "wire/message.h"

typedef struct {
    char *process;
    double joined; /* the Beat of its last JOIN */
} Incumbent;

void incumbent_clear(Incumbent *incumbent);

/* Whether the JOIN may take the place of the incumbent's connection. `is_alive`: the incumbent has just been heard
 * from. */
bool incumbent_yields(const Incumbent *incumbent, bool is_alive, const Message *join);

/* For one to which it does not. That worker tries again for a while, in case the incumbent has only just died. */
Message *incumbent_refusal(const char *name);

/* Puts the digest of the instance in the machine's ad, from which each job that starts there takes it. */
void incumbent_replace(Incumbent *incumbent, const Message *join, Ad *machine);

/* Whether a running job was started by the instance that the machine's ad is of. */
bool incumbent_started(const Ad *machine, const Ad *job);
