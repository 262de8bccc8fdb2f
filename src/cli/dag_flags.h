/* The flags of condor_submit_dag and condor_dagman. Each command lists its own table and then the shared one. */
#pragma once
#include "cli/args.h"
#include "dag/options.h"

extern const Flag dag_flags[], submit_dag_flags[], dagman_flags[];

/* Reads all the arguments, which must outlive the result. It has at least one DAG file. NULL on error. */
DagOptions *dag_flags_read(Args *args, GError **error);
