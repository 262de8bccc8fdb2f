/* Puts nodes' jobs in the queue, each cluster exactly once. Its number is in the logbook, on disk, before the server
 * can have its jobs, so whoever is left in doubt can ask the server about it. Several nodes go at a time, each on a
 * connection of its own, and share one sync of the logbook and one commit of the server. */
#pragma once
#include "dag/logbook.h"
#include "dag/node_jobs.h"

enum { SUBMITTER_LANES = 32 };

typedef struct NodeSubmitter NodeSubmitter;

/* Borrows all that the arguments point to. `own` is the setting's job. */
NodeSubmitter *node_submitter_new(const NodeSetting *setting, OwnJob *own, DagEngine *engine, Logbook *logbook);
void node_submitter_free(NodeSubmitter *submitter);

/* Closes all connections but one, since the server may have hundreds of DAGs that seldom need more. */
void node_submitter_rest(NodeSubmitter *submitter);

/* Answers up to SUBMITTER_LANES orders to submit, for an array of NodeRun. It fails only if the logbook cannot be
 * written or the server is lost, and the process must then end. */
bool node_submitter_send(NodeSubmitter *submitter, const GPtrArray *runs, GError **error);
