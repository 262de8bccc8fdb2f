/* HTCondor's submit language: from a description to the ads of one cluster of jobs.
 *
 * The cluster's ad holds the first job's attributes. Each job's ad has it as parent, and holds ProcId and what differs:
 * `undefined` where the job lacks something that the cluster has. Jobs are handed over as they are made, so a mistake
 * can come to light after some have gone: the receiver keeps none of them unless submit_jobs succeeds. */
#pragma once
#include "classad/ad.h"
#include "config/config.h"

typedef struct {
    const char *path;          /* of the description; "-" is standard input */
    const char *text;          /* if not NULL, the description itself, which `path` only names */
    const char *const *preset; /* lines to read before it; may be NULL */
    const char *const
        *appended;         /* lines to read before each queue statement, or the only such statement; may be NULL */
    const char *owner;     /* NULL for this account */
    bool dry_run;          /* create no event log */
    bool skip_file_checks; /* as `skip_filechecks = true` does */
    bool spools;           /* the files will be copied to the server */
    bool allow_crlf_script;
    bool allow_unused; /* no warning for a name that nothing reads */
} SubmitOptions;

typedef struct {
    /* Gives the cluster its number. Called once, when a first job has proved sound; never if there are no jobs. */
    bool (*begin)(void *data, int *cluster, GError **error);
    /* Gets each job, borrowed, in order from ProcId 0. */
    bool (*add)(void *data, const Ad *job, GError **error);
    void *data;
} JobSink;

/* `warnings` receives a sentence (to g_free) for each thing that the user should know of. */
bool submit_jobs(const SubmitOptions *options, const Config *config, const JobSink *sink, GPtrArray *warnings,
                 GError **error);
