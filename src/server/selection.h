/* The jobs that a request names, by id and by constraint, and a walk over those of them that are in the queue. */
#pragma once
#include "server/queue.h"

typedef struct {
    GArray *ids;      /* of JobId, sorted; empty for any */
    Expr *constraint; /* NULL for any */
    guint next_id;    /* the walk's place, which outlives any job */
    JobId next_job;
} Selection;

/* From a request's Jobs and Constraint. */
bool selection_read(Selection *selection, const Ad *request, GError **error);
void selection_clear(Selection *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Selection, selection_clear)

/* The next job in the queue that the ids allow; NULL at the end. */
Job *selection_next(Selection *selection, const Queue *queue);

/* Whether the constraint allows the ad. */
bool selection_admits(const Selection *selection, const Ad *ad);
