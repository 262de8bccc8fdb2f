/* A submission on its way in. It is staged apart from the queue, then checked and queued whole, or dropped whole. */
#pragma once
#include "classad/ad.h"
#include "config/config.h"

typedef struct {
    int cluster;
    GPtrArray *jobs; /* their ads, in order */
} Submission;

Submission *submission_new(int cluster);
void submission_free(Submission *submission);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Submission, submission_free)

bool submission_add(Submission *submission, const GPtrArray *jobs, const Config *config, GError **error);

/* Joins the jobs to their cluster's ad, and overwrites what only the server may say, such as who owns them. */
bool submission_finish(Submission *submission, Ad *cluster, const char *owner, const Config *config, GError **error);
