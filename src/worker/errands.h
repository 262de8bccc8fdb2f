/* A worker's tasks that may block on a file or a socket, done off its loop. No thread exists until the first. */
#pragma once
#include <event2/event.h>
#include <stdbool.h>

typedef struct Errands Errands;

typedef void ErrandStep(void *item);

Errands *errands_new(struct event_base *loop);

/* Turns the loop, for a moment at most, until every errand is done. */
void errands_free(Errands *errands);

/* Calls `work` on another thread, and then `done` on the loop. */
void errands_add(Errands *errands, ErrandStep *work, ErrandStep *done, void *item);

/* Waits a moment for the threads to fall idle. Any that does not is stuck in a system call. */
void errands_settle(const Errands *errands);
