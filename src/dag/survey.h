/* What condor_dag_checker finds out about a DAG beyond its mistakes: its shape, and the state of the files that it
 * names. */
#pragma once
#include "dag/graph.h"

typedef struct {
    unsigned kinds[DAG_NODE_PROVISIONER + 1]; /* how many nodes there are of each */
    unsigned joins;                           /* links of several parents and several children */
    uint64_t arcs;
    GArray *widths; /* of unsigned: how many JOB and SUBDAG nodes have a longest line of 0, 1... ancestors */
} DagShape;

/* With `joins`, such a link counts as a node of its own and m + n arcs, as in HTCondor, and else as m times n arcs.
 * The caller frees `widths`. */
DagShape dag_shape(const Dag *dag, bool joins);

typedef struct {
    bool scripts, descriptions, subdags;
    bool strict; /* a missing submit file or SUBDAG is a mistake, although a parent might write it */
} DagChecks;

/* Adds what is wrong with those files to the DAG's mistakes. */
void dag_check_files(Dag *dag, const DagOptions *options, const Config *config, DagChecks checks);
