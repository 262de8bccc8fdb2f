/* Threads for tasks that are nearly always quick but may block for ever. A few threads take the tasks in order, and
 * more are added when all of them are stuck. No thread ends before the crew does. */
#pragma once
#include <event2/event.h>
#include <glib.h>

typedef struct Crew Crew;

Crew *crew_new(struct event_base *loop);

/* Waits for the tasks that are left. */
void crew_free(Crew *crew);

/* Has a thread call task(item, data). From the loop's thread only. */
void crew_add(Crew *crew, GFunc task, void *item, void *data);
