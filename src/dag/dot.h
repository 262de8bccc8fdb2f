/* The picture of a DAG, for Graphviz. */
#pragma once
#include "dag/rescue.h"

/* Writes dag->dot.file, or with DONT-OVERWRITE the first of FILE.0, FILE.1 and so on that is free. *serial is where
 * that search goes on from; start it at 0. */
bool dag_write_dot(const Dag *dag, const DagProgress *progress, unsigned *serial, GError **error);
