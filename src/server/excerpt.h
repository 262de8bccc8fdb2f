/* Spares a query the attributes that its client will not read, and the rows that say the same again. */
#pragma once
#include "server/walk.h"

typedef struct {
    Ad *wanted; /* only its names count; NULL for whole ads */
    Ad *blank;  /* the parent of every row that is cut down */
    bool folds;
} Excerpt;

/* From a request's Attributes and Folds. */
void excerpt_read(Excerpt *excerpt, const Ad *request);
void excerpt_clear(Excerpt *excerpt);

/* Moves the walk past the jobs that follow this one in its cluster and differ from it in nothing wanted but ProcId.
 * Returns how many jobs that makes, this one included. `shown` is the job's row. */
int excerpt_fold(const Excerpt *excerpt, Walk *walk, const Job *job, const Ad *shown);

/* A new reference to the row for that many jobs. It is whole if a wanted attribute may refer to others. */
Ad *excerpt_cut(const Excerpt *excerpt, const Ad *shown, int jobs);
