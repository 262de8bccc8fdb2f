/* Tells the world of a job's events: in the job's log, in its DAG's, in the pool's EVENT_LOG, and by mail. */
#pragma once
#include "job/event.h"
#include "server/outbox.h"

/* All are borrowed. */
typedef struct {
    const Rulebook *rulebook;
    Journal *journal;
    Outbox *outbox;
} Herald;

void herald_announce(const Herald *herald, JobEvent event, const Ad *job, int64_t when);

/* Wakes the DAG, if there is one, that must know of these edits, which the job is about to get. */
void herald_announce_edits(const Herald *herald, const Ad *job, const Ad *edits);

/* As their namesakes in the outbox, for both of the job's logs. A job without any has nothing to wait for. */
void herald_after_written(const Herald *herald, const Ad *job, Effect effect);
void herald_after_attempt(const Herald *herald, const Ad *job, Effect effect);
void herald_give_up(const Herald *herald, const Ad *job);

/* A sentence for the caller to free, if the last attempt to write one of the job's logs failed; else NULL. */
char *herald_complaint(const Herald *herald, const Ad *job);
