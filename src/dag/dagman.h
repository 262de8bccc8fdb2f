/* condor_dagman: runs a DAG to its end, or until it is told to stop, and takes up the run that another process left.
 * SIGTERM and SIGINT stop it and leave the nodes' jobs running; SIGUSR1 ends the DAG, as a removal of its job does. */
#pragma once
#include "dag/options.h"

/* Returns the exit code: 0 for success, 1 for failure, 2 after a removal, 3 to be started again, or that of an
 * ABORT-DAG-ON. An error is in DAG.dagman.out too. */
int dagman_run(const DagOptions *options, GError **error);
