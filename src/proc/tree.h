/* A snapshot of who descends from whom, read from /proc, for measuring and signalling the caller's descendants
 * and nothing else. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct ProcessTree ProcessTree;

/* It costs a few microseconds for each process on the machine. */
ProcessTree *tree_read(void);
void tree_free(ProcessTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProcessTree, tree_free)

/* The pids of the caller's children, zombies included. The caller frees the array. */
GArray *tree_children(const ProcessTree *tree);

/* These act on one of those children and on all below it; for any other pid they do nothing. */

/* Processes forked since the snapshot may escape, so a caller is a subreaper and repeats until no child is left. */
void tree_kill(const ProcessTree *tree, pid_t child);

/* Returns whether any had yet to stop, and so may have forked since the snapshot. */
bool tree_stop(const ProcessTree *tree, pid_t child);
void tree_continue(const ProcessTree *tree, pid_t child);

typedef struct {
    unsigned processes; /* without the zombies */
    double user_cpu;    /* seconds, with those of the children that they have reaped */
    double system_cpu;
    int64_t memory; /* KiB resident; a page that they share counts for each */
} TreeUse;

TreeUse tree_measure(const ProcessTree *tree, pid_t child);
