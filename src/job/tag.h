/* What jobs are looked up by: their cluster, DAG, batch, accounting user or group, and owner. A tag is a digest of one
 * of those. A job that lacks the tags which a constraint asks for cannot satisfy it, and need not be read. Different
 * values may share a tag, so the constraint still decides about the rest. */
#pragma once
#include "job/id.h"

/* Stores hold tags, so the way that they are made cannot change without a migration. */
typedef int64_t Tag;

enum { MOST_JOB_TAGS = 7 };

/* Returns how many it has written. */
size_t job_tags(const Ad *job, Tag tags[MOST_JOB_TAGS]);

/* What a constraint gives away about the jobs that satisfy it. */
typedef struct {
    GArray *tags; /* each has one of these, which are sorted; NULL if nothing of the kind is known */
    JobId id;     /* selects them all, unless its cluster is 0 */
} Clues;

/* The constraint may be NULL. */
Clues clues_read(const Expr *constraint);
void clues_clear(Clues *clues);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Clues, clues_clear)

/* Whether the job has a tag that they ask for. */
bool clues_fit(const Clues *clues, const Ad *job);
