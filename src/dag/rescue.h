/* Rescue files and save points: lists of the nodes that are done, in the form that HTCondor reads and writes.
 * The rescue files of flow.dag are flow.dag.rescue001 and so on; with several DAG files, flow.dag_multi.rescue001. */
#pragma once
#include "dag/graph.h"

typedef struct {
    enum { DAG_MARK_WAITING, DAG_MARK_ACTIVE, DAG_MARK_DONE, DAG_MARK_FAILED } state; /* active: it has started */
    int retries_used;
} DagMark;

/* How far a run has come. */
typedef struct {
    DagMark (*mark)(const DagNode *node, void *data);
    void *data;
} DagProgress;

/* The caller frees it. */
char *rescue_name(const DagOptions *options, int number);

/* Adds .old to the name of each rescue file with a number above `kept`. */
bool rescue_put_aside(const DagOptions *options, int kept, GError **error);

/* Sets *path, for the caller to free, to the file from which the run starts, or to NULL: that of -load_save,
 * -rescuefile or -dorescuefrom, else the last rescue file unless that is turned off. It changes no file: a run that
 * begins with -dorescuefrom, and is not being recovered, calls rescue_put_aside(options, options->rescue_from). */
bool rescue_choose(const DagOptions *options, const Config *config, char **path, GError **error);

/* Sets `done` and the retries of the nodes that the file names. An unknown node adds to dag->warnings. */
bool rescue_read(Dag *dag, const char *path, GError **error);

/* Writes the next rescue file, whole or not at all; or the last again, with `replaces` or once DAGMAN_MAX_RESCUE_NUM is
 * reached. Returns its name, for the caller to free. NULL on error, and, with no error, if that setting is 0. */
char *rescue_write(const Dag *dag, const DagOptions *options, const Config *config, const DagProgress *progress,
                   bool replaces, GError **error);

/* Writes node->save_file, in save_files/ beside the DAG file unless it names a folder, and keeps the one before as
 * .old. Returns its path, for the caller to free. NULL on error. */
char *save_point_write(const Dag *dag, const DagOptions *options, const DagNode *node, const DagProgress *progress,
                       GError **error);
