/* What is due, soonest first; of two that are due at once, the one added first. It is a heap in one array, because
 * with 100,000 jobs running GLib's trees spend a sixth of a replay waiting for memory. */
#pragma once
#include <glib.h>

typedef struct Agenda Agenda;

Agenda *agenda_new(void);
void agenda_free(Agenda *agenda);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Agenda, agenda_free)

void agenda_add(Agenda *agenda, double time, void *item);

/* INFINITY if it is empty. */
double agenda_next_time(const Agenda *agenda);

/* It must not be empty. */
void *agenda_take(Agenda *agenda);

/* The item must be there. This looks through all of them. */
void agenda_cancel(Agenda *agenda, const void *item);
