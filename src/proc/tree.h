/* A snapshot of who descends from whom, read from /proc, for killing the caller's descendants and nothing else. */
#pragma once
#include <glib.h>
#include <sys/types.h>

typedef struct ProcessTree ProcessTree;

/* It costs a few microseconds for each process on the machine. */
ProcessTree *tree_read(void);
void tree_free(ProcessTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProcessTree, tree_free)

/* The pids of the caller's children, zombies included. The caller frees the array. */
GArray *tree_children(const ProcessTree *tree);

/* Sends SIGKILL to one of those children and to all below it; for any other pid it does nothing. Processes forked since
 * the snapshot may escape, so a caller is a subreaper and repeats until no child is left. */
void tree_kill(const ProcessTree *tree, pid_t child);
