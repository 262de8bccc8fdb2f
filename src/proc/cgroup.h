/* A job's control group (version 2), known by its path. The kernel offers a controller's files only where that
 * controller is enabled, so each function does what the files that exist allow. A NULL path, for a job that has no
 * cgroup, is left alone. Any thread may call these. */
#pragma once
#include "job/run.h"

/* 0 leaves the kernel's default. */
typedef struct {
    int64_t memory_limit;   /* MiB; at this the kernel kills the whole job */
    int64_t memory_assured; /* MiB that the kernel reclaims last */
    int64_t cores;          /* the job's weight when cores are scarce */
} CgroupLimits;

bool cgroup_create(const char *path, const CgroupLimits *limits, GError **error);

/* Moves the calling process there and changes its directory. It makes only system calls; errno says why it failed. */
bool cgroup_enter(const char *path);

void cgroup_kill(const char *path);

/* Returns whether the processes are now as asked. */
bool cgroup_freeze(const char *path, bool frozen);

/* Replaces the CPU times with those of all that ever ran there, and `peak_memory` with what is in use now, without the
 * cache of files. Figures that the kernel does not keep stay as they are. */
void cgroup_measure(const char *path, RunEnd *use);

/* If the job was killed for passing its memory limit, that limit in MiB; else 0. */
int64_t cgroup_limit_passed(const char *path);

/* Deletes it and all below it. False if processes are left. */
bool cgroup_delete(const char *path);

/* Kills what is in the cgroups below this one and deletes them, waiting a few seconds at most. */
bool cgroup_empty(const char *path, GError **error);

/* One of a cgroup's files. The text is for the caller to free, and empty if the file cannot be read. */
char *cgroup_read(const char *path, const char *file);
bool cgroup_write(const char *path, const char *file, const char *text);
