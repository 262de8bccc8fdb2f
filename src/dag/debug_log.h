/* DAG.dagman.out, of which a process has one. Pegasus follows it, so a line that HTCondor also writes has its words. */
#pragma once
#include "dag/engine.h"

/* The least -debug level at which a line is written. */
typedef enum { DEBUG_ALWAYS = 0, DEBUG_NODES = 3 } DebugLevel;

/* Lines are added to the file. Until it is open they go to standard error. */
bool debug_log_open(const char *path, GError **error);
void debug_log_close(void);
void debug_log_set_level(int level);

/* One line, after the time. It may wait in a buffer until debug_log_flush. */
void debug_log(DebugLevel level, const char *format, ...) G_GNUC_PRINTF(2, 3);
void debug_log_flush(void);

/* For a file that the DAG can do without: logs the error, if there is one, and clears it. */
void debug_log_warning(GError **error);

void debug_log_news(const DagNews *news);
void debug_log_tally(const DagTally *tally);
void debug_log_failures(const Dag *dag, const DagEngine *engine);

/* "JOB_TERMINATED" */
const char *node_event_name(JobEvent event);

/* Why a node has failed, for the caller to free. */
char *node_failure(const NodeRun *run);
