/* DAG.lock: it keeps a second condor_dagman away, and tells the next one how far this one came. After a line that
 * names the DAG's job come the nodes' records, in batches that count only once their last line is there. */
#pragma once
#include "dag/engine.h"

typedef struct Logbook Logbook;

typedef struct {
    bool exists;         /* else the run is a new one, and the rest is zero */
    DagPast dag;         /* the caller frees its records */
    int64_t events_seen; /* how many of the nodes log's events had been dealt with */
} LogbookPast;

/* Takes the lock and reads the past. `job` is a word that no other run shares. Another job's past is taken over unless
 * it had come to an end or `starts_over` is set. NULL on error. */
Logbook *logbook_open(const char *path, const Dag *dag, const char *job, bool starts_over, LogbookPast *past,
                      GError **error);

/* Leaves the file for the next process. */
void logbook_free(Logbook *logbook);
void logbook_delete(Logbook *logbook);

void logbook_note_node(Logbook *logbook, const NodeRun *run);
void logbook_note_ending(Logbook *logbook, const DagTally *tally);
void logbook_note_events(Logbook *logbook, int64_t seen);

/* Writes what has been noted as one batch. With `sync` it returns once every batch would outlast a power cut. */
bool logbook_write(Logbook *logbook, bool sync, GError **error);
