/* A job event as a record of HTCondor's event log, in text, XML or JSON. */
#pragma once
#include "classad/ad.h"
#include "eventlog/style.h"
#include "job/event.h"

/* Appends one record. Its details come from the job's ad as the event left it. `host` is the name of the server's
 * host for a submission and of the machine for an execution, a disconnection or a reconnection; other events
 * ignore it. */
void eventlog_record(GString *out, EventlogStyle style, JobEvent event, const Ad *job, const char *host, double when);
