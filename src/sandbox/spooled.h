/* How a spooled cluster lies in its folder on the server, and what that makes of its jobs' ads. Main thread only.
 *
 *   in/<digest>/   one input, the executable or standard input, however many jobs name it
 *   log/<digest>   an event log, likewise
 *   <proc>/        a job's initial directory, where its outputs stay under their travelling names
 *
 * The digest is of the submitter's path, so the client that sends the files and the server that rewrites the ads agree
 * without a word. As in HTCondor, the ad keeps what the submitter wrote as SUBMIT_Iwd, SUBMIT_Out and so on. */
#pragma once
#include "classad/ad.h"

/* The cluster's folder, borrowed; NULL unless the job is spooled. */
const char *spooled_folder(const Ad *job);

/* Whether the job, once spooled, runs in its folder of the spool rather than in a sandbox. */
bool spooled_runs_in_place(const Ad *job);

/* What the submitter must send. */
typedef struct {
    const char *path; /* NULL for a folder that is only to be made */
    const char *name; /* within the cluster's folder */
    bool is_program;
} SpoolEntry;

typedef void SpoolEntryHandler(const SpoolEntry *entry, void *data);

/* For a job as it was submitted. Jobs that share a file give the same entry. */
void spooled_list_entries(const Ad *job, SpoolEntryHandler *handler, void *data);

/* Turns the paths in the jobs' ads, and in their parent, towards the cluster's folder. */
void spooled_rewrite(Ad *cluster, const GPtrArray *jobs, const char *folder);

/* A new ad: the job with the paths that its submitter wrote. */
Ad *spooled_as_submitted(const Ad *job);

/* A new ad: the job with its event log as its only output. NULL if it has no log. */
Ad *spooled_log_as_output(const Ad *job);

/* A new ad that takes the job's outputs, and its log, into one folder, wherever the job would have them go. */
Ad *spooled_into_folder(const Ad *job, const char *parent, const char *name);
