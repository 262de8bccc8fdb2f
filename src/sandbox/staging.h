/* Files written beside their destinations, to take those places together once all have come. A staging file's name
 * follows from its job and its destination, and is put on a list first, so that what a crash leaves can be found.
 * What goes wrong is a setback of the flow. */
#pragma once
#include "job/id.h"
#include "sandbox/flow.h"

#include <stdatomic.h>

#define STAGING_PREFIX ".kuntur-"
#define STAGING_LIST_SUFFIX ".staged"

typedef struct Staging Staging;

/* Borrows the flow. The list lies beside the job's checkpoint, under that name and the suffix; with NULL there is none.
 * What an earlier attempt has left on it is deleted. */
Staging *staging_new(Flow *flow, JobId job, const char *checkpoint);

/* Deletes the files that have not been put in place. */
void staging_free(Staging *staging);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Staging, staging_free)

/* Deletes the staging files on that list, and then the list, which need not exist. */
void staging_clear_up(const char *checkpoint);

/* Creates a folder, and those above it, unless they exist. With mode 0 the umask decides. */
bool staging_make_folder(Staging *staging, const char *path, unsigned mode);

/* Begins a file that is to replace `path`. Returns a descriptor for the caller to close, or -1. */
int staging_open(Staging *staging, const char *path, unsigned mode);

/* The file that was begun last is complete. Only one that is `precious` is worth a wait for the disk. */
void staging_keep(Staging *staging, int fd, bool precious);

/* Puts the kept files in their places, and waits until all is on the disk. Once `revoked` is set, it replaces no more.
 */
void staging_commit(Staging *staging, const atomic_bool *revoked);

/* Waits until a file or a folder is on the disk. What its own mode keeps from being opened, or its file system cannot
 * sync, is left to the kernel. */
bool staging_sync_path(const char *path);
