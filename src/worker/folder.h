/* A worker's place on disk: its folder in the pool's home, the locks there, and the folder of its jobs' scratch. */
#pragma once
#include "base/error.h"
#include "base/fd.h"

#include <signal.h>

typedef struct {
    char *results;      /* the file for results that no server has stored */
    char *execute;      /* the setting that it was opened with */
    char *scratch_root; /* holds nothing but this worker's scratch folders */
    bool has_tenants;   /* each job runs as its submitter (worker/tenancy.h) */
    char *instance;     /* a secret that lasts as long as the locks do (server/incumbent.h) */
    Fd worker_lock;
    Fd jobs_lock; /* open, but not yet taken */
} WorkerFolder;

/* Creates the folders and takes the worker's lock. `execute` is the setting EXECUTE. NULL on error. */
WorkerFolder *folder_open(const char *name, const char *execute, GError **error);
void folder_free(WorkerFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WorkerFolder, folder_free)

/* Then the lock no longer keeps another worker from taking the name. */
bool folder_was_deleted(const WorkerFolder *folder);

/* Takes the lock that a worker shares with its keeper, and returns once an earlier worker's jobs are dead, since a
 * server requeues every run that a joining worker does not list. False if one of the blocked signals comes first. */
bool folder_await_jobs_lock(const WorkerFolder *folder, const sigset_t *stop);
