/* A job event as a record of HTCondor's text log. */
#pragma once
#include "classad/ad.h"
#include "job/event.h"

#include <time.h>

/* The last line of every record. */
#define EVENTLOG_RECORD_END "...\n"

/* Appends one record. Its details come from the job's ad as the event left it. `host` is the name of the server's
 * host for a submission and of the machine for an execution; other events ignore it. */
void eventlog_format(GString *out, JobEvent event, const Ad *job, const char *host, time_t when);
