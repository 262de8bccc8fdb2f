/* How a trace's jobs enter the queue: as submissions that pass the same transforms, requirements and caps as a real
 * one. The jobs of one cluster of a history are one submission, and each job of an SWF trace is its own. */
#pragma once
#include "sched/sched.h"
#include "simulate/scenario.h"
#include "simulate/workload.h"

/* How many jobs, from this one on, were submitted together. */
guint entry_size(const Workload *workload, guint first);

/* A new array of those jobs' ads, ready to be added to the scheduler. NULL if the submission is refused. */
GPtrArray *entry_submit(Scenario *scenario, Sched *sched, const Workload *workload, guint first, GError **error);
