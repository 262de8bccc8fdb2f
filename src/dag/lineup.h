/* Nodes that wait their turn: the lowest rank first, and among equals the first to come. */
#pragma once
#include "dag/node_run.h"

typedef struct {
    NodeRun *run;
    int task; /* the caller's */
    double rank;
    int64_t ticket; /* decides among equal ranks; the lower goes first */
} LineupEntry;

typedef GSequence Lineup;

Lineup *lineup_new(void);
void lineup_free(Lineup *lineup);
void lineup_add(Lineup *lineup, LineupEntry entry);

/* NULL if it is empty. */
const LineupEntry *lineup_first(Lineup *lineup);
bool lineup_take(Lineup *lineup, LineupEntry *entry);
