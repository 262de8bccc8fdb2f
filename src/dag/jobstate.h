/* The file that JOBSTATE_LOG names: a line for each step of each node, for programs to read. */
#pragma once
#include "dag/engine.h"

typedef struct JobstateLog JobstateLog;

/* With no path, the log takes everything and writes nothing. NULL on error. */
JobstateLog *jobstate_open(const char *path, GError **error);
void jobstate_free(JobstateLog *log);
void jobstate_flush(JobstateLog *log);

/* A line on the DAG as a whole, such as RECOVERY_STARTED. */
void jobstate_note(JobstateLog *log, const char *format, ...) G_GNUC_PRINTF(2, 3);
void jobstate_news(JobstateLog *log, const DagNews *news);
