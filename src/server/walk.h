/* The jobs that a request names, by id and by constraint, and a walk over those of them that are in the queue. */
#pragma once
#include "classad/eval.h"
#include "job/tag.h"
#include "server/table.h"

typedef struct {
    GArray *ids;      /* of JobId, sorted; empty for any */
    Expr *constraint; /* NULL for any */
    Clues clues;      /* from the constraint */
    guint next_id;    /* the walk's place, which outlives any job */
    JobId next_job;
    const char *limit; /* one that the constraint has passed, after which it allows nothing; else NULL */
    bool is_unsliced;  /* it holds up the loop to its end, so its costly evaluations are added up: */
    int64_t heavy_steps;
} Walk;

/* From a request's Jobs and Constraint. */
bool walk_read(Walk *walk, const Ad *request, GError **error);

/* The same for a walk that is made in one turn of the loop. */
bool walk_read_unsliced(Walk *walk, const Ad *request, GError **error);

void walk_clear(Walk *walk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, walk_clear)

/* Fails if the walk was cut short, rather than pay the limit on an evaluation for every job. */
bool walk_check(const Walk *walk, GError **error);

/* Counts an evaluation made for one of the walk's jobs. Returns the limit that is now passed, as Cost words it; else
 * NULL. */
const char *walk_charge(Walk *walk, const Cost *cost);

/* The next job that the ids allow, dormant or not; NULL at the end. Without ids, it passes over many of those that
 * the constraint cannot allow. */
Job *walk_next(Walk *walk, const JobTable *table);

/* Whether the job that the walk is at is named by its own id, rather than by its cluster's or not at all. */
bool walk_names_job(const Walk *walk);

/* Whether the constraint allows the ad. */
bool walk_admits(Walk *walk, const Ad *ad);

/* The same for the job that the walk is at. A dormant one goes only with its cluster: it is not named by its own id,
 * and the constraint is put to the cluster's ad. */
bool walk_admits_job(Walk *walk, const Job *job);
