/* Tells which waiting jobs no machine would take even if it were empty, and no glide-in either. It is the first test of
 * sched_why, made once for each run of like jobs. An outlook holds only until the scheduler is next told something. */
#pragma once
#include "sched/sched.h"

typedef struct Outlook Outlook;

Outlook *outlook_new(Sched *sched);
void outlook_free(Outlook *outlook);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outlook, outlook_free)

/* False for a job that runs, is held or is deferred. */
bool outlook_is_hopeless(Outlook *outlook, const SchedJob *job);
