/* A submission on its way in. It is staged apart from the queue, then checked and queued whole, or dropped whole. */
#pragma once
#include "classad/ad.h"
#include "config/config.h"
#include "server/spool.h"

typedef struct {
    int cluster;
    GPtrArray *jobs;    /* their ads, in order */
    Consignment *files; /* NULL unless it is spooled */
    size_t bytes;       /* about what those take in memory */
} Submission;

Submission *submission_new(int cluster);
void submission_free(Submission *submission);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Submission, submission_free)

/* About what an ad's own attributes take in memory. */
size_t submission_weigh(const Ad *ad);

bool submission_add(Submission *submission, const GPtrArray *jobs, const Config *config, GError **error);

/* Joins the jobs to their cluster's ad, and overwrites what only the server may say, such as who owns them. */
void submission_stamp(Submission *submission, Ad *cluster, const char *owner, const Config *config);

/* Whether the server can keep the jobs as they now are. */
bool submission_check(const Submission *submission, const Ad *cluster, GError **error);

/* Whether a job's or a cluster's own attributes are within the limit. */
bool submission_check_size(const Ad *ad, GError **error);
