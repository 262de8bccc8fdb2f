/* Counts events within a window of time that slides. Events are numbered from 0; a zeroed tally is empty. */
#pragma once
#include <glib.h>
#include <stdint.h>

typedef struct {
    GArray *marks; /* the times of runs of events, oldest first */
    guint expired; /* how many of the marks have left the window */
    int64_t total; /* of all events there ever were */
} Tally;

Tally tally_copy(const Tally *tally);
void tally_clear(Tally *tally);
void tally_step_time(Tally *tally, double seconds);

/* Events that come within `grain` seconds of the latest mark share its time, which bounds the memory. */
void tally_add(Tally *tally, double now, int64_t count, double grain);

/* Adds events with their numbers, whatever the total is. */
void tally_restore(Tally *tally, double time, int64_t first, int64_t count);

/* Forgets the events that have left the window, and returns how many are still in it. */
int64_t tally_recent(Tally *tally, double now, double window);

/* The time of an event that is not forgotten. */
double tally_time_of(const Tally *tally, int64_t event);

/* What is not forgotten, as text for a record, and back. */
char *tally_format(const Tally *tally);
void tally_parse(Tally *tally, const char *text);
