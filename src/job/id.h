/* A job's id, cluster.proc. */
#pragma once
#include "classad/ad.h"

typedef struct {
    int32_t cluster;
    int32_t proc; /* WHOLE_CLUSTER where an id selects jobs */
} JobId;

enum { WHOLE_CLUSTER = -1 };

/* Reads "12.3", or "12" as the whole cluster. */
bool job_id_parse(const char *text, JobId *id);

/* From an ad's ClusterId and ProcId. */
JobId job_id_of(const Ad *job);

/* Orders by cluster, then proc: the order of submission. */
int job_id_compare(JobId a, JobId b);

static inline JobId job_id_after(JobId id)
{
    return (JobId){id.cluster, id.proc + 1};
}

/* Whether the selector is this job's id or its whole cluster. */
bool job_id_selects(JobId selector, JobId job);

/* An array of JobId as text with spaces between, and back: sorted, and without an id that another one covers.
 * The caller frees each result; NULL on error. */
char *job_ids_format(const GArray *ids);
GArray *job_ids_parse(const char *text, GError **error);
