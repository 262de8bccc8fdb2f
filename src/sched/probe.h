/* Clauses of machines' Start that read nothing of a job but one request, and nothing of the machine that changes, such
 * as `RequestMemory < TotalMemory / 2`. Requests take thousands of values, but such clauses part them in only a few
 * ways. So a job's signature need not hold its own request, only a stand-in on which every clause has the same outcome.
 */
#pragma once
#include "job/resources.h"
#include "sched/trace.h"

typedef struct Probes Probes;

Probes *probes_new(void);
void probes_free(Probes *probes);

/* Takes the clause if it is of that kind and there is room, and then sets in `reached` what it reads of the machine.
 * Sets *is_new if stand-ins given so far no longer hold. */
bool probes_take(Probes *probes, const Expr *clause, const Ad *machine, Ad *reached, bool *is_new);

bool probes_read(const Probes *probes, Resource resource);

/* A new reference to the stand-in for a request that does not vary. */
Expr *probes_stand_in(Probes *probes, Resource resource, const Ad *job);
